"""Commands that question a finished run: `evaluate`, `predict` and `probe`."""

from types import SimpleNamespace

import tensornli
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result, files
from tensornli.cli.tables import by_seed, counted, interval, percent, scores, table, trained_as
from tensornli.data.pairs import as_dataset
from tensornli.data.probes import PROBES
from tensornli.logic.relations import SHORTHAND


def _evaluate(given: SimpleNamespace) -> Result:
    data = as_dataset(files(given.data))
    return tensornli.evaluate(tensornli.load_run(given.run), data)


def _show_evaluate(result: Result) -> str:
    labels = f" with {result['data_labelling']} labels" if result["data_labelling"] else ""
    seen = f", {result['trained_on']:,} of them seen in training" if result["trained_on"] else ""
    pairs = counted(result["examples"], "pair")
    return f"{trained_as(result)}; tested on {pairs}{labels}{seen}\n\n{scores(result)}"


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
            f"{counted(result['pairs'], 'pair')} and {counted(result['control_pairs'], 'control pair')}. "
            f"{seen}: {result['trained_on']:,} and {result['control_trained_on']:,}.",
            by_seed(result["seeds"], {name: result[key] for key, name in _COLUMNS.items() if result[key]}, 1),
            table(["relation", "softmax mass %", "predicted %", "control predicted %"], relations),
            table(["pattern", "success %", "exact %", "control %"], patterns),
            _LEGEND,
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
    [
        flags.RUN,
        Flag("probe", str, f"{', '.join(PROBES)}, all, or a file of pairs.", "de_morgan"),
        *flags.ORACLE,
    ],
)
