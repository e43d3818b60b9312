"""The user's own optimizer, first weights and training loop, runs in memory, and copies of models."""

import pickle

import jax
import numpy as np
import optax
import pytest
from conftest import GOLDEN, TINY
from flax import nnx

import tensornli
from tensornli import Composition, DataWarning, InputError
from tensornli.core.network import l2_penalty
from tensornli.core.optimizers import cosine_schedule
from tensornli.runs.seeds import SeedGroup

QUIET = TINY | {"seeds": 1, "progress": False}


def assert_equal(first, second, atol=0.0):
    jax.tree.map(lambda x, y: np.testing.assert_allclose(x, y, rtol=0, atol=atol), first, second)


@pytest.fixture(scope="module")
def network(small):
    return tensornli.build_network("trntn", small.train, **TINY)


@pytest.fixture(scope="module")
def parts(small, network):
    return [network.encode(each) for each in tensornli.hold_out(small.train)]


@pytest.mark.parametrize("steps", [1, 9, 10, 37, 1560])
def test_the_cosine_schedule_is_that_of_optax(steps):
    wanted = optax.warmup_cosine_decay_schedule(1 / (steps // 10 + 1), 1, steps // 10, steps)
    every = np.arange(steps + 2)
    np.testing.assert_allclose(cosine_schedule(np.float32(steps), every), wanted(every), atol=1e-6)


@pytest.mark.slow
def test_an_optax_transformation_trains_as_the_same_built_in_one(small, run, tmp_path, monkeypatch):
    def adam(steps):
        return optax.adam(
            optax.warmup_cosine_decay_schedule(0.03 / (steps // 10 + 1), 0.03, steps // 10, steps)
        )

    monkeypatch.chdir(tmp_path)
    steps = 3 * -(-len(tensornli.hold_out(small.train)[0]) // 64)
    mine = tensornli.train(small.train, small.test, optimizer=adam(steps), **QUIET)
    assert mine.folder is None and not list(tmp_path.iterdir())
    assert_equal(mine.params(0), run.params(0), atol=1e-3)
    assert "optimizer=optimizer" in mine.results()["command"]

    opened = tensornli.load_run(mine.save("mine").folder)
    assert opened.results() == mine.results() and opened.history(0) == mine.history(0)
    with pytest.raises(InputError, match="was not registered, so it cannot resume"):
        tensornli.train(small.train, small.test, out="mine", optimizer=optax.sgd(1), **QUIET)
    with pytest.raises(InputError, match="is not stored; pass it to"):
        opened.network.trainer(10)


@pytest.mark.slow
def test_a_registered_optimizer_resumes_with_its_random_keys(small, tmp_path, monkeypatch):
    asked = []

    def noisy(steps):
        asked.append(steps)
        return optax.chain(optax.add_noise(1e-4, 0.5, key=jax.random.key(1)), optax.adam(0.01))

    tensornli.register_optimizer("noisy", noisy)
    settings = QUIET | {"optimizer": "noisy", "model": "trnn"}
    whole = tensornli.train(small.train, **settings)
    assert asked == [3 * -(-len(tensornli.hold_out(small.train)[0]) // 64)]

    advance = SeedGroup.advance

    def killed(group, epochs):
        advance(group, 1)
        group.save()
        raise KeyboardInterrupt

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(SeedGroup, "advance", killed)
        tensornli.train(small.train, out=tmp_path, **settings)
    assert_equal(tensornli.train(small.train, out=tmp_path, **settings).params(0), whole.params(0))


@pytest.mark.slow
def test_an_optimizer_sees_the_true_shapes_and_the_loss(small, parts):
    only_tensors = optax.multi_transform(
        {True: optax.polyak_sgd(0.1), False: optax.set_to_zero()},
        lambda params: jax.tree.map(lambda array: array.ndim == 3, params),
    )
    network = tensornli.build_network("trntn", small.train, optimizer=only_tensors, **TINY)
    first, last = network.init(jax.random.key(0)), network.fit(jax.random.key(0), *parts).params
    moved = jax.tree.map(lambda x, y: bool((x != y).any()), first, last)
    assert moved == jax.tree.map(lambda array: array.ndim == 3, first)


def test_mistakes_with_optimizers_are_named(small, tmp_path):
    with pytest.raises(InputError, match="a name or an optax transformation"):
        tensornli.configure(optimizer=optax.adam)
    for no_function_of_steps in (optax.adam(0.1), optax.adam, lambda: optax.adam(0.1)):
        with pytest.raises(InputError, match="takes a function"):
            tensornli.register_optimizer("mine", no_function_of_steps)
    with pytest.raises(InputError, match="built in"):
        tensornli.register_optimizer("adam", optax.adam)
    with pytest.warns(DataWarning, match="learning_rate does not apply to an optimizer of your own"):
        assert tensornli.configure(optimizer=optax.adam(0.1), learning_rate=0.5).learning_rate == 1
    with pytest.raises(InputError, match="brings its rate"):
        tensornli.sweep(small.train, over={"learning_rate": [0.1]}, out=tmp_path, optimizer=optax.adam(0.1))
    tensornli.register_optimizer("nothing", lambda steps: None)
    with pytest.raises(InputError, match="must return an optax transformation"):
        tensornli.train(small.train, out=tmp_path, optimizer="nothing")
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_study_file_imports_its_optimizer(small, write, tmp_path, no_images):
    code = "import optax, tensornli\ntensornli.register_optimizer('mine', lambda steps: optax.sgd({}))"
    study = write(
        f"""imports = ["mine.py"]
seeds = 1
[data.small]
train = '{small.folder / "train.tsv"}'
test = '{small.folder / "test.tsv"}'
[models.own]
model = "sum"
optimizer = "mine"
max_epochs = 1
""",
        "study.toml",
    )
    folders = []
    for rate in (0.1, 0.2):
        write(code.format(rate), "mine.py")
        folders.append(tensornli.reproduce(study, out=tmp_path / "out", progress=False)["rows"][0]["run"])
    assert folders[0] != folders[1] and "optimizer=mine" in folders[0]


@pytest.mark.slow
def test_fit_starts_from_given_weights(network, parts):
    key = jax.random.key(0)
    fitted = network.fit(key, *parts)
    in_float64 = jax.tree.map(lambda array: np.asarray(array, np.float64), network.init(key))
    assert_equal(network.fit(key, *parts, params=in_float64).params, fitted.params)
    again = network.fit(key, *parts, params=fitted.params)
    assert again.history["train_loss"][0] < fitted.history["train_loss"][0] - 0.1
    lost = fitted._replace(diverged=True)
    assert tensornli.to_run(network, [fitted, lost]).diverged == [1]
    with pytest.raises(InputError, match="softmax/b must have the shape"):
        network.fit(key, *parts, params=fitted.params | {"softmax": {}})


@pytest.mark.slow
def test_own_weights_become_a_run(small, run, network, tmp_path, no_images):
    weights = [run.params(seed) for seed in run.seeds]
    mine = tensornli.to_run(network, weights)
    assert tensornli.evaluate(mine, small.test)["accuracy"] == run.results()["accuracy"]
    assert tensornli.probe(mine, "de_morgan")["success"] == tensornli.probe(run, "de_morgan")["success"]
    assert mine.trained_on(small.train).all() and not mine.trained_on(small.test).any()
    compared = tensornli.compare(mine, run, test=small.test, probes=[], out=tmp_path / "page")
    assert [each["mean"] for each in compared["comparisons"]] == [0]
    assert "the user" in (tmp_path / "page" / "tables" / "settings_that_differ.csv").read_text()

    mine.save(tmp_path / "mine")
    opened = tensornli.load_run(tmp_path / "mine")
    assert_equal([opened.params(seed) for seed in opened.seeds], weights)
    assert "outside `train`" in tensornli.report(opened).read_text()
    with pytest.raises(InputError, match="no folder for its report"):
        tensornli.report(mine)
    with pytest.raises(InputError, match="saved from Python, so it cannot resume"):
        tensornli.train(small.train, out=tmp_path / "mine", **TINY)
    assert_equal(pickle.loads(pickle.dumps(mine)).params(3), weights[3])


def test_stacked_weights_are_seeds_and_broken_ones_have_diverged(run):
    broken = jax.tree.map(lambda array: array * np.nan, run.params(1))
    mine = tensornli.to_run(run.network, jax.tree.map(lambda *x: np.stack(x), run.params(0), broken))
    assert (mine.seeds, mine.diverged) == ([0, 1], [1])
    assert_equal(mine.params(0), run.params(0))


def test_weights_that_the_network_has_no_place_for_are_refused(small, run):
    with pytest.raises(InputError, match="has compare/v, compose/v, which this trnn"):
        tensornli.to_run(tensornli.build_network("trnn", small.train, **TINY), run.params(0))


def test_a_run_saves_its_own_weights_after_its_folder_was_overwritten(run, tmp_path):
    first = run.save(tmp_path / "run")
    broken = first.with_params(lambda params: jax.tree.map(lambda array: array * np.nan, params))
    assert broken.save(tmp_path / "run", overwrite=True).diverged == run.seeds
    for folder in ("other", "run"):
        assert_equal(first.save(tmp_path / folder, overwrite=True).params(1), run.params(1))


def test_a_run_keeps_the_function_of_its_network(small):
    matrix = tensornli.get_composition("matrix")
    tensornli.register_model("mine", Composition(matrix.init, lambda *given: -matrix.apply(*given)))
    network = tensornli.build_network("mine", small.train, **TINY)
    tensornli.register_model("mine", matrix)
    weights = jax.tree.map(lambda like: np.zeros(like.shape), network.classifier.shapes())
    assert tensornli.to_run(network, weights).network.classifier == network.classifier


def test_a_function_that_cannot_start_as_a_sum_keeps_its_own_first_weights(small):
    wide = Composition(lambda key, d, k: {"w": jax.numpy.ones((k, d))}, lambda p, x, y: p["w"] @ (x + y))
    tensornli.register_model("mine", wide, like="trntn")
    params = tensornli.build_network("mine", small.train, recipe="pairs", **TINY).init(jax.random.key(0))
    assert params["compose"]["w"].min() == 1 and params["softmax"]["w"].max() <= 0.02


def test_saving_replaces_nothing_unasked_and_keeps_an_edit(run, tmp_path):
    assert run.save(tmp_path / "copy").results() == run.results()
    zeroed = run.with_params(lambda params: jax.tree.map(np.zeros_like, params))
    with pytest.raises(InputError, match="holds a run"):
        zeroed.save(tmp_path / "copy")
    with pytest.raises(InputError, match="is not empty"):
        zeroed.save(tmp_path)
    saved = zeroed.save(tmp_path / "copy", overwrite=True)
    assert not saved.params(2)["embeddings"].any() and "accuracy" not in saved.results()


@pytest.mark.parametrize("name", ["run_format_1", "run_with_kept_epoch", "run_with_own_weights"])
def test_a_stored_run_can_be_saved_again(name, tmp_path):
    stored = tensornli.load_run(GOLDEN / name)
    stored.save(tmp_path)
    seed = stored.seeds[0]
    assert_equal(tensornli.load_run(tmp_path).params(seed), stored.params(seed))


@pytest.mark.parametrize("recipe", ["fast", "thesis", "bowman", "deep", "fragment", "pairs"])
@pytest.mark.parametrize("model", ["trntn", "trnn", "tucker", "sum", "treelstm"])
def test_a_copy_of_a_model_has_its_settings(model, recipe):
    tensornli.register_model("copy", tensornli.get_composition(model))
    copy, original = (vars(tensornli.configure(name, recipe)) for name in ("copy", model))
    assert {name for name in copy if copy[name] != original[name]} <= {"model", "composition", "comparison"}
    assert copy["comparison"] in (original["comparison"], "copy")


@pytest.mark.slow
def test_a_copy_trains_to_the_same_weights(small, run):
    tensornli.register_model("copy", tensornli.get_composition("tensor"))
    assert_equal(tensornli.train(small.train, model="copy", **QUIET).params(0), run.params(0))


def test_a_variant_gets_the_settings_of_the_model_that_it_is_like():
    tensor = tensornli.get_composition("tensor")
    apart = Composition(lambda *given: tensor.init(*given), lambda *given: tensor.apply(*given))
    tensornli.register_model("variant", Composition(tensor.init, apart.apply))
    tensornli.register_model("told", apart, like="trntn")
    tensornli.register_model("apart", apart)
    assert [tensornli.configure(name).max_epochs for name in ("variant", "told", "apart")] == [30, 30, 40]
    with pytest.raises(InputError, match="unknown model"):
        tensornli.register_model("told", apart, like="rnnt")


def test_the_biases_and_gains_of_an_nnx_module_get_no_penalty():
    module = nnx.Sequential(nnx.Linear(2, 3, rngs=nnx.Rngs(0)), nnx.LayerNorm(3, rngs=nnx.Rngs(0)))
    ones = jax.tree.map(np.ones_like, nnx.state(module, nnx.Param))
    assert l2_penalty(ones) == l2_penalty({"value": np.ones(6)}) == 3
