"""The functor F from grammar to vector spaces (Coecke, Sadrzadeh and Clark 2010), as one einsum.

The meaning of the words w₁ … wₙ under the reduction α is F(α)(w₁ ⊗ … ⊗ wₙ), where F takes each cup to an
inner product. A word's tensor may be given as factors with named indices. An index on several legs is then a
Frobenius copy or merge, and an index on none is a sum over arguments, so the tensor itself is never built.
"""

import math
from collections.abc import Sequence
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Num
from scipy.cluster.hierarchy import DisjointSet

from tensornli.distributional.methods import WordTensor
from tensornli.distributional.pregroup import LexicalEntry, Reduction, format_type
from tensornli.errors import InputError, excerpt

MOST_VALUES = 1 << 26

Indices = tuple[int, ...]  # The einsum's index for each axis of an array.
_Name = tuple[int, str]  # The number of a word, and one of that word's legs or letters.


def contract(reduction: Reduction, tensors: Sequence[WordTensor | ArrayLike | None]) -> Num[Array, "*open"]:
    r"""Computes a phrase's meaning, by summing its words' tensors over the index of each cup.

    It is one jitted einsum, which can be differentiated and vmapped.

    Args:
        reduction: The phrase, as an item of `reductions`.
        tensors: One for each word: an array with an axis for each simple type, or a `WordTensor`, or
            `None` for a word that has a wiring in the lexicon, such as *which*.

    Returns:
        An array with the axes of the wires that end in no cup.

    Examples:
        >>> import pathlib, tempfile, tensornli
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     types = pathlib.Path(folder, "words.types")
        ...     _ = types.write_text("cells: n\ndivide: n^r s\n")
        ...     (reduction,) = tensornli.reductions("the cells divide", types)
        >>> cells, divide = np.array([1.0, 2.0]), np.array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])
        >>> contract(reduction, [None, cells, divide]).tolist()
        [1.0, 2.0, 3.0]
    """
    if len(tensors) != len(reduction.entries):
        raise InputError(f"{len(reduction.entries)} words need as many tensors, not {len(tensors)}")
    words = list(map(_as_word_tensor, reduction.entries, tensors))
    inputs, output = _einsum_indices(reduction, words)
    factors = [(number, array) for number, word in enumerate(words) for _, array in word.factors]
    sizes: dict[int, int] = {}
    for (number, array), indices in zip(factors, inputs, strict=True):
        for index, size in zip(indices, np.shape(array), strict=True):
            if sizes.setdefault(index, size) != size:
                word = excerpt(reduction.entries[number].word)
                raise InputError(f"an axis of {word} has the size {size}, but meets {sizes[index]}")
    if not factors or not set(output) <= set(sizes):
        raise InputError("no word with content gives the result its size")
    if math.prod(sizes[index] for index in output) > MOST_VALUES:
        raise InputError(f"the result would have more than {MOST_VALUES:,} values; use fewer dimensions")
    return _einsum(inputs, output, *(array for _, array in factors))


def _as_word_tensor(entry: LexicalEntry, given: WordTensor | ArrayLike | None) -> WordTensor:
    """Converts what was given for a word, and checks that it fits the word's type."""
    if given is None:
        tensor = WordTensor(entry.wiring)
    else:
        tensor = given if isinstance(given, WordTensor) else WordTensor.whole(given)
    if len(tensor.legs) != len(entry.type):
        raise InputError(
            f"{excerpt(entry.word)} has the type {format_type(entry.type)}, so its tensor needs "
            f"{len(entry.type)} axes, not {len(tensor.legs)}"
        )
    on_factors = {letter for letters, _ in tensor.factors for letter in letters}
    on_legs = {letter for leg in tensor.legs for letter in leg if letter.islower()}
    if any(len(letters) != np.ndim(array) for letters, array in tensor.factors) or on_legs - on_factors:
        raise InputError(
            f"in the tensor of {excerpt(entry.word)}, each factor needs a letter for every axis, "
            "and each small letter of a leg must be on a factor"
        )
    return tensor


def _einsum_indices(reduction: Reduction, words: Sequence[WordTensor]) -> tuple[tuple[Indices, ...], Indices]:
    """Numbers the axes of each factor and of the result, so that the two sides of a cup are one index."""
    # Legs that cups join, or that have one name within a word, are one wire.
    legs = [(number, leg) for number, word in enumerate(words) for leg in word.legs]
    wires = DisjointSet(legs)
    for left, right in reduction.cups:
        wires.merge(legs[left], legs[right])

    # A leg of small letters gives its wire some axes. Those of all the legs on one wire are the same.
    factors = [_axes(number, letters) for number, word in enumerate(words) for letters, _ in word.factors]
    axes = DisjointSet(axis for group in (*factors, *(_axes(*leg) for leg in legs)) for axis in group)
    axes_of_wire: dict[_Name, list[_Name]] = {}
    for number, leg in legs:
        if leg.isupper():
            continue
        these = _axes(number, leg)
        earlier = axes_of_wire.setdefault(wires[number, leg], these)
        if len(these) != len(earlier):
            first, second = (excerpt(reduction.entries[n].word) for n in (earlier[0][0], number))
            raise InputError(
                f"{first} and {second} meet in spaces of different orders; "
                "copy_subject and copy_object keep every sentence in the space of nouns"
            )
        for one, other in zip(these, earlier, strict=True):
            axes.merge(one, other)

    numbers: dict[_Name, int] = {}

    def indices(names: Sequence[_Name]) -> Indices:
        return tuple(numbers.setdefault(axes[name], len(numbers)) for name in names)

    open_legs = [legs[wire] for wire in reduction.open]
    open_axes = [axis for leg in open_legs for axis in axes_of_wire.get(wires[leg], [leg])]
    return tuple(map(indices, factors)), indices(open_axes)


def _axes(word: int, letters: str) -> list[_Name]:
    return [(word, letter) for letter in letters]


@partial(jax.jit, static_argnums=(0, 1))
def _einsum(inputs: tuple[Indices, ...], output: Indices, *arrays: Array) -> Num[Array, "*open"]:
    operands: list[Array | Indices] = []
    sizes: dict[int, int] = {}
    for array, indices in zip(arrays, inputs, strict=True):
        operands += [array, indices]
        sizes.update(zip(indices, array.shape, strict=True))
    # A copy that leaves the phrase on two wires is a diagonal. einsum cannot repeat an index in its result,
    # so the second gets a new one, which an identity matrix ties to the first.
    distinct = list(output)
    for position, index in enumerate(output):
        if index in output[:position]:
            distinct[position] = len(sizes) + position
            operands += [jnp.eye(sizes[index], dtype=arrays[0].dtype), (index, distinct[position])]
    return jnp.einsum(arrays[0], *operands[1:], tuple(distinct), precision="highest")
