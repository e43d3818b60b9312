"""Finite models, and what a phrase denotes in one (Repplinger 2017, section 2.1.1)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product

from tensornli.errors import InputError
from tensornli.logic.formulas import Atom, Converse, Formula, Word, truth
from tensornli.logic.lexicon import ADJECTIVE, NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon, task_lexicon
from tensornli.logic.limits import check_time
from tensornli.logic.syntax import as_tree, interpret
from tensornli.trees.tree import Tree

# What a word can be true of: a thing, or a (subject, object) pair of things.
Member = int | tuple[int, ...]
Extension = Collection[Member] | bool

# How many things a word of each category is said of, and what a message calls such an extension.
_PLACES = {SENTENCE: 0, NOUN: 1, ADJECTIVE: 1, VERB: 1, TRANSITIVE: 2}
_EXTENSIONS = ("True or False", "a set of things", "a set of pairs of things")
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
        """The truth value of a sentence, or the set that a noun or verb phrase names.

        Args:
            phrase: A tree, bracketed text or a plain sentence.
            lexicon: Has the words' categories and the determiners. By default, the built-in one.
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
        """Whether a formula is true of some things: none for a sentence, and two for a transitive verb."""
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
                determiner = atom.determiner.exact(self.readings)
                known[id(atom), of] = determiner.holds(in_scope, self._count(members) - in_scope)
            return known[id(atom), of]

        return holds(formula, *of)

    def keeping(self, things: Sequence[int]) -> World:
        """The world of these things alone, numbered from 0 in this order. One given twice is copied."""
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
        """Removes things, one at a time, for as long as the world stays acceptable."""
        if self.size:
            for things in combinations(range(self.size), self.size - 1):
                if acceptable(smaller := self.keeping(things)):
                    return smaller.shrunk(acceptable)
        return self

    def in_words(self, lexicon: Lexicon) -> list[str]:
        """Writes a line for the propositions, and one for each group of things that are alike."""
        words = {
            category: [word for word in self.extensions if lexicon.categories[word] == category]
            for category in _PLACES
        }
        facts = [f"{word} is {'true' if self.extensions[word] else 'false'}" for word in words[SENTENCE]]
        alike: dict[str, list[int]] = {}
        for thing in range(self.size):
            alike.setdefault(self._describe(thing, words), []).append(thing)
        lines = [", ".join(facts)] if facts else []
        lines += [f"{name_things(things)}: {description}" for description, things in alike.items()]
        return lines or ["nothing exists"]

    def check(self, lexicon: Lexicon) -> None:
        """Raises `InputError` if a word is not in the lexicon, or has the wrong kind of extension."""
        for word, extension in self.extensions.items():
            if word not in lexicon.categories:
                raise InputError(
                    f"the world's word {word!r} is not a noun, verb or proposition of {lexicon.name}"
                )
            places = _PLACES[lexicon.categories[word]]
            if isinstance(extension, bool):
                fits = places == 0
            else:
                fits = places > 0 and all(
                    len(things) == places and all(thing in range(self.size) for thing in things)
                    for things in map(things_in, extension)
                )
            if not fits:
                wanted = _EXTENSIONS[places]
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


WorldBuilder = Callable[[], World]  # Worlds are built only on demand, since a label needs none.


def things_in(member: Member) -> tuple[int, ...]:
    """A member of an extension as a tuple, also if it is one thing."""
    return member if isinstance(member, tuple) else (member,)


def name_things(numbers: Sequence[int]) -> str:
    """Names things by their numbers, which are in order, as in `things 0 to 4`."""
    if len(numbers) == 1:
        return f"thing {numbers[0]}"
    if len(numbers) > 3 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"things {numbers[0]} to {numbers[-1]}"
    return f"things {', '.join(map(str, numbers))}"
