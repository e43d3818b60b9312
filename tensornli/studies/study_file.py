"""A study file: its keys and their types, how it is found and read, and the options that it is run with.

docs/studies.md says what each key means. A `measure` is the path of a metric, such as `de_morgan/success`.
Shares are fractions. Every error names the line of its key.
"""

import contextlib
import itertools
import json
import os
import re
import shlex
import tomllib
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails

from tensornli.errors import InputError, excerpt, unknown
from tensornli.io.formats import Reading
from tensornli.io.records import Frame
from tensornli.io.text import PathLike, read_lines
from tensornli.settings.config import Config
from tensornli.studies import CATALOGUE, SETTING_FLAGS, experiment_names
from tensornli.trees.examples import Dataset

Settings = Mapping[str, Any]
"""Values for some fields of a config."""


class UnknownKeyError(InputError):
    """A table has `key`, which it does not take."""

    def __init__(self, key: str, known: Iterable[str]) -> None:
        super().__init__(str(unknown("key", key, known)))
        self.key = key


def _as_list(value: object) -> object:
    """Lets one string stand for a list of it and, from Python, a tuple or an array for a list."""
    if isinstance(value, str | os.PathLike):
        return [os.fspath(value)]
    if isinstance(value, Iterable) and not isinstance(value, Mapping):
        return list(map(_as_text, value))
    return value


def _as_text(value: object) -> object:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


Texts = Annotated[list[str], BeforeValidator(_as_list)]
Values = Annotated[list[Any], BeforeValidator(_as_list), Field(min_length=1)]
Count = Annotated[int, Field(ge=1, le=100_000)]
Name = Annotated[str, Field(pattern=r"^\w[\w .-]*$", max_length=100)]


class TomlTable(BaseModel):
    """A table that takes its own fields as keys, and also `other_keys`, which it keeps in `others`."""

    model_config = ConfigDict(extra="allow", frozen=True, strict=True, allow_inf_nan=False)
    other_keys: ClassVar[tuple[str, ...]] = ()

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: object) -> object:
        known = (*cls.model_fields, *cls.other_keys)
        for key in given if isinstance(given, dict) else ():
            if key not in known:
                raise UnknownKeyError(key, known)
        return given

    @property
    def others(self) -> dict[str, Any]:
        """The values of the `other_keys` that were given."""
        return dict(self.model_extra or {})


class ModelTable(TomlTable):
    """`[models.NAME]`, or `[defaults]` for every model. Its other keys are the fields of `Config`."""

    other_keys = tuple(each.name for each in fields(Config))

    data: Texts | None = None  # The data sets to train it on, if not all.
    seeds: Count | None = None
    tune: dict[str, Values] = {}
    tune_seeds: Count = 1
    vectors: Annotated[bool | str, BeforeValidator(_as_text)] = False  # A file, or true for the user's.
    series: str = ""  # The name of its line in a plot.
    x: Annotated[float, Field(gt=0)] | None = None  # Its place on the study's `axis`.
    geometry: bool = True  # False spares it the slow metrics of geometry.
    intervene: bool = False  # True searches its vectors for the variables of the logic.
    edit: Literal["", "switch_off", "part_twins", "random"] = ""  # As for `edit_weights`.


class OutsideTable(TomlTable):
    """`[outside.NAME]`: a Hugging Face classifier or a file of answers, with the options of `probe`."""

    pretrained: Annotated[str, BeforeValidator(_as_text)] = ""
    predictions: Annotated[str, BeforeValidator(_as_text)] = ""  # `*` stands for any text.
    label_names: Texts = []
    id_column: str | int = ""
    label_column: str | int = ""
    filter: str = ""


class Files(TomlTable):
    """The parts of one fold. Each is a file or a list of files or, from Python, data in memory."""

    train: Any = None
    valid: Any = None
    test: Any = None


class DataTable(Files):
    """`[data.NAME]`: files, folds of files, a `task` with the options of `generate`, or a `public` set.

    Its other keys are the options of `read_pairs`.
    """

    other_keys = tuple(each.name for each in Reading.flags())

    task: str | None = None
    public: str | None = None
    folds: Annotated[list[Files], Field(min_length=1)] | Annotated[int, Field(ge=1, le=100)] = 1
    labels: Literal["published", "sound"] | None = None
    seed: int = 0
    pairs: str = "published"
    hold_out: str | None = None
    size: int | None = None
    balance: float | None = None
    change: str | None = None
    lexicon: str | None = None
    constructions: list[str] | None = None
    depth: int | None = None
    determiners: list[str] | None = None
    english: bool = False
    steps: int | list[int] | None = None
    distractors: int | None = None
    logic: str | None = None
    compquant: bool = False
    suffix: str | None = None  # Follows a model's name in the name of its row.
    defaults: ModelTable = ModelTable()


class Claim(TomlTable):
    """A claim that a row's mean, or its lead over the row `versus`, lies between `least` and `most`.

    The measure `A ~ B` is the rank correlation of two metrics over the row's runs.
    """

    text: str
    measure: str = "accuracy"
    row: str
    versus: str | None = None
    least: float | None = None
    most: float | None = None


class Comparison(TomlTable):
    """Two rows whose difference is reported without a verdict."""

    measure: str = "accuracy"
    row: str
    versus: str


class BaseStudy(TomlTable):
    """What every study has. `name` is its folder's, and `source` is that of its published values."""

    name: Name | None = None
    title: str = ""
    source: str = ""
    notes: Texts = []


class TrainingStudy(BaseStudy):
    """A study that trains each model on each data set, and so has a row for each such pair."""

    kind: Literal["training"] = "training"
    imports: Texts = []  # Python files to run first, which register models.
    seeds: Count = 4
    probes: Texts = []
    data: Annotated[dict[str, DataTable], Field(min_length=1)]
    models: Annotated[dict[str, ModelTable], Field(min_length=1)]
    outside: dict[str, OutsideTable] = {}
    probe_seed: Annotated[int, Field(ge=0)] = 0
    max_pairs: Count | None = None
    vocabulary: str | None = None
    steps: int | list[int] | None = None  # It and the next two are for the ladder among the `probes`.
    distractors: int | None = None
    logic: str | None = None
    defaults: ModelTable = ModelTable()
    tables: dict[str, Annotated[Texts, Field(min_length=1)]] = {}  # By title, each table's measures.
    plotted: Texts = []  # The measures that are drawn with a dot for each run.
    pictured: Texts = []  # The rows whose geometry is drawn, if not all.
    axis: str = ""
    published: dict[str, dict[str, float]] = {}  # By row and measure.
    best_of: dict[str, str] = {}  # For a row whose published values are the best of many, of what.
    margins: dict[str, Annotated[float, Field(ge=0)]] = {}  # These make claims of the published values.
    best: dict[str, Texts] = {}  # Names for whichever of some rows is the best on validation data.
    pooled: dict[str, Texts] = {}  # Names for the runs of several rows together.
    claims: list[Claim] = []
    comparisons: list[Comparison] | None = None
    learnt_at: Annotated[float, Field(gt=0, le=1)] | None = None  # Below this accuracy, probes do not count.
    findings: Texts = []  # Sentences to open with, whose braces `claims.fill_in` fills in.


class OutsideStudy(TrainingStudy):
    """A study of outside models alone, which trains nothing."""

    data: dict[str, DataTable] = {}
    models: dict[str, ModelTable] = {}


class MethodComparison(TomlTable):
    """Two ways to compose, to be compared on the same items of each of `sets`, in each of `spaces`."""

    method: str
    versus: str
    sets: Texts
    spaces: Texts


class CompositionStudy(BaseStudy):
    """A study that builds word spaces from a corpus, and scores each way to compose their vectors.

    Settings are chosen on the sets `MEN` and `relpron.dev`, so both must be among the sets. Of the
    `count_trials`, the best PPMI space on MEN is then called `ppmi`, and the best of all for
    multiplication on relpron.dev `products`.
    """

    kind: Literal["composition"]
    word_sets: dict[str, str]  # For each benchmark, its file in the data's `words` folder.
    phrase_sets: dict[str, str]  # Likewise, in `phrases`.
    count_trials: list[dict[str, Any]]  # Fields of `SpaceConfig`.
    method_trials: dict[str, list[dict[str, Any]]] = {}  # By method, fields of `ComposeConfig`.
    composed_spaces: Texts  # The spaces in which phrases are scored. Words are scored in all.
    published: dict[str, dict[str, dict[str, float]]] = {}  # By set, method and measure.
    best_of: dict[str, str] = {}
    comparisons: list[MethodComparison] = []


# Finding and reading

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
    def read(cls, path: Path, argument: str) -> Self:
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

    @cached_property
    def name(self) -> str:
        """That of the study's folder."""
        return self.study().name or (self.path.stem if self.path else "study")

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
        earlier = found.setdefault(file.name, file)
        if earlier is not file and (file.argument is None or file.argument != earlier.argument):
            raise file.error([], f"another of these studies is called {file.name!r} too; give one a `name`")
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
