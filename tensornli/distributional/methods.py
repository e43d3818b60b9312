"""The equation of every way to compose, in the order of Kartsaklis and Sadrzadeh's tutorial (2016).

A vector mixture combines the vectors of two words. A tensor-based method builds a tensor for each adjective
and verb, which `functor.contract` applies to its arguments. To add a method, write its function and its line
in `METHODS`. The command line's help reads that table, so this module must not load JAX.
"""

from __future__ import annotations

import string
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from jaxtyping import Float

from tensornli.distributional.pregroup import Type
from tensornli.distributional.space import unit

if TYPE_CHECKING:
    from jaxtyping import ArrayLike

# Vector mixtures (Mitchell and Lapata 2008, 2010; thesis 3.2).
# `compose` calls them on NumPy's arrays with fixed weights, and `train` on JAX's with learnt weights.

Vector = Float[Any, "d"]
Weight = float | Float[Any, "..."]


def additive(x: Vector, y: Vector) -> Vector:
    """x + y."""
    return x + y


def weighted(x: Vector, y: Vector, alpha: Weight, beta: Weight) -> Vector:
    """αx + βy."""
    return alpha * x + beta * y


def multiplicative(x: Vector, y: Vector) -> Vector:
    """x ⊙ y."""
    return x * y


def combined(x: Vector, y: Vector, alpha: Weight, beta: Weight, gamma: Weight) -> Vector:
    """αx + βy + γ x ⊙ y."""
    return alpha * x + beta * y + gamma * x * y


def tensor_product(x: Float[Any, "..."], y: Float[Any, "..."]) -> Float[Any, "..."]:
    """x ⊗ y, which has the axes of x and then those of y. Either may be a product itself."""
    return x.__array_namespace__().tensordot(x, y, axes=0)


def circular_convolution(x: Vector, y: Vector) -> Vector:
    """zᵢ = Σⱼ xⱼ yᵢ₋ⱼ, with indices modulo the size: x ⊗ y, summed along its diagonals."""
    fft = x.__array_namespace__().fft  # NumPy's keeps float64, which JAX's would round.
    return fft.irfft(fft.rfft(x) * fft.rfft(y), len(x))


def dilation(x: Vector, y: Vector, stretch: Weight) -> Vector:
    """(x·x) y + (λ − 1)(x·y) x, which stretches by λ the part of y that lies along x."""
    return (x @ x) * y + (stretch - 1) * (x @ y) * x


# Tensor-based methods (Coecke, Sadrzadeh and Clark 2010; thesis 3.3).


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
        """Wraps a full tensor, which has an axis for each simple type of its word, as the only factor.

        Examples:
            >>> WordTensor.whole(np.ones((4, 2, 4))).legs
            ('a', 'b', 'c')
        """
        import jax.numpy as jnp

        tensor = jnp.asarray(array)
        letters = string.ascii_lowercase[: tensor.ndim]
        return cls(tuple(letters), ((letters, tensor),))


Rows = Float[np.ndarray, "phrases d"]


class Usage(NamedTuple):
    """The distinct phrases that an adjective or a verb forms in a parsed corpus."""

    type: Type
    counts: Float[np.ndarray, "phrases"]
    nouns: list[Rows]  # The vectors of its nouns, or those of its subjects and those of its objects.
    observed: Callable[[], Rows]  # Computes the vectors of the whole phrases, which is slow.


def pointwise(vector: Float[np.ndarray, "d"], legs: tuple[str, ...] = ("i", "i")) -> WordTensor:
    """Δ(v), the Frobenius copy of a vector onto each leg `i`. The word multiplies its arguments by v."""
    return WordTensor(legs, (("i", vector),))


def kronecker(verb: Float[np.ndarray, "d"]) -> WordTensor:
    """(v ⊗ v) ⊙ (s ⊗ o), where v is the verb's own vector."""
    return WordTensor(("i", "ij", "j"), (("i", verb), ("j", verb)))


def relational(usage: Usage, legs: tuple[str, ...] = ("i", "ij", "j")) -> WordTensor:
    """V ⊙ (s ⊗ o), where V = Σ subject ⊗ object (Grefenstette and Sadrzadeh 2011).

    `legs` spreads V's subject i and object j over the type nʳ s nˡ. A word of one argument is Σ noun.
    """
    first, *objects = usage.nouns
    counted = usage.counts[:, None] * first
    if not objects:
        return pointwise(counted.sum(axis=0))
    return _sum_of_products(counted, *objects)._replace(legs=legs)


def copy_subject(usage: Usage) -> WordTensor:
    """s ⊙ Vo, with the V of `relational` (Kartsaklis, Sadrzadeh and Pulman 2012)."""
    return relational(usage, legs=("i", "i", "j"))


def copy_object(usage: Usage) -> WordTensor:
    """Vᵀs ⊙ o, with the V of `relational` (Kartsaklis, Sadrzadeh and Pulman 2012)."""
    return relational(usage, legs=("i", "j", "j"))


def projective(usage: Usage) -> WordTensor:
    """Σ noun ⊗ noun, or Σ subject ⊗ (subject + object)/2 ⊗ object (Kartsaklis and Sadrzadeh 2016)."""
    counted = usage.counts[:, None] * usage.nouns[0]
    if len(usage.nouns) == 1:
        return _sum_of_products(counted, usage.nouns[0])
    subjects, objects = usage.nouns
    return _sum_of_products(counted, (subjects + objects) / 2, objects)


def regression(usage: Usage, ridge: float) -> WordTensor:
    """The matrix A that minimises Σ ‖A noun − phrase‖² + λ‖A‖² (Baroni and Zamparelli 2010; thesis 3.3.3).

    A transitive verb's cube takes two steps (Grefenstette et al. 2013): a matrix from subjects to sentences
    for each object, and then the map from objects to those matrices. All vectors have unit length.
    """
    observed = usage.observed()
    if len(usage.nouns) == 1:
        nouns = unit(usage.nouns[0])
        results = _dual_coefficients(nouns, observed, ridge)
        precedes_noun = usage.type[0].adjoint == 0
        return _sum_of_products(results, nouns) if precedes_noun else _sum_of_products(nouns, results)
    subjects, objects = map(unit, usage.nouns)
    numbers: dict[bytes, int] = {}
    object_numbers = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in objects])
    sentences = np.empty_like(observed)
    for number in numbers.values():
        rows = object_numbers == number
        sentences[rows] = _dual_coefficients(subjects[rows], observed[rows], ridge)
    _, first_rows = np.unique(object_numbers, return_index=True)
    to_matrices = _dual_coefficients(objects[first_rows], objects[first_rows], ridge)
    return _sum_of_products(subjects, sentences, to_matrices[object_numbers])


def _dual_coefficients(inputs: Rows, targets: Rows, ridge: float) -> Rows:
    """(XXᵀ + λI)⁻¹Y. Ridge regression is solved in its dual form, since a word has few phrases."""
    return np.linalg.solve(inputs @ inputs.T + ridge * np.eye(len(inputs)), targets).astype(targets.dtype)


def _sum_of_products(*factors: Rows) -> WordTensor:
    """Σₖ aₖ ⊗ bₖ, or Σₖ aₖ ⊗ bₖ ⊗ cₖ, over the rows of two or three matrices."""
    terms = len(factors[0])
    # Zero rows bring the number of terms to a power of two, 32 or more, so that few programs are compiled.
    padding = max(2 ** (terms - 1).bit_length(), 32) - terms
    padded = [np.pad(np.asarray(factor, np.float32), ((0, padding), (0, 0))) for factor in factors]
    legs = ("i", "j", "m")[: len(factors)]
    return WordTensor(legs, tuple((f"k{leg}", factor) for leg, factor in zip(legs, padded, strict=True)))


class Method(NamedTuple):
    """A way to compose. One without a `mixture` contracts word tensors along the phrase's reduction."""

    mixture: Callable[..., Vector] | None = None
    from_usage: Callable[..., WordTensor] | None = None  # A method that has this needs a parsed corpus.
    settings: tuple[str, ...] = ()  # The fields of `ComposeConfig` that its function takes.


BASELINE = "verb_alone"
METHODS = {
    BASELINE: Method(),  # It composes nothing: a phrase is its verb, or else its head noun.
    "additive": Method(mixture=additive),
    "weighted": Method(mixture=weighted, settings=("alpha", "beta")),
    "multiplicative": Method(mixture=multiplicative),
    "combined": Method(mixture=combined, settings=("alpha", "beta", "gamma")),
    "tensor_product": Method(mixture=tensor_product),
    "circular_convolution": Method(mixture=circular_convolution),
    "dilation": Method(mixture=dilation, settings=("stretch",)),
    "kronecker": Method(),  # Each word's tensor comes from its own vector, by `kronecker` or `pointwise`.
    "relational": Method(from_usage=relational),
    "copy_subject": Method(from_usage=copy_subject),
    "copy_object": Method(from_usage=copy_object),
    "projective": Method(from_usage=projective),
    "regression": Method(from_usage=regression, settings=("ridge",)),
}
