"""A table, and its forms as CSV and LaTeX. In each, a user's text stays text."""

from __future__ import annotations

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass

_LATEX = {each: "\\" + each for each in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # At the start of a row, these two would be read as part of the line break.
    "*": "{*}",
    "\n": " ",
    "ρ": r"$\rho$",
    "²": "$^2$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
}


@dataclass(frozen=True)
class Estimate:
    """A figure as it is printed: already in percent if it is a share. `remark` follows it."""

    mean: float
    interval: Sequence[float] | None = None
    digits: int = 1
    remark: str = ""

    def __str__(self) -> str:
        mean, *ends = (f"{each:z.{self.digits}f}" for each in (self.mean, *(self.interval or ())))
        return " ".join(filter(None, [mean, f"[{ends[0]}, {ends[1]}]" if ends else "", self.remark]))


Cell = str | int | float | Estimate | None


@dataclass(frozen=True)
class Table:
    """The first `left` columns hold words, and the others figures."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    left: int = 1

    def shown(self) -> list[list[str]]:
        """The rows as a person reads them."""
        return [
            ["-" if x is None else f"{x:,}" if isinstance(x, int) else str(x) for x in row]
            for row in self.rows
        ]

    def csv(self, delimiter: str = ",") -> str:
        """Figures keep every digit, and an interval's ends have columns of their own."""
        wide = [
            any(isinstance(x, Estimate) and x.interval for x in column)
            for column in zip(*self.rows, strict=True)
        ]
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
        writer.writerow(
            _inert(name + end)
            for name, both in zip(self.header, wide, strict=False)
            for end in (("", " low", " high") if both else ("",))
        )
        for row in self.rows:
            writer.writerow(
                x for cell, both in zip(row, wide, strict=True) for x in _fields(cell)[: 3 if both else 1]
            )
        return stream.getvalue()

    def latex(self) -> str:
        """A `tabular` for the booktabs package."""
        header, *rows = (
            " & ".join(cell.translate(str.maketrans(_LATEX)) for cell in row) + r" \\"
            for row in (self.header, *self.shown())
        )
        begin = r"\begin{tabular}{" + "l" * self.left + "r" * (len(self.header) - self.left) + "}"
        return "\n".join(
            [begin, r"\toprule", header, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}", ""]
        )


def _fields(cell: Cell) -> list[object]:
    if isinstance(cell, Estimate):
        return [cell.mean, *(cell.interval or (None, None))]
    return [_inert(cell) if isinstance(cell, str) else cell, None, None]


def _inert(text: str) -> str:
    """Keeps a spreadsheet from running the text as a formula. The relation `=` alone is none."""
    return "'" + text if len(text) > 1 and text[0] in "=+-@\t\r" and not text[1:].isdigit() else text
