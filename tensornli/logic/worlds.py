"""Determiners without an exact meaning, such as `many`.

A proof may use only that such a determiner is conservative, and its monotonicity. A countermodel must give
it one of a few readings that a speaker might intend. What neither settles stays undecided.

Finite models, and what a phrase denotes in one (Repplinger 2017, section 2.1.1).
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

from tensornli.errors import InputError
from tensornli.logic.formulas import (
    Atom,
    Converse,
    Determiner,
    Formula,
    Word,
    truth,
)
from tensornli.logic.lexicon import ADJECTIVE, NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon, bounds, task_lexicon
from tensornli.logic.limits import check_time
from tensornli.logic.syntax import as_tree, interpret
from tensornli.trees.tree import Tree


class Vague(NamedTuple):
    """What is known of a vague determiner.

    Attributes:
        is_upward: Whether it stays true in a larger scope. If not, it stays true in a smaller one.
        is_persistent: Whether it stays true with a larger restrictor or, if it is not upward, a smaller one.
        readings: The exact determiners that it may stand for, by their descriptions.
    """

    is_upward: bool
    is_persistent: bool
    readings: Mapping[str, Determiner]


def _readings(*descriptions: str) -> dict[str, Determiner]:
    split = {each: each.rpartition(" ") for each in descriptions}
    return {each: Determiner(bounds(comparison, amount)) for each, (comparison, _, amount) in split.items()}


_MANY = Vague(is_upward=True, is_persistent=False, readings=_readings("at least 3", "more than 1/2"))
_SEVERAL = Vague(is_upward=True, is_persistent=True, readings=_readings("at least 3", "at least 2"))
VAGUE = {
    "many": _MANY,
    "a lot of": _MANY,
    "several": _SEVERAL,
    "a few": _SEVERAL,
    "few": Vague(is_upward=False, is_persistent=False, readings=_readings("at most 2", "less than 1/2")),
    "few in number": Vague(is_upward=False, is_persistent=True, readings=_readings("at most 2")),
}


# What a word can be true of: a thing, or a (subject, object) pair of things.
Member = int | tuple[int, ...]
Extension = Collection[Member] | bool

# For each category, how many things a member has, and what to call such an extension in a message.
_EXTENSION_KINDS = {
    SENTENCE: (0, "True or False"),
    NOUN: (1, "a set of things"),
    ADJECTIVE: (1, "a set of things"),
    VERB: (1, "a set of things"),
    TRANSITIVE: (2, "a set of pairs of things"),
}
_PREDICATIONS = {
    NOUN: ("among the", "not among the"),
    ADJECTIVE: ("is", "is not"),
    VERB: ("does", "does not"),
}


@dataclass(frozen=True)
class World:
    """A finite model: things numbered from 0, and what each word is true of.

    Attributes:
        size: The number of things.
        extensions: A set of things for a noun or verb, a set of (subject, object) pairs for a
            transitive verb, and a truth value for a proposition. A word not listed is true of nothing.
        readings: What each vague determiner, such as `many`, means in this world.
        copies: If given, each thing stands for that many things, which are alike in every way.

    Examples:
        >>> world = World(2, {"Romans": {0}, "Germans": {1}, "fear": {(1, 0)}})
        >>> world.denotation("( ( all Romans ) ( ( not fear ) ( some Germans ) ) )")
        True
        >>> world.denotation("( fear ( all Romans ) )")
        frozenset({1})
    """

    size: int
    extensions: Mapping[str, Extension]
    readings: Mapping[str, str] = field(default_factory=dict, repr=False)
    copies: tuple[int, ...] = field(default=(), repr=False)

    def denotation(self, phrase: Tree | str, lexicon: Lexicon | None = None) -> bool | frozenset[Member]:
        """Evaluates a phrase in this world.

        Args:
            phrase: A tree, bracketed text or a plain sentence.
            lexicon: Gives the words' categories and the determiners. By default, the built-in one.

        Returns:
            The truth value of a sentence, or the set that a noun or verb phrase names.
        """
        lexicon = lexicon or task_lexicon()
        category, formula = interpret(as_tree(phrase, lexicon), lexicon)
        self.check(lexicon)
        things = range(self.size)
        if category == SENTENCE:
            return self.holds(formula)
        if category == TRANSITIVE:
            return frozenset(pair for pair in product(things, things) if self.holds(formula, *pair))
        return frozenset(thing for thing in things if self.holds(formula, thing))

    def holds(self, formula: Formula, *of: int) -> bool:
        """Evaluates a formula in this world.

        Args:
            formula: The meaning of a phrase.
            *of: Nothing for a sentence, a thing for a noun or verb, and a subject and an object for
                a transitive verb.

        Returns:
            Whether the formula is true of those things.
        """
        # Without this, each level of relative clauses would multiply the time by the number of things.
        known: dict[tuple[int, tuple[int, ...]], bool] = {}

        def holds(formula: Formula, *of: int) -> bool:
            return bool(truth(formula, lambda atom: value(atom, of)))

        def value(atom: Atom, of: tuple[int, ...]) -> bool:
            if isinstance(atom, Word):
                extension = self.extensions.get(atom.name, ())
                if not of or isinstance(extension, bool):
                    return bool(extension)
                return (of if len(of) > 1 else of[0]) in extension
            if isinstance(atom, Converse):
                return holds(atom.body, *reversed(of))
            if (id(atom), of) not in known:
                check_time()
                members = [thing for thing in range(self.size) if holds(atom.restrictor, thing)]
                in_scope = self._count([thing for thing in members if holds(atom.scope, *of, thing)])
                determiner = atom.determiner
                if determiner.vague:
                    determiner = VAGUE[determiner.vague].readings[self.readings[determiner.vague]]
                known[id(atom), of] = determiner.holds(in_scope, self._count(members) - in_scope)
            return known[id(atom), of]

        return holds(formula, *of)

    def keeping(self, things: Sequence[int]) -> World:
        """Restricts this world to some of its things.

        Args:
            things: The things to keep. One that is given several times is copied.

        Returns:
            A world in which those things are numbered from 0, in the order given.
        """
        numbers: defaultdict[int, list[int]] = defaultdict(list)
        for number, thing in enumerate(things):
            numbers[thing].append(number)

        def restricted(extension: Extension) -> Extension:
            if isinstance(extension, bool):
                return extension
            choices = ([numbers[thing] for thing in things_in(member)] for member in extension)
            return frozenset(x if len(x) > 1 else x[0] for each in choices for x in product(*each))

        extensions = {word: restricted(each) for word, each in self.extensions.items()}
        return World(len(things), extensions, self.readings)

    def shrunk(self, acceptable: Callable[[World], bool]) -> World:
        """Removes things, one at a time, for as long as the world stays acceptable.

        Args:
            acceptable: Says whether a smaller world will still do.

        Returns:
            A world from which no single thing can be removed.
        """
        if self.size:
            for things in combinations(range(self.size), self.size - 1):
                if acceptable(smaller := self.keeping(things)):
                    return smaller.shrunk(acceptable)
        return self

    def in_words(self, lexicon: Lexicon) -> list[str]:
        """Describes this world for a person.

        Args:
            lexicon: Gives the category of each word.

        Returns:
            A line for the propositions, and one for each group of things that are alike.
        """
        words = {
            category: [word for word in self.extensions if lexicon.categories[word] == category]
            for category in _EXTENSION_KINDS
        }
        facts = [f"{word} is {'true' if self.extensions[word] else 'false'}" for word in words[SENTENCE]]
        alike: dict[str, list[int]] = {}
        for thing in range(self.size):
            alike.setdefault(self._describe(thing, words), []).append(thing)
        lines = [", ".join(facts)] if facts else []
        lines += [f"{name_things(things)}: {description}" for description, things in alike.items()]
        return lines or ["nothing exists"]

    def check(self, lexicon: Lexicon) -> None:
        """Checks that each word has the kind of extension that its category needs.

        Args:
            lexicon: Gives the category of each word.

        Raises:
            InputError: If a word is not in the lexicon, or its extension is of the wrong kind.
        """
        for word, extension in self.extensions.items():
            if word not in lexicon.categories:
                raise InputError(
                    f"the world's word {word!r} is not a noun, verb or proposition of {lexicon.name}"
                )
            places, wanted = _EXTENSION_KINDS[lexicon.categories[word]]
            if isinstance(extension, bool):
                fits = places == 0
            else:
                fits = places > 0 and all(
                    len(things) == places and all(thing in range(self.size) for thing in things)
                    for things in map(things_in, extension)
                )
            if not fits:
                raise InputError(f"the world's {word!r} must be {wanted}; things are 0 to {self.size - 1}")

    def _count(self, things: Sequence[int]) -> int:
        return sum(self.copies[thing] for thing in things) if self.copies else len(things)

    def _describe(self, thing: int, words: Mapping[str, list[str]]) -> str:
        clauses = [
            f"{yes if self.holds(Word(word), thing) else no} {word}"
            for category, (yes, no) in _PREDICATIONS.items()
            for word in words[category]
        ]
        for word in words[TRANSITIVE]:
            objects = [other for other in range(self.size) if self.holds(Word(word), thing, other)]
            clauses.append(f"does {word} {name_things(objects)}" if objects else f"does not {word} anything")
        return "; ".join(clauses) or "exists"


def build_world(
    things: Iterable[Mapping[Atom, bool]], pairs: Mapping[tuple[int, int], Mapping[Atom, bool]]
) -> World:
    """Makes the world in which each thing, and each pair, lies in the Venn circles given for it."""
    circles_of_things = list(things)
    extensions: dict[str, set[Member]] = {}
    members: list[tuple[Member, Mapping[Atom, bool]]] = [*enumerate(circles_of_things), *pairs.items()]
    for member, circles in members:
        for circle, inside in circles.items():
            if isinstance(circle, Word):
                extension = extensions.setdefault(circle.name, set())
                if inside:
                    extension.add(member)
    return World(len(circles_of_things), {word: frozenset(each) for word, each in extensions.items()})


def things_in(member: Member) -> tuple[int, ...]:
    """Gives a member of an extension as a tuple, also if it is one thing."""
    return member if isinstance(member, tuple) else (member,)


def name_things(numbers: Sequence[int]) -> str:
    """Names things by their numbers, which are in order, as in `things 0 to 4`."""
    if len(numbers) == 1:
        return f"thing {numbers[0]}"
    if len(numbers) > 3 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"things {numbers[0]} to {numbers[-1]}"
    return f"things {', '.join(map(str, numbers))}"


# Worlds are built only on demand, since a label needs none.
WorldBuilder = Callable[[], World]
