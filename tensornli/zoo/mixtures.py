"""The distributional ways to compose, trained by gradient: Mitchell and Lapata's mixtures, and DisCoCat.

In DisCoCat (Coecke, Sadrzadeh and Clark 2010; thesis 3.3.2) a word's type makes it a vector, a matrix or a
cube, and a sentence is their contraction. The grammar has no weights, and there is no activation. A matrix is
Σᵣ outᵣ ⊗ lastᵣ, and a cube Σᵣ outᵣ ⊗ lastᵣ ⊗ firstᵣ, with as many terms as dimensions, so no cube is built.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from tensornli.core.composition import Composition, Params
from tensornli.distributional import methods
from tensornli.errors import InputError
from tensornli.zoo.categories import FIRST, MODIFIES, applications


def rescale(x: Float[Array, "d"]) -> Float[Array, "d"]:
    """Scales a vector to a mean square of 1, in a way that stays smooth near zero."""
    return x / jnp.sqrt(jnp.mean(x * x) + 1e-6)


def _mixture(function: Callable[..., Array], rescaled: bool = False, **start: float) -> Composition:
    """Wraps a mixture whose weights are learnt, from the values `start`.

    Repeated products vanish or overflow, so those are `rescaled` at each node, which keeps their direction.
    """

    def init(key: PRNGKeyArray, d: int, k: int) -> Params:
        if d != k:
            raise InputError(
                f"a mixture cannot map vectors of size {d} to size {k}; choose another comparison"
            )
        return {name: jnp.full(1, value) for name, value in start.items()}

    def apply(params: Params, left: Float[Array, "d"], right: Float[Array, "d"]) -> Float[Array, "d"]:
        found = function(left, right, **params)
        if rescaled:  # The unknown word is zero, which would wipe the product out. It is skipped instead.
            return jnp.where(left.any() & right.any(), rescale(found), left + right)
        return found

    return Composition(init, apply, activated=False)


WEIGHTED = _mixture(methods.weighted, alpha=0.6, beta=0.8)
MULTIPLICATIVE = _mixture(methods.multiplicative, rescaled=True)
COMBINED = _mixture(methods.combined, rescaled=True, alpha=0.6, beta=0.8, gamma=0.5)
CIRCULAR_CONVOLUTION = _mixture(methods.circular_convolution, rescaled=True)
DILATION = _mixture(methods.dilation, rescaled=True, stretch=2.0)


class TypedPhrase(NamedTuple):
    """A phrase as a vector, a matrix or a cube. Its type says which of the fields count.

    `out`, `last` and `first` are the factors. `weights` is what a cube's first argument gave each term.
    """

    vector: Float[Array, "d"]
    weights: Float[Array, "r"]
    out: Float[Array, "r d"]
    last: Float[Array, "r d"]
    first: Float[Array, "r d"]


def leaf(params: Params, vector: Float[Array, "d"], extra: Float[Array, "extra"]) -> TypedPhrase:
    """A matrix starts near the identity, and a cube near x ⊙ y. An unknown word is all ones."""
    d = len(vector)
    return TypedPhrase(
        jnp.where(vector.any(), vector, 1), jnp.ones(d), *(jnp.eye(d) + extra.reshape(3, d, d))
    )


def discocat(params: Params, left: TypedPhrase, right: TypedPhrase, rule: Int[Array, ""]) -> TypedPhrase:
    """One child takes the other as an argument or, like `not` before a determiner, acts on its result.

    Contraction is multilinear, so rescaling a vector changes only the length of the sentence's.
    """
    step, on_right = jnp.divmod(rule, 2)
    function, other = _where(on_right, right, left), _where(on_right, left, right)
    weights = jnp.where(step == FIRST, function.first @ other.vector, function.weights)
    applied = function._replace(vector=rescale((weights * (function.last @ other.vector)) @ function.out))
    modified = other._replace(out=(other.out @ function.last.T * weights) @ function.out)
    return _where(step == MODIFIES, modified, applied._replace(weights=weights))


def _where(condition: Array, first: TypedPhrase, second: TypedPhrase) -> TypedPhrase:
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), first, second)


DISCOCAT = Composition(
    lambda key, d, k: {},
    discocat,
    leaf=leaf,
    readout=lambda phrase: phrase.vector,
    word_extra=lambda d: 3 * d * d,
    rules=applications,
)
