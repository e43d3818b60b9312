"""One self-contained HTML page, with its figures and tables as files beside it."""

from __future__ import annotations

import base64
import re
from pathlib import Path
from typing import Any

import jinja2

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, write_together
from tensornli.reporting.result_tables import per_seed
from tensornli.reporting.run_chapter import Subject, subjects_of
from tensornli.reporting.table_formats import Table
from tensornli.reporting.training_chapter import Item, Plate, sections
from tensornli.training.run import Run

PAGE = "report.html"


@explains_wrong_arguments
def report(source: Run | PathLike, out: PathLike | None = None) -> Path:
    """Writes `report.html`, `figures/` and `tables/`, and gives the page's path.

    Args:
        source: A run, an experiment's folder, or a folder of experiments.
        out: Where to write. By default, into the source's folder.
    """
    folder = Path(out or (source.folder if isinstance(source, Run) else source))
    if out and folder.is_file():
        raise InputError(f"{folder}: is a file; --out names a folder")
    subjects = subjects_of(source)
    files: dict[str, bytes] = {}
    chapters = [_chapter(each, files, several=len(subjects) > 1) for each in subjects]
    records = [record for each in subjects for record in per_seed(each.result)]
    columns = list(dict.fromkeys(name for record in records for name in record))
    files["tables/per_seed.csv"] = _text(
        Table("", columns, [list(map(x.get, columns)) for x in records]).csv()
    )
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    files[PAGE] = _text(templates.get_template("page.html").render(chapters=chapters))
    write_together({folder / name: content for name, content in files.items()}, overwrite=True)
    return folder / PAGE


def _chapter(subject: Subject, files: dict[str, bytes], several: bool) -> dict[str, Any]:
    """What the template shows of a subject. Its exports are added to `files`."""

    def export(item: Item) -> dict[str, Any]:
        name = re.sub(r"[^a-z0-9]+", "_", f"{subject.result['experiment'] * several} {item.title}".lower())
        name = name.strip("_")
        if isinstance(item, Plate):
            files.update({f"figures/{name}.{kind}": each for kind, each in item.figure.png_and_pdf().items()})
            return {"plate": item, "png": base64.b64encode(files[f"figures/{name}.png"]).decode()}
        files.update({f"tables/{name}.csv": _text(item.csv()), f"tables/{name}.tex": _text(item.latex())})
        return {"table": item}

    shown = {heading: list(map(export, items)) for heading, items in sections(subject).items()}
    opening_table = shown["Results"].pop(0)["table"] if subject.result.get("findings") else None
    return subject.result | {"sections": shown, "opening_table": opening_table}


def _text(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
