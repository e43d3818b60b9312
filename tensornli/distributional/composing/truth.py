"""Word tensors from a finite model, in a sentence space of two truth values.

Names have the type `e`, the space with a basis vector for each thing. Over it, verbs are the
tutorial's matrices and cubes, and `not` swaps the truth values. Quantifiers are not linear there. So
for them a noun `n` or a verb `v` is one basis vector among all sets of things, and a transitive verb
`t` one among all relations (after Hedges and Sadrzadeh 2019).
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt
from tensornli.distributional.composing.functor import WordTensor, contract
from tensornli.distributional.grammar.pregroup import (
    Entry,
    Reduction,
    Type,
    format_type,
    left_adjoint,
    parse_type,
    reduce_tree,
    right_adjoint,
)
from tensornli.logic.lexicon import NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon, task_lexicon
from tensornli.logic.plain import read_sentence
from tensornli.logic.worlds import World
from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from jaxtyping import Bool, Float, Int

_MOST_VALUES = 1 << 24
_TYPES = {
    kind: tuple(map(parse_type, texts))
    for kind, texts in {
        NOUN: ["n"],
        VERB: ["e^r s", "v"],
        TRANSITIVE: ["e^r s e^l", "t"],
        SENTENCE: ["s"],
        "determiner": ["s v^l n^l", "t^r v n^l"],
        "name": ["e", "s v^l", "t^r v"],
    }.items()
}
_BOOLEAN = [each for types in _TYPES.values() for each in types if format_type(each) != "e"]
_PHRASES = {*_BOOLEAN, *(right_adjoint(each) + each for each in _BOOLEAN)}
_CONNECTIVES = {
    **dict.fromkeys(("not", "lt"), {each + left_adjoint(each): each for each in _BOOLEAN}),  # noqa: RUF024
    **dict.fromkeys(("and", "or"), {right_adjoint(x) + x + left_adjoint(x): x for x in _BOOLEAN}),  # noqa: RUF024
}


@explains_wrong_arguments
def truth_vector(
    world: World, sentence: Tree | str, lexicon: Lexicon | None = None, names: Mapping[str, int] | None = None
) -> tuple[Reduction, Float[np.ndarray, "2"]]:
    """A sentence's reduction, and its contraction in a world: [0, 1] is true, and [1, 0] false.

    `names` gives the number of each named thing.

    >>> world = World(2, {"love": {(0, 1)}})
    >>> truth_vector(world, "( John ( not ( love Mary ) ) )", names={"John": 0, "Mary": 1})[1].tolist()
    [1.0, 0.0]
    """
    model = _Model(world, lexicon or task_lexicon(), names or {})
    words = (*model.lexicon.words, *model.names)
    tree = sentence if isinstance(sentence, Tree) else read_sentence(sentence, words)
    reduction = reduce_tree(tree, model.entries, _PHRASES).get(parse_type("s"))
    if reduction is None:
        raise InputError(f"{excerpt(str(tree))} is not a sentence; with names, write the brackets yourself")
    return reduction, np.asarray(contract(reduction, list(map(model.tensor, reduction.entries))))


class _Model:
    """A truth value, a set or a relation is numbered by its bits, so connectives are bit operations."""

    def __init__(self, world: World, lexicon: Lexicon, names: Mapping[str, int]) -> None:
        world.check(lexicon)
        if strange := [name for name, thing in names.items() if thing not in range(world.size)]:
            raise InputError(f"the name {strange[0]!r} must be of a thing from 0 to {world.size - 1}")
        self.world, self.lexicon, self.names, things = world, lexicon, names, world.size
        self.sizes = {"e": things, "s": 2, "n": 2**things, "v": 2**things, "t": 2 ** (things * things)}

    def entries(self, word: str) -> list[Entry]:
        kinds = self.lexicon.categories | dict.fromkeys(self.lexicon.determiners, "determiner")
        kind = "name" if word in self.names else kinds.get(word)
        if not kind and word not in _CONNECTIVES:
            raise InputError(f"{excerpt(word)} is not a name, and not in {self.lexicon.name}")
        return [Entry(word, each, kind or "") for each in (_TYPES[kind] if kind else _CONNECTIVES[word])]

    def tensor(self, entry: Entry) -> WordTensor:
        if entry.word in _CONNECTIVES and not entry.lemma:
            return self._connective(entry.word, _CONNECTIVES[entry.word][entry.type])
        self._require_room(entry.word, [simple.atom for simple in entry.type])
        (result,) = (place for place, simple in enumerate(entry.type) if not simple.adjoint)
        table = self._one_hot(self._values(entry), entry.type[result].atom)
        return WordTensor.whole(np.moveaxis(table, -1, result))

    def _values(self, entry: Entry) -> Int[np.ndarray, "*arguments"]:
        """The number of the word's result, for each basis vector of each argument."""
        word, kind, things = entry.word, format_type(entry.type), range(self.world.size)
        if entry.lemma in ("name", "determiner"):
            if kind == "e":
                return np.array(self.names[word])
            truths = self._quantifier(word)
            if kind.startswith("s"):
                return truths
            relations, sets = np.arange(self.sizes["t"]), self.sizes["v"]
            of_each = [truths[(relations >> (x * len(things))) % sets] << x for x in things]
            return sum(of_each, np.zeros((len(relations), *truths.shape[1:]), int))
        extension = self.world.extensions.get(word, ())
        if isinstance(extension, bool) or kind == "s":
            return np.array(int(bool(extension)))
        members = list(product(things, repeat=2)) if entry.lemma == TRANSITIVE else list(things)
        holds = np.array([member in extension for member in members], int)
        if kind.startswith("e"):
            return holds.reshape((len(things),) * (len(entry.type) - 1))
        return np.array(sum(int(bit) << place for place, bit in enumerate(holds)))

    def _quantifier(self, word: str) -> Int[np.ndarray, "scopes *restrictors"]:
        sets = np.arange(self.sizes["v"])
        if word in self.names:
            return (sets >> self.names[word]) & 1
        determiner, negated = self.lexicon.determiners[word]
        yes, no = (np.bitwise_count(scope[:, None] & sets).astype(int) for scope in (sets, ~sets))
        holds: Bool[np.ndarray, "scopes restrictors"] = np.vectorize(determiner.holds)(yes, no)
        return (holds != negated).astype(int)

    def _connective(self, word: str, of: Type) -> WordTensor:
        """It acts on the result of its phrases. Their other wires pass through, copied if there are two."""
        (atom,) = (simple.atom for simple in of if not simple.adjoint)
        self._require_room(word, [atom] * (2 if word in ("not", "lt") else 3))
        values = np.arange(self.sizes[atom])

        def legs(letter: str) -> list[str]:
            return ["ABC"[place] if simple.adjoint else letter for place, simple in enumerate(of)]

        if word in ("not", "lt"):
            return WordTensor((*legs("z"), *legs("x")[::-1]), (("xz", self._one_hot(values[::-1], atom)),))
        table = self._one_hot(values[:, None] & values if word == "and" else values[:, None] | values, atom)
        return WordTensor((*legs("x")[::-1], *legs("z"), *legs("y")[::-1]), (("xyz", table),))

    def _one_hot(self, values: np.ndarray, atom: str) -> Float[np.ndarray, "*arguments size"]:
        return np.asarray(values[..., None] == np.arange(self.sizes[atom]), np.float32)

    def _require_room(self, word: str, atoms: list[str]) -> None:
        if math.prod(self.sizes[atom] for atom in atoms) > _MOST_VALUES:
            raise InputError(
                f"with {self.world.size} things, the tensor of {excerpt(word)} has more than "
                f"{_MOST_VALUES:,} values; use a smaller world"
            )
