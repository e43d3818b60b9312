"""From tokens to trees, by the rules of grammar.lark.

With an open vocabulary, "some old dogs sleep" could say that the old dog some sleep. So each unusual
construction has a cost, and only the cheapest trees count as readings. If several tie, all are kept.

lark expands the grammar. The parser is Earley's, with one token of lookahead. lark's own cannot take a token
with several categories, nor prune by cost, and is ten times slower.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, reduce
from importlib import resources
from itertools import pairwise, product
from math import prod
from typing import Any, NamedTuple

import lark

from tensornli.errors import InputError, excerpt
from tensornli.logic.english.advice import advice_at
from tensornli.logic.english.tagging import Token, stopped_at
from tensornli.logic.limits import check_time
from tensornli.trees.tree import Tree

MAX_READINGS = 64

COORDINATIONS = (
    "joined",
    "joined_after_comma",
    "both_and",
    "either_or",
    "neither_nor",
    "joined_list",
    "series",
)
_UNUSUAL_RULES = frozenset({"bare_noun", "compound_noun"})
_CHAINS = ("joined", "joined_after_comma")
_NOUNS = frozenset({"SINGULAR", "PLURAL"})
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
        first = next(part for part in self.parts if part is not None)
        return first.start if isinstance(first, Phrase) else int(first)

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

    def path(self, position: int) -> list[Phrase]:
        """Lists the phrases that hold a token, from the smallest up to this one."""
        inner = (x for x in self.parts if isinstance(x, Phrase) and position in x.positions())
        return [*(x for part in inner for x in part.path(position)), self]

    def members(self) -> Iterator[Phrase]:
        """Yields the phrases that it coordinates, or else itself."""
        if self.rule not in COORDINATIONS:
            yield self
        for part in self.parts if self.rule in COORDINATIONS else ():
            yield from part.members() if isinstance(part, Phrase) else ()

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


class _Rule(NamedTuple):
    """One alternative of the grammar, without options or templates."""

    number: int
    symbol: str
    body: tuple[str, ...]
    name: str  # That of its phrase, or empty if it only passes on its one part.
    left_out: tuple[int, ...]  # The places of the optional parts that it lacks.


_Item = tuple[_Rule, tuple[int, ...]]  # A rule, with where it begins and where each part so far ends.
_Chart = dict[tuple[str, int, int], list[_Item]]  # The ways to make each symbol between two positions.


def parse(tokens: Sequence[Token], start: str = "start") -> tuple[Phrase, ...]:
    """Finds the likeliest trees of a sentence, or of the phrase that the rule `start` names."""
    furthest = 0
    for categories in ([token.usual for token in tokens], [token.possible for token in tokens]):
        found = _parse(tuple(categories), start)
        if not isinstance(found, int):
            return found
        furthest = max(furthest, found)
    advice = advice_at(tokens, furthest)
    if furthest < len(tokens):
        raise stopped_at(tokens[furthest].text, advice)
    raise InputError(f"reading stopped after {excerpt(tokens[-1].text)}: {advice}")


@lru_cache(maxsize=1 << 14)
def _parse(categories: _Categories, start: str) -> tuple[Phrase, ...] | int:
    """Returns the cheapest trees, or else the position at which the parser could not go on."""
    chart, reached = _chart(categories, start)
    if (start, 0, len(categories)) not in chart:
        return reached

    @cache
    def cheapest(symbol: str, begin: int, end: int) -> tuple[int, tuple[Any, ...]]:
        """The least cost of a symbol between two positions, and its trees at that cost."""
        if symbol.isupper():
            return 0, (begin,)
        costed = [each for item in sorted(chart[symbol, begin, end]) for each in trees_of(*item)]
        least = min(cost for cost, _ in costed)
        return least, tuple(dict.fromkeys(tree for cost, tree in costed if cost == least))

    def trees_of(rule: _Rule, cuts: tuple[int, ...]) -> Iterator[tuple[int, Any]]:
        check_time()
        children = [cheapest(symbol, *span) for symbol, span in zip(rule.body, pairwise(cuts), strict=True)]
        cost, choices = sum(cost for cost, _ in children), [trees for _, trees in children]
        if prod(map(len, choices)) > MAX_READINGS:
            raise InputError(f"it has more than {MAX_READINGS} readings; split it into shorter sentences")
        for place in rule.left_out:
            choices.insert(place, (None,))
        for parts in product(*choices):
            phrase = Phrase(rule.name, parts)
            yield (cost + _cost(phrase, categories), phrase) if rule.name else (cost, parts[0])

    trees = cheapest(start, 0, len(categories))[1]
    chart.clear()  # The two functions refer to each other, and would keep it.
    cheapest.cache_clear()
    return trees


def _chart(categories: _Categories, start: str) -> tuple[_Chart, int]:
    """Finds every phrase that fits what comes before it, and how many tokens could begin a sentence."""
    chart: _Chart = {}
    waiting: list[defaultdict[str, list[_Item]]] = []  # At each position, by the symbol that they need next.
    agenda: list[_Item] = [(rule, (0,)) for rule in _grammar() if rule.symbol == start]
    for end, ahead in enumerate([*categories, frozenset()]):
        check_time()
        waiting.append(defaultdict(list))
        may_begin = _rules_beginning_with(ahead)
        while agenda:
            rule, cuts = item = agenda.pop()
            if len(cuts) > len(rule.body):
                ways = chart.setdefault((rule.symbol, cuts[0], end), [])
                if not ways:
                    agenda += [(other, (*its, end)) for other, its in waiting[cuts[0]][rule.symbol]]
                ways.append(item)
            elif (needed := rule.body[len(cuts) - 1]) in may_begin:
                if needed not in waiting[end]:
                    agenda += [(other, (end,)) for other in may_begin[needed]]
                waiting[end][needed].append(item)
        agenda = [(rule, (*cuts, end + 1)) for category in ahead for rule, cuts in waiting[end][category]]
        if not agenda:
            break
    return chart, end


@cache
def _rules_beginning_with(categories: frozenset[str]) -> dict[str, list[_Rule]]:
    """Maps each symbol that can begin with a token to those of its rules that can."""
    found: dict[str, list[_Rule]] = {category: [] for category in categories}
    symbols = list(categories)
    for symbol in symbols:
        for rule in _grammar():
            if rule.body[0] == symbol:
                symbols += [] if rule.symbol in found else [rule.symbol]
                found.setdefault(rule.symbol, []).append(rule)
    return found


@cache
def _grammar() -> list[_Rule]:
    text = resources.files(__package__).joinpath("grammar.lark").read_text("utf-8")
    rules = []
    for number, rule in enumerate(lark.Lark(text, lexer="basic", start=["start", "any_phrase"]).rules):
        left_out = tuple(place for place, is_empty in enumerate(rule.options.empty_indices) if is_empty)
        body = tuple(str(each.name) for each in rule.expansion)
        passes_on = rule.options.expand1 and len(body) + len(left_out) == 1
        name = rule.alias or ("" if passes_on else rule.options.template_source or rule.origin.name)
        rules.append(_Rule(number, str(rule.origin.name), body, str(name), left_out))
    return rules


def _cost(phrase: Phrase, categories: _Categories) -> int:
    first, last = phrase.parts[0], phrase.parts[-1]
    if phrase.rule in COORDINATIONS:
        return _cost_of_joining(phrase, categories)
    match phrase.rule:
        case "quantified":  # "every dogs"
            other = "WITH_PLURAL" if last.head().rule == "singular" else "WITH_SINGULAR"
            return other in categories[first]
        case "partitive" | "bare_predicate" | "there_are_some":  # "one of the dog", "is dog"
            return bool(last.head().rule == "singular")
        case "auxiliary":  # In "is red and not round", "round" is no verb.
            return len(phrase.parts) == 1
        case "either_noun":  # Every bracketing of "a or b or c" means the same.
            return 1 + (first.rule == phrase.rule)
        case "unanalysed":  # "fails to bark" is a denial.
            return "FAIL" in categories[first]
    return phrase.rule in _UNUSUAL_RULES


def _cost_of_joining(phrase: Phrase, categories: _Categories) -> int:
    *_, before, last = (each for each in phrase.parts if isinstance(each, Phrase))
    end, own = max(before.positions()), categories[last.start]
    is_a_chain = phrase.rule in _CHAINS and before.rule == phrase.rule
    if is_a_chain and categories[before.parts[-2]] == categories[phrase.parts[-2]]:
        return 2  # Every bracketing of "a and b and c" means the same, so one is enough.
    if last.rule == "letter":  # In "has blood type A or B", B is no sentence.
        return 3 * ("LETTER" in categories[end] and not before.path(end)[0].rule.endswith("letter"))
    if (
        last.rule == "if_first" and before.rule != "if_first"
    ):  # In "if P then Q, and if R then S", both stand.
        return 1
    verb = last.parts[0] if last.rule == "affirmed" else last
    if verb.rule == "intransitive":
        if "ADJECTIVE" in own and any(each.rule == "copular" for each in phrase.members()):
            return 1  # In "is red and round", "round" is no verb.
        if own & _NOUNS and categories[end] & _NOUNS and any(x.rule == "bare_noun" for x in before.phrases()):
            # In "feeds geese and ducks" a noun is as likely. In "drinks milk and water", a verb would clash.
            return 1 + bool((own ^ categories[before.start]) & {"BASE", "PAST"})
    # "Does not bark or bite" denies both.
    is_or = phrase.rule == "joined" and "OR" in categories[phrase.parts[1]]
    return is_or and before.rule in ("with_auxiliary", "unanalysed") and "BASE" in own
