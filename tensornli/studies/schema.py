"""The keys of a study file, table by table. docs/studies.md describes them for users.

A `measure` is the path of a figure, such as `de_morgan/success`; see `analysis/measure_names.py`.
Shares are fractions throughout.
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


class Table(BaseModel):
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


class ModelTable(Table):
    """`[models.NAME]`, or `[defaults]` for every model. Its other keys are the fields of `Config`.

    Attributes:
        data: The data sets to train it on, if not all.
        seeds: How many to train on each fold, if not as many as the study says.
        tune: For each setting, the values to try on validation data.
        tune_seeds: How many seeds each combination of those is tried with.
        vectors: A file of pretrained vectors, or true for the file that the user passes.
        series: The name of its line in a figure.
        x: Its place on the study's `axis`.
        geometry: False to spare it the slow measures of geometry, where the study names any.
        intervene: True to search its vectors for the variables of the logic, which is slow.
        edit: What to do to its weights before it is measured: one of those of `edit_weights`.
    """

    other_keys = tuple(each.name for each in fields(Config))

    data: Texts | None = None
    seeds: Count | None = None
    tune: dict[str, Values] = {}
    tune_seeds: Count = 1
    vectors: Annotated[bool | str, BeforeValidator(_as_text)] = False
    series: str = ""
    x: Annotated[float, Field(gt=0)] | None = None
    geometry: bool = True
    intervene: bool = False
    edit: Literal["", "switch_off", "part_twins", "random"] = ""


class OutsideTable(Table):
    """`[outside.NAME]`: a model that is not trained here, and takes the probes in English. It has one of:

    Attributes:
        pretrained: The name or the folder of a Hugging Face classifier.
        predictions: A file of its answers. `*` stands for any text, as in the names that lm_eval gives.
        label_names: Beside either, what its labels mean, as for `probe`.
        id_column: Beside `predictions`, as for `probe`.
        label_column: Likewise.
        filter: Likewise.
    """

    pretrained: Annotated[str, BeforeValidator(_as_text)] = ""
    predictions: Annotated[str, BeforeValidator(_as_text)] = ""
    label_names: Texts = []
    id_column: str | int = ""
    label_column: str | int = ""
    filter: str = ""


class Files(Table):
    """The parts of one fold. Each is a file or a list of files or, from Python, data in memory."""

    train: Any = None
    valid: Any = None
    test: Any = None


class DataTable(Files):
    """`[data.NAME]`: files, folds of files, a generated task, or a public set.

    Its other keys are the options of `read_pairs`.

    Attributes:
        task: What `generate` should make. It also takes `labels` and the keys from `seed` to `english`.
        public: A set that `download` fetches, or `corpus`.
        folds: Each fold's files or, for a task and for the public `quantifiers`, how many folds to use.
        labels: `published` or `sound`.
        compquant: Whether to rewrite the data with compositional determiners.
        suffix: What follows a model's name in the name of its row. By default, if the study has several
            data sets, the name of this one.
        defaults: What every model has on this data, unless its own table says otherwise.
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
    suffix: str | None = None
    defaults: ModelTable = ModelTable()


class Claim(Table):
    """A claim that a row's mean, or its lead over the row `versus`, lies between `least` and `most`.

    The measure `A ~ B` is the rank correlation of two figures over the row's runs.
    """

    text: str
    measure: str = "accuracy"
    row: str
    versus: str | None = None
    least: float | None = None
    most: float | None = None


class Comparison(Table):
    """Two rows whose difference is reported without a verdict."""

    measure: str = "accuracy"
    row: str
    versus: str


class Study(Table):
    """What every study has.

    Attributes:
        name: The name of its folder. By default, that of its file.
        title: The heading of its report. By default, its name.
        source: Where the published figures and claims stand. The report cites nothing else.
        notes: Sentences to print under the tables.
    """

    name: Name | None = None
    title: str = ""
    source: str = ""
    notes: Texts = []


class TrainingStudy(Study):
    """A study that trains each model on each data set, and so has a row for each such pair.

    Attributes:
        imports: Python files to run first, which register models.
        seeds: How many to train on each fold.
        probes: The names or the files of the probes to put to every row that can take them.
        outside: The models that are not trained here. With any, `data` and `models` may be left out.
        probe_seed: Chooses the sample of the named probes in English.
        max_pairs: How many pairs each probe in English has.
        vocabulary: Theirs, if not all three, or the data's own lexicon.
        tables: For each table's title, the measures in its columns. By default, accuracy and the probes.
        plotted: The measures that are drawn with a dot for each run. By default, likewise.
        pictured: If the geometry is measured, the rows whose geometry is drawn. By default, all.
        axis: The name of the models' `x`, if they make a sweep.
        published: The published figures, by row and measure.
        best_of: For a row whose published figures are the best of many, of what, as in `five runs`.
        margins: For these measures, each published figure is a claim too, give or take this much.
        best: Further names that a claim may use for a row. Each stands for whichever of its rows is the
            most accurate on the validation data.
        pooled: Further such names. Each stands for the runs of all its rows together.
        comparisons: By default, every two rows with the same data, in accuracy and on the probes.
        learnt_at: The test accuracy below which a row has not learnt the task, and its probes mean nothing.
        findings: Sentences to open the result with. `findings.py` fills their braces in.
    """

    kind: Literal["training"] = "training"
    imports: Texts = []
    seeds: Count = 4
    probes: Texts = []
    data: Annotated[dict[str, DataTable], Field(min_length=1)]
    models: Annotated[dict[str, ModelTable], Field(min_length=1)]
    outside: dict[str, OutsideTable] = {}
    probe_seed: Annotated[int, Field(ge=0)] = 0
    max_pairs: Count | None = None
    vocabulary: str | None = None
    defaults: ModelTable = ModelTable()
    tables: dict[str, Annotated[Texts, Field(min_length=1)]] = {}
    plotted: Texts = []
    pictured: Texts = []
    axis: str = ""
    published: dict[str, dict[str, float]] = {}
    best_of: dict[str, str] = {}
    margins: dict[str, Annotated[float, Field(ge=0)]] = {}
    best: dict[str, Texts] = {}
    pooled: dict[str, Texts] = {}
    claims: list[Claim] = []
    comparisons: list[Comparison] | None = None
    learnt_at: Annotated[float, Field(gt=0, le=1)] | None = None
    findings: Texts = []


class OutsideStudy(TrainingStudy):
    """A study of outside models alone, which trains nothing."""

    data: dict[str, DataTable] = {}
    models: dict[str, ModelTable] = {}


class MethodComparison(Table):
    """Two ways to compose, to be compared on the same items of each of `sets`, in each of `spaces`."""

    method: str
    versus: str
    sets: Texts
    spaces: Texts


class CompositionStudy(Study):
    """A study that builds word spaces from a corpus, and scores each way to compose their vectors.

    Settings are chosen on the sets `MEN` and `relpron.dev`, so both must be among the sets.

    Attributes:
        word_sets: For each benchmark of words, its file in the data's `words` folder.
        phrase_sets: Likewise for phrases, in `phrases`.
        count_trials: The count spaces to try, as fields of `SpaceConfig`. The best PPMI space on MEN
            is then called `ppmi`, and the best of all for multiplication on relpron.dev `products`.
        method_trials: For each method that has settings, the fields of `ComposeConfig` to try.
        composed_spaces: The spaces in which phrases are scored. Words are scored in all.
        published: The published figures, by set, method and measure.
        best_of: For a measure whose published figures are each the best of many, of what.
        comparisons: Each gets a paired difference for every measure of its sets.
    """

    kind: Literal["composition"]
    word_sets: dict[str, str]
    phrase_sets: dict[str, str]
    count_trials: list[dict[str, Any]]
    method_trials: dict[str, list[dict[str, Any]]] = {}
    composed_spaces: Texts
    published: dict[str, dict[str, dict[str, float]]] = {}
    best_of: dict[str, str] = {}
    comparisons: list[MethodComparison] = []
