"""How well a trained run does on labelled data."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from tensornli.analysis.metrics import confusion, macro_f1, summarise
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.data.example_files import Source
from tensornli.data.examples import Dataset
from tensornli.data.formats.options import Reading
from tensornli.tasks.quantifier_sentences import labelling
from tensornli.training.results import Confusions, FileAccuracy, SizeAccuracy, Summary, WorstError
from tensornli.training.run import Run

_WORST_ERRORS = 12
_MOST_SIZES = 16  # With more distinct sizes of tree than this, they are scored in bands.


class RunDescription(TypedDict):
    """What a result says of the run that it came from.

    Attributes:
        model: The model's name.
        labelling: `published` or `sound`, if the training labels were one of those.
        trees: `given`, or the rule that made the training trees. `None` if the model reads no trees.
        seeds: All the seeds, in the order of every `per_seed`.
        diverged: The seeds that diverged, which no figure includes.
    """

    model: str
    labelling: str | None
    trees: str | None
    seeds: list[int]
    diverged: list[int]


class Evaluation(RunDescription):
    """A run's scores on a data set, beside the keys of `RunDescription`.

    Attributes:
        accuracy: The share of the examples that get their gold label.
        macro_f1: The mean F1 over the labels that are gold or predicted at least once.
        examples: How many examples were scored.
        skipped: How many rows the reader left out.
        commonest_label: The accuracy of always giving this data's commonest label.
        size_unit: What a tree's size counts: `operators` in propositional logic, and otherwise `words`.
        by_size: The accuracy at each size of tree.
        size_band: How many sizes each entry of `by_size` covers.
        by_file: The accuracy on each file.
        confusion: Each seed's confusion matrix.
        worst_errors: The errors whose gold label has the least probability, twelve at most.
        trained_on: How many of the examples the run was trained or validated on.
        unknown_words: How many distinct words of the data the run lacks.
        data_labelling: `published` or `sound`, if this data's labels are one of those.
    """

    accuracy: Summary
    macro_f1: Summary
    examples: int
    skipped: int
    commonest_label: float
    size_unit: str
    by_size: list[SizeAccuracy]
    size_band: int
    by_file: list[FileAccuracy]
    confusion: Confusions
    worst_errors: list[WorstError]
    trained_on: int
    unknown_words: int
    data_labelling: str | None


@explains_wrong_arguments
def evaluate(run: Run, data: Source, **options: Any) -> Evaluation:
    """Scores every seed of a run on labelled data.

    Args:
        run: A trained run.
        data: A data set, a file or a list of files. For a CompQuant run, it is rewritten to match.
        **options: How to read the files, as for `read_pairs`.

    Returns:
        Accuracy and macro-F1 over seeds, accuracy by tree size and by file, the confusion matrices
            and the worst errors.
    """
    data = run.network.read(data, Reading.of(**options))
    logits = run.logits(data)
    unknown = unknown_words(run, data)
    gold = np.array([run.labels.index(example.label) for example in data])
    predicted = {seed: each.argmax(axis=1) for seed, each in logits.items()}
    confusions = {seed: confusion(gold, each, len(run.labels)) for seed, each in predicted.items()}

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
            "labels": list(run.labels),
            "per_seed": [confusions[seed].tolist() if seed in confusions else None for seed in run.seeds],
        },
        "worst_errors": _worst_errors(run, data, logits, gold),
        "trained_on": int(run.trained_on(data).sum()),
        "unknown_words": len(unknown),
        "data_labelling": labelling(data),
        **describe_run(run),
    }


def describe_run(run: Run) -> RunDescription:
    """Gives the keys that every result about a run carries."""
    return {
        "model": run.config.model,
        "labelling": run.labelling,
        "trees": run.trees if run.network.classifier.input_form.reads == "trees" else None,
        "seeds": run.seeds,
        "diverged": run.diverged,
    }


def unknown_words(run: Run, data: Dataset) -> list[str]:
    """Lists the words of `data` that the run lacks, and warns of them.

    With word dropout, a run has trained its unknown word. It expects some in a file, so that gets no warning.
    """
    if run.config.word_dropout and len(data) > 1:
        return run.vocabulary.missing(data.words)
    return run.vocabulary.warn_of_missing(data.words, data.name)


def _band_width(sizes: Sequence[int]) -> int:
    """Gives 1 for few distinct sizes, and otherwise the least multiple of 5 that makes at most 10 bands."""
    if len(set(sizes)) <= _MOST_SIZES:
        return 1
    return 5 * math.ceil(max(sizes) / 50)


def _worst_errors(
    run: Run,
    data: Dataset,
    logits: Mapping[int, Float[np.ndarray, "examples classes"]],
    gold: Int[np.ndarray, "examples"],
) -> list[WorstError]:
    probabilities = np.zeros((len(gold), len(run.labels)))
    seeds_wrong = np.zeros(len(gold), int)
    for each in logits.values():
        probabilities += special.softmax(each.astype(np.float64), axis=1) / len(logits)
        seeds_wrong += each.argmax(axis=1) != gold

    is_gold = gold[:, None] == np.arange(len(run.labels))
    gold_probability = probabilities[is_gold]
    rivals = np.where(is_gold, -np.inf, probabilities).argmax(axis=1)
    errors = np.flatnonzero(seeds_wrong)
    worst = errors[np.argsort(gold_probability[errors], kind="stable")][:_WORST_ERRORS]
    return [
        {
            "premise": str(data.examples[n].premise),
            "hypothesis": str(data.examples[n].hypothesis),
            "label": run.labels[gold[n]],
            "probability": float(gold_probability[n]),
            "rival": run.labels[rivals[n]],
            "seeds_wrong": int(seeds_wrong[n]),
        }
        for n in worst
    ]
