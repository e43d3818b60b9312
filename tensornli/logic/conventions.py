"""What is assumed of a pair beyond what its words say: the conventions, and the relations of a lexicon."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Self

from tensornli.errors import InputError, unknown
from tensornli.logic import formulas
from tensornli.logic.formulas import SOME, THING, Formula, Not, Quantified, Word, has_a_member, in_case
from tensornli.logic.lexicon import SENTENCE, TRANSITIVE, Lexicon
from tensornli.logic.relations import BOTH, NEITHER, ONLY_FIRST, ONLY_SECOND, Case

# For each convention, its values, and what each means.
CHOICES = {
    "restrictors": {
        "all": "restrictors are not empty",
        "strong": "the restrictors of 'every', 'all' and 'most' are not empty",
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
# The kinds of assumption that English does not make, unless they are granted.
GRANTS = {
    "adjectives": "an adjective means the same before every noun",
    "compounds": "every compound is a kind of its last noun",
    "objects": "the object of every verb exists",
    "tense": "tense makes no difference",
    "unique": "the noun after 'the' has just one member",
    "generic": "the subject 'a cat' means every cat, in the present tense",
    "specific": "the subject 'a cat' means some cat",
    "names": "different names name different things",
    "persons": "'someone' and 'people' cover every name and every noun",
    "distributive": "what is said of a group, or with two colours, is said of each",
    "links": "a word implies its other uses, as 'eats an apple' does 'eats'",
    "vague": "'few' is a small number and no share, and 'many' implies 'some'",
}
# How two words are related, by the case that never occurs.
_RULED_OUT = {
    ONLY_FIRST: "{0!r} implies {1!r}",
    ONLY_SECOND: "{1!r} implies {0!r}",
    BOTH: "{0!r} excludes {1!r}",
    NEITHER: "{0!r} or {1!r} always holds",
}


@dataclass(frozen=True)
class Conventions:
    """How sentences are understood. A choice that is `None` takes the default of the pair's language.

    Attributes:
        restrictors: Which are assumed to have a member: `all`, those of `strong` determiners, or `none`.
        verb_negation: Whether "does not chase every cat" denies chasing them all (`wide`), or
            chasing each one (`narrow`).
        some: Whether the word `some` is `inclusive`, or `exclusive` and means "some but not all".
        grant: For English, the doubtful assumptions to make, with commas between: any of `adjectives`,
            `compounds`, `objects`, `tense`, `unique`, `generic`, `specific`, `names`, `persons`,
            `distributive`, `links` and `vague`.

    Examples:
        >>> Conventions(some="exclusive").with_defaults(OF_ENGLISH)
        Conventions(restrictors='strong', verb_negation='wide', some='exclusive', grant=None)
    """

    restrictors: str | None = None
    verb_negation: str | None = None
    some: str | None = None
    grant: str | None = None

    def __post_init__(self) -> None:
        for name, value in self.chosen().items():
            if name in CHOICES and value not in CHOICES[name]:
                raise unknown(f"choice of {name}", value, CHOICES[name])
        if not isinstance(self.grant, str | None):
            raise InputError('grant must be one string, as in grant="adjectives,tense"')
        if strange := self.granted - GRANTS.keys():
            raise unknown("grant", min(strange), GRANTS)
        if {"generic", "specific"} <= self.granted:
            raise InputError("grant generic or specific, not both")

    @cached_property
    def granted(self) -> frozenset[str]:
        """The names in `grant`."""
        return frozenset((self.grant or "").replace(",", " ").split())

    def chosen(self) -> dict[str, str]:
        """The choices that have been made, by name."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def inhabited(self, *sides: Formula) -> dict[Formula, Formula]:
        """Maps each restrictor that is assumed to have a member to the sentence that says so."""
        return {
            each.restrictor: has_a_member(each.restrictor)
            for each in formulas.every_quantified(*sides)
            if self.restrictors == "all" or (self.restrictors == "strong" and each.determiner.is_strong)
        }

    def with_defaults(self, defaults: Self) -> Self:
        """Fills in the choices that have not been made."""
        return replace(defaults, **self.chosen())


OF_TREES = Conventions(restrictors="all", verb_negation="narrow", some="inclusive")
OF_ENGLISH = Conventions(restrictors="strong", verb_negation="wide", some="inclusive")


def in_words(chosen: Mapping[str, str]) -> str:
    """States some conventions for a person, as in "restrictors may be empty; 'some' allows all"."""
    granted = Conventions(grant=chosen.get("grant")).granted
    stated = [CHOICES[name][value] for name, value in chosen.items() if name in CHOICES]
    return "; ".join([*stated, *(text for name, text in GRANTS.items() if name in granted)])


def as_sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def word_relation(
    case: Case, names: Sequence[str], spellings: Sequence[str], category: str
) -> tuple[str, Formula]:
    """States that two words never have the values of `case`, in words and as a sentence of the logic.

    The formula calls them by their `names`, and the text by their `spellings`.
    """
    impossible = in_case(Word(names[0]), Word(names[1]), case)
    return _RULED_OUT[case].format(*spellings), Not(has_an_instance(impossible, category))


def facts_among(words: Mapping[str, str], lexicon: Lexicon) -> dict[str, Formula]:
    """States each relation of a lexicon among some words, which are keyed by their names in formulas."""
    facts = {}
    for names, case in product(combinations(sorted(words), 2), _RULED_OUT):
        first, second = (words[name] for name in names)
        if lexicon.implies((first, case[0]), (second, not case[1])):
            text, fact = word_relation(case, names, (first, second), lexicon.categories[first])
            facts[f"by the lexicon, {text}"] = fact
    return facts


def has_an_instance(formula: Formula, category: str) -> Formula:
    """States that a sentence is true, or that a noun or a verb is true of something."""
    if category == TRANSITIVE:
        return Quantified(SOME, THING, Quantified(SOME, THING, formula))
    return formula if category == SENTENCE else has_a_member(formula)
