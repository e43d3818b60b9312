"""Finite models, and what a phrase denotes in one (Repplinger 2017, section 2.1.1)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.logic.formulas import Formula, Quantified, Word, truth
from tensornli.logic.lexicon import NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon, task_lexicon
from tensornli.logic.syntax import as_tree, interpret
from tensornli.trees.tree import Tree


@dataclass(frozen=True)
class World:
    """Things numbered from 0, and what each word is true of.

    A noun or verb has a set of things, a transitive verb a set of (subject, object) pairs, and a
    proposition a truth value. A word that is not listed is true of nothing.

    >>> world = World(2, {"Romans": {0}, "Germans": {1}, "fear": {(1, 0)}})
    >>> world.denotation("( ( all Romans ) ( ( not fear ) ( some Germans ) ) )")
    True
    >>> world.denotation("( fear ( all Romans ) )")
    frozenset({1})
    """

    size: int
    extensions: Mapping[str, Collection[Any] | bool]

    @explains_wrong_arguments
    def denotation(self, phrase: Tree | str, lexicon: Lexicon | None = None) -> bool | frozenset[Any]:
        """The truth value of a sentence, or the set that a noun or verb phrase names."""
        lexicon = lexicon or task_lexicon()
        category, formula = interpret(as_tree(phrase, lexicon), lexicon)
        self.check(lexicon)
        if category == SENTENCE:
            return self.holds(formula)
        if category == TRANSITIVE:
            return frozenset(
                pair for pair in product(range(self.size), repeat=2) if self.holds(formula, *pair)
            )
        return frozenset(thing for thing in range(self.size) if self.holds(formula, thing))

    def holds(self, formula: Formula, *of: int) -> bool:
        """Whether a formula is true: outright, of one thing, or of a subject and an object."""

        def value(atom: Word | Quantified) -> bool:
            if isinstance(atom, Word):
                extension: Any = self.extensions.get(atom.name, ())
                return (of if len(of) == 2 else of[0]) in extension if of else bool(extension)
            members = [thing for thing in range(self.size) if self.holds(atom.restrictor, thing)]
            yes = sum(self.holds(atom.scope, *of, thing) for thing in members)
            return atom.determiner.holds(yes, len(members) - yes)

        return bool(truth(formula, value))

    def keeping(self, things: Sequence[int]) -> World:
        """The world of just these things, numbered in this order."""
        numbers = {thing: number for number, thing in enumerate(things)}

        def renumbered(extension: Any) -> Any:
            if isinstance(extension, bool):
                return extension
            moved = [tuple(map(numbers.get, _parts(member))) for member in extension]
            return frozenset(each if len(each) == 2 else each[0] for each in moved if None not in each)

        return World(len(things), {word: renumbered(each) for word, each in self.extensions.items()})

    def shrunk(self, acceptable: Callable[[World], bool]) -> World:
        """This world with things removed, one at a time, for as long as it stays acceptable."""
        fewer = map(self.keeping, combinations(range(self.size), self.size - 1) if self.size else ())
        smaller = next(filter(acceptable, fewer), None)
        return self if smaller is None else smaller.shrunk(acceptable)

    def in_words(self, lexicon: Lexicon) -> list[str]:
        """A line for the propositions, and one for each run of things that are alike."""
        words = {
            category: [word for word in self.extensions if lexicon.categories[word] == category]
            for category in (SENTENCE, NOUN, VERB, TRANSITIVE)
        }
        facts = [f"{word} is {str(bool(self.extensions[word])).lower()}" for word in words[SENTENCE]]
        alike: dict[str, list[int]] = {}
        for thing in range(self.size):
            alike.setdefault(self._about(thing, words), []).append(thing)
        lines = [f"{_things(things)}: {about}" for about, things in alike.items()]
        return ([", ".join(facts)] if facts else []) + lines or ["nothing exists"]

    def _about(self, thing: int, words: Mapping[str, list[str]]) -> str:
        parts = [
            f"{yes if self.holds(Word(word), thing) else no} {word}"
            for category, yes, no in ((NOUN, "among the", "not among the"), (VERB, "does", "does not"))
            for word in words[category]
        ]
        for word in words[TRANSITIVE]:
            objects = [other for other in range(self.size) if self.holds(Word(word), thing, other)]
            parts.append(f"does {word} {_things(objects)}" if objects else f"does not {word} anything")
        return "; ".join(parts) or "exists"

    def check(self, lexicon: Lexicon) -> None:
        """Raises unless each word has the kind of extension that its category needs."""
        for word, extension in self.extensions.items():
            if word not in lexicon.categories:
                raise InputError(
                    f"the world's word {word!r} is not a noun, verb or proposition of {lexicon.name}"
                )
            places = {SENTENCE: 0, TRANSITIVE: 2}.get(lexicon.categories[word], 1)
            if isinstance(extension, bool):
                fits = places == 0
            else:
                fits = places > 0 and all(
                    len(parts) == places and all(thing in range(self.size) for thing in parts)
                    for parts in map(_parts, extension)
                )
            if not fits:
                wanted = ("True or False", "a set of things", "a set of pairs of things")[places]
                raise InputError(f"the world's {word!r} must be {wanted}; things are 0 to {self.size - 1}")


def populate(
    things: Iterable[Mapping[Any, bool]], pairs: Mapping[tuple[int, int], Mapping[Any, bool]]
) -> World:
    """The world in which each thing, and each pair, is in the Venn circles given for it."""
    members = list(things)
    extensions: dict[str, set[Any]] = {}
    for member, circles in (*enumerate(members), *pairs.items()):
        for circle, inside in circles.items():
            if isinstance(circle, Word):
                extensions.setdefault(circle.name, set()).update([member] * inside)
    return World(len(members), {word: frozenset(extension) for word, extension in extensions.items()})


def _parts(member: Any) -> tuple[int, ...]:
    return member if isinstance(member, tuple) else (member,)


def _things(numbers: list[int]) -> str:
    if len(numbers) > 3 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"things {numbers[0]} to {numbers[-1]}"
    return f"thing{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"
