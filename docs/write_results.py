"""Writes the manual's results from experiment folders: `python docs/write_results.py RUNS`.

Each experiment under RUNS gets two files in docs/results/: its metrics with every run's value, and its
differences and verdicts. Some of its pictures go into docs/figures/. Then each table of the manual that
stands under a `<!-- table ... -->` comment is written again from those files. The comment holds TOML:

    experiment   The name of the experiment.
    columns      For each heading, a measure. `MEASURE published` is the published value.
    rows         The rows to show, if not all.
    differences  In place of those two: the lines of the file of differences to show, counting from 1.
    laws         Or: a score of a probe in English, for each law and model. A law that is told apart is bold.
    ladder       Or: true, for each model's `both` at each number of steps, and its reach.
"""

import csv
import re
import shutil
import sys
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tensornli.analysis.measure import Metric, is_of_a_probe, metric_at
from tensornli.errors import plural
from tensornli.io.labels import THREE_WAY
from tensornli.probes.scores import ProbeResult
from tensornli.studies.law_tables import by_law, is_ladder, reach_in_words, scores_by_path
from tensornli.studies.results import (
    CompositionResult,
    MeasuredRow,
    TrainingResult,
    experiments_in,
    read_experiment,
)
from tensornli.studies.tables import Estimate

DOCS = Path(__file__).parent
PAGES = (DOCS.parent / "README.md", *sorted(DOCS.glob("*.md")))
PICTURES = {
    "headline": "seeds",
    "encoders": "seeds",
    "pml": "learning_curves",
    "rank": "sweep",
    "composition": "phrases",
    "any_model": "laws",
    "ladder_models": "ladder",
    "why": "seeds",
}

Line = dict[str, Any]

_TABLE = re.compile(r"(?P<comment><!-- table\n(?P<toml>.*?)-->\n\n)(?:\|[^\n]*\n)*", re.DOTALL)
_METRIC_COLUMNS = ("row", "measure", "mean", "low", "high", "published", "every_run")
_DIFFERENCE_COLUMNS = ("row", "versus", "measure", "mean", "low", "high", "p", "p_holm")
_CLAIM_COLUMNS = ("text", "least", "most", "verdict")
_SCORE = Metric("", digits=2, percent=False)


def main(runs: Path) -> None:
    for folder in experiments_in(runs):
        result = read_experiment(folder)
        if "spaces" in result:
            metrics, differences = _scores(result), _paired_differences(result)
        else:
            metrics, differences = _metrics(result), _differences(result)
        _write(f"{folder.name}.csv", _METRIC_COLUMNS, list(metrics))
        _write(f"{folder.name}_differences.csv", _DIFFERENCE_COLUMNS + _CLAIM_COLUMNS, list(differences))
        if picture := PICTURES.get(folder.name):
            shutil.copy(folder / "figures" / f"{picture}.png", DOCS / "figures" / f"{folder.name}.png")
    for page in PAGES:
        page.write_text(with_fresh_tables(page.read_text("utf-8")), "utf-8")


def with_fresh_tables(page: str) -> str:
    """Writes each of a page's marked tables again, from the CSV files."""
    return _TABLE.sub(lambda found: found["comment"] + _table(tomllib.loads(found["toml"])), page)


def _metrics(result: TrainingResult) -> Iterator[Line]:
    measures = dict.fromkeys([*(x for each in result["tables"].values() for x in each), *result["plotted"]])
    for row in map(MeasuredRow.from_json, result["rows"]):
        about = row.about
        seeds = " ".join(f"{run['fold']}:{run['seed']}" for run in about["runs"])
        yield {"row": row.name, "measure": "runs", "mean": len(about["runs"]), "every_run": seeds}
        facts = {"parameters": about["parameters"], **about["chosen"], "learnt": about.get("learnt")}
        for name, value in facts.items():
            if value is not None:
                yield {"row": row.name, "measure": name, "mean": value}
        for trial in about["trials"]:
            tried = " ".join(f"{name}={value}" for name, value in trial["settings"].items())
            yield {"row": row.name, "measure": f"trial {tried}", "mean": trial["valid_accuracy"]}
        for measure in measures:
            if summary := row.summaries.get(measure):
                yield {
                    "row": row.name,
                    "measure": measure,
                    **_with_interval(summary),
                    "published": about["published"].get(measure),
                    "every_run": " ".join("-" if x is None else f"{x:.5g}" for x in summary["per_seed"]),
                }
    for model in result["grid"]["models"] if "grid" in result else ():
        for measure, fact in _facts(model["result"]):
            yield {"row": model["name"], "measure": measure, "mean": fact}
        for measure, summary in scores_by_path(model["result"]).items():
            every_run = " ".join(f"{each:.5g}" for each in summary["per_seed"] if each is not None)
            yield {
                "row": model["name"],
                "measure": measure,
                **_with_interval(summary),
                "every_run": every_run,
            }


def _facts(result: ProbeResult) -> Iterator[tuple[str, object]]:
    yield "revision", result["revision"]
    if is_ladder(result):
        yield "reach", reach_in_words(result)
    yield from ((f"answers/{label}", count) for label, count in result["answered"].items())
    yield from ((f"chance/{score}", share) for score, share in result["chance"].items())
    for name, law in by_law(result).items():
        path = f"probes/{'all' if law is result else name}"
        yield from ((f"{path}/sets", law["sets"]), (f"{path}/verdict", law["verdict"]))


def _differences(result: TrainingResult) -> Iterator[Line]:
    for each in (*result["claims"], *result["comparisons"]):
        yield {**each, **_with_interval(each["found"] or {})}
    for paired in result["grid"]["comparisons"] if "grid" in result else ():
        yield _with_interval(paired)


def _scores(result: CompositionResult) -> Iterator[Line]:
    for row in result["rows"]:
        name = f"{row['space']}: {row['compose']}" if row["compose"] else row["space"]
        yield {"row": name, "measure": f"{row['data']}/coverage", "mean": row["coverage"]}
        for measure, interval in row["ci95"].items():
            yield {
                "row": name,
                "measure": f"{row['data']}/{measure}",
                **_with_interval({"mean": row[measure], "ci95": interval}),
                "published": row.get("published", {}).get(measure),
            }
    for ranks in result["ranks"]:
        name = f"{ranks['space']}: {ranks['method']}"
        yield {"row": name, "measure": f"median rank of {ranks['type']}", "mean": ranks["ranks"][1]}


def _paired_differences(result: CompositionResult) -> Iterator[Line]:
    for each in result["comparisons"]:
        names = {"row": f"{each['space']}: {each['method']}", "measure": f"{each['data']}/{each['measure']}"}
        yield {**_with_interval(each), **names}


def _with_interval(found: Mapping[str, Any]) -> Line:
    low, high = found.get("ci95") or (None, None)
    return {**found, "low": low, "high": high}


def _write(name: str, columns: Sequence[str], lines: Sequence[Line]) -> None:
    path = DOCS / "results" / name
    path.unlink(missing_ok=True)
    if lines:
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
            writer.writeheader()
            for line in lines:
                writer.writerow({key: f"{x:.6g}" if isinstance(x, float) else x for key, x in line.items()})


def _read(name: str) -> list[Line]:
    with (DOCS / "results" / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _table(asked: Mapping[str, Any]) -> str:
    experiment = asked["experiment"]
    if "differences" in asked:
        stored = _read(f"{experiment}_differences.csv")
        lines = _table_of_differences([stored[number - 1] for number in asked["differences"]], experiment)
    elif "laws" in asked:
        lines = _table_of_laws(_read(f"{experiment}.csv"), asked["laws"])
    elif "ladder" in asked:
        lines = _table_of_the_ladder(_read(f"{experiment}.csv"))
    else:
        metrics = {(line["row"], line["measure"]): line for line in _read(f"{experiment}.csv")}
        lines = [["Model", *asked["columns"]]] + [
            [row, *(_cell(metrics, row, column, experiment) for column in asked["columns"].values())]
            for row in asked.get("rows") or dict.fromkeys(row for row, _ in metrics)
        ]
    lines.insert(1, ["---"] * len(lines[0]))
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def _table_of_laws(lines: Sequence[Line], score: str) -> list[list[str]]:
    stored = {(line["row"], line["measure"]): line for line in lines}
    models = list(dict.fromkeys(row for row, _ in stored))

    def facts(measure: str) -> list[str]:
        return [stored[model, measure]["mean"] for model in models]

    def cell(model: str, law: str) -> str:
        mean, *ends = (100 * float(stored[model, f"{law}/{score}"][key]) for key in ("mean", "low", "high"))
        is_told_apart = score == "ranked" and stored[model, f"{law}/verdict"]["mean"] == "told apart"
        return f"**{Estimate(mean, ends, 0)}**" if is_told_apart else str(Estimate(mean, ends, 0))

    laws = dict.fromkeys(x.removesuffix("/sets") for _, x in stored if x.endswith("/sets"))
    answers = zip(*(facts(f"answers/{label}") for label in THREE_WAY), strict=True)
    return [
        ["Law", "Sets", *models],
        *([x.partition("/")[2], facts(f"{x}/sets")[0], *(cell(model, x) for model in models)] for x in laws),
        ["Chance", "", *(f"{100 * float(each):.0f}" for each in facts(f"chance/{score}"))],
        ["Sanity items right", "", *(f"{100 * float(each):.0f}" for each in facts("sanity"))],
        [f"Answers: {', '.join(THREE_WAY)}", "", *map(", ".join, answers)],
    ]


def _table_of_the_ladder(lines: Sequence[Line]) -> list[list[str]]:
    stored = {(line["row"], line["measure"]): line for line in lines}
    models = [row for row, measure in stored if measure == "reach"]
    rungs = list(dict.fromkeys(x for _, x in stored if re.fullmatch(r"steps/\d+/both", x)))

    def cell(model: str, measure: str) -> str:
        mean, *ends = (100 * float(stored[model, measure][key]) for key in ("mean", "low", "high"))
        return str(Estimate(mean, ends, 0))

    return [
        ["Model", *(plural(int(each.split("/")[1]), "step") for each in rungs), "Reach"],
        *([model, *(cell(model, x) for x in rungs), stored[model, "reach"]["mean"]] for model in models),
    ]


def _table_of_differences(lines: Sequence[Line], experiment: str) -> list[list[str]]:
    if all(line["verdict"] for line in lines):
        claims = [
            [x["text"], _subject(x), _claimed(x), _estimate(x, experiment), x["verdict"]] for x in lines
        ]
        return [["Claim", "Of", "Claimed", "Found", "Verdict"], *claims]
    return [["Of", "In", "Difference", "p", "p, Holm"]] + [
        [
            _subject(line),
            line["measure"] if experiment == "composition" else metric_at(line["measure"]).heading,
            _estimate(line, experiment),
            *("< 0.001" if float(line[p]) < 0.001 else f"{float(line[p]):.3f}" for p in ("p", "p_holm")),
        ]
        for line in lines
    ]


def _subject(line: Line) -> str:
    return f"({line['row']}) − ({line['versus']})" if line["versus"] else line["row"]


def _claimed(line: Line) -> str:
    scale = metric_at(line["measure"]).scale
    ends = {"≥": line["least"], "≤": line["most"]}
    return ", ".join(f"{sign} {scale * float(end):g}" for sign, end in ends.items() if end)


def _cell(metrics: Mapping[tuple[str, str], Line], row: str, column: str, experiment: str) -> str:
    measure = column.removesuffix(" published")
    line = metrics.get((row, measure))
    if line is None or not line["mean" if measure == column else "published"]:
        return "-"
    if is_of_a_probe(measure) and metrics.get((row, "learnt"), {}).get("mean") == "False":
        return "not learnt"
    if measure != column:
        return f"{_format_of(measure, experiment).scale * float(line['published']):g}"
    return _estimate(line, experiment) if line["low"] else line["mean"]


def _estimate(line: Line, experiment: str) -> str:
    measure = _format_of(line["measure"], experiment)
    mean, low, high = (measure.scale * float(line[key]) for key in ("mean", "low", "high"))
    return str(Estimate(mean, (low, high) if low != high else None, measure.digits))


def _format_of(measure: str, experiment: str) -> Metric:
    return _SCORE if experiment == "composition" else metric_at(measure)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
