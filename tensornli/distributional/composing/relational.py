"""Word tensors from the vectors of their arguments, as the tutorial builds them. All are in factors."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tensornli.distributional.composing.functor import WordTensor

if TYPE_CHECKING:
    from jaxtyping import Float

    Rows = Float[np.ndarray, "seen d"]

# How a matrix over subject i and object j becomes a tensor of the type nʳ s nˡ.
_LEGS = {
    "relational": ("i", "ij", "j"),  # V ⊙ (s ⊗ o), in N ⊗ N (Grefenstette and Sadrzadeh 2011)
    "copy_subject": ("i", "i", "j"),  # s ⊙ Vo (Kartsaklis, Sadrzadeh and Pulman 2012)
    "copy_object": ("i", "j", "j"),  # Vᵀs ⊙ o
}


def diagonal(vector: Float[np.ndarray, "d"]) -> WordTensor:
    """A vector copied into a matrix, which then multiplies its argument pointwise."""
    return WordTensor(("i", "i"), (("i", vector),))


def kronecker(verb: Float[np.ndarray, "d"]) -> WordTensor:
    """The relational verb with v ⊗ v for its matrix."""
    return WordTensor(_LEGS["relational"], (("i", verb), ("j", verb)))


def from_arguments(method: str, counts: Float[np.ndarray, "seen"], *nouns: Rows) -> WordTensor:
    """Σ noun for a word with one argument, and Σ subject ⊗ object for a transitive verb.

    `projective` gives Σ noun ⊗ noun and Σ subject ⊗ (subject + object)/2 ⊗ object instead
    (Kartsaklis and Sadrzadeh 2016).
    """
    first, last = counts[:, None] * nouns[0], nouns[-1]
    if method == "projective":
        return summed(first, last) if len(nouns) == 1 else summed(first, (nouns[0] + last) / 2, last)
    return (
        diagonal(first.sum(axis=0)) if len(nouns) == 1 else summed(first, last)._replace(legs=_LEGS[method])
    )


def summed(*factors: Rows) -> WordTensor:
    """Σₖ aₖ ⊗ bₖ ⊗ ... Zero rows are added up to a power of two, so that few programs are compiled."""
    legs, spare = "ijm"[: len(factors)], max(1 << (len(factors[0]) - 1).bit_length(), 32) - len(factors[0])
    padded = [np.pad(np.asarray(each, np.float32), ((0, spare), (0, 0))) for each in factors]
    return WordTensor(tuple(legs), tuple(("k" + leg, each) for leg, each in zip(legs, padded, strict=True)))
