"""Backpropagation through structure, by hand, in float64 NumPy (Repplinger 2017, section 4.6.2).

`tensornli gradcheck` compares `jax.grad` with this, so it shares no code with the other files here. It takes
one pair at a time, recurses over each tree, and neither pads nor shares anything.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

Child = Float[np.ndarray, "d"]
Parent = Float[np.ndarray, "k"]
Weights = dict[str, np.ndarray]  # Those of one layer.
Params = dict[str, Any]  # A pytree: the layers' `Weights`, and the table of embeddings.
Elementwise = Callable[[np.ndarray], np.ndarray]

# A row of the embedding table, or a left and a right child.
Nested = int | tuple["Nested", "Nested"]

FUNCTIONS = {"matrix", "tensor", "pml", "factored", "sum"}

# Each activation, and its derivative.
_ACTIVATIONS: dict[str, tuple[Elementwise, Elementwise]] = {
    "sigmoid": (lambda a: 1 / (1 + np.exp(-a)), lambda a: 1 / (2 + np.exp(a) + np.exp(-a))),
    "tanh": (np.tanh, lambda a: 1 / np.cosh(a) ** 2),
    "relu": (lambda a: np.maximum(a, 0), lambda a: np.where(a > 0, 1.0, 0.0)),
    "leaky_relu": (lambda a: np.where(a > 0, a, 0.01 * a), lambda a: np.where(a >= 0, 1.0, 0.01)),
}


@dataclass(frozen=True)
class ReferenceLayer:
    """One of `FUNCTIONS`, with its activation. `split` activates its two terms separately.

    With a `norm`, the activation's input is first scaled to mean 0 and that deviation.
    """

    function: str
    activation: str
    split: bool
    norm: float = 0.0

    def forward(self, weights: Weights, x: Child, y: Child) -> Parent:
        """The parent's vector."""
        if self.function == "sum":
            return x + y
        linear, product = self._terms(weights, x, y)
        return self._f(linear) + self._f(product) if self._is_split else self._f(linear + product)

    def backward(
        self, weights: Weights, grads: Weights, x: Child, y: Child, error: Parent
    ) -> tuple[Child, Child]:
        """Adds this node's part to `grads`, and splits the error between its children."""
        if self.function == "sum":
            return error, error
        linear, product = self._terms(weights, x, y)
        delta = self._through_f(linear if self._is_split else linear + product, error)
        delta_product = self._through_f(product, error) if self._is_split else delta

        grads["b"] += delta
        grads["w"] += np.outer(delta, np.concatenate([x, y]))
        to_x, to_y = np.split(weights["w"].T @ delta, 2)
        if self.function == "tensor":
            for k, tensor_slice in enumerate(weights["v"]):
                grads["v"][k] += delta_product[k] * np.outer(x, y)
                to_x = to_x + delta_product[k] * (tensor_slice @ y)
                to_y = to_y + delta_product[k] * (tensor_slice.T @ x)
        elif self.function == "pml":
            grads["v"] += np.outer(delta_product, x * y)
            through = weights["v"].T @ delta_product
            to_x, to_y = to_x + through * y, to_y + through * x
        elif self.function == "factored":
            px, qy, through = weights["p"] @ x, weights["q"] @ y, weights["u"].T @ delta_product
            grads["u"] += np.outer(delta_product, px * qy)
            grads["p"] += np.outer(through * qy, x)
            grads["q"] += np.outer(through * px, y)
            to_x, to_y = to_x + weights["p"].T @ (through * qy), to_y + weights["q"].T @ (through * px)
        return to_x, to_y

    def _f(self, a: Parent) -> Parent:
        return _ACTIVATIONS[self.activation][0](self.norm * _standardised(a)[0] if self.norm else a)

    def _through_f(self, a: Parent, error: Parent) -> Parent:
        """The error at the input `a` of `_f`, from that at its output."""
        slope = _ACTIVATIONS[self.activation][1]
        if not self.norm:
            return error * slope(a)
        unit, deviation = _standardised(a)
        at_unit = self.norm * error * slope(self.norm * unit)
        return (at_unit - at_unit.mean() - unit * np.mean(at_unit * unit)) / deviation

    @property
    def _is_split(self) -> bool:
        return self.split and self.function != "matrix"

    def _terms(self, weights: Weights, x: Child, y: Child) -> tuple[Parent, Parent]:
        """W[x; y] + b and the product term, which is zero for a matrix."""
        linear = weights["w"] @ np.concatenate([x, y]) + weights["b"]
        if self.function == "tensor":
            return linear, np.array([x @ tensor_slice @ y for tensor_slice in weights["v"]])
        if self.function == "factored":
            return linear, weights["u"] @ np.diag(weights["p"] @ x) @ weights["q"] @ y
        if self.function == "pml":
            return linear, weights["v"] @ (x * y)
        return linear, np.zeros_like(linear)


def _standardised(a: Parent) -> tuple[Parent, float]:
    """`a` at mean 0 and deviation 1, and the deviation that it had."""
    deviation = np.sqrt(a.var() + 1e-5)
    return (a - a.mean()) / deviation, deviation


@dataclass(frozen=True)
class _Node:
    """A node's vector, and its word's number or its two children."""

    vector: Child
    below: int | tuple[_Node, _Node]


def loss_and_gradient(
    params: Params,
    pairs: Sequence[tuple[int, Nested, Nested]],
    compose: ReferenceLayer,
    compare: ReferenceLayer,
    l2: float = 0.0,
) -> tuple[float, Params]:
    """The mean cross-entropy plus l2/2 Σθ², and its gradient, over (label, premise, hypothesis) triples."""
    layers = ("compose", "compare", "softmax")
    grads: Params = {name: {key: np.zeros(w.shape) for key, w in params[name].items()} for name in layers}
    grads["embeddings"] = np.zeros(params["embeddings"].shape)

    def up(tree: Nested) -> _Node:
        if isinstance(tree, int):
            return _Node(params["embeddings"][tree], tree)
        left, right = up(tree[0]), up(tree[1])
        return _Node(compose.forward(params["compose"], left.vector, right.vector), (left, right))

    def down(node: _Node, error: Child) -> None:
        if isinstance(node.below, int):
            grads["embeddings"][node.below] += error
            return
        left, right = node.below
        to_left, to_right = compose.backward(
            params["compose"], grads["compose"], left.vector, right.vector, error
        )
        down(left, to_left)
        down(right, to_right)

    loss = 0.0
    for label, first, second in pairs:
        premise, hypothesis = up(first), up(second)
        features = compare.forward(params["compare"], premise.vector, hypothesis.vector)
        logits = params["softmax"]["w"] @ features + params["softmax"]["b"]
        log_probabilities = logits - np.logaddexp.reduce(logits)
        loss -= log_probabilities[label] / len(pairs)

        delta = (np.exp(log_probabilities) - np.eye(len(logits))[label]) / len(pairs)
        grads["softmax"]["w"] += np.outer(delta, features)
        grads["softmax"]["b"] += delta
        error = params["softmax"]["w"].T @ delta
        errors = compare.backward(
            params["compare"], grads["compare"], premise.vector, hypothesis.vector, error
        )
        down(premise, errors[0])
        down(hypothesis, errors[1])

    decayed = [(params[name][key], grads[name][key]) for name in layers for key in params[name] if key != "b"]
    for weights, grad in [*decayed, (params["embeddings"], grads["embeddings"])]:
        loss += l2 / 2 * np.sum(weights**2)
        grad += l2 * weights
    return float(loss), grads
