"""A probe in English as a file: JSON Lines as we write it, or any table of the user's own."""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from pathlib import Path

from tensornli.base.errors import DataWarning, InputError, excerpt
from tensornli.base.files import PathLike
from tensornli.base.wording import plural
from tensornli.data.examples import unnamed_number
from tensornli.data.formats.labels import normalise_label, parse_label_names
from tensornli.data.formats.options import Reading
from tensornli.data.inference_labels import THREE_WAY, inference_label
from tensornli.data.tables.columns import cannot_tell, find_columns
from tensornli.data.tables.frames import Frame
from tensornli.data.tables.records import column_among, read_records
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.verdict import ENTAILMENT
from tensornli.tasks.english import proving
from tensornli.tasks.english.probe import CONTROL, LAW, EnglishProbe, ProbePair, fingerprint

_LABEL_HEADINGS = ("label", "goldlabel")
_TEXT_HEADINGS = (("premise", "hypothesis"), ("sentence1", "sentence2"))
_OPTIONAL_FIELDS = [name for name in ProbePair._fields if name not in ("premise", "hypothesis", "label")]


def format_probe(probe: EnglishProbe) -> bytes:
    """Gives a line of JSON for each pair."""
    return "".join(json.dumps(pair._asdict(), ensure_ascii=False) + "\n" for pair in probe.pairs).encode()


def read_english_probe(source: PathLike | Frame, reading: Reading) -> EnglishProbe:
    """Reads a probe. Without `id`, a row's is its number from 1; without `kind`, entailments are the law.

    Raises:
        InputError: If a column is missing, an id is repeated, or a label does not suit its row's kind.
    """
    table = read_records(source, reading, {"id", *_LABEL_HEADINGS, *(x[0] for x in _TEXT_HEADINGS)})
    label_column, text_columns = find_columns(table, reading, _LABEL_HEADINGS, _TEXT_HEADINGS)
    if label_column is None or len(text_columns) != 2:
        raise cannot_tell(table, "the premise, the hypothesis and the label")
    columns = {"premise": text_columns[0], "hypothesis": text_columns[1], "label": label_column}
    columns |= {name: n for name in _OPTIONAL_FIELDS if (n := column_among(table, [name])) is not None}
    cells = {name: table.texts(column) for name, column in columns.items()}
    names, renamings = parse_label_names(reading.label_names)
    renamings |= {
        str(number): name for number, name in enumerate(names or table.class_names.get("label", ()))
    }

    pairs: dict[str, ProbePair] = {}
    for row, line in enumerate(table.lines):
        fields = {"id": str(row + 1), "law": Path(table.name).stem} | {x: cells[x][row] for x in cells}
        try:
            pair = _pair_of(fields, renamings)
        except InputError as error:
            raise InputError(f"{table.name}:{line}: {error}") from None
        if pairs.setdefault(pair.id, pair) is not pair:
            raise InputError(f"{table.name}:{line}: repeats the id {excerpt(pair.id)}")
    probe = EnglishProbe(table.name, tuple(pairs.values()))
    if lacking := set(probe.laws) - {pair.law for pair in probe.pairs if pair.kind == LAW}:
        raise InputError(f"{table.name}: has no entailment for {excerpt(min(lacking))}, only controls")
    return probe


def warn_of_unproved_labels(probe: EnglishProbe, lexicon: Lexicon | None) -> None:
    """Has the oracle check each pair, except those whose id shows that they are as we wrote them."""
    own = [
        pair for pair in probe.pairs if pair.id != fingerprint([pair.premise, pair.hypothesis, pair.label])
    ]
    found = {pair: proving.usual_label(pair.premise, pair.hypothesis, lexicon) for pair in own}
    if wrong := [pair for pair, label in found.items() if label not in (None, pair.label)]:
        _warn(probe, wrong, f"is {found[wrong[0]]} by logic alone; `tensornli relate` shows why", "disputes")
    if undecided := [pair for pair, label in found.items() if label is None]:
        _warn(probe, undecided, "is undecided", "cannot check")


def _warn(probe: EnglishProbe, pairs: Sequence[ProbePair], what: str, verb: str) -> None:
    message = (
        f"{probe.name}: the oracle {verb} {plural(len(pairs), 'label')}; id {excerpt(pairs[0].id)} {what}"
    )
    warnings.warn(message, DataWarning, stacklevel=3)


def _pair_of(fields: dict[str, str], renamings: dict[str, str]) -> ProbePair:
    for name in ("id", "premise", "hypothesis", "label", "law"):
        if not fields[name]:
            raise InputError(f"has no {name}")
    spelling = normalise_label(fields["label"])
    label = inference_label(renamings.get(spelling, spelling))
    if label is None and spelling.isdigit():
        raise InputError(unnamed_number(spelling))
    if label not in THREE_WAY:
        raise InputError(f"the label {excerpt(fields['label'])} is none of {', '.join(THREE_WAY)}")
    kind = LAW if label == ENTAILMENT else CONTROL
    if (stated := fields.get("kind") or kind).lower() != kind:
        raise InputError(f"a pair labelled {label} is of the kind {kind}, not {excerpt(stated)}")
    depth = normalise_label(fields.pop("depth", "") or "-")
    if depth != "-" and not depth.isdecimal():
        raise InputError(f"the depth {excerpt(depth)} is no whole number")
    return ProbePair(**fields | {"label": label, "kind": kind}, depth=None if depth == "-" else int(depth))
