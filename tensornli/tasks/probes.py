"""Probes: pairs that follow from a logical law, each with a control of independent look-alikes.

The oracle labels every pair here, so a probe cannot claim what is not so.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, product

from tensornli.data.examples import Dataset, Example
from tensornli.logic.oracle import sound_label
from tensornli.tasks.languages import QUANTIFIERS, Filling, Language
from tensornli.trees.tree import Tree, parse_tree

ENTAILING = ("<", ">", "=")
_MOST_PAIRS = 3000  # Larger families are sampled.
_INFERENCES = 1000

Pair = tuple[Tree, Tree]


@dataclass(frozen=True)
class Probe:
    """Pairs, their control, and the name of each one's pattern.

    Attributes:
        given: For a rule of inference, a set for each of its premises, aligned with `pairs`.
        fixed: The pairs are a published test, to be scored whole even if some were trained on.
    """

    pairs: Dataset
    control: Dataset
    patterns: tuple[str, ...]
    control_patterns: tuple[str, ...]
    given: tuple[Dataset, ...] = ()
    fixed: bool = False


def de_morgan(language: Language = QUANTIFIERS, noun: str = "NOUN") -> Probe:
    """Eqs. 6.3 to 6.6 of Repplinger (2017): for the quantifier task, 160 pairs and 2,544 controls."""
    laws = []
    for plain, negated in language.predicates:
        sides = product((("all", "no"), ("some", "not_all")), ((plain, negated), (negated, plain)))
        for number, ((left, right), (first, second)) in enumerate(sides, 3):
            laws.append((f"6.{number}", f"( ( {left} {noun} ) {first} )", f"( ( {right} {noun} ) {second} )"))
    return _equivalences(language, laws, fixed=language is QUANTIFIERS and noun == "NOUN")


def de_morgan_negated(language: Language) -> Probe:
    """The same laws about negated nouns."""
    return de_morgan(language, "( not NOUN )")


def double_negation(language: Language) -> Probe:
    """A noun or a verb against `( not ( not` it `) )`, which no task has."""
    laws = []
    for determiner, (predicate, _) in product(language.opposites, language.predicates):
        sentence = f"( ( {determiner} NOUN ) {predicate} )"
        laws += [
            (slot.lower(), sentence, sentence.replace(slot, f"( not ( not {slot} ) )"))
            for slot in language.words
        ]
    return _equivalences(language, laws)


def monotonicity(language: Language) -> Probe:
    """One noun or verb changed. A pattern is the determiner over that word, and which argument it is in."""
    slots, sentences = list(language.slots), language.sentences
    governed = {
        "NOUN": ("DETERMINER", "restrictor"),
        "VERB": ("DETERMINER", "scope"),
        "OBJECT": ("SECOND", "object"),
    }
    candidates = []
    for filling, slot in product(sentences, language.words):
        at, (determiner, argument) = slots.index(slot), governed[slot]
        pattern = f"{' '.join(filling[slots.index(determiner)].words)}: {argument}"
        for phrase in language.slots[slot]:
            if phrase != filling[at] and phrase.depth == filling[at].depth:
                candidates.append(
                    (pattern, sentences[filling], sentences[(*filling[:at], phrase, *filling[at + 1 :])])
                )
    return _probe(_pick(candidates, ENTAILING), _pick(candidates, ("#",)))


def contraposition(language: Language) -> Probe:
    """If P entails H, then not-H entails not-P. The determiners carry the negation."""
    return _inferences(language, lambda p, h: (language.negation(h), language.negation(p)))


def converse(language: Language) -> Probe:
    """If P < H then H > P, and the other way round."""
    return _inferences(language, lambda p, h: (h, p))


def transitivity(language: Language) -> Probe:
    """If P < Q and Q < R then P < R. In the control Q's second link points the wrong way, and P # R."""
    chance, sentences = random.Random(0), language.sentences
    chains: dict[bool, dict[Pair, tuple[Example, ...]]] = {True: {}, False: {}}
    for first, middle, link in islice(_entailments(language, chance), 20 * _INFERENCES):
        for last in (language.neighbour(middle, chance) for _ in range(8)):
            second = _example(sentences[middle], sentences[last])
            if second.label in ("<", ">"):
                ends, valid = _example(sentences[first], sentences[last]), second.label == link.label
                # A chain can need Q's restrictor to be inhabited, which P and R alone do not assume.
                if ends.label == (link.label if valid else "#") and len(chains[valid]) < _INFERENCES:
                    chains[valid][ends.premise, ends.hypothesis] = (ends, link, second)
        if all(len(each) == _INFERENCES for each in chains.values()):
            break
    return _rule(chains[True].values(), [(link.label, ends) for ends, link, _ in chains[False].values()])


def _equivalences(language: Language, laws: list[tuple[str, str, str]], fixed: bool = False) -> Probe:
    """Each law in both orders: with the same words on both sides, and with different ones."""
    wordings, chance = list(language.wordings()), random.Random(0)
    sides = []
    for pattern, *templates in laws:
        trees = [parse_tree(template).substitute(language.spelling) for template in templates]
        left, right = ([tree.substitute(wording) for wording in wordings] for tree in trees)
        sides += [(pattern, left, right), (pattern, right, left)]
    same = [(pattern, *pair) for pattern, left, right in sides for pair in zip(left, right, strict=True)]
    every = range(len(sides) * len(wordings) ** 2)
    different = []
    for number in sorted(chance.sample(every, min(len(every), 4 * _MOST_PAIRS))):
        (pattern, left, right), words = (
            sides[number % len(sides)],
            divmod(number // len(sides), len(wordings)),
        )
        different.append((pattern, left[words[0]], right[words[1]]))
    return _probe(_pick(same, ("=",)), _pick(different, ("#",)), fixed=fixed)


def _inferences(language: Language, rule: Callable[[Filling, Filling], tuple[Filling, Filling]]) -> Probe:
    """A rule applied to entailments and, as the control, to independent pairs near them."""
    chance, sentences = random.Random(0), language.sentences

    def conclusion(premise: Filling, hypothesis: Filling) -> Example:
        return _example(*(sentences[each] for each in rule(premise, hypothesis)))

    items, control = [], {}
    for premise, hypothesis, given in islice(_entailments(language, chance), _INFERENCES):
        items.append((conclusion(premise, hypothesis), given))
        misses = (conclusion(premise, language.neighbour(hypothesis, chance)) for _ in range(20))
        if miss := next((each for each in misses if each.label == "#"), None):
            control[miss] = given.label
    return _rule(items, [(label, miss) for miss, label in control.items()])


def _entailments(language: Language, chance: random.Random) -> Iterator[tuple[Filling, Filling, Example]]:
    """Distinct pairs of neighbouring sentences, of which one strictly entails the other."""
    seen = set()
    for _ in range(200 * _INFERENCES):
        premise = language.draw(chance)
        hypothesis = language.neighbour(premise, chance)
        example = _example(language.sentences[premise], language.sentences[hypothesis])
        if example.label in ("<", ">") and example not in seen:
            seen.add(example)
            yield premise, hypothesis, example


def _rule(items: Iterable[tuple[Example, ...]], control: list[tuple[str, Example]]) -> Probe:
    """Each item is a conclusion, then what it was drawn from."""
    conclusions, *given = zip(*items, strict=True)
    pairs = [(f"given {first.label}", each) for each, first in zip(conclusions, given[0], strict=True)]
    return _probe(pairs, [(f"given {label}", each) for label, each in control], tuple(map(Dataset, given)))


def _example(premise: Tree, hypothesis: Tree) -> Example:
    return Example(sound_label(premise, hypothesis), premise, hypothesis)


def _pick(candidates: list[tuple[str, Tree, Tree]], labels: tuple[str, ...]) -> list[tuple[str, Example]]:
    """A fixed sample of the candidates that have one of these labels, in the order of their patterns."""
    shuffled = random.Random(0).sample(candidates, len(candidates))
    labelled = ((pattern, _example(*pair)) for pattern, *pair in shuffled)
    chosen = islice((item for item in labelled if item[1].label in labels), _MOST_PAIRS)
    return sorted(chosen, key=lambda item: item[0])


def _probe(
    pairs: list[tuple[str, Example]],
    control: list[tuple[str, Example]],
    given: tuple[Dataset, ...] = (),
    fixed: bool = False,
) -> Probe:
    (patterns, examples), (control_patterns, controls) = (
        zip(*each, strict=True) for each in (pairs, control)
    )
    return Probe(
        Dataset(examples, "the probe"),
        Dataset(controls, "the control"),
        patterns,
        control_patterns,
        given,
        fixed,
    )


PROBES: dict[str, Callable[[Language], Probe]] = {
    build.__name__: cache(build)
    for build in (
        de_morgan,
        de_morgan_negated,
        double_negation,
        contraposition,
        monotonicity,
        converse,
        transitivity,
    )
}
