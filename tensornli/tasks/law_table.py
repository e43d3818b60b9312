"""The laws that have a probe, by name. docs/probes.md shows how to add one."""

from typing import NamedTuple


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
    "de_morgan": Law("all ski = none fails to", "english.laws:de_morgan", "laws.equivalences:de_morgan"),
    "de_morgan_negated": Law(
        "with negated nouns", "english.laws:de_morgan_negated", "laws.equivalences:de_morgan_negated"
    ),
    "double_negation": Law(
        "two negations cancel", "english.laws:double_negation", "laws.equivalences:double_negation"
    ),
    "contraposition": Law(
        "if P gives H, not H gives not P",
        "english.laws:contraposition",
        "laws.inference_rules:contraposition",
    ),
    "monotonicity": Law(
        "a wider or narrower word", "english.monotonicity:monotonicity", "laws.monotonicity:monotonicity"
    ),
    "converse": Law(
        "a strict entailment runs one way, as from at least three to at least two; no conversion of terms",
        "english.laws:converse",
        "laws.inference_rules:converse",
    ),
    "transitivity": Law(
        "two entailments in a row", "english.laws:transitivity", "laws.inference_rules:transitivity"
    ),
    "syllogisms": Law("the 24 valid moods", "english.syllogisms:syllogisms"),
    "conservativity": Law("most poets ski = most poets are poets who ski", "english.laws:conservativity"),
    "modus_ponens": Law("against affirming the consequent", "english.laws:modus_ponens"),
    "modus_tollens": Law("against denying the antecedent", "english.laws:modus_tollens"),
}
TREE_LAWS = {name: law for name, law in LAWS.items() if law.trees}
EVERY_LAW = "all"
