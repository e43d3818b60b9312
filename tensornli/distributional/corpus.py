"""Corpora: reading plain text or CoNLL-U as word numbers, and making CoNLL-U from text with spaCy."""

from __future__ import annotations

import gzip
import hashlib
import re
import tempfile
import unicodedata
import weakref
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypedDict

import numpy as np
from jaxtyping import Int
from tqdm import tqdm

from tensornli.errors import InputError
from tensornli.io import writing
from tensornli.io.sentences import normalise_text, spacy_model, tokens
from tensornli.io.text import PathLike, as_paths, lines_of, open_unpacked, read_bytes

if TYPE_CHECKING:
    from spacy.tokens import Doc


Passage = Iterable[str]  # Its words.

BREAK = -1  # Follows each passage, in place of a word's number.
CHUNK = 1 << 19  # About this many tokens are in memory at a time.

_LONGEST_WORD = 100
_BYTES_PER_TOKEN = 4
_CONLLU_COLUMNS = 10
_LINES_TO_PEEK = 100
# spaCy gets at most 3,000 characters as one document. A longer line is split after a full stop, or else
# after a space, or else anywhere.
_PASSAGE = re.compile(r".{1,3000}$|.{,2998}\. |.{,2999} |.{3000}")
_PART_CHARACTERS = 500_000  # The progress of parsing is saved after about this much.


def words_of(line: str) -> list[str]:
    """Tokenises a line as examples are tokenised, in lower case and without punctuation.

    >>> words_of("The cell's T-shaped café.")
    ['the', 'cell', "'s", 't-shaped', 'café']
    """
    return list(chain.from_iterable(map(_words_between_spaces, line.split())))


@lru_cache(1 << 16)
def _words_between_spaces(text: str) -> list[str]:
    return [token for token in tokens(normalise_text(text.lower())) if any(map(str.isalnum, token))]


@lru_cache(1 << 18)
def _lemma_as_word(lemma: str) -> str:
    """Joins a lemma's parts with underscores. Punctuation becomes the empty string."""
    word = unicodedata.normalize("NFC", "_".join(lemma.split()))
    return word if word.isprintable() and words_of(word) else ""


class Corpus:
    """Passages of words, such as lines or sentences. The text is kept in a temporary file, as numbers.

    `words` has the distinct words, commonest first, and a word's number is its position there. No window
    of contexts reaches from one passage into the next.
    """

    def __init__(self, passages: Iterable[Passage], name: str = "the corpus") -> None:
        self.name = name
        self._chunk_sizes: list[int] = []
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (closed with the corpus)
        weakref.finalize(self, self._file.close)

        # The file numbers words in the order of their first use, since the counts are not yet known.
        numbers: dict[str, int] = defaultdict(count().__next__)
        counts, digest = np.zeros(0, np.int64), hashlib.sha256()
        for chunk in _numbered_chunks(passages, numbers):
            try:
                chunk.tofile(self._file)
            except OSError:
                raise InputError(f"{tempfile.gettempdir()}: no room for {name}; set TMPDIR") from None
            self._chunk_sizes.append(len(chunk))
            digest.update(chunk.tobytes())
            counts = np.pad(counts, (0, len(numbers) - len(counts)))
            counts += np.bincount(chunk[chunk != BREAK], minlength=len(numbers))
        if not numbers:
            raise InputError(f"{name}: holds no words")

        # `chunks` renumbers them by frequency. Words that are too long come last, beyond `words`.
        words = list(numbers)
        too_long = np.array([len(word) > _LONGEST_WORD for word in words])
        order = np.lexsort((-counts, too_long))
        self._renumbering = np.append(np.argsort(order), BREAK).astype(np.int32)  # Item -1 keeps `BREAK`.
        kept = order[: np.count_nonzero(~too_long)]
        self.words = tuple(words[number] for number in kept)
        self.counts = counts[kept]
        self.tokens = int(counts.sum())  # The number of running words.
        self.digest = hashlib.sha256(digest.digest() + "\n".join(words).encode()).hexdigest()

    def vocabulary_size(self, min_count: int, max_words: int) -> int:
        """Counts the words that occur often enough to get a vector."""
        size = min(int(np.count_nonzero(self.counts >= min_count)), max_words)
        if size < 2:
            raise InputError(f"{self.name}: fewer than two words occur {min_count} times; lower --min_count")
        return size

    def chunks(self, random: np.random.Generator | None = None) -> Iterator[Int[np.ndarray, "_"]]:
        """Yields runs of whole passages, each followed by `BREAK`. `random` shuffles the runs."""
        sizes = self._chunk_sizes
        starts = np.cumsum([0, *sizes])
        for number in random.permutation(len(sizes)) if random else range(len(sizes)):
            self._file.seek(_BYTES_PER_TOKEN * int(starts[number]))
            yield self._renumbering[np.fromfile(self._file, np.int32, sizes[number])]


def read_corpus(
    paths: PathLike | Iterable[PathLike],
    encoding: str | None = None,
    visit: Callable[[ParsedSentence], None] | None = None,
) -> Corpus:
    """Reads plain text, where a passage is a line, or CoNLL-U, where it is a sentence's lemmas.

    `visit` is called with each parsed sentence, so that the files are read only once.
    """
    files = as_paths(paths)
    if not files:
        raise InputError("a corpus needs at least one file")
    passages = chain.from_iterable(_read_passages(path, encoding, visit) for path in files)
    return Corpus(passages, ",".join(map(str, files)))


def _read_passages(
    path: PathLike, encoding: str | None, visit: Callable[[ParsedSentence], None] | None
) -> Iterator[Passage]:
    is_conllu, lines = _peek_for_conllu(_lines(path, encoding))
    if not is_conllu:
        yield from map(words_of, lines)
        return
    for sentence in read_sentences(lines, path):
        sentence.lemmas[:] = map(_lemma_as_word, sentence.lemmas)
        if visit:
            visit(sentence)
        yield filter(None, sentence.lemmas)


def _numbered_chunks(passages: Iterable[Passage], numbers: dict[str, int]) -> Iterator[Int[np.ndarray, "_"]]:
    chunk = array("i")
    for passage in passages:
        chunk.extend(map(numbers.__getitem__, passage))
        chunk.append(BREAK)
        if len(chunk) >= CHUNK:
            yield np.frombuffer(chunk, np.int32)
            chunk = array("i")
    if chunk:
        yield np.frombuffer(chunk, np.int32)


class ParsedSentence(NamedTuple):
    """A sentence of CoNLL-U, as lists with an item for each token."""

    lemmas: list[str]  # In lower case.
    tags: list[str]
    heads: list[int]  # Positions from 0, or -1 for a root.
    labels: list[str]  # Those of Universal Dependencies, or spaCy's.
    participles: set[int]  # The positions of the past participles.


def holds_conllu(path: PathLike, encoding: str | None = None) -> bool:
    """Tells whether a file begins as CoNLL-U does."""
    is_conllu, _ = _peek_for_conllu(_lines(path, encoding))
    return is_conllu


def _lines(path: PathLike, encoding: str | None) -> Iterator[str]:
    with open_unpacked(path) as stream:
        yield from lines_of(stream, path, encoding, split_long=True)


def _peek_for_conllu(lines: Iterator[str]) -> tuple[bool, Iterator[str]]:
    """Tells whether the lines begin as CoNLL-U does, and returns them all, since a pipe is read once."""
    peeked = []
    for line in islice(lines, _LINES_TO_PEEK):
        peeked.append(line)
        if line.strip() and not line.startswith("#"):
            fields = line.split("\t")
            is_first_token = fields[0].partition("-")[0] in ("1", "0.1")
            return len(fields) >= 8 and is_first_token, chain(peeked, lines)
    return False, chain(peeked, lines)


def read_sentences(lines: Iterable[str], path: PathLike) -> Iterator[ParsedSentence]:
    """Reads CoNLL-U without its comments, ranges of tokens and empty nodes. A missing lemma is the form."""
    lemmas, tags, heads, labels, participles = sentence = ParsedSentence([], [], [], [], set())
    for number, line in enumerate(chain(lines, [""]), 1):
        fields = line.split("\t")
        if len(fields) == _CONLLU_COLUMNS and fields[0].isdecimal():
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
            lemmas, tags, heads, labels, participles = sentence = ParsedSentence([], [], [], [], set())
        elif not line.startswith("#") and (len(fields) != _CONLLU_COLUMNS or not fields[0][:1].isdecimal()):
            raise InputError(
                f"{path}:{number}: expected a number and nine more fields, between tabs; found {len(fields)}"
            )


class ParsedCorpus(TypedDict):
    """The size of a parsed corpus, and its file."""

    sentences: int
    tokens: int
    path: str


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
    """
    paths, folder = as_paths(corpus), Path(f"{out}.parts")
    with writing.protecting(paths), writing.reserving(out):
        writing.require_new(out, overwrite)
        part_files = list(_parse_parts(paths, folder, encoding, progress))
        sentences = lines = 0
        with writing.replacing(out) as stream:
            for compressed in map(read_bytes, part_files):  # Joined gzip files are a gzip file.
                content = gzip.decompress(compressed)
                sentences += content.count(b"\n\n")
                lines += content.count(b"\n")
                stream.write(compressed if str(out).endswith(".gz") else content)
        for part_file in set(part_files):
            part_file.unlink()
        writing.remove_if_empty([folder])
    return {"sentences": sentences, "tokens": lines - sentences, "path": str(out)}


def _parse_parts(paths: list[PathLike], folder: Path, encoding: str | None, progress: bool) -> Iterator[Path]:
    """Yields a file of compressed CoNLL-U for each part of the text, and parses only those that are new."""
    total = sum(1 for _ in _read_parts(paths, encoding))  # This also finds bad input before parsing starts.
    if not total:
        raise InputError(f"{', '.join(map(str, paths))}: holds no text")
    parser = spacy_model("parse")
    for passages in tqdm(_read_parts(paths, encoding), "parsing", total, disable=None if progress else True):
        source = "\n".join([parser.meta["name"], parser.meta["version"], *passages])
        part_file = folder / f"{writing.checksum(source.encode())}.gz"
        if not part_file.exists():
            text = "".join(map(_as_conllu, parser.pipe(passages, batch_size=16)))
            writing.remove_partials(part_file)
            writing.write_atomically(part_file, gzip.compress(text.encode(), compresslevel=4, mtime=0))
        yield part_file


def _read_parts(paths: Sequence[PathLike], encoding: str | None) -> Iterator[list[str]]:
    """Yields the passages of each part of the text."""
    for path in paths:
        if holds_conllu(path, encoding):
            raise InputError(f"{path}: is parsed already")
        part: list[str] = []
        size = 0
        for line in _lines(path, encoding):
            for passage in map(str.strip, _PASSAGE.findall(" ".join(line.split()))):
                part.append(passage)
                size += len(passage)
                if size >= _PART_CHARACTERS:
                    yield part
                    part, size = [], 0
        if part:
            yield part


def _as_conllu(document: Doc) -> str:
    lines = []
    for sentence in document.sents:
        for number, token in enumerate(sentence, 1):
            head = 0 if token.head == token else token.head.i - sentence.start + 1
            fields = (token.text, token.lemma_, token.pos_, token.tag_, "", str(head), token.dep_.lower())
            lines.append("\t".join([str(number), *(field or "_" for field in fields), "_", "_\n"]))
        lines.append("\n")
    return "".join(lines)
