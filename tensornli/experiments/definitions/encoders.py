"""Every model of both papers under the same tests."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tensornli.experiments.definitions.language import COLUMNS, text_row
from tensornli.experiments.definitions.thesis import CONTROL, EQUAL, NOTES, SUCCESS, sound
from tensornli.experiments.spec import Comparison, Experiment, Row
from tensornli.settings.model_table import MODELS

_PLOTTED = ("valid_accuracy", "accuracy")


def _encoders() -> Experiment:
    alike = {"comparison": "matrix", "l2": 1e-4, "max_epochs": 20}
    rows = [
        Row(
            name,
            {"model": name} | alike,
            seeds=3,
            trials={"learning_rate": (0.003, 0.01, 0.03)},
            series="published",
        )
        for name in MODELS
        if name != "additive"
    ]
    return Experiment(
        "Every encoder on the quantifier task",
        "",
        [each for row in rows for each in (row, replace(sound(row), series="sound"))],
        {"Accuracy and the De Morgan test": ("seconds", "accuracy", SUCCESS, EQUAL, CONTROL)},
        notes=(
            *NOTES[:2],
            "Only the encoder differs: all are 25/75, with a matrix comparison, L2 1e-4 and 20 epochs.",
            "Each rate is the best of 0.003, 0.01 and 0.03 on the dev fold, with published labels.",
        ),
    )


def _formulas(model: str, seven: float | None, twelve: float | None, **settings: Any) -> Row:
    alike = {"word_dim": 48, "compare_dim": 128, "comparison": "pml", "learning_rate": 0.01, "l2": 2e-5}
    printed = {"by_size/7": seven, "by_size/12": twelve}
    return Row(
        model,
        {"model": model, "clip_norm": 1.0, "max_epochs": 20} | alike | settings,
        seeds=1,
        published={path: figure for path, figure in printed.items() if figure},
        task="propositional",
    )


_TUNED: dict[str, Any] = {"vectors": True, "tune_vectors": True}
_QUESTIONS: dict[str, Any] = _TUNED | {
    "model": "dcnn",
    "word_dim": 32,
    "lowercase": False,
    "optimizer": "adadelta",
    "learning_rate": 6.0,
    "batch_size": 32,
    "dropout": 0.4,
    "l2": 1e-4,
    "max_epochs": 25,
}
_MRPC: dict[str, Any] = {"vectors": True, "word_dim": 50, "comparison": "distance", "max_epochs": 8}
_PRETRAINED: dict[str, Any] = _MRPC | {"pretrain_epochs": 3, "max_epochs": 11}
_PARAPHRASE = [
    text_row("sum", "mrpc", model="sum", **_MRPC),
    text_row("rae", "mrpc", model="rae", **_PRETRAINED),
    text_row("trnn", "mrpc", model="trnn", **_MRPC),
    text_row("trnn, 3 senses", "mrpc", model="trnn", senses=3, **_PRETRAINED),
]

EXPERIMENTS = {
    "encoders": _encoders(),
    "propositional": Experiment(
        "Propositional logic, by the size of the formula",
        "whose sample, sizes and upper layers differ",
        [
            _formulas("trnn", 0.949, 0.917, learning_rate=0.005),
            _formulas("trntn", 0.938, 0.844, word_dim=24, learning_rate=0.005),
            _formulas("treelstm", 0.952, 0.872),
            _formulas(
                "lstm",
                0.839,
                0.627,
                bracket_tokens=True,
                embedding_scale=1.5,
                learning_rate=0.004,
                batch_size=64,
                l2=0.0,
            ),
            _formulas("transformer", None, None, bracket_tokens=True, word_dim=24, learning_rate=0.005),
        ],
        {"Accuracy": ("seconds", "by_size/4", "by_size/7", "by_size/12")},
        plotted=("by_size/7", "by_size/12"),
        paper="Bowman, Manning and Potts (2015)",
        notes=(
            "Training has up to 6 operators. 12 stands for 12 or more. Sequence models read the brackets.",
        ),
    ),
    "sst_encoders": Experiment(
        "Three more encoders on SST's five classes",
        "with larger vectors",
        [
            text_row(
                "mvrnn", "sst", 0.444, model="mvrnn", word_dim=12, learning_rate=0.02, l2=3e-3, max_epochs=5
            ),
            text_row(
                "treelstm",
                "sst",
                0.51,
                model="treelstm",
                word_dim=40,
                learning_rate=0.01,
                max_epochs=4,
                **_TUNED,
            ),
            text_row(
                "dcnn",
                "sst",
                0.485,
                model="dcnn",
                word_dim=24,
                phrases=True,
                optimizer="adagrad",
                learning_rate=0.1,
                batch_size=256,
                l2=1e-5,
                dropout=0.4,
                word_dropout=1.0,
                max_epochs=5,
                **_TUNED,
            ),
        ],
        COLUMNS,
        plotted=_PLOTTED,
        paper="Socher et al. (2013), Tai et al. (2015) and Kalchbrenner et al. (2014)",
    ),
    "trec": Experiment(
        "Question classes on TREC",
        "their DCNN",
        [text_row("dcnn", "trec", 0.93, **_QUESTIONS)],
        COLUMNS,
        plotted=_PLOTTED,
        paper="Kalchbrenner et al. (2014)",
    ),
    "mrpc": Experiment(
        "Paraphrase on MRPC: the autoencoder, and word senses",
        "",
        _PARAPHRASE,
        COLUMNS,
        comparisons=[
            *(Comparison("accuracy", row.name, "sum") for row in _PARAPHRASE[1:]),
            Comparison("accuracy", "trnn, 3 senses", "trnn"),
        ],
        plotted=_PLOTTED,
        notes=(
            "MRPC has no parses, so the trees are balanced. Pretraining sees only the training sentences.",
        ),
    ),
    "documents": Experiment(
        "Telling the sources of documents apart",
        "",
        [
            text_row(
                "document_cnn", "corpus", model="document_cnn", word_dim=16, batch_size=16, max_sentences=24
            )
        ],
        COLUMNS,
        plotted=_PLOTTED,
        notes=("Each file of the corpus folder is a source, and gives equally many documents.",),
    ),
}
