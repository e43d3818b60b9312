"""Telling the files of runs, experiments and reports from a user's own. docs/runs.md has their formats."""

import html
import re
from pathlib import Path

from tensornli.base.errors import InputError
from tensornli.base.files import read_bytes

MANIFEST = "run.json"
RESULTS = "results.json"
TRAINED_PAIRS = "trained_pairs.npy"
RUN_LOCK = ".lock"
FILES_OF_A_RUN = (RESULTS, "seeds/[0-9]*.msgpack", TRAINED_PAIRS, MANIFEST)

EXPERIMENT_FILE = "experiment.json"

REPORT_PAGE = "report.html"
REPORT_RECORDS = "tables/per_seed.csv"

_START_OF_AN_EXPERIMENT = re.compile(rb'\{\s*"format":\s*\d+,\s*"sha256":')

# These find parts of reporting/page.html, as every release has written it. A user's text is escaped there.
_PAGE_TITLE = " · tensornli</title>"
_CHAPTER_LINK = re.compile(r'<a href="#c\d+">([^<]*)</a>')
_CHAPTER_START = '<h1 id="c'
_TABLE_TITLE = re.compile(r"<summary>([^<]*)</summary>")
_FIGURE_TITLE = re.compile(r"<figcaption><b>([^<]*)</b>")


def require_folder(folder: Path) -> None:
    """Raises unless the folder in which a run is looked for exists."""
    if not folder.is_dir():
        raise InputError(f"{folder}: {'not a folder' if folder.exists() else 'no such run folder'}")


def holds_a_run(folder: Path) -> bool:
    """Says whether a folder is a run's, be it finished, unfinished or damaged."""
    others = (TRAINED_PAIRS, "seeds", RUN_LOCK)  # Other programs write a run.json too.
    return (folder / MANIFEST).is_file() and any((folder / name).exists() for name in others)


def is_file_of_a_run(path: Path) -> bool:
    """Says whether a run keeps one of its files under this name, now or once it has finished."""
    return any(
        path.match(pattern) and holds_a_run(path.parents[pattern.count("/")])
        for pattern in (*FILES_OF_A_RUN, RUN_LOCK)
    )


def is_experiment_file(path: Path) -> bool:
    """Says whether this is the stored result of an experiment."""
    if path.name != EXPERIMENT_FILE or not path.is_file():
        return False
    return bool(_START_OF_AN_EXPERIMENT.match(read_bytes(path)))


def report_file_stem(chapter: str, title: str) -> str:
    """Names the files of a table or a figure. `chapter` is empty on a page that has only one.

    >>> report_file_stem("main", "25/75 tRNTN: logits")
    'main_25_75_trntn_logits'
    """
    return re.sub(r"[^a-z0-9]+", "_", f"{chapter} {title}".lower()).strip("_")


def files_of_report(folder: Path) -> list[Path]:
    """Lists the tables and figures that our page in this folder shows, and last the page.

    Without a page, or with somebody else's, the list is empty.
    """
    page = folder / REPORT_PAGE
    text = read_bytes(page).decode(errors="replace") if page.is_file() else ""
    if _PAGE_TITLE not in text:
        return []
    head, *chapters = text.split(_CHAPTER_START)
    names = [REPORT_RECORDS]
    for chapter, body in zip(_CHAPTER_LINK.findall(head) or [""], chapters, strict=False):
        for title in _TABLE_TITLE.findall(body):
            stem = report_file_stem(html.unescape(chapter), html.unescape(title))
            names += [f"tables/{stem}.csv", f"tables/{stem}.tex"]
        for title in _FIGURE_TITLE.findall(body):
            stem = report_file_stem(html.unescape(chapter), html.unescape(title))
            names += [f"figures/{stem}.png", f"figures/{stem}.pdf"]
    return [folder / name for name in (*dict.fromkeys(names), REPORT_PAGE) if (folder / name).is_file()]
