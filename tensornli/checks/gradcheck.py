"""jax.grad against hand-written backpropagation, and that against finite differences."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, TypedDict

import jax
import numpy as np
from jaxtyping import Float

from tensornli.core import backpropagation
from tensornli.core.backpropagation import Nested
from tensornli.core.composition import Params
from tensornli.runs.checkpoint import by_name
from tensornli.runs.encoding import BRACKETS
from tensornli.runs.network import Network
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure
from tensornli.trees.examples import RELATIONS, Dataset, Example, Vocabulary
from tensornli.trees.tree import Tree
from tensornli.zoo.lookup import build_classifier, joins_for


class Tolerances(TypedDict):
    """The largest errors that pass."""

    jax_error: float
    finite_difference_error: float


class ParameterErrors(TypedDict):
    """The largest absolute errors in the gradient of one array.

    Attributes:
        parameter: Its name, such as `compose/w`.
        size: The number of its entries.
        largest_gradient: The scale to read the errors against.
        jax_error: Of `jax.grad` against backpropagation by hand, or `None` if the model has none.
        finite_difference_error: Of backpropagation by hand, or else `jax.grad`, against finite differences.
    """

    parameter: str
    size: int
    largest_gradient: float
    jax_error: float | None
    finite_difference_error: float


class GradientCheck(TypedDict):
    """What `gradcheck` returns. `loss_error` has the tolerance of `jax_error`."""

    model: str
    passed: bool
    loss_error: float
    tolerances: Tolerances
    rows: list[ParameterErrors]


TOLERANCES: Tolerances = {"jax_error": 1e-9, "finite_difference_error": 1e-6}
_STEP = 1e-6
_ENTRIES = 24  # Of each array, this many are moved for finite differences.
_PAIRS = 7
_SMALL: dict[str, Any] = {"word_dim": 4, "compare_dim": 5, "l2": 0.01}
_WORDS = tuple("abcdef")


def gradcheck(model: str = "trntn", seed: int = 0, **settings: Any) -> GradientCheck:
    """Checks a small network's gradients in float64, on random trees of random shapes.

    `jax.grad` is compared with backpropagation by hand, and that with finite differences. Where there is none
    by hand, as for a function of your own, `jax.grad` itself is compared with the finite differences.

    Args:
        model: A name that `tensornli models` lists, or one given to `register_model`.
        seed: Picks the trees and the weights.
        **settings: Fields of `Config`.

    Returns:
        Whether it `passed`, and in `rows` the largest errors for each parameter.
    """
    config = configure(model, **_SMALL | settings)
    random = np.random.default_rng(seed)
    data = random_pairs(random, _PAIRS)
    network = small_network(config, data)
    classifier = network.classifier
    params = jax.tree.map(lambda like: random.uniform(-0.5, 0.5, like.shape), classifier.shapes())
    (batch,) = network.input_form.encode(data, training=True).in_order().each()

    @jax.jit
    @jax.value_and_grad
    def differentiate(params: Params) -> jax.Array:
        return classifier.loss(params, batch)[0] + classifier.penalty(params, len(data), config.scalars())

    def by_jax(params: Params) -> tuple[float, Params]:
        return jax.device_get(differentiate(params))

    by_hand = _by_hand(config, data, network.vocabulary)
    reference = by_hand or by_jax
    with in_float64():
        loss, grads = by_jax(params)
        wanted_loss, wanted_grads = reference(params)
        rows: list[ParameterErrors] = [
            {
                "parameter": name,
                "size": weights.size,
                "largest_gradient": float(np.abs(wanted).max()),
                "jax_error": float(np.abs(found - wanted).max()) if by_hand else None,
                "finite_difference_error": _finite_difference_error(
                    lambda: reference(params)[0], weights, wanted, random
                ),
            }
            for (name, weights), found, wanted in zip(
                by_name(params).items(), jax.tree.leaves(grads), jax.tree.leaves(wanted_grads), strict=True
            )
        ]
    loss_error = abs(float(loss - wanted_loss))
    return {
        "model": model,
        "passed": loss_error <= TOLERANCES["jax_error"] and all(map(_is_within_tolerances, rows)),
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


def small_network(config: Config, data: Dataset) -> Network:
    """A network for data from `random_pairs`."""
    words = (*_WORDS, *BRACKETS) if config.bracket_tokens else _WORDS
    joins = joins_for(config, data)
    classifier = build_classifier(config, len(words), len(RELATIONS), data.arity, joins=joins)
    return Network(config, classifier, words, RELATIONS, joins=joins)


def random_pairs(random: np.random.Generator, count: int) -> Dataset:
    """Draws pairs of trees of one to nine words, of any shape, with random labels."""

    def tree() -> Tree:
        parts = [Tree.leaf(str(word)) for word in random.choice(_WORDS, random.integers(1, 10))]
        while len(parts) > 1:
            at = random.integers(len(parts) - 1)
            parts[at : at + 2] = [Tree.pair(parts[at], parts[at + 1])]
        return parts[0]

    return Dataset(tuple(Example(str(random.choice(RELATIONS)), tree(), tree()) for _ in range(count)))


def _is_within_tolerances(row: ParameterErrors) -> bool:
    agrees = row["jax_error"] is None or row["jax_error"] <= TOLERANCES["jax_error"]
    return agrees and row["finite_difference_error"] <= TOLERANCES["finite_difference_error"]


def _by_hand(
    config: Config, data: Dataset, vocabulary: Vocabulary
) -> Callable[[Params], tuple[float, Params]] | None:
    """The loss and gradient by hand as a function of the weights, if these settings have one."""
    functions_covered = {config.composition, config.comparison} <= backpropagation.FUNCTIONS
    loss_covered = config.loss == "cross_entropy" and config.head == "softmax" and not config.l1
    if not functions_covered or not loss_covered or config.senses > 1:
        return None

    def pair(left: Nested, right: Nested) -> Nested:
        return left, right

    def nested(tree: Tree) -> Nested:
        return tree.fold(vocabulary.index, pair)

    pairs = [(RELATIONS.index(e.label), nested(e.premise), nested(e.hypothesis)) for e in data]
    compose = backpropagation.ReferenceLayer(
        config.composition, config.activation, config.split_activation, config.layer_norm
    )
    compare = backpropagation.ReferenceLayer(
        config.comparison, config.compare_activation, config.split_activation
    )
    l2 = config.l2 / len(data) if config.scale_l2 else config.l2
    return lambda params: backpropagation.loss_and_gradient(params, pairs, compose, compare, l2)


def _finite_difference_error(
    loss: Callable[[], float],
    weights: Float[np.ndarray, "*shape"],
    grad: Float[np.ndarray, "*shape"],
    random: np.random.Generator,
) -> float:
    """Moves entries of `weights` in place, where `loss` sees them, and puts them back."""
    errors = []
    for index in random.permutation(weights.size)[:_ENTRIES]:
        original, ends = weights.flat[index], []
        for step in (_STEP, -_STEP):
            weights.flat[index] = original + step
            ends.append(loss())
        weights.flat[index] = original
        errors.append(abs((ends[0] - ends[1]) / (2 * _STEP) - grad.flat[index]))
    return float(np.max(errors))
