"""The part of a study that is in English: its outside models and its rows, on the same pairs."""

from __future__ import annotations

import glob
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tensornli.analysis.answering.answers import Answers, Model
from tensornli.analysis.answering.predictions import Predictions
from tensornli.analysis.answering.pretrained import Pretrained
from tensornli.analysis.answering.runs import RunModel
from tensornli.analysis.law_grid import LawGrid, law_grid
from tensornli.base.errors import InputError
from tensornli.experiments.runner import TrainedRun
from tensornli.experiments.schema import OutsideTable, TrainingStudy
from tensornli.experiments.study_file import StudyFile
from tensornli.tasks.english.drawing import Sampling
from tensornli.tasks.law_table import EVERY_LAW
from tensornli.tasks.probe_lookup import Subject, find_probes, is_named


class EnglishGrid:
    """Collects the answers of a study's models. Making one checks the probes and the outside models.

    Args:
        study: The study.
        file: Where it was written.
        rows: The rows that take English.
        outside: What `open_outside` gave.
    """

    def __init__(
        self, study: TrainingStudy, file: StudyFile, rows: Mapping[str, Subject], outside: Mapping[str, Model]
    ) -> None:
        self.rows, self._outside, self._answers = list(rows), outside, dict[str, Answers]()
        with file.at("vocabulary"):
            sampling = Sampling(study.probe_seed, study.max_pairs, study.vocabulary)
        with file.at("probes"):
            sources = [each if is_named(each) else file.locate(each) for each in study.probes or [EVERY_LAW]]
            self._probe = find_probes(
                sources, [*rows.values(), *(x.subject for x in outside.values())], sampling
            )
        for name, model in outside.items():
            with file.at("outside", name):
                if name in rows:
                    raise InputError("a row has that name too")
                if isinstance(model, Predictions):
                    model.answer(self._probe)  # So that a missing id is found before any training.

    def add_row(self, name: str, trained: Sequence[TrainedRun]) -> None:
        """Asks the seeds that a row uses, on all its folds."""
        parts = [
            (RunModel(run).answer(self._probe), seeds)
            for _, run, seeds in trained
            if run.diverged != run.seeds
        ]
        kept = [np.isin(answers.seeds, seeds) for answers, seeds in parts]
        if not any(map(np.any, kept)):
            return
        every, first = [seed for each in trained for seed in each.seeds], parts[0][0]
        diverged = [seed for each in trained for seed in each.seeds if seed in each.run.diverged]
        chosen = [(answers, rows) for (answers, _), rows in zip(parts, kept, strict=True)]
        self._answers[name] = replace(
            first,
            description={**first.description, "seeds": every, "diverged": diverged},
            predicted=np.concatenate([answers.predicted[rows] for answers, rows in chosen]),
            probabilities=np.concatenate(
                [np.asarray(answers.probabilities)[rows] for answers, rows in chosen]
            ),
            seen=np.any([answers.seen for answers, _ in chosen], axis=0),
        )

    def finish(self) -> LawGrid | None:
        """Asks the outside models, and scores all. If every seed diverged, there may be none."""
        answers = {name: model.answer(self._probe) for name, model in self._outside.items()} | self._answers
        return law_grid(self._probe, answers, self.rows) if answers else None


def open_outside(study: TrainingStudy, file: StudyFile, progress: bool) -> dict[str, Model]:
    """Opens the outside models. Do so before JAX starts, so that it leaves the GPU's memory to PyTorch."""
    models = {}
    for name, table in study.outside.items():
        with file.at("outside", name):
            models[name] = _open(name, table, file, progress)
    return models


def _open(name: str, table: OutsideTable, file: StudyFile, progress: bool) -> Model:
    if bool(table.pretrained) == bool(table.predictions):
        raise InputError("needs either `pretrained` or `predictions`")
    if table.pretrained:
        folder = file.locate(table.pretrained)
        return Pretrained(folder if folder.is_dir() else table.pretrained, name, table.label_names, progress)
    path = file.locate(table.predictions)
    found = sorted(glob.glob(glob.escape(str(path)).replace("[*]", "*")))  # noqa: PTH207 (it may be absolute)
    if len(found) > 1:
        raise InputError(f"{path}: stands for several files, such as {found[0]} and {found[1]}")
    options = table.model_dump(include={"label_names", "id_column", "label_column", "filter"})
    return Predictions(found[0] if found else path, name, **options)
