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
