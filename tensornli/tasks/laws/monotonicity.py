"""Monotonicity: whether replacing one word gives an entailment depends on the determiner over it."""

from itertools import product

from tensornli.tasks.languages import Language
from tensornli.tasks.laws.building import make_probe, pick
from tensornli.tasks.probes import ENTAILING, Probe

# For the slot of each word: the slot of the determiner over it, and which argument the word is in.
_POSITIONS = {
    "NOUN": ("DETERMINER", "restrictor"),
    "VERB": ("DETERMINER", "scope"),
    "OBJECT": ("SECOND", "object"),
}


def monotonicity(language: Language) -> Probe:
    """Replaces one noun or verb, and keeps any `not` before it. A pattern is such as `most: restrictor`."""
    slots, sentences = list(language.slots), language.sentences
    candidates = []
    for filling, slot in product(sentences, language.words):
        determiner_slot, argument = _POSITIONS[slot]
        determiner = filling[slots.index(determiner_slot)]
        pattern = f"{' '.join(determiner.words)}: {argument}"
        at = slots.index(slot)
        for phrase in language.slots[slot]:
            if phrase != filling[at] and phrase.depth == filling[at].depth:
                changed = (*filling[:at], phrase, *filling[at + 1 :])
                candidates.append((pattern, sentences[filling], sentences[changed]))
    return make_probe(pick(language, candidates, ENTAILING), pick(language, candidates, ["#"]))
