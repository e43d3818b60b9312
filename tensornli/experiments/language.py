"""Entailment on SICK, and sentiment on SST. Settings were chosen on the trial and dev sets."""

from __future__ import annotations

from typing import Any

from tensornli.experiments.spec import Claim, Experiment, Row

COLUMNS = {"Accuracy": ("valid_accuracy", "accuracy", "macro_f1")}


def text_row(
    name: str, task: str, published: float | None = None, vectors: bool = False, **settings: Any
) -> Row:
    """Three seeds under the `text` recipe."""
    figures = {} if published is None else {"accuracy": published}
    return Row(name, {"recipe": "text"} | settings, seeds=3, published=figures, task=task, vectors=vectors)


_SICK: dict[str, Any] = {
    "learning_rate": 0.02,
    "l2": 1e-3,
    "word_dropout": 10.0,
    "dropout": 0.0,
    "max_epochs": 40,
}
_GLOVE: dict[str, Any] = {
    "vectors": True,
    "word_dim": 50,
    "comparison": "distance",
    "dropout": 0.0,
    "max_epochs": 20,
}
_WITH_VECTORS = [
    text_row("sum, vectors", "sick", 0.734, model="sum", **_GLOVE),
    text_row("tRNN, vectors", "sick", 0.749, model="trnn", **_GLOVE),
]

EXPERIMENTS = {
    "sick": Experiment(
        "Entailment on SICK",
        "section 5.4; with vectors, Bowman, Potts and Manning (2015)",
        [
            text_row("16/45 tRNTN", "sick", 0.72, model="trntn", word_dim=16, compare_dim=45, **_SICK),
            *_WITH_VECTORS,
        ],
        {"Accuracy": ("train_accuracy", *COLUMNS["Accuracy"])},
        [
            Claim("The thesis's 72%, or more", "accuracy", "16/45 tRNTN", least=0.72),
            Claim(
                "Bowman's 76.9% or more, by the best row on the trial set", "accuracy", "best", least=0.769
            ),
        ],
        best={"best": [row.name for row in _WITH_VECTORS]},
        plotted=("valid_accuracy", "accuracy"),
        notes=("Bowman et al. had 200-dimensional GloVe, and 600,000 more training pairs.",),
    ),
    "sst": Experiment(
        "Five-class sentiment on SST, at the root",
        "Table 1",
        [text_row("tRNTN", "sst", 0.457, model="trntn", learning_rate=0.01, l2=1e-3, max_epochs=6)],
        COLUMNS,
        margins={"accuracy": 0.02},
        plotted=("valid_accuracy", "accuracy"),
        paper="Socher et al. (2013)",
        notes=(
            "Every node's label is trained on. The published network's tensor is over both children joined.",
        ),
    ),
}
