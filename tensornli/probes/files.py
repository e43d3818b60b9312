"""A probe as a file: JSON Lines as we export it, or any pairs of the user's own, which the oracle checks.

A probe as a task folder for lm-evaluation-harness, and the answers in the samples that it logs.
"""

from __future__ import annotations

import json
import re
import warnings
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from scipy import special

from tensornli.errors import DataWarning, InputError, excerpt, plural
from tensornli.io.example_files import as_dataset
from tensornli.io.formats import Reading
from tensornli.io.labels import THREE_WAY, inference_label, normalise_label, parse_label_names
from tensornli.io.records import Frame, column_among, read_records
from tensornli.io.table import Table, cannot_tell, find_columns, position
from tensornli.io.text import PathLike
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.relations import agrees
from tensornli.probes import proving
from tensornli.probes.probe import CONTROL, LAW, SANITY, Probe, ProbePair, fingerprint
from tensornli.tasks.tree_laws import make_probe
from tensornli.trees.examples import ENTAILMENT, NON_ENTAILMENT, RELATIONS, Dataset, Example, unnamed_number
from tensornli.trees.tree import Tree

_LABEL_HEADINGS = ("label", "goldlabel")
_TEXT_HEADINGS = (("premise", "hypothesis"), ("sentence1", "sentence2"))
_OPTIONAL_FIELDS = [name for name in ProbePair._fields if name not in ("premise", "hypothesis", "label")]
_CONTROLS_PER_PAIR = 8
_LARGEST_SET = 10


def format_probe(probe: Probe) -> bytes:
    """Gives a line of JSON for each pair."""
    return "".join(json.dumps(pair._asdict(), ensure_ascii=False) + "\n" for pair in probe.pairs).encode()


def read_probe(
    source: PathLike | Frame,
    reading: Reading,
    oracle: Oracle,
    tree_words: Collection[str] | None = None,
    max_pairs: int | None = None,
) -> Probe:
    """Reads a probe. Its entailments are the law, and its other pairs the control.

    Args:
        source: The file, or a data frame.
        reading: The user's options.
        oracle: Checks the labels. One that it cannot check gets a warning. A false one is an error among
            trees, and gets a warning in English, where it may rest on what words mean.
        tree_words: To read the pairs as trees, the network's words. A file without `#` rows gets its control
            by putting one of them into each hypothesis, wherever that makes the pair independent.
        max_pairs: In English, the most pairs to keep.
    """
    if tree_words is None:
        probe = _from_table(source, reading)
        probe = probe if max_pairs is None else probe.cut_to(max_pairs)
        unchecked = _check_english(probe, oracle.english_lexicon)
    else:
        probe, unchecked = _from_trees(as_dataset(source, reading), oracle, tree_words)
    if not probe.of_kind(LAW):
        raise InputError(f"{probe.name}: has no entailment, and so no law to probe")
    if lacking := set(probe.laws) - {pair.law for pair in probe.of_kind(LAW)}:
        raise InputError(f"{probe.name}: has no entailment for {excerpt(min(lacking))}, only controls")
    if unchecked:
        message = f"the oracle cannot check {plural(len(unchecked), 'label')}; the first is {unchecked[0]}"
        warnings.warn(f"{probe.name}: {message}", DataWarning, stacklevel=2)
    return probe


def _from_table(source: PathLike | Frame, reading: Reading) -> Probe:
    """Without `id`, a row's is its number from 1."""
    table = read_records(source, reading, {"id", *_LABEL_HEADINGS, *(x[0] for x in _TEXT_HEADINGS)})
    label_column, text_columns = find_columns(table, reading, _LABEL_HEADINGS, _TEXT_HEADINGS)
    if label_column is None or len(text_columns) != 2:
        raise cannot_tell(table, "the premise, the hypothesis and the label")
    columns = {"premise": text_columns[0], "hypothesis": text_columns[1], "label": label_column}
    columns |= {name: n for name in _OPTIONAL_FIELDS if (n := column_among(table, [name])) is not None}
    cells = {name: table.texts(column) for name, column in columns.items()}
    names, renamings = parse_label_names(reading.label_names)
    # Names that are stored with the labels come first, since `label_names` may be meant for the model's.
    renamings |= {str(n): name for n, name in enumerate(table.class_names.get("label") or names)}

    pairs: dict[str, ProbePair] = {}
    for row, line in enumerate(table.lines):
        fields = {"id": str(row + 1), "law": Path(table.name).stem} | {x: cells[x][row] for x in cells}
        try:
            pair = _pair_of(fields, renamings)
        except InputError as error:
            raise InputError(f"{table.name}:{line}: {error}") from None
        if pairs.setdefault(pair.id, pair) is not pair:
            raise InputError(f"{table.name}:{line}: repeats the id {excerpt(pair.id)}")
    for (_, name), size in Counter((pair.law, pair.set) for pair in pairs.values() if pair.set).items():
        if size > _LARGEST_SET:
            raise InputError(
                f"{table.name}: the set {excerpt(name)} has {size:,} pairs, where a set is a law pair with "
                "its controls; if the column `set` means something else, rename it"
            )
    return Probe(table.name, tuple(pairs.values()))


def _pair_of(fields: dict[str, str], renamings: dict[str, str]) -> ProbePair:
    for name in ("id", "premise", "hypothesis", "label", "law"):
        if not fields[name]:
            raise InputError(f"has no {name}")
    spelling = normalise_label(fields["label"])
    # The renamings are the model's too, and one such as neutral=contradiction must not reach the gold labels.
    label = spelling if spelling in THREE_WAY else inference_label(renamings.get(spelling, spelling))
    if label is None and spelling.isdigit():
        raise InputError(unnamed_number(spelling))
    if label is None:
        known = ", ".join([*THREE_WAY, NON_ENTAILMENT])
        raise InputError(f"the label {excerpt(fields['label'])} is none of {known}; see --label_names")
    usual = LAW if label == ENTAILMENT else CONTROL
    if (kind := (fields.get("kind") or usual).lower()) not in (usual, SANITY):
        raise InputError(f"a pair labelled {label} is of the kind {usual} or {SANITY}, not {excerpt(kind)}")
    depth = normalise_label(fields.pop("depth", "") or "-")
    if depth != "-" and not depth.isdecimal():
        raise InputError(f"the depth {excerpt(depth)} is no whole number")
    return ProbePair(**fields | {"label": label, "kind": kind}, depth=None if depth == "-" else int(depth))


def _check_english(probe: Probe, lexicon: Lexicon) -> list[str]:
    """Warns of false labels, and lists the undecided pairs. An id can show that a pair is as we proved it."""
    own = [x for x in probe.pairs if x.id != fingerprint([x.premise, x.hypothesis, x.label])]
    found = {pair: proving.usual_label(pair.premise, pair.hypothesis, lexicon) for pair in own}
    if false := [pair for pair, label in found.items() if label and not agrees(pair.label, label)]:
        message = (
            f"{probe.name}: the oracle disputes {plural(len(false), 'label')}; id {excerpt(false[0].id)} is "
            f"{found[false[0]]} by logic alone; `tensornli relate` shows why"
        )
        warnings.warn(message, DataWarning, stacklevel=3)
    return [f"id {excerpt(pair.id)}" for pair, label in found.items() if label is None]


def _from_trees(data: Dataset, oracle: Oracle, words: Collection[str]) -> tuple[Probe, list[str]]:
    """Gives the probe, in which a pair's pattern is its label, and why any labels could not be checked."""
    data.require_arity(2, "a probe")
    data.require_labels(RELATIONS)
    doubts = [_doubt_about(each, data.place(each), oracle) for each in data]
    control = [each for each in data if each.label == "#"]
    if not control:
        confirmed = (each for each, doubt in zip(data, doubts, strict=True) if not doubt)
        near_misses = (islice(_near_misses(each, oracle, words), _CONTROLS_PER_PAIR) for each in confirmed)
        control = list(dict.fromkeys(chain.from_iterable(near_misses)))
    probe = make_probe([(x.label, x) for x in data if x.label != "#"], [("#", x) for x in control])
    return probe.named(data.name), list(filter(None, doubts))


def _doubt_about(example: Example, place: str, oracle: Oracle) -> str:
    """Says why the oracle cannot check a label, if it cannot. It raises at a false one."""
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
    """Yields the independent pairs that one other word of the same category in the hypothesis gives."""
    categories, postfix = oracle.lexicon.categories, example.hypothesis.postfix
    for other in (word for word in words if word in categories):
        for at, word in enumerate(postfix):
            if word and categories.get(word) == categories[other]:
                changed = Tree((*postfix[:at], other, *postfix[at + 1 :]))
                if oracle.relation(example.premise, changed) == "#":
                    yield Example("#", example.premise, changed)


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
