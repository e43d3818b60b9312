"""Keeping a user's text in a CSV file from being run when the file is opened."""

from typing import TypeVar

Cell = TypeVar("Cell")

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def never_a_formula(cell: Cell) -> Cell | str:
    """Puts an apostrophe before text that a spreadsheet would run. The label `=`, or `-1`, is harmless."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and cell[1:] and not cell[1:].isdigit():
        return "'" + cell
    return cell
