"""Putting a probe to a trained run."""

from __future__ import annotations

from typing import Any

import numpy as np
from jaxtyping import Float
from scipy import special

from tensornli.analysis.evaluation import about, in_language_of
from tensornli.analysis.metrics import Summary, summarise
from tensornli.data.probes import PROBES
from tensornli.errors import InputError, unknown
from tensornli.logic.relations import RELATIONS
from tensornli.training.run import Run

_Logits = dict[int, Float[np.ndarray, "pairs classes"]]
_ACCEPTED = ("<", ">", "=")


def probe(run: Run, name: str = "de_morgan") -> dict[str, Any]:
    """The share of a probe's pairs, and of its control pairs, predicted `<`, `>` or `=`.

    Success means little unless it is well above the control, where the right answer is `#`.
    `entailment` is the thesis's FOR+REV, and `mass` its mean softmax output.
    """
    if name not in PROBES:
        raise unknown("probe", name, PROBES)
    chosen = PROBES[name]()
    pairs, control = in_language_of(run, chosen.pairs), in_language_of(run, chosen.control)
    if run.labels != RELATIONS:
        raise InputError(
            f"{run.folder}: {name} needs the seven relations, and this run has {', '.join(run.labels)}"
        )
    if missing := run.vocabulary.missing(pairs.words):
        raise InputError(f"{run.folder}: {name} needs words that this run never saw: {', '.join(missing)}")
    logits, control_logits = run.logits(pairs), run.logits(control)

    def share(of: _Logits, *labels: str, where: Any = slice(None)) -> Summary:
        wanted = [RELATIONS.index(label) for label in labels]
        return summarise(
            {s: np.isin(each.argmax(axis=1), wanted)[where].mean() for s, each in of.items()}, run.seeds
        )

    mass = {
        seed: special.softmax(each.astype(np.float64), axis=1).mean(axis=0) for seed, each in logits.items()
    }
    patterns = np.array(chosen.patterns)
    return {
        "probe": name,
        "pairs": len(pairs),
        "control_pairs": len(control),
        "success": share(logits, *_ACCEPTED),
        "control": share(control_logits, *_ACCEPTED),
        "entailment": share(logits, "<", ">"),
        "predicted": {label: share(logits, label) for label in RELATIONS},
        "control_predicted": {label: share(control_logits, label) for label in RELATIONS},
        "mass": {
            label: summarise({seed: each[index] for seed, each in mass.items()}, run.seeds)
            for index, label in enumerate(RELATIONS)
        },
        "patterns": {
            each: share(logits, *_ACCEPTED, where=patterns == each) for each in dict.fromkeys(chosen.patterns)
        },
        "trained_on": int(run.trained_on(pairs).sum()),
        "control_trained_on": int(run.trained_on(control).sum()),
    } | about(run)
