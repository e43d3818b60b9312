"""How figures look. Colours are Okabe and Ito's, and never the only cue."""

from __future__ import annotations

import contextlib
import io
import math
import warnings
from collections.abc import Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvPX*"
_LINES = ("-", "--", "-.", ":")
_DOTS_PER_INCH = 130
_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, which publishers ask for.
    "text.parse_math": False,  # A word may hold dollar signs.
    "text.usetex": False,
}


def colour(number: int) -> str:
    """Gives the colour of a figure's series, counting from 0."""
    return _COLOURS[number % len(_COLOURS)]


def marker(number: int) -> str:
    """Gives the marker of a figure's series, counting from 0."""
    return _MARKERS[number % len(_MARKERS)]


def line(number: int) -> str:
    """Gives the line style of a figure's series, counting from 0."""
    return _LINES[number % len(_LINES)]


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Applies our matplotlib settings in a block or a decorated function, then restores the user's."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Picture(Figure):
    """A matplotlib figure that needs no pyplot and no screen, and shows itself in a notebook."""

    def render(self, kind: str) -> bytes:
        """Gives the content of a `png` or `pdf` file."""
        stream = io.BytesIO()
        undated = {"CreationDate": None} if kind == "pdf" else None  # The same figure gives the same bytes.
        with styled():
            self.savefig(stream, format=kind, dpi=_DOTS_PER_INCH, metadata=undated)
        return stream.getvalue()

    def png_and_pdf(self) -> dict[str, bytes]:
        """Gives the content of both files, by kind. It lays the panels out once, and fixes them there."""
        with (
            styled(),
            matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}),
        ):
            if layout := self.get_layout_engine():  # Left to `savefig`, this would cost a drawing more.
                self.set_dpi(_DOTS_PER_INCH)
                layout.execute(self)
            self.set_layout_engine(None)
            return {kind: self.render(kind) for kind in ("png", "pdf")}

    def _repr_png_(self) -> bytes:
        return self.render("png")


def panels(
    count: int, columns: int, width: float, height: float, *, sharex: bool = False, sharey: bool = False
) -> tuple[Picture, list[Axes]]:
    """Makes a figure with a grid of empty panels.

    Args:
        count: How many panels there are.
        columns: The most in one row.
        width: The width of each, in inches.
        height: The height of each, in inches.
        sharex: Whether all have the same horizontal axis.
        sharey: Whether all have the same vertical axis.

    Returns:
        The figure, and its panels row by row.
    """
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Picture(figsize=(columns * width + 1, rows * height + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]
