"""Reads sets of human judgements about words and phrases. A file's layout is told from its content."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike, read_lines

Kind = Literal["ratings", "entailment", "relpron", "analogies"]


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
    """

    name: str
    kind: Kind
    items: tuple[Item, ...]

    @property
    def words(self) -> set[str]:
        """Every word of every phrase."""
        return {word for item in self.items for phrase in item.phrases for word in phrase.words}


class _Row(NamedTuple):
    phrases: tuple[Phrase, ...]
    rating: float = 1.0
    group: str = ""


class _Layout(NamedTuple):
    kind: Kind
    has_heading: bool
    read_row: Callable[[list[str]], _Row]


class _PhraseColumns(NamedTuple):
    """The headings of the two phrases' words and of the rating. Without `types`, each row names its own."""

    first: tuple[str, ...]
    second: tuple[str, ...]
    rating: str
    types: tuple[str, ...] = ()


_SV, _SVO = ("n", "n^r s"), ("n", "n^r s n^l", "n")
_PHRASE_SETS = {
    "gs2011": _PhraseColumns(("subject", "verb", "object"), ("subject", "landmark", "object"), "input", _SVO),
    "ml2008": _PhraseColumns(("noun", "verb"), ("noun", "landmark"), "input", _SV),
    "ks2014": _PhraseColumns(
        ("subject1", "verb1", "object1"), ("subject2", "verb2", "object2"), "score", _SVO
    ),
    "ml2010": _PhraseColumns(("s1lemma1", "s1lemma2"), ("s2lemma1", "s2lemma2"), "rating"),
}
_ML2010_TYPES = {
    "adjectivenouns": ("n n^l", "n"),
    "compoundnouns": ("n n^l", "n"),
    "verbobjects": ("s n^l", "n"),
}
_RELPRON_TYPES = {
    "SBJ": ("n", "n^r n s^l n", "n^r s n^l", "n"),
    "OBJ": ("n", "n^r n n^ll s^l", "n", "n^r s n^l"),
}
_SCORE_HEADINGS = ("simlex999", "score", "similarity", "sim", "rating", "human (mean)", "label")
_TRUTH_VALUES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_LONGEST_LINE = 100_000  # The csv module refuses a field that is much longer.


def read_benchmark(path: PathLike, encoding: str | None = None) -> Benchmark:
    """Reads rated pairs, entailment pairs, analogies, RELPRON, or one of the four phrase sets.

    Args:
        path: The file, plain or compressed.
        encoding: Its encoding, if it is not UTF-8.

    Returns:
        The benchmark. Rows about the same phrases are one item, with several ratings.
    """
    numbered = [
        (number, unicodedata.normalize("NFC", line))
        for number, line in enumerate(read_lines(path, encoding), 1)
        if line.strip(" \t,;\xa0") and not line.startswith("#")
    ]
    if not numbered:
        raise InputError(f"{path}: holds no pairs")
    top = [line for _, line in numbered[:20]]
    split = _choose_splitter(top)
    layout = _detect_layout(split(top[0]), split(top[1] if len(top) > 1 else top[0]))
    ratings: dict[tuple[tuple[Phrase, ...], str], list[float]] = {}
    section = ""
    for number, line in numbered:
        if layout.has_heading and line == top[0]:  # Files that were joined repeat it.
            continue
        if layout.kind == "analogies" and line.lstrip().startswith(":"):
            section = line.strip(": \t")
            continue
        try:
            row = layout.read_row(split(line))
        except (InputError, csv.Error) as error:
            raise InputError(f"{path}:{number}: {error}; found {excerpt(line)}") from None
        ratings.setdefault((row.phrases, row.group or section), []).append(row.rating)
    if not ratings:
        raise InputError(f"{path}: holds no pairs, only the heading {excerpt(top[0])}")
    items = [Item(phrases, tuple(values), group) for (phrases, group), values in ratings.items()]
    return Benchmark(str(path), layout.kind, tuple(_without_tags(items)))


def _choose_splitter(top: Sequence[str]) -> Callable[[str], list[str]]:
    """Splits at the first delimiter that most lines have twice, or else at spaces."""
    for delimiter in "\t;,":
        if len([line for line in top if line.count(delimiter) >= 2]) > len(top) / 2:
            return partial(_split_at, delimiter)
    return str.split


def _split_at(delimiter: str, line: str) -> list[str]:
    (fields,) = csv.reader([line[:_LONGEST_LINE]], delimiter=delimiter, skipinitialspace=True)
    while fields and not fields[-1].strip():
        fields.pop()
    return [field.strip() for field in fields]


def _detect_layout(first: list[str], second: list[str]) -> _Layout:
    """Tells the layout from the fields of the first two lines."""
    if first[0] in _RELPRON_TYPES:
        return _Layout("relpron", False, _read_relpron)
    if first[0].startswith(":") or (len(first) == 4 and all(_as_number(x) is None for x in first + second)):
        return _Layout("analogies", False, _read_analogy)
    names = [field.lower() for field in first]
    for columns in _PHRASE_SETS.values():
        if {*columns.first, *columns.second, columns.rating} <= set(names):
            return _Layout("ratings", True, partial(_read_phrases, names, columns))
    return _layout_of_pairs(names, second)


def _layout_of_pairs(first: list[str], second: list[str]) -> _Layout:
    """Finds the score's column in a file of pairs. `first` is in lower case."""
    score_heading = next((name for name in _SCORE_HEADINGS if name in first[2:]), None)
    # A line without a number is not always a heading: it may be a pair that lacks its score.
    like_word1_word2 = (
        len(first) >= 3 and first[0].endswith("1") and first[1].endswith("2") and _as_number(first[2]) is None
    )
    has_heading = score_heading is not None or like_word1_word2
    column = first.index(score_heading) if score_heading else 2
    example = second if has_heading else first
    is_entailment = column < len(example) and example[column].lower() in _TRUTH_VALUES
    most_fields = math.inf if has_heading or is_entailment else max(len(first), 3)

    def read_pair(fields: list[str]) -> _Row:
        if not column < len(fields) <= most_fields or not all(fields[:2]):
            raise InputError("expected two words or phrases and a score, with tabs between them")
        if (fields[column].lower() in _TRUTH_VALUES) != is_entailment:
            raise InputError("expected True or False" if is_entailment else "expected a number")
        return _Row(tuple(Phrase(tuple(field.split())) for field in fields[:2]), _read_rating(fields[column]))

    return _Layout("entailment" if is_entailment else "ratings", has_heading, read_pair)


def _read_phrases(names: list[str], columns: _PhraseColumns, fields: list[str]) -> _Row:
    if len(fields) != len(names) or not all(fields):
        raise InputError(f"expected the heading's {len(names)} fields")
    row = dict(zip(names, fields, strict=True))
    types, group = columns.types, ""
    if not types:
        group = row.get("type", "")
        if group not in _ML2010_TYPES:
            raise InputError(f"the type must be one of {', '.join(_ML2010_TYPES)}")
        types = _ML2010_TYPES[group]
    sides = [tuple(row[name] for name in side) for side in (columns.first, columns.second)]
    if group == "verbobjects":  # Those rows give the noun first.
        sides = [words[::-1] for words in sides]
    return _Row(tuple(Phrase(words, types) for words in sides), _read_rating(row[columns.rating]), group)


def _read_relpron(fields: list[str]) -> _Row:
    if len(fields) != 6 or fields[0] not in _RELPRON_TYPES or not fields[1].endswith(":"):
        raise InputError("expected a line such as 'SBJ telescope_N: device_N that detect_V planet_N'")
    term, *words = (re.sub(r"_[NV]$", "", field.removesuffix(":")) for field in fields[1:])
    return _Row((Phrase((term,)), Phrase(tuple(words), _RELPRON_TYPES[fields[0]])))


def _read_analogy(fields: list[str]) -> _Row:
    if len(fields) != 4:
        raise InputError("expected an analogy's four words")
    return _Row(tuple(Phrase((word,)) for word in fields))


def _read_rating(field: str) -> float:
    if (value := _as_number(field)) is None:
        raise InputError("expected a number for the score; phrases of several words need tabs between them")
    return value


def _as_number(field: str) -> float | None:
    """Reads a finite number, which may have a decimal comma, or a truth value."""
    if field.lower() in _TRUTH_VALUES:
        return _TRUTH_VALUES[field.lower()]
    try:
        value = float(field.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _without_tags(items: list[Item]) -> list[Item]:
    """Strips the endings `-n`, `-v` and `-j` if every word has one, as in MEN's lemma form."""
    words = (word for item in items for phrase in item.phrases for word in phrase.words)
    if not all(re.search(r".-[nvj]$", word) for word in words):
        return items

    def stripped(phrase: Phrase) -> Phrase:
        return Phrase(tuple(word[:-2] for word in phrase.words))

    return [item._replace(phrases=tuple(map(stripped, item.phrases))) for item in items]
