"""Running the Python files that a study imports, which register models."""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import runpy
import sys
import traceback
from collections.abc import Iterator, Sequence
from pathlib import Path

from tensornli.base.errors import InputError
from tensornli.base.files import read_bytes
from tensornli.models.lookup import FUNCTIONS


def import_models(paths: Sequence[Path]) -> dict[str, str]:
    """Runs some files, each of which may import its neighbours as a script could.

    Returns:
        For each model that they registered, a checksum of them all and of the neighbours that they imported.
        That goes into the names of the model's run folders, so edited code never gets the runs of the old.
    """
    before, sources = dict(FUNCTIONS), {path.resolve(): read_bytes(path) for path in paths}
    with _importing_afresh([path.parent.absolute() for path in paths]) as neighbours:
        for path in paths:
            _run(path)
    sources |= {path: read_bytes(path) for path in sorted(neighbours)}
    checksum = hashlib.sha256(b"\0".join(sources.values())).hexdigest()[:8]
    return {name: checksum for name, function in FUNCTIONS.items() if function is not before.get(name)}


def _run(path: Path) -> None:
    try:
        runpy.run_path(str(path))
    except SyntaxError as error:
        raise InputError(f"{error.filename or path}:{error.lineno}: {error.msg}") from None
    except Exception as error:  # A user's code may raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        place = next(
            (f"{path}:{each.lineno}" for each in reversed(frames) if each.filename == str(path)), path
        )
        raise InputError(f"{place}: {type(error).__name__}: {' '.join(str(error).split())}") from None


@contextlib.contextmanager
def _importing_afresh(folders: Sequence[Path]) -> Iterator[set[Path]]:
    """Lets a block import the modules in some folders as they are now, and then gives the files of those.

    Python would otherwise keep what it imported before an edit: in this process, and as bytecode, which it
    trusts if the file's size and second are the same.
    """
    names = {each.stem for folder in folders for each in folder.iterdir() if each.suffix in (".py", "")}
    names -= {"tensornli", "__main__", *sys.stdlib_module_names}

    def own_modules() -> dict[str, Path]:
        modules = {name: each for name, each in list(sys.modules.items()) if name.split(".")[0] in names}
        files = {name: Path(str(x.__file__)) for name, x in modules.items() if getattr(x, "__file__", None)}
        return {name: file for name, file in files.items() if "site-packages" not in file.parts}

    set_aside = {name: sys.modules.pop(name) for name in own_modules()}
    wrote_none = sys.dont_write_bytecode
    sys.path[:0] = map(str, folders)
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    imported: set[Path] = set()
    try:
        yield imported
    finally:
        imported.update(file.resolve() for file in own_modules().values())
        sys.dont_write_bytecode = wrote_none
        for folder in folders:
            sys.path.remove(str(folder))
        for name, module in set_aside.items():
            sys.modules.setdefault(name, module)
