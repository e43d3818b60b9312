"""Sets of human judgements about words and phrases. The layout is told from the content."""

from __future__ import annotations

import csv
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike, read_lines


class Phrase(NamedTuple):
    """Words, with their pregroup types where the layout gives those."""

    words: tuple[str, ...]
    types: tuple[str, ...] = ()


class Item(NamedTuple):
    """Two phrases to compare, or an analogy's four words, with every rating that they got."""

    phrases: tuple[Phrase, ...]
    ratings: tuple[float, ...]
    group: str = ""


Kind = Literal["ratings", "entailment", "relpron", "analogies"]


@dataclass(frozen=True)
class Benchmark:
    """In `entailment` a rating is 1 or 0. In `relpron`, each item is a term and one of its properties."""

    name: str
    kind: Kind
    items: tuple[Item, ...]

    @property
    def words(self) -> set[str]:
        return {word for item in self.items for phrase in item.phrases for word in phrase.words}


_Row = tuple[tuple[Phrase, ...], float, str]

_SV, _SVO = ("n", "n^r s"), ("n", "n^r s n^l", "n")
_ML2010 = {"adjectivenouns": ("n n^l", "n"), "compoundnouns": ("n n^l", "n"), "verbobjects": ("s n^l", "n")}
_RELATIVES = {"SBJ": ("n", "n^r n s^l n", "n^r s n^l", "n"), "OBJ": ("n", "n^r n n^ll s^l", "n", "n^r s n^l")}
# The columns of the two phrases, of the rating, and the phrases' types.
_HEADED = (
    ("subject verb object", "subject landmark object", "input", _SVO),
    ("noun verb", "noun landmark", "input", _SV),
    ("subject1 verb1 object1", "subject2 verb2 object2", "score", _SVO),
    ("s1lemma1 s1lemma2", "s2lemma1 s2lemma2", "rating", ()),
)
_SCORES = ("simlex999", "score", "similarity", "sim", "rating", "human (mean)", "label")
_ANSWERS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def read_benchmark(path: PathLike, encoding: str | None = None) -> Benchmark:
    """Reads rated pairs, entailment pairs, analogies, RELPRON, or one of the four phrase sets."""
    lines = [
        (number, unicodedata.normalize("NFC", line))
        for number, line in enumerate(read_lines(path, encoding), 1)
        if line.strip(" \t,;\xa0") and not line.startswith("#")
    ]
    if not lines:
        raise InputError(f"{path}: holds no pairs")
    split = _splitter([line for _, line in lines[:20]])
    kind, headed, read = _layout(split(lines[0][1]), split(lines[min(1, len(lines) - 1)][1]))
    ratings: dict[tuple[tuple[Phrase, ...], str], list[float]] = {}
    section = ""
    for number, line in lines[headed:]:
        if kind == "analogies" and line.lstrip().startswith(":"):
            section = line.strip(": \t")
        elif not (headed and line == lines[0][1]):
            try:
                phrases, rating, group = read(split(line))
            except (InputError, csv.Error) as error:
                raise InputError(f"{path}:{number}: {error}; found {excerpt(line)}") from None
            ratings.setdefault((phrases, group or section), []).append(rating)
    if not ratings:
        raise InputError(f"{path}: holds no pairs, only the heading {excerpt(lines[0][1])}")
    items = [Item(phrases, tuple(own), group) for (phrases, group), own in ratings.items()]
    return Benchmark(str(path), kind, tuple(_without_tags(items)))


def _splitter(top: Sequence[str]) -> Callable[[str], list[str]]:
    for delimiter in "\t;,":
        if 2 * sum(line.count(delimiter) >= 2 for line in top) > len(top):

            def split(line: str, delimiter: str = delimiter) -> list[str]:
                fields = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
                while fields and not fields[-1].strip():
                    fields.pop()
                return [field.strip() for field in fields]

            return split
    return str.split


def _layout(first: list[str], second: list[str]) -> tuple[Kind, bool, Callable[[list[str]], _Row]]:
    """The kind of set, whether its first line is a heading, and the reader of a row."""
    names = [field.lower() for field in first]
    if first[0] in _RELATIVES:
        return "relpron", False, _relative
    if first[0].startswith(":") or (len(first) == 4 and all(_value(x) is None for x in first + second)):
        return "analogies", False, _analogy
    for left, right, score, types in _HEADED:
        if {*left.split(), *right.split(), score} <= set(names):
            return "ratings", True, _headed_reader(names, (left, right), score, types)
    numbered = len(names) >= 3 and (names[0][-1:], names[1][-1:]) == ("1", "2") and _value(names[2]) is None
    headed = numbered or any(name in _SCORES for name in names[2:])  # A first pair may just lack its score.
    column = next((names.index(name) for name in _SCORES if headed and name in names[2:]), 2)
    example = (second if headed else first)[column:][:1]
    entailment = bool(example) and example[0].lower() in _ANSWERS
    widest = math.inf if headed or entailment else max(len(first), 3)

    def pair(fields: list[str]) -> _Row:
        if not column < len(fields) <= widest or not all(fields[:2]):
            raise InputError("expected two words or phrases and a score, with tabs between them")
        if (fields[column].lower() in _ANSWERS) != entailment:
            raise InputError("expected True or False" if entailment else "expected a number")
        phrases = tuple(Phrase(tuple(field.split())) for field in fields[:2])
        return phrases, _rating(fields[column]), ""

    return "entailment" if entailment else "ratings", headed, pair


def _headed_reader(
    names: list[str], sides: tuple[str, str], score: str, types: tuple[str, ...]
) -> Callable[[list[str]], _Row]:
    def read(fields: list[str]) -> _Row:
        if len(fields) != len(names) or not all(fields):
            raise InputError(f"expected the heading's {len(names)} fields")
        row = dict(zip(names, fields, strict=True))
        group = "" if types else row.get("type", "")
        if not types and group not in _ML2010:
            raise InputError(f"the type must be one of {', '.join(_ML2010)}")
        order = -1 if group == "verbobjects" else 1  # Those rows give the noun first.
        phrases = (
            Phrase(tuple(row[x] for x in side.split()[::order]), types or _ML2010[group]) for side in sides
        )
        return tuple(phrases), _rating(row[score]), group

    return read


def _relative(fields: list[str]) -> _Row:
    if len(fields) != 6 or fields[0] not in _RELATIVES or not fields[1].endswith(":"):
        raise InputError("expected a line such as 'SBJ telescope_N: device_N that detect_V planet_N'")
    term, *words = (re.sub(r"_[NV]$", "", field.removesuffix(":")) for field in fields[1:])
    return (Phrase((term,)), Phrase(tuple(words), _RELATIVES[fields[0]])), 1.0, ""


def _analogy(fields: list[str]) -> _Row:
    if len(fields) != 4:
        raise InputError("expected an analogy's four words")
    return tuple(Phrase((word,)) for word in fields), 1.0, ""


def _value(field: str) -> float | None:
    try:
        value = _ANSWERS[field.lower()] if field.lower() in _ANSWERS else float(field.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) else None


def _rating(field: str) -> float:
    if (value := _value(field)) is None:
        raise InputError("expected a number for the score; phrases of several words need tabs between them")
    return value


def _without_tags(items: list[Item]) -> list[Item]:
    """MEN's lemma form ends every word in `-n`, `-v` or `-j`."""
    if not all(re.search(r".-[nvj]$", word) for x in items for phrase in x.phrases for word in phrase.words):
        return items
    return [
        x._replace(phrases=tuple(Phrase(tuple(w[:-2] for w in p.words)) for p in x.phrases)) for x in items
    ]
