"""Writing files safely: whole or not at all, and only where the rule for every command allows.

1. An input is never replaced, under any of its names. `protecting` says which files are inputs.
2. Only training replaces a run's files, and only `reproduce` an experiment's.
3. Our own reports are refreshed freely, as long as `Written` finds them unchanged. Any other file with
   other content needs `--overwrite`.
4. A command holds the name of its result while it works, so that a second one cannot take it too.

A command does its work inside `reserving(out)`, and ends with `write_outputs`. If that work is long, it
begins with `require_new`, or with `Written.check`.
"""

import contextlib
import errno
import glob
import hashlib
import json
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any, TypeVar

from tensornli.errors import InputError
from tensornli.io.text import PathLike, read_bytes

Cell = TypeVar("Cell")

MANIFEST = "run.json"
RESULTS = "results.json"
TRAINED_PAIRS = "trained_pairs.npy"
RUN_LOCK = ".lock"
FILES_OF_A_RUN = (RESULTS, "seeds/[0-9]*.msgpack", TRAINED_PAIRS, MANIFEST)
EXPERIMENT_FILE = "experiment.json"
REPORT_PAGE = "report.html"
PARTIAL = ".partial"  # The suffix of a file that is still being written.
ADVICE = "write elsewhere, or pass --overwrite"

_START_OF_AN_EXPERIMENT = re.compile(rb'\{\s*"format":\s*\d+,\s*"sha256":')
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_INPUTS: ContextVar[tuple[PathLike, ...]] = ContextVar("inputs", default=())


def write_outputs(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """Writes a command's files or, if the rule forbids one, none. None is renamed until all are on disk."""
    check_outputs(contents, overwrite)
    with contextlib.ExitStack() as renames:
        for path, content in reversed(list(contents.items())):  # The stack unwinds backwards.
            remove_partials(path)
            with _open_durably(renames.enter_context(_renaming_at_end(path))) as stream:
                stream.write(content)


def write_json(path: PathLike, value: Any) -> None:
    write_atomically(path, json_bytes(value))


def json_bytes(value: Any) -> bytes:
    text = json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)
    return (text + "\n").encode(errors="backslashreplace")


def write_atomically(path: PathLike, content: bytes) -> None:
    with replacing(path) as stream:
        stream.write(content)


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Opens a file for writing, so that a process that is killed leaves either the old one or the new."""
    with _renaming_at_end(path) as partial, _open_durably(partial) as stream:
        yield stream


@contextlib.contextmanager
def _renaming_at_end(path: PathLike) -> Iterator[Path]:
    """Yields a hidden name beside `path`. Its file becomes `path`, or is removed after an error."""
    target = Path(path)
    partial = target.with_name(f".{target.name}.{os.getpid()}{PARTIAL}")
    with _explaining_write_errors(path):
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


@contextlib.contextmanager
def _explaining_write_errors(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def remove_partials(path: Path) -> None:
    """Removes what killed processes left of their attempts to write `path`. Hold its name first."""
    with _explaining_write_errors(path):
        for partial in path.parent.glob(f".{glob.escape(path.name)}.*{PARTIAL}"):
            if partial.name.removeprefix(f".{path.name}.").removesuffix(PARTIAL).isdigit():
                partial.unlink(missing_ok=True)


def remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()


def never_a_formula(cell: Cell) -> Cell | str:
    """Puts an apostrophe before text that a spreadsheet would run. The label `=`, or `-1`, is harmless."""
    if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and cell[1:] and not cell[1:].isdigit():
        return "'" + cell
    return cell


@contextlib.contextmanager
def protecting(inputs: Iterable[PathLike]) -> Iterator[None]:
    """Counts these files as inputs. The command line does so for every file that its arguments name."""
    token = _INPUTS.set((*_INPUTS.get(), *inputs))
    try:
        yield
    finally:
        _INPUTS.reset(token)


def _is_input(path: PathLike) -> bool:
    for each in _INPUTS.get():
        with contextlib.suppress(OSError):  # One of the two does not exist.
            if Path(path).samefile(each):
                return True
    return False


def refuse_input(path: PathLike) -> None:
    if _is_input(path):
        raise InputError(f"{path}: is also an input; write elsewhere")


def require_folder(folder: Path) -> None:
    """Raises unless the folder in which a run is looked for exists."""
    if not folder.is_dir():
        raise InputError(f"{folder}: {'not a folder' if folder.exists() else 'no such run folder'}")


def holds_a_run(folder: Path) -> bool:
    """Whether a folder is a run's, be it finished, unfinished or damaged."""
    others = (TRAINED_PAIRS, "seeds", RUN_LOCK)  # Other programs write a run.json too.
    return (folder / MANIFEST).is_file() and any((folder / name).exists() for name in others)


def is_experiment_file(path: Path) -> bool:
    has_the_name = path.name == EXPERIMENT_FILE and path.is_file()
    return has_the_name and bool(_START_OF_AN_EXPERIMENT.match(read_bytes(path)))


def require_writable(path: PathLike) -> None:
    """Raises if `path` is an input, or is no place for a file."""
    target = Path(path).absolute()
    with _explaining_write_errors(path):
        if target.exists() and not target.is_file():
            cause = "it is a folder" if target.is_dir() else "it is not an ordinary file"
            raise InputError(f"{path}: cannot be written: {cause}")
        folder = next(each for each in target.parents if each.exists())
        if not folder.is_dir():
            raise InputError(f"{path}: cannot be written: {folder} is a file, not a folder")
    refuse_input(path)


def require_replaceable(path: PathLike) -> None:
    """Raises if a result may not go to `path` even with `--overwrite`."""
    require_writable(path)
    resolved = Path(os.path.realpath(path))
    for pattern in (*FILES_OF_A_RUN, RUN_LOCK):
        if resolved.match(pattern) and holds_a_run(resolved.parents[pattern.count("/")]):
            raise InputError(f"{path}: belongs to a run, and only training replaces it; write elsewhere")
    if is_experiment_file(resolved):
        raise InputError(f"{path}: belongs to an experiment, and only reproduce replaces it; write elsewhere")


def require_new(path: PathLike, overwrite: bool) -> None:
    if Path(path).exists() and not overwrite:
        raise InputError(f"{path}: already exists; {ADVICE}")


def check_outputs(contents: Mapping[Path, bytes], overwrite: bool, own: Collection[Path] = ()) -> None:
    """Raises if the rule forbids writing one of these files. Our `own` need no `overwrite`."""
    for path, content in contents.items():
        require_replaceable(path)
        if path.exists() and not overwrite and path not in own and read_bytes(path) != content:
            raise InputError(f"{path}: already exists, with other content; {ADVICE}")


@contextlib.contextmanager
def reserving(path: PathLike, *, wait: bool = False) -> Iterator[None]:
    """Checks that a result may go to `path`, and is `holding` that name until the block ends."""
    require_replaceable(path)
    with holding(path, wait=wait):
        yield


@contextlib.contextmanager
def holding(path: PathLike, *, wait: bool = False) -> Iterator[None]:
    """Keeps other commands from writing `path`. Without `wait`, it is an error if one holds it already.

    The lock is a hidden file beside `path`. It goes at the end, and so does any folder made only for it.
    """
    import filelock  # Slow to load.

    target = Path(path)
    lock_file = target.with_name(f".{target.name}.writing")
    with contextlib.ExitStack() as at_end:
        with _explaining_write_errors(path):
            at_end.callback(remove_if_empty, [each for each in target.parents if not each.exists()])
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                at_end.enter_context(locked(lock_file, wait))
            except filelock.Timeout:
                raise InputError(f"{path}: another process is writing it") from None
            at_end.callback(_remove_lock_file, lock_file)  # This runs while the lock is still held.
        remove_partials(target)
        yield


def _remove_lock_file(path: Path) -> None:
    with contextlib.suppress(OSError):  # Windows cannot remove an open file. There filelock does it later.
        path.unlink()


@contextlib.contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[None]:
    """Holds a lock file, or raises `filelock.Timeout`."""
    import filelock

    timeout = -1 if wait else 0
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(filelock.FileLock(path, timeout=timeout))
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            # This file system has no locks, so the existence of a file stands for one. The timeout allows a
            # second attempt, since the first only removes the file of a process that was killed.
            held.enter_context(filelock.SoftFileLock(f"{path}.soft", timeout=timeout or 0.3))
        yield


class Written:
    """The files that we last wrote for a result of several, such as a report, whose main file is `main`.

    Their checksums are in a hidden `list_file` beside it. A file that was edited since is the user's.
    """

    def __init__(self, main: Path) -> None:
        self.main, self.list_file = main, main.with_name(f".{main.name}.written")
        self.request = ""  # What generated data was made from.
        self._checksums: dict[Path, list[str]] = {}
        # A list that cannot be read is empty.
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            stored = json.loads(self.list_file.read_bytes())
            names = [x for x in stored["files"] if not Path(x).is_absolute() and ".." not in Path(x).parts]
            self._checksums = {main.parent / name: list(stored["files"][name]) for name in names}
            self.request = stored["request"]

    def unchanged(self) -> list[Path]:
        present = (path for path in self._checksums if path.is_file())
        return [path for path in present if checksum(read_bytes(path)) in self._checksums[path]]

    def check(self, overwrite: bool, others: Iterable[Path] = (), advice: str = ADVICE) -> None:
        """Raises, before the work, if writing the result again would replace a file that is not ours."""
        unchanged = self.unchanged()
        for path in dict.fromkeys([self.main, *others, *self._checksums]):
            if path.exists() and path not in unchanged and not overwrite:
                require_replaceable(path)
                cause = "has changed since we wrote it" if path in self._checksums else "already exists"
                raise InputError(f"{path}: {cause}; {advice}")

    def write(self, contents: Mapping[Path, bytes], overwrite: bool, request: str = "") -> None:
        """Writes the result, and removes those of our unchanged files that it no longer has.

        Generated data comes with its `request` and, unlike a report, is replaced only with `overwrite`.
        """
        earlier = self.unchanged()
        check_outputs(contents, overwrite, own=() if request else earlier)
        new = {path: [checksum(content)] for path, content in contents.items()}
        # After a kill each file is the old one or the new, so until the end the list has both.
        self._store(new | {path: self._checksums[path] + new.get(path, []) for path in earlier}, request)
        write_outputs(contents, overwrite=True)
        for path in earlier:
            if path not in contents and not _is_input(path):
                with _explaining_write_errors(path):
                    path.unlink()
        self._store(new, request)

    def _store(self, checksums: Mapping[Path, list[str]], request: str) -> None:
        files = {path.relative_to(self.main.parent).as_posix(): each for path, each in checksums.items()}
        remove_partials(self.list_file)
        write_json(self.list_file, {"format": 1, "request": request, "files": files})


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
