"""What a report is about. A single run is described as an experiment of one row."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tensornli.analysis.measure_names import gather, summaries
from tensornli.analysis.probing import probe
from tensornli.analysis.seed_records import add_summaries, measure
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import PathLike
from tensornli.data.examples import GIVEN
from tensornli.reporting.experiment_file import experiments_in, read_experiment
from tensornli.reporting.result_tables import per_seed
from tensornli.tasks.probes import PROBES
from tensornli.tasks.quantifier_sentences import is_compquant
from tensornli.training.folder import MANIFEST
from tensornli.training.run import Run, load_run

if TYPE_CHECKING:
    import pandas

_SCORES = ("accuracy", "macro_f1", "valid_accuracy", "learning/epochs", "seconds")
_PLOTTED = ("accuracy", "de_morgan/success", "de_morgan/control")


@dataclass(frozen=True)
class Subject:
    """An experiment's result, and the folder from which it names its runs."""

    folder: Path
    result: dict[str, Any]
    alone: Run | None = None

    @cached_property
    def seeds(self) -> dict[str, list[tuple[Run, int]]]:
        """For each row that has any, the runs and seeds that did not diverge."""
        places = {run["folder"] for row in self.result["rows"] for run in row["runs"]}
        runs = {place: self.alone or load_run((self.folder / place).resolve()) for place in places}
        found = {
            row["name"]: [
                (runs[each["folder"]], each["seed"]) for each in row["runs"] if not each["diverged"]
            ]
            for row in self.result["rows"]
        }
        return {name: each for name, each in found.items() if each}


def subjects_of(source: Run | PathLike) -> list[Subject]:
    """A run, an experiment, or every experiment in a folder."""
    if isinstance(source, Run):
        return [Subject(source.folder, _describe(source), source)]
    folder = Path(source)
    if not (folder / MANIFEST).exists() and (found := experiments_in(folder)):
        return [Subject(each, read_experiment(each)) for each in found]
    return subjects_of(load_run(folder))


@explains_wrong_arguments
def to_frame(source: Run | PathLike) -> pandas.DataFrame:
    """A line for each seed of a run, an experiment or a folder of them, and a column for each figure."""
    try:
        import pandas
    except ImportError:
        raise InputError("to_frame needs pandas: pip install pandas") from None
    return pandas.DataFrame([record for each in subjects_of(source) for record in per_seed(each.result)])


def _describe(run: Run) -> dict[str, Any]:
    records, config, results = measure(run), run.config, run.results()
    for name in PROBES if run.diverged != run.seeds and run.arity == 2 else ():
        with suppress(InputError):  # The run lacks the probe's words or labels.
            found = probe(run, name)
            add_summaries(
                records, {"probes": {name: {key: found[key] for key in ("success", "exact", "control")}}}
            )
    name = f"{config.word_dim}/{config.compare_dim} {config.model}"
    row = {"name": name, "model": config.model, "recipe": config.recipe, "labelling": run.labelling}
    row_facts = {
        "compquant": is_compquant(run.vocabulary.words),
        "parameters": run.parameters,
        "published": {},
        "baselines": results.get("baselines", {}),
    }
    runs = [{"fold": "", "seed": seed, "folder": ".", "diverged": seed in run.diverged} for seed in run.seeds]
    figures = gather(list(records.values()))
    paths = dict(summaries(figures))
    return {
        "experiment": run.folder.resolve().name,
        "title": f"A {name}" + (f", trained on {run.labelling} labels" if run.labelling else ""),
        "source": "",
        "command": results.get("command", ""),
        "notes": [
            f"{part}: {each['name']}, {each['pairs']:,} examples, SHA-256 {each['sha256'][:12]}"
            for part, each in run.data.items()
        ]
        + [f"The sentences had no parse, and got {run.trees} trees."] * (run.trees != GIVEN)
        + [
            f"{part}: word vectors cover {each['types']:.1%} of words and {each['tokens']:.1%} of the text"
            for part, each in (run.pretrained or {}).get("coverage", {}).items()
        ],
        "tables": {"Scores": [path for path in _SCORES if path in paths]},
        "plotted": [path for path in _PLOTTED if path in paths] or ["valid_accuracy"],
        "axis": "",
        "rows": [row | row_facts | {"runs": runs} | figures],
    }
