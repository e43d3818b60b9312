"""Reads sets of human judgements about words and phrases, from a table whose columns show its kind."""

from __future__ import annotations

import math
import re
import unicodedata
import warnings
from bisect import bisect
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from tensornli.base.errors import DataWarning, InputError, excerpt
from tensornli.base.files import PathLike
from tensornli.base.tokeniser import words_without_punctuation
from tensornli.data.tables.columns import as_number, heading_key, is_number
from tensornli.data.tables.delimited import Expected, read_delimited
from tensornli.data.tables.frames import Frame
from tensornli.data.tables.json_records import looks_like_json, read_json_table
from tensornli.data.tables.opening import first_lines, open_source
from tensornli.data.tables.options import TableOptions
from tensornli.data.tables.table import MISSING_VALUES, Table
from tensornli.distributional.scoring.benchmark_columns import (
    TRUTH_VALUES,
    Kind,
    Layout,
    find_layout,
    has_known_headings,
)

_SV, _SVO = ("n", "n^r s"), ("n", "n^r s n^l", "n")
_ML2010_TYPES = {
    "adjectivenouns": ("n n^l", "n"),
    "compoundnouns": ("n n^l", "n"),
    "verbobjects": ("s n^l", "n"),
}
_RELPRON_TYPES = {
    "SBJ": ("n", "n^r n s^l n", "n^r s n^l", "n"),
    "OBJ": ("n", "n^r n n^ll s^l", "n", "n^r s n^l"),
}
_GROUP_HEADINGS = ("type", "category", "section")
# A spreadsheet may quote these lines, and pads them with empty cells.
_SECTION = re.compile(r'\s*"?:["\s,;|]*(?P<name>[^"\s,;|]+( [^"\s,;|]+)*)["\s,;|]*')
_COMMENT = re.compile('"?#')


class Phrase(NamedTuple):
    """Words, with their pregroup types where the layout gives those."""

    words: tuple[str, ...]
    types: tuple[str, ...] = ()


class Item(NamedTuple):
    """Two phrases to compare, or an analogy's four words, with every rating that they got."""

    phrases: tuple[Phrase, ...]
    ratings: tuple[float, ...]
    group: str = ""


@dataclass(frozen=True)
class Benchmark:
    """A set of judgements.

    Attributes:
        name: Its file.
        kind: What is judged. In `entailment` a rating is 1 or 0. In `relpron`, each item is a term and
            one of its properties.
        items: The distinct items, in the file's order.
        format: The file's layout, with the columns that were used.
        skipped: The number of rows that were left out, for each reason.
        notes: What the reader assumed or left out.
    """

    name: str
    kind: Kind
    items: tuple[Item, ...]
    format: str = ""
    skipped: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    @property
    def words(self) -> set[str]:
        """Every word of every phrase."""
        return {word for item in self.items for phrase in item.phrases for word in phrase.words}

    def warn_of_notes(self) -> None:
        """Gives a `DataWarning` for each note."""
        for note in self.notes:
            warnings.warn(f"{self.name}: {note}", DataWarning, stacklevel=4)

    def tokenised(self, whole_words: Container[str] = ()) -> Benchmark:
        """Cuts the phrases of a user's own set into words as examples are cut, without their punctuation.

        Args:
            whole_words: What to leave as it is written, such as the `Mr.` of a space that has that word.
        """

        def cut(phrase: Phrase) -> Phrase:
            if phrase.types or self.kind == "analogies":
                return phrase
            parts = (
                [word] if word in whole_words else words_without_punctuation(word) for word in phrase.words
            )
            return Phrase(tuple(chain.from_iterable(parts)) or phrase.words)

        ratings: dict[tuple[tuple[Phrase, ...], str], list[float]] = {}
        for item in self.items:
            ratings.setdefault((tuple(map(cut, item.phrases)), item.group), []).extend(item.ratings)
        return replace(self, items=tuple(Item(x, tuple(each), group) for (x, group), each in ratings.items()))


def read_benchmark(source: PathLike | Frame, options: TableOptions | None = None) -> Benchmark:
    """Reads rated pairs, entailment pairs, analogies, RELPRON, or one of the four phrase sets.

    Args:
        source: A file, plain or compressed, or a data frame.
        options: What the user said of it.

    Returns:
        The benchmark. Rows about the same phrases are one item, with several ratings.
    """
    options = options or TableOptions()
    table, sections = _read_table(source, options)
    if not table.lines:
        raise InputError(f"{table.name}: holds no pairs")
    table, layout = find_layout(table, options)
    label, texts = layout.columns
    scores = ["1"] * len(table.lines) if label is None else table.texts(label)
    rows = zip(table.lines, scores, _groups(table, layout, sections), *map(table.texts, texts), strict=True)
    ratings: dict[tuple[tuple[Phrase, ...], str], list[float]] = {}
    skipped: Counter[str] = Counter()
    for line, score, group, *cells in rows:
        if score.lower() in MISSING_VALUES or not all(cells):
            skipped["no score" if all(cells) else "an empty word"] += 1
            continue
        try:
            phrases = _phrases([unicodedata.normalize("NFC", cell) for cell in cells], layout, group)
            ratings.setdefault((phrases, group), []).append(_rating(score, layout.kind))
        except InputError as error:
            raise InputError(f"{table.name}:{line}: {error}") from None
    skips = [f"skipped {count:,} of {len(table.lines):,} rows: {why}" for why, count in skipped.items()]
    if not ratings:
        raise InputError(f"{table.name}: holds no pairs; {'; '.join(skips)}")
    items = _without_tags([Item(phrases, tuple(each), group) for (phrases, group), each in ratings.items()])
    described, notes = layout.columns.describe(table), (*table.notes, *skips)
    return Benchmark(table.name, layout.kind, tuple(items), described, dict(skipped), notes)


def _read_table(source: PathLike | Frame, options: TableOptions) -> tuple[Table, dict[int, str]]:
    """Reads the table without its `#` comments, and gives its `: section` headings by their lines."""
    lines = open_source(source, options.encoding)
    if isinstance(lines, Table):
        return lines, {}
    if looks_like_json(first_lines(lines)):
        return read_json_table(lines, str(source)), {}
    starts = {n: found for n, line in enumerate(lines, 1) if (found := _SECTION.fullmatch(line))}
    lines = ["" if n in starts or _COMMENT.match(line) else line for n, line in enumerate(lines, 1)]
    table = read_delimited(lines, str(source), options, Expected(has_known_headings, 3, of_words=True))
    return table, {number: found["name"] for number, found in starts.items()}


def _groups(table: Table, layout: Layout, sections: Mapping[int, str]) -> list[str]:
    """Gives each row of ml2010 or of analogies its group, from a column or else from the heading above it."""
    if layout.kind != "analogies" and layout.phrase_set != "ml2010":
        return [""] * len(table.lines)
    for column, heading in enumerate(table.headings):
        if heading_key(heading) in _GROUP_HEADINGS:
            return table.texts(column)
    starts, names = list(sections), ["", *sections.values()]
    return [names[bisect(starts, line)] for line in table.lines]


def _phrases(cells: Sequence[str], layout: Layout, group: str) -> tuple[Phrase, ...]:
    if layout.kind == "relpron":
        if cells[0] not in _RELPRON_TYPES or not cells[1].endswith(":"):
            raise InputError("expected a line such as 'SBJ telescope_N: device_N that detect_V planet_N'")
        term, *words = (re.sub(r"_[NV]$", "", cell.removesuffix(":")) for cell in cells[1:])
        return Phrase((term,)), Phrase(tuple(words), _RELPRON_TYPES[cells[0]])
    if layout.kind == "analogies":
        return tuple(Phrase((cell,)) for cell in cells)
    if not layout.phrase_set:
        return tuple(Phrase(tuple(cell.split())) for cell in cells)
    half = len(cells) // 2
    sides, types = [tuple(cells[:half]), tuple(cells[half:])], _SV if half == 2 else _SVO
    if layout.phrase_set == "ml2010":
        if group not in _ML2010_TYPES:
            raise InputError(f"the type must be one of {', '.join(_ML2010_TYPES)}")
        types = _ML2010_TYPES[group]
        if group == "verbobjects":  # Those rows give the noun first.
            sides = [words[::-1] for words in sides]
    return tuple(Phrase(words, types) for words in sides)


def _rating(cell: str, kind: Kind) -> float:
    if kind == "entailment":
        if cell.lower() not in TRUTH_VALUES:
            raise InputError(f"expected True or False, not {excerpt(cell)}")
        return TRUTH_VALUES[cell.lower()]
    if not is_number(cell) or not math.isfinite(rating := as_number(cell)):
        raise InputError(f"expected a number for the score, not {excerpt(cell)}")
    return rating


def _without_tags(items: list[Item]) -> list[Item]:
    """Strips the endings `-n`, `-v` and `-j` if every word has one, as in MEN's lemma form."""
    words = (word for item in items for phrase in item.phrases for word in phrase.words)
    if not all(re.search(r".-[nvj]$", word) for word in words):
        return items

    def stripped(phrase: Phrase) -> Phrase:
        return Phrase(tuple(word[:-2] for word in phrase.words))

    return [item._replace(phrases=tuple(map(stripped, item.phrases))) for item in items]
