"""What goes on the page: for each heading, its tables and figures."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from tensornli.analysis.learning_curves import curves
from tensornli.analysis.measure_names import measure_at, summaries
from tensornli.reporting import result_plots
from tensornli.reporting.composition_chapter import composition_figure, composition_tables, is_composition
from tensornli.reporting.geometry_plots import CAPTIONS, picture
from tensornli.reporting.result_tables import each_run, estimate, experiment_tables, worst_errors
from tensornli.reporting.run_chapter import Subject
from tensornli.reporting.style import Picture
from tensornli.reporting.table_formats import Table


@dataclass(frozen=True)
class Plate:
    """A figure with its words. `title` also names its files."""

    title: str
    caption: str
    figure: Picture


Item = Table | Plate


def sections(subject: Subject) -> dict[str, list[Item]]:
    """Those that have something to show."""
    if is_composition(result := subject.result):
        caption = "Each method in each space, with its 95% bootstrap interval."
        return {
            "Results": [Plate("Phrases", caption, composition_figure(result)), *composition_tables(result)]
        }
    every = {
        "Results": _results(subject),
        "Learning": _learning(subject),
        "Probes": _probes(subject),
        "Geometry": _geometry(subject),
        "Errors": _errors(subject),
        "Details": _details(subject),
    }
    return {heading: items for heading, found in every.items() if (items := list(found))}


def _results(subject: Subject) -> Iterator[Item]:
    result = subject.result
    yield from experiment_tables(result)
    if any("by_size" in row for row in result["rows"]):
        yield Plate(
            "By size", "The last size stands for it and all larger.", result_plots.by_size(result["rows"])
        )
    yield Plate("Seeds", "Each dot is one run.", result_plots.dots(result["rows"], result["plotted"]))
    if axis := result["axis"]:
        yield Plate(
            "Sweep", "Lines join the means.", result_plots.sweep(result["rows"], result["plotted"], axis)
        )


def _learning(subject: Subject) -> Iterator[Item]:
    if found := {name: [curves(*each) for each in seeds] for name, seeds in subject.seeds.items()}:
        yield Plate("Learning curves", "A line for each run, up to twenty.", result_plots.learning(found))
        yield Plate("Losses", "The median over runs, without the penalty.", result_plots.losses(found))


def _probes(subject: Subject) -> Iterator[Item]:
    keys = ("success", "exact", "control")
    if probes := subject.result["rows"][0].get("probes"):
        rows = [(name, *(estimate(own.get(key), key) for key in keys)) for name, own in probes.items()]
        yield Table("Every probe", ("probe", *(f"{key} %" for key in keys)), rows)
    if probed := [row for row in subject.result["rows"] if "de_morgan" in row]:
        labels = list(probed[0]["de_morgan"]["predicted"])
        rows = [
            (row["name"], *(estimate(row["de_morgan"]["predicted"][x], "") for x in labels)) for row in probed
        ]
        yield Table("Answers to the De Morgan pairs", ("model", *(f"{label} %" for label in labels)), rows)


def _geometry(subject: Subject) -> Iterator[Item]:
    pictured = subject.result.get("pictured") or subject.seeds
    for row in (each for each in subject.result["rows"] if "geometry" in each and each["name"] in pictured):
        if subject.alone:
            found = summaries({part: row[part] for part in ("geometry", "negation") if part in row})
            rows = [(measure_at(path).label, estimate(summary, path)) for path, summary in found]
            yield Table("Over all seeds", ("figure", "mean [95%]"), rows)
        run, seed = subject.seeds[row["name"]][0]
        for name, caption in CAPTIONS.items():
            if name != "slice" or "negation" in row:
                yield Plate(f"{row['name']}: {name}", f"Seed {seed}. {caption}", picture(run, name, seed))


def _errors(subject: Subject) -> Iterator[Item]:
    counts, worst = {}, []
    for name, seeds in subject.seeds.items():
        results: Mapping[Any, Any] = {run.folder: run.results() for run, _ in seeds}
        if all("confusion" in each for each in results.values()):
            tables = [
                results[run.folder]["confusion"]["per_seed"][run.seeds.index(seed)] for run, seed in seeds
            ]
            first = seeds[0][0]
            counts[name] = (first.labels, np.sum(tables, axis=0))
            worst.append(worst_errors(f"{name}: worst errors", results[first.folder]))
    if counts:
        yield Plate("Confusions", "Test answers, added up over the runs.", result_plots.confusions(counts))
    yield from (table for table in worst if table.rows)


def _details(subject: Subject) -> Iterator[Item]:
    yield each_run(subject.result, subject.result["plotted"])
    if run := subject.alone:
        yield Table("Settings", ("setting", "value"), [(k, str(v)) for k, v in asdict(run.config).items()], 2)
        words = run.vocabulary.words
        yield Table("Vocabulary", ("the first words", "in all"), [(" ".join(words[:60]), len(words))])
