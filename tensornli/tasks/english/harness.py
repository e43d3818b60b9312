"""A probe as a task folder for lm-evaluation-harness, and the answers in the samples that it logs."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from scipy import special

from tensornli.base.errors import InputError, excerpt
from tensornli.data.inference_labels import THREE_WAY
from tensornli.data.tables.columns import position
from tensornli.data.tables.records import column_among
from tensornli.data.tables.table import Table
from tensornli.tasks.probe_files import format_probe
from tensornli.tasks.probes import Probe

PROBE_FILE = "probe.jsonl"

# Of three prompts, flan-t5-base did best with this one for choosing, on 90 pairs of SICK's trial set.
_PAIR = (
    "Take the premise as true, and ignore what is true of the real world.\n\n"
    "Premise: {{premise}}\nHypothesis: {{hypothesis}}\n\n"
)
# The harness compares summed log-likelihoods, so with names as the choices the shortest would be favoured.
_CHOOSE = """Does the premise entail the hypothesis?
A. Yes, it must be true (entailment)
B. It is not possible to tell (neutral)
C. No, it must be false (contradiction)
Reply with one letter.
Answer:"""
_WRITE = (
    "The label is entailment if the hypothesis must be true, contradiction if it must be false, and neutral "
    'if it may be either. You may reason first. End with "Final answer:" and the label.'
)
# The first needs a model's probabilities. The second needs only its text, which is all that most APIs give.
TASKS: dict[str, dict[str, Any]] = {
    "tensornli_choice": {
        "output_type": "multiple_choice",
        "doc_to_text": _PAIR + _CHOOSE,
        "doc_to_choice": ["A", "B", "C"],
        "doc_to_target": "{{ {'entailment': 0, 'contradiction': 2}.get(label, 1) }}",
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    },
    "tensornli_generate": {
        "output_type": "generate_until",
        "doc_to_text": _PAIR + _WRITE,
        "doc_to_target": "label",
        # Without `until` it would stop at a blank line. The tokens leave room for the prompt in the 2,048
        # that the harness allows by default.
        "generation_kwargs": {"until": ["<|endoftext|>"], "max_gen_toks": 1024, "do_sample": False},
        # No metric of the harness reads an answer as `probe` does, and a wrong figure is worse than none.
        "metric_list": [{"metric": "bypass", "aggregation": "bypass", "higher_is_better": True}],
    },
}
_LOADER = f'''"""Finds the pairs beside this file, so that the folder can be moved."""

import json
from pathlib import Path

import datasets


def load(**_):
    lines = Path(__file__).with_name("{PROBE_FILE}").read_bytes().splitlines()
    return {{"test": datasets.Dataset.from_list([json.loads(line) for line in lines])}}
'''


def task_files(probe: Probe) -> dict[str, bytes]:
    """Gives each file of the folder, by its name."""
    files = {PROBE_FILE: format_probe(probe), "tensornli_pairs.py": _LOADER.encode()}
    for name, settings in TASKS.items():
        every = {"task": name, "test_split": "test", **settings}
        lines = [f"{key}: {json.dumps(value)}\n" for key, value in every.items()]  # JSON is YAML too.
        files[f"{name}.yaml"] = "".join([*lines, "custom_dataset: !function tensornli_pairs.load\n"]).encode()
    return files


def is_sample_log(table: Table) -> bool:
    """Says whether a table is what `lm_eval --log_samples` wrote."""
    return {"doc", "arguments", "filtered_resps"} <= set(table.headings)


def logged_answers(table: Table, chosen: str) -> Iterator[tuple[int, str, str | dict[str, float]]]:
    """Yields each sample's line and id, with the model's text or its probability for each choice.

    The harness logs a sample once for each of its task's filters. Of several, one must be `chosen`.
    """
    column = column_among(table, ["filter"])
    filters = ["none"] * len(table.lines) if column is None else table.texts(column)
    names = list(dict.fromkeys(filters))
    if (chosen and chosen not in names) or (names[1:] and not chosen):
        raise InputError(
            f"{table.name}: has the answers under the filters {', '.join(map(excerpt, names))}; "
            "choose one with --filter=NAME"
        )
    columns = (table.cells(position(table, name)) for name in ("doc", "arguments", "filtered_resps"))
    samples: Iterator[tuple[Any, ...]] = zip(table.lines, filters, *columns, strict=True)
    for line, name, pair, requests, responses in samples:
        if chosen and name != chosen:
            continue
        try:
            if isinstance(responses[0], str | None):
                yield line, str(pair["id"]), responses[0] or ""
            else:
                choices = [_choice(request) for request in requests.values()]
                shares = special.softmax([float(likelihood) for likelihood, _ in responses])
                yield line, str(pair["id"]), dict(zip(choices, shares.tolist(), strict=True))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{table.name}:{line}: is no sample of {' or '.join(TASKS)}") from None


def _choice(request: dict[str, str]) -> str:
    """A letter means the label that its line of the prompt names, since a user may have reordered those."""
    choice = request["arg_1"].strip()
    named = re.findall(rf"(?m)^{re.escape(choice)}\. .*\(({'|'.join(THREE_WAY)})\)$", request["arg_0"])
    return named[-1] if named else choice
