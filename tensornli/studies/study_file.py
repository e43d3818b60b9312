"""Finding and reading a study, with errors that name its line; and the options that it is run with."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import shlex
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tensornli.errors import InputError, excerpt, unknown
from tensornli.io.records import Frame
from tensornli.io.text import PathLike, read_lines
from tensornli.studies import CATALOGUE, SETTING_FLAGS, experiment_names
from tensornli.studies.schema import BaseStudy, CompositionStudy, OutsideStudy, TrainingStudy, UnknownKeyError
from tensornli.trees.examples import Dataset

Key = Sequence[str | int]
"""The way from the top of a study to one of its values, as in `("models", "lstm", "max_epochs")`."""

Wanted = PathLike | Mapping[str, Any]
"""The name of one of our experiments, the path of a study file, or what such a file holds."""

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
    """A study as it was written. `argument` is the `--experiment` that finds it. A dict has only content."""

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
        """Checks the name and the type of every key, and returns the study."""
        content = dict(self.content)
        try:
            if content.get("kind") == "composition":
                return CompositionStudy.model_validate(content)
            if content.get("outside") and not {"data", "models"} & content.keys():
                return OutsideStudy.model_validate(content)
            return TrainingStudy.model_validate(content)
        except ValidationError as error:
            raise self._explain(error.errors()) from None

    def name_of(self, study: BaseStudy) -> str:
        """Returns the name of the study's folder."""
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
        """Adds the place of this key to any `InputError` in the block."""
        try:
            yield
        except InputError as error:
            raise self.error(key, error) from None

    def _explain(self, problems: Sequence[ErrorDetails]) -> InputError:
        """Reports the first problem. For a value of a union type, it picks the closest alternative."""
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
        """Keeps those parts of pydantic's location that are keys. The others name a union's members."""
        key: list[str | int] = []
        for part in problem["loc"]:
            if _has(self.content, [*key, part]):
                key.append(part)
        return key

    def _line_of(self, key: Key) -> int:
        """Finds the line of a key, which tomllib does not keep, as the shortest prefix that has it."""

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


def find_studies(wanted: Wanted | Iterable[Wanted]) -> dict[str, StudyFile]:
    """Reads studies by the names of their folders, and checks their keys. It does not load JAX.

    >>> list(find_studies("pml,main,pml"))
    ['pml', 'main']
    """
    if isinstance(wanted, str) and not os.path.isfile(wanted):  # noqa: PTH113 (never raises)
        wanted = wanted.split(",")
    several = [wanted] if isinstance(wanted, str | os.PathLike | Mapping) else list(wanted)
    found: dict[str, StudyFile] = {}
    for file in map(_read, several or [""]):
        name = file.name_of(file.study())
        earlier = found.setdefault(name, file)
        if earlier is not file and (file.argument is None or file.argument != earlier.argument):
            raise file.error([], f"another of these studies is called {name!r} too; give one a `name`")
    return found


def _read(wanted: Wanted) -> StudyFile:
    if isinstance(wanted, Mapping):
        return StudyFile(wanted)
    if wanted in experiment_names():
        return StudyFile.read(CATALOGUE / f"{wanted}.toml", str(wanted))
    path = os.path.expanduser(wanted)  # noqa: PTH111 (keeps the spelling)
    if Path(path).suffix or os.path.isfile(path):  # noqa: PTH113
        is_like_ours = path in experiment_names()
        return StudyFile.read(Path(path), f"./{path}" if is_like_ours else path)
    raise InputError(f"{unknown('experiment', path, experiment_names())}; or name a study file, FILE.toml")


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
        """Writes a shell command, or else a Python call, that runs a study again with these input `flags`."""
        every = {"out": self.out, "data_dir": self.data_dir or None, **flags, "encoding": self.encoding}
        inputs = {flag: str(value) for flag, value in every.items() if value is not None}
        seeds = list(self.seeds or ())
        seeds_are_consecutive = all(later == earlier + 1 for earlier, later in itertools.pairwise(seeds))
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
