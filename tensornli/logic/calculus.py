"""The calculus behind the published quantifier labels (Bowman, Potts and Manning 2015).

It is unsound: about two labels in five have a countermodel. It is here, faults and all, so that
results can be compared with the literature. `?` is undetermined, and drops the pair.
"""

from functools import cache
from typing import NamedTuple

from tensornli.trees.examples import RELATIONS

DETERMINERS = ("all", "not_all", "some", "no", "most", "not_most", "two", "lt_two", "three", "lt_three")
NOUNS = ("warthogs", "turtles", "mammals", "reptiles", "pets")
VERBS = ("walk", "move", "swim", "growl")


class Term(NamedTuple):
    """A noun or verb, with or without `not`."""

    word: str
    negated: bool = False


class Sentence(NamedTuple):
    """One of the task's 800 sentences."""

    determiner: str
    noun: Term
    verb: Term


def _table(rows: tuple[str, ...], columns: tuple[str, ...], cells: str) -> dict[tuple[str, str], str]:
    """Reads a table that is written with one character for each cell, and spaces between the rows."""
    keys = [(row, column) for row in rows for column in columns]
    return dict(zip(keys, "".join(cells.split()), strict=True))


# The relation of x to z, by that of x to y and that of y to z.
_JOIN = _table(RELATIONS, RELATIONS, "=<>^|v#  <<?||??  >?>v?v?  ^v|=><#  |?|<?<?  vv?>>??  #??#???")
# What `not`, and each determiner's first and second argument, project each relation to.
_NOT = dict(zip(RELATIONS, "=><^v|#", strict=True))
_RESTRICTOR = _table(
    DETERMINERS,
    RELATIONS,
    """=><|#|#  =<>v#v#  =<>v#v#  =><|#|#  =######
       =######  =<>####  =><####  =<>####  =><####""",
)
_SCOPE = _table(
    DETERMINERS,
    RELATIONS,
    """=<>||##  =><vv##  =<>v#v#  =><|#|#  =<>||##
       =><|v|#  =<>####  =><####  =<>####  =><####""",
)
# The relation of the premise's word, in the row, to the hypothesis's.
_BETWEEN_DETERMINERS = _table(
    DETERMINERS,
    DETERMINERS,
    """=^<|<|####  ^=v>v>####  >v=^>v>v>v  |<^=|<|<|<  >v<|=^####
       |<v>^=####  ##<|##=^>v  ##v>##^=|<  ##<|##<|=^  ##v>##v>^=""",
)
_BETWEEN_WORDS = _table(NOUNS, NOUNS, "=|<|#  |=|<#  >|=|#  |>|=#  ####=")
_BETWEEN_WORDS |= _table(VERBS, VERBS, "=<|#  >=>#  |<=|  ##|=")


@cache
def _between_terms(premise: Term, hypothesis: Term) -> str:
    relation = _BETWEEN_WORDS[premise.word, hypothesis.word]
    negation = "=" if premise.negated == hypothesis.negated else "^"
    return _JOIN[negation, _NOT[relation] if premise.negated else relation]


def published_label(premise: Sentence, hypothesis: Sentence) -> str | None:
    """Computes the published label, or `None` where the calculus has none.

    Every projection goes through the premise's words, which is the source of the false labels.

    >>> walk, swim = Term("walk"), Term("swim")
    >>> published_label(Sentence("all", Term("pets"), walk), Sentence("all", Term("pets"), swim))
    '|'
    """
    relation = _BETWEEN_DETERMINERS[premise.determiner, hypothesis.determiner]
    for projection, before, after in (
        (_RESTRICTOR, premise.noun, hypothesis.noun),
        (_SCOPE, premise.verb, hypothesis.verb),
    ):
        inner = _between_terms(before, after)
        if inner == "?":
            return None
        relation = _JOIN[relation, projection[premise.determiner, inner]]
        if relation == "?":
            return None
    return relation
