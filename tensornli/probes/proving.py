"""Proving the label of an English pair, and explaining it."""

from __future__ import annotations

from functools import lru_cache

from tensornli.logic.conventions import Conventions
from tensornli.logic.english.readings import holds_in_every_scope
from tensornli.logic.lexicon import Lexicon, no_lexicon
from tensornli.logic.limits import time_limit
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import EnglishPair, countermodel
from tensornli.logic.relations import LABEL_CASES, agrees
from tensornli.probes.probe import ProbePair
from tensornli.tasks.wordings import Vocabulary
from tensornli.trees.examples import ENTAILMENT, NEUTRAL

# Readers differ on these. A label must hold whichever way they take.
_WAYS_TO_READ = (
    Conventions(restrictors="none"),
    Conventions(restrictors="all"),
    Conventions(restrictors="none", some="exclusive"),
    Conventions(restrictors="all", some="exclusive"),
    Conventions(restrictors="none", verb_negation="narrow"),
)


def read(premise: str, hypothesis: str, lexicon: Lexicon, way: Conventions = _WAYS_TO_READ[0]) -> EnglishPair:
    """Reads a pair. By default no noun is assumed to have a member."""
    return EnglishPair([premise], hypothesis, _oracle(lexicon, way))


def label_of(pair: EnglishPair) -> str | None:
    """Gives the three-way label, or `None` if the pair is undecided or has several readings."""
    return None if pair.readings else pair.decide(LABEL_CASES).label


def usual_label(premise: str, hypothesis: str, lexicon: Lexicon | None) -> str | None:
    """Gives the label under the default conventions. Without a lexicon, no word is related to another."""
    return label_of(read(premise, hypothesis, lexicon or no_lexicon(), Conventions()))


def label_on_every_reading(premise: str, hypothesis: str, lexicon: Lexicon) -> str | None:
    """Gives the label if it holds in every order of scopes, and whichever nouns are assumed to have members.

    A world in which all of them have one, and a proof that needs none to, will do for every reader.
    """
    inhabited = read(premise, hypothesis, lexicon, Conventions(restrictors="all"))
    label = label_of(inhabited)
    hardest = inhabited if label in (None, NEUTRAL) else read(premise, hypothesis, lexicon)
    if label is None or label_of(hardest) != label:
        return None
    with time_limit():
        return label if holds_in_every_scope(hardest.meanings[0], label) else None


def holds_for_every_reader(label: str, premise: str, hypothesis: str, vocabulary: Vocabulary) -> bool:
    """Says whether a label is proved under every convention, and without the relations between the words.

    Knowing those relations must not change it either. Only an implausible hypothesis may go against them.
    """
    for way in _WAYS_TO_READ:
        pair = read(premise, hypothesis, vocabulary.unrelated, way)
        new_words = pair.hypothesis_words.keys() - pair.premise_words.keys()
        if len(pair.meanings) != 1 or new_words - vocabulary.lexicon.categories.keys():  # A misread ending.
            return False
        if label_of(pair) != label:
            return False
    if not any(vocabulary.lexicon.related_to(word) for word in pair.words):
        return True
    believed = usual_label(premise, hypothesis, vocabulary.lexicon)
    return believed == label or (vocabulary.common_sense is not None and believed != ENTAILMENT)


def is_plausible(hypothesis: str, vocabulary: Vocabulary) -> bool:
    """Says whether a sentence is true in the vocabulary's world of common sense, which it must have."""
    assert vocabulary.common_sense is not None
    readings = read(hypothesis, hypothesis, vocabulary.unrelated).meanings
    return any(vocabulary.common_sense.holds(reading.question().hypothesis) for reading in readings)


def explain(pair: ProbePair) -> str:
    """Gives the proof of an entailment, or else a world that shows that it is none."""
    read_pair = read(pair.premise, pair.hypothesis, no_lexicon(), Conventions())
    verdict = read_pair.decide(LABEL_CASES)
    if not verdict.label or not agrees(pair.label, verdict.label):
        return f"{pair.rule} The logic does not confirm this label without knowing the words.".lstrip()
    if found := countermodel(verdict, ENTAILMENT, read_pair):
        return f"Here the premises are true and the hypothesis is false. {' '.join(found['world'])}"
    steps = [f"It follows from: {_needed_premises(pair)}", pair.rule, "The prover finds no countermodel."]
    return " ".join(filter(None, steps))


def _needed_premises(pair: ProbePair) -> str:
    """Drops each premise without which the hypothesis still follows."""
    kept = [f"{each.removesuffix('.')}." for each in pair.premise.split(". ")]
    for sentence in list(kept):
        others = [each for each in kept if each != sentence]
        if others and usual_label(" ".join(others), pair.hypothesis, None) == ENTAILMENT:
            kept = others
    return " ".join(kept)


@lru_cache(maxsize=64)
def _oracle(lexicon: Lexicon, conventions: Conventions) -> Oracle:
    return Oracle(lexicon, conventions=conventions, english=True)
