"""Writing a probe in English, for a model that runs elsewhere."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, TypedDict, final

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import PathLike
from tensornli.base.outputs import protecting, reserving, write_outputs
from tensornli.data.formats.options import Reading
from tensornli.logic.lexicon import Lexicon
from tensornli.tasks.english import harness
from tensornli.tasks.english.baselines import ProbeBaselines, probe_baselines
from tensornli.tasks.english.drawing import Sampling
from tensornli.tasks.probe_files import format_probe
from tensornli.tasks.probe_lookup import Subject, find_probe
from tensornli.tasks.probes import CONTROL, LAW, SANITY


@final
class ExportedProbe(TypedDict):
    """What `export_probe` wrote.

    Attributes:
        path: The file of pairs.
        pairs: How many law pairs it has.
        control_pairs: How many controls.
        sanity_pairs: How many sanity items.
        baselines: For each law, how well its pairs can be told from the controls without logic.
        tasks: The names of the tasks in a folder for lm-evaluation-harness.
    """

    path: str
    pairs: int
    control_pairs: int
    sanity_pairs: int
    baselines: dict[str, ProbeBaselines]
    tasks: NotRequired[list[str]]


@explains_wrong_arguments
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
    path = out / harness.PROBE_FILE if lm_eval else out
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: a probe is written as JSON Lines, so its name must end in .jsonl")
    with protecting([name] if isinstance(name, str | os.PathLike) else []), reserving(path):
        probe = find_probe(name, [Subject(str(out)), *subjects], sampling, reading)
        files = harness.task_files(probe) if lm_eval else {path.name: format_probe(probe)}
        write_outputs({path.with_name(each): content for each, content in files.items()}, overwrite)
    result = ExportedProbe(
        path=str(path),
        pairs=len(probe.of_kind(LAW)),
        control_pairs=len(probe.of_kind(CONTROL)),
        sanity_pairs=len(probe.of_kind(SANITY)),
        baselines={law: probe_baselines(tuple(x for x in probe.pairs if x.law == law)) for law in probe.laws},
    )
    if lm_eval:
        result["tasks"] = list(harness.TASKS)
    return result
