"""Builds word tensors from a finite model, in a sentence space of two truth values.

Names have the type `e`, the space with a basis vector for each thing. Over it, verbs are the
tutorial's matrices and cubes, and `not` swaps the truth values. Quantifiers are not linear there. So
for them a noun `n` or a verb `v` is one basis vector among all sets of things, and a transitive verb
`t` one among all relations (after Hedges and Sadrzadeh 2019).

A truth value, a set or a relation is numbered by its bits: bit x of a set says whether it holds thing x,
and bit x · size + y of a relation whether it holds the pair (x, y). So connectives are bit operations.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np
from jaxtyping import Float, Int

from tensornli.distributional.functor import contract
from tensornli.distributional.methods import WordTensor
from tensornli.distributional.pregroup import (
    LexicalEntry,
    Reduction,
    Type,
    left_adjoint,
    parse_type,
    reduce_tree,
    right_adjoint,
)
from tensornli.errors import InputError, excerpt
from tensornli.logic.lexicon import NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon, task_lexicon
from tensornli.logic.syntax import read_sentence
from tensornli.logic.worlds import World
from tensornli.trees.tree import Tree

_MOST_VALUES = 1 << 24

_THING = parse_type("e")
_TRUTH_VALUE = parse_type("s")
_TYPES_OF_CATEGORY = {
    NOUN: [parse_type("n")],
    VERB: [parse_type("e^r s"), parse_type("v")],
    TRANSITIVE: [parse_type("e^r s e^l"), parse_type("t")],
    SENTENCE: [_TRUTH_VALUE],
    "determiner": [parse_type("s v^l n^l"), parse_type("t^r v n^l")],
    "name": [_THING, parse_type("s v^l"), parse_type("t^r v")],
}

# A connective applies to a phrase of any type but `e`. Each of its types is listed with that of its operand.
_OPERANDS = [type_ for types in _TYPES_OF_CATEGORY.values() for type_ in types if type_ != _THING]
_UNARY = {operand + left_adjoint(operand): operand for operand in _OPERANDS}
_BINARY = {right_adjoint(operand) + operand + left_adjoint(operand): operand for operand in _OPERANDS}
_CONNECTIVES = {"not": _UNARY, "lt": _UNARY, "and": _BINARY, "or": _BINARY}

# A bracket holds an operand, or a binary connective with its second operand, as in ( and walk ).
_PHRASE_TYPES = {*_OPERANDS, *(right_adjoint(operand) + operand for operand in _OPERANDS)}


def truth_vector(
    world: World, sentence: Tree | str, lexicon: Lexicon | None = None, names: Mapping[str, int] | None = None
) -> tuple[Reduction, Float[np.ndarray, "2"]]:
    """Evaluates a sentence in a finite world, by contracting tensors that are made from that world.

    Args:
        world: The things, and what each word holds of. With quantifiers it can have at most 11 things,
            or 4 if one stands as an object.
        sentence: A tree, or text. A sentence with names needs its brackets.
        lexicon: The words' categories. By default, those of the generated tasks.
        names: The number of each named thing.

    Returns:
        The sentence's reduction, and its vector: [0, 1] for true, and [1, 0] for false.

    Examples:
        >>> world = World(2, {"love": {(0, 1)}})
        >>> names = {"John": 0, "Mary": 1}
        >>> reduction, truth = truth_vector(world, "( John ( not ( love Mary ) ) )", names=names)
        >>> truth.tolist()
        [1.0, 0.0]
    """
    tensors = _WorldTensors(world, lexicon or task_lexicon(), names or {})
    words = (*tensors.lexicon.words, *tensors.names)
    tree = sentence if isinstance(sentence, Tree) else read_sentence(sentence, words, tensors.lexicon)
    reduction = reduce_tree(tree, tensors.entries, _PHRASE_TYPES).get(_TRUTH_VALUE)
    if reduction is None:
        raise InputError(f"{excerpt(str(tree))} is not a sentence; with names, write the brackets yourself")
    return reduction, np.asarray(contract(reduction, [tensors.tensor(each) for each in reduction.entries]))


class _WorldTensors:
    """The types of words, and their tensors in one world."""

    def __init__(self, world: World, lexicon: Lexicon, names: Mapping[str, int]) -> None:
        world.check(lexicon)
        for name, thing in names.items():
            if thing not in range(world.size):
                raise InputError(f"the name {name!r} must be of a thing from 0 to {world.size - 1}")
        self.world, self.lexicon, self.names = world, lexicon, names
        self.categories = {
            **lexicon.categories,
            **dict.fromkeys(lexicon.determiners, "determiner"),
            **dict.fromkeys(names, "name"),
        }
        things = world.size
        self.sizes = {"e": things, "s": 2, "n": 2**things, "v": 2**things, "t": 2 ** (things * things)}

    def entries(self, word: str) -> list[LexicalEntry]:
        if word in self.categories:
            return [LexicalEntry(word, type_) for type_ in _TYPES_OF_CATEGORY[self.categories[word]]]
        if word in _CONNECTIVES:
            return [LexicalEntry(word, type_) for type_ in _CONNECTIVES[word]]
        raise InputError(f"{excerpt(word)} is not a name, and not in {self.lexicon.name}")

    def tensor(self, entry: LexicalEntry) -> WordTensor:
        word, type_ = entry.word, entry.type
        if word not in self.categories:
            return self._connective(word, _CONNECTIVES[word][type_])
        self._require_room(word, [simple.atom for simple in type_])
        (result,) = (position for position, simple in enumerate(type_) if not simple.adjoint)
        if type_ == _THING:
            numbers = np.array(self.names[word])
        elif self.categories[word] not in ("name", "determiner"):
            numbers = self._extension(word, type_)
        elif type_[result].atom == "s":
            numbers = self._as_subject(word)
        else:
            numbers = self._as_object(word)
        return WordTensor.whole(np.moveaxis(self._one_hot(numbers, type_[result].atom), -1, result))

    def _extension(self, word: str, type_: Type) -> Int[np.ndarray, "*arguments"]:
        """The truth value for each thing or pair if the type takes things, or else the set's number."""
        extension, things = self.world.extensions.get(word, ()), range(self.world.size)
        if isinstance(extension, bool) or type_ == _TRUTH_VALUE:
            return np.array(1 if extension else 0)
        members = list(product(things, repeat=2)) if self.categories[word] == TRANSITIVE else list(things)
        holds = np.array([member in extension for member in members], int)
        if type_[0].atom == "e":
            return holds.reshape((len(things),) * (len(type_) - 1))
        return np.array(sum(int(bit) << position for position, bit in enumerate(holds)))

    def _as_subject(self, word: str) -> Int[np.ndarray, "verbs *nouns"]:
        """Returns the truth value of a name with each verb, or of a determiner with each verb and noun."""
        sets = np.arange(self.sizes["v"])
        if word in self.names:
            return (sets >> self.names[word]) & 1
        determiner, negated = self.lexicon.determiners[word]
        inside, outside = (np.bitwise_count(verbs[:, None] & sets).astype(int) for verbs in (sets, ~sets))
        holds = np.vectorize(determiner.holds)(inside, outside)
        return (holds != negated).astype(int)

    def _as_object(self, word: str) -> Int[np.ndarray, "relations *nouns"]:
        """Returns, for each relation, the set of subjects whose objects satisfy the name or determiner."""
        truths, relations = self._as_subject(word), np.arange(self.sizes["t"])
        subjects = np.zeros((len(relations), *truths.shape[1:]), int)
        for thing in range(self.world.size):
            objects = (relations >> (thing * self.world.size)) % self.sizes["v"]
            subjects |= truths[objects] << thing
        return subjects

    def _connective(self, word: str, operand: Type) -> WordTensor:
        """Acts on its operands' result. Their other wires pass through, and are copied if there are two."""
        (atom,) = (simple.atom for simple in operand if not simple.adjoint)
        is_unary = _CONNECTIVES[word] is _UNARY
        self._require_room(word, [atom, atom] if is_unary else [atom, atom, atom])
        numbers = np.arange(self.sizes[atom])

        def legs(result: str) -> list[str]:
            return ["ABC"[position] if simple.adjoint else result for position, simple in enumerate(operand)]

        if is_unary:
            complement = self._one_hot(numbers[::-1], atom)
            return WordTensor((*legs("z"), *reversed(legs("x"))), (("xz", complement),))
        combine = np.bitwise_and if word == "and" else np.bitwise_or
        table = self._one_hot(combine.outer(numbers, numbers), atom)
        return WordTensor((*reversed(legs("x")), *legs("z"), *reversed(legs("y"))), (("xyz", table),))

    def _one_hot(self, numbers: Int[np.ndarray, "*axes"], atom: str) -> Float[np.ndarray, "*axes size"]:
        return np.asarray(numbers[..., None] == np.arange(self.sizes[atom]), np.float32)

    def _require_room(self, word: str, atoms: Sequence[str]) -> None:
        if math.prod(self.sizes[atom] for atom in atoms) > _MOST_VALUES:
            raise InputError(
                f"with {self.world.size} things, the tensor of {excerpt(word)} has more than "
                f"{_MOST_VALUES:,} values; use a smaller world"
            )
