"""The readings of an English inference, with one parse for each sentence, and the verdict they agree on.

A world counts only if it also meets the doubtful assumptions, and a proof only if it needs none of them.
What lies between the two hangs on one, and stays open.
"""

import contextlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from tensornli.errors import InputError, excerpt
from tensornli.io.sentences import normalise_text, tokens
from tensornli.logic.conventions import GRANTS, OF_ENGLISH, Conventions
from tensornli.logic.english.discourse import GENERIC_HYPOTHESIS, SCOPE, Assumption, Context, Discourse, Use
from tensornli.logic.english.morphology import Entry, lemmas, lemmas_of
from tensornli.logic.english.parsing import (
    MAX_READINGS,
    Phrase,
    Token,
    parse,
    require_literal,
    split_sentences,
    tag,
)
from tensornli.logic.english.semantics import Meaning, Semantics
from tensornli.logic.formulas import Formula, conjunction, in_case, word_names
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested import fewest, find_world
from tensornli.logic.relations import BOTH, CASES, LABEL_CASES, NO_WORLD, ONLY_FIRST, Case, Verdict
from tensornli.logic.worlds import WorldBuilder
from tensornli.trees.examples import CONTRADICTION, NEUTRAL
from tensornli.trees.tree import Tree

_MAX_SENTENCES = 20  # On one side of an inference.
_MAX_NAMES = 60  # In an inference. Any two may name one thing.
_EVERY_GRANT = ",".join(name for name in GRANTS if name != "generic")

_Choices = frozenset[tuple[str, str]]  # Each rule of a parse, with the word at which its last part begins.


class _Parsed(NamedTuple):
    """A sentence with its trees. `place` is what a message about it begins with."""

    place: str
    tokens: list[Token]
    trees: tuple[Phrase, ...]
    is_premise: bool


class SentenceReading(NamedTuple):
    """One parse of one sentence."""

    tokens: list[Token]
    parse: Phrase
    meaning: Meaning  # On its own, with every doubtful assumption.
    uses: frozenset[Use]
    choices: _Choices

    @property
    def tree(self) -> Tree:
        return self.parse.tree(self.tokens)


class Question(NamedTuple):
    """An inference as formulas, under one choice of assumptions."""

    premise: Formula
    hypothesis: Formula
    background: tuple[Formula, ...]  # What is taken to be true of the things that they speak of.
    facts: list[Formula]  # What relates their words.
    discourse: Discourse

    def world(self, case: Case) -> WorldBuilder | None:
        """Looks for a world that gives the two sides these truth values. It may raise `TooHard`."""
        return find_world((in_case(self.premise, self.hypothesis, case), *self.background), self.facts)

    def rules_out(self, cases: Iterable[Case]) -> bool:
        """Whether it is proved that none of some cases can occur."""
        try:
            return not any(map(self.world, cases))
        except TooHard:
            return False


@dataclass(frozen=True)
class PairReading:
    """One reading of the premises and of the hypothesis."""

    premises: tuple[SentenceReading, ...]
    hypothesis: tuple[SentenceReading, ...]
    context: Context
    _questions: dict[frozenset[Assumption], Question] = field(default_factory=dict, init=False)

    def question(self, flipped: Collection[Assumption] = ()) -> Question:
        """The formulas, with some doubtful assumptions made or some granted ones withdrawn."""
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
            for each, is_granted in self.question(found).discourse.met.items()
            if not is_granted and each.kind in GRANTS and each not in found
        ]:
            found |= dict.fromkeys(new)
        return list(found)

    @property
    def entries(self) -> dict[str, Entry]:
        """The words of the questions that have been put so far, by their names in the formulas."""
        return {name: x for each in self._questions.values() for name, x in each.discourse.entries.items()}

    def _question(self, discourse: Discourse) -> Question:
        count = len(self.premises)
        meanings = [
            Semantics(each.tokens, discourse, number, is_premise=number <= count).interpret(each.parse)
            for number, each in enumerate((*self.premises, *self.hypothesis), 1)
        ]
        premises, hypothesis = meanings[:count], meanings[count:]
        # The premises assert what their definites presuppose. The hypothesis may presuppose only that.
        given = dict.fromkeys(formula for each in premises for formula in each.presupposed)
        shared = dict.fromkeys(x for each in hypothesis for x in each.presupposed if x in given)
        return Question(
            conjunction(*(each.formula for each in premises), *(x for x in given if x not in shared)),
            conjunction(*(each.formula for each in hypothesis)),
            tuple(discourse.background | shared),
            discourse.facts(),
            discourse,
        )


def read(
    premises: Sequence[str], hypothesis: Sequence[str], lexicon: Lexicon, conventions: Conventions
) -> list[PairReading]:
    """Lists the readings of an inference, or raises `InputError` if a sentence is outside the fragment.

    An ambiguity that two sentences share is resolved alike in both.
    """
    first = _parse_side("premise", premises, lexicon)
    parsed = [*first, *_parse_side("hypothesis", hypothesis, lexicon)]
    context = _context(parsed, lexicon, conventions)
    if len(context.names) > _MAX_NAMES:
        raise InputError(f"the sentences have more than {_MAX_NAMES} names")
    options = [_readings_of(each, context) for each in parsed]
    if prod(map(len, options)) > MAX_READINGS**2:
        raise InputError(f"the sentences have more than {MAX_READINGS**2:,} readings together")
    every = list(product(*options))
    open_choices = [_open_choices(each) for each in options]
    alike = [each for each in every if _choose_alike(each, open_choices)] or every
    if len(alike) > MAX_READINGS:
        raise InputError(f"the sentences have more than {MAX_READINGS} readings together")
    readings = []
    for sentences in alike:
        uses = frozenset(use for sentence in sentences for use in sentence.uses)
        its_context = replace(context, uses=uses)
        readings.append(PairReading(sentences[: len(first)], sentences[len(first) :], its_context))
    return readings


def read_sentence(words: Sequence[str], lexicon: Lexicon, conventions: Conventions) -> list[SentenceReading]:
    """Lists the readings of one sentence that differ in meaning."""
    tokens = tag(words, lexicon)
    parsed = _Parsed("", tokens, parse(tokens), is_premise=True)
    return _readings_of(parsed, _context([parsed], lexicon, conventions))


def bracket_english(text: str, lexicon: Lexicon) -> Tree:
    """Parses English into a binary tree, under its first reading. Full stops only join sentences.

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


def _parse_side(side: str, words: Sequence[str], lexicon: Lexicon) -> list[_Parsed]:
    sentences = split_sentences(words)
    if not 0 < len(sentences) <= _MAX_SENTENCES:
        raise InputError(f"{side}: it has {len(sentences)} sentences, and must have 1 to {_MAX_SENTENCES}")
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
        return frozenset(each.tokens[x.start].text for each, x in phrases if x.rule == rule)

    words = lemmas_of(lexicon).union(token.text.lower() for each in sentences for token in each.tokens)
    verbs = frozenset(x for word in first_words("transitive_verb") for x in lemmas(word.lower(), "VERB"))
    return Context(lexicon, conventions, first_words("name"), words, verbs)


def _readings_of(parsed: _Parsed, context: Context) -> list[SentenceReading]:
    # With every assumption granted, no word hides inside a phrase that is left unanalysed.
    context = replace(context, conventions=replace(context.conventions, grant=_EVERY_GRANT))
    readings: dict[tuple[Formula, frozenset[Use]], SentenceReading] = {}
    errors = []
    for tree in parsed.trees:
        discourse = Discourse(context)
        try:
            meaning = Semantics(parsed.tokens, discourse, 1, parsed.is_premise).interpret(tree)
        except InputError as error:
            errors.append(error)
            continue
        uses = frozenset(discourse.uses)
        reading = SentenceReading(parsed.tokens, tree, meaning, uses, _choices(tree, parsed.tokens))
        readings.setdefault((meaning.formula, uses), reading)
    if not readings:
        raise InputError(f"{parsed.place}{errors[0]}")
    return list(readings.values())


def _choices(tree: Phrase, tokens: Sequence[Token]) -> _Choices:
    def first_word(part: Phrase | int | None) -> str:
        if part is None:
            return ""
        return tokens[part.start if isinstance(part, Phrase) else part].text.lower()

    return frozenset((phrase.rule, first_word(phrase.parts[-1])) for phrase in tree.phrases())


def _open_choices(readings: Sequence[SentenceReading]) -> _Choices:
    """Finds the choices that some readings of a sentence make, and others do not."""
    choices = [each.choices for each in readings]
    return frozenset.union(*choices) - frozenset.intersection(*choices)


def _choose_alike(sentences: Sequence[SentenceReading], open_choices: Sequence[_Choices]) -> bool:
    """Whether no two sentences differ on a choice that is open to both."""
    check_time()
    pairs = combinations(zip(sentences, open_choices, strict=True), 2)
    return not any((one.choices ^ other.choices) & own & others for (one, own), (other, others) in pairs)


def decide_readings(readings: Sequence[PairReading], wanted: Collection[Case] = CASES) -> Verdict:
    """Finds the wanted cases on which all readings agree. The worlds are those of the first reading."""
    first, *others = verdicts = [_decide_reading(reading, wanted) for reading in readings]
    left_open = first.open.union(*(each.open for each in others))
    disputed = {case for each in others for case in first.possible.keys() ^ each.possible.keys()} - left_open
    possible = {case: build for case, build in first.possible.items() if case not in left_open | disputed}
    if disputed & set(LABEL_CASES) or not any(each.reason for each in verdicts):
        reason = f"its {len(readings)} readings disagree" if disputed else ""
        return Verdict(possible, left_open | disputed, reason)
    explained = min((each for each in verdicts if each.reason), key=lambda each: each.label is not None)
    hangs_on = frozenset().union(*(each.hangs_on for each in verdicts))
    is_shared = len({each.label for each in verdicts}) == 1
    reason = explained.reason if is_shared else f"on one of its {len(readings)} readings, {explained.reason}"
    return Verdict(possible, left_open | disputed, reason, hangs_on)


def assumptions_needed(readings: Sequence[PairReading], verdict: Verdict) -> list[str]:
    """Lists the granted assumptions without which the label would be another, or the premises consistent."""
    if verdict.label is None and not verdict.is_inconsistent:
        return []
    ruled_out = [case for case in LABEL_CASES if case not in verdict.possible]
    needed: list[Assumption] = []
    for reading in readings:
        granted = [each for each, is_granted in reading.question().discourse.met.items() if is_granted]
        if ruled_out:
            needed += _needed_for_proof(reading, [each for each in granted if each.kind != SCOPE], ruled_out)
        scopes = (each for each in granted if each.kind == SCOPE)
        needed += [each for each in scopes if _label(reading, [each]) != verdict.label]
    return list(dict.fromkeys(each.text for each in needed))


def holds_in_every_scope(reading: PairReading, label: str) -> bool:
    """Whether a label stays whichever quantifiers and negations are read against their word order."""
    scopes = reading.question().discourse.met_of(SCOPE)
    scopes += [each for each in reading.question(scopes).discourse.met_of(SCOPE) if each not in scopes]
    choices = (chosen for count in range(len(scopes) + 1) for chosen in combinations(scopes, count))
    return all(_label(reading, chosen) == label for chosen in choices)


def _needed_for_proof(reading: PairReading, granted: list[Assumption], cases: list[Case]) -> list[Assumption]:
    # An assumption such as "there is a dog" is the first to be dropped, since the premises may show it.
    granted = sorted(granted, key=lambda each: each.text.startswith("there "))
    return fewest(granted, lambda kept: reading.question(set(granted) - set(kept)).rules_out(cases))


def _label(reading: PairReading, flipped: Collection[Assumption]) -> str | None:
    with contextlib.suppress(TooHard):
        question = reading.question(flipped)
        return Verdict({case: build for case in LABEL_CASES if (build := question.world(case))}).label
    return None


def _decide_reading(reading: PairReading, wanted: Collection[Case]) -> Verdict:
    try:
        doubts = _doubts_that_fit(reading)
        plain, with_doubts = reading.question(), reading.question(doubts)
    except TooHard as error:
        return Verdict.undecided(str(error))
    hanging: list[Case] = []  # The cases that only the doubtful assumptions rule out.

    def find(case: Case) -> WorldBuilder | None:
        build = with_doubts.world(case)
        if not build and doubts and not plain.rules_out([case]):
            check_time()
            hanging.append(case)
        return build

    if_assumed = Verdict.search(find, wanted)
    if if_assumed.reason == NO_WORLD:
        return if_assumed
    verdict = replace(if_assumed, open=if_assumed.open.union(hanging))
    of_label = [case for case in hanging if case in LABEL_CASES]
    if of_label and if_assumed.label:
        return _hanging(reading, verdict, doubts, of_label, if_assumed.label)
    if hanging and not verdict.reason:
        verdict = _hanging(reading, verdict, doubts, hanging, f"{if_assumed.proved} holds")
    # A neutral label may hang on whether "a cat" in the hypothesis means every cat.
    if verdict.label == NEUTRAL and (generic := plain.discourse.met_of(GENERIC_HYPOTHESIS)):
        label = _label(reading, doubts + generic)
        if label not in (None, NEUTRAL) and not plain.discourse.met[generic[0]]:
            case = BOTH if label == CONTRADICTION else ONLY_FIRST
            return _hanging(reading, verdict, doubts + generic, [case], str(label))
    return _without_hidden_links(verdict, plain)


def _doubts_that_fit(reading: PairReading) -> list[Assumption]:
    """Leaves out the doubtful assumptions that the premises refute, as "no sea lion is a lion" does."""

    def fit(doubts: list[Assumption]) -> bool:
        return not reading.question(doubts).rules_out(LABEL_CASES)

    if not reading.doubts or fit(reading.doubts):
        return reading.doubts
    kept: list[Assumption] = []
    for doubt in reading.doubts if fit([]) else ():
        if fit([*kept, doubt]):
            kept.append(doubt)
    return kept


def _hanging(
    reading: PairReading, verdict: Verdict, doubts: list[Assumption], cases: list[Case], outcome: str
) -> Verdict:
    """Leaves some cases open, and names the fewest assumptions that would rule them out."""
    needed = fewest(doubts, lambda kept: reading.question(kept).rules_out(cases))
    possible = {case: build for case, build in verdict.possible.items() if case not in cases}
    reason = f"{outcome} if {' and '.join(each.text for each in needed)}"
    kinds = frozenset("generic" if each.kind == GENERIC_HYPOTHESIS else each.kind for each in needed)
    return Verdict(possible, verdict.open.union(cases), reason, kinds)


def _without_hidden_links(verdict: Verdict, question: Question) -> Verdict:
    """Drops the worlds that may rest on taking a phrase, such as "can swim", for a word. Proofs stand."""
    entries, unanalysed = question.discourse.entries, question.discourse.unanalysed
    if not unanalysed:
        return verdict
    names = word_names(question.premise, question.hypothesis, *question.background)
    lemmas = {name: entries[name].lemma for name in names if name in entries}
    for phrase, words in unanalysed.items():
        lemma = entries[phrase].lemma
        others = (other.split() for other in lemmas.values() if other not in (lemma, f"{lemma} of"))
        if phrase in lemmas and any(words.intersection(other) for other in others):
            # If the label is proved, the world that shows the premises to be consistent stays.
            is_neutral = {BOTH, ONLY_FIRST} <= verdict.possible.keys()
            possible = {case: build for case, build in verdict.possible.items() if case[0] and not is_neutral}
            left_open = verdict.open.union(verdict.possible.keys() - possible.keys())
            reason = f"the logic does not look inside {excerpt(lemma)}"
            return Verdict(possible, left_open, reason)
    return verdict
