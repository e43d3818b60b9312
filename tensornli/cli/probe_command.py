"""The command `probe`: of a run, a pretrained model or a file of answers, or for export."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypedDict, cast, final

import tensornli
from tensornli.base.errors import InputError
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag
from tensornli.cli.result_text import by_seed, interval, named_label, show_table, trained_as
from tensornli.cli.terminal_text import table
from tensornli.tasks.english.law_table import EVERY_LAW, LAWS
from tensornli.tasks.probes import PROBES

if TYPE_CHECKING:  # These load JAX.
    from tensornli.analysis.probe_results import AnsweredPair, ProbeResult
    from tensornli.tasks.english.export import ExportedProbe
    from tensornli.training.results import Summary

_PROBE_LEGEND = (
    "Success: the share of the probe predicted <, > or =. Control: that share of independent look-alikes.\n"
    "Exact: the share given the sound label. Consistent: that share where a rule's premises were right."
)
_ENGLISH_LEGEND = (
    "Success: law pairs called entailment. Control: neutral look-alikes called so; lower is better. "
    "Both right: a pair and its control. In brackets: the 95% interval. Hypothesis, words and phrases are "
    "baselines that use no logic, where chance is 50."
)
_LINE_WIDTH, _FAILURES_SHOWN = 110, 3


@final
class AllProbes(TypedDict):
    """What `probe --probe=all` gives for a run on the seven relations."""

    probes: list[ProbeResult]


def _probe(given: SimpleNamespace) -> ProbeResult | AllProbes | ExportedProbe:
    models = [f"--{name}" for name in ("run", "pretrained", "predictions") if getattr(given, name)]
    exports = [f"--{name}" for name in ("export", "lm_eval") if getattr(given, name)]
    chosen = exports if exports and models == ["--run"] else [*models, *exports]
    if len(chosen) != 1:
        advice = f"not {' and '.join(chosen)} together" if chosen else f"as in: {PROBE.example}"
        raise InputError(
            f"probe needs --run=DIR, --pretrained, --predictions, --export or --lm_eval, {advice}"
        )
    return _export(given) if exports else _score(given)


def _export(given: SimpleNamespace) -> ExportedProbe:
    from tensornli.data.formats.options import Reading
    from tensornli.tasks.english.export import write_probe

    sampling = flags.sampling(given)
    if given.run:
        from tensornli.analysis.answering.models import sampling_for
        from tensornli.analysis.answering.runs import require_english

        require_english(run := tensornli.load_run(given.run))
        sampling = sampling_for([run], sampling)
    out, reading = Path(given.export or given.lm_eval), Reading.of(**flags.options(given))
    return write_probe(given.probe, out, bool(given.lm_eval), sampling, reading, given.overwrite)


def _score(given: SimpleNamespace) -> ProbeResult | AllProbes:
    from tensornli.analysis.answering.runs import takes_english

    options: dict[str, Any] = flags.options(given)
    model: Any
    if given.run:
        model = tensornli.load_run(given.run)
    elif given.pretrained:
        model = tensornli.Pretrained(given.pretrained, None, options.pop("label_names", ""), not given.quiet)
    else:  # The flags for reading are then those of the predictions.
        model, options = tensornli.Predictions(given.predictions, **options), {}
    sampling = flags.sampling(given)
    options |= {"seed": given.seed, "max_pairs": given.max_pairs, "vocabulary": given.vocabulary}
    options["every_pair"] = given.every_pair
    if not given.run or takes_english(model.labels):
        return tensornli.probe(model, given.probe, lexicon=sampling.lexicon, **options)
    if given.probe == EVERY_LAW:
        from tqdm import tqdm  # Slow to load, for the commands that answer at once.

        names = tqdm(PROBES, unit="probe", disable=given.quiet)
        return AllProbes(probes=[tensornli.probe(model, name, **options) for name in names])
    return tensornli.probe(model, given.probe, flags.oracle(given), **options)


def _show_probe(result: ProbeResult | AllProbes | ExportedProbe) -> str:
    if "path" in result:
        return _show_export(result)
    if "by" in result:
        return _show_english(cast("ProbeResult", result))
    if "probes" in result:
        return _show_all_probes(result["probes"])
    return _show_trees(result)


def _show_export(result: ExportedProbe) -> str:
    tasks = f". The tasks beside it are {' and '.join(result['tasks'])}." if "tasks" in result else ""
    return f"{result['path']}: {_counts(result)}{tasks}"


def _counts(result: ProbeResult | ExportedProbe) -> str:
    return f"{plural(result['pairs'], 'law pair')} and {plural(result['control_pairs'], 'control')}"


def _show_english(result: ProbeResult) -> str:
    from tensornli.reporting.law_grid_items import breakdown_table, laws_table

    heading = f"{trained_as(result)}: {_counts(result)}"
    if seen := result["trained_on"] + result["control_trained_on"]:
        heading += f", without {seen:,} seen in training"
    if result["unanswered"]:
        heading += f"; no label in {plural(result['unanswered'], 'answer')}"
    fields = ("depth", "vocabulary") if "probes" in result else ("pattern", "depth", "vocabulary")
    tables = [replace(laws_table(result), title=heading), breakdown_table(result, fields, "In parts")]
    failures = map(_show_failure, result["failures"][:_FAILURES_SHOWN])
    legend = textwrap.fill(_ENGLISH_LEGEND, _LINE_WIDTH)
    return "\n\n".join([*(show_table(each) for each in tables if each.rows), *failures, legend])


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
    measured = {name: summary for name, summary in _probe_columns(result).items() if summary}
    seeds = by_seed(result["seeds"], measured, digits=1)
    return "\n\n".join([heading, seeds, _relations_table(result), _patterns_table(result), _PROBE_LEGEND])


def _show_all_probes(results: Sequence[ProbeResult]) -> str:
    header = ["probe", "pairs", *(f"{name} %" for name in _probe_columns(results[0]))]
    rows = [
        [result["probe"], f"{result['pairs']:,}", *_intervals(*_probe_columns(result).values())]
        for result in results
    ]
    return "\n\n".join([trained_as(results[0]), table(header, rows), _PROBE_LEGEND])


def _probe_columns(result: ProbeResult) -> dict[str, Summary | None]:
    """Gives a probe's main figures, by the names of their columns."""
    return {
        "success": result["success"],
        "< or >": result["entailment"],
        "=": result["equivalence"],
        "exact": result["exact"],
        "consistent": result["consistency"],
        "control": result["control"],
    }


def _relations_table(result: ProbeResult) -> str:
    mass, predicted, control = result["mass"], result["predicted"], result["control_predicted"]
    rows = [
        [named_label(label), *_intervals(mass[label], predicted[label], control[label])] for label in mass
    ]
    return table(["relation", "softmax mass %", "predicted %", "control predicted %"], rows)


def _patterns_table(result: ProbeResult) -> str:
    success, exact, control = result["patterns"], result["exact_patterns"], result["control_patterns"]
    rows = [
        [name, *_intervals(success.get(name), exact.get(name), control.get(name))]
        for name in sorted({*success, *control})
    ]
    return table(["pattern", "success %", "exact %", "control %"], rows)


def _intervals(*summaries: Summary | None) -> list[str]:
    return [interval(summary, digits=1) for summary in summaries]


PROBE = Command(
    "probe",
    "Test whether a model follows a logical law, against a control; or export the test.",
    "tensornli probe --pretrained=facebook/bart-large-mnli --probe=de_morgan",
    _probe,
    _show_probe,
    [
        flags.RUN._replace(required=False),
        flags.PRETRAINED,
        flags.PREDICTIONS,
        Flag(
            "probe",
            str,
            f"{', '.join(PROBES)}; in English also {', '.join(x for x in LAWS if x not in PROBES)}; "
            "all; or a file of pairs.",
            "de_morgan",
        ),
        Flag("export", str, "Write the probe in English, as JSON Lines.", hint="FILE", is_output=True),
        Flag("lm_eval", str, "Write it as a task folder for lm-evaluation-harness.", hint="DIR"),
        *flags.SAMPLING,
        Flag("every_pair", bool, "With --json: also give each pair with its answer.", False),
        flags.OVERWRITE._replace(help="Replace what --export or --lm_eval already holds."),
        flags.QUIET,
        *flags.ORACLE,
        *flags.READING,
    ],
)
