"""What a trained run says of a data set, or of one pair."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float, Int
from scipy import special

from tensornli.analysis.metrics import confusion, macro_f1, summarise
from tensornli.data.examples import Dataset, Example
from tensornli.data.pairs import Source, as_dataset
from tensornli.data.quantifiers import is_compquant, labelling, to_compquant
from tensornli.errors import InputError
from tensornli.logic.lexicon import task_lexicon
from tensornli.logic.plain import read_sentence
from tensornli.training.run import Run
from tensornli.trees import Tree, parse_tree

_WORST = 12


def evaluate(run: Run, data: Source) -> dict[str, Any]:
    """Accuracy and macro-F1 over seeds, accuracy by tree size and by file, confusions and the worst errors.

    For a CompQuant run, the data is rewritten to match.
    """
    data = in_language_of(run, as_dataset(data))
    logits = run.logits(data)
    unknown = run.vocabulary.warn_of_missing(data.words, data.name)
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
    return {
        "accuracy": summarise({seed: each.trace() / len(data) for seed, each in counts.items()}, run.seeds),
        "macro_f1": summarise({seed: macro_f1(each) for seed, each in counts.items()}, run.seeds),
        "examples": len(data),
        "size_unit": unit,
        "by_size": by("size", sizes),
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


def predict(run: Run, premise: Tree | str, hypothesis: Tree | str) -> dict[str, Any]:
    """The label with the most probability, averaged over seeds, and each seed's own label.

    A sentence is a tree, a bracketed string or, for the built-in tasks, a plain one.
    """
    trees = read_typed(run, premise, "premise"), read_typed(run, hypothesis, "hypothesis")
    pair = in_language_of(run, Dataset((Example(run.labels[0], *trees),)))
    logits = {seed: each[0].astype(np.float64) for seed, each in run.logits(pair).items()}
    mean = special.softmax(list(logits.values()), axis=1).mean(axis=0)
    return {
        "label": run.labels[mean.argmax()],
        "probabilities": dict(zip(run.labels, mean.tolist(), strict=True)),
        "per_seed": [run.labels[logits[seed].argmax()] if seed in logits else None for seed in run.seeds],
        "premise": str(pair.examples[0].premise),
        "hypothesis": str(pair.examples[0].hypothesis),
        "unknown_words": run.vocabulary.warn_of_missing(pair.words, "the pair"),
    } | about(run)


def about(run: Run) -> dict[str, Any]:
    """The keys that every result carries."""
    return {
        "model": run.config.model,
        "labelling": run.labelling,
        "seeds": run.seeds,
        "diverged": run.diverged,
    }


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


def read_typed(run: Run, sentence: Tree | str, side: str) -> Tree:
    """A sentence as a user typed it. `side` names it in a message."""
    if isinstance(sentence, Tree):
        return sentence
    lexicon, words = task_lexicon(), run.vocabulary.words
    # In other languages than the tasks', the grammar that brackets a plain sentence would be a guess.
    of_a_task = 2 * len(set(lexicon.words).intersection(words)) > len(words)
    try:
        return read_sentence(sentence, words) if of_a_task else parse_tree(sentence)
    except InputError as error:
        raise InputError(f"{side}: {error}") from None
