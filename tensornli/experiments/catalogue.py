"""Finding experiments: ours by the names of the files in `studies/`, and a user's by their paths."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tensornli.base.errors import InputError, unknown
from tensornli.base.files import PathLike

if TYPE_CHECKING:
    from tensornli.experiments.study_file import StudyFile

STUDIES = Path(__file__).parent / "studies"

Wanted = PathLike | Mapping[str, Any]
"""The name of one of our experiments, the path of a study file, or what such a file holds."""


def experiment_names() -> list[str]:
    """Lists the experiments that come with tensornli."""
    return sorted(path.stem for path in STUDIES.glob("*.toml"))


def find_studies(wanted: Wanted | Iterable[Wanted]) -> dict[str, StudyFile]:
    """Reads studies, and checks the names and types of their keys. It does not load JAX.

    Args:
        wanted: One or several. A string may hold several, with commas between them.

    Returns:
        Each study once, under the name of its folder, in the order given.

    Examples:
        >>> list(find_studies("pml,main,pml"))
        ['pml', 'main']
    """
    found: dict[str, StudyFile] = {}
    for file in map(_read, _one_by_one(wanted) or [""]):
        name = file.name_of(file.study())
        earlier = found.setdefault(name, file)
        if earlier is not file and (file.argument is None or file.argument != earlier.argument):
            raise file.error([], f"another of these studies is called {name!r} too; give one a `name`")
    return found


def _one_by_one(wanted: Wanted | Iterable[Wanted]) -> list[Wanted]:
    if isinstance(wanted, str) and not os.path.isfile(wanted):  # noqa: PTH113 (never raises)
        return list(wanted.split(","))
    return [wanted] if isinstance(wanted, str | os.PathLike | Mapping) else list(wanted)


def _read(wanted: Wanted) -> StudyFile:
    from tensornli.experiments.study_file import StudyFile  # `--help` need not wait for pydantic.

    if isinstance(wanted, Mapping):
        return StudyFile(wanted)
    if wanted in experiment_names():
        return StudyFile.read(STUDIES / f"{wanted}.toml", str(wanted))
    path = os.path.expanduser(wanted)  # noqa: PTH111 (keeps the spelling)
    if Path(path).suffix or os.path.isfile(path):  # noqa: PTH113
        is_like_ours = path in experiment_names()
        return StudyFile.read(Path(path), f"./{path}" if is_like_ours else path)
    raise InputError(f"{unknown('experiment', path, experiment_names())}; or name a study file, FILE.toml")
