"""Which recipe the data gets, the settings that steady a tensor, and what `train` says of how it went."""

import json
import shutil

import jax
import numpy as np
import optax
import pytest
from conftest import GOLDEN, TINY
from tqdm.auto import tqdm

import tensornli
from tensornli import Dataset, DataWarning, Example, InputError, Tree, parse_tree
from tensornli.core.composition import Layer
from tensornli.runs.building import default_recipe
from tensornli.runs.diagnosis import advise
from tensornli.runs.folder import read_manifest
from tensornli.settings.recipes import departures

QUIET = TINY | {"seeds": 1, "progress": False}


@pytest.fixture(scope="module")
def formulas():
    return tensornli.generate("propositional", size=200)["train"]


def test_the_shape_of_the_data_chooses_the_recipe(small, formulas):
    def renamed(data, copies):
        return data.select([*range(len(data))] * copies).relabel(
            "ab"[n % 2] for n in range(copies * len(data))
        )

    rare = [parse_tree(f"( a{n} b{n} )") for n in range(600)]
    assert default_recipe(small.train) == ("fast", "a closed vocabulary of 20 words, and a depth of 3")
    assert default_recipe(formulas)[0] == "deep"
    longer = tuple(x._replace(premise=Tree.pair(x.premise, f"w{n % 40}")) for n, x in enumerate(formulas))
    assert default_recipe(Dataset(longer))[0] == "fragment"
    assert [default_recipe(renamed(each, 2))[0] for each in (small.train, formulas)] == ["fast", "deep"]
    assert default_recipe(renamed(small.train.select(range(20)), 1))[0] == "pairs"
    assert default_recipe(Dataset(tuple(Example("<", tree, tree) for tree in rare)))[0] == "pairs"
    assert default_recipe(Dataset(tuple(Example("good", tree) for tree in rare)))[0] == "text"


@pytest.mark.parametrize("recipe", ["thesis", "bowman", "fast", "text"])
def test_the_papers_recipes_and_the_older_ones_have_a_plain_tensor(recipe):
    config = tensornli.configure("trntn", recipe)
    assert (config.layer_norm, config.tensor_rate, config.tensor_scale) == (0, 1, 1)


def test_a_long_run_has_a_lower_rate_and_runs_to_the_end_of_its_schedule():
    def rate_and_patience(**settings):
        config = tensornli.configure("trntn", **settings)
        assert departures(config) == settings
        return config.learning_rate, config.patience

    assert (
        rate_and_patience(max_epochs=60)
        == rate_and_patience(max_epochs=120, schedule="constant")
        == (0.03, 30)
    )
    assert rate_and_patience(max_epochs=120) == (0.015, 0)
    assert rate_and_patience(max_epochs=120, learning_rate=0.03, patience=30) == (0.03, 30)


def test_layer_normalisation_by_hand():
    """[1, 3] has mean 2 and deviation 1, so it becomes [-1, 1]."""
    layer = Layer(tensornli.get_composition("matrix"), "tanh", False, norm=0.5)
    found = layer.activate((jax.numpy.array([[1.0, 10.0], [3.0, -30.0]]),))
    np.testing.assert_allclose(found, np.tanh([[-0.5, 0.5], [0.5, -0.5]]), rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("split", [False, True])
def test_layer_normalisation_has_the_gradient_by_hand(split):
    check = tensornli.gradcheck("trntn", layer_norm=0.5, split_activation=split)
    assert check["passed"] and all(row["jax_error"] is not None for row in check["rows"])


@pytest.mark.slow
def test_the_tensor_has_its_own_start_and_rate(small):
    def one_step(**settings):
        settings |= TINY | {"max_epochs": 1, "batch_size": 1000, "optimizer": "sgd"}
        network = tensornli.build_network("trntn", small.train, **settings)
        encoded, key = network.encode(small.train), jax.random.key(0)
        return jax.tree.map(np.subtract, network.fit(key, encoded, encoded).params, network.init(key))

    usual, slow = one_step(), one_step(tensor_rate=0.25)
    assert np.abs(usual["compose"]["v"]).max() > 1e-4
    usual["compose"]["v"] = usual["compose"]["v"] / 4
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, atol=1e-7), usual, slow)
    params = tensornli.build_network("trntn", small.train, tensor_scale=0, **TINY).init(jax.random.key(0))
    assert not params["compose"]["v"].any() and params["compare"]["v"].all()


@pytest.mark.parametrize(
    ("valid", "losses", "train", "problem", "flag"),
    [
        ([0.7, 0.76, 0.6, 0.55], [0.9, 0.7, 0.9, 1.2], 0.77, "collapsed", "--learning_rate=0.01"),
        ([0.5, 0.5, 0.5, 0.5], [1, 1, 1, 1], 0.5, "stuck", "--layer_norm=0.25"),
        ([0.7, 0.76, 0.7, 0.65], [0.9, 0.5, 0.2, 0.1], 0.95, "overfitted", "--l2=0.0006"),
        ([0.6, 0.7, 0.8, 0.85], [0.9, 0.7, 0.5, 0.4], 0.86, "improving", "--max_epochs=8"),
        ([0.6, 0.7, 0.8], [0.9, 0.7, 0.5], 0.82, None, ""),  # It stopped before `max_epochs`.
        ([0.8, 0.99, 0.6, 0.992], [0.5, 0.1, 0.9, 0.01], 1, None, ""),  # It recovered.
    ],
)
def test_each_problem_gets_its_advice(valid, losses, train, problem, flag):
    history = [
        {"epoch": epoch, "valid_accuracy": accuracy, "train_loss": loss}
        for epoch, (accuracy, loss) in enumerate(zip(valid, losses, strict=True), 1)
    ]
    config = tensornli.configure(max_epochs=4)
    advice = advise(config, {3: history, 4: history}, {3: train, 4: train}, 0.5, 1000, True)
    assert [(each["problem"], each["seeds"]) for each in advice] == ([(problem, [3, 4])] if problem else [])
    assert all(flag in each["text"] for each in advice)
    if problem != "stuck":  # With four validation examples, the same figures are noise.
        assert not advise(config, {3: history}, {3: train}, 0.5, 4, True)


def test_train_prints_the_training_accuracy_and_the_recipe(cli, small, run):
    trained = tensornli.hold_out(small.train)[0]
    assert run.results()["train_accuracy"] == tensornli.evaluate(run, trained)["accuracy"]
    printed = cli("train", *small.flags, f"--out={shutil.copytree(run.folder, small.folder / 'printed')}").out
    assert "train accuracy %" in printed and "default for a closed vocabulary of 20 words" in printed
    assert f"{100 * run.results()['train_accuracy']['per_seed'][0]:.2f}" in printed


@pytest.mark.slow
def test_a_collapse_is_shown_in_the_bar_and_warned_of(small, monkeypatch):
    shown = []
    monkeypatch.setattr(tqdm, "set_postfix_str", lambda _, text, refresh: shown.append(text))
    then_uphill = optax.adam(lambda step: jax.numpy.where(step < 88, 0.03, -0.01))
    with pytest.warns(DataWarning, match="seed 0 collapsed.*a lower rate in your optimizer"):
        run = tensornli.train(
            small.train, valid=small.train, optimizer=then_uphill, **QUIET | {"max_epochs": 12}
        )
    assert shown[-1] == f"valid {run.history(0)[-1]['valid_accuracy']:.1%}"


@pytest.mark.slow
def test_a_run_from_before_the_recipes_by_shape_resumes_under_its_own(tmp_path):
    folder = shutil.copytree(GOLDEN / "run_by_labels", tmp_path / "run")
    settings = {"seeds": 1, "word_dim": 3, "compare_dim": 3, "max_epochs": 61, "progress": False}
    assert "layer_norm" not in json.loads((folder / "run.json").read_text())["config"]
    before = tensornli.load_run(folder).params(0)
    with pytest.warns(DataWarning) as caught:
        run = tensornli.train(GOLDEN / "formulas.tsv", out=folder, **settings)
    assert "keeps the recipe fast" in str(caught[0].message) and "is 0.03, not 0.021" in str(
        caught[1].message
    )
    jax.tree.map(np.testing.assert_array_equal, run.params(0), before)

    tensornli.train(GOLDEN / "formulas.tsv", out=folder, recipe="fast", overwrite=True, **settings)
    with pytest.raises(InputError, match="recipe is fast there, deep here"):  # Now the flag was dropped.
        tensornli.train(GOLDEN / "formulas.tsv", out=folder, **settings)
    assert read_manifest(folder).config.recipe == "fast"
