"""The commands that question a finished run: `evaluate`, `predict` and `intervene`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, NotRequired, TypedDict, final

import tensornli
from tensornli.cli import command
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.text import interval, named_label, percent, scores, table, trained_as
from tensornli.errors import InputError, plural
from tensornli.io.writing import reserving, write_outputs
from tensornli.studies.tables import Cell, Table

if TYPE_CHECKING:
    from tensornli.analysis.interventions import InterventionResult
    from tensornli.analysis.prediction import Prediction, RowPrediction
    from tensornli.runs.evaluation import Evaluation


@final
class PredictedRows(TypedDict):
    """The result of `predict --data`: the rows or, with `--out`, the file that holds them."""

    examples: int
    rows: NotRequired[list[RowPrediction]]
    path: NotRequired[str]


def _evaluate(given: SimpleNamespace) -> Evaluation:
    options = command.options(given)
    return tensornli.evaluate(tensornli.load_run(given.run), files(given.data), **options)


def _show_evaluate(result: Evaluation) -> str:
    tested = f"tested on {plural(result['examples'], 'example')}"
    if result["data_labelling"]:
        tested += f" with {result['data_labelling']} labels"
    if result["trained_on"]:
        tested += f", {result['trained_on']:,} of them seen in training"
    baseline = f"Always giving this data's commonest label scores {percent(result['commonest_label'])}%."
    return "\n\n".join([f"{trained_as(result)}; {tested}", scores(result), baseline])


def _predict(given: SimpleNamespace) -> Prediction | PredictedRows:
    options = command.options(given)
    if bool(given.data) == bool(given.arguments) or (given.out and not given.data):
        raise InputError(
            "predict takes either PREMISE and HYPOTHESIS, or one sentence, or --data=FILE [--out=FILE]"
        )
    run = tensornli.load_run(given.run)
    if not given.data:
        return tensornli.predict(run, *given.arguments, **options)
    if not given.out:
        rows = tensornli.predict_file(run, files(given.data), **options)
        return PredictedRows(examples=len(rows), rows=rows)
    delimiter = "," if given.out.lower().endswith(".csv") else "\t"
    with reserving(given.out):
        rows = tensornli.predict_file(run, files(given.data), **options)
        write_outputs({Path(given.out): _rows_table(rows).csv(delimiter).encode()}, given.overwrite)
    return PredictedRows(examples=len(rows), path=given.out)


def _show_predict(result: Prediction | PredictedRows) -> str:
    if "examples" in result:
        if "rows" in result:
            return _rows_table(result["rows"]).csv("\t").rstrip("\n")
        return f"{result['path']}: {plural(result['examples'], 'row')}"
    ranked = sorted(result["probabilities"].items(), key=lambda item: -item[1])
    rows = [(named_label(label), percent(share), result["per_seed"].count(label)) for label, share in ranked]
    probabilities = table(["label", "mean probability %", "seeds"], rows)
    return "\n\n".join([_show_answer(result), probabilities, trained_as(result)])


def _show_answer(result: Prediction) -> str:
    """Writes the label with its sentence or pair or, for a document, with the salient sentences."""
    if "salient" in result:
        rows = [(each["number"], f"{each['salience']:.2f}", each["sentence"]) for each in result["salient"]]
        return f"{result['label']}\n\n{table(['number', 'salience', 'sentence'], rows, left=3)}"
    if "built" in result:
        first, *others = result["built"]
        return "  ".join([first, result["label"], *others])
    if "sentence" in result:
        return f"{result['sentence']}  {result['label']}"
    return f"{result['premise']}  {result['label']}  {result['hypothesis']}"


def _rows_table(rows: Sequence[RowPrediction]) -> Table:
    records = [_row_cells(row) for row in rows]
    return Table("", header=list(records[0]), rows=[list(record.values()) for record in records])


def _row_cells(row: RowPrediction) -> dict[str, Cell]:
    """One row of `predict --data`, by the names of its columns."""
    cells: dict[str, Cell] = {"file": row["file"], "line": row["line"], "prediction": row["label"]}
    cells |= {f"p({label})": round(share, 6) for label, share in row["probabilities"].items()}
    cells["label"] = row["gold"] or "-"
    if "salient" in row:  # In place of a whole document.
        return cells | {"most salient": row["salient"][0]["sentence"]}
    if "sentence" in row:
        return cells | {"sentence": row["sentence"]}
    return cells | {"premise": row["premise"], "hypothesis": row["hypothesis"]}


_LEGEND = """\
Accuracy: how often the network gives the oracle's answer, after a subspace of this size is swapped in
from another sentence. Control: the same search in an untrained network. Whole node: swapping all of
the vector. Ceiling: the network's accuracy on the changed sentence itself."""


def _intervene(given: SimpleNamespace) -> InterventionResult:
    return tensornli.intervene(tensornli.load_run(given.run), given.variables, progress=not given.quiet)


def _show_intervene(result: InterventionResult) -> str:
    rows = [
        (
            name,
            interval(each["accuracy"], digits=1),
            interval(each["control"], digits=1),
            f"{each['size']['mean']:.1f} of {each['dimensions']}",
            percent(each["whole_node"]["mean"], digits=1),
            percent(each["ceiling"]["mean"], digits=1),
        )
        for name, each in result["variables"].items()
    ]
    header = ("variable", "accuracy %", "control %", "size", "whole node %", "ceiling %")
    return "\n\n".join([trained_as(result), table(header, rows), _LEGEND])


_DATA = Flag("data", str, "The examples; several files go between commas.", hint="FILE")
_OUT = Flag("out", str, "With --data: a TSV or CSV file, in place of standard output.", hint="FILE")
_VARIABLES = "Some of determiner, verb_negation, quantifier, inner_parity and outer_parity. Default: all."

EVALUATE = Command(
    "evaluate",
    "Score every seed of a run on labelled data.",
    "tensornli evaluate --run=runs/trntn --data=data/test.tsv",
    _evaluate,
    _show_evaluate,
    [command.RUN, _DATA._replace(required=True), *command.READING],
)
PREDICT = Command(
    "predict",
    "Ask a run about a pair or a sentence, plain or bracketed, or about each row of a file.",
    'tensornli predict --run=runs/trntn "all warthogs not walk" "no warthogs walk"',
    _predict,
    _show_predict,
    [command.RUN, _DATA, _OUT._replace(is_output=True), command.OVERWRITE, *command.READING],
    ["[PREMISE]", "[HYPOTHESIS]"],
)
INTERVENE = Command(
    "intervene",
    "Find which variables of the logic a run's sentence vectors hold, by swapping subspaces.",
    "tensornli intervene --run=runs/trntn",
    _intervene,
    _show_intervene,
    [command.RUN, Flag("variables", str, _VARIABLES, hint="NAMES"), command.QUIET],
)
