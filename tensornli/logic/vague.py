"""Determiners without an exact meaning, such as `many`.

A proof may use only that such a determiner is conservative, and its monotonicity. A countermodel must give
it one of a few readings that a speaker might intend. What neither settles stays undecided.
"""

from collections.abc import Mapping
from typing import NamedTuple

from tensornli.logic.formulas import Determiner
from tensornli.logic.lexicon import bounds


class Vague(NamedTuple):
    """What is known of a vague determiner.

    Attributes:
        is_upward: Whether it stays true in a larger scope. If not, it stays true in a smaller one.
        is_persistent: Whether it stays true with a larger restrictor or, if it is not upward, a smaller one.
        readings: The exact determiners that it may stand for, by their descriptions.
    """

    is_upward: bool
    is_persistent: bool
    readings: Mapping[str, Determiner]


def _readings(*descriptions: str) -> dict[str, Determiner]:
    split = {each: each.rpartition(" ") for each in descriptions}
    return {each: Determiner(bounds(comparison, amount)) for each, (comparison, _, amount) in split.items()}


_MANY = Vague(is_upward=True, is_persistent=False, readings=_readings("at least 3", "more than 1/2"))
_SEVERAL = Vague(is_upward=True, is_persistent=True, readings=_readings("at least 3", "at least 2"))
VAGUE = {
    "many": _MANY,
    "a lot of": _MANY,
    "several": _SEVERAL,
    "a few": _SEVERAL,
    "few": Vague(is_upward=False, is_persistent=False, readings=_readings("at most 2", "less than 1/2")),
    "few in number": Vague(is_upward=False, is_persistent=True, readings=_readings("at most 2")),
}
