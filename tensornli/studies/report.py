"""One self-contained HTML page, with its figures and tables as files beside it."""

from __future__ import annotations

import base64
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2
import regex

from tensornli.errors import InputError
from tensornli.io.text import PathLike
from tensornli.io.writing import ADVICE, REPORT_PAGE, Written, require_folder, require_replaceable, reserving
from tensornli.runs.run import Run
from tensornli.studies.chapters import Chapter, CsvRecord, SectionItem, load_chapters
from tensornli.studies.results import ExperimentHeader
from tensornli.studies.tables import Table

if TYPE_CHECKING:
    import pandas

_RECORDS = "tables/per_seed.csv"
_LONGEST_STEM = 200  # In bytes. File systems allow 255.


def report(source: Run | PathLike, out: PathLike | None = None, *, overwrite: bool = False) -> Path:
    """Writes `report.html`, and beside it each figure into `figures/` and each table into `tables/`.

    An earlier report in the folder is replaced, with its figures and tables, unless you have edited one.

    Args:
        source: A run or its folder, an experiment's folder, or a folder of experiments.
        out: The folder to write into. By default, the source's own.
        overwrite: Whether to replace files that are no part of an earlier report, or were edited since.

    Returns:
        The path of the page.
    """
    folder = Path(out or (source.folder if isinstance(source, Run) else source))
    if out and folder.is_file():
        raise InputError(f"{folder}: is a file; --out names a folder")
    if not isinstance(source, Run):
        require_folder(Path(source))
    return write_report(lambda: load_chapters(source), folder, overwrite)


def write_report(make_chapters: Callable[[], Sequence[Chapter]], folder: Path, overwrite: bool) -> Path:
    """Writes a report into a folder, and gives its page. The chapters are made once its name is held."""
    with reserving(folder / REPORT_PAGE):
        check_page(folder, overwrite)
        contents = {folder / name: content for name, content in _files(make_chapters()).items()}
        Written(folder / REPORT_PAGE).write(contents, overwrite)
    return folder / REPORT_PAGE


def check_page(folder: Path, overwrite: bool, advice: str = ADVICE) -> None:
    """Raises, before the long work, if the folder has a page or a table that `report` would not replace."""
    require_replaceable(folder / REPORT_PAGE)
    Written(folder / REPORT_PAGE).check(overwrite, [folder / _RECORDS], advice)


def to_frame(source: Run | PathLike) -> pandas.DataFrame:
    """Gives the report's `per_seed.csv` as a data frame. It needs pandas.

    Args:
        source: A run or its folder, an experiment's folder, or a folder of experiments.

    Returns:
        A line for each seed, and a column for each figure, named by a path such as `de_morgan/success`.
            Shares are fractions. `composition` has no seeds, and gives a line for each score.
    """
    try:
        import pandas
    except ImportError:
        raise InputError("to_frame needs pandas: pip install pandas") from None
    return pandas.DataFrame(_records(load_chapters(source)))


@dataclass(frozen=True)
class _PageFigure:
    title: str
    caption: str
    base64_png: str


@dataclass(frozen=True)
class _PageChapter:
    """What `page.html` shows of a chapter. One with findings opens with them and with its first table."""

    header: ExperimentHeader
    legend: str
    notes: list[str]
    opening_table: Table | _PageFigure | None
    sections: dict[str, list[Table | _PageFigure]]


def _files(chapters: Sequence[Chapter]) -> dict[str, bytes]:
    """Makes each file of a report, by name."""
    files = {_RECORDS: _encode(_records_table(chapters).csv())}
    shown = []
    for chapter in chapters:
        prefix = chapter.header["experiment"] if len(chapters) > 1 else ""
        shown.append(_export_chapter(chapter, prefix, files))
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return {REPORT_PAGE: _encode(templates.get_template("page.html").render(chapters=shown)), **files}


def _export_chapter(chapter: Chapter, prefix: str, files: dict[str, bytes]) -> _PageChapter:
    """Adds the chapter's tables and figures to `files`, under names that start with `prefix`."""
    sections = {
        heading: [_export_item(item, prefix, files) for item in items]
        for heading, items in chapter.sections().items()
    }
    opening_table = sections["Results"].pop(0) if chapter.header.get("findings") else None
    return _PageChapter(chapter.header, chapter.page_legend, chapter.page_notes(), opening_table, sections)


def _export_item(item: SectionItem, prefix: str, files: dict[str, bytes]) -> Table | _PageFigure:
    name = _free_stem(
        f"{prefix} {item.title}", "tables/{}.csv" if isinstance(item, Table) else "figures/{}.png", files
    )
    if isinstance(item, Table):
        files[f"tables/{name}.csv"] = _encode(item.csv())
        files[f"tables/{name}.tex"] = _encode(item.latex())
        return item
    images = item.figure.png_and_pdf()
    for extension, content in images.items():
        files[f"figures/{name}.{extension}"] = content
    return _PageFigure(item.title, item.caption, base64.b64encode(images["png"]).decode())


def _free_stem(title: str, pattern: str, files: dict[str, bytes]) -> str:
    """Names the files of a table or a figure by the letters and digits of its title, and unlike any other.

    >>> _free_stem("25/75 tRNTN: F1 (%)", "{}.csv", {"25_75_trntn_f1.csv": b""})
    '25_75_trntn_f1_2'
    """
    words = "_".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", title.casefold())) or "untitled"
    stem = words.encode()[:_LONGEST_STEM].decode(errors="ignore")
    stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(each for each in stems if pattern.format(each) not in files)


def _records(chapters: Sequence[Chapter]) -> list[CsvRecord]:
    return [record for chapter in chapters for record in chapter.records()]


def _records_table(chapters: Sequence[Chapter]) -> Table:
    records = _records(chapters)
    columns = list(dict.fromkeys(column for record in records for column in record))
    return Table("", columns, [[record.get(column) for column in columns] for record in records])


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
