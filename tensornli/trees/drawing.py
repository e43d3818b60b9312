"""Trees as SVG, which is how they show themselves in a notebook."""

from collections.abc import Sequence
from html import escape
from itertools import zip_longest

_MOST_WORDS = 300  # A larger tree shows as text.
_LETTER_WIDTH, _WORD_GAP, _LEVEL_HEIGHT = 8.5, 16, 24  # In pixels.
_TAG_STYLE = 'font-size="10" fill="#0072B2" stroke="white" stroke-width="3" paint-order="stroke"'


def draw_tree(postfix: Sequence[str | None], tags: Sequence[str] = ()) -> str | None:
    """Draws the words on one line, and each phrase above its two children. A huge tree gives `None`."""
    if len(postfix) > 2 * _MOST_WORDS:
        return None
    positions: list[tuple[float, int]] = []  # Of the nodes that have no parent yet. Words are at y = 0.
    texts, branches, width = [], [], 0.0
    for word, tag in zip_longest(postfix, tags):
        if word is None:
            (right_x, right_y), (left_x, left_y) = positions.pop(), positions.pop()
            x, y = (left_x + right_x) / 2, min(left_y, right_y) - _LEVEL_HEIGHT
            branches.append(f"M{left_x} {left_y}L{x} {y}L{right_x} {right_y}")
        else:
            word_width = _LETTER_WIDTH * len(word) + _WORD_GAP
            x, y = width + word_width / 2, 0
            texts.append(f'<text x="{x}" y="16">{svg_text(word)}</text>')
            width += word_width
        positions.append((x, y))
        if tag:
            texts.append(f'<text x="{x}" y="{y - 2}" {_TAG_STYLE}>{svg_text(tag)}</text>')
    _, root_y = positions[0]
    top, bottom = root_y - 14, 24
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom - top}" '
        f'viewBox="0 {top} {width} {bottom - top}" '
        'font-family="monospace" font-size="14" text-anchor="middle">'
        f'<rect y="{top}" width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(branches)}" fill="none" stroke="#555"/>{"".join(texts)}</svg>'
    )


def svg_text(text: str) -> str:
    """Escapes text for SVG, and replaces the characters that cannot be printed."""
    return escape("".join(each if each.isprintable() or each == "\xa0" else "\ufffd" for each in text))
