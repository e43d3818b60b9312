"""Writing files whole or not at all. `outputs.py` says which files a command may replace."""

import contextlib
import glob
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike

PARTIAL = ".partial"  # The suffix of a file that is still being written.


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Opens a temporary file that is renamed to `path` once the block ends without an error.

    So a process that is killed leaves either the old file or the new one. Missing folders are made.
    """
    with _renaming_at_end(path) as partial, _open_durably(partial) as stream:
        yield stream


def write_atomically(path: PathLike, content: bytes) -> None:
    """Writes a file whole or not at all."""
    with replacing(path) as stream:
        stream.write(content)


def write_together(contents: Mapping[Path, bytes]) -> None:
    """Writes several files. None takes its name until all are on the disk; then they do so in order."""
    with contextlib.ExitStack() as renames:
        for path, content in reversed(list(contents.items())):  # The stack unwinds backwards.
            with _open_durably(renames.enter_context(_renaming_at_end(path))) as stream:
                stream.write(content)


def write_json(path: PathLike, value: Any) -> None:
    """Writes a value as strict JSON, which has no NaN, whole or not at all."""
    text = json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)
    write_atomically(path, (text + "\n").encode(errors="backslashreplace"))


def remove_partials(path: Path) -> None:
    """Removes what killed processes left of their attempts to write `path`. Hold its name first."""
    for partial in path.parent.glob(f".{glob.escape(path.name)}.*{PARTIAL}"):
        if partial.name.removeprefix(f".{path.name}.").removesuffix(PARTIAL).isdigit():
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def explaining_write_errors(path: PathLike) -> Iterator[None]:
    """Turns the system's errors, such as a full disk, into an `InputError` that names the file."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


@contextlib.contextmanager
def _renaming_at_end(path: PathLike) -> Iterator[Path]:
    """Yields a hidden name beside `path`. Its file becomes `path`, or is removed after an error."""
    target = Path(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL}")
    with explaining_write_errors(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield partial
            with contextlib.suppress(OSError):  # A private file stays private, if there was one.
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _open_durably(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as stream:
        yield stream
        stream.flush()
        os.fsync(stream.fileno())
