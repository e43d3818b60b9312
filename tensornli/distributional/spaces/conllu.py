"""Reads dependency parses in CoNLL-U, with the labels of Universal Dependencies or of spaCy."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, lines_of, open_unpacked

_COLUMNS = 10
_LINES_TO_PEEK = 100


class Sentence(NamedTuple):
    """A parsed sentence, as lists with an item for each token.

    Attributes:
        lemmas: The lemmas, in lower case.
        tags: The parts of speech.
        heads: The position of each token's head, from 0, or -1 for a root.
        labels: The dependency labels.
        participles: The positions of the past participles, where Penn's tags or the features mark them.
    """

    lemmas: list[str]
    tags: list[str]
    heads: list[int]
    labels: list[str]
    participles: set[int]


def holds_conllu(path: PathLike, encoding: str | None = None) -> bool:
    """Tells whether a file begins as CoNLL-U does."""
    with open_unpacked(path) as stream:
        is_conllu, _ = peek_for_conllu(lines_of(stream, path, encoding, split_long=True))
        return is_conllu


def peek_for_conllu(lines: Iterator[str]) -> tuple[bool, Iterator[str]]:
    """Tells whether the lines begin as CoNLL-U does, and gives them all back, since a pipe is read once."""
    peeked = []
    for line in islice(lines, _LINES_TO_PEEK):
        peeked.append(line)
        if line.strip() and not line.startswith("#"):
            fields = line.split("\t")
            is_first_token = fields[0].partition("-")[0] in ("1", "0.1")
            return len(fields) >= 8 and is_first_token, chain(peeked, lines)
    return False, chain(peeked, lines)


def read_sentences(lines: Iterable[str], path: PathLike) -> Iterator[Sentence]:
    """Reads the sentences, and skips comments, ranges of tokens and empty nodes.

    A token without a lemma stands for itself. `path` is for error messages.
    """
    lemmas, tags, heads, labels, participles = sentence = Sentence([], [], [], [], set())
    for number, line in enumerate(chain(lines, [""]), 1):
        fields = line.split("\t")
        if len(fields) == _COLUMNS and fields[0].isdecimal():
            token_id, form, lemma, tag, penn_tag, features, head, label, _, _ = fields
            if token_id != str(len(lemmas) + 1):
                raise InputError(f"{path}:{number}: expected token {len(lemmas) + 1}, found {token_id[:20]}")
            if head != "_" and not (head.isdecimal() and len(head) < 10):
                raise InputError(f"{path}:{number}: the head must be a token's number, not {head[:20]!r}")
            if penn_tag == "VBN" or ("VerbForm=Part" in features and "Tense=Past" in features):
                participles.add(len(lemmas))
            lemmas.append((form if lemma == "_" else lemma).lower())
            tags.append(tag)
            heads.append(-1 if head == "_" else int(head) - 1)
            labels.append(label)
        elif not line.strip():
            if not lemmas:
                continue
            if max(heads) >= len(heads):
                raise InputError(
                    f"{path}:{number - 1}: a sentence of {len(heads)} tokens has the head {max(heads) + 1}"
                )
            yield sentence
            lemmas, tags, heads, labels, participles = sentence = Sentence([], [], [], [], set())
        elif not line.startswith("#") and (len(fields) != _COLUMNS or not fields[0][:1].isdecimal()):
            raise InputError(
                f"{path}:{number}: expected a number and nine more fields, between tabs; found {len(fields)}"
            )
