"""The De Morgan test (Repplinger 2017, section 6.3), and a control for it."""

from dataclasses import dataclass
from functools import cache
from itertools import product

from tensornli.data.examples import Dataset, Example
from tensornli.data.quantifiers import sentence_tree
from tensornli.logic.calculus import NOUNS, VERBS, Phrase, Sentence
from tensornli.logic.oracle import sound_label

# Each side's determiner, and whether its verb is negated. The keys are the thesis's equations.
DE_MORGAN = {
    "6.3": (("all", False), ("no", True)),
    "6.4": (("all", True), ("no", False)),
    "6.5": (("some", False), ("not_all", True)),
    "6.6": (("some", True), ("not_all", False)),
}


@dataclass(frozen=True)
class Probe:
    """Pairs that follow a law, pairs that only look as if they did, and the pattern of each of the first."""

    pairs: Dataset
    control: Dataset
    patterns: tuple[str, ...]


@cache
def de_morgan() -> Probe:
    """The 160 equivalent pairs, and the 2,544 of the same patterns whose words make them independent."""
    pairs, patterns, control = [], [], []
    for pattern, sides in DE_MORGAN.items():
        for order, *words in product((sides, sides[::-1]), product(NOUNS, VERBS), product(NOUNS, VERBS)):
            premise, hypothesis = (
                sentence_tree(Sentence(determiner, Phrase(noun), Phrase(verb, negated)))
                for (determiner, negated), (noun, verb) in zip(order, words, strict=True)
            )
            example = Example(sound_label(premise, hypothesis), premise, hypothesis)
            if words[0] == words[1]:
                pairs.append(example)
                patterns.append(pattern)
            elif example.label == "#":
                control.append(example)
    return Probe(Dataset(tuple(pairs), "de_morgan"), Dataset(tuple(control), "its control"), tuple(patterns))


PROBES = {"de_morgan": de_morgan}
