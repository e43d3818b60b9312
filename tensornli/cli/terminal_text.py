"""Tables and numbers as plain text, safe to print in a terminal."""

from collections.abc import Iterable, Sequence


def table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """Lays rows out in columns: the first `left` are aligned to the left, and the others to the right."""
    from tabulate import tabulate  # `--help` prints no table, and must be quick.

    cells = [[printable(str(cell).replace("\t", " ")) for cell in row] for row in (header, *rows)]
    alignments = ["left" if column < left else "right" for column in range(len(header))]
    # tabulate would pad a header by two more spaces. So it goes in as a row, and the rule is moved below it.
    text = tabulate(cells, disable_numparse=True, colalign=alignments, preserve_whitespace=True)
    rule, heading, *body, _ = text.split("\n")
    return "\n".join([heading, rule, *body])


def printable(text: str) -> str:
    """Spells out each character of a user's text that would steer the terminal."""
    return "".join(each if each.isprintable() or each in "\n\t\xa0" else ascii(each)[1:-1] for each in text)


def percent(share: float | None, digits: int = 2) -> str:
    """Writes a share in percent, without the sign, or a dash if there is none."""
    return "-" if share is None else f"{100 * share:.{digits}f}"
