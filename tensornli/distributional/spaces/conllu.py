"""Reading dependency parses in CoNLL-U, with the labels of Universal Dependencies or of spaCy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, lines_of, open_unpacked

_COLUMNS = 10


class Sentence(NamedTuple):
    """For each token: its lemma in lower case, its part of speech, its head's place or -1, and its label."""

    lemmas: list[str]
    tags: list[str]
    heads: list[int]
    labels: list[str]


def holds_conllu(path: PathLike, encoding: str | None = None) -> bool:
    with open_unpacked(path) as stream:
        return sniff(lines_of(stream, path, encoding, split_long=True))[0]


def sniff(lines: Iterator[str]) -> tuple[bool, Iterator[str]]:
    """Whether the lines begin as CoNLL-U does, and all of them."""
    top = []
    for line in islice(lines, 100):
        top.append(line)
        if line.strip() and not line.startswith("#"):
            fields = line.split("\t")
            return len(fields) >= 8 and fields[0].partition("-")[0] in ("1", "0.1"), chain(top, lines)
    return False, chain(top, lines)


def read_sentences(lines: Iterable[str], path: PathLike) -> Iterator[Sentence]:
    """Skips comments, ranges of tokens and empty nodes. A token without a lemma stands for itself."""
    sentence = Sentence([], [], [], [])
    lemmas, tags, heads, labels = sentence
    for number, line in enumerate(chain(lines, [""]), 1):
        fields = line.split("\t")
        if len(fields) == _COLUMNS and fields[0].isdecimal():
            place, form, lemma, tag, _, _, head, label, _, _ = fields
            if place != str(len(lemmas) + 1):
                raise InputError(f"{path}:{number}: expected token {len(lemmas) + 1}, found {place[:20]}")
            if head != "_" and not (head.isdecimal() and len(head) < 10):
                raise InputError(f"{path}:{number}: the head must be a token's number, not {head[:20]!r}")
            lemmas.append((form if lemma == "_" else lemma).lower())
            tags.append(tag)
            heads.append(-1 if head == "_" else int(head) - 1)
            labels.append(label)
        elif not line.strip():
            if lemmas:
                if max(heads) >= len(heads):
                    at = f"{path}:{number - 1}"
                    raise InputError(f"{at}: a sentence of {len(heads)} tokens has the head {max(heads) + 1}")
                yield sentence
                lemmas, tags, heads, labels = sentence = Sentence([], [], [], [])
        elif not line.startswith("#") and (len(fields) != _COLUMNS or not fields[0][:1].isdecimal()):
            raise InputError(
                f"{path}:{number}: expected a number and nine more fields, between tabs; found {len(fields)}"
            )
