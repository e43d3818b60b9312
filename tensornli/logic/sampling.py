"""A fixed sample of small worlds, in all of which a sentence is evaluated at once.

Most sets of a few sentences are true together in one of them, which then saves a question to z3. A world has
three kinds of thing, with some number of each. What a word is true of is drawn from its spelling.
"""

import zlib
from collections.abc import Iterable
from functools import cache, lru_cache

import numpy as np
from jaxtyping import Bool, Int8

from tensornli.logic.formulas import (
    VAGUE,
    Bound,
    Connective,
    Converse,
    Formula,
    Not,
    Of,
    Such,
    Word,
)

_WORLDS, _KINDS = 1 << 14, 3
_COPIES = (0, 0, 1, 1, 1, 1, 1, 2, 2, 3, 3, 4, 5, 6, 7)
_DENSITIES = np.array([0.0, 0.3, 0.5, 0.5, 0.7, 0.85, 1.0, 1.0], np.float32)  # Of a word, in a world.
_TABLES = 64  # Words whose spellings fall on the same one differ by a shift along the worlds.
_MOST_AXES = 5  # For variables. An array grows threefold with each.

# There is an axis for each variable, of length 1 if the values do not depend on it.
Values = Bool[np.ndarray, "*variables worlds"]


def are_true_somewhere(sentences: Iterable[Formula]) -> bool:
    """Whether the sample has a world in which all of some sentences are true."""
    worlds = -1
    return all(worlds := worlds & _worlds_of(each) for each in sentences)


@lru_cache(maxsize=1 << 14)
def _worlds_of(sentence: Formula) -> int:
    """The worlds in which a sentence is true, as bits. One that is nested too deeply gets none."""
    try:
        values = np.broadcast_to(_values(sentence, (), {}), (*[1] * _MOST_AXES, _WORLDS))
    except StopIteration:
        return 0
    return int.from_bytes(np.packbits(values).tobytes())


def _values(formula: Formula, of: tuple[int, ...], bound: dict[int, int]) -> Values:
    """Evaluates a formula of the things along some axes. `bound` has the axis of each pronoun's variable."""
    if isinstance(formula, Word):
        return _extension(formula.name, of)
    if isinstance(formula, Not):
        return ~_values(formula.body, of, bound)
    if isinstance(formula, Connective):
        left, right = _values(formula.left, of, bound), _values(formula.right, of, bound)
        return left & right if formula.operator == "and" else left | right
    if isinstance(formula, Converse):
        return _values(formula.body, of[::-1], bound)
    if isinstance(formula, Such):
        return _values(formula.body, of[:-1], bound | {formula.variable: of[-1]})
    if isinstance(formula, Of):
        return _values(formula.scope, (*of, bound[formula.variable]), bound)
    axis = next(each for each in range(_MOST_AXES) if each not in (*of, *bound.values()))
    members = _copies(axis) * _values(formula.restrictor, (axis,), bound).view(np.int8)
    yes = (members * _values(formula.scope, (*of, axis), bound).view(np.int8)).sum(
        axis, np.int8, keepdims=True
    )
    no = members.sum(axis, np.int8, keepdims=True) - yes
    if not (vague := formula.determiner.vague):
        return _meet(formula.determiner.bounds, yes, no)
    readings = [_meet(formula.determiner.exact({vague: x}).bounds, yes, no) for x in VAGUE[vague].readings]
    return np.where(_extension(f"the first reading of {vague}", ()), readings[0], readings[-1])


def _meet(bounds: Iterable[Bound], yes: Int8[np.ndarray, "..."], no: Int8[np.ndarray, "..."]) -> Values:
    values = np.ones(yes.shape, bool)
    for a, b, c in bounds:
        values &= yes * np.int16(a) + no * np.int16(b) >= c
    return values


@cache
def _copies(axis: int) -> Int8[np.ndarray, "*variables worlds"]:
    copies = np.random.default_rng(0).choice(np.array(_COPIES, np.int8), (_KINDS, _WORLDS))
    return copies.reshape(*(_KINDS if each == axis else 1 for each in range(_MOST_AXES)), _WORLDS)


@lru_cache(maxsize=1 << 9)
def _extension(word: str, of: tuple[int, ...]) -> Values:
    shift, table = divmod(zlib.crc32(word.encode(errors="replace")), _TABLES)
    kinds = np.indices([_KINDS if each in of else 1 for each in range(_MOST_AXES)])
    values = np.roll(_table(table, len(of)), shift % _WORLDS, axis=-1)
    return values[tuple(kinds[each] for each in of)] if of else values.reshape(*[1] * _MOST_AXES, _WORLDS)


@cache
def _table(number: int, places: int) -> Values:
    rng = np.random.default_rng([number, places])
    return rng.random((*[_KINDS] * places, _WORLDS), np.float32) < rng.choice(_DENSITIES, _WORLDS)
