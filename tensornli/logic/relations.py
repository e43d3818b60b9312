"""MacCartney's seven relations (Repplinger 2017, Tables 2.2 and 6.3)."""

from functools import cache
from itertools import compress, product

RELATIONS = ("=", "<", ">", "^", "|", "v", "#")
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
    """The strongest relation that holds when just these cases can occur.

    Two are equally strong only if a side is a tautology or a contradiction; entailment then wins.

    >>> strongest(frozenset({BOTH, ONLY_SECOND, NEITHER}))
    '<'
    """
    return next(relation for relation, excluded in EXCLUDES.items() if not excluded & possible)


def converse(relation: str) -> str:
    """The relation with its two sides swapped."""
    return {"<": ">", ">": "<"}.get(relation, relation)


def stronger_than(relation: str) -> list[str]:
    """The relations that say all that this one does, and more."""
    return [other for other in RELATIONS if EXCLUDES[other] > EXCLUDES[relation]]


@cache
def join(first: str, second: str) -> str:
    """The strongest relation sure to hold between x and z, given x `first` y and y `second` z.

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
    """MacCartney's join table: every relation that x and z can have, given those of x, y and y, z.

    Here a relation is the strongest one that holds, between sets that are neither empty nor everything.
    """
    table: dict[tuple[str, str], frozenset[str]] = {}
    regions = list(product((True, False), repeat=3))
    for inhabited in product((True, False), repeat=len(regions)):
        columns = list(zip(*compress(regions, inhabited), strict=True))
        if columns and all(len(set(column)) == 2 for column in columns):
            xy, yz, xz = (
                strongest(frozenset(zip(columns[i], columns[j], strict=True)))
                for i, j in ((0, 1), (1, 2), (0, 2))
            )
            table[xy, yz] = table.get((xy, yz), frozenset()) | {xz}
    return table
