"""Drawing a probe in English: a law's forms get words and a wording, and every label is proved."""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice
from math import lcm

from tqdm import tqdm

from tensornli.errors import DataWarning, InputError, plural, unknown
from tensornli.io.jobs import job, map_all
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import Lexicon, read_lexicon
from tensornli.probes.probe import CONTROL, EVERY_LAW, LAW, SANITY, Probe, ProbePair, fingerprint
from tensornli.tasks.english import label_of, read_english
from tensornli.tasks.ladder import EVERY_LOGIC, PROBE_STEPS, Ladder, Steps
from tensornli.tasks.laws import LAWS, Form, Inference, forms_of
from tensornli.tasks.vocabularies import vocabularies
from tensornli.tasks.wordings import WORDINGS, WordList
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL

DEFAULT_PAIRS = 96  # For each law, or each rung of the ladder.
MAX_PAIRS = 20_000  # Proving one takes some milliseconds.
# A group of forms is given up for a vocabulary after so many draws, or so many failed proofs, in a row.
_MAX_DRAWS, _MAX_PROOFS = 600, 40

PairSet = tuple[ProbePair, ProbePair]  # A law pair and its control.


@dataclass(frozen=True)
class Sampling:
    """What decides a sample. `tensornli.probe` describes all but the last field."""

    seed: int = 0
    max_pairs: int | None = None
    vocabulary: str | None = None
    lexicon: Lexicon | None = None
    ladder: Ladder | None = None  # If any of its options was given.
    can_read: Callable[[str], bool] | None = None  # Whether the models know all the words of a text.

    @classmethod
    def of(
        cls,
        seed: int,
        max_pairs: int | None,
        vocabulary: str | None,
        lexicon: Lexicon | PathLike | None,
        steps: Steps | None,
        distractors: int | None,
        logic: str | None,
    ) -> Sampling:
        """Takes the arguments of `probe`, where the lexicon may be a file."""
        if lexicon is not None and not isinstance(lexicon, Lexicon):
            lexicon = read_lexicon(lexicon)
        ladder = None
        if any(each is not None for each in (steps, distractors, logic)):
            ladder = Ladder.up_to(
                PROBE_STEPS if steps is None else steps, distractors or 0, logic or EVERY_LOGIC
            )
        return cls(seed, max_pairs, vocabulary, lexicon, ladder)

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")
        if self.vocabulary is not None and self.vocabulary not in vocabularies():
            raise unknown("vocabulary", self.vocabulary, vocabularies())
        if self.vocabulary and self.lexicon:
            raise InputError(f"{self.lexicon.name} gives the words, so there is no vocabulary to choose")

    def word_lists(self) -> list[WordList]:
        if self.lexicon:
            return [WordList("lexicon", self.lexicon)]
        return [words for name, words in vocabularies().items() if self.vocabulary in (None, name)]

    def accepts(self, pair: ProbePair) -> bool:
        return self.can_read is None or self.can_read(f"{pair.premise} {pair.hypothesis}")


def check_max_pairs(max_pairs: int, laws: int) -> None:
    if max_pairs < 2 * laws:
        raise InputError(f"max_pairs must be at least {2 * laws}, for a pair and a control of each law")


def draw_probe(name: str, sampling: Sampling) -> Probe:
    """Draws equally many sets for one of `LAWS`, or for `all`. A larger sample begins with a smaller one."""
    laws = list(LAWS) if name == EVERY_LAW else [name]
    max_pairs = DEFAULT_PAIRS * len(laws) if sampling.max_pairs is None else sampling.max_pairs
    check_max_pairs(max_pairs, len(laws))
    if max_pairs > MAX_PAIRS:
        raise InputError(f"max_pairs must be at most {MAX_PAIRS:,}, not {max_pairs:,}")
    wanted, word_lists = max_pairs // (2 * len(laws)), sampling.word_lists()
    pairs, short = [], []
    for law, sets in zip(laws, _sets_of_laws(laws, wanted, sampling), strict=True):
        # In the order of their ids, no pair's place gives its label away.
        pairs += sorted(pair for each in sets for pair in each)
        if len(sets) < wanted:
            short.append(f"{plural(2 * len(sets), 'pair')} of {law}")
    source = word_lists[0].lexicon.name
    hint = '; a run also needs to know words such as "is" and "if"' if sampling.can_read else ""
    if not pairs:
        raise InputError(f"{source}: has too few unrelated nouns and verbs for any pair of {name}{hint}")
    if short:
        message = f"{source}: its words make only {', '.join(short)}, not {2 * wanted:,}{hint}"
        warnings.warn(message, DataWarning, stacklevel=2)
    return Probe(name, (*pairs, *draw_sanity_items(word_lists[0], sampling)))


def _sets_of_laws(laws: Sequence[str], wanted: int, sampling: Sampling) -> list[list[PairSet]]:
    """Each law has its own random numbers, so they can go to different cores. A model's words cannot."""
    words = sampling.vocabulary, sampling.lexicon and sampling.lexicon.content
    with nullcontext() if sampling.can_read else job("probe", laws, wanted, sampling.seed, words):
        sets, hidden = map_all(partial(_first_sets, wanted, sampling), laws), None if laws[1:] else True
        return list(tqdm(sets, "Proving", len(laws), unit="law", leave=False, disable=hidden))


def _first_sets(wanted: int, sampling: Sampling, law: str) -> list[PairSet]:
    return list(islice(_draw_sets(law, sampling.word_lists(), sampling), wanted))


def _draw_sets(law: str, word_lists: Sequence[WordList], sampling: Sampling) -> Iterator[PairSet]:
    """Lets the groups of forms and the word lists take turns, until no combination has a new set."""
    rng, forms = random.Random(f"{law} {sampling.seed}"), forms_of(law)
    patterns = list(dict.fromkeys(form.pattern for form in forms))
    rng.shuffle(patterns)
    # A group is a pattern's forms with a distractor, or those without. Each form keeps its number in the law.
    by_key: dict[tuple[int, bool], list[tuple[int, Form]]] = {}
    for number, form in enumerate(forms):
        by_key.setdefault((patterns.index(form.pattern), not form.has_distractor), []).append((number, form))
    groups = [by_key[key] for key in sorted(by_key)]
    seen: set[str] = set()
    exhausted: set[tuple[int, str]] = set()
    for turn in count():
        if len(exhausted) == len(groups) * len(word_lists):
            return
        # The shift lets every group meet every word list, even if their numbers have a common factor.
        shift = turn // lcm(len(groups), len(word_lists))
        group, words = turn % len(groups), word_lists[(turn + shift) % len(word_lists)]
        if (group, words.name) in exhausted:
            continue
        candidates = _candidates(law, groups[group], words, rng)
        unseen = (each for each in candidates if all(x.id not in seen and sampling.accepts(x) for x in each))
        for candidate in islice(unseen, _MAX_PROOFS):
            if all(holds_for_every_reader(pair, words) for pair in candidate):
                seen.update(pair.id for pair in candidate)
                yield candidate
                break
        else:
            exhausted.add((group, words.name))


def _candidates(
    law: str, forms: Sequence[tuple[int, Form]], words: WordList, rng: random.Random
) -> Iterator[PairSet]:
    forms = [(number, form) for number, form in forms if words.can_fill(form.slots)]
    for _ in range(_MAX_DRAWS if forms else 0):
        number, form = rng.choice(forms)
        valid, control = _fill(law, number, form, words, rng)
        # Even a matched form's pairs differ if a noun is singular in one and plural in the other.
        if form.is_matched and valid.surface_features() != control.surface_features():
            continue
        if not any(is_plausible(each, words) for each in {valid.hypothesis, control.hypothesis}):
            yield valid, control


def _fill(law: str, number: int, form: Form, words: WordList, rng: random.Random) -> PairSet:
    """Writes both pairs of a form with the same wording, words and order of premises."""
    wording = rng.choice(list(WORDINGS))
    lemmas, write = words.draw(form.slots, rng), WORDINGS[wording].write
    order = rng.sample(range(len(form.law.premises)), len(form.law.premises))

    def pair_of(inference: Inference, label: str, kind: str) -> ProbePair:
        premise = " ".join(write(inference.premises[place], lemmas) for place in order)
        hypothesis = write(inference.hypothesis, lemmas)
        pair = ProbePair(fingerprint(premise, hypothesis, label), premise, hypothesis, label, kind, law)
        return pair._replace(
            pattern=form.pattern,
            form="distractor" if form.has_distractor else "plain",
            depth=form.law.depth,
            vocabulary=words.name,
            template=f"{law} {number} {wording}",
        )

    valid, control = pair_of(form.law, ENTAILMENT, LAW), pair_of(form.control, NEUTRAL, CONTROL)
    its_set = fingerprint(valid.id, control.id)
    return valid._replace(set=its_set, rule=form.rule), control._replace(set=its_set)


# Readers differ on these conventions. A label must hold whichever way they take.
_WAYS_TO_READ = (
    {"restrictors": "none"},
    {"restrictors": "all"},
    {"restrictors": "none", "some": "exclusive"},
    {"restrictors": "all", "some": "exclusive"},
    {"restrictors": "none", "verb_negation": "narrow"},
)


def holds_for_every_reader(pair: ProbePair, words: WordList) -> bool:
    """Says whether a label is proved under every convention, and without the relations between the words.

    Knowing those relations must not change it either. Only an implausible hypothesis may go against them.
    """
    for conventions in _WAYS_TO_READ:
        read = read_english(pair.premise, pair.hypothesis, words.unrelated, **conventions)
        new_words = read.hypothesis_words.keys() - read.premise_words.keys()
        has_misread_word = new_words - words.lexicon.categories.keys()
        if len(read.meanings) != 1 or has_misread_word or label_of(read) != pair.label:
            return False
    if not any(words.lexicon.related_to(word) for word in read.words):
        return True
    believed = label_of(read_english(pair.premise, pair.hypothesis, words.lexicon))
    return believed == pair.label or (words.common_sense is not None and believed != ENTAILMENT)


def is_plausible(sentence: str, words: WordList) -> bool:
    """Says whether a word list has a world of common sense, in which the sentence is true."""
    if words.common_sense is None:
        return False
    readings = read_english(sentence, sentence, words.unrelated, restrictors="none").meanings
    return any(words.common_sense.holds(reading.question().hypothesis) for reading in readings)


_SANITY_ITEMS_PER_LABEL = 12  # So no constant answer gets more than half right.
_MAX_SANITY_DRAWS = 200
# For each label: a pattern, a premise and a hypothesis.
_SANITY_FORMS = {
    ENTAILMENT: (
        ("same sentence", "(P1 V1)", "(P1 V1)"),
        ("dropped adjective", "(P1 (be (A1 N1)))", "(P1 (be N1))"),
        ("same sentence", "((all N1) V1)", "((all N1) V1)"),
        ("dropped adjective", "((some (A1 N1)) V1)", "((some N1) V1)"),
    ),
    CONTRADICTION: (
        ("negation", "(P1 V1)", "(P1 (not V1))"),
        ("negation", "(P1 (not (be N1)))", "(P1 (be N1))"),
        ("negation", "((some N1) V1)", "((no N1) V1)"),
    ),
}


def draw_sanity_items(words: WordList, sampling: Sampling) -> list[ProbePair]:
    """Draws equally many items of each label, as far as the words allow."""
    rng, seen = random.Random(f"{SANITY} {sampling.seed}"), set()

    def items(label: str) -> Iterator[ProbePair]:
        for pattern, *sentences in islice(cycle(_SANITY_FORMS[label]), _MAX_SANITY_DRAWS):
            form = Inference.of(*sentences)
            if not words.can_fill(form.slots):
                continue
            lemmas = words.draw(form.slots, rng)
            premise, hypothesis = (WORDINGS["every"].write(each, lemmas) for each in form.sentences)
            pair = ProbePair(fingerprint(premise, hypothesis, label), premise, hypothesis, label, SANITY)
            if pair.id not in seen and sampling.accepts(pair) and holds_for_every_reader(pair, words):
                seen.add(pair.id)
                yield pair._replace(law=SANITY, pattern=pattern, depth=form.depth, vocabulary=words.name)

    one_of_each = zip(*map(items, _SANITY_FORMS), strict=False)
    return sorted(pair for both in islice(one_of_each, _SANITY_ITEMS_PER_LABEL) for pair in both)
