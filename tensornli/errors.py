"""The errors and the warning that tensornli raises on purpose, and helpers for wording messages."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A mistake in a user's file, flag or argument. The message gives the place and the cause."""


class DivergenceError(RuntimeError):
    """Every seed of a run diverged, so there is nothing to measure."""


class DataWarning(UserWarning):
    """The result stands, with a gap: an unknown word, a row without a label, a seed that diverged."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Makes the error for a name that is not among `known`, with the nearest one as a hint."""
    names = list(known)
    near = difflib.get_close_matches(str(name), names, n=1)
    hint = f" (did you mean {near[0]!r}?)" if near else ""
    choices = "" if near and len(names) > 12 else f"; choose from: {', '.join(names)}"
    return InputError(f"unknown {kind} {name!r}{hint}{choices}")


def excerpt(text: str, limit: int = 60) -> str:
    """Quotes a user's text, shortened to fit a one-line message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def printable(text: str) -> str:
    """Escapes the control characters in a user's text, so that it is safe to print in a terminal."""
    return "".join(each if each.isprintable() or each in "\n\t\xa0" else ascii(each)[1:-1] for each in text)


def plural(count: int, noun: str) -> str:
    """Writes a count with its noun, which takes an `s` unless the count is 1.

    >>> plural(1, "seed"), plural(2500, "pair")
    ('1 seed', '2,500 pairs')
    """
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"
