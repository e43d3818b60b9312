"""Reading text as people save it, and writing files whole or not at all."""

import codecs
import gzip
import json
import os
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensornli.errors import InputError

PathLike = str | os.PathLike[str]
PARTIAL = ".partial"

# UTF-32's marks begin with UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_bytes(path: PathLike) -> bytes:
    """The file's content, or an `InputError` that says why it cannot be had."""
    try:
        return Path(path).read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_lines(path: PathLike) -> list[str]:
    """The lines of a plain or gzipped text file, in UTF-8 or, given a byte-order mark, UTF-16 or 32."""
    content = read_bytes(path)
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.decompress(content)
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{path}: damaged gzip file: {error}") from None
    encoding = next((name for mark, name in _MARKS if content.startswith(mark)), "utf-8")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not {encoding.upper()} text; save the file as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}:{line}: holds a NUL byte; is it binary, or UTF-16? Save it as UTF-8")
    text = re.sub(r"\r+\n|\r", "\n", text) if "\r" in text else text
    # Not splitlines(): that also breaks at characters which can stand inside a word.
    return [line.lstrip("\ufeff") for line in text.rstrip("\x1a").split("\n")]


def read_json(path: PathLike) -> Any:
    """The value in a JSON file."""
    content = read_bytes(path)
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: damaged: not JSON ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: damaged: not JSON") from None


def write_atomically(path: PathLike, content: bytes) -> None:
    """Writes by rename, so that a kill at any moment leaves the old file or the new one."""
    target = Path(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as stream:
                stream.write(content)
                stream.flush()
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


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
