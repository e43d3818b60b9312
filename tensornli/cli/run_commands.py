"""Commands that question a finished run: `evaluate`, `predict` and `probe`."""

from types import SimpleNamespace

import tensornli
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result, files
from tensornli.cli.tables import by_seed, interval, percent, table, trained_as
from tensornli.data.pairs import as_dataset
from tensornli.data.probes import PROBES
from tensornli.logic.relations import SHORTHAND


def _evaluate(given: SimpleNamespace) -> Result:
    data = as_dataset(files(given.data))
    return tensornli.evaluate(tensornli.load_run(given.run), data)


def _show_evaluate(result: Result) -> str:
    labels = f" with {result['data_labelling']} labels" if result["data_labelling"] else ""
    seen = f", {result['trained_on']:,} of them seen in training" if result["trained_on"] else ""
    scores = by_seed(result["seeds"], {"accuracy": result["accuracy"], "macro-F1": result["macro_f1"]})
    return f"{trained_as(result)}; tested on {result['examples']:,} pairs{labels}{seen}\n\n{scores}"


def _predict(given: SimpleNamespace) -> Result:
    return tensornli.predict(tensornli.load_run(given.run), *given.arguments)


def _show_predict(result: Result) -> str:
    ranked = sorted(result["probabilities"].items(), key=lambda item: -item[1])
    rows = [(_named(label), percent(share), result["per_seed"].count(label)) for label, share in ranked]
    return "\n\n".join(
        [
            f"{result['premise']}  {result['label']}  {result['hypothesis']}",
            table(["label", "mean probability %", "seeds"], rows),
            trained_as(result),
        ]
    )


def _probe(given: SimpleNamespace) -> Result:
    return tensornli.probe(tensornli.load_run(given.run), given.probe)


def _show_probe(result: Result) -> str:
    columns = {"success": result["success"], "FOR+REV": result["entailment"], "control": result["control"]}
    relations = [
        (
            _named(label),
            *(interval(result[key][label], 1) for key in ("mass", "predicted", "control_predicted")),
        )
        for label in result["mass"]
    ]
    return "\n\n".join(
        [
            f"{result['probe']}: {trained_as(result)}\n"
            f"Success is the share of {result['pairs']:,} equivalent pairs predicted <, > or =.\n"
            f"Control is that share of {result['control_pairs']:,} independent pairs.\n"
            f"Seen in training: {result['trained_on']:,} probe pairs, "
            f"{result['control_trained_on']:,} control pairs.",
            by_seed(result["seeds"], columns, 1),
            table(["relation", "softmax mass %", "predicted %", "control predicted %"], relations),
            table(
                ["pattern", "success %"],
                [(name, interval(each, 1)) for name, each in result["patterns"].items()],
            ),
        ]
    )


def _named(label: str) -> str:
    return f"{label} {SHORTHAND.get(label, '')}".strip()


EVALUATE = Command(
    "evaluate",
    "Score every seed of a run on a file of pairs.",
    "tensornli evaluate --run=runs/trntn --data=data/test.tsv",
    _evaluate,
    _show_evaluate,
    [flags.RUN, Flag("data", str, "The pairs; several files go between commas.", hint="FILE", required=True)],
)
PREDICT = Command(
    "predict",
    "Ask a run for the relation between two sentences, plain or bracketed.",
    'tensornli predict --run=runs/trntn "all warthogs not walk" "no warthogs walk"',
    _predict,
    _show_predict,
    [flags.RUN],
    ["PREMISE", "HYPOTHESIS"],
)
PROBE = Command(
    "probe",
    "Test whether a run follows a logical law, against a control.",
    "tensornli probe --run=runs/trntn --probe=de_morgan",
    _probe,
    _show_probe,
    [flags.RUN, Flag("probe", str, f"One of: {', '.join(PROBES)}.", "de_morgan")],
)
