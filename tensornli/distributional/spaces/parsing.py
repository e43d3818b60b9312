"""From raw text to a parsed corpus in CoNLL-U, by spaCy."""

from __future__ import annotations

import gzip
import hashlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.base.files import (
    PathLike,
    as_paths,
    lines_of,
    open_unpacked,
    read_bytes,
    replacing,
    require_free,
    write_atomically,
)
from tensornli.data.spacy_model import spacy_model
from tensornli.distributional.spaces.conllu import holds_conllu

_PASSAGE, _PART = 3_000, 500_000  # In characters.


@explains_wrong_arguments
def parse_corpus(
    corpus: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    encoding: str | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> dict[str, Any]:
    """Writes the lemmas and dependencies of plain or gzipped text. A name in `.gz` is compressed.

    Finished parts wait in the folder `OUT.parts`, so the same call again resumes.
    """
    paths, folder = as_paths(corpus), Path(f"{out}.parts")
    require_free(out, overwrite, paths)
    total = sum(1 for _ in _parts(paths, encoding))  # A fault late in the text should not cost the wait.
    if not total:
        raise InputError(f"{', '.join(map(str, paths))}: holds no text")
    parser, done = spacy_model("parse"), []
    for passages in tqdm(_parts(paths, encoding), "parsing", total, disable=None if progress else True):
        source = "\n".join([parser.meta["name"], parser.meta["version"], *passages])
        done.append(folder / f"{hashlib.sha256(source.encode()).hexdigest()}.gz")
        if not done[-1].exists():
            text = "".join(map(_conllu, parser.pipe(passages, batch_size=16)))
            write_atomically(done[-1], gzip.compress(text.encode(), 4, mtime=0))
    sentences = lines = 0
    with replacing(out) as stream:
        for part in done:
            content = gzip.decompress(packed := read_bytes(part))
            sentences, lines = sentences + content.count(b"\n\n"), lines + content.count(b"\n")
            stream.write(packed if str(out).endswith(".gz") else content)
    for part in set(done):
        part.unlink()
    if not any(folder.iterdir()):
        folder.rmdir()
    return {"sentences": sentences, "tokens": lines - sentences, "path": str(out)}


def _parts(paths: list[PathLike], encoding: str | None) -> Iterator[list[str]]:
    for path in paths:
        if holds_conllu(path, encoding):
            raise InputError(f"{path}: is parsed already")
        part: list[str] = []
        size = 0
        with open_unpacked(path) as stream:
            for line in lines_of(stream, path, encoding, split_long=True):
                for passage in _passages(" ".join(line.split())):
                    part.append(passage)
                    if (size := size + len(passage)) >= _PART:
                        yield part
                        part, size = [], 0
        if part:
            yield part


def _passages(line: str) -> Iterator[str]:
    """A line in pieces that the parser can hold, cut after a full stop where there is one."""
    start = 0
    while len(line) - start > _PASSAGE:
        stop = start + _PASSAGE
        end = line.rfind(". ", start, stop) + 2
        end = end if end > start + 1 else line.rfind(" ", start, stop) + 1 or stop
        yield line[start:end].strip()
        start = end
    if line[start:].strip():
        yield line[start:].strip()


def _conllu(document: Any) -> str:
    lines = []
    for sentence in document.sents:
        for number, token in enumerate(sentence, 1):
            head = 0 if token.head == token else token.head.i - sentence.start + 1
            fields = (token.text, token.lemma_, token.pos_, token.tag_, "", str(head), token.dep_.lower())
            lines.append("\t".join([str(number), *(field or "_" for field in fields), "_", "_\n"]))
        lines.append("\n")
    return "".join(lines)
