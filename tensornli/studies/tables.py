"""The one table of the package, and its forms as text, CSV and LaTeX. Each escapes a user's text."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tensornli.errors import printable
from tensornli.io.writing import never_a_formula

# tabulate escapes LaTeX's special characters, but not these.
_MORE_LATEX_ESCAPES = {
    "|": r"\textbar{}",
    "[": "{[}",  # At the start of a row, these two would be read as part of the line break.
    "*": "{*}",
    "ρ": r"$\rho$",
    "²": "$^2$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f]")
_SPACE = "\ue000"  # Stands in for spaces, which tabulate strips. `printable` leaves none in a user's text.


@dataclass(frozen=True)
class Estimate:
    """A number in a table, already in percent if it is a share, with its interval if it has one.

    >>> print(Estimate(99.04, (98.51, 99.57), remark="(3 runs)"))
    99.0 [98.5, 99.6] (3 runs)
    """

    mean: float
    interval: Sequence[float] | None = None
    digits: int = 1
    remark: str = ""

    def __str__(self) -> str:
        form = f"z.{self.digits}f"  # The z writes -0.0 as 0.0.
        parts = [format(self.mean, form)]
        if self.interval:
            low, high = self.interval
            parts.append(f"[{low:{form}}, {high:{form}}]")
        if self.remark:
            parts.append(self.remark)
        return " ".join(parts)


@dataclass(frozen=True)
class PValue(Estimate):
    """A test's p-value. However small it is, a person never sees it as zero.

    >>> print(PValue(0.0079), PValue(1e-9))
    0.0079 <0.0001
    """

    digits: int = 4

    def __str__(self) -> str:
        least = 10.0**-self.digits
        return f"<{least:.{self.digits}f}" if self.mean < least / 2 else super().__str__()


Cell = str | int | float | Estimate | None


@dataclass(frozen=True)
class Table:
    """Rows of cells under a header. The first `left` columns hold words, and are aligned left.

    >>> table = Table("Scores", ["model", "accuracy"], [["trntn", Estimate(99.25, (99.0, 99.5))]])
    >>> print(table.csv(), end="")
    model,accuracy,accuracy low,accuracy high
    trntn,99.25,99.0,99.5
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    left: int = 1

    def shown(self) -> list[list[str]]:
        """Formats the cells for a reader."""
        return [[_shown(cell) for cell in row] for row in self.rows]

    def text(self) -> str:
        """Lays the table out for a terminal, under its title if it has one."""
        from tabulate import tabulate  # `--help` loads this module, and must be quick.

        cells = [list(map(_for_a_terminal, row)) for row in (self.header, *self.shown())]
        # tabulate would pad a header by two more spaces. So it goes in as a row, above the moved rule.
        text = tabulate(cells, disable_numparse=True, colalign=self._alignments()).replace(_SPACE, " ")
        rule, heading, *body, _ = text.split("\n")
        return "\n".join([self.title, heading, rule, *body] if self.title else [heading, rule, *body])

    def csv(self, delimiter: str = ",") -> str:
        """Writes the table as CSV. Numbers keep every digit, and each end of an interval gets a column."""
        columns: list[list[Cell]] = []
        for number, name in enumerate(self.header):
            columns += _csv_columns(name, [row[number] for row in self.rows])
        stream = io.StringIO()
        writer = csv.writer(stream, delimiter=delimiter, lineterminator="\n")
        writer.writerows(map(never_a_formula, row) for row in zip(*columns, strict=True))
        return stream.getvalue()

    def latex(self) -> str:
        """Writes the table as a `tabular`, for LaTeX's booktabs package."""
        from tabulate import tabulate

        blank_row = [""] * len(self.header)  # Without any row, tabulate would declare no columns.
        header, *rows = (
            [_CONTROL_CHARACTER.sub(" ", cell) for cell in row]
            for row in (self.header, *(self.shown() or [blank_row]))
        )
        text = tabulate(rows, header, "latex_booktabs", disable_numparse=True, colalign=self._alignments())
        return text.translate(str.maketrans(_MORE_LATEX_ESCAPES)) + "\n"

    def _alignments(self) -> list[str]:
        return ["left" if number < self.left else "right" for number in range(len(self.header))]


def p_cells(difference: Mapping[str, Any]) -> list[Cell]:
    """Makes the cells of a difference's `p` and `p_holm`."""
    return [None if difference[key] is None else PValue(difference[key]) for key in ("p", "p_holm")]


def _shown(cell: Cell) -> str:
    if cell is None:
        return "-"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)


def _for_a_terminal(cell: str) -> str:
    return printable(cell.replace("\t", " ")).replace(" ", _SPACE)


def _csv_columns(name: str, cells: Sequence[Cell]) -> list[list[Cell]]:
    """Returns a column under its name and, if it has intervals, two more for their ends."""
    values = [cell.mean if isinstance(cell, Estimate) else cell for cell in cells]
    intervals = [cell.interval if isinstance(cell, Estimate) else None for cell in cells]
    if not any(intervals):
        return [[name, *values]]
    lows, highs = zip(*(interval or (None, None) for interval in intervals), strict=True)
    return [[name, *values], [f"{name} low", *lows], [f"{name} high", *highs]]
