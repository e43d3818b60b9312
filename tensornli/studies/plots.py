"""Every plot of a report: of measured rows, of probes in English, of word spaces, and of one seed's geometry.

Colours are Okabe and Ito's, and never the only cue.
"""

import contextlib
import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, Literal

import matplotlib
import numpy as np
from jaxtyping import Bool, Float, Int
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator

from tensornli.analysis import geometry
from tensornli.analysis.measure import Curves, metric_at, pattern_logits
from tensornli.distributional.similarity import Metric
from tensornli.errors import InputError, unknown
from tensornli.probes.scores import MIN_BOTH, GridModel, LawGrid, ProbeResult
from tensornli.runs.run import Run
from tensornli.studies import law_tables
from tensornli.studies.result_tables import PHRASE_METRICS
from tensornli.studies.results import MeasuredRow, ScoreRow
from tensornli.tasks.languages import sentences
from tensornli.trees.examples import RELATIONS

_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
_MARKERS = "os^DvPX*"
_LINES = ("-", "--", "-.", ":")
_STAR: dict[str, Any] = {"mfc": "none", "ms": 10}  # The look of a published value.
_DOTS_PER_INCH = 130
# Each curve's label, colour and dashes.
_CURVE_STYLES = {
    "valid_accuracy": ("validation accuracy %", "#000000", "-"),
    "de_morgan": ("De Morgan %", _COLOURS[0], "--"),
    "control": ("control %", _COLOURS[1], ":"),
}
_MAX_CURVES = 20
_MAX_RUNG_TICKS = 9
_MAX_LABELS = 12  # A confusion matrix with more shows neither labels nor counts.
_CANDIDATE_COMPONENTS = 6
_EQUATIONS = {
    "6.3": "all x y = no x not y",
    "6.4": "all x not y = no x y",
    "6.5": "some x y = not all x not y",
    "6.6": "some x not y = not all x y",
}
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


def _colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


def _marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def _line(number: int) -> dict[str, Any]:
    return {"color": _colour(number), "ls": _LINES[number % len(_LINES)]}


def _dots(number: int) -> dict[str, Any]:
    return {"c": _colour(number), "marker": _marker(number), "lw": 0}


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    """Applies our matplotlib settings in a block or a decorated function, then restores the user's."""
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Picture(Figure):
    """A matplotlib figure that needs no pyplot and no screen, and shows itself in a notebook."""

    def render(self, kind: str) -> bytes:
        """Returns the content of a `png` or `pdf` file."""
        stream = io.BytesIO()
        undated = {"CreationDate": None} if kind == "pdf" else None  # So that the bytes are reproducible.
        with _styled():
            self.savefig(stream, format=kind, dpi=_DOTS_PER_INCH, metadata=undated)
        return stream.getvalue()

    def png_and_pdf(self) -> dict[str, bytes]:
        """Renders both kinds of file. It lays the panels out once, and fixes them there."""
        with (
            _styled(),
            matplotlib.rc_context({"figure.autolayout": False, "figure.constrained_layout.use": False}),
        ):
            if layout := self.get_layout_engine():  # Left to `savefig`, it would cost one more drawing.
                self.set_dpi(_DOTS_PER_INCH)
                layout.execute(self)
            self.set_layout_engine(None)
            return {kind: self.render(kind) for kind in ("png", "pdf")}

    def _repr_png_(self) -> bytes:
        return self.render("png")


def _panels(
    count: int, columns: int, width: float, height: float, sharey: bool = False
) -> tuple[Picture, list[Axes]]:
    """Makes a figure with `count` panels of this size in inches, and at most `columns` in a row."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Picture(figsize=(columns * width + 1, rows * height + 0.4), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, sharey=sharey).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


@_styled()
def runs_as_dots(rows: Sequence[MeasuredRow], paths: Sequence[str]) -> Picture:
    """Draws a panel for each metric, with every run, the mean and its interval, and the published value."""
    width = min(9 / len(paths), 3.4)
    height_of_row = 0.42 if len(rows) < 20 else 0.26
    figure, axes = _panels(len(paths), 4, width, height_of_row * len(rows) + 0.8, sharey=True)
    groups = [row.about.get("series") or row.about["model"] for row in rows]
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
    """Draws one row's runs just above the height `y`, and its mean and the published value just below."""
    scale, above, below = metric_at(path).scale, y - 0.1, y + 0.27
    if row.interpretable(path):
        values = _values(row, path)
        jitter = np.linspace(-0.2, 0.2, len(values)) if len(values) > 1 else 0
        panel.scatter(values, above + jitter, s=16, alpha=0.6, **_dots(style))
        if len(values) > 1:
            ends = scale * np.array(row.summaries[path]["ci95"])
            panel.plot(ends, [below, below], color="black", label="mean and 95% interval")
            panel.plot(values.mean(), below, "|", color="black")
    if path in row.about["published"]:
        panel.plot(scale * row.about["published"][path], below, "k*", **_STAR, label="published")


@_styled()
def sweep(rows: Sequence[MeasuredRow], paths: Sequence[str], axis: str) -> Picture:
    """Draws each metric against the setting `axis`, with a dot for each run and a line through the means."""
    by_series: dict[str, list[MeasuredRow]] = {}
    for row in rows:
        by_series.setdefault(row.about["series"] or row.about["model"], []).append(row)
    ticks = sorted({x for row in rows if (x := row.about["x"]) is not None})
    figure, axes = _panels(len(paths), 4, 3.0, 3.0)
    for panel, path in zip(axes, paths, strict=True):
        for style, (name, series) in enumerate(by_series.items()):
            _draw_series(panel, name, [row for row in series if path in row.summaries], path, style)
        panel.set(xscale="log", xlabel=axis)
        panel.set_xticks(ticks, [f"{x:g}" for x in ticks], rotation=60 if ticks[0] < 1 else 0)
        panel.minorticks_off()
        _label_axis(panel, path, "y")
    _add_legend(figure, axes)
    return figure


def _draw_series(panel: Axes, name: str, rows: Sequence[MeasuredRow], path: str, style: int) -> None:
    """Draws one line of a sweep. A row without an `x`, such as a baseline, is a level across the panel."""
    if rows and rows[0].about["x"] is None:
        panel.axhline(_values(rows[0], path).mean(), label=name, **_line(style))
        return
    places = np.array([row.about["x"] for row in rows])
    runs = [_values(row, path) for row in rows]
    means = [values.mean() for values in runs]
    panel.plot(places, means, marker=_marker(style), ms=4, label=name, **_line(style))
    for x, values in zip(places, runs, strict=True):
        panel.scatter(np.full(len(values), x), values, s=9, alpha=0.35, **_dots(style))


@_styled()
def accuracy_by_size(rows: Sequence[MeasuredRow]) -> Picture:
    """Draws accuracy against the number of operators in a formula, with the published values as stars."""
    figure, (panel,) = _panels(1, 1, 6.0, 3.8)
    for style, row in enumerate(rows):
        by_size = {int(size): summary["mean"] for size, summary in row.under("by_size/").items()}
        sizes = [size for size in by_size if size > 0]
        percents = [100 * by_size[size] for size in sizes]
        panel.plot(sizes, percents, marker=_marker(style), ms=4, label=row.name, **_line(style))
        for path, accuracy in row.about["published"].items():
            if path.startswith("by_size/"):
                size = int(path.removeprefix("by_size/"))
                panel.plot(size + 0.15, 100 * accuracy, "*", color=_colour(style), **_STAR)
    panel.plot([], [], "k*", **_STAR, label="published")  # Only for the legend.
    panel.set(xlabel="operators", ylabel="test accuracy %", xticks=range(1, 13))
    _add_legend(figure, [panel])
    return figure


@_styled()
def learning_curves(by_row: Mapping[str, Sequence[Curves]]) -> Picture:
    """Draws a panel for each row, with each run's validation accuracy, De Morgan score and control."""
    columns = 3 if len(by_row) in (3, 6, 9) else 4
    width = 2.4 if len(by_row) > 2 else 3.6
    figure, axes = _panels(len(by_row), columns, width, 2.2)
    for panel, (name, runs) in zip(axes, by_row.items(), strict=True):
        for curves in runs[:_MAX_CURVES]:
            for key, (label, shade, dashes) in _CURVE_STYLES.items():
                if key in curves:
                    percents = 100 * np.array(curves[key])
                    _draw_by_epoch(panel, percents, color=shade, ls=dashes, lw=1, alpha=0.6, label=label)
        panel.set(title=name, xlabel="epoch", ylim=(-3, 103))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _add_legend(figure, axes)
    return figure


@_styled()
def losses(by_row: Mapping[str, Sequence[Curves]]) -> Picture:
    """Draws each row's median training and validation loss, up to the epoch where its first run stops."""
    figure, axes = _panels(2, 2, 4.0, 3.0 + 0.2 * (len(by_row) // 4), sharey=True)

    def minor_tick(value: float, position: float) -> str:
        low, high = axes[0].get_ylim()
        return f"{value:g}" if high < 10 * low else ""  # Within a decade, there may be no major tick.

    titles = {"train_loss": "training loss", "valid_loss": "validation loss"}
    for panel, (key, title) in zip(axes, titles.items(), strict=True):
        for style, (name, runs) in enumerate(by_row.items()):
            epochs = min(len(curves[key]) for curves in runs)
            median = np.median([curves[key][:epochs] for curves in runs], axis=0)
            _draw_by_epoch(panel, np.maximum(median, 1e-9), label=name, **_line(style))
        panel.set(xlabel="epoch", title=title, yscale="log")
        panel.yaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_minor_formatter(minor_tick)
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _add_legend(figure, axes)
    return figure


@_styled()
def confusions(by_row: Mapping[str, tuple[Sequence[str], Int[np.ndarray, "..."]]]) -> Picture:
    """Draws a panel for each row, from its labels and its confusion matrix."""
    strips = np.array_split(list(by_row), math.ceil(len(by_row) / 3))  # A plain grid would have empty cells.
    figure = Picture(figsize=(3.2 * len(strips[0]) + 1, 3.1 * len(strips) + 0.4), layout="constrained")
    for strip, names in zip(figure.subfigures(len(strips), squeeze=False).flat, strips, strict=True):
        for panel, name in zip(strip.subplots(1, len(names), squeeze=False).flat, names, strict=True):
            _draw_confusions(panel, *by_row[name])
            panel.set(title=name, xlabel="answer", ylabel="label")
    return figure


def _draw_confusions(panel: Axes, labels: Sequence[str], counts: Int[np.ndarray, "classes classes"]) -> None:
    """Shades each count by its share of its gold label's examples."""
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    panel.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
    if len(labels) > _MAX_LABELS:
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
    """The metric of each run that has it, in the unit that it is printed in."""
    return metric_at(path).scale * np.array([record[path] for record in row.records if path in record], float)


def _label_axis(panel: Axes, path: str, side: Literal["x", "y"]) -> None:
    """Accuracies fill their axis. Other shares show their whole range, so that panels can be compared."""
    metric = metric_at(path)
    panel.set(**{f"{side}label": metric.label})
    panel.ticklabel_format(axis=side, useOffset=False)
    panel.locator_params(axis=side, nbins=5)
    if metric.percent and "accuracy" not in path:
        panel.set(**{f"{side}lim": (-4, 104), f"{side}ticks": range(0, 101, 25)})


def _add_legend(figure: Picture, axes: Sequence[Axes], columns: int = 4) -> None:
    """Puts one legend under the panels, with each label once."""
    entries: dict[str, Artist] = {}
    for panel in axes:
        handles, labels = panel.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), columns))


@_styled()
def laws(grid: LawGrid) -> Picture:
    """Draws a panel for each model, with the two leading scores of each law against chance."""
    models = grid["models"]
    first, every = models[0]["result"], law_tables.scores_of(*(model["result"] for model in models))
    scores = [score for score in every if score in ("ranked", "both")] or every
    unit = "sets" if first["sets"] else "pairs"
    names = [
        f"{law.replace('_', ' ')[:40]} ({each['sets'] or each['pairs']:,} {unit})"
        for law, each in law_tables.by_law(first).items()
    ]
    is_mixed = len({model["trained_here"] for model in models}) > 1
    figure, axes = _panels(len(models), 4, max(2.6, 5 / len(models)), 0.3 * len(names) + 1.3, sharey=True)
    for panel, model in zip(axes, models, strict=True):
        result = model["result"]
        for style, score in enumerate(scores):
            _draw_law_score(panel, result, score, style)
        remark = ", trained here" if is_mixed and model["trained_here"] else ""
        answers = ", ".join(f"{label} {count:,}" for label, count in law_tables.answers_given(result).items())
        panel.set_title(f"{model['name'].rpartition('/')[2][:30]}{remark}\n{law_tables.sanity_line(result)}")
        panel.set(xlim=(-4, 104), ylim=(len(names) - 0.4, -0.6), xlabel=f"%\nanswers: {answers}")
    axes[0].set_yticks(range(len(names)), names)
    _add_legend(figure, axes, 4 if len(models) > 3 else 2)
    return figure


def _draw_law_score(panel: Axes, result: ProbeResult, score: law_tables.Score, style: int) -> None:
    found = {y: x for y, each in enumerate(law_tables.by_law(result).values()) if (x := each[score])}
    if not found:
        return
    means = 100 * np.array([summary["mean"] for summary in found.values()])
    errors = np.abs(100 * np.array([summary["ci95"] for summary in found.values()]).T - means)
    heights = np.array(list(found)) + 0.3 * style - 0.15
    label = f"“{score}”: {law_tables.HEADINGS[score].lower()}"
    panel.errorbar(means, heights, xerr=errors, fmt=_marker(style), ms=4, color=_colour(style), label=label)
    chance = 100 * result["chance"][score]
    panel.axvline(chance, color=_colour(style), ls=_LINES[style + 1], lw=0.8, label=f"chance for “{score}”")


def draw_ladder(results: ProbeResult | Mapping[str, ProbeResult]) -> Picture:
    """Draws `both` against the steps, and the reach, from what `probe` returned for the ladder.

    Args:
        results: One result, or a dict of them under the models' names.

    Returns:
        A matplotlib figure. It shows itself in a notebook, and `savefig` writes it to a file.
    """
    named: Any = results
    if isinstance(named, Mapping) and "both" in named and "model" in named:
        named = {named["model"]: named}
    given = list(named.values()) if isinstance(named, Mapping) else []
    if not given or not all(isinstance(each, Mapping) and "reach" in each for each in given):
        raise InputError('draw_ladder takes the result of probe(model, "ladder"), or a dict of such results')
    return ladder([GridModel(name=str(name), trained_here=False, result=x) for name, x in named.items()])


@_styled()
def ladder(models: Sequence[GridModel]) -> Picture:
    """Draws every model's curve in one panel, and its reach in another."""
    figure = Picture(figsize=(10.5, max(3.8, 0.62 * len(models) + 0.6)), layout="constrained")
    curves, reaches = figure.subplots(1, 2, width_ratios=(3, 2))
    rungs = sorted({int(steps) for model in models for steps in model["result"]["by"]["steps"]})
    is_any_ours, names = any(model["trained_here"] for model in models), []
    for style, model in enumerate(models):
        look: dict[str, Any] = {"color": _colour(style), "marker": _marker(style), "ms": 5}
        if is_any_ours and not model["trained_here"]:
            look |= {"mfc": "white", "ls": "--"}
        aside = 0.4 * (style - (len(models) - 1) / 2) / len(models)  # So that intervals do not overprint.
        _draw_climb(curves, reaches, model["result"], rungs, style, aside, look)
        name = model["name"].rpartition("/")[2]
        training = law_tables.training_in_words(model).replace("; ", ";\n") if is_any_ours else ""
        names.append(f"{name if len(name) <= 36 else f'{name[:20]}…{name[-15:]}'}\n{training}".strip())
    curves.axhline(100 * MIN_BOTH, color="0.4", lw=0.8, label="needed for the reach")
    for chance in sorted({round(100 * model["result"]["chance"].get("both", 0)) for model in models}):
        curves.axhline(chance, color="0.4", lw=0.8, ls=":", label=f"chance, {chance}%")
    curves.set(xlabel="steps", ylabel=f"{law_tables.LADDER_HEADING.lower()}, %", ylim=(-3, 103))
    curves.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    places = range(0, len(rungs), math.ceil(len(rungs) / _MAX_RUNG_TICKS))
    curves.set_xticks(places, [str(rungs[each]) for each in places])
    reaches.set_xticks([-places.step, *places], ["none", *(str(rungs[each]) for each in places)])
    reaches.set_yticks(range(len(models)), names, size=8)
    reaches.set(
        xlabel="reach, in steps", xlim=(-places.step - 0.5, len(rungs)), ylim=(len(models) - 0.5, -0.5)
    )
    reaches.grid(axis="x", color="0.92")
    return figure


def _draw_climb(
    curves: Axes,
    reaches: Axes,
    result: ProbeResult,
    rungs: Sequence[int],
    row: int,
    aside: float,
    look: Mapping[str, Any],
) -> None:
    """The rungs are evenly spaced, whatever their steps. A reach of none stands one tick before the first."""
    scored = {rungs.index(int(n)): x for n, each in result["by"]["steps"].items() if (x := each["both"])}
    means = 100 * np.array([each["mean"] for each in scored.values()])
    errors = np.abs(100 * np.array([each["ci95"] for each in scored.values()]).reshape(-1, 2).T - means)
    curves.errorbar(np.array(list(scored)) + aside, means, errors, lw=1.2, elinewidth=0.6, **look)
    nowhere = -math.ceil(len(rungs) / _MAX_RUNG_TICKS)
    reach, low, high = (
        nowhere if x is None else rungs.index(x) for x in (result["reach"], *result["reach_ci95"])
    )
    reaches.plot([low, high], [row, row], color=look["color"])
    reaches.plot(reach, row, **look)
    if high == max(scored, default=None):
        reaches.annotate(
            "", (high + 0.9, row), (high, row), arrowprops={"arrowstyle": "->", "color": look["color"]}
        )


@_styled()
def phrases(rows: Sequence[ScoreRow]) -> Picture:
    """Draws a panel for each phrase set, with every method's score and interval in every space."""
    spaces = list(dict.fromkeys(row["space"] for row in rows))
    methods = list(dict.fromkeys(row["compose"] for row in rows))
    sets = list(dict.fromkeys(row["data"] for row in rows))
    figure, axes = _panels(len(sets), 3, 3.0, 0.3 * len(methods) + 0.7, sharey=True)
    handles = {}
    for row in rows:
        panel = axes[sets.index(row["data"])]
        style, y = spaces.index(row["space"]), methods.index(row["compose"])
        metric: Metric = "map" if "map" in row else "spearman_single"
        panel.set(title=row["data"], xlabel=PHRASE_METRICS[metric])
        value, interval = row[metric], row["ci95"][metric]
        if value is not None and interval:
            height = y + 0.2 * (style - (len(spaces) - 1) / 2)  # A method's spaces lie side by side.
            panel.plot(interval, [height, height], color=_colour(style), lw=1)
            (handles[row["space"]],) = panel.plot(value, height, _marker(style), color=_colour(style), ms=4)
        if metric in row["published"]:
            (handles["published"],) = panel.plot(row["published"][metric], y, "k*", **_STAR)
    for panel in axes:
        panel.grid(color="0.92")
    axes[0].set_yticks(range(len(methods)), methods)
    axes[0].set_ylim(len(methods) - 0.4, -0.6)
    names = [name for name in (*spaces, "published") if name in handles]
    figure.legend([handles[name] for name in names], names, loc="outside lower center", ncols=5)
    return figure


@_styled()
def picture(run: Run, name: str, seed: int | None = None) -> Picture:
    """Draws what one seed of a run on the quantifier task has learnt.

    Args:
        name: `logits` for the softmax's input on the De Morgan pairs, `negation` for the sentences
            with each word plain and negated, `order` for the sentences by determiner, or `slice`
            for the matrix that `not` applies.
        seed: Which seed to draw. The default is the first that did not diverge.

    Returns:
        A matplotlib figure. It shows itself in a notebook, and `savefig` writes it to a file.
    """
    if name not in _PICTURES:
        raise unknown("picture", name, _PICTURES)
    if not geometry.takes_de_morgan(run):
        raise InputError(f"{run.name}: the pictures need a run on the quantifier task")
    finished = [each for each in run.seeds if each not in run.diverged]
    if seed is not None and seed not in finished:
        raise InputError(f"{run.name}: has no finished seed {seed}, only {', '.join(map(str, finished))}")
    return _PICTURES[name](run, finished[0] if seed is None else seed)


def _plot_logits(run: Run, seed: int) -> Picture:
    figure, axes = _panels(4, columns=4, width=2.2, height=2.4, sharey=True)
    for panel, (pattern, logits) in zip(axes, pattern_logits(run)[seed].items(), strict=True):
        panel.boxplot(logits, whis=(0, 100), tick_labels=RELATIONS, medianprops={"color": _colour(1)})
        panel.set_title(f"eq. {pattern}\n{_EQUATIONS[pattern]}")
    axes[0].set_ylabel("logit")
    return figure


def _plot_negated_sentences(run: Run, seed: int) -> Picture:
    coordinates, shares = geometry.principal_components(geometry.sentence_vectors(run)[seed])
    figure, axes = _panels(3, columns=3, width=3.0, height=3.7)
    for panel, (name, (words, negated)) in zip(axes, geometry.slots().items(), strict=True):
        x, y = _most_separating_components(coordinates, negated)
        for number, word in enumerate(dict.fromkeys(words)):
            scatter = partial(
                panel.scatter, s=14, marker=_marker(number), edgecolors=_colour(number), linewidths=0.6
            )
            filled, hollow = coordinates[(words == word) & ~negated], coordinates[(words == word) & negated]
            scatter(filled[:, x], filled[:, y], facecolors=_colour(number), label=word)
            scatter(hollow[:, x], hollow[:, y], facecolors="none")
        panel.set(
            title=f"{name} negation",
            xlabel=f"component {x + 1} ({shares[x]:.0%})",
            ylabel=f"component {y + 1} ({shares[y]:.0%})",
        )
        panel.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3, columnspacing=0.6, handletextpad=0
        )
    fills = [Line2D([], [], ls="", marker="o", color="black", mfc=fill, ms=5) for fill in ("black", "none")]
    figure.legend(fills, ["filled: plain", "hollow: negated"], loc="outside upper center", ncols=2)
    return figure


def _most_separating_components(
    coordinates: Float[np.ndarray, "sentences components"], negated: Bool[np.ndarray, "sentences"]
) -> tuple[int, int]:
    """Picks the two leading components along which the negated sentences' mean is furthest from zero."""
    gaps = np.abs(coordinates[negated].mean(axis=0)) / (coordinates.std(axis=0) + 1e-12)
    pairs = combinations(range(min(_CANDIDATE_COMPONENTS, len(gaps))), 2)
    return max(pairs, key=lambda pair: gaps[pair[0]] + gaps[pair[1]], default=(0, 0))


def _plot_determiner_order(run: Run, seed: int) -> Picture:
    vectors = geometry.sentence_vectors(run)[seed]
    names, order = geometry.ORDERS["full"], geometry.ORDERS["thesis"]
    centres = geometry.determiner_centres(vectors, names)
    _, _, components = np.linalg.svd(centres - centres.mean(axis=0))
    coordinates = (vectors - centres.mean(axis=0)) @ components.T
    determiners = np.array([sentence.determiner for sentence in sentences()])

    figure, axes = _panels(2, columns=2, width=3.8, height=3.1)
    for panel, (x, y) in zip(axes, [(0, 1), (0, 2)], strict=True):
        points = coordinates.take([x, y], axis=1, mode="clip")  # A tiny model may have no third component.
        for number, name in enumerate(names):
            xs, ys = points[determiners == name].T
            panel.scatter(xs, ys, s=10, alpha=0.5, label=name, **_dots(number))
        _label_points(panel, names, geometry.determiner_centres(points, names))
        panel.plot(*geometry.determiner_centres(points, order).T, "k-", lw=1)
        panel.set(xlabel=f"component {x + 1}", ylabel=f"component {y + 1}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", markerscale=2)
    figure.suptitle(f"ρ = {geometry.order_correlation(vectors, order):.2f}", size=9)
    return figure


def _label_points(panel: Axes, names: Sequence[str], points: Float[np.ndarray, "names 2"]) -> None:
    """Spreads the names along the top, each with a line to its point, so that none overprints another."""
    panel.plot(*points.T, "k.")
    for place, number in enumerate(np.argsort(points[:, 0])):
        panel.annotate(
            names[number],
            points[number],
            ((place + 0.5) / len(names), 1.03),
            textcoords="axes fraction",
            ha="center",
            weight="bold",
            arrowprops={"arrowstyle": "-", "color": "0.6", "lw": 0.6, "shrinkB": 0},
        )


def _plot_negation_map(run: Run, seed: int) -> Picture:
    matrix = geometry.negation_map(run, seed)
    figure, (left, middle, right) = _panels(3, columns=3, width=3.0, height=2.6)
    for panel, values, title in (
        (left, matrix, "M"),
        (middle, matrix @ matrix, f"M², {geometry.involution_distance(matrix):.2f} from the identity"),
    ):
        limit = np.abs(values).max() or 1
        figure.colorbar(panel.imshow(values, cmap="PuOr_r", vmin=-limit, vmax=limit), shrink=0.8)
        panel.set_title(title)
    eigenvalues = np.linalg.eigvals(matrix)
    right.add_patch(Circle((0, 0), radius=1, fill=False, color="0.7"))
    right.scatter(eigenvalues.real, eigenvalues.imag, s=14, c=_colour(0))
    right.set(title="eigenvalues of M", xlabel="real", ylabel="imaginary")
    right.set_aspect("equal", adjustable="datalim")
    return figure


_PICTURES = {
    "logits": _plot_logits,
    "negation": _plot_negated_sentences,
    "order": _plot_determiner_order,
    "slice": _plot_negation_map,
}
CAPTIONS = {
    "logits": "The softmax's input on each De Morgan pattern: median, quartiles and extremes (Figure 6.1).",
    "negation": "The 800 sentences, hollow where the word is negated (Figures 6.2 to 6.5). Each panel has "
    "those two of the first six principal components that best separate negated from plain.",
    "order": "Sentences by determiner, along the principal components of these determiners' means. "
    "The line joins no, two, three and all (Figures 6.6 and 6.7).",
    "slice": "The map M that the word not applies to its right child. "
    "A swap matrix has the identity as its square, and eigenvalues of 1 and -1.",
}
