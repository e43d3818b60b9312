"""The tables of an experiment's result, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tensornli.analysis.measure_names import figure_at, measure_at, summaries
from tensornli.base.errors import excerpt
from tensornli.reporting.composition_chapter import composition_records, is_composition
from tensornli.reporting.table_formats import Cell, Estimate, Table

Result = Mapping[str, Any]

_LONGEST = 600  # A whole document would not fit a table.


def estimate(summary: Result | None, path: str) -> Estimate | None:
    """A summary as its measure prints it. If some runs have no figure, it says how many have."""
    if summary is None:
        return None
    measure, values = measure_at(path), summary.get("per_seed", ())
    count = sum(each is not None for each in values)
    ends = summary["ci95"] if count != 1 else None
    return Estimate(
        measure.scale * summary["mean"],
        ends and [measure.scale * end for end in ends],
        measure.digits,
        f"({count} of {len(values)})" if count < len(values) else "",
    )


def experiment_tables(result: Result) -> list[Table]:
    """The declared tables, then the verdicts and the comparisons."""
    titles = enumerate(result["tables"].items())
    found = [_measured(title, result["rows"], paths, number == 0) for number, (title, paths) in titles]
    if floors := _baselines(result["rows"]):
        found.append(Table("Baselines", ("data", "baseline", "test accuracy %"), floors, 2))
    shown = [each for row in result["rows"] for each in row.get("examples", ())]
    if salient := [
        (x["gold"], x["label"], excerpt(y["sentence"], 110), Estimate(y["salience"], digits=2))
        for x in shown
        for y in x["salient"]
    ]:
        found.append(
            Table(
                "Salient sentences of a test document from each source",
                ("source", "answer", "sentence", "salience"),
                salient,
                3,
            )
        )
    if claims := result.get("claims"):
        rows = [(x["text"], *_subject(x), _range(x), *_found(x), x["verdict"]) for x in claims]
        found.append(
            Table("Verdicts", ("claim", "of", "figure", "claimed", "found", "p", "verdict"), rows, 3)
        )
    if comparisons := result.get("comparisons"):
        lines = [(*_subject(each), *_found(each)) for each in comparisons]
        found.append(Table("Comparisons", ("of", "figure", "difference", "p"), lines, 2))
    return found


def each_run(result: Result, paths: Sequence[str]) -> Table:
    """A line for every run, with these measures."""
    rows = [
        (record["row"], record["fold"], str(record["seed"]), *(_single(record.get(x), x) for x in paths))
        for record in per_seed(result)
    ]
    return Table("Every run", ("model", "fold", "seed", *(measure_at(x).label for x in paths)), rows, 2)


def per_seed(result: Result) -> list[dict[str, Any]]:
    """A record for every run, with all of its figures under their paths. Shares are fractions."""
    if is_composition(result):
        return composition_records(result)
    return [
        {"experiment": result["experiment"], "row": row["name"]}
        | {key: row[key] for key in ("model", "recipe", "labelling", "compquant", "parameters")}
        | {key: run[key] for key in ("fold", "seed", "diverged")}
        | {path: summary["per_seed"][number] for path, summary in summaries(row)}
        for row in result["rows"]
        for number, run in enumerate(row["runs"])
    ]


def worst_errors(title: str, results: Result) -> Table:
    """From the `results.json` of a run."""
    header = ("premise", "hypothesis", "label", "rival", "probability of the label %", "seeds wrong")
    rows = [
        (
            x["premise"][:_LONGEST],
            x["hypothesis"][:_LONGEST],
            x["label"],
            x["rival"],
            Estimate(100 * x["probability"]),
            x["seeds_wrong"],
        )
        for x in results["worst_errors"]
    ]
    if not any(row[1] for row in rows):
        return Table(title, ("sentence", *header[2:]), [(row[0], *row[2:]) for row in rows], 3)
    return Table(title, header, rows, 4)


def _measured(title: str, rows: Sequence[Result], paths: Sequence[str], first: bool) -> Table:
    columns: list[tuple[str, Sequence[Cell]]] = [("model", [row["name"] for row in rows])]
    columns.append(("runs", [len(row["runs"]) for row in rows]))
    if first:
        columns.append(("parameters", [row["parameters"] for row in rows]))
        for name in rows[0].get("chosen", ()):
            columns.append((name.replace("_", " "), [row["chosen"].get(name) for row in rows]))
        if any(lost := [sum(run["diverged"] for run in row["runs"]) for row in rows]):
            columns.append(("diverged", lost))
    for path in paths:
        columns.append((measure_at(path).label, [estimate(figure_at(row, path), path) for row in rows]))
        printed = [row["published"].get(path) for row in rows]
        if any(each is not None for each in printed):
            columns.append(("published", [None if x is None else round(100.0 * x, 2) for x in printed]))
    header, cells = zip(*columns, strict=True)
    return Table(title, header, list(zip(*cells, strict=True)))


def _baselines(rows: Sequence[Result]) -> list[tuple[Cell, ...]]:
    """Those of each data set's first fold."""
    found: dict[tuple[str, str], float] = {}
    for row in rows:
        data = ", ".join(filter(None, [row["runs"][0]["fold"] or "test set", row["labelling"]]))
        for name, share in row.get("baselines", {}).items():
            found.setdefault((data, name.replace("_", " ")), share)
    return [(*key, Estimate(100 * share, digits=2)) for key, share in found.items()]


def _single(value: float | None, path: str) -> Estimate | None:
    return None if value is None else estimate({"mean": value, "ci95": None}, path)


def _subject(question: Result) -> tuple[str, str]:
    rows = f"({question['row']}) - ({question['versus']})" if question["versus"] else question["row"]
    return rows, measure_at(question["measure"]).label


def _found(question: Result) -> tuple[Cell, Cell]:
    found = question["found"]
    p = found and found["p"]
    return estimate(found, question["measure"]), None if p is None else Estimate(p, digits=4)


def _range(claim: Result) -> str:
    measure, least, most = measure_at(claim["measure"]), claim["least"], claim["most"]
    if least is None or most is None:
        return f"≤ {measure.scale * most:g}" if least is None else f"≥ {measure.scale * least:g}"
    low, high = max(least, measure.bounds[0]), min(most, measure.bounds[1])
    return f"{measure.scale * low:g} to {measure.scale * high:g}"
