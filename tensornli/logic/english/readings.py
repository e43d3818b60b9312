"""The readings of a whole inference: one parse for each premise and for the hypothesis.

Deciding an English inference: a verdict on each reading, and what they agree on.

A world counts only if it also meets the doubtful assumptions, and a proof only if it needs none of them.
What lies between the two hangs on one, and stays open.
"""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from tensornli.errors import InputError, excerpt
from tensornli.io.tokeniser import normalise_text, tokens
from tensornli.logic.conventions import GRANTS, OF_ENGLISH, Conventions
from tensornli.logic.english.discourse import (
    GENERIC_HYPOTHESIS,
    SCOPE,
    Assumption,
    Context,
    Discourse,
    Use,
)
from tensornli.logic.english.morphology import Entry, lemmas, lemmas_of
from tensornli.logic.english.parsing import MOST_READINGS, Phrase, parse
from tensornli.logic.english.semantics import Meaning, interpret
from tensornli.logic.english.tagging import Token, require_literal, split_sentences, tag
from tensornli.logic.formulas import Formula, Word, conjunction, in_case, parts
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested import NO_WORLD, fewest, find_world
from tensornli.logic.relations import BOTH, CASES, LABEL_CASES, ONLY_FIRST, Case, Verdict
from tensornli.logic.worlds import WorldBuilder
from tensornli.trees.examples import CONTRADICTION, NEUTRAL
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


def decide(readings: Sequence[Reading], wanted: Collection[Case] = CASES) -> Verdict:
    """Finds the cases on which all readings agree, and leaves the others open.

    Args:
        readings: The readings of the inference. The verdict's worlds are those of the first.
        wanted: The cases to look for, with those of the label.
    """
    first, *others = verdicts = [_decide_reading(reading, wanted) for reading in readings]
    left_open = first.open.union(*(each.open for each in others))
    disputed = {case for each in others for case in first.possible.keys() ^ each.possible.keys()} - left_open
    possible = {case: build for case, build in first.possible.items() if case not in left_open | disputed}
    if disputed & set(LABEL_CASES) or not any(each.reason for each in verdicts):
        return Verdict(
            possible, left_open | disputed, f"its {len(readings)} readings disagree" * bool(disputed)
        )
    explained = min((each for each in verdicts if each.reason), key=lambda each: each.label is not None)
    hangs_on = frozenset().union(*(each.hangs_on for each in verdicts))
    is_shared = len({each.label for each in verdicts}) == 1
    reason = explained.reason if is_shared else f"on one of its {len(readings)} readings, {explained.reason}"
    return Verdict(possible, left_open | disputed, reason, hangs_on)


def rests_on(readings: Sequence[Reading], verdict: Verdict) -> list[str]:
    """Lists the granted assumptions without which the label would be another, or the premises consistent."""
    if verdict.label is None and not verdict.is_inconsistent:
        return []
    ruled_out = [case for case in LABEL_CASES if case not in verdict.possible]
    needed: list[Assumption] = []
    for reading in readings:
        granted = [each for each, is_granted in reading.question().met.items() if is_granted]
        if ruled_out:
            needed += _needed_for_proof(reading, [each for each in granted if each.kind != SCOPE], ruled_out)
        scopes = (each for each in granted if each.kind == SCOPE)
        needed += [each for each in scopes if _label(reading, [each]) != verdict.label]
    return list(dict.fromkeys(each.text for each in needed))


def holds_in_every_scope(reading: Reading, label: str) -> bool:
    """Says whether a label stays whichever quantifiers and negations are read against their word order."""
    scopes = [each for each in reading.question().met if each.kind == SCOPE]
    scopes += [each for each in reading.question(scopes).met if each.kind == SCOPE and each not in scopes]
    choices = (chosen for count in range(len(scopes) + 1) for chosen in combinations(scopes, count))
    return all(_label(reading, chosen) == label for chosen in choices)


def _needed_for_proof(reading: Reading, granted: list[Assumption], cases: list[Case]) -> list[Assumption]:
    """That there is a dog is the first to go, since the premises may show it."""
    granted = sorted(granted, key=lambda each: each.text.startswith("there "))
    return fewest(granted, lambda kept: reading.question(set(granted) - set(kept)).rules_out(cases))


def _label(reading: Reading, flipped: Collection[Assumption]) -> str | None:
    with contextlib.suppress(TooHard):
        question = reading.question(flipped)
        return Verdict({case: build for case in LABEL_CASES if (build := question.world(case))}).label
    return None


def _decide_reading(reading: Reading, wanted: Collection[Case]) -> Verdict:
    possible: dict[Case, WorldBuilder] = {}
    hanging: list[Case] = []
    reason, left_open = "", set(CASES)
    try:
        doubts = _doubts_that_fit(reading)
        plain, bold = reading.question(), reading.question(doubts)
    except TooHard as error:
        return Verdict({}, frozenset(CASES), str(error))
    for case in wanted:
        try:
            if build := bold.world(case):
                possible[case] = build
            elif doubts and not plain.rules_out([case]):
                check_time()
                hanging.append(case)
                continue
            left_open.remove(case)
        except TooHard as error:
            reason = reason or str(error)
    if not possible and not left_open:
        return Verdict({}, frozenset(CASES), NO_WORLD)
    verdict, if_assumed = (Verdict(possible, frozenset(left_open - x), reason) for x in (set(), set(hanging)))
    of_label = [case for case in hanging if case in LABEL_CASES]
    if of_label and if_assumed.label:
        return _hanging(reading, verdict, doubts, of_label, if_assumed.label)
    if hanging and not reason:
        verdict = _hanging(reading, verdict, doubts, hanging, f"{if_assumed.proved} holds")
    if verdict.label == NEUTRAL and (generic := [x for x in plain.met if x.kind == GENERIC_HYPOTHESIS]):
        label = _label(reading, doubts + generic)
        if label not in (None, NEUTRAL) and not plain.met[generic[0]]:
            case = BOTH if label == CONTRADICTION else ONLY_FIRST
            return _hanging(reading, verdict, doubts + generic, [case], str(label))
    return _without_hidden_links(verdict, plain)


def _doubts_that_fit(reading: Reading) -> list[Assumption]:
    """Leaves out the doubtful assumptions that the premises refute, as "no sea lion is a lion" does."""

    def fit(doubts: list[Assumption]) -> bool:
        return not reading.question(doubts).rules_out(LABEL_CASES)

    if not reading.doubts or fit(reading.doubts):
        return reading.doubts
    kept: list[Assumption] = []
    for doubt in reading.doubts if fit([]) else ():
        kept += [doubt] if fit([*kept, doubt]) else []
    return kept


def _hanging(
    reading: Reading, verdict: Verdict, doubts: list[Assumption], cases: list[Case], outcome: str
) -> Verdict:
    """Leaves some cases open, and names the fewest assumptions that would rule them out."""
    needed = fewest(doubts, lambda kept: reading.question(kept).rules_out(cases))
    possible = {case: build for case, build in verdict.possible.items() if case not in cases}
    reason = f"{outcome} if {' and '.join(each.text for each in needed)}"
    kinds = frozenset("generic" if each.kind == GENERIC_HYPOTHESIS else each.kind for each in needed)
    return Verdict(possible, verdict.open.union(cases), reason, kinds)


def _without_hidden_links(verdict: Verdict, question: Question) -> Verdict:
    """Drops the worlds that may rest on taking a phrase, such as "can swim", for a word. Proofs stand."""
    if not question.unanalysed:
        return verdict
    atoms = (
        atom
        for atom, _ in parts(question.premise, question.hypothesis, *question.background)
        if isinstance(atom, Word)
    )
    lemmas = {x.name: question.entries[x.name].lemma for x in atoms if x.name in question.entries}
    for phrase, words in question.unanalysed.items():
        lemma = question.entries[phrase].lemma
        others = (other.split() for other in lemmas.values() if other not in (lemma, f"{lemma} of"))
        if phrase in lemmas and any(words.intersection(other) for other in others):
            is_neutral = {BOTH, ONLY_FIRST} <= verdict.possible.keys()
            possible = {case: build for case, build in verdict.possible.items() if case[0] and not is_neutral}
            left_open = verdict.open.union(verdict.possible.keys() - possible.keys())
            reason = f"the logic does not look inside {excerpt(lemma)}"
            return Verdict(possible, left_open, reason)
    return verdict


def bracket_english(text: str, lexicon: Lexicon) -> Tree:
    """Parses English into a binary tree, under its first reading. Full stops only join sentences.

    Examples:
        >>> from tensornli.logic.lexicon import task_lexicon
        >>> print(bracket_english("Ann sings. no dog barks.", task_lexicon()))
        ( ( Ann sings ) ( . ( ( No dog ) barks ) ) )
    """
    sentences = split_sentences(tokens(normalise_text(text.strip().removesuffix("."))))
    if not sentences:
        raise InputError("it is empty")
    trees = (_bracket_sentence(words, lexicon) for words in sentences)
    return reduce(lambda before, tree: Tree.pair(before, Tree.pair(".", tree)), trees)


@lru_cache(maxsize=1 << 16)
def _bracket_sentence(words: tuple[str, ...], lexicon: Lexicon) -> Tree:
    return read_sentence([words[0][0].upper() + words[0][1:], *words[1:]], lexicon, OF_ENGLISH)[0].tree
