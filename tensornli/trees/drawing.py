"""Trees as SVG, which is how they show themselves in a notebook."""

from collections.abc import Sequence
from html import escape
from itertools import zip_longest

_MOST_WORDS = 300  # A larger tree shows as text.
_LETTER, _GAP, _LEVEL = 8.5, 16, 24  # In pixels.
_TAG = 'font-size="10" fill="#0072B2" stroke="white" stroke-width="3" paint-order="stroke"'


def draw_tree(postfix: Sequence[str | None], tags: Sequence[str] = ()) -> str | None:
    """The words on one line, and each phrase above its two children."""
    if len(postfix) > 2 * _MOST_WORDS:
        return None
    stack: list[tuple[float, int]] = []
    words, branches, width = [], [], 0.0
    for item, tag in zip_longest(postfix, tags):
        if item is None:
            (right, right_y), (left, left_y) = stack.pop(), stack.pop()
            x, y = (left + right) / 2, min(left_y, right_y) - _LEVEL
            branches.append(f"M{left} {left_y}L{x} {y}L{right} {right_y}")
            stack.append((x, y))
        else:
            own = _LETTER * len(item) + _GAP
            words.append(f'<text x="{width + own / 2}" y="16">{svg_text(item)}</text>')
            stack.append((width + own / 2, 0))
            width += own
        if tag:
            words.append(f'<text x="{stack[-1][0]}" y="{stack[-1][1] - 2}" {_TAG}>{svg_text(tag)}</text>')
    top = stack[0][1] - 14
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{24 - top}" '
        f'viewBox="0 {top} {width} {24 - top}" font-family="monospace" font-size="14" text-anchor="middle">'
        f'<rect y="{top}" width="100%" height="100%" fill="white"/>'
        f'<path d="{"".join(branches)}" fill="none" stroke="#555"/>{"".join(words)}</svg>'
    )


def svg_text(text: str) -> str:
    return escape("".join(each if each.isprintable() or each == "\xa0" else "\ufffd" for each in text))
