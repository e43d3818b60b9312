"""Turns raw text into a parsed corpus in CoNLL-U, with spaCy."""

from __future__ import annotations

import gzip
import hashlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

from tqdm import tqdm

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, as_paths, lines_of, open_unpacked, read_bytes
from tensornli.base.outputs import protecting, remove_if_empty, require_new, reserving
from tensornli.base.writing import remove_partials, replacing, write_atomically
from tensornli.data.spacy_model import spacy_model
from tensornli.distributional.spaces.conllu import holds_conllu

if TYPE_CHECKING:
    from spacy.tokens import Doc

_PASSAGE_CHARACTERS = 3_000  # The parser gets at most this much as one document.
_PART_CHARACTERS = 500_000  # Progress is saved after about this much.


class ParsedCorpus(TypedDict):
    """The size of a parsed corpus, and its file."""

    sentences: int
    tokens: int
    path: str


@explains_wrong_arguments
def parse_corpus(
    corpus: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    encoding: str | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> ParsedCorpus:
    """Parses text with spaCy, and writes its lemmas and dependencies as CoNLL-U.

    Finished parts wait in the folder `OUT.parts`, so repeating an interrupted call resumes it.

    Args:
        corpus: One or more files of text, plain or compressed.
        out: The file to write. A name that ends in `.gz` is compressed.
        encoding: The text's encoding, if it is not UTF-8.
        overwrite: Whether to replace `out` if it exists.
        progress: Whether to show a progress bar.

    Returns:
        The numbers of `sentences` and `tokens`, and the `path`.
    """
    paths = as_paths(corpus)
    with protecting(paths), reserving(out):
        require_new(out, overwrite)
        return _parse_in_parts(paths, out, encoding, progress)


def _parse_in_parts(
    paths: Sequence[PathLike], out: PathLike, encoding: str | None, progress: bool
) -> ParsedCorpus:
    folder = Path(f"{out}.parts")
    total = sum(1 for _ in _read_parts(paths, encoding))  # This finds a late fault before the long wait.
    if not total:
        raise InputError(f"{', '.join(map(str, paths))}: holds no text")
    parser, part_files = spacy_model("parse"), []
    for passages in tqdm(_read_parts(paths, encoding), "parsing", total, disable=None if progress else True):
        source = "\n".join([parser.meta["name"], parser.meta["version"], *passages])
        part_file = folder / f"{hashlib.sha256(source.encode()).hexdigest()}.gz"
        if not part_file.exists():
            text = "".join(map(_as_conllu, parser.pipe(passages, batch_size=16)))
            remove_partials(part_file)
            write_atomically(part_file, gzip.compress(text.encode(), compresslevel=4, mtime=0))
        part_files.append(part_file)
    result = _concatenate(part_files, out)
    for part_file in set(part_files):
        part_file.unlink()
    remove_if_empty([folder])
    return result


def _concatenate(part_files: Sequence[Path], out: PathLike) -> ParsedCorpus:
    """Joins the parts into one file. Gzip files, one after another, are a gzip file."""
    sentences = lines = 0
    with replacing(out) as stream:
        for part_file in part_files:
            compressed = read_bytes(part_file)
            content = gzip.decompress(compressed)
            sentences += content.count(b"\n\n")
            lines += content.count(b"\n")
            stream.write(compressed if str(out).endswith(".gz") else content)
    return {"sentences": sentences, "tokens": lines - sentences, "path": str(out)}


def _read_parts(paths: Sequence[PathLike], encoding: str | None) -> Iterator[list[str]]:
    """Yields the passages of each part of the text."""
    for path in paths:
        if holds_conllu(path, encoding):
            raise InputError(f"{path}: is parsed already")
        part: list[str] = []
        size = 0
        with open_unpacked(path) as stream:
            for line in lines_of(stream, path, encoding, split_long=True):
                for passage in _split_into_passages(" ".join(line.split())):
                    part.append(passage)
                    size += len(passage)
                    if size >= _PART_CHARACTERS:
                        yield part
                        part, size = [], 0
        if part:
            yield part


def _split_into_passages(line: str) -> Iterator[str]:
    """Cuts a long line after a full stop, or else after a space, or else anywhere."""
    start = 0
    while len(line) - start > _PASSAGE_CHARACTERS:
        end = start + _PASSAGE_CHARACTERS
        for separator in (". ", " "):
            if (found := line.rfind(separator, start, end)) >= 0:
                end = found + len(separator)
                break
        yield line[start:end].strip()
        start = end
    if rest := line[start:].strip():
        yield rest


def _as_conllu(document: Doc) -> str:
    lines = []
    for sentence in document.sents:
        for number, token in enumerate(sentence, 1):
            head = 0 if token.head == token else token.head.i - sentence.start + 1
            fields = (token.text, token.lemma_, token.pos_, token.tag_, "", str(head), token.dep_.lower())
            lines.append("\t".join([str(number), *(field or "_" for field in fields), "_", "_\n"]))
        lines.append("\n")
    return "".join(lines)
