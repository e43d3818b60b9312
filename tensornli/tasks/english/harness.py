"""A probe as a task folder for lm-evaluation-harness, and the answers in the samples that it logs."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from scipy import special

from tensornli.base.errors import InputError
from tensornli.data.inference_labels import THREE_WAY
from tensornli.data.tables.columns import position
from tensornli.data.tables.table import Table
from tensornli.tasks.english.files import format_probe
from tensornli.tasks.english.probe import EnglishProbe

PROBE_FILE = "probe.jsonl"

# Of three prompts, flan-t5-base did best with this one on 45 pairs of SICK's trial set.
_QUESTION = (
    "Premise: {{premise}}\nHypothesis: {{hypothesis}}\nIs the relation entailment, neutral or contradiction?"
)
# The first needs a model's probabilities. The second needs only its text, which is all that most APIs give.
TASKS: dict[str, dict[str, Any]] = {
    "tensornli_choice": {
        "output_type": "multiple_choice",
        "doc_to_text": f"{_QUESTION}\nAnswer:",
        "doc_to_choice": list(THREE_WAY),
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    },
    "tensornli_generate": {
        "output_type": "generate_until",
        "doc_to_text": f"{_QUESTION} Reply with one word.\nAnswer:",
        "generation_kwargs": {"until": ["\n\n"], "max_gen_toks": 16, "do_sample": False},
        "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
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


def task_files(probe: EnglishProbe) -> dict[str, bytes]:
    """Gives each file of the folder, by its name."""
    files = {PROBE_FILE: format_probe(probe), "tensornli_pairs.py": _LOADER.encode()}
    for name, settings in TASKS.items():
        every = {"task": name, "test_split": "test", "doc_to_target": "label", **settings}
        lines = [f"{key}: {json.dumps(value)}\n" for key, value in every.items()]  # JSON is YAML too.
        files[f"{name}.yaml"] = "".join([*lines, "custom_dataset: !function tensornli_pairs.load\n"]).encode()
    return files


def is_sample_log(table: Table) -> bool:
    """Says whether a table is what `lm_eval --log_samples` wrote."""
    return {"doc", "arguments", "filtered_resps"} <= set(table.headings)


def logged_answers(table: Table) -> Iterator[tuple[str, str | dict[str, float]]]:
    """Yields each sample's id, with the text that the model wrote or its probability for each choice."""
    columns = (table.cells(position(table, name)) for name in ("doc", "arguments", "filtered_resps"))
    samples: Iterator[tuple[Any, ...]] = zip(table.lines, *columns, strict=True)
    for line, pair, requests, responses in samples:
        try:
            if isinstance(responses[0], str):
                yield str(pair["id"]), responses[0]
            else:
                choices = [request["arg_1"].strip() for request in requests.values()]
                shares = special.softmax([float(likelihood) for likelihood, _ in responses])
                yield str(pair["id"]), dict(zip(choices, shares.tolist(), strict=True))
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{table.name}:{line}: is no sample of {' or '.join(TASKS)}") from None
