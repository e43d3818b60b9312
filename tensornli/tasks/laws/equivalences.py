"""Laws that two forms of sentence are equivalent. In the control, the two sides have different words."""

import random
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from tensornli.tasks.languages import QUANTIFIERS, Language
from tensornli.tasks.laws.building import make_probe, pick
from tensornli.tasks.probes import Probe
from tensornli.trees.tree import parse_tree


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
