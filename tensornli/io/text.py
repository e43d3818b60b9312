"""From a file, compressed or not, to its lines. This is the one place where a user's bytes become text.

Every failure that a user can mend is an `InputError` that names the file and, if it can, the line.
"""

import codecs
import contextlib
import io
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import webencodings

from tensornli.errors import InputError

PathLike = str | os.PathLike[str]
LONGEST_LINE = 1_000_000
PARQUET_START = b"PAR1\x15"

_BLOCK = 1 << 16  # How many bytes are decoded at once.
# Files that are often mistaken for text, by their first bytes.
_NOT_TEXT = {
    b"PK\x03\x04": "is a zip archive or a workbook; unpack it, or save it as CSV",
    PARQUET_START: "is a Parquet file, which can hold only examples or ratings; export it as CSV",
    b"\x93NUMPY": "is a NumPy array, which has no words; use GloVe's or word2vec's format",
    b"\xd0\xcf\x11\xe0": "is a workbook; save it as CSV",
    b"\xba\x16\x4f\x2f": "is a fastText model; use its .vec file",
    b"version https://git-lfs": "is only a Git LFS pointer; fetch the file with `git lfs pull`",
}


def read_lines(path: PathLike, encoding: str | None = None) -> list[str]:
    """Reads the lines of a text file, without their endings."""
    with open_unpacked(path) as stream:
        return list(lines_of(stream, path, encoding))


def lines_of(
    stream: IO[bytes], path: PathLike, encoding: str | None = None, split_long: bool = False
) -> Iterator[str]:
    """Streams a file's lines. One over `LONGEST_LINE` is refused or, with `split_long`, split at spaces."""
    number, unfinished = 1, ""
    for block in _decode(stream, path, encoding):
        lines = (unfinished + block).split("\n")
        for index, line in enumerate(lines, 1):
            while len(line) > LONGEST_LINE:
                space = line.rfind(" ", 0, LONGEST_LINE + 1)
                if not split_long or space <= 0:
                    raise InputError(f"{path}:{number}: the line is longer than {LONGEST_LINE:,} characters")
                yield _without_file_marks(line[:space])
                line = line[space:]
            if index == len(lines):
                unfinished = line
            else:
                yield _without_file_marks(line)
                number += 1
    if unfinished:
        yield _without_file_marks(unfinished)


def _without_file_marks(line: str) -> str:
    """Joined files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z."""
    return line.lstrip("\ufeff").rstrip("\x1a")


def _decode(stream: IO[bytes], path: PathLike, encoding: str | None) -> Iterator[str]:
    """Decodes blocks strictly: by the byte-order mark, or else as `encoding`, or else as UTF-8."""
    decoder = webencodings.IncrementalDecoder(_codec(encoding or "utf-8"), errors="strict")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    number, at_end = 1, False
    while not at_end:
        block = stream.read(_BLOCK)
        at_end = not block
        try:
            text = newlines.decode(decoder.decode(block, final=at_end), final=at_end)
        except UnicodeError as error:
            name, cause = decoder.encoding.name, str(error)
            if isinstance(error, UnicodeDecodeError):
                number += newlines.decode(error.object[: error.start].decode(name), final=True).count("\n")
                cause = f"byte 0x{error.object[error.start]:02X}"
            raise InputError(
                f"{path}:{number}: not {name.upper()} text ({cause}); save the file as UTF-8, "
                "or name its --encoding, such as cp1252"
            ) from None
        if "\0" in text:
            number += text.partition("\0")[0].count("\n")
            raise InputError(f"{path}:{number}: holds a NUL byte; is it binary, or UTF-16? Save it as UTF-8")
        number += text.count("\n")
        yield text


def _codec(name: str) -> webencodings.Encoding:
    """Looks a name up among Python's codecs. The web's labels lack many, and take Latin-1 for cp1252."""
    try:
        "".encode(name)  # This also refuses codecs that are not for text, such as `hex`.
    except (LookupError, ValueError):
        raise InputError(f"unknown encoding {name!r}; try utf-8, cp1252 or latin-1") from None
    return webencodings.Encoding(name, codecs.lookup(name))


def preview(start: bytes) -> str:
    """The start of a file, only for recognising its format. What cannot be decoded becomes U+FFFD."""
    return webencodings.decode(start, webencodings.UTF8, errors="replace")[0]


@contextlib.contextmanager
def open_unpacked(path: PathLike, *, takes_parquet: bool = False) -> Iterator[io.BufferedReader]:
    """Opens a file or a pipe that is plain, or compressed with gzip, bzip2, xz or Zstandard."""
    from xopen import xopen

    with (
        _explaining_read_errors(path),
        Path(path).open("rb") as named,
        # xopen would trust a name over the content, and browsers unpack downloads without renaming them.
        os.fdopen(named.fileno(), "rb", closefd=False) as file,
    ):
        start = file.peek(32)
        for signature, advice in _NOT_TEXT.items():
            if start.startswith(signature) and not (takes_parquet and signature == PARQUET_START):
                raise InputError(f"{path}: {advice}")
        # xopen takes anything that begins with these three letters for bzip2.
        only_looks_like_bzip2 = start.startswith(b"BZh") and start[4:10] != b"1AY&SY"
        with file if only_looks_like_bzip2 else xopen(file, "rb", threads=0) as stream:
            yield file if stream is file else io.BufferedReader(_Decompressing(stream, path))


class _Decompressing(io.RawIOBase):
    """A decompressor whose errors are `InputError`s."""

    def __init__(self, stream: IO[bytes], path: PathLike) -> None:
        self._stream, self._path = stream, path

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = self._stream.read(len(buffer))
        except Exception as error:  # Each library that xopen may choose has a class of its own.
            raise InputError(f"{self._path}: damaged compressed file: {error}") from None
        buffer[: len(content)] = content
        return len(content)


def read_bytes(path: PathLike) -> bytes:
    with _explaining_read_errors(path):
        return Path(path).read_bytes()


def read_json(path: PathLike) -> Any:
    """Reads a JSON file that tensornli wrote, such as `run.json`."""
    content = read_bytes(path)
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: damaged: not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: damaged: not JSON") from None


@contextlib.contextmanager
def _explaining_read_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def cache_folder(name: str) -> Path:
    """Makes one of tensornli's folders in the user's cache. Without a home, it raises `RuntimeError`."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensornli" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
