"""From tokens to trees: lark finds all that the grammar allows, and the likeliest are kept.

With an open vocabulary, "some old dogs sleep" could say that the old dog some sleep. So each unusual
construction has a cost, and only the cheapest trees count as readings. If several tie, all are kept.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, reduce
from importlib import resources
from itertools import product
from math import prod
from typing import Any, NamedTuple

import lark

from tensornli.errors import InputError, excerpt
from tensornli.logic.english.tagging import Token, stopped_at
from tensornli.logic.limits import check_time
from tensornli.trees.tree import Tree

MAX_READINGS = 64

_UNUSUAL_RULES = frozenset({"bare_noun", "bare_subject", "either_noun", "compound_noun"})
_CHAINS = ("joined", "joined_after_comma", "either_noun")
# Where the head noun is among the parts of a phrase.
_HEADS = {"modified": 0, "relational": 0, "attributive": -1, "compound_noun": -1, "either_noun": -1}
_HEADS |= {"superlative": -1, "the": -1, "possessed": -1}

_Categories = tuple[frozenset[str], ...]  # For each token of a sentence.


class Phrase(NamedTuple):
    """A rule of the grammar with its parts: phrases, the positions of tokens, and `None` for one left out."""

    rule: str
    parts: tuple[Any, ...]

    @property
    def start(self) -> int:
        return next(self.positions())

    def positions(self) -> Iterator[int]:
        """Yields the positions of its tokens, in order."""
        for part in self.parts:
            if isinstance(part, Phrase):
                yield from part.positions()
            elif part is not None:
                yield part

    def phrases(self, within_clause: bool = False) -> Iterator[Phrase]:
        """Yields itself and every phrase inside it or, `within_clause`, those that are in no noun."""
        yield self
        for part in self.parts:
            if isinstance(part, Phrase) and not (within_clause and part.rule in _HEADS):
                yield from part.phrases(within_clause)

    def head(self) -> Phrase:
        """Finds the phrase of the head noun: a `singular` or a `plural`."""
        return self.parts[_HEADS[self.rule]].head() if self.rule in _HEADS else self

    def tree(self, tokens: Sequence[Token]) -> Tree:
        """Makes a binary tree of its words. A phrase of more than two parts branches to the right."""
        trees: list[Tree] = []
        for part in self.parts:
            if isinstance(part, Phrase):
                trees.append(part.tree(tokens))
            elif part is not None:
                trees.append(_branching_right([*map(Tree.leaf, tokens[part].text.split())]))
        return _branching_right(trees)


def _branching_right(trees: Sequence[Tree]) -> Tree:
    return reduce(lambda right, left: Tree.pair(left, right), reversed(trees))


def parse(tokens: Sequence[Token], start: str = "start") -> tuple[Phrase, ...]:
    """Finds the likeliest trees of a sentence, or of the phrase that the rule `start` names."""
    furthest = 0
    for categories in ([token.usual for token in tokens], [token.possible for token in tokens]):
        found = _parse(tuple(categories), start)
        if not isinstance(found, int):
            return found
        furthest = max(furthest, found)
    if furthest < len(tokens):
        raise stopped_at(tokens[furthest].text)
    raise InputError(f"reading stopped after {excerpt(tokens[-1].text)}: the sentence is not complete")


@lru_cache(maxsize=1 << 14)
def _parse(categories: _Categories, start: str) -> tuple[Phrase, ...] | int:
    """Returns the cheapest trees, or else the position at which the parser could not go on."""
    try:
        forest = _parser().parse(categories, start)
    except lark.UnexpectedToken as error:
        return int(error.token)
    except lark.UnexpectedEOF:
        return len(categories)
    done: dict[int, tuple[int, tuple[Any, ...]]] = {}

    def cheapest(node: lark.Tree[Any] | lark.Token | None) -> tuple[int, tuple[Any, ...]]:
        """The least cost of a node of lark's forest, and its trees at that cost."""
        if not isinstance(node, lark.Tree):
            return 0, (None if node is None else int(node),)
        if id(node) not in done:
            costed = list(alternatives(node))
            least = min(cost for cost, _ in costed)
            done[id(node)] = least, tuple(dict.fromkeys(each for cost, each in costed if cost == least))
        return done[id(node)]

    def alternatives(node: lark.Tree[Any]) -> Iterator[tuple[int, Any]]:
        check_time()
        children = [cheapest(child) for child in node.children]
        if node.data == "_ambig":
            yield from ((cost, tree) for cost, trees in children for tree in trees)
            return
        if prod(len(trees) for _, trees in children) > MAX_READINGS:
            raise InputError(f"it has more than {MAX_READINGS} readings")
        for parts in product(*(trees for _, trees in children)):
            phrase = Phrase(str(node.data), parts)
            yield sum(cost for cost, _ in children) + _cost(phrase, categories), phrase

    return cheapest(forest)[1]


def _cost(phrase: Phrase, categories: _Categories) -> int:
    first, last = phrase.parts[0], phrase.parts[-1]
    is_a_chain = phrase.rule in _CHAINS and first.rule == phrase.rule
    if is_a_chain and categories[first.parts[-2]] == categories[phrase.parts[-2]]:
        return 2  # Every bracketing of "a and b and c" means the same, so one is enough.
    match phrase.rule:
        case "quantified":  # "every dogs"
            other = "WITH_PLURAL" if last.head().rule == "singular" else "WITH_SINGULAR"
            return other in categories[first]
        case "partitive" | "bare_predicate" | "there_are_some":  # "one of the dog", "is dog"
            return bool(last.head().rule == "singular")
        case "unanalysed":  # "fails to bark" is a denial.
            return "FAIL" in categories[first]
        case "joined":  # "does not bark or bite" denies both.
            after_auxiliary = first.rule in ("with_auxiliary", "unanalysed")
            is_or = "OR" in categories[phrase.parts[1]]
            return after_auxiliary and is_or and "BASE" in categories[last.start]
    return phrase.rule in _UNUSUAL_RULES


class _AnyOf:
    """The type of a token that has several categories. lark asks whether it equals the one that it wants."""

    def __init__(self, categories: frozenset[str]) -> None:
        self.categories = categories

    def __eq__(self, other: object) -> bool:
        check_time()  # This is the only code of ours that lark runs while it parses.
        return other is self or other in self.categories

    def __hash__(self) -> int:
        return hash(self.categories)


class _Tagged(lark.lexer.Lexer):
    """Hands lark the tokens as they are. The text of each is its position."""

    def __init__(self, configuration: object) -> None:
        pass

    def lex(self, categories: _Categories) -> Iterator[lark.Token]:  # type: ignore[override]
        return (lark.Token(_AnyOf(each), str(at)) for at, each in enumerate(categories))  # type: ignore


@cache
def _parser() -> lark.Lark:
    grammar = resources.files(__package__).joinpath("grammar.lark").read_text("utf-8")
    return lark.Lark(grammar, lexer=_Tagged, ambiguity="explicit", start=["start", "any_phrase"])
