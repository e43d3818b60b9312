"""Vector mixtures (Mitchell and Lapata 2008, 2010; thesis 3.2).

They take NumPy's vectors with fixed weights from `compose`, and JAX's with learnt weights from `train`.

Computes a phrase's vector by any method, in one word space.

Composing phrases by a function of the user's own.

Takes a phrase from its text to its diagram and its vector.
"""

from __future__ import annotations

import string
from typing import NamedTuple, TypeVar

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

A = TypeVar("A", Array, np.ndarray)


def additive(x: Float[A, "d"], y: Float[A, "d"]) -> Float[A, "d"]:
    """Computes x + y."""
    return x + y


def weighted(x: Float[A, "d"], y: Float[A, "d"], alpha: float | A, beta: float | A) -> Float[A, "d"]:
    """Computes αx + βy."""
    return alpha * x + beta * y


def multiplicative(x: Float[A, "d"], y: Float[A, "d"]) -> Float[A, "d"]:
    """Computes x ⊙ y."""
    return x * y


def combined(
    x: Float[A, "d"], y: Float[A, "d"], alpha: float | A, beta: float | A, gamma: float | A
) -> Float[A, "d"]:
    """Computes αx + βy + γ x ⊙ y."""
    return weighted(x, y, alpha, beta) + gamma * x * y


def tensor_product(x: Float[A, "..."], y: Float[A, "..."]) -> Float[A, "..."]:
    """Computes x ⊗ y, which has the axes of x and then those of y. Either may be a product itself."""
    return x.__array_namespace__().tensordot(x, y, axes=0)


def circular_convolution(x: Float[A, "d"], y: Float[A, "d"]) -> Float[A, "d"]:
    """Computes zᵢ = Σⱼ xⱼ yᵢ₋ⱼ, with indices modulo the size: x ⊗ y, summed along its diagonals."""
    fft = x.__array_namespace__().fft  # NumPy's keeps float64, which JAX's would round.
    return fft.irfft(fft.rfft(x) * fft.rfft(y), len(x))


def dilation(x: Float[A, "d"], y: Float[A, "d"], stretch: float | A) -> Float[A, "d"]:
    """Computes (x·x) y + (λ − 1)(x·y) x, which stretches by λ the part of y that lies along x."""
    return (x @ x) * y + (stretch - 1) * (x @ y) * x


def rescale(x: Float[Array, "d"]) -> Float[Array, "d"]:
    """Scales a vector to a mean square of 1, in a way that stays smooth near zero."""
    return x / jnp.sqrt(jnp.mean(x * x) + 1e-6)


"""`function(left, right)` of two vectors, or `function(rows)` of all of a phrase's vectors."""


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


def regress(
    observed: Float[np.ndarray, "phrases d"],
    ridge: float,
    *nouns: Float[np.ndarray, "phrases d"],
    result_first: bool = False,
) -> WordTensor:
    """Fits the matrix that maps each noun nearest to its phrase, or the cube for subjects and objects.

    The cube takes two steps (Grefenstette et al. 2013): a matrix from subjects to sentences for each
    object, and then the map from objects to those matrices.

    Args:
        observed: The observed vectors of a word's phrases.
        ridge: The penalty λ.
        *nouns: The vectors of those phrases' nouns, or of their subjects and of their objects.
        result_first: Whether a matrix has its result on the first leg, as an adjective does.

    Returns:
        The word's tensor.
    """
    if len(nouns) == 1:
        dual = _dual_coefficients(nouns[0], observed, ridge)
        return sum_of_products(dual, nouns[0]) if result_first else sum_of_products(nouns[0], dual)
    subjects, objects = nouns
    numbers: dict[bytes, int] = {}
    object_of_phrase = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in objects])
    sentences = np.empty_like(observed)
    for number in range(len(numbers)):
        chosen = object_of_phrase == number
        sentences[chosen] = _dual_coefficients(subjects[chosen], observed[chosen], ridge)
    _, first_phrases = np.unique(object_of_phrase, return_index=True)
    distinct = objects[first_phrases]
    return sum_of_products(
        subjects, sentences, _dual_coefficients(distinct, distinct, ridge)[object_of_phrase]
    )


def _dual_coefficients(
    inputs: Float[np.ndarray, "rows d"], targets: Float[np.ndarray, "rows d"], ridge: float
) -> Float[np.ndarray, "rows d"]:
    """Computes (XXᵀ + λI)⁻¹Y."""
    return np.linalg.solve(inputs @ inputs.T + ridge * np.eye(len(inputs)), targets).astype(targets.dtype)


class WordTensor(NamedTuple):
    """A word's tensor as a product of factors, which `contract` uses without multiplying them out.

    Attributes:
        legs: An item for each simple type of the word. It is a small letter, which names an axis of the
            factors; or several, for a product of spaces; or a capital, for a wire that takes the shape
            of whatever it meets. A letter on several legs is a Frobenius copy.
        factors: Arrays, each after a string with a letter for each of its axes. A letter that is on no
            leg is summed over.

    Examples:
        The copy-subject verb, whose sentence shares its index with the subject:

        >>> matrix = np.ones((300, 300))
        >>> verb = WordTensor(("i", "i", "j"), (("ij", matrix),))
    """

    legs: tuple[str, ...]
    factors: tuple[tuple[str, ArrayLike], ...] = ()

    @classmethod
    def whole(cls, array: ArrayLike) -> WordTensor:
        """Wraps a full tensor as the only factor.

        Args:
            array: The tensor, with an axis for each simple type of its word.

        Returns:
            The same tensor, with a leg for each axis.

        Examples:
            >>> WordTensor.whole(np.ones((4, 2, 4))).legs
            ('a', 'b', 'c')
        """
        tensor = jnp.asarray(array)
        letters = string.ascii_lowercase[: tensor.ndim]
        return cls(tuple(letters), ((letters, tensor),))
