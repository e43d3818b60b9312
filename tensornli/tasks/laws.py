"""The logical laws that have a probe, and their forms: a valid inference with its control, before words.

A form's sentences are trees such as `((all N1) (not V1))`. The slots `N1`, `N2`, ... stand for nouns, `V1`
for a verb, `T1` for a transitive verb, `A1` for an adjective and `P1` for a person's name. `wordings` lists
the constructions. A new law is a function that yields forms, and a line in `LAWS`.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

from tensornli.tasks import tree_laws
from tensornli.tasks.languages import Language
from tensornli.trees.tree import Tree, parse_tree

_SLOT = re.compile(r"[NVTPA][0-9]")
_NOT_OPERATORS = ("that", "be", "and", "there")


def is_slot(word: str) -> bool:
    """Says whether a leaf of a form stands for a content word."""
    return _SLOT.fullmatch(word) is not None


class Inference(NamedTuple):
    """Some premises and a hypothesis."""

    premises: tuple[Tree, ...]
    hypothesis: Tree

    @classmethod
    def of(cls, *sentences: str) -> Inference:
        """Parses bracketed sentences. The last is the hypothesis."""
        *premises, hypothesis = map(parse_tree, sentences)
        return cls(tuple(premises), hypothesis)

    @property
    def sentences(self) -> tuple[Tree, ...]:
        return (*self.premises, self.hypothesis)

    @property
    def slots(self) -> list[str]:
        """The slots that need a word, in alphabetical order."""
        return sorted({word for tree in self.sentences for word in tree.words if is_slot(word)})

    @property
    def depth(self) -> int:
        """The largest number of determiners, negations and conditionals with scope over one word."""
        return max(map(_operator_depth, self.sentences))


def _operator_depth(tree: Tree) -> int:
    """An operator that opens the left child, as a subject's determiner does, covers the right child too."""
    if not tree.children:
        return 0
    left, right = tree.children
    first = left.words[0]
    is_operator = not is_slot(first) and first not in _NOT_OPERATORS
    covers_right = is_operator and (not left.children or (first != "not" and not left.children[0].children))
    return max(_operator_depth(left), _operator_depth(right) + covers_right)


class Form(NamedTuple):
    """One way to test a law."""

    pattern: str  # The group that it is reported in.
    law: Inference  # Valid by the law.
    control: Inference  # A look-alike that is neutral.
    rule: str  # Why the first is valid, in a sentence.
    has_distractor: bool = False  # Whether it has a premise that the law does not need.
    is_matched: bool = True  # Whether the two have equally many words, shared words and negations.

    @property
    def slots(self) -> list[str]:
        return sorted({*self.law.slots, *self.control.slots})


def with_lookalike(pattern: str, valid: str, invalid: str, *shared: str, rule: str) -> Form:
    """Makes a form whose control has `invalid` as its first premise. `shared` ends with the hypothesis."""
    return Form(pattern, Inference.of(valid, *shared), Inference.of(invalid, *shared), rule)


def with_reversal(pattern: str, facts: Sequence[str], stronger: str, weaker: str, rule: str) -> Form:
    """Makes a form in which, given some facts, one sentence entails another. The control goes backwards."""
    return Form(pattern, Inference.of(*facts, stronger, weaker), Inference.of(*facts, weaker, stronger), rule)


def plain_and_matched(
    pattern: str, valid: str, invalid: str, hypothesis: str, rule: str, invalid_alone: str = ""
) -> Iterator[Form]:
    """Makes two forms from a premise that entails the hypothesis, and one that does not. All are about `N1`.

    In the plain form each pair has its own premise alone, so the two differ in their words. In the other,
    both pairs get both premises, of which one is about another noun. Only the order of their words then tells
    them apart. `invalid_alone` replaces `invalid` in the plain form, where another is nearer to `valid`.

    >>> for form in plain_and_matched("", "((all N1) V1)", "((some N1) V1)", "((most N1) V1)", ""):
    ...     print(*form.law.premises, "|", *form.control.premises)
    ( ( all N1 ) V1 ) | ( ( some N1 ) V1 )
    ( ( all N1 ) V1 ) ( ( some N2 ) V1 ) | ( ( all N2 ) V1 ) ( ( some N1 ) V1 )
    """
    plain = with_lookalike(pattern, valid, invalid_alone or invalid, hypothesis, rule=rule)
    yield plain._replace(is_matched=False)
    law = Inference.of(valid, invalid.replace("N1", "N2"), hypothesis)
    control = Inference.of(valid.replace("N1", "N2"), invalid, hypothesis)
    yield Form(pattern, law, control, rule, has_distractor=True)


def _if(antecedent: str, consequent: str) -> str:
    return f"((if {antecedent}) {consequent})"


# Eqs. 6.3 to 6.6 of Repplinger (2017), and what both sides say. A side is a determiner and a verb phrase.
_DE_MORGAN = {
    "6.3": (("all", "V1"), ("no", "(not V1)"), "that there is no exception"),
    "6.4": (("all", "(not V1)"), ("no", "V1"), "that there is no instance"),
    "6.5": (("some", "V1"), ("not_all", "(not V1)"), "that there is an instance"),
    "6.6": (("some", "(not V1)"), ("not_all", "V1"), "that there is an exception"),
}
# For `all` and `some`, the determiner that says the same of the negated verb phrase.
DE_MORGAN_TWINS = {left[0]: right[0] for left, right, _ in _DE_MORGAN.values()}
# For each determiner, one with which the hypothesis does not follow.
_LOOKALIKE = {"all": "some", "not_all": "some", "some": "lt_two", "no": "lt_two"}
# Likewise for the plain forms, where no second premise evens out the length.
_NEAREST = {"all": "most", "not_all": "most", "some": "lt_two", "no": "not_all"}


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
    return de_morgan("(not N1)")


def double_negation() -> Iterator[Form]:
    """Yields both directions, for a verb, a relative clause and a whole sentence."""
    rule = "Two negations with nothing between them cancel."
    in_a_clause = "((all (N1 (that {}))) V1)".format
    for pattern, plain, twice, lookalike in [
        ("verb", "((some N1) V1)", "((some N1) (not (not V1)))", "((some N1) (not V1))"),
        ("relative clause", in_a_clause("V2"), in_a_clause("(not (not V2))"), in_a_clause("(not V2)")),
        ("sentence", "((all N1) V1)", "(not ((not_all N1) V1))", "(not ((all N1) (not V1)))"),
        ("sentence", "((some N1) V1)", "(not ((no N1) V1))", "(not ((all N1) V1))"),
    ]:
        yield from plain_and_matched(pattern, twice, lookalike, plain, rule)
        yield from plain_and_matched(pattern, plain, lookalike, twice, rule)


_NARROW, _NARROWER = "(N1 (that V2))", "(N1 (that (V2 (and V3))))"
# Three sentences, each of which strictly entails the next.
_CHAINS = {
    "at least": ("((three N1) V1)", "((two N1) V1)", "((some N1) V1)"),
    "at most": ("((no N1) V1)", "((lt_two N1) V1)", "((lt_three N1) V1)"),
    "all, narrowed": ("((all N1) V1)", f"((all {_NARROW}) V1)", f"((all {_NARROWER}) V1)"),
    "some, widened": (f"((some {_NARROWER}) V1)", f"((some {_NARROW}) V1)", "((some N1) V1)"),
}
# An antecedent and a consequent, each beside its negation.
_CLAUSES = {
    "names": (("(P1 V1)", "(P1 (not V1))"), ("(P2 V2)", "(P2 (not V2))")),
    "negated antecedent": (("(P1 (not V1))", "(P1 V1)"), ("(P2 V2)", "(P2 (not V2))")),
    "negated consequent": (("(P1 V1)", "(P1 (not V1))"), ("(P2 (not V2))", "(P2 V2)")),
    "quantifiers": (("((some N1) V1)", "((no N1) V1)"), ("((all N2) V2)", "((not_all N2) V2)")),
}


def converse() -> Iterator[Form]:
    """Yields strict entailments. In the control the entailment runs the other way."""
    rule = "The hypothesis asks for less than the premise gives."
    for pattern, (strongest, middle, weakest) in _CHAINS.items():
        yield from plain_and_matched(pattern, strongest, weakest, middle, rule)


def contraposition() -> Iterator[Form]:
    """Yields the denials of strict entailments, and the contrapositives of universals and conditionals."""
    rule = "If one thing implies another, the negation of the second implies that of the first."
    for chain in (_CHAINS["at least"], _CHAINS["at most"]):
        not_strongest, not_middle, not_weakest = (f"(not {each})" for each in chain)
        yield from plain_and_matched("denials", not_weakest, not_strongest, not_middle, rule)

    for pattern, implies, ((a, not_a), (b, not_b)) in [
        ("universals", "((all {}) (be {}))".format, (("N1", "(not N1)"), ("N2", "(not N2)"))),
        ("conditionals", _if, _CLAUSES["names"]),
    ]:
        yield with_lookalike(pattern, implies(a, b), implies(b, a), implies(not_b, not_a), rule=rule)
        yield with_lookalike(pattern, implies(not_b, not_a), implies(not_a, not_b), implies(a, b), rule=rule)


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
        law=Inference.of(_if(first, middle), _if(middle, last), _if(first, last)),
        control=Inference.of(_if(middle, first), _if(last, middle), _if(first, last)),
        rule="The consequent of one conditional is the antecedent of the other.",
    )


def conservativity() -> Iterator[Form]:
    """Yields both directions of "Q As are Bs" against "Q As are As that are Bs"."""
    rule = "A determiner looks only at the things of its own noun, so naming that noun again changes nothing."
    for determiner in ("all", "most", "no", "some", "two", "lt_three"):
        plain, repeated = f"(({determiner} N1) V1)", f"(({determiner} N1) (be (N1 (that V1))))"
        lookalike = f"(({determiner} {_NARROW}) V1)"
        if determiner in ("some", "two"):  # Under these, a narrower noun would entail the hypothesis.
            lookalike = f"(({determiner} N1) (be {_NARROW}))"
        yield from plain_and_matched(determiner, repeated, lookalike, plain, rule)
        yield from plain_and_matched(determiner, plain, lookalike, repeated, rule)


def modus_ponens() -> Iterator[Form]:
    """Yields "if A then B; A; so B". The control affirms the consequent."""
    rule = "The antecedent holds, so the consequent does."
    for pattern, ((a, _), (b, _)) in _CLAUSES.items():
        yield with_lookalike(pattern, _if(a, b), _if(b, a), a, b, rule=rule)


def modus_tollens() -> Iterator[Form]:
    """Yields "if A then B; not B; so not A". The control denies the antecedent."""
    rule = "The consequent is false, so the antecedent is."
    for pattern, ((a, not_a), (b, not_b)) in _CLAUSES.items():
        yield with_lookalike(pattern, _if(a, b), _if(b, a), not_b, not_a, rule=rule)


UP, DOWN = 1, -1
# Whether a wider noun (up) or a narrower one (down) keeps a sentence true.
_IN_RESTRICTOR = {"all": DOWN, "some": UP, "no": DOWN, "not_all": UP, "lt_three": DOWN, "two": UP}
_IN_SCOPE = {"all": UP, "some": UP, "no": DOWN, "not_all": DOWN, "most": UP, "lt_three": DOWN}
_NESTED = ("all", "some", "no")
_MAX_NEGATIVES = 2  # Nobody writes a sentence with more.


def monotonicity() -> Iterator[Form]:
    """Replaces one noun under one, two or three operators. A premise states that every `N1` is an `N2`."""
    for context, directions in _contexts():
        if len(re.findall(r"\bnot?\b", context)) > _MAX_NEGATIVES:
            continue
        is_upward = prod(directions) == UP
        narrow, wide = context.replace("NOUN", "N1"), context.replace("NOUN", "N2")
        yield with_reversal(
            f"{'upward' if is_upward else 'downward'} under {len(directions)}",
            ["((all N1) (be N2))"],
            stronger=narrow if is_upward else wide,
            weaker=wide if is_upward else narrow,
            rule=f"Of the operators over the noun, {directions.count(DOWN)} of {len(directions)} turn "
            f"entailment round, so a {'wider' if is_upward else 'narrower'} noun keeps the sentence true.",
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
# The terms of the major and of the minor premise, in each figure of the syllogism.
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
    """Yields each valid mood against each invalid syllogism with the same kinds of sentence."""
    moods = {(_vowels(name), figure): name for figure, names in _MOODS.items() for name in names.split()}
    for (vowels, figure), name in moods.items():
        existence = [f"(there {_INHABITED[name]})"] if name in _INHABITED else []
        law = _syllogism(vowels, figure, existence)
        rule = f"It is the valid syllogism {name}: {vowels.upper()} in figure {figure}."
        orders = dict.fromkeys([vowels, vowels[1] + vowels[0] + vowels[2]])  # Of the two premises.
        for other_vowels, other_figure in product(orders, _FIGURES):
            if (other_vowels, other_figure) not in moods:
                yield Form(name, law, _syllogism(other_vowels, other_figure, existence), rule)


def _vowels(name: str) -> str:
    return "".join(letter for letter in name if letter in _SENTENCES)


def _syllogism(vowels: str, figure: int, existence: list[str]) -> Inference:
    terms = (*_FIGURES[figure], (SUBJECT, PREDICATE))
    *premises, conclusion = (_SENTENCES[kind].format(*pair) for kind, pair in zip(vowels, terms, strict=True))
    return Inference.of(*premises, *existence, conclusion)


class Law(NamedTuple):
    """What a law says, for the help, and the functions that make its pairs in English and as trees."""

    about: str
    forms: Callable[[], Iterator[Form]]
    trees: Callable[[Language], tree_laws.LawPairs] | None = None


LAWS = {
    "de_morgan": Law("all ski = none fails to", de_morgan, tree_laws.de_morgan),
    "de_morgan_negated": Law("with negated nouns", de_morgan_negated, tree_laws.de_morgan_negated),
    "double_negation": Law("two negations cancel", double_negation, tree_laws.double_negation),
    "contraposition": Law("if P gives H, not H gives not P", contraposition, tree_laws.contraposition),
    "monotonicity": Law("a wider or narrower word", monotonicity, tree_laws.monotonicity),
    "converse": Law(
        "a strict entailment runs one way, as from at least three to at least two; no conversion of terms",
        converse,
        tree_laws.converse,
    ),
    "transitivity": Law("two entailments in a row", transitivity, tree_laws.transitivity),
    "syllogisms": Law("the 24 valid moods", syllogisms),
    "conservativity": Law("most poets ski = most poets are poets who ski", conservativity),
    "modus_ponens": Law("against affirming the consequent", modus_ponens),
    "modus_tollens": Law("against denying the antecedent", modus_tollens),
}
TREE_LAWS = {name: law.trees for name, law in LAWS.items() if law.trees}


@cache
def forms_of(law: str) -> tuple[Form, ...]:
    """Lists the forms of one of `LAWS`."""
    return tuple(LAWS[law].forms())
