"""Entailment on SICK, and sentiment on SST. Settings were chosen on the trial and dev sets."""

from __future__ import annotations

from typing import Any

from tensornli.experiments.spec import Claim, Row, Settings, TrainingExperiment

TEXT_COLUMNS = ("valid_accuracy", "accuracy", "macro_f1")
TEXT_PLOTTED = ("valid_accuracy", "accuracy")


def text_row(
    name: str, task: str, *, published: float | None = None, vectors: bool = False, **settings: Any
) -> Row:
    """Makes a row of three seeds under the `text` recipe. `published` is a test accuracy."""
    figures = {} if published is None else {"accuracy": published}
    return Row(name, {"recipe": "text"} | settings, task=task, seeds=3, vectors=vectors, published=figures)


def _sick() -> TrainingExperiment:
    # On so little data, a tree does better if it starts as a sum of its words.
    as_a_sum: Settings = {"identity_scale": 1.0, "init_scale": 0.02, "clip_norm": 2.0, "dropout": 0.0}
    as_in_thesis: Settings = {"word_dim": 16, "compare_dim": 45, "word_dropout": 4.0, "max_epochs": 25}
    thesis = text_row("16/45 tRNTN", "sick", published=0.72, model="trntn", **as_in_thesis, **as_a_sum)

    def with_vectors(name: str, **rest: Any) -> Row:
        return text_row(
            f"{name}, vectors", "sick", vectors=True, tune_vectors=True, comparison="distance", **rest
        )

    bowman = [
        with_vectors("sum", published=0.734, model="sum", word_dim=50, dropout=0.0, max_epochs=20),
        with_vectors("tRNN", published=0.749, model="trnn", word_dim=50, l2=2e-3, **as_a_sum),
        with_vectors("tRNTN", published=0.769, model="trntn", word_dim=25, learning_rate=0.003, **as_a_sum),
    ]
    return TrainingExperiment(
        title="Entailment on SICK",
        source="section 5.4; with vectors, Bowman, Potts and Manning (2015)",
        rows=[thesis, *bowman],
        tables={"Accuracy": ("train_accuracy", *TEXT_COLUMNS)},
        claims=[
            Claim("The thesis's 72%, or more", "accuracy", thesis.name, least=0.72),
            Claim(
                "Bowman's 76.9% or more, by the best row on the trial set", "accuracy", "best", least=0.769
            ),
        ],
        best={"best": [row.name for row in bowman]},
        plotted=TEXT_PLOTTED,
        notes=(
            "Bowman et al. had 200-dimensional GloVe, and 600,000 more training pairs. Their code tunes "
            "the vectors, as our rows do, and also trains on the trial set.",
            "Our rows with vectors compare by x * y and |x - y|, which theirs did not.",
        ),
    )


def _sst() -> TrainingExperiment:
    row = text_row("tRNTN", "sst", published=0.457, model="trntn", learning_rate=0.02, l2=3e-3, max_epochs=6)
    return TrainingExperiment(
        title="Five-class sentiment on SST, at the root",
        paper="Socher et al. (2013)",
        source="their RNTN",
        rows=[row],
        tables={"Accuracy": TEXT_COLUMNS},
        margins={"accuracy": 0.02},
        plotted=TEXT_PLOTTED,
        notes=(
            "Every node's label is trained on. The published network's tensor is over both children joined.",
        ),
    )


EXPERIMENTS = {"sick": _sick(), "sst": _sst()}
