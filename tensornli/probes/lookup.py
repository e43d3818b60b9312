"""Finding the probe that a name or a file stands for, in the form that some models can read.

Writing a probe in English, for a model that runs elsewhere.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, NotRequired, TypedDict, final

from tqdm import tqdm

from tensornli.errors import InputError, unknown
from tensornli.io.formats import Reading
from tensornli.io.labels import THREE_WAY, inference_label
from tensornli.io.records import Frame
from tensornli.io.text import PathLike
from tensornli.io.tokeniser import tokens
from tensornli.io.writing import protecting, reserving, write_outputs
from tensornli.logic.lexicon import Lexicon, lexicon_of, task_lexicon
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.probes import files as harness
from tensornli.probes.drawing import ProbeBaselines, Sampling, draw_probe, probe_baselines
from tensornli.probes.files import format_probe, read_probe
from tensornli.probes.probe import CONTROL, EVERY_LAW, LAW, SANITY, Probe, joined, tree_probe
from tensornli.tasks.fragments import language_of
from tensornli.tasks.languages import LANGUAGES, Language, is_compquant, to_compquant
from tensornli.tasks.laws import LAWS, TREE_LAWS
from tensornli.trees.examples import ENTAILMENT, RELATIONS, Dataset, Vocabulary

_MISSING_WORDS_SHOWN = 20
_USUAL_SAMPLE = Sampling()


class UnsuitableProbeError(InputError):
    """The probe is in order, but the network lacks its labels or its words."""


class Subject(NamedTuple):
    """What a probe must know of the model that takes it. An outside model has only a name.

    Attributes:
        name: What an error calls the model or its training data.
        labels: A network's labels.
        vocabulary: A network's words.
        lexicon: That of a network's training data, if it has its own. Named probes are built from it.
        arity: How many sentences it takes.
    """

    name: str
    labels: Sequence[str] = THREE_WAY
    vocabulary: Vocabulary | None = None
    lexicon: Lexicon | None = None
    arity: int = 2

    @classmethod
    def trained_on(cls, train: Dataset) -> Subject:
        """Describes a network with the labels and the words of its training data."""
        return cls(train.name, train.labels, Vocabulary(train.words), lexicon_of(train), train.arity)


def in_english(*subjects: Subject) -> bool:
    """Says whether some models take their probes together in English, or else each on its own as trees."""
    return any(each.vocabulary is None for each in subjects) or all(map(_has_english_labels, subjects))


def is_named(source: PathLike | Frame) -> bool:
    """Says whether something is the name of a probe, and not a file."""
    return isinstance(source, str) and source in (*LAWS, EVERY_LAW)


def find_probe(
    source: PathLike | Frame,
    subjects: Sequence[Subject],
    sampling: Sampling = _USUAL_SAMPLE,
    reading: Reading | None = None,
    oracle: Oracle | None = None,
) -> Probe:
    """Builds a named probe or reads one, and checks that the models can take it.

    Args:
        source: A probe's name, or a file or a data frame of pairs.
        subjects: The models. Trees are for one only.
        sampling: Decides a sample in English.
        reading: How to read a file.
        oracle: Checks the labels of a file of trees. Its lexicon, if it has one of its own, gives the words.
    """
    if in_english(*subjects):
        if oracle and oracle.lexicon is not task_lexicon():
            sampling = replace(sampling, lexicon=sampling.lexicon or oracle.lexicon)
        return _english(source, _readable_by(subjects, sampling), reading or Reading())
    (subject,) = subjects
    if sampling != _USUAL_SAMPLE:
        raise InputError(
            f"{subject.name}: takes its probes as trees, which are a fixed sample; a seed, max_pairs, a "
            "vocabulary and lexicon= are for probes in English"
        )
    if is_named(source) and source == EVERY_LAW:
        laws = tqdm(TREE_LAWS, "Proving", unit="law", leave=False, disable=None)
        return joined(EVERY_LAW, [as_trees(law, subject, oracle=oracle) for law in laws])
    return as_trees(source, subject, reading, oracle)


def find_probes(sources: Sequence[PathLike], subjects: Sequence[Subject], sampling: Sampling) -> Probe:
    """Makes one probe of several, whose pairs must have different ids. `max_pairs` holds for each."""
    if not sources:
        raise InputError("outside models can be compared only on a probe, and none is named")
    probes = [find_probe(source, subjects, sampling) for source in dict.fromkeys(sources)]
    firsts = {pair.id: (probe, pair) for probe in reversed(probes) for pair in probe.pairs}
    for probe in probes:
        for pair in probe.pairs:
            owner, first = firsts[pair.id]
            if owner is not probe and (pair != first or pair.kind != SANITY):
                raise InputError(f"{owner.name} and {probe.name} both have a pair with the id {pair.id!r}")
    return joined(", ".join(probe.name for probe in probes), probes)


def as_trees(
    source: PathLike | Frame, subject: Subject, reading: Reading | None = None, oracle: Oracle | None = None
) -> Probe:
    """Gives one law's probe or a file's, spelt as a network on the seven relations has its words."""
    _require_known(source)
    place, vocabulary, lexicon = subject.name, subject.vocabulary, subject.lexicon
    name = str(source) if isinstance(source, str | os.PathLike) else "the probe"
    if is_named(source) and name not in TREE_LAWS:
        raise UnsuitableProbeError(
            f"{place}: {name} is only in English, which needs a run on three-way labels"
        )
    if tuple(subject.labels) != RELATIONS or vocabulary is None:
        raise UnsuitableProbeError(
            f"{place}: {name} needs the seven relations, and this run has {', '.join(subject.labels)}"
        )
    if is_named(source):
        probe = tree_probe(name, language_for(tuple(vocabulary.words), lexicon, oracle))
        if not len(probe.examples()):
            raise UnsuitableProbeError(f"{place}: the run's words make no pair of {name}")
    else:
        if lexicon and (oracle is None or oracle.lexicon is task_lexicon()):
            oracle = Oracle(lexicon, conventions=oracle.conventions if oracle else None)
        probe = read_probe(source, reading or Reading(), oracle or task_oracle(), vocabulary.words)
    if is_compquant(vocabulary.words):
        probe = probe.with_trees(to_compquant(Dataset(probe.trees)))
    if missing := vocabulary.missing([*probe.examples().words, *probe.examples(CONTROL).words]):
        shown = ", ".join(missing[:_MISSING_WORDS_SHOWN])
        raise UnsuitableProbeError(f"{place}: {name} needs words that this run never saw: {shown}")
    return probe


def language_for(words: tuple[str, ...], lexicon: Lexicon | None, oracle: Oracle | None) -> Language:
    """Prefers the network's own lexicon, then a built-in language that it knows, and then the oracle's."""
    nearest = max(LANGUAGES, key=lambda language: len(language.vocabulary.intersection(words)))
    knows_its_nouns = set(nearest.words["NOUN"]).issubset(words)
    if lexicon is None and oracle and oracle.lexicon is not task_lexicon() and not knows_its_nouns:
        lexicon = oracle.lexicon
    return (lexicon and language_of(lexicon, words)) or nearest


def _require_known(source: PathLike | Frame) -> None:
    """Raises at a misspelt name. Any other missing file is left to its reader."""
    if is_named(source) or isinstance(source, Frame):
        return
    if not Path(source).suffix and not os.path.exists(source):  # noqa: PTH110 (never raises)
        raise InputError(f"{unknown('probe', os.fspath(source), [*LAWS, EVERY_LAW])}, or a file of pairs")


def _has_english_labels(subject: Subject) -> bool:
    """Those are entailment and its alternatives, in any spelling."""
    meanings = list(map(inference_label, subject.labels))
    return subject.arity == 2 and all(meanings) and ENTAILMENT in meanings


def _readable_by(subjects: Sequence[Subject], sampling: Sampling) -> Sampling:
    """Keeps a sample to the words that all those networks know whose data has a lexicon of its own."""
    for subject in subjects:
        if not _has_english_labels(subject):
            hint = "; train it with --label_names" if subject.labels[0].isdigit() else ""
            raise UnsuitableProbeError(
                f"{subject.name}: a probe in English needs a run on entailment, neutral and contradiction, "
                f"such as one on `generate --task=english`; this run has {', '.join(subject.labels)}{hint}"
            )
    own = [(x.lexicon, x.vocabulary) for x in subjects if x.lexicon and x.vocabulary is not None]
    if not own or sampling.vocabulary:
        return sampling

    def all_can_read(text: str) -> bool:
        words = [word for word in tokens(text) if word != "."]
        return not any(vocabulary.missing(words) for _, vocabulary in own)

    return replace(sampling, lexicon=sampling.lexicon or own[0][0], accepts=all_can_read)


def _english(source: PathLike | Frame, sampling: Sampling, reading: Reading) -> Probe:
    _require_known(source)
    if is_named(source):
        return draw_probe(str(source), sampling)
    if sampling.seed or sampling.vocabulary:
        raise InputError("a file has its pairs already; a seed and a vocabulary are for a named probe")
    return read_probe(source, reading, Oracle(sampling.lexicon, english=True), max_pairs=sampling.max_pairs)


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
