"""How well a trained run does on labelled data."""

from __future__ import annotations

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from tensornli.errors import DataWarning
from tensornli.io.example_files import Source
from tensornli.io.formats import Reading
from tensornli.io.labels import labels_to_score
from tensornli.runs.results import Evaluation, WorstError
from tensornli.runs.run import Run, describe_run
from tensornli.stats import Summary, confusion, macro_f1, summarise
from tensornli.tasks.languages import labelling
from tensornli.trees.examples import Dataset

_WORST_ERRORS = 12
_MAX_SIZES = 16  # With more distinct sizes of tree than this, they are scored in bands.


def evaluate(run: Run, data: Source, **options: Any) -> Evaluation:
    """Scores every seed of a run on labelled data.

    Args:
        data: A data set, a data frame, a file or a list of files. For a CompQuant run, it is rewritten to
            match. If it has two inference labels, the run's neutral and contradiction are merged.
        **options: How to read the files, as for `read_pairs`.

    Returns:
        Accuracy and macro-F1 over seeds, accuracy by tree size and by file, the confusion matrices
            and the worst errors.
    """
    data = run.network.read(data, Reading.of(**options))
    counts_as = labels_to_score(data, run.labels)
    labels = tuple(dict.fromkeys(counts_as.values()))
    data.require_labels(labels)
    logits, unknown = run.logits(data), unknown_words(run, data)
    gold = np.array([labels.index(example.label) for example in data])
    class_of = np.array([labels.index(counts_as[label]) for label in run.labels])
    predicted = {seed: class_of[each.argmax(axis=1)] for seed, each in logits.items()}
    confusions = {seed: confusion(gold, each, len(labels)) for seed, each in predicted.items()}
    softmax = sum(special.softmax(each.astype(np.float64), axis=1) for each in logits.values()) / len(logits)
    probabilities = softmax @ np.eye(len(labels))[class_of]
    merged = [label for label in run.labels if counts_as[label] != label]
    if merged:
        message = f"{data.name}: has two labels, so the run's {' and '.join(merged)} are merged"
        warnings.warn(f"{message} into {counts_as[merged[0]]}", DataWarning, stacklevel=3)

    def accuracy(chosen: Bool[np.ndarray, "examples"]) -> Summary:
        return summarise({seed: (each == gold)[chosen].mean() for seed, each in predicted.items()}, run.seeds)

    size_unit, sizes = data.sizes()
    band = _band_width(sizes)
    band_ends = np.array([band * math.ceil(size / band) for size in sizes])
    files = np.array([example.file or data.name for example in data])
    return {
        "accuracy": accuracy(np.ones(len(data), bool)),
        "macro_f1": summarise({seed: macro_f1(each) for seed, each in confusions.items()}, run.seeds),
        "examples": len(data),
        "skipped": sum(data.skipped.values()),
        "commonest_label": float(np.bincount(gold).max() / len(gold)),
        "size_unit": size_unit,
        "by_size": [
            {"size": int(size), "examples": int(count), "accuracy": accuracy(band_ends == size)}
            for size, count in zip(*np.unique(band_ends, return_counts=True), strict=True)
        ],
        "size_band": band,
        "by_file": [
            {"file": str(file), "examples": int(count), "accuracy": accuracy(files == file)}
            for file, count in zip(*np.unique(files, return_counts=True), strict=True)
        ],
        "confusion": {
            "labels": list(labels),
            "per_seed": [confusions[seed].tolist() if seed in confusions else None for seed in run.seeds],
        },
        "worst_errors": _worst_errors(data, labels, probabilities, predicted, gold),
        "trained_on": int(run.trained_on(data).sum()),
        "unknown_words": len(unknown),
        "data_labelling": labelling(data),
        "data_format": data.format,
        "merged_labels": merged,
        **describe_run(run),
    }


def unknown_words(run: Run, data: Dataset) -> list[str]:
    """Lists the words of `data` that the run lacks, and warns of them.

    With word dropout, a run has trained its unknown word. It expects some in a file, so that gets no warning.
    """
    if run.config.word_dropout and len(data) > 1:
        return run.vocabulary.missing(data.words)
    return run.vocabulary.warn_of_missing(data.words, data.name)


def _band_width(sizes: Sequence[int]) -> int:
    """1 for few distinct sizes, and otherwise the smallest multiple of 5 that makes at most 10 bands."""
    if len(set(sizes)) <= _MAX_SIZES:
        return 1
    return 5 * math.ceil(max(sizes) / 50)


def _worst_errors(
    data: Dataset,
    labels: Sequence[str],
    probabilities: Float[np.ndarray, "examples classes"],
    predicted: Mapping[int, Int[np.ndarray, "examples"]],
    gold: Int[np.ndarray, "examples"],
) -> list[WorstError]:
    seeds_wrong = np.sum([each != gold for each in predicted.values()], axis=0)
    is_gold = gold[:, None] == np.arange(len(labels))
    gold_probability = probabilities[is_gold]
    rivals = np.where(is_gold, -np.inf, probabilities).argmax(axis=1)
    errors = np.flatnonzero(seeds_wrong)
    worst = errors[np.argsort(gold_probability[errors], kind="stable")][:_WORST_ERRORS]
    return [
        {
            "premise": str(data.examples[n].premise),
            "hypothesis": str(data.examples[n].hypothesis),
            "label": labels[gold[n]],
            "probability": float(gold_probability[n]),
            "rival": labels[rivals[n]],
            "seeds_wrong": int(seeds_wrong[n]),
        }
        for n in worst
    ]
