"""Fields of a frozen dataclass that carry their own help and limits, and so can become flags."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import field, fields
from typing import Any

from tensornli.base.errors import DataWarning, InputError, unknown

# What a value must be, in words and as a test.
Rule = tuple[str, Callable[[float], bool]]
POSITIVE: Rule = ("greater than 0", lambda value: value > 0)
NOT_NEGATIVE: Rule = ("0 or more", lambda value: value >= 0)
SHARE: Rule = ("at least 0 and less than 1", lambda value: 0 <= value < 1)
PROPER_SHARE: Rule = ("between 0 and 1", lambda value: 0 < value < 1)


def within(least: float, most: float) -> Rule:
    """Gives the rule that a value lies from `least` to `most`, both included."""
    return f"from {least:,} to {most:,}", lambda value: least <= value <= most


def setting(default: Any, text: str, rule: Rule | None = None, choices: Sequence[str] = ()) -> Any:
    """Declares a field of a dataclass of settings.

    Args:
        default: The value of a setting that is not given. Its type is the setting's.
        text: The help of its flag.
        rule: The limits of a number.
        choices: The values that a string may have, if not any.

    Returns:
        A `dataclasses.field`, with the rest in its metadata.
    """
    return field(default=default, metadata={"help": text, "rule": rule, "choices": choices})


def require_known(kind: type, names: Iterable[str]) -> None:
    """Raises if one of the names is not a field of the dataclass `kind`."""
    known = [each.name for each in fields(kind)]
    for name in names:
        if name not in known:
            raise unknown("setting", name, known)


def check_settings(settings: Any) -> None:
    """Gives each value the type of its default, and checks its limits. Call it in `__post_init__`."""
    for each in fields(settings):
        name, value = each.name, getattr(settings, each.name)
        kind: type = type(each.default)
        if hasattr(value, "item"):  # A NumPy scalar, as from a sweep over np.logspace.
            value = value.item()
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
            wanted = "finite float" if kind is float else kind.__name__
            raise InputError(f"{name} must be a {wanted}, not {value!r}")
        rule, choices = each.metadata["rule"], each.metadata["choices"]
        if rule:
            wanted, holds = rule
            if not holds(value):
                raise InputError(f"{name} must be {wanted}, not {value!r}")
        if choices and value not in choices:
            raise unknown(name, value, choices)
        object.__setattr__(settings, name, value)


def warn_of_unread(name: str, reader: str) -> None:
    """Warns that a setting which the user gave changes nothing, because `reader` does not read it."""
    warnings.warn(f"{name} does not apply to {reader}, so it is ignored", DataWarning, stacklevel=3)
