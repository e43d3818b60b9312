"""A seed's learning curves, and the epochs at which they first pass a threshold.

One flat record of figures for each seed of a run, and their summary over seeds.

A record maps a path, such as `de_morgan/success`, to a number. `measure_names` says how each is printed.
"""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate, chain
from typing import Any

import numpy as np
from jaxtyping import Float

from tensornli.analysis.geometry import (
    has_negation_map,
    knows_quantifiers,
    measure_geometry,
    measure_negation,
    measure_twins,
    sentence_vectors,
)
from tensornli.analysis.measure_names import LARGEST_SIZE, measure_at, probe_path, summaries_by_path
from tensornli.analysis.probing import probe
from tensornli.errors import InputError
from tensornli.io.example_files import Source
from tensornli.io.text import PathLike
from tensornli.probes.probe import LAW, tree_probe
from tensornli.runs.evaluation import evaluate
from tensornli.runs.run import Run
from tensornli.stats import Summary, summarise
from tensornli.tasks.languages import ENTAILING, QUANTIFIERS
from tensornli.tasks.laws import TREE_LAWS
from tensornli.trees.examples import RELATIONS, Dataset
from tensornli.trees.tree_batches import label_numbers

Curves = dict[str, list[float]]
"""For each name, a value after each epoch."""

_LEARNT_ACCURACY = 0.99
# A seed passes the De Morgan test when it meets both of these in one epoch.
_LEAST_SUCCESS, _MOST_CONTROL = 0.9, 0.5


def curves(run: Run, seed: int) -> Curves:
    """Reads a seed's curves from its history.

    Args:
        run: A trained run.
        seed: One of its seeds.

    Returns:
        `train_loss`, `valid_loss` and `valid_accuracy`. If training watched sets named `de_morgan` and
        `control`, those names have the share of their pairs that was answered `<`, `>` or `=`.
    """
    history: list[Mapping[str, Any]] = list(run.history(seed))
    names = ("train_loss", "valid_loss", "valid_accuracy")
    found = {name: [epoch[name] for epoch in history] for name in names}
    for name in ("de_morgan", "control"):
        if history and all(f"{name}_predicted" in epoch for epoch in history):
            found[name] = [_entailing_share(run, epoch[f"{name}_predicted"]) for epoch in history]
    return found


def milestones(curves: Curves) -> dict[str, float]:
    """Finds the first epochs, counting from 1, at which a seed passes each threshold.

    Args:
        curves: The seed's curves.

    Returns:
        The number of `epochs` and, where the seed gets that far: `learnt`, the first epoch with 99% on
        the validation data; `onset`, the first that passes the De Morgan test; and `accuracy_at_onset`.

    Examples:
        >>> milestones({"valid_accuracy": [0.5, 0.9, 1.0], "de_morgan": [1, 1, 1], "control": [1, 0.2, 0]})
        {'epochs': 3, 'learnt': 3, 'onset': 2, 'accuracy_at_onset': 0.9}
    """
    accuracies = curves["valid_accuracy"]
    found: dict[str, float] = {"epochs": len(accuracies)}
    for epoch, accuracy in enumerate(accuracies, 1):
        if accuracy >= _LEARNT_ACCURACY:
            found["learnt"] = epoch
            break
    probed = zip(accuracies, curves.get("de_morgan", ()), curves.get("control", ()), strict=False)
    for epoch, (accuracy, success, control) in enumerate(probed, 1):
        if success >= _LEAST_SUCCESS and control <= _MOST_CONTROL:
            found |= {"onset": epoch, "accuracy_at_onset": accuracy}
            break
    return found


def _entailing_share(run: Run, shares: list[float]) -> float:
    return sum(share for label, share in zip(run.labels, shares, strict=True) if label in ENTAILING)


SeedRecord = dict[str, float]
"""The figures of one seed, by path. A seed that diverged has none."""

SeedRecords = dict[int, SeedRecord]
"""A record for each seed of a run, in the run's order."""


def measure_seeds(run: Run, *, geometry: bool) -> SeedRecords:
    """Makes a record for each seed. The `add_` functions put further figures into it.

    Args:
        run: A trained run.
        geometry: Also measure the geometry of negation, which takes longer than the rest.

    Returns:
        The stored test scores, `seconds` and `learning/...`. A run on the quantifier task also has
        `de_morgan/...`, `leaks/...` and, if asked for, `geometry/...` and `negation/...`. An edited run
        has only those of the quantifier task.
    """
    records: SeedRecords = {seed: {} for seed in run.seeds}
    _add_summaries(records, {} if run.edited else run.results())
    for training in [] if run.edited else run.training():
        if (seed := training["seed"]) not in run.diverged:
            records[seed] |= _prefixed("learning", milestones(curves(run, seed)))
            records[seed]["learning/cut_off"] = float(training["epochs"] == run.config.max_epochs)
            records[seed]["seconds"] = training["seconds"]
    if takes_de_morgan(run):
        _add_de_morgan(records, run)
        if geometry:
            _add_geometry(records, run)
    return records


def add_train_accuracy(records: SeedRecords, run: Run, train: Dataset) -> None:
    """Adds `train_accuracy`."""
    _add_summaries(records, {"train_accuracy": evaluate(run, train)["accuracy"]})


def add_accuracy_by_size(records: SeedRecords, run: Run, data: Dataset) -> None:
    """Adds `by_size/N` for each size of tree in the data. Size 12 stands for it and all larger."""
    _, sizes = data.sizes()
    capped, gold = np.minimum(sizes, LARGEST_SIZE), label_numbers(data, run.labels)
    for seed, logits in run.logits(data).items():
        right = logits.argmax(axis=1) == gold
        for size in np.unique(capped):
            records[seed][f"by_size/{size}"] = float(right[capped == size].mean())


def add_trained_equivalences(records: SeedRecords, run: Run, train: Dataset) -> None:
    """Adds `leaks/equivalents`: how many training pairs of two different sentences are labelled `=`."""
    count = sum(pair.label == "=" and pair.premise != pair.hypothesis for pair in train)
    for seed in run.seeds:
        if seed not in run.diverged:
            records[seed]["leaks/equivalents"] = count


def add_every_probe(records: SeedRecords, run: Run) -> None:
    """Adds `probes/NAME/success`, `exact` and `control`, for each named probe that the run can take."""
    if run.arity != 2 or run.diverged == run.seeds:
        return
    for name in TREE_LAWS:
        with suppress(InputError):  # The run lacks the probe's words or labels.
            found = probe(run, name)
            scores = {"success": found["success"], "exact": found["exact"], "control": found["control"]}
            _add_summaries(records, {f"probes/{name}": scores})


def add_probe(records: SeedRecords, run: Run, name: str, source: PathLike) -> None:
    """Adds every score of a probe, by its name or from its file, under `probe_path(name)`."""
    _add_summaries(records, {probe_path(name): probe(run, source)})


def add_test_scores(records: SeedRecords, run: Run, test: Source | None) -> None:
    """Adds `accuracy` and `macro_f1`: on `test` or, without one, as the run has stored them."""
    scores: Mapping[str, object] = run.results() if test is None else evaluate(run, test)
    _add_summaries(records, {name: scores.get(name) for name in ("accuracy", "macro_f1")})


def add_twins(records: SeedRecords, run: Run) -> None:
    """Adds `twins/...`, for a run that takes the De Morgan test."""
    for seed, figures in measure_twins(run).items():
        if "onset" in figures and "learning/onset" in records[seed]:
            figures["lag"] = figures["onset"] - records[seed]["learning/onset"]
        records[seed] |= _prefixed("twins", figures)


def add_variables(records: SeedRecords, run: Run, progress: bool) -> None:
    """Adds `variables/NAME/...`, for each built-in variable."""
    from tensornli.analysis.interventions import intervene

    _add_summaries(records, intervene(run, progress=progress))


def summarise_records(records: Sequence[SeedRecord]) -> dict[str, Summary]:
    """Summarises each figure that any of the records has.

    Args:
        records: One for each run. They may come from several folds.

    Returns:
        A summary for each path, whose `per_seed` follows the order of `records`.

    Examples:
        >>> summarise_records([{"accuracy": 0.5}, {}])
        {'accuracy': {'mean': 0.5, 'ci95': [0.0, 1.0], 'per_seed': [0.5, None]}}
    """
    summaries = {}
    for path in _grouped_by_prefix(chain.from_iterable(records)):
        values = {number: record[path] for number, record in enumerate(records) if path in record}
        summaries[path] = summarise(values, range(len(records)), measure_at(path).bounds)
    return summaries


def takes_de_morgan(run: Run) -> bool:
    """Says whether the run has the words, the labels and a seed for the thesis's De Morgan test."""
    return run.arity == 2 and run.labels == RELATIONS and run.diverged != run.seeds and knows_quantifiers(run)


def pattern_logits(run: Run) -> dict[int, dict[str, Float[np.ndarray, "pairs 7"]]]:
    """Computes each seed's logits on the pairs of each De Morgan pattern (thesis Figure 6.1)."""
    test = tree_probe("de_morgan", QUANTIFIERS)
    patterns = np.array([pair.pattern for pair in test.of_kind(LAW)])
    return {
        seed: {pattern: logits[patterns == pattern] for pattern in dict.fromkeys(patterns.tolist())}
        for seed, logits in run.logits(run.network.respell(test.examples())).items()
    }


def _add_de_morgan(records: SeedRecords, run: Run) -> None:
    probed = probe(run)
    _add_summaries(records, {"de_morgan": probed})
    for seed, logits in pattern_logits(run).items():
        record = records[seed]
        median = dict(zip(RELATIONS, np.median(logits["6.4"], axis=0), strict=True))
        record["de_morgan/logit_margin"] = float(min(median["<"], median[">"]) - median["|"])
        if successes := sum(record[f"de_morgan/patterns/{pattern}"] for pattern in logits):
            record["de_morgan/on_6.4"] = record["de_morgan/patterns/6.4"] / successes
        record["leaks/probe"] = probed["trained_on"]
        record["leaks/control"] = probed["control_trained_on"]


def _add_geometry(records: SeedRecords, run: Run) -> None:
    for seed, vectors in sentence_vectors(run).items():
        records[seed] |= _prefixed("geometry", measure_geometry(vectors))
    if has_negation_map(run):
        for seed, figures in measure_negation(run).items():
            records[seed] |= _prefixed("negation", figures)


def _add_summaries(records: SeedRecords, result: Mapping[str, object]) -> None:
    """Copies each seed's value of every summary in a result, such as `probe` gives, into its record."""
    for path, summary in summaries_by_path(result).items():
        for record, value in zip(records.values(), summary["per_seed"], strict=True):
            if value is not None:
                record[path] = value


def _prefixed(prefix: str, figures: Mapping[str, float]) -> SeedRecord:
    return {f"{prefix}/{name}": value for name, value in figures.items()}


def _grouped_by_prefix(paths: Iterable[str]) -> list[str]:
    """Lists the distinct paths in order of appearance, but keeps those with a common prefix together.

    >>> _grouped_by_prefix(["learning/epochs", "seconds", "learning/epochs", "learning/onset"])
    ['learning/epochs', 'learning/onset', 'seconds']
    """
    prefixes = {path: list(accumulate(path.split("/"), posixpath.join)) for path in dict.fromkeys(paths)}
    order = list(dict.fromkeys(chain.from_iterable(prefixes.values())))
    return sorted(prefixes, key=lambda path: [order.index(prefix) for prefix in prefixes[path]])
