"""The form of a valid inference and of its control, before they have words.

A form's sentences are trees such as `((all N1) (not V1))`. The slots `N1`, `N2`, ... stand for nouns, `V1`
for a verb, `T1` for a transitive verb, `A1` for an adjective and `P1` for a person's name. `wordings` lists
the constructions.

The forms of the laws about negation, chains of entailments, conservativity and conditionals.

The forms of monotonicity: one noun is replaced under one, two or three operators.

The forms of the 24 valid syllogisms, each against invalid ones with the same words.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from math import prod
from pkgutil import resolve_name
from typing import NamedTuple

from tensornli.trees.tree import Tree, parse_tree

_SLOT = re.compile(r"[NVTPA][0-9]")
_NOT_OPERATORS = ("that", "be", "and", "there")


class Inference(NamedTuple):
    """Some premises and a hypothesis."""

    premises: tuple[Tree, ...]
    hypothesis: Tree

    @classmethod
    def of(cls, premises: Sequence[str], hypothesis: str) -> Inference:
        """Parses the bracketed sentences."""
        return cls(tuple(map(parse_tree, premises)), parse_tree(hypothesis))

    @property
    def slots(self) -> list[str]:
        """The slots that need a word, in alphabetical order."""
        words = {word for tree in (*self.premises, self.hypothesis) for word in tree.words}
        return sorted(filter(is_slot, words))

    @property
    def depth(self) -> int:
        """The most determiners, negations and conditionals that stand over one word."""
        return max(map(_operators_over_a_word, (*self.premises, self.hypothesis)))


class Form(NamedTuple):
    """One way to test a law.

    Attributes:
        pattern: The name of the group that it is reported in.
        law: An inference that is valid by the law.
        control: A look-alike that is neutral.
        rule: Why the first is valid, in a sentence.
        has_distractor: Whether it has a premise that the law does not need.
        is_matched: Whether the two have as many words, shared words and negations.
    """

    pattern: str
    law: Inference
    control: Inference
    rule: str
    has_distractor: bool = False
    is_matched: bool = True

    @property
    def slots(self) -> list[str]:
        """The slots of both inferences, in alphabetical order."""
        return sorted({*self.law.slots, *self.control.slots})


def is_slot(word: str) -> bool:
    """Says whether a leaf of a form stands for a content word."""
    return _SLOT.fullmatch(word) is not None


def plain_and_matched(
    pattern: str, valid: str, invalid: str, hypothesis: str, rule: str, invalid_alone: str = ""
) -> Iterator[Form]:
    """Makes two forms of a premise that entails the hypothesis, and one that does not. All are about `N1`.

    In the plain form each pair has its own premise alone, so the two differ in their words. In the other,
    both pairs get both premises, of which one is about another noun. Only the order of their words then tells
    them apart. `invalid_alone` replaces `invalid` in the plain form, where another is nearer to `valid`.

    Examples:
        >>> for form in plain_and_matched("", "((all N1) V1)", "((some N1) V1)", "((most N1) V1)", ""):
        ...     print(*form.law.premises, "|", *form.control.premises)
        ( ( all N1 ) V1 ) | ( ( some N1 ) V1 )
        ( ( all N1 ) V1 ) ( ( some N2 ) V1 ) | ( ( all N2 ) V1 ) ( ( some N1 ) V1 )
    """
    law, control = Inference.of([valid], hypothesis), Inference.of([invalid_alone or invalid], hypothesis)
    yield Form(pattern, law, control, rule, is_matched=False)
    law = Inference.of([valid, invalid.replace("N1", "N2")], hypothesis)
    control = Inference.of([valid.replace("N1", "N2"), invalid], hypothesis)
    yield Form(pattern, law, control, rule, has_distractor=True)


def with_reversal(pattern: str, facts: Sequence[str], stronger: str, weaker: str, rule: str) -> Form:
    """Makes a form in which, given some facts, one sentence entails another. The control goes backwards."""
    return Form(
        pattern, Inference.of([*facts, stronger], weaker), Inference.of([*facts, weaker], stronger), rule
    )


@cache
def forms_of(law: str) -> tuple[Form, ...]:
    """Lists the forms of one of `LAWS`."""
    return tuple(resolve_name(f"tensornli.tasks.{LAWS[law].forms}")())


def _operators_over_a_word(tree: Tree) -> int:
    """An operator that opens the left child, as a subject's determiner does, covers the right child too."""
    if not tree.children:
        return 0
    left, right = tree.children
    first = left.words[0]
    is_operator = not is_slot(first) and first not in _NOT_OPERATORS
    covers_the_right = is_operator and (
        not left.children or (first != "not" and not left.children[0].children)
    )
    return max(_operators_over_a_word(left), _operators_over_a_word(right) + covers_the_right)


# Eqs. 6.3 to 6.6 of Repplinger (2017), and what both sides say. A side is a determiner and a verb phrase.
_DE_MORGAN = {
    "6.3": (("all", "V1"), ("no", "(not V1)"), "that there is no exception"),
    "6.4": (("all", "(not V1)"), ("no", "V1"), "that there is no instance"),
    "6.5": (("some", "V1"), ("not_all", "(not V1)"), "that there is an instance"),
    "6.6": (("some", "(not V1)"), ("not_all", "V1"), "that there is an exception"),
}
# For each determiner, one that does not give the hypothesis in its place.
_LOOKALIKE = {"all": "some", "not_all": "some", "some": "lt_two", "no": "lt_two"}
# Likewise for the plain forms, where no second premise evens out the length.
_NEAREST = {"all": "most", "not_all": "most", "some": "lt_two", "no": "not_all"}

# Three sentences, each of which strictly entails the next.
_CHAINS = {
    "at least": ("((three N1) V1)", "((two N1) V1)", "((some N1) V1)"),
    "at most": ("((no N1) V1)", "((lt_two N1) V1)", "((lt_three N1) V1)"),
    "all, narrowed": (
        "((all N1) V1)",
        "((all (N1 (that V2))) V1)",
        "((all (N1 (that (V2 (and V3))))) V1)",
    ),
    "some, widened": (
        "((some (N1 (that (V2 (and V3))))) V1)",
        "((some (N1 (that V2))) V1)",
        "((some N1) V1)",
    ),
}

# An antecedent and a consequent, each beside its negation.
_CLAUSES = {
    "names": (("(P1 V1)", "(P1 (not V1))"), ("(P2 V2)", "(P2 (not V2))")),
    "negated antecedent": (("(P1 (not V1))", "(P1 V1)"), ("(P2 V2)", "(P2 (not V2))")),
    "negated consequent": (("(P1 V1)", "(P1 (not V1))"), ("(P2 (not V2))", "(P2 V2)")),
    "quantifiers": (("((some N1) V1)", "((no N1) V1)"), ("((all N2) V2)", "((not_all N2) V2)")),
}


def de_morgan(noun: str = "N1") -> Iterator[Form]:
    """Yields both directions of each law. The look-alike has another determiner."""
    for equation, (left, right, meaning) in _DE_MORGAN.items():
        for (determiner, verb), (other_determiner, other_verb) in ((left, right), (right, left)):
            yield from plain_and_matched(
                equation,
                valid=f"(({determiner} {noun}) {verb})",
                invalid=f"(({_LOOKALIKE[determiner]} {noun}) {verb})",
                hypothesis=f"(({other_determiner} {noun}) {other_verb})",
                rule=f"By De Morgan's laws, both sentences say {meaning}.",
                invalid_alone=f"(({_NEAREST[determiner]} {noun}) {verb})",
            )


def de_morgan_negated() -> Iterator[Form]:
    """Yields the same laws about negated nouns."""
    return de_morgan("(not N1)")


def double_negation() -> Iterator[Form]:
    """Yields both directions, for a verb, a relative clause and a whole sentence."""
    plain_twice_and_lookalike = [
        ("verb", "((some N1) V1)", "((some N1) (not (not V1)))", "((some N1) (not V1))"),
        (
            "relative clause",
            "((all (N1 (that V2))) V1)",
            "((all (N1 (that (not (not V2))))) V1)",
            "((all (N1 (that (not V2)))) V1)",
        ),
        ("sentence", "((all N1) V1)", "(not ((not_all N1) V1))", "(not ((all N1) (not V1)))"),
        ("sentence", "((some N1) V1)", "(not ((no N1) V1))", "(not ((all N1) V1))"),
    ]
    rule = "Two negations with nothing between them cancel."
    for pattern, plain, twice, lookalike in plain_twice_and_lookalike:
        yield from plain_and_matched(pattern, twice, lookalike, plain, rule)
        yield from plain_and_matched(pattern, plain, lookalike, twice, rule)


def converse() -> Iterator[Form]:
    """Yields strict entailments. In the control the entailment runs the other way."""
    for pattern, (strongest, middle, weakest) in _CHAINS.items():
        rule = "The hypothesis asks for less than the premise gives."
        yield from plain_and_matched(pattern, strongest, weakest, middle, rule)


def contraposition() -> Iterator[Form]:
    """Yields the denials of strict entailments, and the contrapositives of universals and conditionals."""
    rule = "If one thing implies another, the negation of the second implies that of the first."
    for strongest, middle, weakest in (_CHAINS["at least"], _CHAINS["at most"]):
        yield from plain_and_matched(
            "denials", f"(not {weakest})", f"(not {strongest})", f"(not {middle})", rule
        )

    universal, converted = "((all N1) (be N2))", "((all N2) (be N1))"
    contrapositive, inverse = "((all (not N2)) (be (not N1)))", "((all (not N1)) (be (not N2)))"
    yield _with_other_premise("universals", universal, converted, contrapositive, rule)
    yield _with_other_premise("universals", contrapositive, inverse, universal, rule)

    (first, not_first), (second, not_second) = _CLAUSES["names"]
    conditional, contrapositive = _if(first, second), _if(not_second, not_first)
    yield _with_other_premise("conditionals", conditional, _if(second, first), contrapositive, rule)
    yield _with_other_premise("conditionals", contrapositive, _if(not_first, not_second), conditional, rule)


def transitivity() -> Iterator[Form]:
    """Yields inferences of two steps."""
    facts = ["((all N1) (be N2))", "((all N2) (be N3))"]
    rule = "Two inclusions that share their middle term make one, and the hypothesis is monotone in the noun."
    for determiner in ("some", "not_all"):
        yield with_reversal("upward", facts, f"(({determiner} N1) V1)", f"(({determiner} N3) V1)", rule)
    for determiner in ("all", "no"):
        yield with_reversal("downward", facts, f"(({determiner} N3) V1)", f"(({determiner} N1) V1)", rule)

    first, middle, last = "(P1 V1)", "(P2 V2)", "(P1 V3)"
    yield Form(
        "conditionals",
        law=Inference.of([_if(first, middle), _if(middle, last)], _if(first, last)),
        control=Inference.of([_if(middle, first), _if(last, middle)], _if(first, last)),
        rule="The consequent of one conditional is the antecedent of the other.",
    )


def conservativity() -> Iterator[Form]:
    """Yields both directions of "Q As are Bs" against "Q As are As that are Bs"."""
    rule = "A determiner looks only at the things of its own noun, so naming that noun again changes nothing."
    for determiner in ("all", "most", "no", "some", "two", "lt_three"):
        plain, repeated = f"(({determiner} N1) V1)", f"(({determiner} N1) (be (N1 (that V1))))"
        lookalike = f"(({determiner} (N1 (that V2))) V1)"
        if determiner in ("some", "two"):  # Under these, a narrower noun would entail the hypothesis.
            lookalike = f"(({determiner} N1) (be (N1 (that V2))))"
        yield from plain_and_matched(determiner, repeated, lookalike, plain, rule)
        yield from plain_and_matched(determiner, plain, lookalike, repeated, rule)


def modus_ponens() -> Iterator[Form]:
    """Yields "if A then B; A; so B". The control affirms the consequent."""
    for pattern, ((first, _), (second, _)) in _CLAUSES.items():
        yield Form(
            pattern,
            law=Inference.of([_if(first, second), first], second),
            control=Inference.of([_if(second, first), first], second),
            rule="The antecedent holds, so the consequent does.",
        )


def modus_tollens() -> Iterator[Form]:
    """Yields "if A then B; not B; so not A". The control denies the antecedent."""
    for pattern, ((first, not_first), (second, not_second)) in _CLAUSES.items():
        yield Form(
            pattern,
            law=Inference.of([_if(first, second), not_second], not_first),
            control=Inference.of([_if(second, first), not_second], not_first),
            rule="The consequent is false, so the antecedent is.",
        )


def _if(antecedent: str, consequent: str) -> str:
    return f"((if {antecedent}) {consequent})"


def _with_other_premise(pattern: str, valid: str, invalid: str, hypothesis: str, rule: str) -> Form:
    return Form(pattern, Inference.of([valid], hypothesis), Inference.of([invalid], hypothesis), rule)


UP, DOWN = 1, -1
# Whether a wider noun (up) or a narrower one (down) keeps a sentence true.
_IN_RESTRICTOR = {"all": DOWN, "some": UP, "no": DOWN, "not_all": UP, "lt_three": DOWN, "two": UP}
_IN_SCOPE = {"all": UP, "some": UP, "no": DOWN, "not_all": DOWN, "most": UP, "lt_three": DOWN}
_NESTED = ("all", "some", "no")
_MOST_NEGATIVES = 2  # Nobody writes a sentence with more.


def monotonicity() -> Iterator[Form]:
    """Yields a form for each context. The premises state that every `N1` is an `N2`."""
    for context, directions in _contexts():
        if len(re.findall(r"\bnot?\b", context)) > _MOST_NEGATIVES:
            continue
        is_upward = prod(directions) == UP
        narrow, wide = context.replace("NOUN", "N1"), context.replace("NOUN", "N2")
        reversals = directions.count(DOWN)
        yield with_reversal(
            f"{'upward' if is_upward else 'downward'} under {len(directions)}",
            ["((all N1) (be N2))"],
            stronger=narrow if is_upward else wide,
            weaker=wide if is_upward else narrow,
            rule=f"Of the operators over the noun, {reversals} of {len(directions)} turn entailment round, "
            f"so a {'wider' if is_upward else 'narrower'} noun keeps the sentence true.",
        )


def _contexts() -> Iterator[tuple[str, list[int]]]:
    """Yields sentences with a gap for a `NOUN`, and the direction of each operator over the gap.

    Determiners are nested only through relative clauses, out of which no reader lets them take scope.
    """
    for determiner, direction in _IN_RESTRICTOR.items():
        yield f"(({determiner} NOUN) V1)", [direction]
    for determiner, direction in _IN_SCOPE.items():
        yield f"(({determiner} N3) (be NOUN))", [direction]
    for first in _NESTED:
        yield f"(not (({first} NOUN) V1))", [DOWN, _IN_RESTRICTOR[first]]
    for first, second in product(_NESTED, repeat=2):
        sentence = f"(({first} (N3 (that (T1 ({second} NOUN))))) V1)"
        directions = [_IN_RESTRICTOR[first], _IN_RESTRICTOR[second]]
        yield sentence, directions
        yield f"(not {sentence})", [DOWN, *directions]
        for third in _NESTED:
            deeper = sentence.replace("NOUN", f"(N4 (that (T2 ({third} NOUN))))")
            yield deeper, [*directions, _IN_RESTRICTOR[third]]


SUBJECT, MIDDLE, PREDICATE = "N1", "N2", "N3"

_SENTENCES = {
    "a": "((all {}) (be {}))",
    "e": "((no {}) (be {}))",
    "i": "((some {}) (be {}))",
    "o": "((some {}) (not (be {})))",
}
# The terms of the major and of the minor premise.
_FIGURES = {
    1: ((MIDDLE, PREDICATE), (SUBJECT, MIDDLE)),
    2: ((PREDICATE, MIDDLE), (SUBJECT, MIDDLE)),
    3: ((MIDDLE, PREDICATE), (MIDDLE, SUBJECT)),
    4: ((PREDICATE, MIDDLE), (MIDDLE, SUBJECT)),
}
# The three vowels of a mood's traditional name are its two premises and its conclusion.
_MOODS = {
    1: "Barbara Celarent Darii Ferio Barbari Celaront",
    2: "Cesare Camestres Festino Baroco Cesaro Camestros",
    3: "Datisi Disamis Ferison Bocardo Darapti Felapton",
    4: "Calemes Dimatis Fresison Calemos Fesapo Bamalip",
}
# These moods are valid only if a term has a member, so a premise says that it has.
_INHABITED = {
    **dict.fromkeys(("Barbari", "Celaront", "Cesaro", "Camestros", "Calemos"), SUBJECT),
    **dict.fromkeys(("Darapti", "Felapton", "Fesapo"), MIDDLE),
    "Bamalip": PREDICATE,
}


def syllogisms() -> Iterator[Form]:
    """Yields each mood with each invalid syllogism that has its sentences' kinds, in any figure."""
    moods = {(_vowels(name), figure): name for figure, names in _MOODS.items() for name in names.split()}
    for (vowels, figure), name in moods.items():
        major, minor, conclusion = tuple(vowels)
        existence = [f"(there {_INHABITED[name]})"] if name in _INHABITED else []
        law = _syllogism(vowels, figure, existence)
        rule = f"It is the valid syllogism {name}: {vowels.upper()} in figure {figure}."
        for other_vowels, other_figure in product(
            dict.fromkeys([vowels, minor + major + conclusion]), _FIGURES
        ):
            if (other_vowels, other_figure) not in moods:
                yield Form(name, law, _syllogism(other_vowels, other_figure, existence), rule)


def _vowels(name: str) -> str:
    return "".join(letter for letter in name if letter in _SENTENCES)


def _syllogism(vowels: str, figure: int, existence: list[str]) -> Inference:
    terms = (*_FIGURES[figure], (SUBJECT, PREDICATE))
    *premises, conclusion = (_SENTENCES[kind].format(*pair) for kind, pair in zip(vowels, terms, strict=True))
    return Inference.of([*premises, *existence], conclusion)


class Law(NamedTuple):
    """What a probe tests, and where its pairs come from. Each function is imported when it is first used.

    Attributes:
        about: What it tests, for the help.
        forms: The function, under `tensornli.tasks`, that yields its forms in English.
        trees: The one that builds it as trees from a `Language`, if there is one.
    """

    about: str
    forms: str
    trees: str = ""


LAWS = {
    "de_morgan": Law("all ski = none fails to", "laws:de_morgan", "tree_laws:de_morgan"),
    "de_morgan_negated": Law("with negated nouns", "laws:de_morgan_negated", "tree_laws:de_morgan_negated"),
    "double_negation": Law("two negations cancel", "laws:double_negation", "tree_laws:double_negation"),
    "contraposition": Law(
        "if P gives H, not H gives not P",
        "laws:contraposition",
        "tree_laws:contraposition",
    ),
    "monotonicity": Law("a wider or narrower word", "laws:monotonicity", "tree_laws:monotonicity"),
    "converse": Law(
        "a strict entailment runs one way, as from at least three to at least two; no conversion of terms",
        "laws:converse",
        "tree_laws:converse",
    ),
    "transitivity": Law("two entailments in a row", "laws:transitivity", "tree_laws:transitivity"),
    "syllogisms": Law("the 24 valid moods", "laws:syllogisms"),
    "conservativity": Law("most poets ski = most poets are poets who ski", "laws:conservativity"),
    "modus_ponens": Law("against affirming the consequent", "laws:modus_ponens"),
    "modus_tollens": Law("against denying the antecedent", "laws:modus_tollens"),
}


TREE_LAWS = {name: law for name, law in LAWS.items() if law.trees}
