"""From candidate pairs to a probe: labelling them by the oracle, sampling them, and packing them.

Laws that two forms of sentence are equivalent. In the control, the two sides have different words.

Rules that draw one entailment from others. A pattern is the relation given, such as `given <`.

Monotonicity: whether replacing one word gives an entailment depends on the determiner over it.
"""

import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from tensornli.probes.probe import CONTROL, GIVEN, LAW, Probe, ProbePair
from tensornli.tasks.languages import ENTAILING, QUANTIFIERS, Filling, Language
from tensornli.trees.examples import NO_LABEL, Example
from tensornli.trees.tree import Tree, parse_tree

# A pattern is the name of the group that a pair is reported in.
Candidate = tuple[str, Tree, Tree]  # A pattern, a premise and a hypothesis.
PatternedExample = tuple[str, Example]


def labelled(language: Language, premise: Tree, hypothesis: Tree) -> Example:
    """Makes an example with its sound label, or with none if that is undecided."""
    return Example(language.oracle.relation(premise, hypothesis) or NO_LABEL, premise, hypothesis)


def pick(
    language: Language, candidates: Sequence[Candidate], labels: Collection[str]
) -> list[PatternedExample]:
    """Takes a fixed sample of the candidates whose sound label is one of `labels`, sorted by pattern."""
    shuffled = random.Random(0).sample(candidates, len(candidates))
    examples = (
        (pattern, labelled(language, premise, hypothesis)) for pattern, premise, hypothesis in shuffled
    )
    wanted = ((pattern, example) for pattern, example in examples if example.label in labels)
    return sorted(islice(wanted, language.most_pairs), key=lambda each: each[0])


def make_probe(
    pairs: Sequence[PatternedExample],
    control: Sequence[PatternedExample],
    given: Sequence[Sequence[Example]] = (),
    fixed: bool = False,
) -> Probe:
    """Packs examples, each with its pattern, into a `Probe`.

    Args:
        pairs: Pairs whose relation follows from the law.
        control: Pairs of the same form whose relation is `#`.
        given: For a rule of inference, the pairs that each of `pairs` was drawn from.
        fixed: Whether the pairs are a published test.
    """
    rows = [
        *((LAW, n, str(n) if given else "", *each) for n, each in enumerate(pairs, 1)),
        *((CONTROL, n, "", *each) for n, each in enumerate(control, 1)),
        *(
            (GIVEN, f"{n}.{place}", str(n), "", example)
            for n, examples in enumerate(given, 1)
            for place, example in enumerate(examples, 1)
        ),
    ]
    described = (
        ProbePair(f"{kind} {n}", str(x.premise), str(x.hypothesis), x.label, kind, "", its_set, pattern)
        for kind, n, its_set, pattern, x in rows
    )
    return Probe("", tuple(described), tuple(row[-1] for row in rows), frozenset([""] if fixed else []))


class Equivalence(NamedTuple):
    """Two bracketed templates with slots such as `NOUN`, and the pattern that their pairs are reported in."""

    pattern: str
    left: str
    right: str


def de_morgan(language: Language) -> Probe:
    """Builds eqs. 6.3 to 6.6 of Repplinger (2017): for the quantifier task, 160 pairs and 2,544 controls.

    A language with modifiers has the laws for those too, and a pattern for each shape of noun.
    """
    laws = _de_morgan_laws(language, "NOUN")
    if language.modified_nouns:
        nouns = (("plain", "NOUN"), *language.modified_nouns)
        laws = [
            law._replace(pattern=shape) for shape, noun in nouns for law in _de_morgan_laws(language, noun)
        ]
    return equivalence_probe(language, laws, fixed=language is QUANTIFIERS)


def de_morgan_negated(language: Language) -> Probe:
    """Builds the same laws about negated nouns."""
    return equivalence_probe(language, _de_morgan_laws(language, "( not NOUN )"))


def double_negation(language: Language) -> Probe:
    """Sets a noun or verb x against `( not ( not x ) )`, which no task has."""
    laws = []
    for determiner, (predicate, _) in product(language.opposites, language.predicates):
        sentence = f"( ( {determiner} NOUN ) {predicate} )"
        for slot in language.words:
            negated_twice = sentence.replace(slot, f"( not ( not {slot} ) )")
            laws.append(Equivalence(slot.lower(), sentence, negated_twice))
    return equivalence_probe(language, laws)


def equivalence_probe(language: Language, laws: Iterable[Equivalence], fixed: bool = False) -> Probe:
    """Fills each law, in both orders, with the same words on both sides and, as the control, with others.

    Args:
        language: Gives the words for the slots.
        laws: The equivalences to test.
        fixed: Whether the pairs are a published test.

    Returns:
        The probe. It has only pairs that the oracle finds to be `=`, and controls that it finds to be `#`.
    """
    wordings = list(language.wordings())
    forms = []  # A pattern, with its premise and its hypothesis in each wording.
    for law in laws:
        templates = (parse_tree(text).substitute(language.spelling) for text in (law.left, law.right))
        left, right = ([template.substitute(wording) for wording in wordings] for template in templates)
        forms += [(law.pattern, left, right), (law.pattern, right, left)]
    same_words = [
        (pattern, premise, hypothesis)
        for pattern, premises, hypotheses in forms
        for premise, hypothesis in zip(premises, hypotheses, strict=True)
    ]

    # The combinations of a form and two wordings are too many to list, so their numbers are sampled.
    combinations = len(forms) * len(wordings) ** 2
    any_words = []
    for number in sorted(
        random.Random(0).sample(range(combinations), min(combinations, 4 * language.most_pairs))
    ):
        both_wordings, form = divmod(number, len(forms))
        first, second = divmod(both_wordings, len(wordings))
        pattern, premises, hypotheses = forms[form]
        any_words.append((pattern, premises[first], hypotheses[second]))
    return make_probe(pick(language, same_words, ["="]), pick(language, any_words, ["#"]), fixed=fixed)


def _de_morgan_laws(language: Language, noun: str) -> list[Equivalence]:
    laws = []
    for plain, negated in language.predicates:
        laws += [
            Equivalence("6.3", f"( ( all {noun} ) {plain} )", f"( ( no {noun} ) {negated} )"),
            Equivalence("6.4", f"( ( all {noun} ) {negated} )", f"( ( no {noun} ) {plain} )"),
            Equivalence("6.5", f"( ( some {noun} ) {plain} )", f"( ( not_all {noun} ) {negated} )"),
            Equivalence("6.6", f"( ( some {noun} ) {negated} )", f"( ( not_all {noun} ) {plain} )"),
        ]
    return laws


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
