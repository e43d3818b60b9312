"""From a run, a result or a folder to the chapters that report on it."""

from __future__ import annotations

from pathlib import Path

from tensornli.base.files import PathLike
from tensornli.base.own_files import MANIFEST
from tensornli.reporting.chapter import Chapter
from tensornli.reporting.composition_chapter import CompositionChapter
from tensornli.reporting.experiment_file import experiments_in, read_experiment
from tensornli.reporting.results import ExperimentResult, MeasuredRow
from tensornli.reporting.run_chapter import RunChapter
from tensornli.reporting.training_chapter import TrainingChapter
from tensornli.training.run import Run, load_run


def load_chapters(source: Run | PathLike) -> list[Chapter]:
    """Opens a run, an experiment's folder, or every experiment in a folder."""
    if isinstance(source, Run):
        return [RunChapter(source)]
    folder = Path(source)
    if not (folder / MANIFEST).exists() and (experiments := experiments_in(folder)):
        return [chapter_of(read_experiment(each), each) for each in experiments]
    return [RunChapter(load_run(folder))]


def chapter_of(result: ExperimentResult, folder: Path) -> Chapter:
    """Picks the chapter for the result of the experiment in `folder`.

    This is the only place that tells the forms of a result apart. Format 1 does not name the form, and a
    stored experiment need not be in the catalogue, so it goes by the keys.
    """
    if "spaces" in result:
        return CompositionChapter(result)
    return TrainingChapter(result, [MeasuredRow.from_json(row) for row in result["rows"]], folder)
