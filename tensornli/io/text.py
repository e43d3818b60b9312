"""Reading text files, compressed or not.

Every failure that a user can mend becomes an `InputError` that names the file and, if it can, the line.
"""

import contextlib
import io
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, TypeVar

from tensornli.errors import InputError

T = TypeVar("T")

PathLike = str | os.PathLike[str]
LONGEST_LINE = 1_000_000
PARQUET_START = b"PAR1\x15"

# What `json.detect_encoding` answers for a byte-order mark.
_MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")
# What `errors="surrogateescape"` puts in place of a byte that it cannot decode.
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
# Files that are often mistaken for text, by their first bytes.
_NOT_TEXT = {
    b"PK\x03\x04": "is a zip archive or a workbook; unpack it, or save it as CSV",
    PARQUET_START: "is a Parquet file, which can hold only examples or ratings; export it as CSV",
    b"\x93NUMPY": "is a NumPy array, which has no words; use GloVe's or word2vec's format",
    b"\xd0\xcf\x11\xe0": "is a workbook; save it as CSV",
    b"\xba\x16\x4f\x2f": "is a fastText model; use its .vec file",
    b"version https://git-lfs": "is only a Git LFS pointer; fetch the file with `git lfs pull`",
}


def read_bytes(path: PathLike) -> bytes:
    """Reads a whole file as it is stored."""
    with _explaining_read_errors(path):
        return Path(path).read_bytes()


@contextlib.contextmanager
def open_unpacked(path: PathLike, *, takes_parquet: bool = False) -> Iterator[io.BufferedReader]:
    """Opens a file that is plain or compressed with gzip, bzip2, xz or Zstandard, whatever its name.

    Args:
        path: A file or a pipe.
        takes_parquet: Whether the caller reads Parquet, which is otherwise refused.

    Yields:
        The uncompressed bytes.
    """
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


def read_lines(path: PathLike, encoding: str | None = None, *, keep_stray_bytes: bool = False) -> list[str]:
    """Reads the lines of a text file, which may be compressed.

    Args:
        path: The file.
        encoding: The encoding of a file without a byte-order mark. The default is UTF-8.
        keep_stray_bytes: Leave it to the caller to deal with lines for which `has_stray_bytes` holds.

    Returns:
        The lines, without their endings.
    """
    with open_unpacked(path) as stream:
        return list(lines_of(stream, path, encoding, keep_stray_bytes=keep_stray_bytes))


def lines_of(
    stream: io.BufferedReader,
    path: PathLike,
    encoding: str | None = None,
    split_long: bool = False,
    *,
    keep_stray_bytes: bool = False,
) -> Iterator[str]:
    """Decodes a stream one line at a time, so that a large file is never held in memory.

    Args:
        stream: What `open_unpacked` gives.
        path: The file's name, for messages.
        encoding: The encoding of a file without a byte-order mark. The default is UTF-8.
        split_long: Cut a line of more than `LONGEST_LINE` characters at spaces, instead of refusing it.
        keep_stray_bytes: Leave it to the caller to deal with lines for which `has_stray_bytes` holds.

    Yields:
        The lines, without their endings.
    """
    encoding = encoding_of(stream.peek(4), encoding)
    number, rest = 0, ""  # `rest` is what remains of a line that was cut.
    try:
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        while line := rest + text.readline(LONGEST_LINE + 1 - len(rest)):
            if not rest:
                number += 1
            line, rest = line.removesuffix("\n"), ""
            if split_long and len(line) > LONGEST_LINE and (space := line.rfind(" ")) > 0:
                line, rest = line[:space], line[space:]
            if "\0" in line:
                raise EncodingError(
                    f"{path}:{number}: holds a NUL byte; is it binary, or UTF-16? Save it as UTF-8"
                )
            if len(line) > LONGEST_LINE:
                raise InputError(f"{path}:{number}: the line is longer than {LONGEST_LINE:,} characters")
            if not (line.isascii() or keep_stray_bytes) and has_stray_bytes(line):
                raise wrong_encoding(f"{path}:{number}", encoding)
            # Joined files have byte-order marks in the middle, and DOS ends a file with Ctrl-Z.
            yield line.lstrip("\ufeff").rstrip("\x1a")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or latin-1") from None
    except UnicodeError:
        raise wrong_encoding(f"{path}:{number + 1}", encoding) from None


def encoding_of(start: bytes, asked: str | None = None) -> str:
    """Names the encoding of a file that begins so: its byte-order mark's, or else `asked`, or else UTF-8.

    The mark comes first because one `--encoding` serves all the files of a command.

    Examples:
        >>> encoding_of("café".encode("utf-16"), "cp1252"), encoding_of(b"caf", "cp1252"), encoding_of(b"caf")
        ('utf-16', 'cp1252', 'utf-8')
    """
    marked = json.detect_encoding(start)
    return marked if marked in _MARKED_ENCODINGS else asked or "utf-8"


def has_stray_bytes(line: str) -> bool:
    """Says whether a line had bytes that are not valid in its encoding. Byte n stands as U+DC00 + n."""
    return not line.isascii() and _STRAY_BYTE.search(line) is not None


class EncodingError(InputError):
    """A file is not valid in the encoding that it was read in."""


def wrong_encoding(place: str, encoding: str | None) -> EncodingError:
    """Makes the error for a line that is not valid in the encoding that it was read in."""
    name = (encoding or "utf-8").upper().removesuffix("-SIG")
    return EncodingError(f"{place}: not {name} text; save the file as UTF-8, or name its --encoding")


def as_utf_8_if_valid(read: Callable[[str | None], T], path: PathLike, encoding: str | None) -> T:
    """Reads a file of vectors, words or types in `encoding` only if it is not valid UTF-8.

    One `--encoding` serves all the files of a command. A command that names cp1252 for a spreadsheet's
    examples must go on reading GloVe's file beside them as UTF-8.

    Args:
        read: Reads the file in the encoding that it is given.
        path: The file. A pipe can be read only once, so it is read in `encoding`.
        encoding: What the user named, if anything.
    """
    if encoding and Path(path).is_file():
        with contextlib.suppress(EncodingError):
            return read(None)
    return read(encoding)


@contextlib.contextmanager
def _explaining_read_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_json(path: PathLike) -> Any:
    """Reads the one value in a JSON file."""
    content = read_bytes(path)
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: damaged: not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: damaged: not JSON") from None


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Makes a list of one path or of several."""
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def cache_folder(name: str) -> Path:
    """Makes one of tensornli's folders in the user's cache. Without a home, it raises `RuntimeError`."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tensornli" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
