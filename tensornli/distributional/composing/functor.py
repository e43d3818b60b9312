"""From a reduction to one einsum: the functor from grammar to vector spaces.

A word's tensor may be given as factors with named indices. An index on several legs is then a
Frobenius copy or merge, and an index on none is a sum over arguments. So the einsum is the
closed form, and the tensor itself is never built.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float
from scipy.cluster.hierarchy import DisjointSet

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt
from tensornli.distributional.grammar.pregroup import Reduction, format_type

MOST_VALUES = 1 << 26

Indices = tuple[int, ...]


class WordTensor(NamedTuple):
    """A tensor as a product of `factors`, each an array with a letter for every axis.

    `legs` has an item for each simple type of the word: one small letter, several for a product of
    spaces, or a capital for a wire that takes the shape of whatever it meets. The copy-subject verb
    with the matrix V is `WordTensor(("i", "i", "j"), (("ij", V),))`.
    """

    legs: tuple[str, ...]
    factors: tuple[tuple[str, Any], ...] = ()

    @classmethod
    def whole(cls, array: Float[ArrayLike, "*legs"]) -> WordTensor:
        letters = "abcdefghijklmnopqrstuvwxyz"[: np.ndim(array := jnp.asarray(array))]
        return cls(tuple(letters), ((letters, array),))


@explains_wrong_arguments
def contract(reduction: Reduction, tensors: Sequence[WordTensor | ArrayLike | None]) -> Float[Array, "*open"]:
    """The meaning of a phrase, from a tensor for each word. It can be differentiated and vmapped.

    An array has an axis for each simple type of its word. `None` stands for the word's own wiring.
    """
    if len(tensors) != len(reduction.entries):
        raise InputError(f"{len(reduction.entries)} words need as many tensors, not {len(tensors)}")
    words = [
        WordTensor(entry.wiring) if x is None else x if isinstance(x, WordTensor) else WordTensor.whole(x)
        for entry, x in zip(reduction.entries, tensors, strict=True)
    ]
    for entry, word in zip(reduction.entries, words, strict=True):
        if len(word.legs) != len(entry.type):
            raise InputError(
                f"{excerpt(entry.word)} has the type {format_type(entry.type)}, so its tensor needs "
                f"{len(entry.type)} axes, not {len(word.legs)}"
            )
        letters = {letter for own, _ in word.factors for letter in own}
        if any(len(own) != np.ndim(x) for own, x in word.factors) or not letters >= set(
            filter(str.islower, "".join(word.legs))
        ):
            raise InputError(
                f"in the tensor of {excerpt(entry.word)}, each factor needs a letter for every axis, "
                "and each small letter of a leg must be on a factor"
            )
    inputs, output = _indices(reduction, words)
    arrays = [array for word in words for _, array in word.factors]
    owners = [entry.word for entry, word in zip(reduction.entries, words, strict=True) for _ in word.factors]
    sizes: dict[int, int] = {}
    for owner, indices, array in zip(owners, inputs, arrays, strict=True):
        for index, size in zip(indices, np.shape(array), strict=True):
            if sizes.setdefault(index, size) != size:
                raise InputError(f"an axis of {excerpt(owner)} has the size {size}, but meets {sizes[index]}")
    if not set(output) <= set(sizes) or not arrays:
        raise InputError("no word with content gives the result its size")
    if np.prod([sizes[index] for index in output], dtype=float) > MOST_VALUES:
        raise InputError(f"the result would have more than {MOST_VALUES:,} values; use fewer dimensions")
    return _einsum(inputs, output, *arrays)


def _indices(reduction: Reduction, words: Sequence[WordTensor]) -> tuple[tuple[Indices, ...], Indices]:
    """Those of each factor and of the result, once every cup has made its two sides one."""
    legs = [(number, leg) for number, word in enumerate(words) for leg in word.legs]
    wires = DisjointSet(legs)
    for left, right in reduction.cups:
        wires.merge(legs[left], legs[right])
    axes = DisjointSet(
        [(n, x) for n, word in enumerate(words) for x in "".join([*word.legs, *(x for x, _ in word.factors)])]
    )
    shapes: dict[Hashable, list[tuple[int, str]]] = {}
    for number, leg in legs:
        if not leg.isupper():
            own = [(number, letter) for letter in leg]
            others = shapes.setdefault(wires[number, leg], own)
            if len(own) != len(others):
                first, second = (excerpt(reduction.entries[n].word) for n in (others[0][0], number))
                raise InputError(
                    f"{first} and {second} meet in spaces of different orders; "
                    "copy_subject and copy_object keep every sentence in the space of nouns"
                )
            for one, other in zip(own, others, strict=True):
                axes.merge(one, other)
    numbers: dict[Hashable, int] = {}

    def numbered(names: Sequence[tuple[int, str]]) -> Indices:
        return tuple(numbers.setdefault(axes[name], len(numbers)) for name in names)

    inputs = tuple(numbered([(n, x) for x in own]) for n, word in enumerate(words) for own, _ in word.factors)
    ends = [shapes.get(wires[legs[wire]], [legs[wire]]) for wire in reduction.open]
    return inputs, numbered([name for end in ends for name in end])


@partial(jax.jit, static_argnums=(0, 1))
def _einsum(inputs: tuple[Indices, ...], output: Indices, *arrays: Array) -> Array:
    operands: list[Any] = [x for pair in zip(arrays, inputs, strict=True) for x in pair]
    sizes = {
        i: size for own, x in zip(inputs, arrays, strict=True) for i, size in zip(own, x.shape, strict=True)
    }
    distinct = list(output)
    for place, index in enumerate(output):
        if index in output[:place]:  # A copy that leaves the phrase is a diagonal.
            distinct[place] = len(sizes) + place
            operands += [jnp.eye(sizes[index], dtype=arrays[0].dtype), (index, distinct[place])]
    return jnp.einsum(*operands, tuple(distinct), precision="highest")
