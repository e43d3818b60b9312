"""Every figure of one run, seed by seed, under the paths of `measures`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from jaxtyping import Float

from tensornli.analysis.geometry import knows_quantifiers, measure_geometry, sentence_vectors
from tensornli.analysis.learning_curves import milestones
from tensornli.analysis.measure_names import summaries
from tensornli.analysis.negation import has_negation_map, measure_negation
from tensornli.analysis.probing import probe
from tensornli.data.batching.tree_batches import label_numbers
from tensornli.data.examples import Dataset
from tensornli.logic.relations import RELATIONS
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.tasks.probes import PROBES
from tensornli.training.run import Run

Records = dict[int, dict[str, float]]

PARTS = ("de_morgan", "geometry")


def takes_de_morgan(run: Run) -> bool:
    """Whether the thesis's test can be put to the run."""
    return run.arity == 2 and run.labels == RELATIONS and run.diverged != run.seeds and knows_quantifiers(run)


def measure(run: Run, parts: Collection[str] = PARTS) -> Records:
    """The stored results and the history's figures and, on the quantifier task, these parts too."""
    records: Records = {seed: {} for seed in run.seeds}
    add_summaries(records, run.results())
    for each in run.training():
        if each["seed"] not in run.diverged:
            _add(records, "learning", {each["seed"]: milestones(run, each["seed"])})
            records[each["seed"]]["seconds"] = each["seconds"]
    if not takes_de_morgan(run):
        return records
    if "de_morgan" in parts:
        _add_de_morgan(records, run)
    if "geometry" in parts:
        _add(
            records,
            "geometry",
            {seed: measure_geometry(each) for seed, each in sentence_vectors(run).items()},
        )
        _add(records, "negation", measure_negation(run) if has_negation_map(run) else {})
    return records


def add_summaries(records: Records, result: Mapping[str, Any]) -> None:
    """Deals out every summary in `result` to its seeds."""
    for path, summary in summaries(result):
        for record, value in zip(records.values(), summary["per_seed"], strict=True):
            if value is not None:
                record[path] = value


def add_by_size(records: Records, run: Run, data: Dataset, most: int = 12) -> None:
    """Accuracy at each size of tree. The last stands for it and all larger."""
    sizes, gold = np.minimum(data.sizes()[1], most), label_numbers(data, run.labels)
    for seed, logits in run.logits(data).items():
        right = logits.argmax(axis=1) == gold
        records[seed] |= {f"by_size/{size}": float(right[sizes == size].mean()) for size in np.unique(sizes)}


def pattern_logits(run: Run) -> dict[int, dict[str, Float[np.ndarray, "pairs 7"]]]:
    """The softmax's input on the pairs of each De Morgan pattern, by seed (thesis Figure 6.1)."""
    test = PROBES["de_morgan"](QUANTIFIERS)
    patterns = np.array(test.patterns)
    return {
        seed: {pattern: logits[patterns == pattern] for pattern in dict.fromkeys(test.patterns)}
        for seed, logits in run.logits(run.network.respell(test.pairs)).items()
    }


def _add_de_morgan(records: Records, run: Run) -> None:
    probed = probe(run)
    add_summaries(records, {"de_morgan": probed})
    for seed, logits in pattern_logits(run).items():
        record, median = records[seed], dict(zip(RELATIONS, np.median(logits["6.4"], axis=0), strict=True))
        record["de_morgan/logit_margin"] = float(min(median["<"], median[">"]) - median["|"])
        record |= {"leaks/probe": probed["trained_on"], "leaks/control": probed["control_trained_on"]}
        if total := sum(record[f"de_morgan/patterns/{pattern}"] for pattern in logits):
            record["de_morgan/on_6.4"] = record["de_morgan/patterns/6.4"] / total


def _add(records: Records, prefix: str, found: Records) -> None:
    for seed, own in found.items():
        records[seed] |= {f"{prefix}/{name}": value for name, value in own.items()}
