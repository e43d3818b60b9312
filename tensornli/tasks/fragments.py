"""Sentences in a lexicon's words, with adjectives, objects and relative clauses, drawn at random."""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace

from tensornli.base.errors import InputError, unknown
from tensornli.logic.lexicon import ADJECTIVE, HEADINGS, NOUN, THAT, TRANSITIVE, VERB, Lexicon
from tensornli.trees.tree import Tree

# Each construction, with the category of word that it needs.
CONSTRUCTIONS = {
    "negation": None,
    "adjectives": ADJECTIVE,
    "objects": TRANSITIVE,
    "subject_relatives": None,
    "object_relatives": TRANSITIVE,
}
DEEPEST = 4

_OPTIONAL_CHANCE = 0.35  # Of an adjective, a `not` or an object.
_EDITS = (1, 2, 2, 3)  # How often a sentence is changed, to make its neighbour.


@dataclass(frozen=True)
class NounPhrase:
    """Such as "all old dogs that bark". The empty string stands for no adjective."""

    determiner: str
    adjective: str
    noun: str
    relative: VerbPhrase | None

    def nominal(self) -> Tree:
        """Brackets all but the determiner."""
        noun = Tree.pair(self.adjective, self.noun) if self.adjective else Tree.leaf(self.noun)
        return Tree.pair(noun, Tree.pair(THAT, self.relative.tree())) if self.relative else noun

    def tree(self) -> Tree:
        """Brackets it."""
        return Tree.pair(self.determiner, self.nominal())


@dataclass(frozen=True)
class VerbPhrase:
    """Such as "chase some cats" or, in a relative clause that `lacks_object`, "some cats chase"."""

    is_negated: bool
    verb: str
    other: NounPhrase | None = None
    lacks_object: bool = False

    def tree(self) -> Tree:
        """Brackets it. A `not` covers the object, as it does in English."""
        tree = Tree.leaf(self.verb)
        if self.other and not self.lacks_object:
            tree = Tree.pair(tree, self.other.tree())
        if self.is_negated:
            tree = Tree.pair("not", tree)
        return Tree.pair(self.other.tree(), tree) if self.other and self.lacks_object else tree


@dataclass(frozen=True)
class Sentence:
    """A subject with its verb phrase."""

    subject: NounPhrase
    predicate: VerbPhrase

    def tree(self) -> Tree:
        """Brackets it."""
        return Tree.pair(self.subject.tree(), self.predicate.tree())


class Fragment:
    """The sentences that some constructions make of a lexicon's words.

    Args:
        lexicon: The words.
        constructions: Keys of `CONSTRUCTIONS`. By default, all that the lexicon has words for.
        depth: How deeply relative clauses may be nested.
        determiners: Those to use. By default, all of the lexicon's.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        constructions: Collection[str] | None = None,
        depth: int = 1,
        determiners: Sequence[str] | None = None,
    ) -> None:
        self.lexicon, self.depth = lexicon, depth
        self.words = {each: [x for x, its in lexicon.categories.items() if its == each] for each in HEADINGS}
        self.determiners = list(lexicon.determiners if determiners is None else determiners)
        possible = [name for name, needs in CONSTRUCTIONS.items() if needs is None or self.words[needs]]
        self.constructions = frozenset(possible if constructions is None else constructions)
        self._check()

    def draw(self, rng: random.Random) -> Sentence:
        """Draws a sentence. Each depth is as likely as any other, and the clauses are on one side."""
        depth, predicate = rng.randint(0, self.depth), self._verb_phrase(rng, 0)
        if predicate.other and rng.random() < 0.5:
            return Sentence(self.noun_phrase(rng, 0), replace(predicate, other=self.noun_phrase(rng, depth)))
        return Sentence(self.noun_phrase(rng, depth), predicate)

    def neighbour(self, sentence: Sentence, rng: random.Random) -> Sentence:
        """Changes a sentence in a few places. Unrelated sentences are nearly always independent."""
        for _ in range(rng.choice(_EDITS)):
            subjects = [replace(sentence, subject=x) for x in self._edit_noun_phrase(sentence.subject, rng)]
            predicates = [
                replace(sentence, predicate=x) for x in self._edit_verb_phrase(sentence.predicate, rng)
            ]
            # The first determiner decides most labels, so it changes more often than any other word.
            sentence = subjects[0] if rng.random() < _OPTIONAL_CHANCE else rng.choice(subjects + predicates)
        return sentence

    def noun_phrase(self, rng: random.Random, depth: int) -> NounPhrase:
        """Draws a noun phrase whose relative clauses are nested so deeply, if the constructions allow."""
        adjective = rng.choice(self.words[ADJECTIVE]) if self._now_and_then("adjectives", rng) else ""
        relative = self._relative(rng, depth) if depth else None
        return NounPhrase(rng.choice(self.determiners), adjective, rng.choice(self.words[NOUN]), relative)

    def _relative(self, rng: random.Random, depth: int) -> VerbPhrase | None:
        kinds = sorted(self.constructions & {"subject_relatives", "object_relatives"})
        if not kinds:
            return None
        if rng.choice(kinds) == "subject_relatives":
            return self._verb_phrase(rng, depth - 1)
        verb, subject = rng.choice(self.words[TRANSITIVE]), self.noun_phrase(rng, depth - 1)
        return VerbPhrase(self._now_and_then("negation", rng), verb, subject, lacks_object=True)

    def _verb_phrase(self, rng: random.Random, depth: int) -> VerbPhrase:
        is_negated = self._now_and_then("negation", rng)
        needs_object = not self.words[VERB] or (depth and "objects" in self.constructions)
        if needs_object or self._now_and_then("objects", rng):
            return VerbPhrase(is_negated, rng.choice(self.words[TRANSITIVE]), self.noun_phrase(rng, depth))
        return VerbPhrase(is_negated, rng.choice(self.words[VERB]))

    def _edit_noun_phrase(self, phrase: NounPhrase, rng: random.Random) -> Iterator[NounPhrase]:
        """Yields the phrase with one change, for each place at which it can change."""
        yield replace(phrase, determiner=rng.choice(self.determiners))
        yield replace(phrase, noun=rng.choice(self.words[NOUN]))
        if "adjectives" in self.constructions:
            yield replace(phrase, adjective=rng.choice(["", rng.choice(self.words[ADJECTIVE])]))
        if phrase.relative:
            yield replace(phrase, relative=None)
            yield from (replace(phrase, relative=x) for x in self._edit_verb_phrase(phrase.relative, rng))

    def _edit_verb_phrase(self, phrase: VerbPhrase, rng: random.Random) -> Iterator[VerbPhrase]:
        yield replace(phrase, verb=rng.choice(self.words[TRANSITIVE if phrase.other else VERB]))
        if "negation" in self.constructions:
            yield replace(phrase, is_negated=not phrase.is_negated)
        if phrase.other:
            yield from (replace(phrase, other=x) for x in self._edit_noun_phrase(phrase.other, rng))

    def _now_and_then(self, construction: str, rng: random.Random) -> bool:
        return construction in self.constructions and rng.random() < _OPTIONAL_CHANCE

    def _check(self) -> None:
        name = self.lexicon.name
        for construction in sorted(self.constructions):
            if construction not in CONSTRUCTIONS:
                raise unknown("construction", construction, CONSTRUCTIONS)
            if (needs := CONSTRUCTIONS[construction]) and not self.words[needs]:
                raise InputError(f"{name}: {construction} needs a line '{HEADINGS[needs]}: ...'")
        for determiner in self.determiners:
            if determiner not in self.lexicon.determiners:
                raise unknown("determiner", determiner, self.lexicon.determiners)
        if not (
            self.words[NOUN] and self.determiners and (self.words[VERB] or "objects" in self.constructions)
        ):
            raise InputError(f"{name}: a sentence needs a determiner, a noun, and a verb or objects")
        if THAT in self.lexicon.words and any(each.endswith("relatives") for each in self.constructions):
            raise InputError(f"{name}: declares {THAT!r}, which relative clauses need")
        if not 0 <= self.depth <= DEEPEST:
            raise InputError(f"depth must be from 0 to {DEEPEST}, not {self.depth}")


def nesting(tree: Tree) -> int:
    """Measures how deeply a tree's relative clauses are nested.

    Examples:
        >>> from tensornli import parse_tree
        >>> nesting(parse_tree("( ( all ( dogs ( that ( chase ( no ( cats ( that run ) ) ) ) ) ) ) bark )"))
        2
    """
    if not tree.children:
        return 0
    left, right = tree.children
    return max(nesting(left), nesting(right) + (left.words == (THAT,)))
