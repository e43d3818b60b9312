"""The keys of a study file and their types. docs/studies.md says what each key means.

A `measure` is the path of a metric, such as `de_morgan/success`. Shares are fractions.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from tensornli.errors import InputError, unknown
from tensornli.io.formats import Reading
from tensornli.settings.config import Config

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
        return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in value]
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
