"""The tables and the figure of the experiment `composition`, whose rows are scores and not runs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from tensornli.reporting.style import Picture, colour, marker, panels, styled
from tensornli.reporting.table_formats import Cell, Estimate, Table

Result = Mapping[str, Any]

_MEASURES = {
    "spearman_single": "ρ over single ratings",
    "spearman": "ρ over mean ratings",
    "map": "mean average precision",
}


def is_composition(result: Result) -> bool:
    return "spaces" in result


def composition_tables(result: Result) -> list[Table]:
    words = [row for row in result["rows"] if not row["compose"]]
    entailment = [row for row in words if row["kind"] == "entailment"]
    tables = [
        Table(
            "Spaces",
            ("space", "settings", "words", "dimensions"),
            [(x["name"], _settings(x["settings"]), x["words"], x["dimensions"]) for x in result["spaces"]],
            2,
        ),
        _grid("Words: ρ, or accuracy (coverage)", "space", [x for x in words if x not in entailment], None),
        Table(
            "Noun entailment: average precision (coverage)",
            ("space", *(name.removeprefix("ap_") for name in entailment[0]["ci95"])),
            [(row["space"], *(_cell(row, name) for name in row["ci95"])) for row in entailment],
        ),
    ]
    for space, rows in _phrases(result).items():
        for measure, title in _MEASURES.items():
            own = [row for row in rows if measure in row["ci95"]]
            tables.append(_grid(f"{space}: {title} (coverage)", "compose", own, measure))
    chosen = {
        (x["space"], x["compose"], _settings(x["settings"])): 0 for x in result["rows"] if x.get("settings")
    }
    ranks = [(x["space"], x["type"], x["method"], x["phrases"], *x["ranks"]) for x in result["ranks"]]
    trials = [
        (_settings(x["settings"]), *(_estimate(x[key], None) for key in ("men", "products")))
        for x in result["trials"]
    ]
    tables += [
        Table(
            "Rank of the observed phrase",
            ("space", "type", "method", "phrases", "Q1", "median", "Q3"),
            ranks,
            3,
        ),
        Table("Count spaces tried", ("settings", "MEN", "relpron.dev, multiplied"), trials),
        Table("Chosen on relpron.dev", ("space", "method", "settings"), list(chosen), 3),
    ]
    return [table for table in tables if table.rows]


def composition_records(result: Result) -> list[dict[str, Any]]:
    """A record for every figure, also those of a set's parts."""
    return [
        {
            "experiment": result["experiment"],
            "space": row["space"],
            "model": row["compose"],
            "data": row["data"],
        }
        | {"part": part, "measure": measure, "value": own[measure]}
        | dict(zip(("low", "high"), ends or (None, None), strict=True))
        | {key: own[key] for key in ("items", "scored")}
        for row in result["rows"]
        for part, own in {"": row, **row.get("groups", {})}.items()
        for measure, ends in own["ci95"].items()
    ]


@styled()
def composition_figure(result: Result) -> Picture:
    """A panel for each phrase set: every method in every space, with its interval."""
    spaces = _phrases(result)
    every = [row for rows in spaces.values() for row in rows]
    methods, sets = (list(dict.fromkeys(row[key] for row in every)) for key in ("compose", "data"))
    figure, axes = panels(len(sets), 3, 3.0, 0.3 * len(methods) + 0.7, sharey=True)
    handles = {}
    for row in every:
        panel, number = axes[sets.index(row["data"])], list(spaces).index(row["space"])
        measure, y = "map" if "map" in row else "spearman_single", methods.index(row["compose"])
        panel.set(title=row["data"], xlabel=_MEASURES[measure])
        height = y + 0.2 * (number - (len(spaces) - 1) / 2)
        if ends := row["ci95"][measure]:
            panel.plot(ends, [height] * 2, color=colour(number), lw=1)
            (handles[row["space"]],) = panel.plot(
                row[measure], height, marker(number), color=colour(number), ms=4
            )
        if measure in row["published"]:
            (handles["published"],) = panel.plot(row["published"][measure], y, "k*", mfc="none", ms=10)
    for panel in axes:
        panel.grid(color="0.92")
    axes[0].set_yticks(range(len(methods)), methods)
    axes[0].set_ylim(len(methods) - 0.4, -0.6)
    names = sorted(handles, key=lambda name: name == "published")
    figure.legend([handles[name] for name in names], names, loc="outside lower center", ncols=5)
    return figure


def _phrases(result: Result) -> dict[str, list[Result]]:
    found: dict[str, list[Result]] = {}
    for row in (each for each in result["rows"] if each["compose"]):
        found.setdefault(row["space"], []).append(row)
    return found


def _grid(title: str, key: str, rows: Sequence[Result], measure: str | None) -> Table:
    """A line for each value of `key`, and a column for each set. Without `measure`, each set's first."""
    lines: dict[str, list[Cell]] = {}
    printed = {row["data"] for row in rows if measure in row.get("published", {})}
    columns = [key.replace("compose", "method")]
    for row in rows:
        line = lines.setdefault(row[key], [row[key]])
        line.append(_cell(row, measure or next(iter(row["ci95"]))))
        if row["data"] in printed:
            line.append(_estimate(row["published"].get(measure), None))
        if len(lines) == 1:
            columns += [row["data"], *[f"{row['data']}, published"] * (row["data"] in printed)]
    return Table(title, columns, list(lines.values()))


def _cell(row: Result, measure: str) -> Cell:
    covered = f"({min(round(100 * row['coverage']), 99)}%)" * (row["coverage"] < 1)
    return _estimate(row[measure], row["ci95"][measure], covered)


def _estimate(value: float | None, ends: Sequence[float] | None, remark: str = "") -> Cell:
    return None if value is None else Estimate(value, ends, 2, remark)


def _settings(settings: Result) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items())
