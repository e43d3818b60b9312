"""MacCartney's seven relations (Repplinger 2017, Tables 2.2 and 6.3).

The calculus behind the published quantifier labels (Bowman, Potts and Manning 2015).

It is unsound: about two labels in five have a countermodel. It is here, faults and all, so that
results can be compared with the literature. `?` is undetermined, and drops the pair.
"""

from functools import cache
from itertools import compress, product
from typing import NamedTuple

from tensornli.trees.examples import RELATIONS

SHORTHAND = dict(zip(RELATIONS, ("EQ", "FOR", "REV", "NEG", "ALT", "COV", "INDY"), strict=True))
NAMES = {
    "=": "equivalence",
    "<": "forward entailment",
    ">": "reverse entailment",
    "^": "negation",
    "|": "alternation",
    "v": "cover",
    "#": "independence",
}

# A case is a truth value for each of two sentences, or membership in each of two sets.
Case = tuple[bool, bool]
BOTH, ONLY_FIRST, ONLY_SECOND, NEITHER = CASES = ((True, True), (True, False), (False, True), (False, False))

# A relation says which cases cannot occur. Stronger relations come first.
EXCLUDES: dict[str, frozenset[Case]] = {
    "=": frozenset({ONLY_FIRST, ONLY_SECOND}),
    "^": frozenset({BOTH, NEITHER}),
    "<": frozenset({ONLY_FIRST}),
    ">": frozenset({ONLY_SECOND}),
    "|": frozenset({BOTH}),
    "v": frozenset({NEITHER}),
    "#": frozenset(),
}


def strongest(possible: frozenset[Case]) -> str:
    """Finds the strongest relation that holds when just these cases can occur.

    Two are equally strong only if a side is a tautology or a contradiction; entailment then wins.

    >>> strongest(frozenset({BOTH, ONLY_SECOND, NEITHER}))
    '<'
    """
    return next(relation for relation, excluded in EXCLUDES.items() if not excluded & possible)


def converse(relation: str) -> str:
    """Gives the relation that holds when the two sides are swapped."""
    return {"<": ">", ">": "<"}.get(relation, relation)


def stronger_than(relation: str) -> list[str]:
    """Lists the relations that say all that this one does, and more."""
    return [other for other in RELATIONS if EXCLUDES[other] > EXCLUDES[relation]]


@cache
def join(first: str, second: str) -> str:
    """Finds the strongest relation sure to hold between x and z, given x `first` y and y `second` z.

    >>> join("|", "^"), join("<", ">")
    ('<', '#')
    """
    return strongest(
        frozenset(
            (x, z)
            for x, y, z in product((True, False), repeat=3)
            if (x, y) not in EXCLUDES[first] and (y, z) not in EXCLUDES[second]
        )
    )


@cache
def join_exactly() -> dict[tuple[str, str], frozenset[str]]:
    """Derives MacCartney's join table: every relation that x and z can have, given those of x, y and y, z.

    Here a relation is the strongest one that holds, between sets that are neither empty nor everything.
    The table comes from trying every choice of inhabited regions in the Venn diagram of x, y and z.
    """

    def between(first: tuple[bool, ...], second: tuple[bool, ...]) -> str:
        return strongest(frozenset(zip(first, second, strict=True)))

    table: dict[tuple[str, str], frozenset[str]] = {}
    regions = list(product((True, False), repeat=3))
    for inhabited in product((True, False), repeat=len(regions)):
        sets = list(zip(*compress(regions, inhabited), strict=True))
        if sets and all(any(members) and not all(members) for members in sets):
            x, y, z = sets
            given = (between(x, y), between(y, z))
            table[given] = table.get(given, frozenset()) | {between(x, z)}
    return table


DETERMINERS = ("all", "not_all", "some", "no", "most", "not_most", "two", "lt_two", "three", "lt_three")
NOUNS = ("warthogs", "turtles", "mammals", "reptiles", "pets")
VERBS = ("walk", "move", "swim", "growl")


class Phrase(NamedTuple):
    """A noun or verb, with or without `not`."""

    word: str
    negated: bool = False


class Sentence(NamedTuple):
    """One of the task's 800 sentences."""

    determiner: str
    noun: Phrase
    verb: Phrase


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
_BETWEEN_WORDS = _table(NOUNS, NOUNS, "=|<|#  |=|<#  >|=|#  |>|=#  ####=") | _table(
    VERBS, VERBS, "=<|#  >=>#  |<=|  ##|="
)


@cache
def _between_phrases(premise: Phrase, hypothesis: Phrase) -> str:
    relation = _BETWEEN_WORDS[premise.word, hypothesis.word]
    negation = "=" if premise.negated == hypothesis.negated else "^"
    return _JOIN[negation, _NOT[relation] if premise.negated else relation]


def published_label(premise: Sentence, hypothesis: Sentence) -> str | None:
    """Computes the published label, or `None` where the calculus has none.

    Every projection goes through the premise's words, which is the source of the false labels.

    >>> walk, swim = Phrase("walk"), Phrase("swim")
    >>> published_label(Sentence("all", Phrase("pets"), walk), Sentence("all", Phrase("pets"), swim))
    '|'
    """
    relation = _BETWEEN_DETERMINERS[premise.determiner, hypothesis.determiner]
    for projection, before, after in (
        (_RESTRICTOR, premise.noun, hypothesis.noun),
        (_SCOPE, premise.verb, hypothesis.verb),
    ):
        inner = _between_phrases(before, after)
        if inner == "?":
            return None
        relation = _JOIN[relation, projection[premise.determiner, inner]]
        if relation == "?":
            return None
    return relation
