import subprocess
import sys
import warnings
from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import ROOT

import tensornli
from tensornli import Composition, Dataset, DataWarning, Encoder, Example, configure, parse_tree
from tensornli.checks.gradcheck import small_network
from tensornli.cli import command as flags
from tensornli.cli.main import COMMANDS
from tensornli.core.composition import init_matrix, matrix
from tensornli.core.optimizers import make_optimizer
from tensornli.settings.config import OPTIMIZERS
from tensornli.settings.models import MODELS, PARTICULAR_SETTINGS, unread_settings
from tensornli.zoo.lookup import function_named

# For each setting, a value that no recipe has.
OTHER_VALUES = {
    "rank": 2,
    "maps": 2,
    "activation": "relu",
    "compare_activation": "sigmoid",
    "split_activation": False,
    "identity_scale": 0.5,
    "layer_norm": 0.7,
    "tensor_rate": 0.3,
    "tensor_scale": 0.3,
    "bracket_tokens": True,
    "max_sentences": 1,
    "own_cost": 0.7,
    "decay": 0.5,
    "share_subtrees": False,
}


def warnings_of(function, *arguments, **settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*arguments, **settings)
    return [str(each.message) for each in caught if each.category is DataWarning]


@pytest.mark.parametrize(
    ("model", "settings", "name", "reader"),
    [
        ("trnn", {}, "rank", "trnn"),
        ("trnn", {}, "bracket_tokens", "trnn"),
        ("trnn", {}, "split_activation", "trnn"),
        ("lstm", {}, "activation", "lstm"),
        ("trntn", {}, "decay", "adam"),
        ("tucker", {"composition": "sum"}, "rank", "the composition sum"),
        ("trnn", {"comparison": "sum"}, "compare_activation", "the comparison sum"),
    ],
)
def test_a_setting_that_does_not_apply_is_named_and_changes_nothing(model, settings, name, reader):
    with pytest.warns(DataWarning) as caught:
        config = configure(model, **settings, **{name: OTHER_VALUES[name]})
    assert [str(each.message) for each in caught] == [f"{name} does not apply to {reader}, so it is ignored"]
    assert config == configure(model, **settings)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("model", "settings", "name"),
    [
        ("tucker", {}, "rank"),
        ("trnn", {"comparison": "factored"}, "rank"),
        ("trnn", {"composition": "mrnn"}, "rank"),
        ("lstm", {"comparison": "distance"}, "split_activation"),
        ("lstm", {}, "bracket_tokens"),
        ("trnn", {"senses": 2}, "own_cost"),
        ("trnn", {"recipe": "bowman"}, "decay"),
    ],
)
def test_a_setting_that_some_part_reads_is_kept(model, settings, name):
    config = configure(model, **settings, **{name: OTHER_VALUES[name]})
    assert getattr(config, name) == OTHER_VALUES[name]


def what_is_computed(config):
    """The traced program from a key to a loss, and the batch that it reads."""
    # Every model takes Penn trees. The full stop ends a sentence, and the repeated phrase can be shared.
    premise, hypothesis = "(S (NP (NN a) (. .)) (VP (VB b) (NN c)))", "(S (NN d) (VP (VB b) (NN c)))"
    data = Dataset((Example("<", parse_tree(premise), parse_tree(hypothesis)),))
    network = small_network(config, data)
    classifier = network.classifier
    (batch,) = network.input_form.encode(data, training=True).in_order().each()
    program = jax.make_jaxpr(lambda key: classifier.loss(classifier.init(key), batch))(jax.random.key(0))
    return str(program), [np.asarray(each).tolist() for each in jax.tree.leaves(batch)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "settings"),
    [
        *((name, {}) for name in MODELS if name != "additive"),
        *(("sum", {"comparison": name}) for name in ("distance", "tucker", "weighted")),
        ("rnn", {"senses": 2}),
    ],
)
def test_a_model_declares_the_settings_that_change_what_it_computes(model, settings):
    config = configure(model, word_dim=4, compare_dim=4, **settings)
    usual, unread = what_is_computed(config), unread_settings(config)
    # Brackets would join even a tree model's vocabulary, were `configure` to let the setting through.
    ignored = {name: OTHER_VALUES[name] for name in unread if name != "bracket_tokens"}
    assert what_is_computed(replace(config, **ignored)) == usual
    assert ("bracket_tokens" in unread) == isinstance(function_named(config.composition), Composition)
    # Any `LAYER` may declare `identity_scale`, though it acts only on a `w` of one shape. The update, which
    # is not traced here, reads `tensor_rate`.
    for name in set(PARTICULAR_SETTINGS) - {*unread, "identity_scale", "tensor_rate"}:
        assert what_is_computed(replace(config, **{name: OTHER_VALUES[name]})) != usual, name


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_an_optimizer_declares_decay_if_its_step_depends_on_it(name):
    def program(config):
        optimizer = make_optimizer(config)
        return str(jax.make_jaxpr(lambda x: optimizer.update(x, optimizer.init(x), x))(1.0))

    config = configure(optimizer=name)
    assert (program(config) == program(replace(config, decay=0.5))) == ("decay" in unread_settings(config))


def test_a_users_model_keeps_every_setting_that_it_might_read():
    tree = Composition(
        lambda key, d, k, maps, decay: init_matrix(key, d, k), matrix, settings=("maps", "decay")
    )
    words = Encoder(lambda key, d: {}, lambda params, words, mask: mask @ words, loss=jnp.sum)
    for name, function in (("my_tree", tree), ("my_words", words)):
        tensornli.register_model(name, function)

    def kept(model, **settings):
        with pytest.warns(DataWarning):
            config = configure(model, **settings, **OTHER_VALUES)
        return {name for name, value in OTHER_VALUES.items() if getattr(config, name) == value}

    assert set(OTHER_VALUES) - kept("my_tree") == {"rank", "bracket_tokens", "max_sentences", "own_cost"}
    assert kept("my_words") == {"bracket_tokens", "own_cost", "identity_scale", "compare_activation"}
    assert {"maps", "decay", "split_activation"} <= kept("sum", comparison="my_tree")


def test_recipes_launch_files_and_experiments_warn_of_nothing():
    every = [{"model": model, "recipe": recipe} for model in MODELS for recipe in ("fast", "thesis", "text")]
    for path in ROOT.glob("launch/*/*.flags"):
        every.append(
            flags.settings(
                COMMANDS["train"].parse([f"--flagfile={path}", "--train=a", "--test=b", "--out=c"])
            )
        )
    assert [settings for settings in every if warnings_of(configure, **settings)] == []


def test_the_help_and_the_list_of_models_show_what_each_reads(cli):
    text = " ".join(cli("train", "--help").out.split())
    assert "Applies to --model: factored, tucker, mrnn, mlstm; and to --comparison: factored, tucker." in text
    declared = cli("models", "--json").json["settings"]
    assert declared["models"]["mlstm"] == ["rank", "bracket_tokens"]
    assert declared["comparisons"]["matrix"] == ["compare_activation"]
    assert "dcnn maps, bracket_tokens" in " ".join(cli("models").out.split())


@pytest.mark.slow
def test_showing_them_loads_no_jax():
    code = (
        "import sys; from tensornli.cli.main import main; main(['train', '--help']); main(['models']); "
        "sys.exit('jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


@pytest.mark.slow
def test_train_warns_once_and_trains_the_run_that_it_would_without(cli, small, tmp_path):
    command = ["train", *small.flags, "--model=trnn", "--seeds=1", f"--out={tmp_path}", "--json"]
    warned = cli(*command, "--rank=8", "--bracket_tokens")
    assert [warned.err.count(f"{name} does not apply") for name in ("rank", "bracket_tokens")] == [1, 1]
    assert "(" not in tensornli.load_run(tmp_path).network.words
    plain = cli(*command)  # A folder with other settings would be refused.
    assert (plain.status, plain.json) == (0, warned.json) and "does not apply" not in plain.err


@pytest.mark.slow
def test_a_run_from_before_settings_were_ignored_is_printed_again(cli, small, tmp_path, monkeypatch):
    command = ["train", *small.flags, "--model=trnn", "--seeds=1", f"--out={tmp_path}", "--json"]
    command += ["--rank=8", "--bracket_tokens"]
    with monkeypatch.context() as earlier:
        earlier.setattr("tensornli.settings.models.PARTICULAR_SETTINGS", ())
        made = cli(*command)
    again = cli(*command)
    assert (again.status, again.json) == (0, made.json) and "rank is 8, not 32" in again.err
    assert "(" in tensornli.load_run(tmp_path).network.words
