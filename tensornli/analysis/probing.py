"""Putting a probe to a trained run."""

from __future__ import annotations

import os
import warnings
from typing import Any

import numpy as np
from jaxtyping import Bool, Float
from scipy import special

from tensornli.analysis.evaluation import describe_run
from tensornli.analysis.metrics import Summary, summarise
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import DataWarning, InputError, unknown
from tensornli.base.files import PathLike
from tensornli.data.examples import Dataset
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relations import RELATIONS
from tensornli.tasks.languages import LANGUAGES
from tensornli.tasks.probe_files import read_probe
from tensornli.tasks.probes import ENTAILING, PROBES, Probe
from tensornli.training.run import Run


class _Answers:
    """What each seed says of some pairs, and which of the pairs count."""

    def __init__(self, run: Run, pairs: Dataset, keep_seen: bool) -> None:
        self.seeds, pairs = run.seeds, run.network.respell(pairs)
        self.seen = run.trained_on(pairs)
        self.counted = ~self.seen | keep_seen
        logits = run.logits(pairs) if len(pairs) else {0: np.zeros((0, len(RELATIONS)))}
        self.probabilities = special.softmax(np.array(list(logits.values()), np.float64), axis=2)
        self.predicted = np.array(RELATIONS)[self.probabilities.argmax(axis=2)]
        self.right = self.predicted == np.array([example.label for example in pairs], str)
        self._healthy = list(logits)

    def mean(
        self, values: Float[np.ndarray, "seeds pairs"], where: Bool[np.ndarray, "*seeds pairs"] | bool = True
    ) -> Summary | None:
        """Over the pairs that count, for each seed that has any."""
        chosen = np.broadcast_to(self.counted & where, values.shape)
        means = {
            s: own[mask].mean()
            for s, own, mask in zip(self._healthy, values, chosen, strict=True)
            if mask.any()
        }
        return summarise(means, self.seeds) if means else None

    def share(self, *labels: str) -> Summary | None:
        return self.mean(np.isin(self.predicted, labels))

    def by_pattern(
        self, patterns: tuple[str, ...], values: Bool[np.ndarray, "seeds pairs"]
    ) -> dict[str, Summary]:
        found = {each: self.mean(values, np.array(patterns) == each) for each in sorted(set(patterns))}
        return {pattern: summary for pattern, summary in found.items() if summary}


@explains_wrong_arguments
def probe(run: Run, name: PathLike = "de_morgan", oracle: Oracle | None = None) -> dict[str, Any]:
    """Scores a named probe, or a file of pairs that `oracle` checks. docs/probes.md explains the keys.

    `success` is the share of the pairs predicted `<`, `>` or `=`. It means little unless it is well
    above `control`, the same share of pairs whose right answer is `#`. Pairs that the run was
    trained on are left out, except from the thesis's own test.
    """
    name = os.fspath(name)
    chosen = _find(run, name, oracle or task_oracle())
    pairs, control = (_Answers(run, each, chosen.fixed) for each in (chosen.pairs, chosen.control))
    if not pairs.counted.any():
        raise InputError(f"{run.folder}: was trained on every pair of {name}, so that probes nothing")
    if chosen.fixed and pairs.seen.any():
        warnings.warn(
            f"{run.folder}: was trained on {pairs.seen.sum()} pairs of {name}", DataWarning, stacklevel=3
        )
    premises = [_Answers(run, each, True).right for each in chosen.given]
    return {
        "probe": name,
        "pairs": int(pairs.counted.sum()),
        "control_pairs": int(control.counted.sum()),
        "success": pairs.share(*ENTAILING),
        "control": control.share(*ENTAILING),
        "entailment": pairs.share("<", ">"),
        "equivalence": pairs.share("="),
        "exact": pairs.mean(pairs.right),
        "consistency": pairs.mean(pairs.right, np.all(premises, axis=0)) if premises else None,
        "predicted": {label: pairs.share(label) for label in RELATIONS},
        "control_predicted": {label: control.share(label) for label in RELATIONS},
        "mass": {label: pairs.mean(pairs.probabilities[..., n]) for n, label in enumerate(RELATIONS)},
        "patterns": pairs.by_pattern(chosen.patterns, np.isin(pairs.predicted, ENTAILING)),
        "exact_patterns": pairs.by_pattern(chosen.patterns, pairs.right),
        "control_patterns": control.by_pattern(
            chosen.control_patterns, np.isin(control.predicted, ENTAILING)
        ),
        "trained_on": int(pairs.seen.sum()),
        "control_trained_on": int(control.seen.sum()),
        "trained_left_out": not chosen.fixed,
    } | describe_run(run)


def _find(run: Run, name: str, oracle: Oracle) -> Probe:
    if name not in PROBES and not os.path.exists(name):  # noqa: PTH110 (never raises)
        raise InputError(f"{unknown('probe', name, PROBES)}, a file of pairs or, as a flag, all")
    if run.labels != RELATIONS:
        raise InputError(
            f"{run.folder}: {name} needs the seven relations, and this run has {', '.join(run.labels)}"
        )
    if name in PROBES:
        chosen = PROBES[name](
            max(LANGUAGES, key=lambda each: len(each.vocabulary.intersection(run.vocabulary.words)))
        )
    else:
        chosen = read_probe(name, oracle, run.vocabulary.words)
    needed = [word for each in (chosen.pairs, chosen.control) for word in run.network.respell(each).words]
    if missing := run.vocabulary.missing(needed):
        raise InputError(
            f"{run.folder}: {name} needs words that this run never saw: {', '.join(missing[:20])}"
        )
    return chosen
