"""Reading a study from a TOML file or a dict, and saying where in it a mistake stands.

Finding experiments: ours by the names of the files in `studies/`, and a user's by their paths.

Running the Python files that a study imports, which register models.

What the user asked of `reproduce`.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib
import itertools
import json
import os
import re
import runpy
import shlex
import sys
import tomllib
import traceback
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tensornli.errors import InputError, excerpt, unknown
from tensornli.io.records import Frame
from tensornli.io.text import PathLike, read_bytes, read_lines
from tensornli.studies.schema import CompositionStudy, OutsideStudy, Study, TrainingStudy, UnknownKeyError
from tensornli.trees.examples import Dataset
from tensornli.zoo.lookup import FUNCTIONS

Key = Sequence[str | int]
"""The way from the top of a study to one of its values, as in `("models", "lstm", "max_epochs")`."""

SomeStudy = TypeVar("SomeStudy", bound=Study)

_LARGEST_FILE = 2**20
_BARE_KEY = re.compile(r"[A-Za-z0-9_-]+")
_PLACE_IN_TOML_ERROR = re.compile(r"(?P<cause>.*) \(at line (?P<line>\d+), column \d+\)", re.DOTALL)
# pydantic names Python's types and our classes, where a user thinks of TOML's.
_WANTED = {
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "too_short": "should not be empty",
    "string_pattern_mismatch": "should have only letters, digits, spaces and _.-",
}


@dataclass(frozen=True)
class StudyFile:
    """A study as it was written.

    Attributes:
        content: Its keys and values.
        argument: The `--experiment` that finds it again. A dict has none.
        path: Its file, if it has one.
        lines: The lines of that file.
    """

    content: Mapping[str, Any]
    argument: str | None = None
    path: Path | None = None
    lines: Sequence[str] = ()

    @classmethod
    def read(cls, path: Path, argument: str) -> StudyFile:
        """Parses a file, and leaves its keys to `study`."""
        if os.path.isfile(path) and path.stat().st_size > _LARGEST_FILE:  # noqa: PTH113 (never raises)
            raise InputError(f"{path}: is too large for a study file; the limit is {_LARGEST_FILE:,} bytes")
        lines = read_lines(path)
        try:
            return cls(tomllib.loads("\n".join([*lines, ""])), argument, path, lines)
        except tomllib.TOMLDecodeError as error:
            if place := _PLACE_IN_TOML_ERROR.fullmatch(str(error)):
                quoted = excerpt(lines[int(place["line"]) - 1].strip())
                raise InputError(f"{path}:{place['line']}: not TOML: {place['cause']}, in {quoted}") from None
            raise InputError(f"{path}: not TOML: {error}") from None

    def study(self) -> TrainingStudy | CompositionStudy:
        """Checks the name and the type of every key, and gives the study."""
        if self.content.get("kind") == "composition":
            return self._validated(CompositionStudy)
        if self.content.get("outside") and not {"data", "models"} & self.content.keys():
            return self._validated(OutsideStudy)
        return self._validated(TrainingStudy)

    def name_of(self, study: Study) -> str:
        """Gives the name of the study's folder."""
        return study.name or (self.path.stem if self.path else "study")

    def locate(self, name: PathLike) -> Path:
        """Finds a file that the study names. A relative name starts from the study file's own folder."""
        folder = self.path.parent if self.path else Path()
        return folder / os.path.expanduser(name)  # noqa: PTH111 (never raises)

    def error(self, key: Key, cause: object) -> InputError:
        """Makes the error for a mistake at this key, with the file and the line."""
        place = str(self.path or "the study")
        if self.lines and key and _has(self.content, key):
            place += f":{self._line_of(key)}"
        return InputError(f"{place}: {_dotted(key)}: {cause}" if key else f"{place}: {cause}")

    @contextlib.contextmanager
    def at(self, *key: str | int) -> Iterator[None]:
        """Says of any `InputError` in the block that it arose at this key."""
        try:
            yield
        except InputError as error:
            raise self.error(key, error) from None

    def _validated(self, kind: type[SomeStudy]) -> SomeStudy:
        try:
            return kind.model_validate(dict(self.content))
        except ValidationError as error:
            raise self._explain(error.errors()) from None

    def _explain(self, problems: Sequence[ErrorDetails]) -> InputError:
        """Reports the first problem. Of a value that may have several forms, it takes the nearest miss."""
        first = self._key_of(problems[0])
        of_that_value = [each for each in problems if self._key_of(each)[: len(first)] == first]
        problem = max(of_that_value, key=lambda each: (len(self._key_of(each)), "_type" not in each["type"]))
        key, cause = self._key_of(problem), problem.get("ctx", {}).get("error")
        if isinstance(cause, UnknownKeyError):
            return self.error([*key, cause.key], cause)
        if problem["type"] == "missing":
            return self.error(key, f"needs the key {problem['loc'][-1]!r}")
        wanted = _WANTED.get(problem["type"], problem["msg"].removeprefix("Input "))
        return self.error(key, f"{wanted}, but is {excerpt(repr(problem['input']))[1:-1]}")

    def _key_of(self, problem: ErrorDetails) -> list[str | int]:
        """Keeps those parts of pydantic's location that are keys. The others name the forms of a value."""
        key: list[str | int] = []
        for part in problem["loc"]:
            if _has(self.content, [*key, part]):
                key.append(part)
        return key

    def _line_of(self, key: Key) -> int:
        """Finds the line of a key, which tomllib does not keep, as the shortest start of the file with it."""

        def has_key_within(count: int) -> bool:
            # The last line may lie inside a list, which is then closed, or inside a string.
            for end, closing in itertools.product(range(count, 0, -1), ("", "\n]")):
                with contextlib.suppress(tomllib.TOMLDecodeError):
                    return _has(tomllib.loads("\n".join(self.lines[:end]) + closing), key)
            return False

        return bisect_left(range(len(self.lines) + 1), True, key=has_key_within)


def _has(content: Any, key: Key) -> bool:
    for part in key:
        is_in_list = isinstance(content, list) and isinstance(part, int) and part < len(content)
        if not (is_in_list or (isinstance(content, Mapping) and part in content)):
            return False
        content = content[part]
    return True


def _dotted(key: Key) -> str:
    """Writes a key as TOML does. Entries of a list count from 1.

    >>> _dotted(["models", "my lstm", "tune"]), _dotted(["claims", 0, "row"])
    ('models."my lstm".tune', 'claims[1].row')
    """
    text = ""
    for part in key:
        if isinstance(part, int):
            text += f"[{part + 1}]"
        else:
            text += "." + (part if _BARE_KEY.fullmatch(part) else json.dumps(part, ensure_ascii=False))
    return text.removeprefix(".")


STUDIES = Path(__file__).parent / "catalogue"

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

    if isinstance(wanted, Mapping):
        return StudyFile(wanted)
    if wanted in experiment_names():
        return StudyFile.read(STUDIES / f"{wanted}.toml", str(wanted))
    path = os.path.expanduser(wanted)  # noqa: PTH111 (keeps the spelling)
    if Path(path).suffix or os.path.isfile(path):  # noqa: PTH113
        is_like_ours = path in experiment_names()
        return StudyFile.read(Path(path), f"./{path}" if is_like_ours else path)
    raise InputError(f"{unknown('experiment', path, experiment_names())}; or name a study file, FILE.toml")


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


SETTING_FLAGS = ("recipe", "max_epochs", "vmap_width")
"""The fields of `Config` that the command `reproduce` takes. From Python, it takes any."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """The arguments of `reproduce`, which hold for every experiment and every row of one call."""

    out: Path
    data_dir: PathLike | None
    vectors: PathLike | None
    corpus: Sequence[PathLike]
    seeds: Sequence[int] | None
    folds: int | None
    settings: Mapping[str, Any]
    overwrite: bool
    progress: bool
    encoding: str | None = None

    def training_changes(self) -> dict[str, object]:
        """Lists, as flags, how the user's seeds, folds and settings depart from what is declared."""
        changes: dict[str, object] = {}
        if self.seeds:
            changes = {"seeds": len(self.seeds), "first_seed": self.seeds[0] or None}
        changes |= {"folds": self.folds, **self.settings}
        return {flag: value for flag, value in changes.items() if value is not None}

    def command(self, file: StudyFile, flags: Mapping[str, object]) -> str:
        """Writes what runs a study again: a shell command where there is one, or else a Python call.

        Args:
            file: The study.
            flags: Those of `vectors` and `corpus` that it used.
        """
        every = {"out": self.out, "data_dir": self.data_dir or None, **flags, "encoding": self.encoding}
        inputs = {flag: str(value) for flag, value in every.items() if value is not None}
        seeds = list(self.seeds or ())
        seeds_are_consecutive = all(later == earlier + 1 for earlier, later in pairwise(seeds))
        if file.argument and seeds_are_consecutive and self.settings.keys() <= set(SETTING_FLAGS):
            given = {"experiment": file.argument, **inputs, **self.training_changes()}
            return shlex.join(["tensornli", "reproduce", *(f"--{flag}={x}" for flag, x in given.items())])
        keywords = {**inputs, "seeds": seeds or None, "folds": self.folds, **self.settings}
        arguments = [f"{name}={value!r}" for name, value in keywords.items() if value is not None]
        return f"tensornli.reproduce({_as_python(file.argument or file.content)}, {', '.join(arguments)})"


def _as_python(value: object) -> str:
    """Writes a value of a study as Python. Data that is in memory can only be hinted at."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key!r}: {_as_python(each)}" for key, each in value.items()) + "}"
    if isinstance(value, Dataset | Frame):
        return "..."
    if isinstance(value, str | os.PathLike):
        return repr(os.fspath(value))
    if isinstance(value, Iterable):
        return f"[{', '.join(map(_as_python, value))}]"
    return str(value)
