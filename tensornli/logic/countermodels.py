"""A countermodel as a picture: a box for each thing, and an arrow for each relation between two."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from tensornli.errors import InputError
from tensornli.logic.worlds import Member, things_in
from tensornli.trees.tree import svg_text

MOST_THINGS = 12

# In pixels.
_LETTER_WIDTH, _LINE_HEIGHT, _GAP, _ARROW_RISE = 7.3, 16, 20, 20
_ARROWHEAD = (
    '<marker id="arrowhead" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" '
    'orient="auto"><path d="M0 0L8 4L0 8z" fill="#0072B2"/></marker>'
)


@dataclass(frozen=True)
class Drawing:
    """A picture that shows itself in a notebook. `svg` is its text."""

    svg: str

    def _repr_svg_(self) -> str:
        return self.svg


def draw_world(countermodel: Countermodel) -> Drawing:
    """Draws one of the countermodels that `relate` or `audit` gives.

    Args:
        countermodel: The countermodel, such as `relate(...)["countermodels"]["<"]`.

    Returns:
        A picture with a box for each thing, which lists what is true of it.

    Raises:
        InputError: If the world has more than 12 things.

    Examples:
        >>> from tensornli import relate
        >>> found = relate("Some dog barks.", "Every dog barks.")["countermodels"]["<"]
        >>> draw_world(found).svg.count(">dog<")
        2
    """
    if not can_draw(countermodel):
        raise InputError(
            f"a drawing shows up to {MOST_THINGS} things; the countermodel's `world` has it in words"
        )
    boxes, arrows = _contents(countermodel)
    longest = max(len(text) for texts in (*boxes, *arrows.values()) for text in texts)
    width, height = _LETTER_WIDTH * longest + _GAP, _LINE_HEIGHT * max(map(len, boxes)) + _GAP / 2
    top = _ARROW_RISE * len(arrows) + _GAP / 2
    shapes = []
    for number, lines in enumerate(boxes):
        left = _GAP / 2 + number * (width + _GAP)
        box = f'x="{left}" y="{top}" width="{width}" height="{height}"'
        shapes.append(f'<rect {box} rx="8" fill="#f4f4f4" stroke="#555"/>')
        for at, line in enumerate(lines, 1):
            weight = "bold" if at == 1 else "normal"
            place = f'x="{left + width / 2}" y="{top + _LINE_HEIGHT * at}"'
            shapes.append(f'<text {place} font-weight="{weight}">{svg_text(line)}</text>')
    shapes += _arrow_shapes(arrows, width, top)
    size = f'width="{len(boxes) * (width + _GAP)}" height="{top + height + _GAP / 2}"'
    return Drawing(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12" '
        f'text-anchor="middle">{_ARROWHEAD}'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(shapes)}</svg>'
    )


def can_draw(countermodel: Countermodel) -> bool:
    """Says whether a countermodel is small enough to draw."""
    return countermodel["size"] is not None and countermodel["size"] <= MOST_THINGS


def _contents(countermodel: Countermodel) -> tuple[list[list[str]], dict[tuple[int, int], list[str]]]:
    """Gives the lines of each box, and the label of the arrow between each two things that have one."""
    boxes = [[f"thing {thing}"] for thing in range(countermodel["size"] or 0)]
    relations: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    propositions = []
    for word, extension in (countermodel["extensions"] or {}).items():
        name = word.removeprefix("to ").removesuffix(" X Y").removesuffix(" X")
        if isinstance(extension, bool):
            propositions.append(f"{word} is {str(extension).lower()}")
            continue
        for member in extension:
            first, *others = member if isinstance(member, list) else things_in(member)  # JSON has lists.
            if others:
                relations[first, others[0]].append(" ".join([name, *(f"thing {x}" for x in others[1:])]))
            else:
                boxes[first].append(name)
    boxes += [["the world", *propositions]] if propositions else []
    return boxes or [["nothing exists"]], {pair: [", ".join(names)] for pair, names in relations.items()}


def _arrow_shapes(arrows: dict[tuple[int, int], list[str]], width: float, top: float) -> Iterator[str]:
    """Each arrow runs at a height of its own, and leaves and meets its boxes at places of its own."""
    shortest_first = sorted(arrows, key=lambda pair: abs(pair[0] - pair[1]))
    labels = []
    for level, (source, target) in enumerate(shortest_first, 1):
        inset = _GAP / 2 + width / 2 * level / (len(arrows) + 1)
        start = source * (width + _GAP) + (inset if source >= target else width + _GAP - inset)
        end = target * (width + _GAP) + (width + _GAP - inset if source >= target else inset)
        y = top - level * _ARROW_RISE + 4
        line = f"M{start} {top}V{y}H{end}V{top}"
        yield f'<path d="{line}" fill="none" stroke="#0072B2" marker-end="url(#arrowhead)"/>'
        (label,), middle = arrows[source, target], (start + end) / 2
        length = _LETTER_WIDTH * len(label)
        labels += [
            f'<rect x="{middle - length / 2}" y="{y - 14}" width="{length}" height="13" fill="white"/>',
            f'<text x="{middle}" y="{y - 4}" fill="#0072B2">{svg_text(label)}</text>',
        ]
    yield from labels  # After all the lines, so that none crosses a label.


class Countermodel(TypedDict):
    """A world that refutes a relation.

    Attributes:
        premise: The premise's truth value in the world or, for a noun or verb, its value of thing 0.
        hypothesis: The same for the hypothesis.
        world: The world in words, or the reason why it is too large to write out.
        size: The number of things, or `None` if the world is too large to write out.
        extensions: What each word is true of, or `None` likewise.
    """

    premise: bool
    hypothesis: bool
    world: list[str]
    size: int | None
    extensions: dict[str, list[Member] | bool] | None
