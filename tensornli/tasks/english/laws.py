"""The forms of the laws about negation, chains of entailments, conservativity and conditionals."""

from collections.abc import Iterator

from tensornli.tasks.english.forms import Form, Inference, plain_and_matched, with_reversal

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
