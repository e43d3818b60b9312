"""Finding the probe that a name or a file stands for, as trees or in English, whichever the models read."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from tqdm import tqdm

from tensornli.errors import DataWarning, InputError, excerpt, plural, unknown
from tensornli.io.example_files import as_dataset
from tensornli.io.formats import Reading
from tensornli.io.labels import THREE_WAY, inference_label, normalise_label, parse_label_names
from tensornli.io.records import Frame, read_records
from tensornli.io.sentences import tokens
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import Lexicon, lexicon_of, task_lexicon
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relations import agrees
from tensornli.probes.drawing import Sampling, check_max_pairs, draw_probe
from tensornli.probes.ladder import draw_ladder_probe
from tensornli.probes.probe import (
    CONTROL,
    EVERY_LAW,
    LADDER,
    LAW,
    SANITY,
    Probe,
    ProbePair,
    fingerprint,
    joined,
    tree_probe,
)
from tensornli.tasks.english import label_of, read_english
from tensornli.tasks.fragments import language_of
from tensornli.tasks.languages import LANGUAGES, Language, is_compquant, to_compquant
from tensornli.tasks.laws import LAWS, TREE_LAWS
from tensornli.tasks.tree_laws import LawPairs
from tensornli.trees import examples
from tensornli.trees.examples import ENTAILMENT, NON_ENTAILMENT, RELATIONS, Dataset, Example, Vocabulary
from tensornli.trees.tree import Tree

_MISSING_WORDS_SHOWN = 20
_LABEL_HEADINGS = ("label", "goldlabel")
_TEXT_HEADINGS = (("premise", "hypothesis"), ("sentence1", "sentence2"))
_OPTIONAL_FIELDS = [name for name in ProbePair._fields if name not in ("premise", "hypothesis", "label")]
_NAMES = (*LAWS, EVERY_LAW, LADDER)
_MAX_SET_SIZE = 10
_CONTROLS_PER_PAIR = 8  # For a file of trees that has none.


class UnsuitableProbeError(InputError):
    """The probe is valid, but the network lacks its labels or its words."""


class Subject(NamedTuple):
    """What a probe must know of the model that takes it. An outside model has only a name."""

    name: str  # What an error calls the model or its training data.
    labels: Sequence[str] = THREE_WAY
    vocabulary: Vocabulary | None = None
    lexicon: Lexicon | None = None  # That of its training data, if that has one. Named probes use its words.
    arity: int = 2

    @classmethod
    def trained_on(cls, train: Dataset) -> Subject:
        return cls(train.name, train.labels, Vocabulary(train.words), lexicon_of(train), train.arity)

    @property
    def has_english_labels(self) -> bool:
        """Whether its labels are entailment and its alternatives, in any spelling."""
        meanings = list(map(inference_label, self.labels))
        return self.arity == 2 and all(meanings) and ENTAILMENT in meanings


def in_english(*subjects: Subject) -> bool:
    """Says whether some models take their probes together in English, or else each on its own as trees."""
    return any(x.vocabulary is None for x in subjects) or all(x.has_english_labels for x in subjects)


def is_named(source: PathLike | Frame) -> bool:
    """Says whether something is the name of a probe, and not a file."""
    return isinstance(source, str) and source in _NAMES


def find_probe(
    source: PathLike | Frame,
    subjects: Sequence[Subject],
    sampling: Sampling,
    reading: Reading | None = None,
    oracle: Oracle | None = None,
) -> Probe:
    """Builds a named probe or reads one, and checks that the models can take it. Trees are for one model."""
    if in_english(*subjects):
        sampling = replace(sampling, lexicon=sampling.lexicon or _lexicon_given_to(oracle))
        return _as_english(source, _readable_by(subjects, sampling), reading or Reading())
    (subject,) = subjects
    if sampling != Sampling() and not (is_named(source) and source == LADDER):
        raise InputError(
            f"{subject.name}: takes its probes as trees, which are a fixed sample; a seed, max_pairs, a "
            "vocabulary, steps and lexicon= are for probes in English"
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
    if probes[1:] and any(LADDER in probe.laws for probe in probes):
        raise InputError(f"{LADDER} has another chance level than the laws, so it goes without other probes")
    firsts = {pair.id: (probe, pair) for probe in reversed(probes) for pair in probe.pairs}
    for probe in probes:
        for pair in probe.pairs:
            owner, first = firsts[pair.id]
            if owner is not probe and (pair != first or pair.kind != SANITY):
                raise InputError(f"{owner.name} and {probe.name} both have a pair with the id {pair.id!r}")
    return joined(", ".join(probe.name for probe in probes), probes)


def _lexicon_given_to(oracle: Oracle | None) -> Lexicon | None:
    return None if oracle is None or oracle.lexicon is task_lexicon() else oracle.lexicon


def _check_name(source: PathLike | Frame) -> None:
    """Raises at a misspelt name. Any other missing file is left to its reader."""
    if is_named(source) or isinstance(source, Frame):
        return
    if not Path(source).suffix and not os.path.exists(source):  # noqa: PTH110 (never raises)
        raise InputError(f"{unknown('probe', os.fspath(source), _NAMES)}, or a file of pairs")


def _check_file(probe: Probe, unchecked: Sequence[str]) -> None:
    """Raises if a law has no entailment, and warns of the labels that the oracle could not check."""
    if not probe.of_kind(LAW):
        raise InputError(f"{probe.name}: has no entailment, and so no law to probe")
    if lacking := set(probe.laws) - {pair.law for pair in probe.of_kind(LAW)}:
        raise InputError(f"{probe.name}: has no entailment for {excerpt(min(lacking))}, only controls")
    if unchecked:
        message = f"the oracle cannot check {plural(len(unchecked), 'label')}; the first is {unchecked[0]}"
        warnings.warn(f"{probe.name}: {message}", DataWarning, stacklevel=3)


# Probes as trees.


def as_trees(
    source: PathLike | Frame, subject: Subject, reading: Reading | None = None, oracle: Oracle | None = None
) -> Probe:
    """Returns one law's probe or a file's, in the words of a network on the seven relations."""
    _check_name(source)
    place, vocabulary = subject.name, subject.vocabulary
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
        probe = tree_probe(name, language_for(tuple(vocabulary.words), subject.lexicon, oracle))
        if not probe.of_kind(LAW):
            raise UnsuitableProbeError(f"{place}: the run's words make no pair of {name}")
    else:
        if subject.lexicon and not _lexicon_given_to(oracle):
            oracle = Oracle(subject.lexicon, conventions=oracle.conventions if oracle else None)
        probe = read_tree_probe(source, reading or Reading(), oracle or task_oracle(), vocabulary.words)
    if is_compquant(vocabulary.words):
        probe = probe.with_trees(to_compquant(Dataset(probe.trees)))
    if missing := vocabulary.missing([*probe.examples().words, *probe.examples(CONTROL).words]):
        shown = ", ".join(missing[:_MISSING_WORDS_SHOWN])
        raise UnsuitableProbeError(f"{place}: {name} needs words that this run never saw: {shown}")
    return probe


def language_for(words: tuple[str, ...], lexicon: Lexicon | None, oracle: Oracle | None) -> Language:
    """Prefers the network's own lexicon, then a built-in language that it knows, and then the oracle's."""
    nearest = max(LANGUAGES, key=lambda language: len(language.vocabulary.intersection(words)))
    if lexicon is None and not set(nearest.words["NOUN"]).issubset(words):
        lexicon = _lexicon_given_to(oracle)
    return (lexicon and language_of(lexicon, words)) or nearest


def read_tree_probe(
    source: PathLike | Frame, reading: Reading, oracle: Oracle, words: Collection[str]
) -> Probe:
    """Reads pairs of trees, of which those labelled `#` are the control. A pair's pattern is its label.

    Without such rows, the control is made by putting one of the network's `words` into each hypothesis.
    """
    data = as_dataset(source, reading)
    data.require_arity(2, "a probe")
    data.require_labels(RELATIONS)
    doubts = [_check_label(each, data.place(each), oracle) for each in data]
    control = [each for each in data if each.label == "#"]
    if not control:
        confirmed = (each for each, doubt in zip(data, doubts, strict=True) if not doubt)
        near_misses = (islice(_near_misses(each, oracle, words), _CONTROLS_PER_PAIR) for each in confirmed)
        control = list(dict.fromkeys(chain.from_iterable(near_misses)))
    pairs = LawPairs([(x.label, x) for x in data if x.label != "#"], [("#", x) for x in control])
    probe = Probe.of_trees(data.name, pairs)
    _check_file(probe, list(filter(None, doubts)))
    return probe


def _check_label(example: Example, place: str, oracle: Oracle) -> str:
    """Raises at a false label. If the oracle cannot check it, returns the reason."""
    try:
        verdict = oracle.decide(example.premise, example.hypothesis)
    except InputError as error:
        return f"{place}: {error}"
    grade = verdict.grade(example.label)
    if grade == "false" or (grade == "weaker" and example.label == "#"):
        raise InputError(
            f"{place}: labelled {example.label}, "
            f"but the relation is {verdict.relation or 'another'}; `tensornli relate` shows why"
        )
    return f"{place}: {verdict.reason}" if grade == "undecided" else ""


def _near_misses(example: Example, oracle: Oracle, words: Collection[str]) -> Iterator[Example]:
    """Replaces a word of the hypothesis by another of its category, wherever the pair is then `#`."""
    categories, postfix = oracle.lexicon.categories, example.hypothesis.postfix
    for other in (word for word in words if word in categories):
        for at, word in enumerate(postfix):
            if word and categories.get(word) == categories[other]:
                changed = Tree((*postfix[:at], other, *postfix[at + 1 :]))
                if oracle.relation(example.premise, changed) == "#":
                    yield Example("#", example.premise, changed)


# Probes in English.


def _readable_by(subjects: Sequence[Subject], sampling: Sampling) -> Sampling:
    """Keeps a sample to the words that are known to each network whose data has a lexicon of its own."""
    for subject in subjects:
        if not subject.has_english_labels:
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

    return replace(sampling, lexicon=sampling.lexicon or own[0][0], can_read=all_can_read)


def _as_english(source: PathLike | Frame, sampling: Sampling, reading: Reading) -> Probe:
    _check_name(source)
    if is_named(source) and source == LADDER:
        return draw_ladder_probe(sampling)
    if sampling.ladder:
        raise InputError(f"steps, distractors and logic are for the probe named {LADDER}, on its own")
    if is_named(source):
        return draw_probe(str(source), sampling)
    if sampling.seed or sampling.vocabulary:
        raise InputError("a file has its pairs already; a seed and a vocabulary are for a named probe")
    probe = _read_english_probe(source, reading)
    if sampling.max_pairs is not None:
        check_max_pairs(sampling.max_pairs, len(probe.laws))
        probe = probe.subsample(sampling.max_pairs)
    _check_file(probe, _check_english_labels(probe, sampling.lexicon))
    return probe


def _check_english_labels(probe: Probe, lexicon: Lexicon | None) -> list[str]:
    """Lists the undecided pairs. A false label may rest on what words mean, so it only gets a warning."""
    # A pair that still matches its id is one that we proved.
    own = [x for x in probe.pairs if x.id != fingerprint(x.premise, x.hypothesis, x.label)]
    found = {pair: label_of(read_english(pair.premise, pair.hypothesis, lexicon)) for pair in own}
    if false := [pair for pair, label in found.items() if label and not agrees(pair.label, label)]:
        message = (
            f"{probe.name}: the oracle disputes {plural(len(false), 'label')}; id {excerpt(false[0].id)} is "
            f"{found[false[0]]} by logic alone; `tensornli relate` shows why"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    return [f"id {excerpt(pair.id)}" for pair, label in found.items() if label is None]


def _read_english_probe(source: PathLike | Frame, reading: Reading) -> Probe:
    """Reads a table whose entailments are the law pairs. Without a column `id`, the rows are numbered."""
    table = read_records(source, reading, {"id", *_LABEL_HEADINGS, *(x[0] for x in _TEXT_HEADINGS)})
    label_column, text_columns = table.find_columns(reading, _LABEL_HEADINGS, _TEXT_HEADINGS)
    if label_column is None or len(text_columns) != 2:
        raise table.cannot_tell("the premise, the hypothesis and the label")
    columns = {"premise": text_columns[0], "hypothesis": text_columns[1], "label": label_column}
    columns |= {name: n for name in _OPTIONAL_FIELDS if (n := table.column_among([name])) is not None}
    if "law" not in columns or LADDER not in table.texts(columns["law"]):
        columns.pop("steps", None)  # Another file may mean anything by that, as `problems` does.
    cells = {name: table.texts(column) for name, column in columns.items()}
    names, renamings = parse_label_names(reading.label_names)
    # Names that are stored with the labels come first, since `label_names` may be meant for the model's.
    renamings |= {str(n): name for n, name in enumerate(table.class_names.get("label") or names)}

    pairs: dict[str, ProbePair] = {}
    for row, line in enumerate(table.lines):
        fields = {"id": str(row + 1), "law": Path(table.name).stem} | {x: cells[x][row] for x in cells}
        try:
            pair = _parse_pair(fields, renamings)
        except InputError as error:
            raise InputError(f"{table.name}:{line}: {error}") from None
        if pairs.setdefault(pair.id, pair) is not pair:
            raise InputError(f"{table.name}:{line}: repeats the id {excerpt(pair.id)}")
    for (_, name), size in Counter((pair.law, pair.set) for pair in pairs.values() if pair.set).items():
        if size > _MAX_SET_SIZE:
            raise InputError(
                f"{table.name}: the set {excerpt(name)} has {size:,} pairs, where a set is a law pair with "
                "its controls; if the column `set` means something else, rename it"
            )
    return Probe(table.name, tuple(pairs.values()))


def _parse_pair(fields: dict[str, str], renamings: dict[str, str]) -> ProbePair:
    for name in ("id", "premise", "hypothesis", "label", "law"):
        if not fields[name]:
            raise InputError(f"has no {name}")
    spelling = normalise_label(fields["label"])
    # The renamings are the model's too, and one such as neutral=contradiction must not reach the gold labels.
    label = spelling if spelling in THREE_WAY else inference_label(renamings.get(spelling, spelling))
    if label is None and spelling.isdigit():
        raise InputError(examples.unnamed_number(spelling))
    if label is None:
        known = ", ".join([*THREE_WAY, NON_ENTAILMENT])
        raise InputError(f"the label {excerpt(fields['label'])} is none of {known}; see --label_names")
    usual = LAW if label == ENTAILMENT else CONTROL
    if (kind := (fields.get("kind") or usual).lower()) not in (usual, SANITY):
        raise InputError(f"a pair labelled {label} is of the kind {usual} or {SANITY}, not {excerpt(kind)}")
    has_steps = "steps" in fields
    depth, steps = (_whole_number(name, fields.pop(name, "")) for name in ("depth", "steps"))
    if has_steps and steps is None and fields["law"] == LADDER:
        raise InputError("has no steps, and so would be missing from the curve")
    return ProbePair(**fields | {"label": label, "kind": kind}, depth=depth, steps=steps)


def _whole_number(name: str, cell: str) -> int | None:
    digits = normalise_label(cell or "-")
    if digits != "-" and not digits.isdecimal():
        raise InputError(f"{excerpt(digits)} is no whole number, as its {name} must be")
    return None if digits == "-" else int(digits)
