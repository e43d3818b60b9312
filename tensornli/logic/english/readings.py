"""The readings of a whole inference: one parse for each premise and for the hypothesis."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.logic.conventions import GRANTS, Conventions
from tensornli.logic.english.discourse import Assumption, Context, Discourse, Use
from tensornli.logic.english.literal import require_literal
from tensornli.logic.english.morphology import lemmas
from tensornli.logic.english.parsing import MOST_READINGS, Phrase, parse
from tensornli.logic.english.semantics import Meaning, interpret
from tensornli.logic.english.tagging import Token, split_sentences, tag
from tensornli.logic.english.vocabulary import Entry, lemmas_of
from tensornli.logic.formulas import Formula, conjunction, in_case
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested.search import find_world
from tensornli.logic.problem import WorldBuilder
from tensornli.logic.relations import Case
from tensornli.trees.tree import Tree

MOST_SENTENCES = 20  # On one side of an inference.
MOST_NAMES = 60  # In an inference. Any two may name one thing.
_EVERY_GRANT = ",".join(name for name in GRANTS if name != "generic")


class _Parsed(NamedTuple):
    """A sentence with its trees. `place` is what a message about it begins with."""

    place: str
    tokens: list[Token]
    trees: tuple[Phrase, ...]
    is_premise: bool


class Sentence(NamedTuple):
    """One reading of one sentence.

    Attributes:
        tokens: Its words.
        parse: Its phrases.
        meaning: What it means on its own, with every doubtful assumption.
        uses: Each occurrence of a content word in it.
        choices: Each of its rules, with the word at which that rule's last part begins.
    """

    tokens: list[Token]
    parse: Phrase
    meaning: Meaning
    uses: set[Use]
    choices: frozenset[tuple[str, str]]

    @property
    def tree(self) -> Tree:
        """Its parse, as a binary tree of its words."""
        return self.parse.tree(self.tokens)


class Question(NamedTuple):
    """An inference as formulas, under one choice of assumptions.

    Attributes:
        premise: What the premises say together.
        hypothesis: What the hypothesis says.
        background: What is taken to be true of the things that they speak of.
        facts: What relates their words.
        met: Each assumption that came up, and whether it is granted.
        entries: The words, by their names in the formulas.
        unanalysed: The lemmas inside each phrase that counts as one word.
    """

    premise: Formula
    hypothesis: Formula
    background: tuple[Formula, ...]
    facts: list[Formula]
    met: dict[Assumption, bool]
    entries: dict[str, Entry]
    unanalysed: dict[str, frozenset[str]]

    def world(self, case: Case) -> WorldBuilder | None:
        """Looks for a world that gives the two sides these truth values. It may raise `TooHard`."""
        return find_world((in_case(self.premise, self.hypothesis, case), *self.background), self.facts)

    def rules_out(self, cases: Iterable[Case]) -> bool:
        """Says whether it is proved that none of some cases can occur."""
        try:
            return not any(map(self.world, cases))
        except TooHard:
            return False


@dataclass(frozen=True)
class Reading:
    """One reading of the premises and of the hypothesis."""

    premises: tuple[Sentence, ...]
    hypothesis: tuple[Sentence, ...]
    context: Context
    _questions: dict[frozenset[Assumption], Question] = field(default_factory=dict, init=False)

    def question(self, flipped: Collection[Assumption] = ()) -> Question:
        """Gives the formulas, with some doubtful assumptions made or some granted ones withdrawn."""
        key = frozenset(flipped)
        if key not in self._questions:
            self._questions[key] = self._question(Discourse(self.context, key))
        return self._questions[key]

    @cached_property
    def doubts(self) -> list[Assumption]:
        """The assumptions that are not granted. Making one may bring up another."""
        found: dict[Assumption, None] = {}
        while new := [
            each
            for each, is_granted in self.question(found).met.items()
            if not is_granted and each.kind in GRANTS and each not in found
        ]:
            found |= dict.fromkeys(new)
        return list(found)

    @property
    def entries(self) -> dict[str, Entry]:
        """The words of the questions that have been put so far, by their names in the formulas."""
        return {name: x for question in self._questions.values() for name, x in question.entries.items()}

    def _question(self, discourse: Discourse) -> Question:
        """The premises assert what their definites presuppose. The hypothesis may presuppose only that."""
        count = len(self.premises)
        meanings = [
            interpret(each.parse, each.tokens, discourse, number, is_premise=number <= count)
            for number, each in enumerate((*self.premises, *self.hypothesis), 1)
        ]
        premises, hypothesis = meanings[:count], meanings[count:]
        given = dict.fromkeys(formula for each in premises for formula in each.presupposed)
        shared = dict.fromkeys(x for each in hypothesis for x in each.presupposed if x in given)
        facts = discourse.facts()
        return Question(
            conjunction(*(each.formula for each in premises), *(x for x in given if x not in shared)),
            conjunction(*(each.formula for each in hypothesis)),
            tuple(discourse.background | shared),
            facts,
            discourse.met,
            discourse.entries,
            discourse.unanalysed,
        )


def read(
    premises: Sequence[str], hypothesis: Sequence[str], lexicon: Lexicon, conventions: Conventions
) -> list[Reading]:
    """Lists the readings of an inference. An ambiguity that two sentences share is resolved alike in both.

    Args:
        premises: The tokens of the premises, with a full stop between two sentences.
        hypothesis: Those of the hypothesis.
        lexicon: Gives the categories of the words that it has.
        conventions: All of them chosen.

    Raises:
        InputError: If a sentence is outside the fragment.
    """
    first = _parse_side("premise", premises, lexicon)
    parsed = [*first, *_parse_side("hypothesis", hypothesis, lexicon)]
    context = _context(parsed, lexicon, conventions)
    if len(context.names) > MOST_NAMES:
        raise InputError(f"the sentences have more than {MOST_NAMES} names")
    options = [_readings_of(each, context) for each in parsed]
    if prod(map(len, options)) > MOST_READINGS**2:
        raise InputError(f"the sentences have more than {MOST_READINGS**2:,} readings together")
    every = list(product(*options))
    open_choices = [_open_choices(each) for each in options]
    alike = [each for each in every if _choose_alike(each, open_choices)] or every
    if len(alike) > MOST_READINGS:
        raise InputError(f"the sentences have more than {MOST_READINGS} readings together")
    uses = (frozenset(use for sentence in each for use in sentence.uses) for each in alike)
    return [
        Reading(each[: len(first)], each[len(first) :], replace(context, uses=its_uses))
        for each, its_uses in zip(alike, uses, strict=True)
    ]


def read_sentence(words: Sequence[str], lexicon: Lexicon, conventions: Conventions) -> list[Sentence]:
    """Lists the readings of one sentence that differ in meaning."""
    tokens = tag(words, lexicon)
    parsed = _Parsed("", tokens, parse(tokens), is_premise=True)
    return _readings_of(parsed, _context([parsed], lexicon, conventions))


def _parse_side(side: str, words: Sequence[str], lexicon: Lexicon) -> list[_Parsed]:
    sentences = split_sentences(words)
    if not 0 < len(sentences) <= MOST_SENTENCES:
        raise InputError(f"{side}: it has {len(sentences)} sentences, and must have 1 to {MOST_SENTENCES}")
    parsed = []
    for number, sentence in enumerate(sentences, 1):
        place = f"{side} {number}: " if len(sentences) > 1 else f"{side}: "
        try:
            tokens = tag(sentence, lexicon)
            require_literal(tokens)
            parsed.append(_Parsed(place, tokens, parse(tokens), side == "premise"))
        except InputError as error:
            raise InputError(f"{place}{error}") from None
    return parsed


def _context(sentences: Sequence[_Parsed], lexicon: Lexicon, conventions: Conventions) -> Context:
    def first_words(rule: str) -> frozenset[str]:
        phrases = ((each, x) for each in sentences for tree in each.trees for x in tree.phrases())
        return frozenset(each.tokens[x.parts[0]].text for each, x in phrases if x.rule == rule)

    words = lemmas_of(lexicon).union(token.text.lower() for each in sentences for token in each.tokens)
    verbs = frozenset(x for word in first_words("transitive_verb") for x in lemmas(word.lower(), "VERB"))
    return Context(lexicon, conventions, first_words("name"), words, verbs)


def _readings_of(parsed: _Parsed, context: Context) -> list[Sentence]:
    """With every assumption granted, no word hides inside a phrase that is left unanalysed."""
    context = replace(context, conventions=replace(context.conventions, grant=_EVERY_GRANT))
    readings: dict[tuple[Formula, frozenset[Use]], Sentence] = {}
    errors = []
    for tree in parsed.trees:
        discourse = Discourse(context)
        try:
            meaning = interpret(tree, parsed.tokens, discourse, 1, parsed.is_premise)
        except InputError as error:
            errors.append(error)
        else:
            sentence = Sentence(parsed.tokens, tree, meaning, discourse.uses, _choices(tree, parsed.tokens))
            readings.setdefault((meaning.formula, frozenset(discourse.uses)), sentence)
    if not readings:
        raise InputError(f"{parsed.place}{errors[0]}")
    return list(readings.values())


def _choices(tree: Phrase, tokens: Sequence[Token]) -> frozenset[tuple[str, str]]:
    def first_word(part: Phrase | int | None) -> str:
        if part is None:
            return ""
        return tokens[next(part.positions()) if isinstance(part, Phrase) else part].text.lower()

    return frozenset((phrase.rule, first_word(phrase.parts[-1])) for phrase in tree.phrases())


def _open_choices(readings: Sequence[Sentence]) -> frozenset[tuple[str, str]]:
    """Finds the choices that some readings of a sentence make, and others do not."""
    choices = [each.choices for each in readings]
    return frozenset.union(*choices) - frozenset.intersection(*choices)


def _choose_alike(sentences: Sequence[Sentence], open_choices: Sequence[frozenset[tuple[str, str]]]) -> bool:
    check_time()
    pairs = combinations(zip(sentences, open_choices, strict=True), 2)
    return not any((one.choices ^ other.choices) & own & others for (one, own), (other, others) in pairs)
