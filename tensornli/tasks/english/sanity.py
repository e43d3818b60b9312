"""The sanity items, which need no law. A model that fails them has not understood the question."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import cycle, islice

from tensornli.logic.verdict import CONTRADICTION, ENTAILMENT
from tensornli.tasks.english import proving
from tensornli.tasks.english.forms import Inference
from tensornli.tasks.english.vocabularies import Vocabulary
from tensornli.tasks.english.wordings import WORDINGS
from tensornli.tasks.probes import SANITY, ProbePair, fingerprint

SANITY_ITEMS = 24  # Half are entailments, so no constant answer gets more than half right.

_MOST_DRAWS = 200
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
    for pattern, *sentences in islice(cycle(forms), _MOST_DRAWS):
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
