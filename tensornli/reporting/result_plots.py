"""Figures of results: each run as a dot, sweeps, learning curves and confusions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Int
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tensornli.analysis.measure_names import figure_at, measure_at
from tensornli.reporting.style import Picture, colour, line, marker, panels, styled

Rows = Sequence[Mapping[str, Any]]
Curves = Sequence[Mapping[str, Sequence[float]]]

_CURVES = {
    "valid_accuracy": ("validation accuracy %", "#000000", "-"),
    "de_morgan": ("De Morgan %", colour(0), "--"),
    "control": ("control %", colour(1), ":"),
}
_MOST_CURVES, _MOST_LABELS = 20, 12


@styled()
def dots(rows: Rows, paths: Sequence[str]) -> Picture:
    """A panel for each measure: every run, the mean with its interval, and the published figure."""
    figure, axes = panels(
        len(paths),
        4,
        min(9 / len(paths), 3.4),
        (0.42 if len(rows) < 20 else 0.26) * len(rows) + 0.8,
        sharey=True,
    )
    kinds = [row.get("series") or row["model"] for row in rows]
    for panel, path in zip(axes, paths, strict=True):
        measure = measure_at(path)
        for y, row in enumerate(rows):
            if summary := figure_at(row, path):
                values, own = _values(summary, path), list(dict.fromkeys(kinds)).index(kinds[y])
                heights = y - 0.1 + (np.linspace(-0.2, 0.2, len(values)) if len(values) > 1 else 0)
                panel.scatter(values, heights, 16, colour(own), marker=marker(own), alpha=0.6, linewidths=0)
                if len(values) > 1:
                    ends = measure.scale * np.array(summary["ci95"])
                    panel.plot(ends, [y + 0.27] * 2, color="black", label="mean and 95% interval")
                    panel.plot(values.mean(), y + 0.27, "|", color="black")
            if path in row["published"]:
                printed = measure.scale * row["published"][path]
                panel.plot(printed, y + 0.27, "*", color="black", mfc="none", ms=10, label="published")
        _axis(panel, path, "x")
        panel.grid(axis="x", color="0.92")
        panel.set_axisbelow(True)
    axes[0].set_yticks(range(len(rows)), [row["name"] for row in rows])
    axes[0].set_ylim(len(rows) - 0.4, -0.6)
    _legend(figure, axes)
    return figure


@styled()
def sweep(rows: Rows, paths: Sequence[str], axis: str) -> Picture:
    """Each measure against a setting: a dot for each run, and a line through the means."""
    figure, axes = panels(len(paths), 4, 3.0, 3.0)
    for panel, path in zip(axes, paths, strict=True):
        for number, series in enumerate(dict.fromkeys(row["series"] for row in rows)):
            found = [(row["x"], figure_at(row, path)) for row in rows if row["series"] == series]
            points = [(x, _values(summary, path)) for x, summary in found if summary]
            look: dict[str, Any] = {"color": colour(number), "linestyle": line(number), "label": series}
            if points and points[0][0] is None:
                panel.axhline(points[0][1].mean(), **look)
                continue
            panel.plot(
                [x for x, _ in points], [y.mean() for _, y in points], marker=marker(number), ms=4, **look
            )
            for x, y in points:
                panel.scatter(
                    [x] * len(y), y, 9, colour(number), marker=marker(number), alpha=0.35, linewidths=0
                )
        panel.set(xscale="log", xlabel=axis)
        places = sorted({row["x"] for row in rows if row["x"] is not None})
        panel.set_xticks(places, [f"{x:g}" for x in places], rotation=60 * (places[0] < 1))
        panel.minorticks_off()
        _axis(panel, path, "y")
    _legend(figure, axes)
    return figure


@styled()
def by_size(rows: Rows) -> Picture:
    """Accuracy against the size of the formula, with the published figures as stars."""
    figure, (panel,) = panels(1, 1, 6.0, 3.8)
    for number, row in enumerate(rows):
        found = {int(size): 100 * each["mean"] for size, each in row.get("by_size", {}).items() if int(size)}
        look: dict[str, Any] = {
            "color": colour(number),
            "ls": line(number),
            "marker": marker(number),
            "ms": 4,
        }
        panel.plot(list(found), list(found.values()), label=row["name"], **look)
        for path, printed in row["published"].items():
            panel.plot(
                int(path.partition("/")[2]) + 0.15,
                100 * printed,
                "*",
                color=colour(number),
                ms=10,
                mfc="none",
            )
    panel.plot([], [], "k*", mfc="none", ms=10, label="published")
    panel.axvline(6.5, color="0.7", lw=1)
    panel.set(xlabel="operators (training has up to 6)", ylabel="test accuracy %", xticks=range(1, 13))
    _legend(figure, [panel])
    return figure


@styled()
def learning(curves: Mapping[str, Curves]) -> Picture:
    """A panel for each model, with a line for each run."""
    figure, axes = panels(
        len(curves), 3 if len(curves) in (3, 6, 9) else 4, 2.4 if len(curves) > 2 else 3.6, 2.2
    )
    for panel, (name, runs) in zip(axes, curves.items(), strict=True):
        for own in runs[:_MOST_CURVES]:
            for key, (label, shade, dashes) in _CURVES.items():
                values = 100 * np.array(own.get(key, ()))
                look: dict[str, Any] = {
                    "color": shade,
                    "lw": 1,
                    "alpha": 0.6,
                    "marker": "." * (len(values) == 1),
                }
                panel.plot(np.arange(len(values)) + 1, values, ls=dashes, label=label * (key in own), **look)
        panel.set(title=name, xlabel="epoch", ylim=(-3, 103))
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend(figure, axes)
    return figure


@styled()
def losses(curves: Mapping[str, Curves]) -> Picture:
    """Training and validation loss, by the median over each model's runs for as long as all last."""
    figure, axes = panels(2, 2, 4.0, 3.0 + 0.2 * (len(curves) // 4), sharey=True)
    for panel, (key, label) in zip(
        axes, {"train_loss": "training", "valid_loss": "validation"}.items(), strict=True
    ):
        for number, (name, runs) in enumerate(curves.items()):
            median = np.median(list(zip(*(own[key] for own in runs), strict=False)), axis=1)
            look: dict[str, Any] = {
                "color": colour(number),
                "ls": line(number),
                "marker": "." * (len(median) == 1),
            }
            panel.plot(np.arange(len(median)) + 1, np.maximum(median, 1e-9), label=name, **look)
        panel.set(xlabel="epoch", title=f"{label} loss", yscale="log")
        panel.yaxis.set_major_formatter("{x:g}")
        panel.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" * _under_a_decade(axes[0]))
        panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    _legend(figure, axes)
    return figure


@styled()
def confusions(counts: Mapping[str, tuple[Sequence[str], Int[np.ndarray, "classes classes"]]]) -> Picture:
    """For each model, counts by label and answer, shaded by their share of the label."""
    figure, axes = panels(len(counts), 3, 3.2, 3.1)
    for panel, (name, (labels, table)) in zip(axes, counts.items(), strict=True):
        shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
        panel.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1)
        panel.set(title=name, xlabel="answer", ylabel="label")
        if len(labels) > _MOST_LABELS:
            continue
        for (y, x), count in np.ndenumerate(table):
            shade = "white" if shares[y, x] > 0.4 else "black"
            panel.text(x, y, str(count or ""), ha="center", va="center", size=6.5, color=shade)
        shown = [label[:16] for label in labels]
        panel.set_xticks(range(len(labels)), shown, rotation=45 * (max(map(len, shown)) > 3))
        panel.set_yticks(range(len(labels)), shown)
    return figure


def _under_a_decade(panel: Axes) -> bool:
    low, high = panel.get_ylim()
    return bool(high < 10 * low)


def _values(summary: Mapping[str, Any], path: str) -> np.ndarray:
    return measure_at(path).scale * np.array([each for each in summary["per_seed"] if each is not None])


def _axis(panel: Axes, path: str, side: str) -> None:
    """Accuracies fill their axis. Other shares show their whole range, so that panels compare."""
    measure = measure_at(path)
    panel.set(**{f"{side}label": measure.label})
    panel.ticklabel_format(axis=side, useOffset=False)  # type: ignore[arg-type]
    panel.locator_params(axis=side, nbins=5)  # type: ignore[arg-type]
    if measure.percent and "accuracy" not in path:
        panel.set(**{f"{side}lim": (-4, 104), f"{side}ticks": range(0, 101, 25)})


def _legend(figure: Picture, axes: Sequence[Axes]) -> None:
    entries = {
        label: handle
        for panel in axes
        for handle, label in zip(*panel.get_legend_handles_labels(), strict=True)
    }
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 4))
