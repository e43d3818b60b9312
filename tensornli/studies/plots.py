"""How figures look. Colours are Okabe and Ito's, and never the only cue.

The figures of measured rows: each run as a dot, sweeps, learning curves and confusions.
"""

from __future__ import annotations

import contextlib
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import matplotlib
import numpy as np
from jaxtyping import Float, Int
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tensornli.analysis.measure import Curves
from tensornli.analysis.measure_names import measure_at
from tensornli.studies.results import MeasuredRow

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


# Each curve's label, colour and dashes.
_CURVE_STYLES = {
    "valid_accuracy": ("validation accuracy %", "#000000", "-"),
    "de_morgan": ("De Morgan %", colour(0), "--"),
    "control": ("control %", colour(1), ":"),
}
_MOST_CURVES = 20
_MOST_LABELS = 12  # A confusion matrix with more shows neither labels nor counts.


@styled()
def runs_as_dots(rows: Sequence[MeasuredRow], paths: Sequence[str]) -> Picture:
    """Draws a panel for each measure, with every run, the mean and its interval, and the published figure."""
    width = min(9 / len(paths), 3.4)
    height_of_row = 0.42 if len(rows) < 20 else 0.26
    figure, axes = panels(len(paths), 4, width, height_of_row * len(rows) + 0.8, sharey=True)
    groups = [row.description.get("series") or row.description["model"] for row in rows]
    styles = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    for panel, path in zip(axes, paths, strict=True):
        for y, (row, group) in enumerate(zip(rows, groups, strict=True)):
            _draw_runs(panel, row, path, y, styles[group])
        _label_axis(panel, path, "x")
        panel.grid(axis="x", color="0.92")
        panel.set_axisbelow(True)
    axes[0].set_yticks(range(len(rows)), [row.name for row in rows])
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    _add_legend(figure, axes)
    return figure


def _draw_runs(panel: Axes, row: MeasuredRow, path: str, y: int, style: int) -> None:
    """Draws one row's runs just above the height `y`, and its mean and the published figure just below."""
    scale, above, below = measure_at(path).scale, y - 0.1, y + 0.27
    if row.interpretable(path):
        values = _values(row, path)
        jitter = np.linspace(-0.2, 0.2, len(values)) if len(values) > 1 else 0
        panel.scatter(values, above + jitter, s=16, c=colour(style), marker=marker(style), alpha=0.6, lw=0)
        if len(values) > 1:
            ends = scale * np.array(row.figures[path]["ci95"])
            panel.plot(ends, [below, below], color="black", label="mean and 95% interval")
            panel.plot(values.mean(), below, "|", color="black")
    if path in row.published:
        panel.plot(scale * row.published[path], below, "*", c="black", mfc="none", ms=10, label="published")


@styled()
def sweep(rows: Sequence[MeasuredRow], paths: Sequence[str], axis: str) -> Picture:
    """Draws each measure against the setting `axis`, with a dot for each run and a line through the means."""
    by_series: dict[str, list[MeasuredRow]] = {}
    for row in rows:
        by_series.setdefault(row.description["series"] or row.description["model"], []).append(row)
    ticks = sorted({x for row in rows if (x := row.description["x"]) is not None})
    figure, axes = panels(len(paths), 4, 3.0, 3.0)
    for panel, path in zip(axes, paths, strict=True):
        for style, (name, series) in enumerate(by_series.items()):
            _draw_series(panel, name, [row for row in series if path in row.figures], path, style)
        panel.set(xscale="log", xlabel=axis)
        panel.set_xticks(ticks, [f"{x:g}" for x in ticks], rotation=60 if ticks[0] < 1 else 0)
        panel.minorticks_off()
        _label_axis(panel, path, "y")
    _add_legend(figure, axes)
    return figure


def _draw_series(panel: Axes, name: str, rows: Sequence[MeasuredRow], path: str, style: int) -> None:
    """Draws one line of a sweep. A row without an `x`, such as a baseline, is a level across the panel."""
    shade, dashes, shape = colour(style), line(style), marker(style)
    if rows and rows[0].description["x"] is None:
        panel.axhline(_values(rows[0], path).mean(), color=shade, ls=dashes, label=name)
        return
    places = np.array([row.description["x"] for row in rows])
    runs = [_values(row, path) for row in rows]
    means = [values.mean() for values in runs]
    panel.plot(places, means, color=shade, ls=dashes, marker=shape, ms=4, label=name)
    for x, values in zip(places, runs, strict=True):
        panel.scatter(np.full(len(values), x), values, s=9, c=shade, marker=shape, alpha=0.35, lw=0)


@styled()
def accuracy_by_size(rows: Sequence[MeasuredRow]) -> Picture:
    """Draws accuracy against the number of operators in a formula, with the published figures as stars."""
    figure, (panel,) = panels(1, 1, 6.0, 3.8)
    for style, row in enumerate(rows):
        by_size = {int(size): summary["mean"] for size, summary in row.figures_under("by_size").items()}
        sizes = [size for size in by_size if size > 0]
        percents = [100 * by_size[size] for size in sizes]
        shade = colour(style)
        panel.plot(sizes, percents, color=shade, ls=line(style), marker=marker(style), ms=4, label=row.name)
        for path, accuracy in row.published.items():
            if path.startswith("by_size/"):
                size = int(path.removeprefix("by_size/"))
                panel.plot(size + 0.15, 100 * accuracy, "*", color=shade, ms=10, mfc="none")
    panel.plot([], [], "k*", mfc="none", ms=10, label="published")  # Only for the legend.
    panel.set(xlabel="operators", ylabel="test accuracy %", xticks=range(1, 13))
    _add_legend(figure, [panel])
    return figure


@styled()
def learning_curves(by_row: Mapping[str, Sequence[Curves]]) -> Picture:
    """Draws a panel for each row, with each run's validation accuracy, De Morgan score and control."""
    columns = 3 if len(by_row) in (3, 6, 9) else 4
    width = 2.4 if len(by_row) > 2 else 3.6
    figure, axes = panels(len(by_row), columns, width, 2.2)
    for panel, (name, runs) in zip(axes, by_row.items(), strict=True):
        for curves in runs[:_MOST_CURVES]:
            for key, (label, shade, dashes) in _CURVE_STYLES.items():
                if key in curves:
                    percents = 100 * np.array(curves[key])
                    _draw_by_epoch(panel, percents, color=shade, ls=dashes, lw=1, alpha=0.6, label=label)
        panel.set(title=name, xlabel="epoch", ylim=(-3, 103))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _add_legend(figure, axes)
    return figure


@styled()
def losses(by_row: Mapping[str, Sequence[Curves]]) -> Picture:
    """Draws each row's median training and validation loss, up to the epoch where its first run stops."""
    figure, axes = panels(2, 2, 4.0, 3.0 + 0.2 * (len(by_row) // 4), sharey=True)

    def minor_tick(value: float, position: float) -> str:
        low, high = axes[0].get_ylim()
        return f"{value:g}" if high < 10 * low else ""  # Within a decade, there may be no major tick.

    titles = {"train_loss": "training loss", "valid_loss": "validation loss"}
    for panel, (key, title) in zip(axes, titles.items(), strict=True):
        for style, (name, runs) in enumerate(by_row.items()):
            epochs = min(len(curves[key]) for curves in runs)
            median = np.median([curves[key][:epochs] for curves in runs], axis=0)
            _draw_by_epoch(panel, np.maximum(median, 1e-9), color=colour(style), ls=line(style), label=name)
        panel.set(xlabel="epoch", title=title, yscale="log")
        panel.yaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_minor_formatter(minor_tick)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _add_legend(figure, axes)
    return figure


@styled()
def confusions(by_row: Mapping[str, tuple[Sequence[str], Int[np.ndarray, "..."]]]) -> Picture:
    """Draws a panel for each row, from its labels and its confusion matrix."""
    figure, axes = panels(len(by_row), 3, 3.2, 3.1)
    for panel, (name, (labels, counts)) in zip(axes, by_row.items(), strict=True):
        _draw_confusions(panel, labels, counts)
        panel.set(title=name, xlabel="answer", ylabel="label")
    return figure


def _draw_confusions(panel: Axes, labels: Sequence[str], counts: Int[np.ndarray, "classes classes"]) -> None:
    """Shades each count by its share of its gold label's examples."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    panel.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
    if len(labels) > _MOST_LABELS:
        return
    for (y, x), count in np.ndenumerate(counts):
        shade = "white" if shares[y, x] > 0.4 else "black"
        panel.text(x, y, str(count or ""), ha="center", va="center", size=6.5, color=shade)
    names = [label[:16] for label in labels]
    panel.set_xticks(range(len(labels)), names, rotation=45 if max(map(len, names)) > 3 else 0)
    panel.set_yticks(range(len(labels)), names)


def _draw_by_epoch(panel: Axes, values: Float[np.ndarray, "epochs"], **look: Any) -> None:
    shape = "." if len(values) == 1 else ""  # A line of one point would not show.
    panel.plot(np.arange(1, len(values) + 1), values, marker=shape, **look)


def _values(row: MeasuredRow, path: str) -> Float[np.ndarray, "runs"]:
    """The figure of each run that has it, in the unit that it is printed in."""
    values = [value for value in row.figures[path]["per_seed"] if value is not None]
    return measure_at(path).scale * np.array(values, float)


def _label_axis(panel: Axes, path: str, side: Literal["x", "y"]) -> None:
    """Accuracies fill their axis. Other shares show their whole range, so that panels can be compared."""
    measure = measure_at(path)
    panel.set(**{f"{side}label": measure.label})
    panel.ticklabel_format(axis=side, useOffset=False)
    panel.locator_params(axis=side, nbins=5)
    if measure.percent and "accuracy" not in path:
        panel.set(**{f"{side}lim": (-4, 104), f"{side}ticks": range(0, 101, 25)})


def _add_legend(figure: Picture, axes: Sequence[Axes]) -> None:
    """Puts one legend under the panels, with each label once."""
    entries = {
        label: handle
        for panel in axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 4))
