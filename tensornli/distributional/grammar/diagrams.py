"""Draws cup diagrams, for a terminal and as SVG."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from tensornli.trees.drawing import svg_text

Boxes = Sequence[tuple[str, Sequence[str]]]  # Each word, with the labels of its wires.
Cups = Sequence[tuple[int, int]]

# In pixels.
_LETTER_WIDTH = 8.5
_LEVEL_HEIGHT = 14
_WIRES_TOP = 52


def cups_as_text(boxes: Boxes, cups: Cups) -> str:
    """Draws the words, their types and the cups with box-drawing characters.

    >>> print(cups_as_text([("cells", ["n"]), ("divide", ["n^r", "s"])], [(0, 1)]))
    cells   divide
    n       n^r s
    ╰───────╯   │
                │
    """
    widths, columns = _layout(boxes)
    depths = _depths(cups)
    words, types = [word for word, _ in boxes], [" ".join(labels) for _, labels in boxes]
    lines = ["".join(map(_pad, texts, widths)) for texts in (words, types)]
    for level in range(1, max(depths.values(), default=0) + 2):
        row = [" "] * sum(widths)
        for wire, column in enumerate(columns):
            if wire not in depths or depths[wire] > level:
                row[column] = "│"
        for left, right in cups:
            if depths[left] == level:
                start, end = columns[left], columns[right]
                row[start : end + 1] = "╰" + "─" * (end - start - 1) + "╯"
        lines.append("".join(row))
    return "\n".join(line.rstrip() for line in lines)


def cups_as_svg(boxes: Boxes, cups: Cups) -> str:
    """Draws the same diagram as `cups_as_text`, as an SVG element."""
    widths, columns = _layout(boxes)
    depths = _depths(cups)
    labels = [label for _, labels_of_word in boxes for label in labels_of_word]
    xs = [
        (column + 1 + len(label) / 2) * _LETTER_WIDTH for column, label in zip(columns, labels, strict=True)
    ]
    height = _WIRES_TOP + _LEVEL_HEIGHT * (max(depths.values(), default=0) + 1)
    parts, start = [], 0.0
    for (word, _), width in zip(boxes, widths, strict=True):
        size = (width - 1) * _LETTER_WIDTH
        parts.append(f'<rect x="{start + 1}" y="2" width="{size}" height="26" fill="#f4f4f4" stroke="#555"/>')
        parts.append(f'<text x="{start + size / 2}" y="20">{svg_text(word)}</text>')
        start += width * _LETTER_WIDTH
    for x, label in zip(xs, labels, strict=True):
        atom, _, marks = map(svg_text, label.partition("^"))
        parts.append(
            f'<text x="{x}" y="46" fill="#0072B2">{atom}<tspan dy="-5" font-size="10">{marks}</tspan></text>'
        )
    paths = [f"M{x} {_WIRES_TOP}V{height}" for wire, x in enumerate(xs) if wire not in depths]
    paths += [_cup_path(xs[left], xs[right], depths[left]) for left, right in cups]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{start}" height="{height}" font-family="monospace" '
        'font-size="14" text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(paths)}" fill="none" stroke="#555" stroke-width="1.5"/>{"".join(parts)}</svg>'
    )


def _cup_path(left: float, right: float, depth: int) -> str:
    """Goes down, across and up again, with rounded corners."""
    y = _WIRES_TOP + _LEVEL_HEIGHT * depth
    down = f"M{left} {_WIRES_TOP}V{y - 8}Q{left} {y} {left + 8} {y}"
    return f"{down}H{right - 8}Q{right} {y} {right} {y - 8}V{_WIRES_TOP}"


def _layout(boxes: Boxes) -> tuple[list[int], list[int]]:
    """Gives, in letters, the width of each word with the gap after it, and the column of each wire."""
    widths: list[int] = []
    columns: list[int] = []
    for word, labels in boxes:
        column = sum(widths)
        for label in labels:
            columns.append(column)
            column += len(label) + 1
        widths.append(max(_display_width(word), len(" ".join(labels))) + 3)
    return widths, columns


def _depths(cups: Cups) -> dict[int, int]:
    """Gives, for each wire in a cup, how far down that cup lies: just below the cups inside it."""
    depths: dict[int, int] = {}
    for left, right in sorted(cups, key=lambda cup: cup[1] - cup[0]):
        inside = (depths[wire] for wire in range(left + 1, right))
        depths[left] = depths[right] = 1 + max(inside, default=0)
    return depths


def _pad(text: str, width: int) -> str:
    return text + " " * (width - _display_width(text))


def _display_width(text: str) -> int:
    """Counts a terminal's cells: two for a wide character, and none for a combining one."""
    spacing = (each for each in text if not unicodedata.combining(each))
    return sum(2 if unicodedata.east_asian_width(each) in ("W", "F") else 1 for each in spacing)
