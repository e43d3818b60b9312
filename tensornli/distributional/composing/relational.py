"""Builds word tensors from the vectors of words and of their arguments. All are kept as factors."""

from __future__ import annotations

import numpy as np
from jaxtyping import Float

from tensornli.distributional.composing.functor import WordTensor

# How a matrix over subject i and object j becomes a tensor of the type nʳ s nˡ.
_VERB_LEGS = {
    "relational": ("i", "ij", "j"),  # V ⊙ (s ⊗ o), in N ⊗ N (Grefenstette and Sadrzadeh 2011)
    "copy_subject": ("i", "i", "j"),  # s ⊙ Vo (Kartsaklis, Sadrzadeh and Pulman 2012)
    "copy_object": ("i", "j", "j"),  # Vᵀs ⊙ o
}
_LEAST_TERMS = 32


def diagonal(vector: Float[np.ndarray, "d"], legs: tuple[str, ...] = ("i", "i")) -> WordTensor:
    """Copies a vector onto each leg `i`, so that the word multiplies its arguments pointwise."""
    return WordTensor(legs, (("i", vector),))


def kronecker(verb: Float[np.ndarray, "d"]) -> WordTensor:
    """Builds the relational verb whose matrix is v ⊗ v."""
    return WordTensor(_VERB_LEGS["relational"], (("i", verb), ("j", verb)))


def from_arguments(
    method: str, counts: Float[np.ndarray, "phrases"], *nouns: Float[np.ndarray, "phrases d"]
) -> WordTensor:
    """Builds Σ noun for a word with one argument, and Σ subject ⊗ object for a transitive verb.

    `projective` builds Σ noun ⊗ noun and Σ subject ⊗ (subject + object)/2 ⊗ object instead
    (Kartsaklis and Sadrzadeh 2016).

    Args:
        method: `relational`, `copy_subject`, `copy_object` or `projective`.
        counts: How often the corpus has each of the word's phrases.
        *nouns: The vectors of those phrases' nouns, or of their subjects and of their objects.

    Returns:
        The word's tensor.
    """
    counted = counts[:, None] * nouns[0]
    if len(nouns) == 1:
        return sum_of_products(counted, *nouns) if method == "projective" else diagonal(counted.sum(axis=0))
    subjects, objects = nouns
    if method == "projective":
        return sum_of_products(counted, (subjects + objects) / 2, objects)
    return sum_of_products(counted, objects)._replace(legs=_VERB_LEGS[method])


def sum_of_products(*factors: Float[np.ndarray, "terms d"]) -> WordTensor:
    """Builds Σₖ aₖ ⊗ bₖ, or Σₖ aₖ ⊗ bₖ ⊗ cₖ, from the rows of two or three matrices."""
    terms = len(factors[0])
    # Zero rows bring the number of terms to a power of two, so that few programs are compiled.
    padding = max(2 ** (terms - 1).bit_length(), _LEAST_TERMS) - terms
    padded = [np.pad(np.asarray(factor, np.float32), ((0, padding), (0, 0))) for factor in factors]
    legs = ("i", "j", "m")[: len(factors)]
    return WordTensor(legs, tuple((f"k{leg}", factor) for leg, factor in zip(legs, padded, strict=True)))
