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


# On so little data, a tree does better if it starts as a sum of its words.
AS_A_SUM: dict[str, Any] = {"identity_scale": 1.0, "init_scale": 0.02, "clip_norm": 2.0, "dropout": 0.0}
_THESIS: dict[str, Any] = {"word_dim": 16, "compare_dim": 45, "word_dropout": 4.0, "max_epochs": 25}
_TUNED: dict[str, Any] = {"vectors": True, "tune_vectors": True, "word_dim": 50, "comparison": "distance"}
_SMALLER: dict[str, Any] = _TUNED | {"word_dim": 25}
_WITH_VECTORS = [
    text_row("sum, vectors", "sick", 0.734, model="sum", dropout=0.0, max_epochs=20, **_TUNED),
    text_row("tRNN, vectors", "sick", 0.749, model="trnn", l2=2e-3, **_TUNED, **AS_A_SUM),
    text_row(
        "tRNTN, vectors",
        "sick",
        0.769,
        model="trntn",
        learning_rate=0.003,
        **_SMALLER,
        **AS_A_SUM,
    ),
]

EXPERIMENTS = {
    "sick": Experiment(
        "Entailment on SICK",
        "section 5.4; with vectors, Bowman, Potts and Manning (2015)",
        [
            text_row("16/45 tRNTN", "sick", 0.72, model="trntn", **_THESIS, **AS_A_SUM),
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
        notes=(
            "Bowman et al. had 200-dimensional GloVe, and 600,000 more training pairs.",
            "Our rows with vectors tune them, and compare by x * y and |x - y|, which theirs did not.",
        ),
    ),
    "sst": Experiment(
        "Five-class sentiment on SST, at the root",
        "their RNTN",
        [text_row("tRNTN", "sst", 0.457, model="trntn", learning_rate=0.02, l2=3e-3, max_epochs=6)],
        COLUMNS,
        margins={"accuracy": 0.02},
        plotted=("valid_accuracy", "accuracy"),
        paper="Socher et al. (2013)",
        notes=(
            "Every node's label is trained on. The published network's tensor is over both children joined.",
        ),
    ),
}
