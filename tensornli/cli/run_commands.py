"""Commands that question a finished run: `evaluate`, `predict` and `probe`."""

from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import tensornli
from tensornli.base.errors import InputError
from tensornli.base.files import write_together
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result, files
from tensornli.cli.terminal_text import by_seed, interval, percent, scores, table, trained_as
from tensornli.logic.relations import SHORTHAND
from tensornli.reporting.table_formats import Table
from tensornli.tasks.probes import PROBES


def _evaluate(given: SimpleNamespace) -> Result:
    options = flags.options(given)
    return tensornli.evaluate(tensornli.load_run(given.run), files(given.data), **options)


def _show_evaluate(result: Result) -> str:
    labels = f" with {result['data_labelling']} labels" if result["data_labelling"] else ""
    seen = f", {result['trained_on']:,} of them seen in training" if result["trained_on"] else ""
    return "\n\n".join(
        [
            f"{trained_as(result)}; tested on {plural(result['examples'], 'example')}{labels}{seen}",
            scores(result),
            f"Always giving this data's commonest label scores {percent(result['commonest_label'])}%.",
        ]
    )


def _predict(given: SimpleNamespace) -> Result:
    options = flags.options(given)
    if bool(given.data) == bool(given.arguments) or (given.out and not given.data):
        raise InputError(
            "predict takes either PREMISE and HYPOTHESIS, or one sentence, or --data=FILE [--out=FILE]"
        )
    run = tensornli.load_run(given.run)
    if not given.data:
        return tensornli.predict(run, *given.arguments, **options)
    rows = tensornli.predict_file(run, files(given.data), **options)
    if not given.out:
        return {"examples": len(rows), "rows": rows}
    write_together({Path(given.out): _as_table(rows, given.out).encode()}, given.overwrite)
    return {"examples": len(rows), "path": given.out}


def _as_table(rows: Sequence[Result], name: str = "") -> str:
    """TSV or, for a file of that name, CSV."""
    if "salient" in rows[0]:  # In place of a whole document.
        rows = [row | {"most salient": row["salient"][0]["sentence"], "sentence": None} for row in rows]
    sides = [side for side in ("premise", "hypothesis", "sentence", "most salient") if rows[0].get(side)]
    header = ["file", "line", "prediction", *(f"p({x})" for x in rows[0]["probabilities"]), "label", *sides]
    cells = [
        [
            x["file"],
            x["line"],
            x["label"],
            *(round(p, 6) for p in x["probabilities"].values()),
            x["gold"] or "-",
        ]
        + [x[side] for side in sides]
        for x in rows
    ]
    return Table("", header, cells).csv("," if name.lower().endswith(".csv") else "\t")


def _show_predict(result: Result) -> str:
    if "examples" in result:
        written = f"{result.get('path')}: {plural(result['examples'], 'row')}"
        return _as_table(result["rows"]).rstrip("\n") if "rows" in result else written
    ranked = sorted(result["probabilities"].items(), key=lambda item: -item[1])
    rows = [(_named(label), percent(share), result["per_seed"].count(label)) for label, share in ranked]
    said = "  ".join(result[key] for key in ("sentence", "premise", "label", "hypothesis") if key in result)
    if "salient" in result:
        best = [(each["number"], f"{each['salience']:.2f}", each["sentence"]) for each in result["salient"]]
        said = f"{result['label']}\n\n{table(['number', 'salience', 'sentence'], best, left=3)}"
    if "built" in result:
        said = "  ".join([result["built"][0], result["label"], *result["built"][1:]])
    return "\n\n".join([said, table(["label", "mean probability %", "seeds"], rows), trained_as(result)])


def _probe(given: SimpleNamespace) -> Result:
    oracle, run = flags.oracle(given), tensornli.load_run(given.run)
    if given.probe == "all":
        from tqdm import tqdm  # Slow to load, for the commands that answer at once.

        return {"probes": [tensornli.probe(run, name) for name in tqdm(PROBES, unit="probe")]}
    return tensornli.probe(run, given.probe, oracle)


_COLUMNS = {
    "success": "success",
    "entailment": "< or >",
    "equivalence": "=",
    "exact": "exact",
    "consistency": "consistent",
    "control": "control",
}
_LEGEND = (
    "Success: the share of the probe predicted <, > or =. Control: that share of independent look-alikes.\n"
    "Exact: the share given the sound label. Consistent: that share where a rule's premises were right."
)


def _show_probe(result: Result) -> str:
    if "probes" in result:
        rows = [
            (each["probe"], f"{each['pairs']:,}", *(interval(each[key], 1) for key in _COLUMNS))
            for each in result["probes"]
        ]
        overview = table(["probe", "pairs", *(f"{name} %" for name in _COLUMNS.values())], rows)
        return "\n\n".join([trained_as(result["probes"][0]), overview, _LEGEND])
    relations = [
        (
            _named(label),
            *(interval(result[key][label], 1) for key in ("mass", "predicted", "control_predicted")),
        )
        for label in result["mass"]
    ]
    keys = ("patterns", "exact_patterns", "control_patterns")
    names = sorted({*result["patterns"], *result["control_patterns"]})
    patterns = [(name, *(interval(result[key].get(name), 1) for key in keys)) for name in names]
    seen = "Left out, as seen in training" if result["trained_left_out"] else "Among them, seen in training"
    return "\n\n".join(
        [
            f"{result['probe']}: {trained_as(result)}\n"
            f"{plural(result['pairs'], 'pair')} and {plural(result['control_pairs'], 'control pair')}. "
            f"{seen}: {result['trained_on']:,} and {result['control_trained_on']:,}.",
            by_seed(result["seeds"], {name: result[key] for key, name in _COLUMNS.items() if result[key]}, 1),
            table(["relation", "softmax mass %", "predicted %", "control predicted %"], relations),
            table(["pattern", "success %", "exact %", "control %"], patterns),
            _LEGEND,
        ]
    )


def _named(label: str) -> str:
    return f"{label} {SHORTHAND.get(label, '')}".strip()


_DATA = Flag("data", str, "The examples; several files go between commas.", hint="FILE")
EVALUATE = Command(
    "evaluate",
    "Score every seed of a run on labelled data.",
    "tensornli evaluate --run=runs/trntn --data=data/test.tsv",
    _evaluate,
    _show_evaluate,
    [flags.RUN, _DATA._replace(required=True), *flags.READING],
)
PREDICT = Command(
    "predict",
    "Ask a run about a pair or a sentence, plain or bracketed, or about each row of a file.",
    'tensornli predict --run=runs/trntn "all warthogs not walk" "no warthogs walk"',
    _predict,
    _show_predict,
    [
        flags.RUN,
        _DATA,
        Flag("out", str, "With --data: a TSV or CSV file, in place of standard output.", hint="FILE"),
        flags.OVERWRITE,
        *flags.READING,
    ],
    ["[PREMISE]", "[HYPOTHESIS]"],
)
PROBE = Command(
    "probe",
    "Test whether a run follows a logical law, against a control.",
    "tensornli probe --run=runs/trntn --probe=de_morgan",
    _probe,
    _show_probe,
    [
        flags.RUN,
        Flag("probe", str, f"{', '.join(PROBES)}, all, or a file of pairs.", "de_morgan"),
        *flags.ORACLE,
    ],
)
