"""The other sentence encoders, on the logical tasks and on natural language."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from tensornli.experiments.definitions.language import TEXT_COLUMNS, TEXT_PLOTTED, text_row
from tensornli.experiments.definitions.thesis import DE_MORGAN_NOTES, MAIN_COLUMNS, sound
from tensornli.experiments.spec import Comparison, Row, Settings, TrainingExperiment
from tensornli.settings.model_table import MODELS

_TUNED_VECTORS: Settings = {"vectors": True, "tune_vectors": True}


def _encoders() -> TrainingExperiment:
    rows = []
    for model in MODELS:
        if model != "additive":  # It is another name for `sum`.
            settings = {"model": model, "comparison": "matrix", "l2": 1e-4, "max_epochs": 20}
            row = Row(model, settings, seeds=3, trials={"learning_rate": (0.003, 0.01, 0.03)})
            rows += [replace(row, series="published"), replace(sound(row), series="sound")]
    return TrainingExperiment(
        title="Every encoder on the quantifier task",
        rows=rows,
        tables={"Accuracy and the De Morgan test": ("seconds", *MAIN_COLUMNS)},
        notes=(
            *DE_MORGAN_NOTES,
            "Only the encoder differs: all are 25/75, with a matrix comparison, L2 1e-4 and 20 epochs.",
            "Each rate is the best of 0.003, 0.01 and 0.03 on the dev fold, with published labels.",
        ),
    )


def _propositional() -> TrainingExperiment:
    shared = {
        "word_dim": 48,
        "compare_dim": 128,
        "comparison": "pml",
        "learning_rate": 0.01,
        "l2": 2e-5,
        "clip_norm": 1.0,
        "max_epochs": 20,
    }

    def row(model: str, published_by_size: dict[int, float], **settings: Any) -> Row:
        published = {f"by_size/{size}": accuracy for size, accuracy in published_by_size.items()}
        settings = {"model": model, **shared, **settings}
        return Row(model, settings, task="propositional", seeds=1, published=published)

    return TrainingExperiment(
        title="Propositional logic, by the size of the formula",
        paper="Bowman, Manning and Potts (2015)",
        source="whose sample, sizes and upper layers differ",
        rows=[
            row("trnn", {7: 0.949, 12: 0.917}, learning_rate=0.005),
            row("trntn", {7: 0.938, 12: 0.844}, word_dim=24, learning_rate=0.005),
            row("treelstm", {7: 0.952, 12: 0.872}),
            row(
                "lstm",
                {7: 0.839, 12: 0.627},
                bracket_tokens=True,
                embedding_scale=1.5,
                learning_rate=0.004,
                batch_size=64,
                l2=0.0,
            ),
            row("transformer", {}, bracket_tokens=True, word_dim=24, learning_rate=0.005),
        ],
        tables={"Accuracy": ("seconds", "by_size/4", "by_size/7", "by_size/12")},
        plotted=("by_size/7", "by_size/12"),
        notes=(
            "Training has up to 6 operators. 12 stands for 12 or more. Sequence models read the brackets.",
        ),
    )


def _sst_encoders() -> TrainingExperiment:
    def row(model: str, **rest: Any) -> Row:
        return text_row(model, "sst", model=model, **rest)

    return TrainingExperiment(
        title="Three more encoders on SST's five classes",
        paper="Socher et al. (2013), Tai et al. (2015) and Kalchbrenner et al. (2014)",
        source="with larger vectors",
        rows=[
            row("mvrnn", published=0.444, word_dim=12, learning_rate=0.02, l2=3e-3, max_epochs=5),
            row("treelstm", published=0.51, word_dim=40, learning_rate=0.01, max_epochs=4, **_TUNED_VECTORS),
            row(
                "dcnn",
                published=0.485,
                word_dim=24,
                phrases=True,
                optimizer="adagrad",
                learning_rate=0.1,
                batch_size=256,
                l2=1e-5,
                dropout=0.4,
                word_dropout=1.0,
                max_epochs=5,
                **_TUNED_VECTORS,
            ),
        ],
        tables={"Accuracy": TEXT_COLUMNS},
        plotted=TEXT_PLOTTED,
    )


def _trec() -> TrainingExperiment:
    row = text_row(
        "dcnn",
        "trec",
        published=0.93,
        model="dcnn",
        word_dim=32,
        lowercase=False,
        optimizer="adadelta",
        learning_rate=6.0,
        batch_size=32,
        dropout=0.4,
        l2=1e-4,
        max_epochs=25,
        **_TUNED_VECTORS,
    )
    return TrainingExperiment(
        title="Question classes on TREC",
        paper="Kalchbrenner et al. (2014)",
        source="their DCNN",
        rows=[row],
        tables={"Accuracy": TEXT_COLUMNS},
        plotted=TEXT_PLOTTED,
    )


def _mrpc() -> TrainingExperiment:
    def row(name: str, **settings: Any) -> Row:
        return text_row(name, "mrpc", vectors=True, word_dim=50, comparison="distance", **settings)

    return TrainingExperiment(
        title="Paraphrase on MRPC: the autoencoder, and word senses",
        rows=[
            row("sum", model="sum", max_epochs=8),
            row("rae", model="rae", pretrain_epochs=3, max_epochs=11),
            row("trnn", model="trnn", max_epochs=8),
            row("trnn, 3 senses", model="trnn", senses=3, pretrain_epochs=3, max_epochs=11),
        ],
        tables={"Accuracy": TEXT_COLUMNS},
        comparisons=[
            Comparison("accuracy", "rae", "sum"),
            Comparison("accuracy", "trnn", "sum"),
            Comparison("accuracy", "trnn, 3 senses", "sum"),
            Comparison("accuracy", "trnn, 3 senses", "trnn"),
        ],
        plotted=TEXT_PLOTTED,
        notes=(
            "MRPC has no parses, so the trees are balanced. Pretraining sees only the training sentences.",
        ),
    )


def _documents() -> TrainingExperiment:
    model = "document_cnn"
    return TrainingExperiment(
        title="Telling the sources of documents apart",
        rows=[text_row(model, "corpus", model=model, word_dim=16, batch_size=16, max_sentences=24)],
        tables={"Accuracy": TEXT_COLUMNS},
        plotted=TEXT_PLOTTED,
        notes=("Each file of the corpus folder is a source, and gives equally many documents.",),
    )


EXPERIMENTS = {
    "encoders": _encoders(),
    "propositional": _propositional(),
    "sst_encoders": _sst_encoders(),
    "trec": _trec(),
    "mrpc": _mrpc(),
    "documents": _documents(),
}
