"""Reading a study from a TOML file or a dict, and saying where in it a mistake stands."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike, read_lines
from tensornli.experiments.schema import CompositionStudy, OutsideStudy, Study, TrainingStudy, UnknownKeyError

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
