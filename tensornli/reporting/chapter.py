"""The interface through which the page, the terminal and `to_frame` see a run or an experiment."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from tensornli.reporting.results import ExperimentHeader
from tensornli.reporting.style import Picture
from tensornli.reporting.table_formats import Table


@dataclass(frozen=True)
class CaptionedFigure:
    """A figure on the page. Its title also names its files."""

    title: str
    caption: str
    figure: Picture


SectionItem = Table | CaptionedFigure

CsvRecord = dict[str, str | float | None]
"""One line of `per_seed.csv`, by column."""


class Chapter(ABC):
    """What a report shows of one run or experiment. The page of a folder has a chapter for each in it.

    Attributes:
        header: Its name, title, source, command and notes.
        page_legend: Tells a reader of the page what the intervals are.
        terminal_legend: Says the same under the tables in the terminal.
    """

    header: ExperimentHeader
    page_legend: ClassVar[str]
    terminal_legend: ClassVar[str]

    def page_notes(self) -> list[str]:
        """Lists the notes at the top of the chapter."""
        return self.header["notes"]

    @abstractmethod
    def sections(self) -> dict[str, list[SectionItem]]:
        """Makes the tables and figures under each heading of the page. The first heading is `Results`."""

    @abstractmethod
    def terminal_tables(self) -> list[Table]:
        """Makes the tables that `tensornli reproduce` prints."""

    @abstractmethod
    def records(self) -> list[CsvRecord]:
        """Lists every figure, unrounded, for `per_seed.csv` and `to_frame`."""
