"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import contextlib
import gzip
import io
import json
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tensornli.base.errors import InputError

PathLike = str | os.PathLike[str]
PARTIAL = ".partial"
LONGEST_LINE = 1_000_000

_UNDECODED = re.compile("[\udc80-\udcff]")
_CONTAINERS = {
    b"PK\x03\x04": "is a zip archive or a workbook; unpack it, or save it as CSV",
    b"PAR1\x15": "is a Parquet file; export it as JSON Lines or CSV",
    b"\x93NUMPY": "is a NumPy array, which has no words; use GloVe's or word2vec's format",
    b"\xd0\xcf\x11\xe0": "is a workbook; save it as CSV",
    b"\xba\x16\x4f\x2f": "is a fastText model; use its .vec file",
    b"version https://git-lfs": "is only a Git LFS pointer; fetch the file with `git lfs pull`",
    b"\xfd7zXZ": "is compressed with xz; unpack it, or use gzip",
    b"BZh91AY": "is compressed with bzip2; unpack it, or use gzip",
}

# UTF-32's marks begin with UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class NotTextError(InputError):
    """A file is not text in the encoding that it was read in."""


def read_bytes(path: PathLike) -> bytes:
    """The file's content, or an `InputError` that says why it cannot be had."""
    with _explained(path):
        return Path(path).read_bytes()


@contextlib.contextmanager
def open_unpacked(path: PathLike) -> Iterator[io.BufferedReader]:
    """A plain or gzipped file's content, as a stream."""
    with _explained(path), Path(path).open("rb") as stream:
        start = stream.peek(32)
        for mark, advice in _CONTAINERS.items():
            if start.startswith(mark):
                raise InputError(f"{path}: {advice}")
        yield io.BufferedReader(gzip.GzipFile(fileobj=stream)) if start.startswith(b"\x1f\x8b") else stream


def read_lines(path: PathLike, encoding: str | None = None) -> list[str]:
    """The lines of a plain or gzipped text file. Without a byte-order mark or `encoding`, it is UTF-8."""
    with open_unpacked(path) as stream:
        return list(lines_of(stream, path, encoding))


def lines_of(
    stream: io.BufferedReader, path: PathLike, encoding: str | None = None, split_long: bool = False
) -> Iterator[str]:
    """`read_lines`, one at a time. With `split_long`, a very long line comes in pieces, cut at spaces."""
    marked = next((name for mark, name in _MARKS if stream.peek(4).startswith(mark)), None)
    encoding, number = marked or encoding or "utf-8", 0
    advice = f"not {encoding.upper()} text; save the file as UTF-8, or name its --encoding"
    try:
        text = io.TextIOWrapper(stream, encoding, errors="surrogateescape")
        rest = ""
        while line := rest + text.readline(LONGEST_LINE + 1 - len(rest)):
            number, line, rest = number + (not rest), line.removesuffix("\n"), ""
            if split_long and len(line) > LONGEST_LINE and (space := line.rfind(" ")) > 0:
                line, rest = line[:space], line[space:]
            if "\0" in line:
                raise InputError(
                    f"{path}:{number}: holds a NUL byte; is it binary, or UTF-16? Save it as UTF-8"
                )
            if len(line) > LONGEST_LINE:
                raise InputError(f"{path}:{number}: the line is longer than {LONGEST_LINE:,} characters")
            if not line.isascii() and _UNDECODED.search(line):
                raise NotTextError(f"{path}:{number}: {advice}")
            yield line.lstrip("\ufeff").rstrip("\x1a")
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, cp1252 or latin-1") from None
    except UnicodeError:
        raise NotTextError(f"{path}:{number + 1}: {advice}") from None


@contextlib.contextmanager
def _explained(path: PathLike) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_json(path: PathLike) -> Any:
    """The value in a JSON file."""
    content = read_bytes(path)
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: damaged: not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: damaged: not JSON") from None


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream that takes the file's place by rename, so that a kill leaves the old file or the new one."""
    target = Path(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def write_atomically(path: PathLike, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


def require_free(path: PathLike, overwrite: bool, inputs: Iterable[PathLike] = ()) -> None:
    """Raises now, and not after a long job, if its result could not go to `path`."""
    target = Path(path).absolute()
    try:
        folder = next(each for each in target.parents if each.exists())
        if target.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            cause = "it is a folder" if target.is_dir() else f"{folder} is not a writable folder"
            raise InputError(f"{path}: cannot be written: {cause}")
        if target.exists() and any(Path(each).exists() and target.samefile(each) for each in inputs):
            raise InputError(f"{path}: is also an input; write elsewhere")
        if target.exists() and not (overwrite and target.is_file()):
            raise InputError(f"{path}: already exists; write elsewhere, or pass --overwrite")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def as_paths(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def write_json(path: PathLike, value: Any) -> None:
    """Writes strict JSON atomically."""
    text = json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)
    write_atomically(path, (text + "\n").encode(errors="backslashreplace"))


def write_together(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """Writes several files, unless one of them would replace something else."""
    for path, content in contents.items():
        if path.is_dir() or path.parent.is_file():
            cause = "it is a folder" if path.is_dir() else f"{path.parent} is a file, not a folder"
            raise InputError(f"{path}: cannot be written: {cause}")
        if not overwrite and path.exists() and read_bytes(path) != content:
            raise InputError(
                f"{path}: already exists, with other content; write elsewhere, or pass --overwrite"
            )
    for path, content in contents.items():
        write_atomically(path, content)
