"""The forms of monotonicity: one noun is replaced under one, two or three operators."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod

from tensornli.tasks.english.forms import Form, with_reversal

UP, DOWN = 1, -1
# Whether a wider noun (up) or a narrower one (down) keeps a sentence true.
_IN_RESTRICTOR = {"all": DOWN, "some": UP, "no": DOWN, "not_all": UP, "lt_three": DOWN, "two": UP}
_IN_SCOPE = {"all": UP, "some": UP, "no": DOWN, "not_all": DOWN, "most": UP, "lt_three": DOWN}
_NESTED = ("all", "some", "no")
_MOST_NEGATIVES = 2  # Nobody writes a sentence with more.


def monotonicity() -> Iterator[Form]:
    """Yields a form for each context. The premises state that every `N1` is an `N2`."""
    for context, directions in _contexts():
        if len(re.findall(r"\bnot?\b", context)) > _MOST_NEGATIVES:
            continue
        is_upward = prod(directions) == UP
        narrow, wide = context.replace("NOUN", "N1"), context.replace("NOUN", "N2")
        reversals = directions.count(DOWN)
        yield with_reversal(
            f"{'upward' if is_upward else 'downward'} under {len(directions)}",
            ["((all N1) (be N2))"],
            stronger=narrow if is_upward else wide,
            weaker=wide if is_upward else narrow,
            rule=f"Of the operators over the noun, {reversals} of {len(directions)} turn entailment round, "
            f"so a {'wider' if is_upward else 'narrower'} noun keeps the sentence true.",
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
