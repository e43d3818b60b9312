"""Running the Python files that a study imports, which register models."""

from __future__ import annotations

import hashlib
import runpy
import sys
import traceback
from pathlib import Path

from tensornli.base.errors import InputError
from tensornli.base.files import read_bytes
from tensornli.models.lookup import FUNCTIONS


def import_models(path: Path) -> dict[str, str]:
    """Runs a file, which may import its neighbours as a script could.

    Returns:
        For each model that it registered, a checksum of the file. That goes into the names of the model's
        run folders, so that edited code is never answered with the runs of the old.
    """
    checksum, before = hashlib.sha256(read_bytes(path)).hexdigest()[:8], dict(FUNCTIONS)
    folder = str(path.parent.absolute())
    sys.path.insert(0, folder)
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
    finally:
        sys.path.remove(folder)
    return {name: checksum for name, function in FUNCTIONS.items() if function is not before.get(name)}
