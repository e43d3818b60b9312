"""How well a trained run does on labelled data."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from scipy import special

from tensornli.analysis.metrics import confusion, macro_f1, summarise
from tensornli.data.examples import GIVEN, Dataset
from tensornli.data.pairs import Source, as_dataset
from tensornli.data.quantifiers import is_compquant, labelling, to_compquant
from tensornli.data.reading.options import Reading
from tensornli.errors import DataWarning
from tensornli.training.run import Run

_WORST, _MOST_SIZES = 12, 16


def evaluate(run: Run, data: Source, **options: Any) -> dict[str, Any]:
    """Accuracy and macro-F1 over seeds, accuracy by tree size and by file, confusions and the worst errors.

    For a CompQuant run, the data is rewritten to match. `options` are those of `read_pairs`.
    """
    data = read_for(run, data, Reading.of(**options))
    logits = run.logits(data)
    unknown = unknown_words(run, data)
    gold = np.array([run.labels.index(example.label) for example in data])
    predicted = {seed: each.argmax(axis=1) for seed, each in logits.items()}
    counts = {seed: confusion(gold, each, len(run.labels)) for seed, each in predicted.items()}

    def by(key: str, values: Sequence[Any]) -> list[dict[str, Any]]:
        groups = {value: np.array(values) == value for value in sorted(set(values))}
        return [
            {
                key: value,
                "examples": int(chosen.sum()),
                "accuracy": summarise(
                    {s: (each == gold)[chosen].mean() for s, each in predicted.items()}, run.seeds
                ),
            }
            for value, chosen in groups.items()
        ]

    unit, sizes = data.sizes()
    band = 5 * -(-max(sizes) // 50) if len(set(sizes)) > _MOST_SIZES else 1
    return {
        "accuracy": summarise({seed: each.trace() / len(data) for seed, each in counts.items()}, run.seeds),
        "macro_f1": summarise({seed: macro_f1(each) for seed, each in counts.items()}, run.seeds),
        "examples": len(data),
        "skipped": sum(data.skipped.values()),
        "commonest_label": float(np.bincount(gold).max() / len(gold)),
        "size_unit": unit,
        "by_size": by("size", [band * -(-size // band) for size in sizes]),
        "size_band": band,
        "by_file": by("file", [example.file or data.name for example in data]),
        "confusion": {
            "labels": list(run.labels),
            "per_seed": [counts[seed].tolist() if seed in counts else None for seed in run.seeds],
        },
        "worst_errors": _worst_errors(run, data, np.array(list(logits.values()), np.float64), gold),
        "trained_on": int(run.trained_on(data).sum()),
        "unknown_words": len(unknown),
        "data_labelling": labelling(data),
    } | about(run)


def about(run: Run) -> dict[str, Any]:
    """The keys that every result carries."""
    return {
        "model": run.config.model,
        "labelling": run.labelling,
        "trees": run.trees if run.network.layout.reads == "trees" else None,
        "seeds": run.seeds,
        "diverged": run.diverged,
    }


def read_for(run: Run, source: Source, reading: Reading, labelled: bool = True) -> Dataset:
    """Data as the run reads it: plain sentences get the trees that its own had."""
    rule, arity = "" if run.trees == GIVEN else run.trees, None if labelled else run.arity
    data = as_dataset(source, reading, rule=rule, arity=arity)
    data.require_arity(run.arity, "the run")
    warn_of_other_trees(run, data)
    return in_language_of(run, data)


def warn_of_other_trees(run: Run, data: Dataset) -> None:
    uses_trees = run.network.layout.reads == "trees" or run.config.bracket_tokens
    if uses_trees and data.trees not in (GIVEN, run.trees):
        own = "the trees of its files" if run.trees == GIVEN else f"{run.trees} trees"
        message = f"{data.name}: has no parse, so it gets {data.trees} trees; the run was trained on {own}"
        warnings.warn(message, DataWarning, stacklevel=4)


def unknown_words(run: Run, data: Dataset) -> list[str]:
    """The words that the run lacks. A run that trained its unknown word expects some in a file."""
    if run.config.word_dropout and len(data) > 1:
        return run.vocabulary.missing(data.words)
    return run.vocabulary.warn_of_missing(data.words, data.name)


def in_language_of(run: Run, data: Dataset) -> Dataset:
    """`data`, rewritten as CompQuant if that is what the run was trained on."""
    return to_compquant(data) if is_compquant(run.vocabulary.words) else data


def _worst_errors(
    run: Run, data: Dataset, logits: Float[np.ndarray, "seeds pairs classes"], gold: Int[np.ndarray, "pairs"]
) -> list[dict[str, Any]]:
    """Of the pairs that some seed gets wrong, those whose label has the least probability over seeds."""
    mean, wrong = special.softmax(logits, axis=2).mean(axis=0), (logits.argmax(axis=2) != gold).sum(axis=0)
    order = np.argsort(mean[np.arange(len(gold)), gold], kind="stable")
    return [
        {
            "premise": str(data.examples[n].premise),
            "hypothesis": str(data.examples[n].hypothesis),
            "label": run.labels[gold[n]],
            "probability": float(mean[n, gold[n]]),
            "rival": run.labels[np.where(np.arange(len(run.labels)) == gold[n], -1, mean[n]).argmax()],
            "seeds_wrong": int(wrong[n]),
        }
        for n in order[wrong[order] > 0][:_WORST]
    ]
