"""From a run or an experiment to its report: one self-contained HTML page, and its plots and tables as files.

Whatever is reported becomes an `ExperimentResult` first. A function of that result lists the sections of
its chapter, and `write_report` renders those.
"""

import base64
import functools
import itertools
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import jinja2
import numpy as np
import regex

from tensornli.analysis.measure import curves, measure
from tensornli.errors import InputError
from tensornli.io import writing
from tensornli.io.text import PathLike
from tensornli.io.writing import REPORT_PAGE
from tensornli.probes.scores import LawGrid
from tensornli.runs.run import Run, load_run
from tensornli.studies import law_tables, plots, result_tables, results
from tensornli.studies.results import ExperimentResult, MeasuredRow, MeasuredRun, TrainingResult
from tensornli.studies.tables import Cell, Table
from tensornli.trees.examples import GIVEN

if TYPE_CHECKING:
    import pandas

_PER_SEED_FILE = "tables/per_seed.csv"
_LONGEST_STEM = 200  # In bytes. File systems allow 255.
_RUN_SCORES = ("accuracy", "macro_f1", "valid_accuracy", "learning/epochs", "seconds")
_RUN_PLOTTED = ("accuracy", "de_morgan/success", "de_morgan/control")
_WORDS_SHOWN = 60


class Plot(NamedTuple):
    """A figure on the page. Its title also names its files."""

    title: str
    caption: str
    figure: plots.Picture


Sections = dict[str, Iterable[Table | Plot]]
"""What stands under each heading. The items are generated lazily, so `to_frame` draws nothing."""

Chapter = tuple[ExperimentResult, Sections]
OpenRun = Callable[[str], Run]


def report(source: Run | PathLike, out: PathLike | None = None, *, overwrite: bool = False) -> Path:
    """Writes `report.html`, and beside it each plot into `figures/` and each table into `tables/`.

    An earlier report in the folder is replaced, with its figures and tables, unless you have edited one.

    Args:
        source: A run or its folder, an experiment's folder, or a folder of experiments.
        out: The folder to write into. By default, the source's own.
        overwrite: Whether to replace files that are no part of an earlier report, or were edited since.

    Returns:
        The path of the page.
    """
    place = out or (source.folder if isinstance(source, Run) else source)
    if place is None:
        raise InputError("a run in memory has no folder for its report; give `out`")
    folder = Path(place)
    if out and folder.is_file():
        raise InputError(f"{folder}: is a file; --out names a folder")
    if not isinstance(source, Run):
        writing.require_folder(Path(source))
    return write_report(_chapters(source), folder, overwrite)


def to_frame(source: Run | PathLike) -> "pandas.DataFrame":
    """Returns the `per_seed.csv` of whatever `report` takes, as a data frame. It needs pandas.

    Returns:
        A line for each seed, and a column for each metric, named by a path such as `de_morgan/success`.
            Shares are fractions. `composition` has no seeds, and has a line for each score.
    """
    try:
        import pandas
    except ImportError:
        raise InputError("to_frame needs pandas: pip install pandas") from None
    return pandas.DataFrame([line for result, _ in _chapters(source) for line in _per_seed_lines(result)])


def _chapters(source: Run | PathLike) -> Iterator[Chapter]:
    """Opens a run, an experiment's folder, or every experiment in a folder."""
    if isinstance(source, Run):
        yield _run_chapter(source)
    elif Path(source, writing.MANIFEST).exists() or not (folders := results.experiments_in(Path(source))):
        yield _run_chapter(load_run(source))
    else:
        yield from map(_experiment_chapter, folders)


def _experiment_chapter(folder: Path) -> Chapter:
    result = results.read_experiment(folder)
    if "spaces" in result:
        return result, {"Results": _spaces(result)}
    open_run = functools.cache(lambda path: load_run((folder / path).resolve()))
    return result, training_sections(result, open_run)


def _run_chapter(run: Run) -> Chapter:
    """Measures a run, and reports it as an experiment with one row and a few more tables."""
    config, stored = run.config, run.results()
    records = measure(run, {"learning", "de_morgan", "geometry", "every_probe"})
    name = f"{config.word_dim}/{config.compare_dim} {config.model}"
    row = MeasuredRow.of(name, [MeasuredRun(run, records, ".")])
    row.about["baselines"] = stored.get("baselines", {})
    result = TrainingResult(
        experiment=run.folder.resolve().name if run.folder else run.name,
        title=f"A {name}, trained on {run.labelling} labels" if run.labelling else f"A {name}",
        source="",
        command=stored.get("command", ""),
        notes=list(_run_notes(run)),
        rows=[row.to_json()],
        tables={"Scores": [path for path in _RUN_SCORES if path in row.summaries]},
        plotted=[path for path in _RUN_PLOTTED if path in row.summaries] or ["valid_accuracy"],
        pictured=[],
        axis="",
        claims=[],
        comparisons=[],
    )
    settings, words = [(key, str(value)) for key, value in asdict(config).items()], run.vocabulary.words
    details = [
        Table("Settings", ("setting", "value"), settings, left=2),
        Table("Vocabulary", ("the first words", "in all"), [(" ".join(words[:_WORDS_SHOWN]), len(words))]),
    ]
    sections = training_sections(result, lambda _: run)
    sections["Probes"] = itertools.chain([result_tables.every_probe(row)], sections["Probes"])
    sections["Geometry"] = itertools.chain([result_tables.geometry_metrics(row)], sections["Geometry"])
    sections["Details"] = itertools.chain(sections["Details"], details)
    return result, sections


def _run_notes(run: Run) -> Iterator[str]:
    for part, data in run.data.items():
        yield f"{part}: {data['name']}, {data['pairs']:,} examples, SHA-256 {data['sha256'][:12]}"
    if run.files.manifest.own_weights:
        yield "The weights were trained or edited outside `train`, so the settings of training do not apply."
    yield from (f"In training, {advice['text']}" for advice in run.results().get("advice", ()))
    if run.trees != GIVEN:
        yield f"The sentences had no parse, and got {run.trees} trees."
    for part, coverage in run.pretrained["coverage"].items() if run.pretrained else ():
        types, tokens = coverage["types"], coverage["tokens"]
        yield f"{part}: word vectors cover {types:.1%} of words and {tokens:.1%} of the text"


def training_sections(result: TrainingResult, open_run: OpenRun) -> Sections:
    """Lists the sections on trained rows. `open_run` finds a run by the `folder` that a row lists."""
    rows, grid = list(map(MeasuredRow.from_json, result["rows"])), result.get("grid")
    pictured = [row for row in rows if not result["pictured"] or row.name in result["pictured"]]
    details = [result_tables.every_run(rows, result["plotted"]), result_tables.tuning_trials(rows)]
    return {
        "Results": itertools.chain(_laws(grid) if grid else (), _results(result, rows) if rows else ()),
        "Failures": law_tables.failure_tables(grid) if grid else (),
        "Learning": _learning(rows, open_run),
        "Probes": [result_tables.de_morgan_answers(rows)],
        "Geometry": _geometry(pictured, open_run),
        "Errors": _errors(rows, open_run),
        "Details": itertools.chain(law_tables.detail_tables(grid) if grid else (), details),
    }


def _spaces(result: results.CompositionResult) -> Iterator[Table | Plot]:
    figure = plots.phrases([row for row in result["rows"] if row["compose"]])
    yield Plot("Phrases", "Each method in each space, with its 95% bootstrap interval.", figure)
    yield from result_tables.space_tables(result)


def _laws(grid: LawGrid) -> Iterator[Table | Plot]:
    if law_tables.is_ladder(grid["models"][0]["result"]):
        caption = "With 95% intervals. An arrow marks a model that may reach further than it was tested."
        yield Plot("Ladder", caption, plots.ladder(grid["models"]))
    else:
        caption = "Percentages with 95% intervals. Each line is chance for the score of its colour."
        yield Plot("Laws", caption, plots.laws(grid))
    yield from law_tables.opening_tables(grid)


def _results(result: TrainingResult, rows: Sequence[MeasuredRow]) -> Iterator[Table | Plot]:
    yield from result_tables.main_tables(result, rows)
    if any(row.under("by_size/") for row in rows):
        yield Plot("By size", "The last size stands for it and all larger.", plots.accuracy_by_size(rows))
    yield Plot("Seeds", "Each dot is one run.", plots.runs_as_dots(rows, result["plotted"]))
    if result["axis"]:
        yield Plot("Sweep", "Lines join the means.", plots.sweep(rows, result["plotted"], result["axis"]))


def _finished_seeds(
    rows: Sequence[MeasuredRow], open_run: OpenRun
) -> Iterator[tuple[str, list[tuple[Run, int]]]]:
    """Yields the seeds that did not diverge, with the name of each unedited row that has any."""
    for row in rows:
        finished = [each for each in row.about["runs"] if not each["diverged"]]
        if finished and "edited" not in row.about:
            yield row.name, [(open_run(each["folder"]), each["seed"]) for each in finished]


def _learning(rows: Sequence[MeasuredRow], open_run: OpenRun) -> Iterator[Plot]:
    by_row = {name: [curves(*each) for each in seeds] for name, seeds in _finished_seeds(rows, open_run)}
    # The user's own weights have no history.
    by_row = {name: each for name, each in by_row.items() if each[0]["train_loss"]}
    if by_row:
        yield Plot("Learning curves", "A line for each run, up to twenty.", plots.learning_curves(by_row))
        yield Plot("Losses", "The median over runs, without the penalty.", plots.losses(by_row))


def _geometry(rows: Sequence[MeasuredRow], open_run: OpenRun) -> Iterator[Plot]:
    measured = {row.name: row for row in rows if row.under("geometry/")}
    for name, seeds in _finished_seeds(list(measured.values()), open_run):
        run, seed = seeds[0]
        for kind, caption in plots.CAPTIONS.items():
            if kind != "slice" or measured[name].under("negation/"):
                yield Plot(f"{name}: {kind}", f"Seed {seed}. {caption}", plots.picture(run, kind, seed))


def _errors(rows: Sequence[MeasuredRow], open_run: OpenRun) -> Iterator[Table | Plot]:
    confusions, worst_errors = {}, []
    for name, seeds in _finished_seeds(rows, open_run):
        runs = {run.folder: run for run, _ in seeds}
        stored = {folder: run.results() for folder, run in runs.items()}
        if not all("confusion" in each for each in stored.values()):
            continue  # It was trained without a test set.
        counts = [stored[run.folder]["confusion"]["per_seed"][run.seeds.index(seed)] for run, seed in seeds]
        first = next(iter(stored.values()))
        confusions[name] = (first["confusion"]["labels"], np.array(counts).sum(axis=0))
        worst_errors.append(result_tables.worst_errors(f"{name}: worst errors", first["worst_errors"]))
    if confusions:
        yield Plot("Confusions", "Test answers, added up over the runs.", plots.confusions(confusions))
    yield from worst_errors


def _per_seed_lines(result: ExperimentResult) -> Iterator[dict[str, Cell]]:
    """Yields the lines of `per_seed.csv`, with every metric unrounded."""
    if "spaces" in result:
        yield from _score_lines(result)
        return
    for row in map(MeasuredRow.from_json, result["rows"]):
        about: Mapping[str, Any] = row.about
        line = {"experiment": result["experiment"], "row": row.name}
        line |= {key: about[key] for key in ("model", "recipe", "labelling", "compquant", "parameters")}
        for run, record in zip(about["runs"], row.records, strict=True):
            seed = {key: run[key] for key in ("fold", "seed", "diverged")}
            yield {**line, **seed, **dict.fromkeys(row.summaries), **record}
    for model in result["grid"]["models"] if "grid" in result else ():
        scores = law_tables.scores_by_path(model["result"])
        for number, seed_number in enumerate(model["result"]["seeds"]):
            values = {path: summary["per_seed"][number] for path, summary in scores.items()}
            yield {"experiment": result["experiment"], "row": model["name"], "seed": seed_number, **values}


def _score_lines(result: results.CompositionResult) -> Iterator[dict[str, Cell]]:
    """Word spaces have no seeds, so there is a line for every metric of every set, and of each part of it."""
    for row in result["rows"]:
        line = {"experiment": result["experiment"], "space": row["space"], "model": row["compose"]}
        for part, scores in [("", row), *row.get("groups", {}).items()]:
            for metric, interval in scores["ci95"].items():
                low, high = interval or (None, None)
                score = {"measure": metric, "value": scores[metric], "low": low, "high": high}
                counts = {"items": scores["items"], "scored": scores["scored"]}
                yield {**line, "data": row["data"], "part": part, **score, **counts}


def write_report(chapters: Iterable[Chapter], folder: Path, overwrite: bool) -> Path:
    """Writes a report into a folder, and returns its page. Chapters are read only once the page is locked."""
    with writing.reserving(folder / REPORT_PAGE):
        check_page(folder, overwrite)
        contents = {folder / name: content for name, content in _files(list(chapters)).items()}
        writing.Written(folder / REPORT_PAGE).write(contents, overwrite)
    return folder / REPORT_PAGE


def check_page(folder: Path, overwrite: bool, advice: str = writing.ADVICE) -> None:
    """Raises, before the long work, if the folder has a page or a table that `report` would not replace."""
    writing.require_replaceable(folder / REPORT_PAGE)
    writing.Written(folder / REPORT_PAGE).check(overwrite, [folder / _PER_SEED_FILE], advice)


def _files(chapters: Sequence[Chapter]) -> dict[str, bytes]:
    """Renders each file of a report, by name. Empty tables and sections are left out."""
    lines = [line for result, _ in chapters for line in _per_seed_lines(result)]
    columns = list(dict.fromkeys(itertools.chain(*lines)))
    per_seed = Table("", columns, [list(map(line.get, columns)) for line in lines])
    files = {_PER_SEED_FILE: _encode(per_seed.csv())}
    shown = []
    for result, sections in chapters:
        prefix = result["experiment"] if len(chapters) > 1 else ""
        exported: dict[str, list[object]] = {}
        for heading, items in sections.items():
            for item in items:
                if isinstance(item, Plot) or item.rows:
                    exported.setdefault(heading, []).append(_export(item, prefix, files))
        opening = exported["Results"].pop(0) if result.get("findings") else None
        notes = _page_notes(result)
        shown.append({"result": result, "notes": notes, "opening": opening, "sections": exported})
    loader = jinja2.PackageLoader(__package__, ".")
    templates = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    return {REPORT_PAGE: _encode(templates.get_template("page.html").render(chapters=shown)), **files}


def _page_notes(result: ExperimentResult) -> Iterator[str]:
    if "spaces" in result:
        yield "Intervals are 95%, by a bootstrap over items. Coverage follows where it is not whole."
    else:
        yield "Metrics are means over runs, with their 95% intervals."
    if result["source"]:
        yield f"Published results and claims: {result['source']}."
    if "spaces" not in result:
        if result["claims"]:
            yield result_tables.VERDICT_NOTE
        if result["comparisons"] or any(claim["versus"] for claim in result["claims"]):
            yield result_tables.P_NOTE
    yield from result["notes"]


def _export(item: Table | Plot, prefix: str, files: dict[str, bytes]) -> Table | dict[str, str]:
    """Adds an item's files to `files`, and returns what `page.html` needs of it."""
    title = f"{prefix} {item.title}"
    if isinstance(item, Table):
        stem = _free_stem("tables", title, ".csv", files)
        files[f"{stem}.csv"], files[f"{stem}.tex"] = _encode(item.csv()), _encode(item.latex())
        return item
    stem, images = _free_stem("figures", title, ".png", files), item.figure.png_and_pdf()
    files |= {f"{stem}.{kind}": content for kind, content in images.items()}
    return {"title": item.title, "caption": item.caption, "png": base64.b64encode(images["png"]).decode()}


def _free_stem(folder: str, title: str, suffix: str, taken: Container[str]) -> str:
    """Makes a new file name, without its suffix, of the letters and digits of a title.

    >>> _free_stem("tables", "25/75 tRNTN: F1 (%)", ".csv", {"tables/25_75_trntn_f1.csv"})
    'tables/25_75_trntn_f1_2'
    """
    words = "_".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", title.casefold())) or "untitled"
    stem = f"{folder}/{words.encode()[:_LONGEST_STEM].decode(errors='ignore')}"
    stems = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    return next(each for each in stems if each + suffix not in taken)


def _encode(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
