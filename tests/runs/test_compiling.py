"""What does not need another compiled program, and what an accelerator is given."""

import logging

import jax
import numpy as np
import pytest
from conftest import TINY

import tensornli


@pytest.fixture
def compiled(caplog):
    """Calls a function, and gives the programs that JAX compiled or fetched for it."""

    def call(function, *arguments, **settings):
        caplog.clear()
        with jax.log_compiles(), caplog.at_level(logging.WARNING):
            function(*arguments, **settings)
        return [line.split()[1] for line in caplog.messages if line.startswith("Compiling")]

    return call


@pytest.mark.slow
@pytest.mark.parametrize(("model", "recipe"), [("trntn", "fast"), ("trnn", "thesis"), ("rnn", "fast")])
def test_another_length_of_run_compiles_nothing(small, compiled, model, recipe):
    settings = TINY | {"model": model, "recipe": recipe, "word_dim": 5, "seeds": 1, "progress": False}
    assert "jit(_advance)" in compiled(tensornli.train, small.train, small.test, **settings)
    for change in ({"max_epochs": 1}, {"max_epochs": 40, "patience": 2}, {"learning_rate": 0.002}):
        assert compiled(tensornli.train, small.train, small.test, **settings | change) == []


def test_predict_compiles_once_for_all_pairs(run, compiled):
    tensornli.predict(run, "all pets walk", "no pets walk")
    for pair in [("all not pets not walk", "some turtles move"), ("pets", "( all ( not ( not pets ) ) )")]:
        assert compiled(tensornli.predict, run, *pair) == []


@pytest.mark.slow
def test_an_accelerator_loops_over_all_rows_to_the_same_gradient(monkeypatch):
    data = tensornli.generate("propositional", size=100)["train"]
    network = tensornli.build_network("trntn", data, word_dim=3, compare_dim=4, batch_size=8)
    params, batch = network.init(jax.random.key(0)), network.input_form.shuffles(data).pool.batches.at(0)
    assert batch.forest.used < len(batch.forest.left)

    def gradient():
        return jax.jit(jax.grad(lambda params, batch: network.classifier.loss(params, batch)[0]))

    def loops_of_unknown_length(platform):
        text = jax.export.export(gradient(), platforms=[platform])(params, batch).mlir_module()
        conditions = [each.split("} do {")[0] for each in text.split("cond {")[1:]]
        assert conditions
        return sum(", %c" not in each for each in conditions)  # Each compares with a constant, or not.

    assert [loops_of_unknown_length(each) for each in ("cpu", "cuda", "tpu")] == [2, 0, 0]
    on_the_cpu = gradient()(params, batch)
    monkeypatch.setattr(jax.lax, "platform_dependent", lambda cpu, default: default())
    jax.tree.map(
        lambda x, y: np.testing.assert_allclose(x, y, atol=1e-6), gradient()(params, batch), on_the_cpu
    )
