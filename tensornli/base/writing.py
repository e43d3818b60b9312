"""Writing files whole or not at all."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, read_bytes

PARTIAL = ".partial"  # The suffix of a file that is still being written.


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Opens a temporary file that is renamed to `path` once the block ends without an error.

    So a process that is killed leaves either the old file or the new one. Missing folders are made.
    """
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
    """Writes a file whole or not at all."""
    with replacing(path) as stream:
        stream.write(content)


def require_free(path: PathLike, overwrite: bool, inputs: Iterable[PathLike] = ()) -> None:
    """Checks, before a long job starts, that its result could be written to `path`.

    Args:
        path: Where the result is to go.
        overwrite: Whether it may replace a file.
        inputs: The job's own files, which it may never replace.
    """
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


def write_json(path: PathLike, value: Any) -> None:
    """Writes a value as strict JSON, which has no NaN, whole or not at all."""
    text = json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)
    write_atomically(path, (text + "\n").encode(errors="backslashreplace"))


def write_together(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """Writes several files, or none of them if one would replace a file with other content.

    Args:
        contents: The bytes for each path.
        overwrite: Whether to replace such files all the same.
    """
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
