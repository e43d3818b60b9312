"""Reads sets of human judgements about words and phrases, from a table whose columns show its kind."""

from __future__ import annotations

import math
import re
import unicodedata
import warnings
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io import records
from tensornli.io.records import Frame
from tensornli.io.sentences import words_without_punctuation
from tensornli.io.table import (
    MISSING_VALUES,
    Columns,
    InputTable,
    TableOptions,
    as_number,
    heading_key,
    is_number,
    look_like_ids,
    mostly_numbers,
)
from tensornli.io.text import PathLike

Kind = Literal["ratings", "entailment", "relpron", "analogies"]

_TRUTH_VALUES = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}

# The known headings, as `heading_key` spells them. Each list is in order of preference.
_SCORES = ("simlex999", "score", "similarity", "sim", "rating", "humanmean", "relatednessscore", "label")
_ANALOGIES = (
    ("word1", "word2", "word3", "target"),
    ("word1", "word2", "word3", "word4"),
    ("w1", "w2", "w3", "w4"),
)
_PAIRS = (
    *((f"{stem}1", f"{stem}2") for stem in ("word", "w", "term", "phrase", "sentence", "text")),
    *((f"{stem}a", f"{stem}b") for stem in ("word", "sentence", "text")),
)
# Of each standard set: the rating's heading, and then those of the first phrase's words and the second's.
_PHRASE_SETS = {
    "gs2011": ("input", "subject", "verb", "object", "subject", "landmark", "object"),
    "ml2008": ("input", "noun", "verb", "noun", "landmark"),
    "ks2014": ("score", "subject1", "verb1", "object1", "subject2", "verb2", "object2"),
    "ml2010": ("rating", "s1lemma1", "s1lemma2", "s2lemma1", "s2lemma2"),
}
_GROUP_HEADINGS = ("type", "category", "section")
# A heading, and not a damaged score such as `about 2.5` or `#DIV/0!`.
_HEADING = re.compile(r"(?!inf$|.*\d[.,]\d)[^\W\d].*")
_MEAN = re.compile("mean|avg|average")
_NEVER_A_SCORE = re.compile(
    r".*id|idx|fold|year|index.*|unnamed.*|n|no|count|freq.*|sd.*|.*std.*|.*dev(iation)?|var.*"
)

# The pregroup types of the standard sets' words.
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

# Lines such as `: capitals` and `# comment`. A spreadsheet may quote them, and pads them with empty cells.
_SECTION = re.compile(r'\s*"?:["\s,;|]*(?P<name>[^"\s,;|]+( [^"\s,;|]+)*)["\s,;|]*')
_COMMENT = re.compile('"?#')


class RatedPhrase(NamedTuple):
    """Words, with their pregroup types where the layout gives those."""

    words: tuple[str, ...]
    types: tuple[str, ...] = ()


class Item(NamedTuple):
    """Two phrases to compare, or an analogy's four words, with every rating that they got."""

    phrases: tuple[RatedPhrase, ...]
    ratings: tuple[float, ...]
    group: str = ""


@dataclass(frozen=True)
class Benchmark:
    """A set of judgements. An `entailment` is rated 1 or 0, and a `relpron` item is a term and a property."""

    name: str
    kind: Kind
    items: tuple[Item, ...]
    format: str  # The file's layout, with the columns that were used.
    skipped: Mapping[str, int]  # The number of rows that were left out, for each reason.
    notes: tuple[str, ...]  # What the reader assumed or left out.

    @property
    def words(self) -> set[str]:
        return {word for item in self.items for phrase in item.phrases for word in phrase.words}

    def warn_of_notes(self) -> None:
        for note in self.notes:
            warnings.warn(f"{self.name}: {note}", DataWarning, stacklevel=3)

    def tokenised(self, whole_words: Container[str] = ()) -> Benchmark:
        """Tokenises a user's own phrases and drops their punctuation, except in `whole_words` such as Mr."""

        def tokenise(phrase: RatedPhrase) -> RatedPhrase:
            if phrase.types or self.kind == "analogies":
                return phrase
            words: list[str] = []
            for word in phrase.words:
                words += [word] if word in whole_words else words_without_punctuation(word)
            return RatedPhrase(tuple(words) or phrase.words)

        items = (item._replace(phrases=tuple(map(tokenise, item.phrases))) for item in self.items)
        return replace(self, items=_merged(items))


class _Layout(NamedTuple):
    """A benchmark's kind and columns, and its name if it is one of the four phrase sets."""

    kind: Kind
    columns: Columns
    phrase_set: str = ""


def read_benchmark(source: PathLike | Frame, options: TableOptions | None = None) -> Benchmark:
    """Reads rated pairs, entailment pairs, analogies, RELPRON, or one of the four phrase sets."""
    options = options or TableOptions()
    table, sections = _read_table(source, options)
    if not table.lines:
        raise InputError(f"{table.name}: holds no pairs")
    if not table.has_header and _has_unknown_header(table):
        table = table.with_first_row_as_header()
    layout = _find_layout(table, options)
    label, texts = layout.columns
    scores = ["1"] * len(table.lines) if label is None else table.texts(label)
    rows = zip(table.lines, scores, _groups(table, layout, sections), *map(table.texts, texts), strict=True)
    items = []
    skipped: Counter[str] = Counter()
    for line, score, group, *cells in rows:
        if score.lower() in MISSING_VALUES or not all(cells):
            skipped["no score" if all(cells) else "an empty word"] += 1
            continue
        try:
            phrases = _phrases([unicodedata.normalize("NFC", cell) for cell in cells], layout, group)
            items.append(Item(phrases, (_rating(score, layout.kind),), group))
        except InputError as error:
            raise InputError(f"{table.name}:{line}: {error}") from None
    skips = [f"skipped {count:,} of {len(table.lines):,} rows: {why}" for why, count in skipped.items()]
    if not items:
        raise InputError(f"{table.name}: holds no pairs; {'; '.join(skips)}")
    described, notes = layout.columns.describe(table), (*table.notes, *skips)
    return Benchmark(table.name, layout.kind, _without_tags(_merged(items)), described, dict(skipped), notes)


def _merged(items: Iterable[Item]) -> tuple[Item, ...]:
    """Joins the items about the same phrases into one, with several ratings."""
    ratings: dict[tuple[tuple[RatedPhrase, ...], str], list[float]] = defaultdict(list)
    for item in items:
        ratings[item.phrases, item.group].extend(item.ratings)
    return tuple(Item(phrases, tuple(each), group) for (phrases, group), each in ratings.items())


def _read_table(source: PathLike | Frame, options: TableOptions) -> tuple[InputTable, dict[int, str]]:
    """Reads the table without its `#` comments, and returns its `: section` headings by line."""
    lines = records.open_source(source, options.encoding)
    if isinstance(lines, InputTable):
        return lines, {}
    if records.looks_like_json(records.first_lines(lines)):
        return records.read_json_table(lines, str(source)), {}
    starts = {n: found for n, line in enumerate(lines, 1) if (found := _SECTION.fullmatch(line))}
    lines = ["" if n in starts or _COMMENT.match(line) else line for n, line in enumerate(lines, 1)]
    expected = records.Expected(_has_known_headings, least_width=3, of_words=True)
    table = records.read_delimited(lines, str(source), options, expected)
    return table, {number: found["name"] for number, found in starts.items()}


def _groups(table: InputTable, layout: _Layout, sections: Mapping[int, str]) -> list[str]:
    """Finds the group of each row of ml2010 or of analogies, in a column or else in the heading above it."""
    if layout.kind != "analogies" and layout.phrase_set != "ml2010":
        return [""] * len(table.lines)
    for column, key in enumerate(table.keys):
        if key in _GROUP_HEADINGS:
            return table.texts(column)
    starts, names = list(sections), ["", *sections.values()]
    return [names[bisect(starts, line)] for line in table.lines]


def _phrases(cells: Sequence[str], layout: _Layout, group: str) -> tuple[RatedPhrase, ...]:
    if layout.kind == "relpron":
        if cells[0] not in _RELPRON_TYPES or not cells[1].endswith(":"):
            raise InputError("expected a line such as 'SBJ telescope_N: device_N that detect_V planet_N'")
        term, *words = (re.sub(r"_[NV]$", "", cell.removesuffix(":")) for cell in cells[1:])
        return RatedPhrase((term,)), RatedPhrase(tuple(words), _RELPRON_TYPES[cells[0]])
    if layout.kind == "analogies":
        return tuple(RatedPhrase((cell,)) for cell in cells)
    if not layout.phrase_set:
        return tuple(RatedPhrase(tuple(cell.split())) for cell in cells)
    half = len(cells) // 2
    sides, types = [tuple(cells[:half]), tuple(cells[half:])], _SV if half == 2 else _SVO
    if layout.phrase_set == "ml2010":
        if group not in _ML2010_TYPES:
            raise InputError(f"the type must be one of {', '.join(_ML2010_TYPES)}")
        types = _ML2010_TYPES[group]
        if group == "verbobjects":  # Those rows give the noun first.
            sides = [words[::-1] for words in sides]
    return tuple(RatedPhrase(words, types) for words in sides)


def _rating(cell: str, kind: Kind) -> float:
    if kind == "entailment":
        if cell.lower() not in _TRUTH_VALUES:
            raise InputError(f"expected True or False, not {excerpt(cell)}")
        return _TRUTH_VALUES[cell.lower()]
    if not is_number(cell) or not math.isfinite(rating := as_number(cell)):
        raise InputError(f"expected a number for the score, not {excerpt(cell)}")
    return rating


def _without_tags(items: tuple[Item, ...]) -> tuple[Item, ...]:
    """Strips the endings `-n`, `-v` and `-j` if every word has one, as in MEN's lemma form."""
    words = (word for item in items for phrase in item.phrases for word in phrase.words)
    if not all(re.search(r".-[nvj]$", word) for word in words):
        return items

    def stripped(phrase: RatedPhrase) -> RatedPhrase:
        return RatedPhrase(tuple(word[:-2] for word in phrase.words))

    return tuple(item._replace(phrases=tuple(map(stripped, item.phrases))) for item in items)


def _has_known_headings(cells: Sequence[str]) -> bool:
    """Says whether cells hold the headings of all the words. One known word may be just a word to rate."""
    keys = set(map(heading_key, cells))
    return any(keys.issuperset(group) for group in (*_PAIRS, *(words for _, *words in _PHRASE_SETS.values())))


def _find_layout(table: InputTable, options: TableOptions) -> _Layout:
    if len(options.text_names) not in (0, 2, 4):
        raise InputError("--text_columns takes two columns or, for analogies, four")
    if not options.text_columns and (standard := _standard_layout(table, options)):
        return standard
    label, texts = table.find_columns(options, _SCORES, (*_ANALOGIES, *_PAIRS))
    scores = [n for n in range(table.width) if n not in texts and _holds_scores(table.sample(n))]
    texts = texts or _columns_of_words(table, scores if label is None else [label, *scores])
    if len(texts) == 4:
        return _Layout("analogies", Columns(None, texts))
    if label is None or (label not in scores and not options.label_column):
        label = _column_of_scores(table, [n for n in scores if n not in texts])
    kind: Kind = "entailment" if _holds_truth_values(table.sample(label)) else "ratings"
    return _Layout(kind, Columns(label, texts))


def _standard_layout(table: InputTable, options: TableOptions) -> _Layout | None:
    """Recognises RELPRON and the four phrase sets."""
    if table.width == 6 and table.sample(0)[0] in ("SBJ", "OBJ"):
        return _Layout("relpron", Columns(None, tuple(range(6))))
    for name, (rating, *words) in _PHRASE_SETS.items():
        if table.has(words) and (rating in table.keys or options.label_column):
            texts = tuple(map(table.position, words))
            return _Layout("ratings", Columns(table.position(options.label_column or rating), texts), name)
    return None


def _has_unknown_header(table: InputTable) -> bool:
    """Says whether the first row has a name above every column of scores."""
    samples = [table.sample(n) for n in range(table.width)]
    above_scores = [first for first, *others in samples if _holds_scores(others)]
    filled = [cell for cell in above_scores if cell.lower() not in MISSING_VALUES]
    return bool(filled) and all(_HEADING.fullmatch(cell) and not _holds_scores([cell]) for cell in filled)


def _columns_of_words(table: InputTable, scores: Sequence[int]) -> tuple[int, ...]:
    """Finds the words where no headings show them: two before the score, or an analogy's four."""
    words = [n for n in range(table.width) if n not in scores and any(table.sample(n))]
    if len(words) > 2 and look_like_ids(table.sample(words[0])):
        del words[0]
    first_score = min((n for n in scores if words and n > words[0]), default=None)
    are_single_words = not any(" " in cell for n in words for cell in table.sample(n)[:1])
    if len(words) == 2 or (len(words) == 4 and first_score is None and are_single_words):
        return tuple(words)
    if table.width == 3 and not words:  # The words are numerals.
        return (0, 1)
    before = [n for n in words if first_score is not None and n < first_score]
    variety = [len(set(table.sample(n))) for n in before]
    # Any other column, such as a part of speech, must have no more different values than either word's.
    if len(before) < 2 or max(variety[2:], default=0) > min(variety[:2]):
        raise table.cannot_tell("the words")
    return tuple(before[:2])


def _column_of_scores(table: InputTable, scores: Sequence[int]) -> int:
    """Picks the score among the columns of numbers, in a table that has no known heading for it."""
    keys = table.keys
    candidates = [n for n in scores if not _NEVER_A_SCORE.fullmatch(keys[n])]
    if len(candidates) > 1 and candidates[0] == 0 and not keys[0] and all(map(str.isdigit, table.sample(0))):
        del candidates[0]  # It numbers the rows.
    means = [n for n in candidates if _MEAN.search(keys[n])]
    if not table.has_header and 2 in candidates:
        chosen, is_evident = 2, len(candidates) == 1
    elif means or len(candidates) == 1:
        chosen, is_evident = (means or candidates)[0], len(means) == 1
    else:
        raise table.cannot_tell("the score")
    if not is_evident:
        table.notes.append(f"took {excerpt(table.column_name(chosen))} for the score; see --label_column")
    return chosen


def _holds_scores(cells: Sequence[str]) -> bool:
    return mostly_numbers(cells) or _holds_truth_values(cells)


def _holds_truth_values(cells: Sequence[str]) -> bool:
    return sum(cell.lower() in _TRUTH_VALUES for cell in cells) > len(cells) / 2
