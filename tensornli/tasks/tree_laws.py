"""The pairs that test each law as trees, in the sentences of a `Language`. The oracle labels every pair."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from tensornli.tasks.languages import ENTAILING, QUANTIFIERS, Filling, Language
from tensornli.trees.examples import NO_LABEL, Example
from tensornli.trees.tree import Tree, parse_tree

# Each of these begins with its pattern: the name of the group that it is reported in.
Candidate = tuple[str, Tree, Tree]  # With a premise and a hypothesis.
Equivalence = tuple[str, str, str]  # With two bracketed templates, which have slots such as `NOUN`.
PatternedExample = tuple[str, Example]

_MAX_INFERENCES = 1000  # For a rule of inference, and as many for its control.
_STRICT_ENTAILMENTS = ("<", ">")
# For the slot of each word: the slot of the determiner over it, and which argument the word is in.
_POSITIONS = {
    "NOUN": ("DETERMINER", "restrictor"),
    "VERB": ("DETERMINER", "scope"),
    "OBJECT": ("SECOND", "object"),
}


class LawPairs(NamedTuple):
    """Pairs whose relation follows from a law, and look-alikes whose relation is `#`."""

    law: Sequence[PatternedExample]
    control: Sequence[PatternedExample]
    given: Sequence[Sequence[Example]] = ()  # For a rule of inference: what each law pair follows from.
    is_published: bool = False  # A published test is scored whole, even if some pairs were trained on.


def pick(
    language: Language, candidates: Sequence[Candidate], labels: Collection[str]
) -> list[PatternedExample]:
    """Takes a fixed sample of the candidates whose sound label is one of `labels`, sorted by pattern."""
    shuffled = random.Random(0).sample(candidates, len(candidates))
    examples = ((pattern, _labelled(language, *pair)) for pattern, *pair in shuffled)
    wanted = ((pattern, example) for pattern, example in examples if example.label in labels)
    return sorted(islice(wanted, language.max_pairs), key=lambda each: each[0])


def _labelled(language: Language, premise: Tree, hypothesis: Tree) -> Example:
    return Example(language.oracle.relation(premise, hypothesis) or NO_LABEL, premise, hypothesis)


def de_morgan(language: Language) -> LawPairs:
    """Builds eqs. 6.3 to 6.6 of Repplinger (2017): for the quantifier task, 160 pairs and 2,544 controls.

    A language with modifiers has the laws for those too, and a pattern for each shape of noun.
    """
    if not language.modified_nouns:
        pairs = equivalence_pairs(language, _de_morgan_laws(language, "NOUN"))
        return pairs._replace(is_published=language is QUANTIFIERS)
    laws = []
    for shape, noun in (("plain", "NOUN"), *language.modified_nouns):
        laws += [(shape, left, right) for _, left, right in _de_morgan_laws(language, noun)]
    return equivalence_pairs(language, laws)


def de_morgan_negated(language: Language) -> LawPairs:
    return equivalence_pairs(language, _de_morgan_laws(language, "( not NOUN )"))


def _de_morgan_laws(language: Language, noun: str) -> Iterator[Equivalence]:
    for plain, negated in language.predicates:
        yield "6.3", f"( ( all {noun} ) {plain} )", f"( ( no {noun} ) {negated} )"
        yield "6.4", f"( ( all {noun} ) {negated} )", f"( ( no {noun} ) {plain} )"
        yield "6.5", f"( ( some {noun} ) {plain} )", f"( ( not_all {noun} ) {negated} )"
        yield "6.6", f"( ( some {noun} ) {negated} )", f"( ( not_all {noun} ) {plain} )"


def double_negation(language: Language) -> LawPairs:
    """Sets a noun or verb x against `( not ( not x ) )`, which no task has."""
    laws = []
    for determiner, (predicate, _), slot in product(language.opposites, language.predicates, language.words):
        sentence = f"( ( {determiner} NOUN ) {predicate} )"
        laws.append((slot.lower(), sentence, sentence.replace(slot, f"( not ( not {slot} ) )")))
    return equivalence_pairs(language, laws)


def equivalence_pairs(language: Language, laws: Iterable[Equivalence]) -> LawPairs:
    """Fills each law, in both orders, with the same words on both sides and, as the control, with others."""
    choices = product(*(map(Tree.leaf, words) for words in language.words.values()))
    wordings = [dict(zip(language.words, words, strict=True)) for words in choices]
    forms = []  # A pattern, with its premise and its hypothesis in each wording.
    for pattern, *sides in laws:
        templates = (parse_tree(side).substitute(language.spelling) for side in sides)
        left, right = ([template.substitute(wording) for wording in wordings] for template in templates)
        forms += [(pattern, left, right), (pattern, right, left)]
    same_words = [
        (pattern, premise, hypothesis)
        for pattern, premises, hypotheses in forms
        for premise, hypothesis in zip(premises, hypotheses, strict=True)
    ]

    # The combinations of a form and two wordings are too many to list, so their numbers are sampled.
    total, any_words = len(forms) * len(wordings) ** 2, []
    for number in sorted(random.Random(0).sample(range(total), min(total, 4 * language.max_pairs))):
        both_wordings, form = divmod(number, len(forms))
        first, second = divmod(both_wordings, len(wordings))
        pattern, premises, hypotheses = forms[form]
        any_words.append((pattern, premises[first], hypotheses[second]))
    return LawPairs(pick(language, same_words, ["="]), pick(language, any_words, ["#"]))


def monotonicity(language: Language) -> LawPairs:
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
    return LawPairs(pick(language, candidates, ENTAILING), pick(language, candidates, ["#"]))


def contraposition(language: Language) -> LawPairs:
    """Tests that if P entails H, then not-H entails not-P. The determiners carry the negation."""
    return rule_pairs(language, lambda p, h: (language.negation(h), language.negation(p)))


def converse(language: Language) -> LawPairs:
    """Tests that if P < H then H > P, and the other way round."""
    return rule_pairs(language, lambda p, h: (h, p))


def rule_pairs(language: Language, rule: Callable[[Filling, Filling], tuple[Filling, Filling]]) -> LawPairs:
    """Applies a rule, from a pair to the pair that follows, to entailments and to independent neighbours."""
    rng = random.Random(0)
    conclusions, control = {}, {}
    for premise, hypothesis, given in islice(_entailments(language, rng), _MAX_INFERENCES):
        conclusions[_example(language, *rule(premise, hypothesis))] = [given]
        for _ in range(20):
            near_miss = _example(language, *rule(premise, language.neighbour(hypothesis, rng)))
            if near_miss.label == "#":
                control[near_miss] = [given]
                break
    return _by_given_relation(conclusions, control)


def transitivity(language: Language) -> LawPairs:
    """Tests that if P < Q and Q < R then P < R. In the control, Q > R and P # R."""
    rng = random.Random(0)
    conclusions: dict[Example, list[Example]] = {}
    control: dict[Example, list[Example]] = {}
    for first, middle, link in islice(_entailments(language, rng), 20 * _MAX_INFERENCES):
        for _ in range(8):
            last = language.neighbour(middle, rng)
            second_link = _example(language, middle, last)
            if second_link.label not in _STRICT_ENTAILMENTS:
                continue
            ends = _example(language, first, last)
            # A chain can need Q's restrictor to be inhabited, which P and R alone do not assume.
            found, expected = (conclusions, link.label) if second_link.label == link.label else (control, "#")
            if ends.label == expected and len(found) < _MAX_INFERENCES:
                found[ends] = [link, second_link]
        if len(conclusions) == len(control) == _MAX_INFERENCES:
            break
    return _by_given_relation(conclusions, control)


def _example(language: Language, premise: Filling, hypothesis: Filling) -> Example:
    return _labelled(language, language.sentences[premise], language.sentences[hypothesis])


def _entailments(language: Language, rng: random.Random) -> Iterator[tuple[Filling, Filling, Example]]:
    """Yields distinct pairs of neighbouring sentences, of which one strictly entails the other."""
    seen = set()
    for _ in range(200 * _MAX_INFERENCES):
        premise = language.draw(rng)
        hypothesis = language.neighbour(premise, rng)
        example = _example(language, premise, hypothesis)
        if example.label in _STRICT_ENTAILMENTS and example not in seen:
            seen.add(example)
            yield premise, hypothesis, example


def _by_given_relation(
    conclusions: Mapping[Example, list[Example]], control: Mapping[Example, list[Example]]
) -> LawPairs:
    """Each mapping has the entailments that a pair was made from. The first names its pattern."""
    return LawPairs(
        law=[(f"given {given[0].label}", pair) for pair, given in conclusions.items()],
        control=[(f"given {given[0].label}", pair) for pair, given in control.items()],
        given=list(conclusions.values()),
    )
