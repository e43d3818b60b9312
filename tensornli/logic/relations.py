"""MacCartney's seven relations (Repplinger 2017, Tables 2.2 and 6.3)."""

RELATIONS = ("=", "<", ">", "^", "|", "v", "#")
SHORTHAND = dict(zip(RELATIONS, ("EQ", "FOR", "REV", "NEG", "ALT", "COV", "INDY"), strict=True))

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
