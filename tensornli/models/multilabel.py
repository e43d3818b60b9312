"""A head of four yes-or-no outputs in place of the softmax (Repplinger 2017, section 6.3.3).

Each output rules out one case. So `=` is both entailments at once, `^` is exclusive and exhaustive,
and `#` is none of the four.
"""

from __future__ import annotations

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from tensornli.logic.relations import EXCLUDES, RELATIONS

# Each output, and the relation in which it alone is true.
OUTPUTS = {"forward": "<", "reverse": ">", "exclusive": "|", "exhaustive": "v"}
ALONE = np.array([RELATIONS.index(relation) for relation in OUTPUTS.values()])
_CODES = np.array(
    [[EXCLUDES[alone] <= EXCLUDES[relation] for alone in OUTPUTS.values()] for relation in RELATIONS],
    np.float32,
)


def relation_logits(outputs: Float[Array, "*pairs 4"]) -> Float[Array, "*pairs 7"]:
    """The log-odds of each relation against `#`, if the outputs are independent.

    The largest is the likeliest of the seven combinations that name a relation. The outputs
    themselves are the entries at `ALONE`.

    >>> relation_logits(jnp.array([1.0, 2.0, -4.0, -8.0])).tolist()
    [3.0, 1.0, 2.0, -12.0, -4.0, -8.0, 0.0]
    """
    return outputs @ _CODES.T


def cost(logits: Float[Array, "7"], label: Int[Array, ""]) -> Float[Array, ""]:
    """The sum of the four outputs' binary cross-entropies."""
    return jax.nn.softplus(logits[ALONE]).sum() - jnp.sum(logits * jax.nn.one_hot(label, len(logits)))
