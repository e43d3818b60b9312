"""The choices that the words of a sentence leave open, and on which its label may depend."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields

from tensornli.base.errors import unknown
from tensornli.logic.formulas import Connective, Determiner, Formula, Not, Quantified

# For each convention, its values, and what each means.
CHOICES = {
    "restrictors": {
        "all": "restrictors are not empty",
        "strong": "the restrictors of 'all', 'most' and 'the' are not empty",
        "none": "restrictors may be empty",
    },
    "verb_negation": {
        "narrow": "a verb's 'not' is inside its object",
        "wide": "a verb's 'not' covers its object",
    },
    "some": {
        "inclusive": "'some' allows all",
        "exclusive": "'some' implies not all",
    },
}


@dataclass(frozen=True)
class Conventions:
    """How sentences are understood. A choice that is `None` takes the default of the pair's language.

    Attributes:
        restrictors: Which are assumed to have a member: `all`, those of `strong` determiners, or `none`.
        verb_negation: Whether "does not chase every cat" denies chasing them all (`wide`), or
            chasing each one (`narrow`).
        some: Whether the word `some` is `inclusive`, or `exclusive` and means "some but not all".

    Examples:
        >>> Conventions(some="exclusive").with_defaults(OF_ENGLISH)
        Conventions(restrictors='strong', verb_negation='wide', some='exclusive')
    """

    restrictors: str | None = None
    verb_negation: str | None = None
    some: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.chosen().items():
            if value not in CHOICES[name]:
                raise unknown(f"choice of {name}", value, CHOICES[name])

    def chosen(self) -> dict[str, str]:
        """Gives the choices that have been made, by name."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value is not None}

    def presupposes(self, determiner: Determiner) -> bool:
        """Says whether a determiner's restrictor is assumed to have a member.

        Args:
            determiner: The meaning of the determiner.

        Returns:
            Whether it is, under these conventions.
        """
        return self.restrictors == "all" or (self.restrictors == "strong" and determiner.is_strong)

    def with_defaults(self, defaults: Conventions) -> Conventions:
        """Fills in the choices that have not been made.

        Args:
            defaults: The conventions to take them from.

        Returns:
            The conventions that then apply.
        """
        return Conventions(**{**defaults.chosen(), **self.chosen()})


OF_TREES = Conventions(restrictors="all", verb_negation="narrow", some="inclusive")
OF_ENGLISH = Conventions(restrictors="strong", verb_negation="wide", some="inclusive")


def in_words(chosen: Mapping[str, str]) -> str:
    """States some conventions for a person.

    Examples:
        >>> in_words({"restrictors": "none", "some": "inclusive"})
        "restrictors may be empty; 'some' allows all"
    """
    return "; ".join(CHOICES[name][value] for name, value in chosen.items())


def with_wide_negation(formula: Formula, places: int) -> Formula:
    """Moves each `not` on a transitive verb out over the verb's object.

    Args:
        formula: The meaning of a tree.
        places: How many things it is said of: 0 for a sentence, and 1 for a noun or a verb.
    """
    match formula:
        case Not(body):
            return Not(with_wide_negation(body, places))
        case Connective(operator, left, right):
            return Connective(operator, with_wide_negation(left, places), with_wide_negation(right, places))
        case Quantified(determiner, restrictor, Not(verb)) if places == 1:
            return Not(with_wide_negation(Quantified(determiner, restrictor, verb), places))
        case Quantified(determiner, restrictor, scope):
            return Quantified(
                determiner, with_wide_negation(restrictor, 1), with_wide_negation(scope, places + 1)
            )
    return formula
