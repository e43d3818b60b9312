"""The network as pure functions, used as a researcher's own JAX code would use it."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import TINY
from jax.flatten_util import ravel_pytree
from scipy import special

import tensornli

pytestmark = pytest.mark.slow

KEY = jax.random.key(0)


def prepared(model, data, **settings):
    network = tensornli.build_network(model, data, **TINY | settings)
    return network, *map(network.encode, tensornli.hold_out(data))


def assert_close(found, wanted, tolerance=1e-5):
    np.testing.assert_allclose(ravel_pytree(found)[0], ravel_pytree(wanted)[0], atol=tolerance)


def test_two_epochs_on_the_whole_task_beat_the_first_weights():
    data = tensornli.generate("quantifiers", labels="sound")
    network = tensornli.build_network("trntn", data["train"], max_epochs=2)
    train, valid = map(network.encode, tensornli.hold_out(data["train"]))
    test = network.encode(data["test"])

    params = network.init(KEY)
    grads = jax.grad(network.loss)(params, network.sample(jax.random.key(1), train))
    assert grads["compose"]["v"].shape == (25, 25, 25)
    assert (network.apply(params, test).argmax(-1) == test.labels).mean() < 0.4

    keys = jax.vmap(jax.random.key)(jnp.arange(2))
    accuracy = jax.jit(jax.vmap(network.fit, (0, None, None)))(keys, train, valid).history["valid_accuracy"]
    assert accuracy.shape == (2, 2) and accuracy[:, -1].min() > 0.5


def test_fit_with_key_n_is_seed_n_of_train(small, run):
    network, train, valid = prepared("trntn", small.train)
    assert len({network, tensornli.build_network("trntn", small.folder / "train.tsv", **TINY)}) == 1
    assert network == run.network
    fitted = network.fit(jax.random.key(2), train, valid)
    assert_close(fitted.params, run.params(2))
    for name, values in fitted.history.items():
        assert_close(values, [row[name] for row in run.history(2)])
    assert fitted.best_epoch == run.training()[2]["best_epoch"]
    assert np.abs(fitted.params["compose"]["w"] - run.params(1)["compose"]["w"]).max() > 0.1


def test_a_vmapped_fit_never_turns_to_the_host(small):
    network, train, valid = prepared("trnn", small.train, dropout=0.1, max_epochs=30, patience=1)
    keys = jax.vmap(jax.random.key)(jnp.arange(3))
    traced = jax.jit(jax.vmap(network.fit, (0, None, None))).trace(keys, train, valid)
    assert "while" in str(traced.jaxpr) and "callback" not in str(traced.jaxpr)
    with jax.transfer_guard("disallow"):
        fitted = jax.block_until_ready(jax.jit(jax.vmap(network.fit, (0, None, None)))(keys, train, valid))
    epochs = np.isfinite(fitted.history["valid_loss"]).sum(axis=1)
    assert epochs.tolist() == fitted.epochs.tolist() and epochs.min() < 30 and not fitted.diverged.any()


@pytest.mark.parametrize("model", ["trntn", "lstm", "dcnn"])
def test_a_vmapped_fit_lowers_for_accelerators(small, model):
    network, train, valid = prepared(model, small.train, dropout=0.1)
    keys = jax.vmap(jax.random.key)(jnp.arange(4))
    study = jax.jit(jax.vmap(network.fit, (0, None, None)))
    exported = jax.export.export(study, platforms=["cuda", "tpu"])(keys, train, valid)
    assert exported.platforms == ("cuda", "tpu") and "callback" not in exported.mlir_module()


def test_a_model_of_ones_own_trains(small, tmp_path):
    def init(key, d, k):
        return {"w": 0.3 * jax.random.normal(key, (k, d)), "b": jnp.zeros(k)}

    def apply(params, left, right):
        return params["w"] @ (left - 2 * right) + params["b"]

    tensornli.register_model("mine", tensornli.Composition(init, apply))
    run = tensornli.train(small.train, out=tmp_path, model="mine", seeds=1, progress=False, **TINY)
    assert run.history(0)[-1]["train_loss"] < run.history(0)[0]["train_loss"]
    with pytest.raises(tensornli.InputError, match="built in"):
        tensornli.register_model("trnn", tensornli.Composition(init, apply))


@pytest.fixture
def own_model():
    tensor = tensornli.get_composition("tensor")

    def apply(params, left, right):
        return sum(tensor.apply(params, left, right)) + sum(tensor.apply(params, right, left))

    tensornli.register_model("symmetric", tensornli.Composition(tensor.init, apply))


@pytest.mark.parametrize("model", ["trntn", "treelstm", "symmetric", "gru", "dcnn", "rae_greedy"])
def test_forward_mode_and_curvature_match_finite_differences(small, own_model, model):
    data, step = small.train.select(range(0, 600, 50)), 1e-6
    network = tensornli.build_network(model, data, word_dim=4, compare_dim=3, compare_activation="tanh")
    with jax.enable_x64(True):
        encoded, random = network.encode(data), np.random.default_rng(0)
        shapes = jax.eval_shape(network.init, KEY)
        start, shaped = ravel_pytree(jax.tree.map(lambda x: random.uniform(-0.5, 0.5, x.shape), shapes))
        direction = random.normal(size=start.shape)

        @jax.jit
        def along(distance):
            def outputs(distance):
                params = shaped(start + distance * direction)
                loss, grads = jax.value_and_grad(network.loss)(params, encoded)
                return ravel_pytree((loss, grads, network.apply(params, encoded)))[0]

            return jax.jvp(outputs, (distance,), (1.0,))

        values, slopes = along(0.0)
        np.testing.assert_allclose(slopes, (along(step)[0] - along(-step)[0]) / (2 * step), atol=1e-6)
        assert slopes[0] == pytest.approx(float(values[1 : 1 + len(start)] @ direction), abs=1e-9)
        assert np.abs(slopes).max() > 0.01


def test_jacfwd_equals_jacrev_on_a_sampled_batch(small, run):
    network, params = run.network, run.params(0)
    batch = network.sample(KEY, network.encode(small.train))

    def logits(bias):
        return network.apply(params | {"compose": params["compose"] | {"b": bias}}, batch)[0]

    forward = jax.jit(jax.jacfwd(logits))(params["compose"]["b"])
    assert_close(forward, jax.jit(jax.jacrev(logits))(params["compose"]["b"]))
    assert forward.shape == (7, 6) and np.abs(forward).max() > 0.01


def test_the_reverse_pass_of_fit_agrees_with_plain_autodiff(small, run):
    network, params = run.network, run.params(0)
    batch, tuned = network.encode(small.train).in_order.at(0), network.classifier

    def objective(params):
        return tuned.loss(params, batch)[0] + tuned.penalty(params, batch.total, network.config.scalars())

    assert "custom_vjp" in str(jax.make_jaxpr(objective)(params))
    assert_close(jax.jit(jax.grad(objective))(params), jax.grad(network.loss)(params, batch), 1e-6)


def test_the_loss_by_hand(small, run):
    network, params, encoded = run.network, run.params(1), run.network.encode(small.test)
    logits = run.logits(small.folder / "test.tsv")[1]
    assert_close(network.apply(params, encoded), logits)
    assert [network.labels[n] for n in encoded.labels.tolist()] == [each.label for each in small.test]
    cost = -special.log_softmax(logits, axis=1)[np.arange(len(logits)), encoded.labels].mean()
    weights = [x for name in ("compose", "compare", "softmax") for k, x in params[name].items() if k != "b"]
    squares = sum(np.sum(each**2) for each in (*weights, params["embeddings"]))
    assert network.loss(params, encoded) == pytest.approx(cost + run.config.l2 / 2 * squares, rel=1e-5)


def test_only_a_key_turns_dropout_on(small):
    network, train, _ = prepared("trnn", small.train, dropout=0.5)
    calm = replace(network, classifier=tensornli.build_network("trnn", small.train, **TINY).classifier)
    params, batch = network.init(KEY), network.sample(KEY, train)
    assert network.loss(params, batch) == calm.loss(params, batch) != network.loss(params, batch, KEY)


def test_pretrained_vectors_are_given_and_stay_frozen(small):
    vectors = tensornli.WordVectors(("pets", "elsewhere", "all"), np.arange(6, dtype="f").reshape(3, 2))
    network = tensornli.build_network("trnn", small.train, vectors=vectors, **TINY)
    params = network.init(KEY, vectors.table)
    assert dict(zip(network.words[-3:], params["vectors"].tolist(), strict=True)) == {
        "pets": [0, 1],
        "elsewhere": [2, 3],
        "all": [4, 5],
    }
    grads = jax.grad(network.loss)(params, network.sample(KEY, network.encode(small.train)))
    assert not grads["vectors"].any() and grads["embeddings"].any()
    with pytest.raises(tensornli.InputError, match=r"shape \(3, 2\)"):
        network.init(KEY)


def test_editing_weights_changes_only_the_new_run(small, run):
    before = run.logits(small.test)[0]
    run.params(0)["softmax"]["w"][:] = 0

    def always_the_fourth(params):
        params["softmax"]["w"][:], params["softmax"]["b"][:] = 0, np.eye(7)[3]
        return params

    edited = run.with_params(always_the_fourth)
    share = np.mean([each.label == run.labels[3] for each in small.test])
    assert tensornli.evaluate(edited, small.test)["accuracy"]["per_seed"] == pytest.approx([share] * 4)
    for untouched in (run, tensornli.load_run(run.folder)):
        np.testing.assert_array_equal(untouched.logits(small.test)[0], before)
    with pytest.raises(tensornli.InputError, match="use evaluate"):
        edited.results()
