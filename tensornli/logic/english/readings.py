"""The readings of a whole inference: one meaning for each premise and for the hypothesis."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.logic.conventions import Conventions
from tensornli.logic.english.meanings import Context, Meaning
from tensornli.logic.english.parsing import MOST_READINGS, Phrase, parse
from tensornli.logic.english.semantics import interpret
from tensornli.logic.english.tagging import Token, split_sentences, tag
from tensornli.logic.english.vocabulary import Entry, lemmas_of
from tensornli.logic.formulas import Formula, conjunction
from tensornli.logic.lexicon import Lexicon
from tensornli.trees.tree import Tree

MOST_SENTENCES = 20  # On one side of an inference.


class _Parsed(NamedTuple):
    """A sentence with its trees. `place` is what a message about it begins with."""

    place: str
    tokens: list[Token]
    trees: tuple[Phrase, ...]


class Sentence(NamedTuple):
    """One reading of one sentence.

    Attributes:
        meaning: What it means.
        tree: Its parse.
        choices: Each of its rules, with the word at which that rule's last part begins.
    """

    meaning: Meaning
    tree: Tree
    choices: frozenset[tuple[str, str]]


class Reading(NamedTuple):
    """One reading of the premises and of the hypothesis."""

    premises: tuple[Sentence, ...]
    hypothesis: tuple[Sentence, ...]

    @property
    def meanings(self) -> list[Meaning]:
        """Those of all its sentences."""
        return [each.meaning for each in (*self.premises, *self.hypothesis)]

    @property
    def formulas(self) -> tuple[Formula, Formula]:
        """What the premises say together, and what the hypothesis says."""
        premise, hypothesis = (conjunction(*(each.meaning.formula for each in side)) for side in self)
        return premise, hypothesis

    @property
    def assumed(self) -> tuple[Formula, ...]:
        """What its sentences presuppose."""
        return tuple(dict.fromkeys(formula for each in self.meanings for formula in each.assumed))

    @property
    def entries(self) -> dict[str, Entry]:
        """Its words, by their names in the formulas."""
        return {name: entry for each in self.meanings for name, entry in each.entries.items()}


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
    context = _context(parsed, lexicon)
    options = [_readings_of(each, conventions, context) for each in parsed]
    if prod(map(len, options)) > MOST_READINGS**2:
        raise InputError(f"the sentences have more than {MOST_READINGS**2:,} readings together")
    every = list(product(*options))
    open_choices = [_open_choices(each) for each in options]
    alike = [each for each in every if _choose_alike(each, open_choices)] or every
    if len(alike) > MOST_READINGS:
        raise InputError(f"the sentences have more than {MOST_READINGS} readings together")
    return [Reading(each[: len(first)], each[len(first) :]) for each in alike]


def read_sentence(words: Sequence[str], lexicon: Lexicon, conventions: Conventions) -> list[Sentence]:
    """Lists the readings of one sentence that differ in meaning."""
    tokens = tag(words, lexicon)
    parsed = _Parsed("", tokens, parse(tokens))
    return _readings_of(parsed, conventions, _context([parsed], lexicon))


def _parse_side(side: str, words: Sequence[str], lexicon: Lexicon) -> list[_Parsed]:
    sentences = split_sentences(words)
    if not 0 < len(sentences) <= MOST_SENTENCES:
        raise InputError(f"{side}: it has {len(sentences)} sentences, and must have 1 to {MOST_SENTENCES}")
    parsed = []
    for number, sentence in enumerate(sentences, 1):
        place = f"{side} {number}: " if len(sentences) > 1 else f"{side}: "
        try:
            tokens = tag(sentence, lexicon)
            parsed.append(_Parsed(place, tokens, parse(tokens)))
        except InputError as error:
            raise InputError(f"{place}{error}") from None
    return parsed


def _context(sentences: Sequence[_Parsed], lexicon: Lexicon) -> Context:
    names = (
        each.tokens[phrase.parts[0]].text
        for each in sentences
        for tree in each.trees
        for phrase in tree.phrases()
        if phrase.rule == "name"
    )
    words = (token.text.lower() for each in sentences for token in each.tokens)
    return Context(frozenset(names), lemmas_of(lexicon).union(words))


def _readings_of(parsed: _Parsed, conventions: Conventions, context: Context) -> list[Sentence]:
    readings: dict[Formula, Sentence] = {}
    errors = []
    for tree in parsed.trees:
        try:
            meaning = interpret(tree, parsed.tokens, conventions, context)
        except InputError as error:
            errors.append(error)
        else:
            sentence = Sentence(meaning, tree.tree(parsed.tokens), _choices(tree, parsed.tokens))
            readings.setdefault(meaning.formula, sentence)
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
    pairs = combinations(zip(sentences, open_choices, strict=True), 2)
    return not any((one.choices ^ other.choices) & own & others for (one, own), (other, others) in pairs)
