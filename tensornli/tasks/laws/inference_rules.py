"""Rules that draw one entailment from others. A pattern is the relation given, such as `given <`."""

import random
from collections.abc import Callable, Collection, Iterator
from itertools import islice

from tensornli.data.examples import Example
from tensornli.tasks.languages import Filling, Language
from tensornli.tasks.laws.building import labelled, make_probe
from tensornli.tasks.probes import Probe

_INFERENCES = 1000  # The most that a probe, or its control, has.
_STRICT_ENTAILMENTS = ("<", ">")

# An inference is its conclusion, and then the pairs that it was drawn from.
_Inference = tuple[Example, ...]


def contraposition(language: Language) -> Probe:
    """Tests that if P entails H, then not-H entails not-P. The determiners carry the negation."""
    return rule_probe(language, lambda p, h: (language.negation(h), language.negation(p)))


def converse(language: Language) -> Probe:
    """Tests that if P < H then H > P, and the other way round."""
    return rule_probe(language, lambda p, h: (h, p))


def transitivity(language: Language) -> Probe:
    """Tests that if P < Q and Q < R then P < R. In the control, Q > R and P # R."""
    rng, sentences = random.Random(0), language.sentences
    valid: dict[Example, _Inference] = {}
    control: dict[Example, str] = {}
    for first, middle, link in islice(_entailments(language, rng), 20 * _INFERENCES):
        for _ in range(8):
            last = language.neighbour(middle, rng)
            second_link = labelled(language, sentences[middle], sentences[last])
            if second_link.label not in _STRICT_ENTAILMENTS:
                continue
            ends = labelled(language, sentences[first], sentences[last])
            if second_link.label == link.label:
                # A chain can need Q's restrictor to be inhabited, which P and R alone do not assume.
                if ends.label == link.label and len(valid) < _INFERENCES:
                    valid[ends] = (ends, link, second_link)
            elif ends.label == "#" and len(control) < _INFERENCES:
                control[ends] = link.label
        if len(valid) == len(control) == _INFERENCES:
            break
    return _as_probe(valid.values(), control)


def rule_probe(language: Language, rule: Callable[[Filling, Filling], tuple[Filling, Filling]]) -> Probe:
    """Applies a rule to entailments and, as the control, to independent pairs near them.

    Args:
        language: Gives the sentences.
        rule: Takes the premise and hypothesis of an entailment, and gives those of the one that follows.

    Returns:
        The probe, with the entailments that the rule was applied to as `given`.
    """
    rng, sentences = random.Random(0), language.sentences

    def conclude(premise: Filling, hypothesis: Filling) -> Example:
        new_premise, new_hypothesis = rule(premise, hypothesis)
        return labelled(language, sentences[new_premise], sentences[new_hypothesis])

    inferences, control = [], {}
    for premise, hypothesis, given in islice(_entailments(language, rng), _INFERENCES):
        inferences.append((conclude(premise, hypothesis), given))
        for _ in range(20):
            near_miss = conclude(premise, language.neighbour(hypothesis, rng))
            if near_miss.label == "#":
                control[near_miss] = given.label
                break
    return _as_probe(inferences, control)


def _entailments(language: Language, rng: random.Random) -> Iterator[tuple[Filling, Filling, Example]]:
    """Yields distinct pairs of neighbouring sentences, of which one strictly entails the other."""
    seen = set()
    for _ in range(200 * _INFERENCES):
        premise = language.draw(rng)
        hypothesis = language.neighbour(premise, rng)
        example = labelled(language, language.sentences[premise], language.sentences[hypothesis])
        if example.label in _STRICT_ENTAILMENTS and example not in seen:
            seen.add(example)
            yield premise, hypothesis, example


def _as_probe(inferences: Collection[_Inference], control: dict[Example, str]) -> Probe:
    """`control` has, for each control pair, the relation of the entailment that it was made from."""
    return make_probe(
        [(f"given {first.label}", conclusion) for conclusion, first, *_ in inferences],
        [(f"given {relation}", each) for each, relation in control.items()],
        given=[each[1:] for each in inferences],
    )
