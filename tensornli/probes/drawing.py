"""How well law pairs can be told from controls without logic. In a good probe, only by chance.

The sanity items, which need no law. A model that fails them has not understood the question.

Drawing a sample of a law's pairs, each with its control.
"""

from __future__ import annotations

import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count, cycle, islice, pairwise
from math import lcm
from typing import TypedDict

import numpy as np
from tqdm import tqdm

from tensornli.errors import DataWarning, InputError, plural
from tensornli.io.text import PathLike
from tensornli.io.tokeniser import tokens
from tensornli.logic.lexicon import Lexicon, read_lexicon
from tensornli.probes import proving
from tensornli.probes.probe import (
    CONTROL,
    EVERY_LAW,
    LAW,
    SANITY,
    Probe,
    ProbePair,
    fingerprint,
    require_room,
)
from tensornli.tasks.laws import LAWS, Form, Inference, forms_of
from tensornli.tasks.wordings import OWN_VOCABULARY, VOCABULARIES, WORDINGS, Vocabulary, vocabulary_named
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL

_FOLDS = 5
_NEGATIONS = {"not", "n't", "no", "never", "none", "nobody", "nothing", "fail", "fails", "false"}

Features = dict[str, float]


class ProbeBaselines(TypedDict):
    """The balanced accuracy of a cross-validated logistic regression, where chance is 0.5.

    Each is `None` for a probe with fewer than five sets, or five pairs of a kind.

    Attributes:
        hypothesis_only: On the words and the pairs of neighbouring words in the hypothesis.
        word_overlap: On the share of the hypothesis's words that the premise has too, and on each side's
            length and negations.
        phrase_overlap: On that share of its pairs of neighbouring words.
    """

    hypothesis_only: float | None
    word_overlap: float | None
    phrase_overlap: float | None


@lru_cache(maxsize=32)
def probe_baselines(pairs: tuple[ProbePair, ...]) -> ProbeBaselines:
    """Scores the baselines. A law pair and its control are always in the same fold."""
    pairs = tuple(sorted((pair for pair in pairs if pair.kind != SANITY), key=lambda pair: pair.id))
    return ProbeBaselines(
        hypothesis_only=_cross_validate(pairs, _hypothesis_features),
        word_overlap=_cross_validate(pairs, _overlap_features),
        phrase_overlap=_cross_validate(pairs, _phrase_features),
    )


def look_alike(first: ProbePair, second: ProbePair) -> bool:
    """Says whether two pairs match in length, in the share of words in common, and in negations."""
    return _overlap_features(first) == _overlap_features(second)


def _hypothesis_features(pair: ProbePair) -> Features:
    words = tokens(pair.hypothesis.lower())
    return dict.fromkeys([*words, *map(" ".join, pairwise(words))], 1.0)


def _overlap_features(pair: ProbePair) -> Features:
    premise, hypothesis = tokens(pair.premise.lower()), tokens(pair.hypothesis.lower())
    return {
        "words": len(set(hypothesis) & set(premise)) / max(len(set(hypothesis)), 1),
        "premise length": len(premise),
        "hypothesis length": len(hypothesis),
        "premise negations": sum(word in _NEGATIONS for word in premise),
        "hypothesis negations": sum(word in _NEGATIONS for word in hypothesis),
    }


def _phrase_features(pair: ProbePair) -> Features:
    premise, hypothesis = (set(pairwise(tokens(each.lower()))) for each in (pair.premise, pair.hypothesis))
    return {"phrases": len(hypothesis & premise) / max(len(hypothesis), 1)}


def _cross_validate(pairs: Sequence[ProbePair], features: Callable[[ProbePair], Features]) -> float | None:
    # scikit-learn is slow to load.
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
    from sklearn.preprocessing import scale

    is_law = np.array([pair.kind == LAW for pair in pairs])
    sets = np.array([pair.set or pair.id for pair in pairs])
    if min(len(set(sets[is_law])), len(set(sets[~is_law]))) < _FOLDS:
        return None
    table = scale(DictVectorizer().fit_transform(map(features, pairs)), with_mean=False)
    regression = LogisticRegression(class_weight="balanced", max_iter=1000)
    guesses = cross_val_predict(regression, table, is_law, groups=sets, cv=StratifiedGroupKFold(_FOLDS))
    return float(balanced_accuracy_score(is_law, guesses))


SANITY_ITEMS = 24  # Half are entailments, so no constant answer gets more than half right.

_MOST_SANITY_DRAWS = 200
# For each label: a pattern, a premise and a hypothesis.
_FORMS = {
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


def draw_sanity(vocabulary: Vocabulary, seed: int, accepts: Callable[[str], bool]) -> list[ProbePair]:
    """Draws equally many items of each label, as far as the words allow."""
    rng = random.Random(f"{SANITY} {seed}")
    sides = (_items(label, forms, vocabulary, rng, accepts) for label, forms in _FORMS.items())
    return sorted(pair for both in islice(zip(*sides, strict=False), SANITY_ITEMS // 2) for pair in both)


def _items(
    label: str,
    forms: Sequence[tuple[str, str, str]],
    vocabulary: Vocabulary,
    rng: random.Random,
    accepts: Callable[[str], bool],
) -> Iterator[ProbePair]:
    seen = set()
    for pattern, *sentences in islice(cycle(forms), _MOST_SANITY_DRAWS):
        form = Inference.of(sentences[:1], sentences[1])
        if not vocabulary.can_fill(form.slots):
            continue
        words = vocabulary.draw(form.slots, rng)
        premise, hypothesis = (WORDINGS["every"].write(x, words) for x in (*form.premises, form.hypothesis))
        name = fingerprint([premise, hypothesis, label])
        if name not in seen and accepts(f"{premise} {hypothesis}"):
            seen.add(name)
            if proving.holds_for_every_reader(label, premise, hypothesis, vocabulary):
                pair = ProbePair(name, premise, hypothesis, label, SANITY, SANITY, pattern=pattern)
                yield pair._replace(depth=form.depth, vocabulary=vocabulary.name)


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
