"""How figures look. Colours are Okabe and Ito's, and never the only cue."""

from __future__ import annotations

import contextlib
import io
import warnings
from collections.abc import Iterator

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvPX*"
_LINES = ("-", "--", "-.", ":")
_SETTINGS = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # A word may hold dollar signs.
    "text.usetex": False,
}


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def line(number: int) -> str:
    return _LINES[number % len(_LINES)]


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Our settings, without a change to the user's own. It also serves as a decorator."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Picture(Figure):
    """A matplotlib figure that needs no pyplot and no screen, and shows itself in a notebook."""

    def render(self, kind: str) -> bytes:
        """The content of a `png` or `pdf` file."""
        stream = io.BytesIO()
        with styled():
            self.savefig(
                stream, format=kind, dpi=130, metadata={"CreationDate": None} if kind == "pdf" else None
            )
        return stream.getvalue()

    def png_and_pdf(self) -> dict[str, bytes]:
        """Both files, by their kind. The panels are laid out only once, and then stay where they are."""
        png = self.render("png")
        with matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}):
            self.set_layout_engine(None)
            return {"png": png, "pdf": self.render("pdf")}

    def _repr_png_(self) -> bytes:
        return self.render("png")


def panels(
    count: int, columns: int, width: float, height: float, **shared: bool
) -> tuple[Picture, list[Axes]]:
    """A figure of `count` panels, each of this size in inches, in rows of at most `columns`."""
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Picture(figsize=(columns * width + 1, rows * height + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)  # type: ignore[call-overload]
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]
