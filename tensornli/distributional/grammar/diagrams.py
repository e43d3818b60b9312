"""Cup diagrams, for a terminal and as SVG."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

from tensornli.trees.drawing import svg_text

Boxes = Sequence[tuple[str, Sequence[str]]]  # Each word, with the labels of its wires.
Cups = Sequence[tuple[int, int]]

_LETTER, _LEVEL, _TOP = 8.5, 14, 52  # In pixels.


def cups_as_text(boxes: Boxes, cups: Cups) -> str:
    """
    >>> print(cups_as_text([("cells", ["n"]), ("divide", ["n^r", "s"])], [(0, 1)]))
    cells   divide
    n       n^r s
    ╰───────╯   │
                │
    """
    widths, columns = _layout(boxes)
    depths = _depths(cups)
    lines = [
        "".join(text + " " * (width - _width(text)) for text, width in zip(texts, widths, strict=True))
        for texts in ([word for word, _ in boxes], [" ".join(labels) for _, labels in boxes])
    ]
    for level in range(1, max(depths.values(), default=0) + 2):
        row = [" "] * sum(widths)
        for wire, column in enumerate(columns):
            row[column] = "│" if depths.get(wire, level + 1) > level else " "
        for left, right in cups:
            if depths[left] == level:
                row[columns[left] : columns[right] + 1] = (
                    "╰" + "─" * (columns[right] - columns[left] - 1) + "╯"
                )
        lines.append("".join(row))
    return "\n".join(line.rstrip() for line in lines)


def cups_as_svg(boxes: Boxes, cups: Cups) -> str:
    widths, columns = _layout(boxes)
    depths, labels = _depths(cups), [label for _, own in boxes for label in own]
    places = [(column + 1 + len(label) / 2) * _LETTER for column, label in zip(columns, labels, strict=True)]
    height, parts, start = _TOP + _LEVEL * (max(depths.values(), default=0) + 1), [], 0.0
    for (word, _), width in zip(boxes, widths, strict=True):
        size = (width - 1) * _LETTER
        parts.append(f'<rect x="{start + 1}" y="2" width="{size}" height="26" fill="#f4f4f4" stroke="#555"/>')
        parts.append(f'<text x="{start + size / 2}" y="20">{svg_text(word)}</text>')
        start += width * _LETTER
    for x, label in zip(places, labels, strict=True):
        atom, _, marks = map(svg_text, label.partition("^"))
        parts.append(
            f'<text x="{x}" y="46" fill="#0072B2">{atom}<tspan dy="-5" font-size="10">{marks}</tspan></text>'
        )
    paths = [f"M{x} {_TOP}V{height}" for wire, x in enumerate(places) if wire not in depths]
    for left, right in cups:
        x, end, y = places[left], places[right], _TOP + _LEVEL * depths[left]
        paths.append(f"M{x} {_TOP}V{y - 8}Q{x} {y} {x + 8} {y}H{end - 8}Q{end} {y} {end} {y - 8}V{_TOP}")
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{start}" height="{height}" font-family="monospace" '
        'font-size="14" text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(paths)}" fill="none" stroke="#555" stroke-width="1.5"/>{"".join(parts)}</svg>'
    )


def _layout(boxes: Boxes) -> tuple[list[int], list[int]]:
    """In letters: the width of each word with the gap after it, and the column of each wire."""
    widths: list[int] = []
    columns: list[int] = []
    for word, labels in boxes:
        columns += [sum(widths) + sum(len(each) + 1 for each in labels[:n]) for n in range(len(labels))]
        widths.append(max(_width(word), len(" ".join(labels))) + 3)
    return widths, columns


def _depths(cups: Cups) -> dict[int, int]:
    """For each wire in a cup, how far down that lies: just below the cups inside it."""
    depths: dict[int, int] = {}
    for left, right in sorted(cups, key=lambda cup: cup[1] - cup[0]):
        depths[left] = depths[right] = 1 + max((depths[x] for x in range(left + 1, right)), default=0)
    return depths


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(x) in "WF") for x in text if not unicodedata.combining(x))
