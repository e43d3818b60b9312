"""The thesis's Figures 6.1 to 6.7, and the negation map, each for one seed."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations

import numpy as np
from matplotlib.patches import Circle

from tensornli.analysis.geometry import (
    ORDERS,
    determiner_centres,
    order_correlation,
    principal,
    sentence_vectors,
    slots,
)
from tensornli.analysis.negation import involution_distance, negation_map
from tensornli.analysis.seed_records import pattern_logits, takes_de_morgan
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, unknown
from tensornli.logic.relations import RELATIONS
from tensornli.reporting.style import Picture, colour, marker, panels, styled
from tensornli.training.run import Run

_CANDIDATES = 6
_EQUATIONS = {
    "6.3": "all x y = no x not y",
    "6.4": "all x not y = no x y",
    "6.5": "some x y = not all x not y",
    "6.6": "some x not y = not all x y",
}


def _logits(run: Run, seed: int) -> Picture:
    figure, axes = panels(4, 4, 2.2, 2.4, sharey=True)
    for panel, (pattern, logits) in zip(axes, pattern_logits(run)[seed].items(), strict=True):
        panel.boxplot(logits, whis=(0, 100), tick_labels=RELATIONS, medianprops={"color": colour(1)})
        panel.set_title(f"eq. {pattern}\n{_EQUATIONS[pattern]}")
    axes[0].set_ylabel("logit")
    return figure


def _negation(run: Run, seed: int) -> Picture:
    coordinates, shares = principal(sentence_vectors(run)[seed])
    figure, axes = panels(3, 3, 3.0, 3.7)
    for panel, (name, (words, negated)) in zip(axes, slots().items(), strict=True):
        gaps = np.abs(coordinates[negated].mean(axis=0)) / (coordinates.std(axis=0) + 1e-12)
        pairs = list(combinations(range(min(_CANDIDATES, len(gaps))), 2)) or [(0, 0)]
        x, y = pairs[int(np.argmax([gaps[a] + gaps[b] for a, b in pairs]))]
        for number, word in enumerate(dict.fromkeys(words)):
            for side, face in ((False, colour(number)), (True, "none")):
                own = coordinates[(words == word) & (negated == side)]
                panel.scatter(
                    own[:, x],
                    own[:, y],
                    s=14,
                    marker=marker(number),
                    facecolors=face,
                    edgecolors=colour(number),
                    linewidths=0.6,
                    label=None if side else word,
                )
        labels = (f"component {each + 1} ({shares[each]:.0%})" for each in (x, y))
        panel.set(title=f"{name} negation", **dict(zip(("xlabel", "ylabel"), labels, strict=True)))
        panel.legend(
            loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=3, columnspacing=0.6, handletextpad=0
        )
    return figure


def _order(run: Run, seed: int) -> Picture:
    vectors = sentence_vectors(run)[seed]
    names, order = ORDERS["full"], ORDERS["thesis"]
    centres = determiner_centres(vectors, names)
    coordinates = (vectors - centres.mean(axis=0)) @ np.linalg.svd(centres - centres.mean(axis=0))[2].T
    words, negated = slots()["determiner"]
    figure, axes = panels(2, 2, 3.8, 3.1)
    for panel, view in zip(axes, ([0, 1], [0, 2]), strict=True):
        shown = coordinates[:, np.minimum(view, coordinates.shape[1] - 1)]
        for number, (name, centre) in enumerate(zip(names, determiner_centres(shown, names), strict=True)):
            own = (words == "some") & negated if name == "no" else (words == name) & ~negated
            panel.scatter(
                shown[own, 0],
                shown[own, 1],
                s=10,
                c=colour(number),
                marker=marker(number),
                alpha=0.5,
                lw=0,
                label=name,
            )
            panel.annotate(name, centre, xytext=(4, 4), textcoords="offset points", weight="bold")
        panel.plot(*determiner_centres(shown, order).T, "k.-", lw=1)
        panel.set(xlabel=f"component {view[0] + 1}", ylabel=f"component {view[1] + 1}")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", markerscale=2)
    figure.suptitle(f"ρ = {order_correlation(vectors, order):.2f}", size=9)
    return figure


def _slice(run: Run, seed: int) -> Picture:
    matrix = negation_map(run, seed)
    figure, (first, second, third) = panels(3, 3, 3.0, 2.6)
    titles = ("M", f"M², {involution_distance(matrix):.2f} from the identity")
    for panel, shown, title in zip((first, second), (matrix, matrix @ matrix), titles, strict=True):
        limit = np.abs(shown).max() or 1
        figure.colorbar(panel.imshow(shown, cmap="PuOr_r", vmin=-limit, vmax=limit), shrink=0.8)
        panel.set_title(title)
    eigenvalues = np.linalg.eigvals(matrix)
    third.add_patch(Circle((0, 0), 1, fill=False, color="0.7"))
    third.scatter(eigenvalues.real, eigenvalues.imag, 14, colour(0))
    third.set(
        title="eigenvalues of M", xlabel="real", ylabel="imaginary", aspect="equal", adjustable="datalim"
    )
    return figure


PICTURES: dict[str, Callable[[Run, int], Picture]] = {
    "logits": _logits,
    "negation": _negation,
    "order": _order,
    "slice": _slice,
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


@styled()
@explains_wrong_arguments
def picture(run: Run, name: str, seed: int | None = None) -> Picture:
    """`logits`, `negation`, `order` or `slice`, as a matplotlib figure. The default is the first seed."""
    if name not in PICTURES:
        raise unknown("picture", name, PICTURES)
    if not takes_de_morgan(run):
        raise InputError(f"{run.folder}: the pictures need a run on the quantifier task")
    healthy = [each for each in run.seeds if each not in run.diverged]
    if seed is not None and seed not in healthy:
        raise InputError(f"{run.folder}: has no finished seed {seed}, only {', '.join(map(str, healthy))}")
    return PICTURES[name](run, healthy[0] if seed is None else seed)
