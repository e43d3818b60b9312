"""The cost of one prediction (Repplinger 2017, 4.2.2), and the penalties on weights (4.6.4).

They do without optax, which is slow to load and which `predict` does not otherwise need.

The last layer's two forms: how many outputs it has, what logits they give, and what those cost.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from tensornli.core.composition import Params
from tensornli.logic.relations import EXCLUDES
from tensornli.settings.config import Config
from tensornli.trees.examples import RELATIONS


def cross_entropy(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """−log softmax(z)ₜ."""
    return jax.nn.logsumexp(logits) - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))


def hinge(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """Σₖ max(0, 1 − zₖtₖ): the binary hinge for each class, with tₖ = 1 at the label, else −1."""
    return jax.nn.relu(1 - logits * (2 * jax.nn.one_hot(label, len(logits)) - 1)).sum()


def squared_error(logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
    """½‖softmax(z) − t‖², with a one-hot t."""
    return jnp.sum((jax.nn.softmax(logits) - jax.nn.one_hot(label, len(logits))) ** 2) / 2


LOSSES: dict[str, Callable[[Array, Array], Array]] = {
    "cross_entropy": cross_entropy,
    "hinge": hinge,
    "squared_error": squared_error,
}


def is_bias(path: jax.tree_util.KeyPath) -> bool:
    """Tells whether the parameter at this path is named `b`, `bias` or `scale`. Penalties spare those."""
    return jax.tree_util.keystr(path[-1:], simple=True) in ("b", "bias", "scale")


def l2_penalty(params: Params) -> Float[Array, ""]:
    """½ Σθ² over weights and word vectors, never over biases."""
    return jnp.array([jnp.sum(each**2) for each in _weights(params)]).sum() / 2


def l1_penalty(params: Params) -> Float[Array, ""]:
    """Σ|θ| over the same. Unlike that of `abs`, its gradient leaves a zero alone."""
    return jnp.array([jnp.sum(each * jnp.sign(each)) for each in _weights(params)]).sum()


def _weights(params: Params) -> list[Array]:
    return [leaf for path, leaf in jax.tree.leaves_with_path(params) if not is_bias(path)]


# Each output of the multilabel head, and the relation in which it alone is true.
_OUTPUTS = {"forward": "<", "reverse": ">", "exclusive": "|", "exhaustive": "v"}
_CLASS_OF_OUTPUT = np.array([RELATIONS.index(relation) for relation in _OUTPUTS.values()])
# For each relation, which outputs are true.
_CODES = np.array(
    [[EXCLUDES[alone] <= EXCLUDES[relation] for alone in _OUTPUTS.values()] for relation in RELATIONS],
    np.float32,
)


@dataclass(frozen=True)
class SoftmaxHead:
    """One output for each class, under the loss that `loss` names."""

    outputs: int
    loss: str

    def logits(self, outputs: Float[Array, "*examples classes"]) -> Float[Array, "*examples classes"]:
        """Gives the outputs as they are."""
        return outputs

    def cost(self, logits: Float[Array, "classes"], label: Int[Array, ""]) -> Float[Array, ""]:
        """Gives the loss of one prediction."""
        return LOSSES[self.loss](logits, label)


@dataclass(frozen=True)
class MultilabelHead:
    """Four yes-or-no outputs for the seven relations (Repplinger 2017, section 6.3.3).

    Each output rules out one case. So `=` is both entailments at once, `^` is exclusive and exhaustive,
    and `#` is none of the four.
    """

    outputs = len(_OUTPUTS)

    def logits(self, outputs: Float[Array, "*examples 4"]) -> Float[Array, "*examples 7"]:
        """Gives the log-odds of each relation against `#`, if the outputs are independent.

        The largest is the likeliest of the seven combinations that name a relation.

        Examples:
            >>> MultilabelHead().logits(jnp.array([1.0, 2.0, -4.0, -8.0])).tolist()
            [3.0, 1.0, 2.0, -12.0, -4.0, -8.0, 0.0]
        """
        return outputs @ _CODES.T

    def cost(self, logits: Float[Array, "7"], label: Int[Array, ""]) -> Float[Array, ""]:
        """Gives the sum of the four outputs' binary cross-entropies."""
        outputs = logits[_CLASS_OF_OUTPUT]
        return jax.nn.softplus(outputs).sum() - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))


def head_for(config: Config, classes: int) -> SoftmaxHead | MultilabelHead:
    """Gives the head that the config names."""
    return MultilabelHead() if config.head == "multilabel" else SoftmaxHead(classes, config.loss)
