"""The readings of an English inference, with one parse for each sentence, and their formulas."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial, reduce
from itertools import combinations, product
from math import prod
from typing import NamedTuple

from tensornli.errors import InputError
from tensornli.io.sentences import normalise_text, tokens
from tensornli.logic.conventions import GRANTS, OF_ENGLISH, Conventions
from tensornli.logic.english.discourse import SCOPE, Assumption, Context, Discourse, Meaning
from tensornli.logic.english.memo import Memo
from tensornli.logic.english.morphology import Entry, lemmas, lemmas_of
from tensornli.logic.english.parsing import MAX_READINGS, Phrase, parse
from tensornli.logic.english.semantics import interpret
from tensornli.logic.english.tagging import Token, Vocabulary, require_literal, split_sentences, tag
from tensornli.logic.formulas import Formula, Not, conjunction
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested import find_world
from tensornli.logic.relations import Case
from tensornli.logic.worlds import WorldBuilder
from tensornli.trees.tree import Tree

MAX_SENTENCES = 150  # On one side of an inference.
_MAX_NAMES = 120  # In an inference. Any two may name one thing.
_CACHED_SENTENCES = 1 << 13
_ONLY_FOR_PARSING = frozenset({"SINGULAR", "FINITE", "BASE"})
# With every assumption granted, no word hides inside a phrase that is left unanalysed.
_GRANTING_ALL = replace(OF_ENGLISH, grant=",".join(name for name in GRANTS if name != "generic"))

Words = tuple[str, ...]
_Choices = frozenset[tuple[str, str]]  # Each rule of a parse, with the word at which its last part begins.


class Parse:
    """One tree of one sentence. Equal sentences share it, and so the meanings that it has been given."""

    def __init__(self, tokens: tuple[Token, ...], phrase: Phrase) -> None:
        self.tokens, self.phrase = tokens, phrase
        self.meaning = {side: Memo(partial(interpret, tokens, phrase, side)) for side in (True, False)}
        self.words = {token.text.lower() for token in tokens}
        phrases = list(phrase.phrases())
        self.names = {tokens[each.start].text for each in phrases if each.rule == "name"}
        self.letters = {tokens[x.parts[-1]].text.upper() for x in phrases if x.rule.endswith("letter")}
        verbs = (tokens[each.start].text.lower() for each in phrases if each.rule == "transitive_verb")
        self.with_objects = {lemma for verb in verbs for lemma in lemmas(verb, "VERB")}

    @cached_property
    def tree(self) -> Tree:
        return self.phrase.tree(self.tokens)

    @cached_property
    def choices(self) -> _Choices:
        def first_word(part: Phrase | int | None) -> str:
            if part is None:
                return ""
            return self.tokens[part.start if isinstance(part, Phrase) else part].text.lower()

        return frozenset((each.rule, first_word(each.parts[-1])) for each in self.phrase.phrases())


class SentenceReading(NamedTuple):
    parse: Parse
    meaning: Meaning  # On its own, with every doubtful assumption.


class Question(NamedTuple):
    """An inference as formulas, under one choice of assumptions."""

    premises: tuple[Formula, ...]
    hypothesis: Formula
    background: tuple[Formula, ...]  # What is taken to be true of the things that they speak of.
    facts: list[Formula]  # What relates their words.
    discourse: Discourse

    def world(self, case: Case) -> WorldBuilder | None:
        """Looks for a world that gives the two sides these truth values. It may raise `TooHard`."""
        first = self.premises if case[0] else (Not(conjunction(*self.premises)),)
        second = self.hypothesis if case[1] else Not(self.hypothesis)
        return find_world((*first, second, *self.background), self.facts)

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
    conventions: Conventions
    _questions: dict[frozenset[Assumption], Question] = field(default_factory=dict, init=False)

    def question(self, flipped: Collection[Assumption] = ()) -> Question:
        """The formulas, with some doubtful assumptions made or some granted ones withdrawn."""
        key = frozenset(flipped)
        if key not in self._questions:
            self._questions[key] = self._question(Discourse(self.context, self.conventions, key))
        return self._questions[key]

    def granted(self) -> list[Assumption]:
        return [each for each, is_granted in self.question().discourse.met.items() if is_granted]

    def granted_beyond(self, rests_on: Collection[str]) -> set[Assumption]:
        """The granted assumptions that some sentences do not state, scopes apart."""
        withdrawn: set[Assumption] = set()
        while True:  # Withdrawing one may bring up another.
            granted = (x for x, is_granted in self.question(withdrawn).discourse.met.items() if is_granted)
            others = {each for each in granted if each.kind != SCOPE and each.sentence not in rests_on}
            if others <= withdrawn:
                return withdrawn
            withdrawn |= others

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
        check_time()
        for is_premise, side in ((True, self.premises), (False, self.hypothesis)):
            for each in side:
                discourse.meanings.append(each.parse.meaning[is_premise](discourse))
        count = len(self.premises)
        premises, hypothesis = discourse.meanings[:count], discourse.meanings[count:]
        # The premises assert what their definites presuppose. The hypothesis may presuppose only that.
        given = {formula: None for each in premises for formula in each.presupposed}
        shared = {formula: None for each in hypothesis for formula in each.presupposed if formula in given}
        background = {formula: None for each in discourse.meanings for formula in each.background}
        return Question(
            (*(each.formula for each in premises), *(each for each in given if each not in shared)),
            conjunction(*(each.formula for each in hypothesis)),
            tuple(background | shared),
            discourse.facts(),
            discourse,
        )


def read(premises: Words, hypothesis: Words, lexicon: Lexicon, conventions: Conventions) -> list[PairReading]:
    """Lists the readings of an inference, or raises `InputError` if a sentence is outside the fragment.

    An ambiguity that two sentences share is resolved alike in both.
    """
    return [PairReading(*each, conventions) for each in _read(premises, hypothesis, lexicon)]


@lru_cache(maxsize=1 << 11)
def _read(
    premises: Words, hypothesis: Words, lexicon: Lexicon
) -> list[tuple[tuple[SentenceReading, ...], tuple[SentenceReading, ...], Context]]:
    first, second = _parse_side("premise", premises, lexicon), _parse_side("hypothesis", hypothesis, lexicon)
    context = _context(
        [parse for side in (first, second) for each in side.values() for parse in each], lexicon
    )
    letters = {
        x for side in (first, second) for parses in side.values() for each in parses for x in each.letters
    }
    if clash := letters & context.names:
        raise InputError(f"{min(clash)!r} is a statement and a name; for 'P is false', write 'not P'")
    if len(context.names) > _MAX_NAMES:
        raise InputError(f"the sentences have more than {_MAX_NAMES} names")
    options = [
        _readings_of(parses, context, place, side is first)
        for side in (first, second)
        for place, parses in side.items()
    ]
    if prod(map(len, options)) > MAX_READINGS**2:
        raise InputError(f"the sentences have more than {MAX_READINGS**2:,} readings together")
    every = list(product(*options))
    open_choices = {number: _open_choices(each) for number, each in enumerate(options) if each[1:]}
    alike = [each for each in every if _choose_alike(each, open_choices)] or every
    if len(alike) > MAX_READINGS:
        raise InputError(f"the sentences have more than {MAX_READINGS} readings together")
    readings = []
    for sentences in alike:
        uses = frozenset().union(*(each.meaning.uses for each in sentences))
        readings.append((sentences[: len(first)], sentences[len(first) :], replace(context, uses=uses)))
    return readings


def read_sentence(words: Sequence[str], lexicon: Lexicon) -> list[SentenceReading]:
    """Lists the readings of one sentence that differ in meaning."""
    parses = _parses(_tagger(tuple(words))(Vocabulary(lexicon)))
    return _readings_of(parses, _context(parses, lexicon), "", is_premise=True)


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
    return read_sentence([words[0][0].upper() + words[0][1:], *words[1:]], lexicon)[0].parse.tree


def _parse_side(side: str, words: Words, lexicon: Lexicon) -> dict[str, tuple[Parse, ...]]:
    """The parses of each sentence, by what a message about it begins with."""
    sentences, vocabulary = sentences_of(words), Vocabulary(lexicon)
    if not 0 < len(sentences) <= MAX_SENTENCES:
        raise InputError(f"{side}: it has {len(sentences)} sentences, and must have 1 to {MAX_SENTENCES}")
    parsed = {}
    for number, sentence in enumerate(sentences, 1):
        place = f"{side} {number}: " if len(sentences) > 1 else f"{side}: "
        try:
            parsed[place] = _literal_parses(_tagger(sentence)(vocabulary))
        except InputError as error:
            raise InputError(f"{place}{error}") from None
    return parsed


sentences_of = lru_cache(maxsize=1 << 12)(split_sentences)


@lru_cache(maxsize=_CACHED_SENTENCES)
def _tagger(sentence: Words) -> Memo[Vocabulary, tuple[Token, ...]]:
    return Memo(partial(tag, sentence))


@lru_cache(maxsize=_CACHED_SENTENCES)
def _literal_parses(tagged: tuple[Token, ...]) -> tuple[Parse, ...]:
    require_literal(tagged)
    return _parses(tagged)


@lru_cache(maxsize=_CACHED_SENTENCES)
def _parses(tagged: tuple[Token, ...]) -> tuple[Parse, ...]:
    # A word that a lexicon declares loses these categories, and its sentence keeps its meanings.
    kept = tuple(each._replace(usual=each.usual - _ONLY_FOR_PARSING) for each in tagged)
    return tuple(_shared_parse(kept, phrase) for phrase in parse(tagged))


_shared_parse = lru_cache(maxsize=_CACHED_SENTENCES)(Parse)


def _context(parses: Sequence[Parse], lexicon: Lexicon) -> Context:
    names = frozenset().union(*(each.names for each in parses))
    words = lemmas_of(lexicon).union(*(each.words for each in parses))
    return Context(lexicon, names, words, frozenset().union(*(each.with_objects for each in parses)))


def _readings_of(
    parses: Sequence[Parse], context: Context, place: str, is_premise: bool
) -> list[SentenceReading]:
    readings: dict[object, SentenceReading] = {}
    errors = []
    for each in parses:
        try:
            meaning = each.meaning[is_premise](Discourse(context, _GRANTING_ALL))
        except InputError as error:
            errors.append(error)
            continue
        key = (meaning.formula, frozenset(meaning.uses)) if parses[1:] else None
        readings.setdefault(key, SentenceReading(each, meaning))
    if not readings:
        raise InputError(f"{place}{errors[0]}")
    return list(readings.values())


def _open_choices(readings: Sequence[SentenceReading]) -> _Choices:
    """Finds the choices that some readings of a sentence make, and others do not."""
    choices = [each.parse.choices for each in readings]
    return frozenset.union(*choices) - frozenset.intersection(*choices)


def _choose_alike(sentences: Sequence[SentenceReading], open_choices: dict[int, _Choices]) -> bool:
    """Whether no two sentences differ on a choice that is open to both."""
    check_time()
    made = ((sentences[number].parse.choices, choices) for number, choices in open_choices.items())
    return not any((one ^ other) & own & others for (one, own), (other, others) in combinations(made, 2))
