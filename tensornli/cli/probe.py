"""The command `probe`: of a run, a pretrained model or a file of answers, or for export."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import tensornli
from tensornli.cli import command
from tensornli.cli.command import Command, Flag
from tensornli.cli.text import by_seed, interval, named_label, table, trained_as
from tensornli.errors import InputError, plural
from tensornli.tasks.laws import LAWS
from tensornli.trees.examples import RELATIONS

if TYPE_CHECKING:  # These are slow to load.
    from tensornli.analysis.probing import AnyModel
    from tensornli.probes.offline import ExportedProbe
    from tensornli.probes.scores import AnsweredPair, ProbeResult
    from tensornli.stats import Summary

    _Columns = Mapping[str, Mapping[str, Summary | None]]  # Under each heading, a summary for each row.

_TREES_LEGEND = (
    "Success: the share of the probe predicted <, > or =. Control: that share of independent look-alikes.\n"
    "Exact: the share given the sound label. Consistent: that share where a rule's premises were right.\n"
    "Guessing gets 42.9% on success and on the control, and 14.3% on exact."
)
_SHORTCUT_LEGEND = "Shortcut: the best of three baselines that use no logic."
_LINE_WIDTH, _FAILURES_SHOWN = 110, 3


def _probe(given: SimpleNamespace) -> ProbeResult | ExportedProbe:
    models = [f"--{name}" for name in ("run", "pretrained", "predictions") if getattr(given, name)]
    exports = [f"--{name}" for name in ("export", "lm_eval") if getattr(given, name)]
    chosen = exports if exports and models == ["--run"] else [*models, *exports]
    if len(chosen) != 1:
        advice = f"not {' and '.join(chosen)} together" if chosen else f"as in: {PROBE.example}"
        raise InputError(
            f"probe needs --run=DIR, --pretrained, --predictions, --export or --lm_eval, {advice}"
        )
    if (given.id_column or given.filter) and not given.predictions:
        raise InputError("--id_column and --filter are for --predictions")
    return _export(given) if exports else _score(given)


def _load_run(folder: str) -> tensornli.Run:
    from tensornli.runs.devices import configure_jax

    configure_jax()
    return tensornli.load_run(folder)


def _export(given: SimpleNamespace) -> ExportedProbe:
    from tensornli.analysis.probing import as_model
    from tensornli.io.formats import Reading
    from tensornli.probes.offline import write_probe

    subjects = [as_model(_load_run(given.run)).subject] if given.run else []
    out, reading = Path(given.export or given.lm_eval), Reading.of(**command.options(given))
    return write_probe(
        given.probe, out, bool(given.lm_eval), command.sampling(given), reading, given.overwrite, subjects
    )


def _score(given: SimpleNamespace) -> ProbeResult:
    options: dict[str, Any] = command.options(given)
    model: AnyModel
    if given.run:
        model = _load_run(given.run)
    elif given.pretrained:
        model = tensornli.Pretrained(given.pretrained, None, given.label_names or "", not given.quiet)
    else:  # The flags for reading are then those of the predictions, but both files may number their labels.
        model = tensornli.Predictions(
            given.predictions, id_column=given.id_column, filter=given.filter, **options
        )
        options = {"label_names": given.label_names}
    options |= {name: getattr(given, name) for name in (*(x.name for x in command.SAMPLING), "every_pair")}
    return tensornli.probe(model, given.probe, command.oracle(given), **options)


def _show_probe(result: ProbeResult | ExportedProbe) -> str:
    if "path" in result:
        tasks = f". The tasks beside it are {' and '.join(result['tasks'])}." if "tasks" in result else ""
        sanity = plural(result["sanity_pairs"], "sanity item")
        return f"{result['path']}: {_counts(result)}, with {sanity}{tasks}"
    if "by" in result:
        return _show_english(result)
    return _show_all_laws(result["probes"]) if "probes" in result else _show_trees(result)


def _counts(result: ProbeResult | ExportedProbe) -> str:
    return f"{plural(result['pairs'], 'law pair')} and {plural(result['control_pairs'], 'control')}"


def _show_english(result: ProbeResult) -> str:
    from tensornli.studies import law_tables

    heading = f"{trained_as(result)}: {_counts(result)}"
    if seen := result["trained_on"] + result["control_trained_on"]:
        heading += f", without {seen:,} seen in training"
    heading, notes = f"{heading}; {law_tables.sanity_line(result)}", law_tables.notes_on(result)
    if law_tables.is_ladder(result):
        reach = f"Reach, in steps: {law_tables.reach_in_words(result)}"
        opening = [law_tables.rungs_table(result, heading).text(), reach]
    else:
        opening = [law_tables.laws_table(result, heading).text()]
        notes.append(_SHORTCUT_LEGEND)
    parts = law_tables.breakdown_table(result, "In parts")
    failures = map(_show_failure, result["failures"][:_FAILURES_SHOWN])
    legend = textwrap.fill(" ".join([*notes, "E/N/C counts the answers."]), _LINE_WIDTH)
    return "\n\n".join([*opening, *([parts.text()] if parts.rows else ()), *failures, legend])


def _show_failure(failure: AnsweredPair) -> str:
    lines = [
        f"Answered {failure['prediction']}, but it is {failure['label']} ({failure['law']}):",
        f"{failure['premise']}  =>  {failure['hypothesis']}",
        failure["reason"],
    ]
    return "\n  ".join(textwrap.fill(line, _LINE_WIDTH, subsequent_indent="  ") for line in lines)


def _show_trees(result: ProbeResult) -> str:
    seen = "Left out, as seen in training" if result["trained_left_out"] else "Among them, seen in training"
    heading = (
        f"{result['probe']}: {trained_as(result)}\n"
        f"{plural(result['pairs'], 'pair')} and {plural(result['control_pairs'], 'control pair')}. "
        f"{seen}: {result['trained_on']:,} and {result['control_trained_on']:,}."
    )
    measured = {name: summary for name, summary in _tree_metrics(result).items() if summary}
    by_relation: _Columns = {
        "softmax mass %": result["mass"],
        "predicted %": result["predicted"],
        "control predicted %": result["control_predicted"],
    }
    by_pattern: _Columns = {
        "success %": result["patterns"],
        "exact %": result["exact_patterns"],
        "control %": result["control_patterns"],
    }
    relations = [[named_label(label), *_cells(by_relation, label)] for label in result["mass"]]
    patterns = sorted({*result["patterns"], *result["control_patterns"]})
    tables = [
        by_seed(result["seeds"], measured, digits=1),
        table(["relation", *by_relation], relations),
        table(["pattern", *by_pattern], [[name, *_cells(by_pattern, name)] for name in patterns]),
    ]
    return "\n\n".join([heading, *tables, _TREES_LEGEND])


def _cells(columns: _Columns, row: str) -> list[str]:
    return [interval(column.get(row), digits=1) for column in columns.values()]


def _show_all_laws(results: Sequence[ProbeResult]) -> str:
    rows = []
    for result in results:
        metrics = (interval(summary, digits=1) for summary in _tree_metrics(result).values())
        counts = result["answered"].values()
        shares = " ".join(f"{100 * count / sum(counts):.0f}" for count in counts)
        rows.append([result["probe"], f"{result['pairs']:,}", *metrics, shares])
    headings = (f"{name} %" for name in [*_tree_metrics(results[0]), " ".join(RELATIONS)])
    return "\n\n".join([trained_as(results[0]), table(["probe", "pairs", *headings], rows), _TREES_LEGEND])


def _tree_metrics(result: ProbeResult) -> dict[str, Summary | None]:
    """The main metrics of a probe on trees, by the names of their columns."""
    return {
        "success": result["success"],
        "< or >": result["entailment"],
        "=": result["equivalence"],
        "exact": result["exact"],
        "consistent": result["consistency"],
        "control": result["control"],
    }


def _laws(on_trees: bool) -> str:
    return ", ".join(f"{name} ({law.about})" for name, law in LAWS.items() if bool(law.trees) == on_trees)


PROBE = Command(
    "probe",
    "Test whether a model follows a logical law, against a control; or export the test.",
    "tensornli probe --pretrained=facebook/bart-large-mnli --probe=de_morgan",
    _probe,
    _show_probe,
    [
        command.RUN._replace(required=False),
        command.PRETRAINED,
        command.PREDICTIONS,
        *command.ANSWER_COLUMNS,
        Flag(
            "probe",
            str,
            f"{_laws(on_trees=True)}; in English also {_laws(on_trees=False)}; all; "
            "ladder (longer and longer proofs); or a file of pairs.",
            "de_morgan",
        ),
        Flag("export", str, "Write the probe in English, as JSON Lines.", hint="FILE", is_output=True),
        Flag("lm_eval", str, "Write it as a task folder for lm-evaluation-harness.", hint="DIR"),
        *command.SAMPLING,
        Flag("every_pair", bool, "With --json: also give each pair with its answer.", False),
        command.OVERWRITE._replace(help="Replace what --export or --lm_eval already holds."),
        command.QUIET,
        *command.ORACLE,
        *command.READING,
    ],
)
