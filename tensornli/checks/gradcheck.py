"""jax.grad against hand-written backpropagation, and that against finite differences."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import jax
import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.checks import backpropagation
from tensornli.data.batching.categories import commonest_joins
from tensornli.data.batching.input_form import BRACKETS
from tensornli.data.examples import Dataset, Example
from tensornli.data.vocabulary import Vocabulary
from tensornli.logic.relations import RELATIONS
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure
from tensornli.trees.tree import Tree

TOLERANCES = {"jax_error": 1e-9, "finite_difference_error": 1e-6}
_STEP = 1e-6
_ENTRIES = 24  # Of each array, this many are moved for finite differences.
_SMALL: dict[str, Any] = {"word_dim": 4, "compare_dim": 5, "l2": 0.01}
_WORDS = tuple("abcdef")


@explains_wrong_arguments
def gradcheck(model: str = "trntn", seed: int = 0, **settings: Any) -> dict[str, Any]:
    """The largest absolute differences, for each parameter, on random trees of random shapes.

    Where there is no backpropagation by hand, as for a function of your own, `jax_error` is `None`,
    and `jax.grad` itself is held to the finite differences.
    """
    config = configure(model, **_SMALL | settings)
    random = np.random.default_rng(seed)
    data = random_pairs(random, 7)
    network, vocabulary = small_network(config, data)
    params = jax.tree.map(lambda like: random.uniform(-0.5, 0.5, like.shape), network.shapes())
    (batch,) = network.input_form.encode(data, vocabulary, RELATIONS, training=True).in_order().each()

    def objective(params: Params) -> jax.Array:
        return network.cost(params, batch)[0] + network.penalty(params, len(data), config.scalars())

    by_hand = _by_hand(config, data, vocabulary)
    with in_float64():
        by_jax = jax.jit(jax.value_and_grad(objective))
        loss, grads = jax.device_get(by_jax(params))
        yardstick = by_hand or (lambda params: jax.device_get(by_jax(params)))
        wanted_loss, wanted_grads = yardstick(params)
        rows = [
            {
                "parameter": jax.tree_util.keystr(path, simple=True, separator="/"),
                "size": weights.size,
                "largest_gradient": float(np.abs(wanted).max()),
                "jax_error": float(np.abs(found - wanted).max()) if by_hand else None,
                "finite_difference_error": _finite_difference_error(
                    lambda: yardstick(params)[0], weights, wanted, random
                ),
            }
            for (path, weights), found, wanted in zip(
                jax.tree.leaves_with_path(params),
                jax.tree.leaves(grads),
                jax.tree.leaves(wanted_grads),
                strict=True,
            )
        ]
    loss_error = abs(float(loss - wanted_loss))
    passed = loss_error <= TOLERANCES["jax_error"] and all(
        row[name] is None or row[name] <= limit for row in rows for name, limit in TOLERANCES.items()
    )
    return {
        "model": model,
        "passed": passed,
        "loss_error": loss_error,
        "tolerances": TOLERANCES,
        "rows": rows,
    }


@contextlib.contextmanager
def in_float64() -> Iterator[None]:
    """Computes in float64 at the highest precision. A TPU has no float64, so there the host's CPU does it."""
    device = jax.local_devices(backend="cpu")[0] if jax.default_backend() == "tpu" else None
    with jax.enable_x64(True), jax.default_matmul_precision("highest"), jax.default_device(device):
        yield


def small_network(config: Config, data: Dataset) -> tuple[Classifier, Vocabulary]:
    """A network for `random_pairs`."""
    vocabulary, joins = Vocabulary((*_WORDS, *BRACKETS * config.bracket_tokens)), tuple(commonest_joins(data))
    return Classifier.build(config, vocabulary.rows, len(RELATIONS), data.arity, joins=joins), vocabulary


def random_pairs(random: np.random.Generator, count: int) -> Dataset:
    """Pairs of trees of one to nine words, of any shape, with random labels."""

    def tree() -> Tree:
        parts = [Tree.leaf(str(word)) for word in random.choice(_WORDS, random.integers(1, 10))]
        while len(parts) > 1:
            at = random.integers(len(parts) - 1)
            parts[at : at + 2] = [Tree.pair(parts[at], parts[at + 1])]
        return parts[0]

    return Dataset(tuple(Example(str(random.choice(RELATIONS)), tree(), tree()) for _ in range(count)))


def _by_hand(
    config: Config, data: Dataset, vocabulary: Vocabulary
) -> Callable[[Params], tuple[float, Params]] | None:
    covered = {config.composition, config.comparison} <= backpropagation.FUNCTIONS
    if (
        not covered
        or config.l1
        or config.senses > 1
        or (config.loss, config.head) != ("cross_entropy", "softmax")
    ):
        return None

    def nested(tree: Tree) -> Any:
        pair: Callable[[Any, Any], Any] = lambda left, right: (left, right)  # noqa: E731
        return tree.fold(vocabulary.index, pair)

    pairs = [(RELATIONS.index(e.label), nested(e.premise), nested(e.hypothesis)) for e in data]
    compose = backpropagation.Layer(config.composition, config.activation, config.split_activation)
    compare = backpropagation.Layer(config.comparison, config.compare_activation, config.split_activation)
    l2 = config.l2 / len(data) if config.scale_l2 else config.l2
    return lambda params: backpropagation.loss_and_gradient(params, pairs, compose, compare, l2)


def _finite_difference_error(
    loss: Callable[[], float], weights: np.ndarray, grad: np.ndarray, random: np.random.Generator
) -> float:
    errors = []
    for index in random.permutation(weights.size)[:_ENTRIES]:
        original, ends = weights.flat[index], []
        for step in (_STEP, -_STEP):
            weights.flat[index] = original + step
            ends.append(loss())
        weights.flat[index] = original
        errors.append(abs((ends[0] - ends[1]) / (2 * _STEP) - grad.flat[index]))
    return float(np.max(errors))
