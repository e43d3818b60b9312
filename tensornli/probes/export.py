"""Writing a probe in English for a model that runs elsewhere: JSON Lines, or lm-evaluation-harness tasks."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NotRequired, TypedDict, final

from tensornli.errors import InputError
from tensornli.io.formats import Reading
from tensornli.io.text import PathLike
from tensornli.io.writing import protecting, reserving, write_outputs
from tensornli.logic.lexicon import Lexicon
from tensornli.probes.baselines import ProbeBaselines, probe_baselines
from tensornli.probes.drawing import Sampling
from tensornli.probes.lookup import Subject, find_probe
from tensornli.probes.probe import CONTROL, LAW, SANITY

_PROBE_FILE = "probe.jsonl"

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
HARNESS_TASKS: dict[str, dict[str, Any]] = {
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
        # No metric of the harness reads an answer as `probe` does, and a wrong score is worse than none.
        "metric_list": [{"metric": "bypass", "aggregation": "bypass", "higher_is_better": True}],
    },
}
_LOADER = f'''"""Finds the pairs beside this file, so that the folder can be moved."""

import json
from pathlib import Path

import datasets


def load(**_):
    lines = Path(__file__).with_name("{_PROBE_FILE}").read_bytes().splitlines()
    return {{"test": datasets.Dataset.from_list([json.loads(line) for line in lines])}}
'''


@final
class ExportedProbe(TypedDict):
    """What `export_probe` wrote.

    Attributes:
        path: The file of pairs.
        pairs: How many law pairs it has.
        baselines: For each law, how well its pairs can be told from the controls without logic.
        tasks: The names of the tasks in a folder for lm-evaluation-harness.
    """

    path: str
    pairs: int
    control_pairs: int
    sanity_pairs: int
    baselines: dict[str, ProbeBaselines]
    tasks: NotRequired[list[str]]


def export_probe(
    name: PathLike,
    out: PathLike,
    *,
    lm_eval: bool = False,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
    overwrite: bool = False,
) -> ExportedProbe:
    """Writes a probe in English, with proved labels, as JSON Lines.

    Args:
        name: A probe's name, `all`, or a file of pairs in English.
        out: The file, whose name ends in `.jsonl`, or with `lm_eval` the folder.
        lm_eval: Whether to write a task folder for lm-evaluation-harness around the file.
        seed: Chooses the sample.
        max_pairs: How many pairs, besides the sanity items. By default, 96 for each law.
        vocabulary: `ordinary`, `nonsense` or `implausible`. By default, all three.
        lexicon: Your own words, or their file.
        overwrite: Whether to replace a file with other content.

    Returns:
        The `path` of the pairs, their numbers, and the baselines.
    """
    sampling = Sampling.of(seed, max_pairs, vocabulary, lexicon)
    with protecting([lexicon] if isinstance(lexicon, str | os.PathLike) else []):
        return write_probe(name, Path(out), lm_eval, sampling, Reading(), overwrite)


def write_probe(
    name: PathLike,
    out: Path,
    lm_eval: bool,
    sampling: Sampling,
    reading: Reading,
    overwrite: bool,
    subjects: Sequence[Subject] = (),
) -> ExportedProbe:
    """Does what `export_probe` does, in words that `subjects` know."""
    path = out / _PROBE_FILE if lm_eval else out
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: a probe is written as JSON Lines, so its name must end in .jsonl")
    with protecting([name] if isinstance(name, str | os.PathLike) else []), reserving(path):
        probe = find_probe(name, [Subject(str(out)), *subjects], sampling, reading)
        lines = (json.dumps(pair._asdict(), ensure_ascii=False) + "\n" for pair in probe.pairs)
        texts = {path.name: "".join(lines)} | (_harness_files() if lm_eval else {})
        write_outputs({path.with_name(each): text.encode() for each, text in texts.items()}, overwrite)
    result = ExportedProbe(
        path=str(path),
        pairs=len(probe.of_kind(LAW)),
        control_pairs=len(probe.of_kind(CONTROL)),
        sanity_pairs=len(probe.of_kind(SANITY)),
        baselines={law: probe_baselines(tuple(x for x in probe.pairs if x.law == law)) for law in probe.laws},
    )
    if lm_eval:
        result["tasks"] = list(HARNESS_TASKS)
    return result


def _harness_files() -> dict[str, str]:
    files = {"tensornli_pairs.py": _LOADER}
    for name, settings in HARNESS_TASKS.items():
        every = {"task": name, "test_split": "test", **settings}
        lines = [f"{key}: {json.dumps(value)}\n" for key, value in every.items()]  # JSON is YAML too.
        files[f"{name}.yaml"] = "".join([*lines, "custom_dataset: !function tensornli_pairs.load\n"])
    return files
