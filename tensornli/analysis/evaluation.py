"""How well a trained run does on labelled data."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from scipy import special

from tensornli.analysis.metrics import confusion, macro_f1, summarise
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.data.example_files import Source
from tensornli.data.examples import Dataset
from tensornli.data.formats.options import Reading
from tensornli.tasks.quantifier_sentences import labelling
from tensornli.training.run import Run

_WORST, _MOST_SIZES = 12, 16


@explains_wrong_arguments
def evaluate(run: Run, data: Source, **options: Any) -> dict[str, Any]:
    """Accuracy and macro-F1 over seeds, accuracy by tree size and by file, confusions and the worst errors.

    For a CompQuant run, the data is rewritten to match. `options` are those of `read_pairs`.
    """
    data = run.network.read(data, Reading.of(**options))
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
        "worst_errors": _worst_errors(run, data, logits, gold),
        "trained_on": int(run.trained_on(data).sum()),
        "unknown_words": len(unknown),
        "data_labelling": labelling(data),
    } | describe_run(run)


def describe_run(run: Run) -> dict[str, Any]:
    """The keys that every result carries."""
    return {
        "model": run.config.model,
        "labelling": run.labelling,
        "trees": run.trees if run.network.classifier.input_form.reads == "trees" else None,
        "seeds": run.seeds,
        "diverged": run.diverged,
    }


def unknown_words(run: Run, data: Dataset) -> list[str]:
    """The words that the run lacks. A run that trained its unknown word expects some in a file."""
    if run.config.word_dropout and len(data) > 1:
        return run.vocabulary.missing(data.words)
    return run.vocabulary.warn_of_missing(data.words, data.name)


def _worst_errors(
    run: Run,
    data: Dataset,
    logits: Mapping[int, Float[np.ndarray, "pairs classes"]],
    gold: Int[np.ndarray, "pairs"],
) -> list[dict[str, Any]]:
    """Of the pairs that some seed gets wrong, those whose label has the least probability over seeds."""
    mean, wrong = np.zeros((len(gold), len(run.labels))), np.zeros(len(gold), int)
    for own in logits.values():
        mean += special.softmax(own.astype(np.float64), axis=1) / len(logits)
        wrong += own.argmax(axis=1) != gold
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
