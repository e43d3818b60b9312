"""The rule for every command that writes.

1. An input is never replaced, under any of its names. `protecting` says which files are inputs.
2. Only training replaces a run's files, and only `reproduce` an experiment's.
3. Our own reports are refreshed freely, as long as `written.py` finds them unchanged. Any other file with
   other content needs `--overwrite`.
4. A command holds the name of its result while it works, so a second one cannot take it too.

A command does its work inside `reserving(out)`, and ends with `write_outputs`. If that work is long, it
begins with `require_new`, or with `Written.check`.
"""

import contextlib
import errno
import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextvars import ContextVar
from pathlib import Path

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, read_bytes
from tensornli.base.own_files import is_experiment_file, is_file_of_a_run
from tensornli.base.writing import explaining_write_errors, remove_partials, write_together

ADVICE = "write elsewhere, or pass --overwrite"
_INPUTS: ContextVar[tuple[PathLike, ...]] = ContextVar("inputs", default=())


@contextlib.contextmanager
def protecting(inputs: Iterable[PathLike]) -> Iterator[None]:
    """Counts these files among the inputs until the block ends.

    The command line does so for every file that its arguments name, so no command can forget one.
    """
    token = _INPUTS.set((*_INPUTS.get(), *inputs))
    try:
        yield
    finally:
        _INPUTS.reset(token)


def is_input(path: PathLike) -> bool:
    """Says whether `path` is one of the inputs, by its own name or through a link."""
    for each in _INPUTS.get():
        with contextlib.suppress(OSError):  # One of the two does not exist.
            if Path(path).samefile(each):
                return True
    return False


def refuse_input(path: PathLike) -> None:
    """Raises if `path` is one of the inputs."""
    if is_input(path):
        raise InputError(f"{path}: is also an input; write elsewhere")


def require_replaceable(path: PathLike) -> None:
    """Raises if a result may not go to `path` even with `--overwrite`."""
    require_writable(path)
    resolved = Path(os.path.realpath(path))
    if is_file_of_a_run(resolved):
        raise InputError(f"{path}: belongs to a run, and only training replaces it; write elsewhere")
    if is_experiment_file(resolved):
        raise InputError(f"{path}: belongs to an experiment, and only reproduce replaces it; write elsewhere")


def require_writable(path: PathLike) -> None:
    """Raises if `path` is an input, or is no place for a file."""
    target = Path(path).absolute()
    with explaining_write_errors(path):
        if target.exists() and not target.is_file():
            cause = "it is a folder" if target.is_dir() else "it is not an ordinary file"
            raise InputError(f"{path}: cannot be written: {cause}")
        folder = next(each for each in target.parents if each.exists())
        if not folder.is_dir():
            raise InputError(f"{path}: cannot be written: {folder} is a file, not a folder")
    refuse_input(path)


def require_new(path: PathLike, overwrite: bool) -> None:
    """Raises if there is a file at `path`, unless `overwrite` allows it to be replaced."""
    if Path(path).exists() and not overwrite:
        raise InputError(f"{path}: already exists; {ADVICE}")


@contextlib.contextmanager
def reserving(path: PathLike, *, wait: bool = False) -> Iterator[None]:
    """Checks that a result may go to `path`, and is `holding` that name until the block ends."""
    require_replaceable(path)
    with holding(path, wait=wait):
        yield


@contextlib.contextmanager
def holding(path: PathLike, *, wait: bool = False) -> Iterator[None]:
    """Keeps other commands from writing `path`, and removes what a killed one left of it.

    The lock is a hidden file beside `path`. It goes at the end, and so does any folder made only for it.

    Args:
        path: The name to hold.
        wait: Whether to wait for a command that holds it. By default that is an error.
    """
    import filelock  # Slow to load.

    target = Path(path)
    lock_file = target.with_name(f".{target.name}.writing")
    with contextlib.ExitStack() as at_end:
        with explaining_write_errors(path):
            at_end.callback(remove_if_empty, [each for each in target.parents if not each.exists()])
            target.parent.mkdir(parents=True, exist_ok=True)
            try:
                at_end.enter_context(locked(lock_file, wait))
            except filelock.Timeout:
                raise InputError(f"{path}: another process is writing it") from None
            at_end.callback(_remove_lock_file, lock_file)  # This runs while the lock is still held.
            remove_partials(target)
        yield


@contextlib.contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[None]:
    """Holds a lock file. Where the file system has no locks, the existence of a second file stands for one.

    Raises:
        filelock.Timeout: If another process holds it, and `wait` is not set.
    """
    import filelock

    timeout = -1 if wait else 0
    with contextlib.ExitStack() as held:
        try:
            held.enter_context(filelock.FileLock(path, timeout=timeout))
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.EOPNOTSUPP):
                raise
            # Its first attempt only removes the file of a process that was killed.
            held.enter_context(filelock.SoftFileLock(f"{path}.soft", timeout=timeout or 0.3))
        yield


def check_outputs(contents: Mapping[Path, bytes], overwrite: bool, own: Collection[Path] = ()) -> None:
    """Raises if the rule forbids writing one of a command's files.

    Args:
        contents: The bytes for each path.
        overwrite: Whether to replace a file with other content.
        own: The files of an earlier report, which need no `overwrite`.
    """
    for path, content in contents.items():
        require_replaceable(path)
        if path.exists() and not overwrite and path not in own and read_bytes(path) != content:
            raise InputError(f"{path}: already exists, with other content; {ADVICE}")


def write_outputs(contents: Mapping[Path, bytes], overwrite: bool) -> None:
    """Writes the bytes for each path or, if the rule forbids one of them, for none."""
    check_outputs(contents, overwrite)
    for path in contents:
        with explaining_write_errors(path):
            remove_partials(path)
    write_together(contents)


def remove_if_empty(folders: Iterable[Path]) -> None:
    """Removes, in order, those of the folders that hold nothing."""
    for folder in folders:
        with contextlib.suppress(OSError):
            folder.rmdir()


def _remove_lock_file(path: Path) -> None:
    with contextlib.suppress(OSError):  # Windows cannot remove an open file. There filelock does it later.
        path.unlink()
