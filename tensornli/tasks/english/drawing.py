"""Drawing a sample of a law's pairs, each with its control."""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count, islice
from math import lcm

from tqdm import tqdm

from tensornli.base.errors import DataWarning, InputError
from tensornli.base.files import PathLike
from tensornli.base.wording import plural
from tensornli.logic.lexicon import Lexicon, read_lexicon
from tensornli.logic.verdict import ENTAILMENT, NEUTRAL
from tensornli.tasks.english import proving
from tensornli.tasks.english.baselines import look_alike
from tensornli.tasks.english.forms import Form, Inference, forms_of
from tensornli.tasks.english.sanity import draw_sanity
from tensornli.tasks.english.vocabularies import OWN_VOCABULARY, VOCABULARIES, Vocabulary, vocabulary_named
from tensornli.tasks.english.wordings import WORDINGS
from tensornli.tasks.law_table import EVERY_LAW, LAWS
from tensornli.tasks.probes import CONTROL, LAW, Probe, ProbePair, fingerprint, require_room

PAIRS_OF_A_LAW = 96  # Unless `max_pairs` says otherwise.
MOST_PAIRS = 20_000  # Proving one takes some hundredths of a second.

# A pattern is given up for a vocabulary after so many draws, or so many failed proofs, in a row.
_MOST_DRAWS, _MOST_PROOFS = 600, 40

PairSet = tuple[ProbePair, ProbePair]
Group = tuple[str, str]  # A pattern, and whether it is plain or has a distractor.


@dataclass(frozen=True)
class Sampling:
    """What decides a sample.

    Attributes:
        seed: Another seed gives other pairs.
        max_pairs: How many to draw, for all the laws together and with the controls. The sanity items come on
            top.
        vocabulary: One of `VOCABULARIES`. By default, they take turns.
        lexicon: The user's own words, in place of those.
        accepts: Says whether a model can read a text. Other sets are passed over.
    """

    seed: int = 0
    max_pairs: int | None = None
    vocabulary: str | None = None
    lexicon: Lexicon | None = None
    accepts: Callable[[str], bool] = field(default=bool)

    @classmethod
    def of(
        cls, seed: int, max_pairs: int | None, vocabulary: str | None, lexicon: Lexicon | PathLike | None
    ) -> Sampling:
        """Takes the arguments of `probe`, where the lexicon may be a file."""
        if lexicon is not None and not isinstance(lexicon, Lexicon):
            lexicon = read_lexicon(lexicon)
        return cls(seed, max_pairs, vocabulary, lexicon)

    def __post_init__(self) -> None:
        if self.seed < 0:
            raise InputError(f"seed must be 0 or more, not {self.seed}")
        if self.vocabulary is not None:
            vocabulary_named(self.vocabulary)
        if self.vocabulary and self.lexicon:
            raise InputError(f"{self.lexicon.name} gives the words, so there is no vocabulary to choose")

    def vocabularies(self) -> list[Vocabulary]:
        """Gives those to draw from."""
        if self.lexicon:
            return [Vocabulary(OWN_VOCABULARY, self.lexicon)]
        return [vocabulary_named(name) for name in ([self.vocabulary] if self.vocabulary else VOCABULARIES)]


def draw_probe(name: str, sampling: Sampling) -> Probe:
    """Draws equally many sets for one of `LAWS`, or for `all`. A larger sample begins with a smaller one."""
    laws = list(LAWS) if name == EVERY_LAW else [name]
    max_pairs = PAIRS_OF_A_LAW * len(laws) if sampling.max_pairs is None else sampling.max_pairs
    require_room(max_pairs, len(laws))
    if max_pairs > MOST_PAIRS:
        raise InputError(f"max_pairs must be at most {MOST_PAIRS:,}, not {max_pairs:,}")
    wanted, vocabularies = max_pairs // (2 * len(laws)), sampling.vocabularies()
    pairs: list[ProbePair] = []
    short = []
    for law in tqdm(laws, "Proving", unit="law", leave=False, disable=None if laws[1:] else True):
        sets = list(islice(_draw_sets(law, vocabularies, sampling), wanted))
        # In the order of their ids, no pair's place gives its label away.
        pairs += sorted(pair for each in sets for pair in each)
        if len(sets) < wanted:
            short.append(f"{plural(2 * len(sets), 'pair')} of {law}")
    source = vocabularies[0].lexicon.name
    unread = "" if sampling.accepts is bool else '; a run also needs to know words such as "is" and "if"'
    if not pairs:
        raise InputError(f"{source}: has too few unrelated nouns and verbs for any pair of {name}{unread}")
    if short:
        message = f"{source}: its words make only {', '.join(short)}, not {2 * wanted:,}{unread}"
        warnings.warn(message, DataWarning, stacklevel=2)
    return Probe(name, (*pairs, *draw_sanity(vocabularies[0], sampling.seed, sampling.accepts)))


def _draw_sets(law: str, vocabularies: Sequence[Vocabulary], sampling: Sampling) -> Iterator[PairSet]:
    """Lets the patterns and the vocabularies take turns, until none of their combinations has a new set."""
    rng = random.Random(f"{law} {sampling.seed}")
    names = list(dict.fromkeys(form.pattern for form in forms_of(law)))
    rng.shuffle(names)
    patterns = sorted(set(map(_group_of, forms_of(law))), key=lambda each: (names.index(each[0]), each[1]))
    seen: set[str] = set()
    exhausted: set[tuple[Group, str]] = set()
    for turn in count():
        if len(exhausted) == len(patterns) * len(vocabularies):
            return
        # The shift lets every pattern meet every vocabulary, even if their numbers have a common factor.
        shift = turn // lcm(len(patterns), len(vocabularies))
        pattern, vocabulary = patterns[turn % len(patterns)], vocabularies[(turn + shift) % len(vocabularies)]
        if (pattern, vocabulary.name) in exhausted:
            continue
        unseen = (
            candidate
            for candidate in _candidates(law, pattern, vocabulary, rng)
            if all(x.id not in seen and sampling.accepts(f"{x.premise} {x.hypothesis}") for x in candidate)
        )
        if found := next((x for x in islice(unseen, _MOST_PROOFS) if _is_proved(x, vocabulary)), None):
            seen.update(pair.id for pair in found)
            yield found
        else:
            exhausted.add((pattern, vocabulary.name))


def _group_of(form: Form) -> Group:
    return form.pattern, "distractor" if form.has_distractor else "plain"


def _candidates(law: str, pattern: Group, vocabulary: Vocabulary, rng: random.Random) -> Iterator[PairSet]:
    forms = [
        (number, form)
        for number, form in enumerate(forms_of(law))
        if _group_of(form) == pattern and vocabulary.can_fill(form.slots)
    ]
    for _ in range(_MOST_DRAWS if forms else 0):
        (number, form), wording = rng.choice(forms), rng.choice(list(WORDINGS))
        candidate = _fill(form, law, f"{law} {number} {wording}", wording, vocabulary, rng)
        hypotheses = dict.fromkeys(pair.hypothesis for pair in candidate)
        if vocabulary.common_sense and any(proving.is_plausible(each, vocabulary) for each in hypotheses):
            continue
        # A matched form's pairs differ where a noun is singular in one and plural in the other.
        if not form.is_matched or look_alike(*candidate):
            yield candidate


def _fill(
    form: Form, law: str, template: str, wording: str, vocabulary: Vocabulary, rng: random.Random
) -> PairSet:
    """Gives both pairs of a form the same words, and the same order of their premises."""
    words, write = vocabulary.draw(form.slots, rng), WORDINGS[wording].write
    order = rng.sample(range(len(form.law.premises)), len(form.law.premises))

    def pair_of(inference: Inference, label: str, kind: str, rule: str) -> ProbePair:
        premise = " ".join(write(inference.premises[place], words) for place in order)
        hypothesis = write(inference.hypothesis, words)
        pair = ProbePair(fingerprint([premise, hypothesis, label]), premise, hypothesis, label, kind, law)
        return pair._replace(
            pattern=form.pattern,
            form=_group_of(form)[1],
            depth=form.law.depth,
            vocabulary=vocabulary.name,
            template=template,
            rule=rule,
        )

    valid, control = (
        pair_of(form.law, ENTAILMENT, LAW, form.rule),
        pair_of(form.control, NEUTRAL, CONTROL, ""),
    )
    name = fingerprint([valid.id, control.id])
    return valid._replace(set=name), control._replace(set=name)


def _is_proved(candidate: PairSet, vocabulary: Vocabulary) -> bool:
    return all(
        proving.holds_for_every_reader(x.label, x.premise, x.hypothesis, vocabulary) for x in candidate
    )
