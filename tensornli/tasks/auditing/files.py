"""The files of an audit: its page, its table of rows, and the lexicon of its best fit."""

from __future__ import annotations

import csv
import io
from pathlib import Path

import jinja2

from tensornli.base.spreadsheets import never_a_formula
from tensornli.logic.conventions import in_words
from tensornli.logic.drawing import can_draw, draw_world
from tensornli.tasks.auditing.results import GRADES, AuditResult, BestFit, FileAudit

PAGE, ROWS = "audit.html", "audit_rows.csv"
EXAMPLES_ON_THE_PAGE = 20  # Of each fault.

_COLUMNS = ("place", "label", "sound_label", "grade", "grade_in_best_fit", "reason", "premise", "hypothesis")


def report_files(result: AuditResult, folder: Path) -> dict[Path, bytes]:
    """Makes the page and the table of an audit that has its `rows`."""
    audits: list[FileAudit] = [result, *([result["test"]] if "test" in result else [])]
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = templates.get_template("page.html").render(
        result=result,
        audits=audits,
        grades=GRADES,
        conventions=in_words(result["conventions"]),
        drawing=lambda found: draw_world(found).svg if can_draw(found) else "",
    )
    table = io.StringIO()
    writer = csv.DictWriter(table, _COLUMNS)
    writer.writeheader()
    for row in (row for each in audits for row in each["rows"]):
        writer.writerow({column: never_a_formula(cell) for column, cell in row.items()})
    return {folder / PAGE: page.encode(errors="backslashreplace"), folder / ROWS: table.getvalue().encode()}


def lexicon_file(fit: BestFit) -> bytes:
    """Writes the best fit's lexicon, with the evidence for each new relation beside it."""
    flags = " ".join(f"--{name}={value}" for name, value in fit["conventions"].items())
    lines = ["% The relations with a count were fitted to the labels. Check them before you rely on them."]
    lines += [f"% The fit also needs: {flags}"] if flags else []
    for line in fit["lexicon"]:
        found = fit["evidence"].get(line)
        lines.append(f"{line}  % mended {found['mended']}, broke {found['broke']}" if found else line)
    return "".join(line + "\n" for line in lines).encode()
