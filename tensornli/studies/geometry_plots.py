"""Pictures of what one seed has learnt: the thesis's Figures 6.1 to 6.7, and the negation map.

To add one, write a function of a run and a seed, and name it in `_PLOTS` and `CAPTIONS`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import combinations

import numpy as np
from jaxtyping import Bool, Float
from matplotlib.patches import Circle

from tensornli.analysis.geometry import (
    ORDERS,
    determiner_centres,
    involution_distance,
    negation_map,
    order_correlation,
    principal_components,
    sentence_vectors,
    slots,
)
from tensornli.analysis.measure import pattern_logits, takes_de_morgan
from tensornli.errors import InputError, unknown
from tensornli.runs.run import Run
from tensornli.studies.plots import Picture, colour, marker, panels, styled
from tensornli.tasks.languages import sentences
from tensornli.trees.examples import RELATIONS

_CANDIDATE_COMPONENTS = 6
_EQUATIONS = {
    "6.3": "all x y = no x not y",
    "6.4": "all x not y = no x y",
    "6.5": "some x y = not all x not y",
    "6.6": "some x not y = not all x y",
}


@styled()
def picture(run: Run, name: str, seed: int | None = None) -> Picture:
    """Draws what one seed of a run on the quantifier task has learnt.

    Args:
        run: A run on the quantifier task.
        name: `logits` for the softmax's input on the De Morgan pairs, `negation` for the sentences
            with each word plain and negated, `order` for the sentences by determiner, or `slice`
            for the matrix that `not` applies.
        seed: Which seed to draw. The default is the first that did not diverge.

    Returns:
        A matplotlib figure. It shows itself in a notebook, and `savefig` writes it to a file.
    """
    if name not in _PLOTS:
        raise unknown("picture", name, _PLOTS)
    if not takes_de_morgan(run):
        raise InputError(f"{run.folder}: the pictures need a run on the quantifier task")
    finished = [each for each in run.seeds if each not in run.diverged]
    if seed is not None and seed not in finished:
        raise InputError(f"{run.folder}: has no finished seed {seed}, only {', '.join(map(str, finished))}")
    return _PLOTS[name](run, finished[0] if seed is None else seed)


def _plot_logits(run: Run, seed: int) -> Picture:
    figure, axes = panels(4, columns=4, width=2.2, height=2.4, sharey=True)
    for panel, (pattern, logits) in zip(axes, pattern_logits(run)[seed].items(), strict=True):
        panel.boxplot(logits, whis=(0, 100), tick_labels=RELATIONS, medianprops={"color": colour(1)})
        panel.set_title(f"eq. {pattern}\n{_EQUATIONS[pattern]}")
    axes[0].set_ylabel("logit")
    return figure


def _plot_negated_sentences(run: Run, seed: int) -> Picture:
    coordinates, shares = principal_components(sentence_vectors(run)[seed])
    figure, axes = panels(3, columns=3, width=3.0, height=3.7)
    for panel, (name, (words, negated)) in zip(axes, slots().items(), strict=True):
        x, y = _most_separating_components(coordinates, negated)
        for number, word in enumerate(dict.fromkeys(words)):
            scatter = partial(
                panel.scatter, s=14, marker=marker(number), edgecolors=colour(number), linewidths=0.6
            )
            filled, hollow = coordinates[(words == word) & ~negated], coordinates[(words == word) & negated]
            scatter(filled[:, x], filled[:, y], facecolors=colour(number), label=word)
            scatter(hollow[:, x], hollow[:, y], facecolors="none")
        panel.set(
            title=f"{name} negation",
            xlabel=f"component {x + 1} ({shares[x]:.0%})",
            ylabel=f"component {y + 1} ({shares[y]:.0%})",
        )
        panel.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3, columnspacing=0.6, handletextpad=0
        )
    return figure


def _most_separating_components(
    coordinates: Float[np.ndarray, "sentences components"], negated: Bool[np.ndarray, "sentences"]
) -> tuple[int, int]:
    """Picks the two leading components along which the negated sentences' mean is furthest from zero."""
    gaps = np.abs(coordinates[negated].mean(axis=0)) / (coordinates.std(axis=0) + 1e-12)
    pairs = combinations(range(min(_CANDIDATE_COMPONENTS, len(gaps))), 2)
    return max(pairs, key=lambda pair: gaps[pair[0]] + gaps[pair[1]], default=(0, 0))


def _plot_determiner_order(run: Run, seed: int) -> Picture:
    vectors = sentence_vectors(run)[seed]
    names, order = ORDERS["full"], ORDERS["thesis"]
    centres = determiner_centres(vectors, names)
    _, _, components = np.linalg.svd(centres - centres.mean(axis=0))
    coordinates = (vectors - centres.mean(axis=0)) @ components.T
    determiners = np.array([sentence.determiner for sentence in sentences()])

    figure, axes = panels(2, columns=2, width=3.8, height=3.1)
    for panel, (x, y) in zip(axes, [(0, 1), (0, 2)], strict=True):
        points = coordinates.take([x, y], axis=1, mode="clip")  # A tiny model may have no third component.
        for number, (name, centre) in enumerate(zip(names, determiner_centres(points, names), strict=True)):
            xs, ys = points[determiners == name].T
            panel.scatter(xs, ys, s=10, c=colour(number), marker=marker(number), alpha=0.5, lw=0, label=name)
            panel.annotate(name, centre, xytext=(4, 4), textcoords="offset points", weight="bold")
        panel.plot(*determiner_centres(points, order).T, "k.-", lw=1)
        panel.set(xlabel=f"component {x + 1}", ylabel=f"component {y + 1}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", markerscale=2)
    figure.suptitle(f"ρ = {order_correlation(vectors, order):.2f}", size=9)
    return figure


def _plot_negation_map(run: Run, seed: int) -> Picture:
    matrix = negation_map(run, seed)
    figure, (left, middle, right) = panels(3, columns=3, width=3.0, height=2.6)
    for panel, values, title in (
        (left, matrix, "M"),
        (middle, matrix @ matrix, f"M², {involution_distance(matrix):.2f} from the identity"),
    ):
        limit = np.abs(values).max() or 1
        figure.colorbar(panel.imshow(values, cmap="PuOr_r", vmin=-limit, vmax=limit), shrink=0.8)
        panel.set_title(title)
    eigenvalues = np.linalg.eigvals(matrix)
    right.add_patch(Circle((0, 0), radius=1, fill=False, color="0.7"))
    right.scatter(eigenvalues.real, eigenvalues.imag, s=14, c=colour(0))
    right.set(
        title="eigenvalues of M", xlabel="real", ylabel="imaginary", aspect="equal", adjustable="datalim"
    )
    return figure


_PLOTS: dict[str, Callable[[Run, int], Picture]] = {
    "logits": _plot_logits,
    "negation": _plot_negated_sentences,
    "order": _plot_determiner_order,
    "slice": _plot_negation_map,
}
CAPTIONS = {
    "logits": "The softmax's input on each De Morgan pattern: median, quartiles and extremes (Figure 6.1).",
    "negation": "The 800 sentences, hollow where the word is negated (Figures 6.2 to 6.5). Each panel has "
    "those two of the first six principal components that best part negated from plain.",
    "order": "Sentences by determiner, along the principal components of these determiners' means. "
    "The line joins no, two, three and all (Figures 6.6 and 6.7).",
    "slice": "The map M that the word not applies to its right child. "
    "A swap matrix has the identity as its square, and eigenvalues of 1 and -1.",
}
