"""The metrics of a run: their names, how each is printed, and `measure`, which computes them.

A metric is named by a path such as `de_morgan/success`. Each seed gets one flat record, from paths to
numbers. Only the JSON is nested, with a level for each part of a path and a summary over seeds at its end.
"""

import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from itertools import accumulate, chain, combinations
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from tensornli.analysis import geometry
from tensornli.analysis.interventions import VARIABLES, intervene
from tensornli.analysis.probing import probe
from tensornli.errors import InputError
from tensornli.io.example_files import Source
from tensornli.io.text import PathLike
from tensornli.probes.probe import LAW, tree_probe
from tensornli.runs.evaluation import evaluate
from tensornli.runs.run import Run
from tensornli.stats import SHARE, Bounds, Summary, summarise
from tensornli.tasks.languages import ENTAILING, QUANTIFIERS
from tensornli.tasks.laws import TREE_LAWS
from tensornli.trees.examples import RELATIONS, Dataset
from tensornli.trees.tree_batches import label_numbers

Record = dict[str, float]
"""The metrics of one seed, by path. A seed that diverged has none."""

Records = dict[int, Record]
"""A record for each seed of a run."""

Curves = dict[str, list[float]]
"""For each name, a value after each epoch."""

CORRELATED = " ~ "  # Between two paths, it names their correlation.
LAW_SCORES = ("success", "exact", "control")
_LARGEST_SIZE = 12  # In `by_size`, it stands for all larger sizes too.
_LEARNT_ACCURACY = 0.99
_MIN_SUCCESS, _MAX_CONTROL = 0.9, 0.5  # A seed passes the De Morgan test when it meets both in one epoch.


def measure(
    run: Run,
    groups: Collection[str],
    probes: Mapping[str, PathLike] | None = None,
    *,
    train: Dataset | None = None,
    test: Dataset | None = None,
    rescore_on: Source | None = None,
    progress: bool = False,
) -> Records:
    """Measures each seed: its test scores, the `probes` (by name), and those of `groups` that suit the run.

    A group is the first part of some paths, or `every_probe`. `geometry` and `twins` need `de_morgan` too.
    The test scores are the stored ones, unless there is data to `rescore_on`. An edited run has no stored
    scores and no `learning`, since those describe the weights before the edit.
    """
    records: Records = {seed: {} for seed in run.seeds}

    def add(found: Mapping[int, Mapping[str, float]], prefix: str = "") -> None:
        for seed, record in found.items():
            records[seed] |= {prefix + path: value for path, value in record.items()}

    stored: Mapping[str, object] = {} if run.edited else run.results()
    scores = stored if rescore_on is None else evaluate(run, rescore_on)
    add(records_in({name: scores.get(name) for name in ("accuracy", "macro_f1")}, run.seeds))
    if "learning" in groups and not run.edited and not run.files.manifest.own_weights:
        add(records_in({"valid_accuracy": stored.get("valid_accuracy")}, run.seeds))
        add(dict(_learning(run)))
    if "de_morgan" in groups and geometry.takes_de_morgan(run):
        add(_de_morgan(run))
        if "geometry" in groups:
            vectors = geometry.sentence_vectors(run)
            add({seed: geometry.measure_geometry(each) for seed, each in vectors.items()}, "geometry/")
            add(geometry.measure_negation(run) if geometry.has_negation_map(run) else {}, "negation/")
        if "twins" in groups:
            add(geometry.measure_twins(run), "twins/")
            for record in records.values():
                if "twins/onset" in record and "learning/onset" in record:
                    record["twins/lag"] = record["twins/onset"] - record["learning/onset"]
    if "variables" in groups:
        add(records_in(intervene(run, progress=progress), run.seeds))
    if "train_accuracy" in groups and train is not None:
        add(records_in({"train_accuracy": evaluate(run, train)["accuracy"]}, run.seeds))
    if "by_size" in groups and test is not None:
        add(_accuracy_by_size(run, test), "by_size/")
    if train is not None and train.labels == RELATIONS:
        count = sum(pair.label == "=" and pair.premise != pair.hypothesis for pair in train)
        add({seed: {"leaks/equivalents": count} for seed in run.seeds if seed not in run.diverged})
    if "every_probe" in groups and run.arity == 2 and run.diverged != run.seeds:
        for name in TREE_LAWS:
            with suppress(InputError):  # The run lacks the probe's words or labels.
                result: Mapping[str, object] = probe(run, name)
                add(records_in({score: result[score] for score in LAW_SCORES}, run.seeds), f"probes/{name}/")
    for name, source in (probes or {}).items():
        if not any(f"{probe_path(name)}/success" in record for record in records.values()):
            add(records_in(probe(run, source), run.seeds), f"{probe_path(name)}/")
    return records


def curves(run: Run, seed: int) -> Curves:
    """Reads a seed's `train_loss`, `valid_loss` and `valid_accuracy` from its history.

    If training watched `de_morgan` and `control`, those have the share of pairs answered `<`, `>` or `=`.
    """
    history: list[Mapping[str, Any]] = list(run.history(seed))
    names = ("train_loss", "valid_loss", "valid_accuracy")
    found = {name: [epoch[name] for epoch in history] for name in names}
    entailing = [number for number, label in enumerate(run.labels) if label in ENTAILING]
    for name in ("de_morgan", "control"):
        if history and all(f"{name}_predicted" in epoch for epoch in history):
            shares = np.array([epoch[f"{name}_predicted"] for epoch in history])
            found[name] = shares[:, entailing].sum(axis=1).tolist()
    return found


def milestones(curves: Curves) -> Record:
    """Finds the first epochs, from 1, with 99% on the validation data and with a pass in the De Morgan test.

    >>> milestones({"valid_accuracy": [0.5, 0.9, 1.0], "de_morgan": [1, 1, 1], "control": [1, 0.2, 0]})
    {'epochs': 3, 'learnt': 3, 'onset': 2, 'accuracy_at_onset': 0.9}
    """
    accuracies = curves["valid_accuracy"]
    found: Record = {"epochs": len(accuracies)}
    if learnt := [epoch for epoch, accuracy in enumerate(accuracies, 1) if accuracy >= _LEARNT_ACCURACY]:
        found["learnt"] = learnt[0]
    probed = zip(accuracies, curves.get("de_morgan", ()), curves.get("control", ()), strict=False)
    for epoch, (accuracy, success, control) in enumerate(probed, 1):
        if success >= _MIN_SUCCESS and control <= _MAX_CONTROL:
            return found | {"onset": epoch, "accuracy_at_onset": accuracy}
    return found


def _learning(run: Run) -> Iterator[tuple[int, Record]]:
    for training in run.training():
        if (seed := training["seed"]) not in run.diverged:
            record = {f"learning/{name}": value for name, value in milestones(curves(run, seed)).items()}
            record["learning/cut_off"] = float(training["epochs"] == run.config.max_epochs)
            yield seed, record | {"seconds": training["seconds"]}


def pattern_logits(run: Run) -> dict[int, dict[str, Float[np.ndarray, "pairs 7"]]]:
    """Computes each seed's logits on the pairs of each De Morgan pattern (thesis Figure 6.1)."""
    test = tree_probe("de_morgan", QUANTIFIERS)
    patterns = np.array([pair.pattern for pair in test.of_kind(LAW)])
    return {
        seed: {pattern: logits[patterns == pattern] for pattern in dict.fromkeys(patterns.tolist())}
        for seed, logits in run.logits(run.network.respell(test.examples())).items()
    }


def _de_morgan(run: Run) -> Records:
    probed = probe(run)
    records = records_in({"de_morgan": probed}, run.seeds)
    for seed, logits in pattern_logits(run).items():
        record = records[seed]
        median = dict(zip(RELATIONS, np.median(logits["6.4"], axis=0), strict=True))
        record["de_morgan/logit_margin"] = float(min(median["<"], median[">"]) - median["|"])
        if successes := sum(record[f"de_morgan/patterns/{pattern}"] for pattern in logits):
            record["de_morgan/on_6.4"] = record["de_morgan/patterns/6.4"] / successes
        record["leaks/probe"], record["leaks/control"] = probed["trained_on"], probed["control_trained_on"]
    return records


def _accuracy_by_size(run: Run, data: Dataset) -> Records:
    _, sizes = data.sizes()
    capped, gold = np.minimum(sizes, _LARGEST_SIZE), label_numbers(data, run.labels)
    records = {}
    for seed, logits in run.logits(data).items():
        right = logits.argmax(axis=1) == gold
        records[seed] = {str(size): float(right[capped == size].mean()) for size in np.unique(capped)}
    return records


def records_in(result: Mapping[str, Any], seeds: Sequence[int], prefix: str = "") -> Records:
    """Reads each seed's value of every summary in a nested result, such as `probe` returns.

    >>> records_in({"pairs": 160, "mass": {"<": {"mean": 0.5, "per_seed": [0.5, None]}}}, [3, 4])
    {3: {'mass/<': 0.5}, 4: {}}
    """
    records: Records = {seed: {} for seed in seeds}
    for key, part in result.items():
        if isinstance(part, dict) and {"mean", "per_seed"} <= part.keys():
            for seed, value in zip(seeds, part["per_seed"], strict=True):
                if value is not None:
                    records[seed][prefix + key] = value
        elif isinstance(part, dict):
            for seed, record in records_in(part, seeds, f"{prefix}{key}/").items():
                records[seed] |= record
    return records


def summarise_records(records: Sequence[Record]) -> dict[str, Summary]:
    """Summarises each metric that any record has, and keeps the paths with a common prefix together.

    >>> summarise_records([{"accuracy": 0.5}, {}])
    {'accuracy': {'mean': 0.5, 'ci95': [0.0, 1.0], 'per_seed': [0.5, None]}}
    >>> list(summarise_records([{"learning/epochs": 1, "seconds": 1}, {"learning/onset": 1}]))
    ['learning/epochs', 'learning/onset', 'seconds']
    """
    prefixes = {path: list(accumulate(path.split("/"), posixpath.join)) for path in chain(*records)}
    order = list(dict.fromkeys(chain(*prefixes.values())))
    summaries = {}
    for path in sorted(prefixes, key=lambda path: list(map(order.index, prefixes[path]))):
        values = {number: record[path] for number, record in enumerate(records) if path in record}
        summaries[path] = summarise(values, range(len(records)), metric_at(path).bounds)
    return summaries


class Metric(NamedTuple):
    """How a metric is printed. Its intervals are clipped to `bounds`, and a share is shown in `percent`."""

    heading: str
    digits: int = 1
    bounds: Bounds = SHARE
    percent: bool = True

    @property
    def label(self) -> str:
        """The heading with its unit."""
        return f"{self.heading} %" if self.percent else self.heading

    @property
    def scale(self) -> int:
        """The factor from a stored value to a printed one."""
        return 100 if self.percent else 1


_COSINE, _NOT_NEGATIVE, _UNBOUNDED = (-1, 1), (0, 1e9), (-1e9, 1e9)


def _number(heading: str, digits: int = 2, bounds: Bounds = _COSINE) -> Metric:
    return Metric(heading, digits, bounds, percent=False)


_METRICS = {
    "accuracy": Metric("test accuracy", 2),
    "train_accuracy": Metric("train accuracy", 2),
    "valid_accuracy": Metric("validation accuracy", 2),
    "macro_f1": Metric("macro-F1", 2),
    "seconds": _number("seconds", 1, _NOT_NEGATIVE),
    "de_morgan/success": Metric("De Morgan"),
    "de_morgan/control": Metric("control"),
    "de_morgan/entailment": Metric("answered < or >"),
    "de_morgan/equivalence": Metric("answered ="),
    "de_morgan/exact": Metric("De Morgan: exact"),
    "de_morgan/on_6.4": Metric("successes on eq. 6.4"),
    "de_morgan/logit_margin": _number("logit margin", 1, _UNBOUNDED),
    "leaks/probe": _number("probe pairs trained on", 0, _NOT_NEGATIVE),
    "leaks/control": _number("control pairs trained on", 0, _NOT_NEGATIVE),
    "leaks/equivalents": _number("unlike sentences labelled =", 0, _NOT_NEGATIVE),
    "learning/epochs": _number("epochs", 0, _NOT_NEGATIVE),
    "learning/cut_off": Metric("runs that reached max_epochs", 0),
    "learning/learnt": _number("first epoch at 99%", 1, _NOT_NEGATIVE),
    "learning/onset": _number("first epoch to pass De Morgan", 1, _NOT_NEGATIVE),
    "learning/accuracy_at_onset": Metric("validation accuracy then"),
    "geometry/interaction": Metric("determiner with verb: variance"),
    "geometry/order/thesis": _number("order ρ, four determiners"),
    "geometry/order/full": _number("order ρ, six determiners"),
    "twins/distance": _number("distance between twins", 2, _NOT_NEGATIVE),
    "twins/nearest": Metric("twins that are nearest"),
    "twins/double_negation": _number("distance after not not", 2, _NOT_NEGATIVE),
    "twins/onset": _number("first epoch with twins converged", 1, _NOT_NEGATIVE),
    "twins/lag": _number("epochs from passing to converging", 1, _UNBOUNDED),
    "negation/involution_distance": _number("M² from the identity", 2, SHARE),
    "negation/twice": _number("cos(M²y, y)"),
    "negation/returns": Metric("not not y nearest to y"),
}
# Paths that differ only in their last part, which goes into the heading.
_FAMILIES = {
    "de_morgan/patterns": Metric("eq. {}"),
    "by_size": Metric("accuracy at {} operators"),
    "de_morgan/mass": Metric("mass on {}", 0),
    "negation/once": _number("cos(My, y), {}s"),
    "negation/alike": _number("same shift, {}"),
}
_PROBE_SCORES = (
    *("success", "control", "control_exact", "exact", "entailment", "equivalence", "consistency"),
    *(f"{family}/{label}" for family in ("predicted", "control_predicted", "mass") for label in RELATIONS),
)
_PROBE_PATTERNS = ("patterns", "exact_patterns", "control_patterns")
_VARIABLE_SCORES = ("accuracy", "control", "size", "whole_node", "ceiling")
_SLOTS = ("noun", "verb", "determiner")
_SLOT_SCORES = ("one_word", "all_words", "four_components", "unseen_word", "variance")


def metric_at(path: str) -> Metric:
    """Looks up how to print a metric. One that is not listed counts as a share, and is named by its path.

    >>> [metric_at(path).label for path in ("accuracy", "by_size/7", "geometry/noun/unseen_word")]
    ['test accuracy %', 'accuracy at 7 operators %', 'noun: unseen word %']
    """
    if CORRELATED in path:
        return _number("ρ of " + " with ".join(metric_at(each).heading for each in path.split(CORRELATED)))
    if path.startswith("variables/") and path.endswith("/size"):
        return _number(f"{path.split('/')[1].replace('_', ' ')}: size", 1, _NOT_NEGATIVE)
    if path in _METRICS:
        return _METRICS[path]
    family, _, last = path.rpartition("/")
    if family in _FAMILIES:
        metric = _FAMILIES[family]
        return metric._replace(heading=metric.heading.format(last.replace("_", " and ")))
    return Metric(": ".join(path.split("/")[-2:]).replace("_", " "))


def probe_path(name: str) -> str:
    """Returns the common prefix of a probe's metrics.

    >>> probe_path("de_morgan"), probe_path("converse")
    ('de_morgan', 'probes/converse')
    """
    return name if name == "de_morgan" else f"probes/{name}"


def is_of_a_probe(path: str) -> bool:
    """Says whether a metric comes from the answers to a probe."""
    return path.startswith(("de_morgan/", "probes/"))


def require_metric(path: str, probes: Iterable[str]) -> None:
    """Raises, with the nearest valid path as a hint, unless a study with these probes can have the metric."""
    prefixes = [probe_path(name) for name in ("de_morgan", *probes)]
    by_pattern = [f"{prefix}/{family}" for prefix in prefixes for family in _PROBE_PATTERNS]
    known = [
        *_METRICS,
        *(f"by_size/{size}" for size in range(_LARGEST_SIZE + 1)),
        *(f"{prefix}/{score}" for prefix in prefixes for score in _PROBE_SCORES),
        *(f"geometry/{slot}/{score}" for slot in _SLOTS for score in _SLOT_SCORES),
        *(f"variables/{name}/{score}" for name in VARIABLES for score in _VARIABLE_SCORES),
        *(f"negation/once/{slot}" for slot in _SLOTS),
        *(f"negation/alike/{first}_{second}" for first, second in combinations(_SLOTS, 2)),
    ]
    if path not in known and path.rpartition("/")[0] not in by_pattern:
        if near := get_close_matches(path, known, n=1):
            raise InputError(f"unknown measure {path!r} (did you mean {near[0]!r}?)")
        raise InputError(f"unknown measure {path!r}; docs/studies.md lists them")
