"""The report of a comparison of runs: that of an experiment with a row for each."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tensornli.reporting.chapter import SectionItem
from tensornli.reporting.results import MeasuredRow, TrainingOverview
from tensornli.reporting.training_chapter import TrainingChapter
from tensornli.training.run import Run


class ComparisonChapter(TrainingChapter):
    """Reports on runs that are in memory, which `runs` has under the names of their rows."""

    def __init__(
        self, header: TrainingOverview, rows: Sequence[MeasuredRow], runs: Mapping[str, Run]
    ) -> None:
        super().__init__(header, rows, Path())
        self.runs = runs

    def _open_run(self, relative_path: str) -> Run:
        return self.runs[relative_path]

    def _errors(self) -> Iterator[SectionItem]:
        """A run's stored errors need not be those on the data of this comparison. Its own report has them."""
        return iter(())
