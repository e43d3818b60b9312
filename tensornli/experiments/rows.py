"""From a study's tables of data and of models to its rows, one for each model on each data set."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from tensornli.base.errors import InputError, unknown
from tensornli.experiments.schema import ModelTable, Settings, TrainingStudy
from tensornli.experiments.study_file import Key, StudyFile
from tensornli.settings.config import Config
from tensornli.settings.recipes import resolve_config

_MOST_TRIALS = 1000
_SETTINGS = [each.name for each in fields(Config)]


@dataclass(frozen=True)
class Row:
    """One model on one data set, with the study's defaults filled in. See `ModelTable` for the attributes.

    Attributes:
        name: What tables and claims call it.
        model_key: The name of its table in `[models]`.
        data_key: The name of its table in `[data]`.
        settings: The arguments of `configure`, but for those in `tune`.
    """

    name: str
    model_key: str
    data_key: str
    settings: Settings
    seeds: int
    tune: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tune_seeds: int = 1
    vectors: bool | str = False
    series: str = ""
    x: float | None = None
    geometry: bool = True
    intervene: bool = False
    edit: str = ""


def rows_of(study: TrainingStudy, file: StudyFile) -> list[Row]:
    """Lists a study's rows, data set by data set, and checks their settings. Its imports must have run."""
    rows: dict[str, Row] = {}
    for data_key, model_key in itertools.product(study.data, study.models):
        tables: dict[Key, ModelTable] = {
            ("defaults",): study.defaults,
            ("data", data_key, "defaults"): study.data[data_key].defaults,
            ("models", model_key): study.models[model_key],
        }
        for key, table in tables.items():
            _check_table(table, key, study, file)
        if row := _make_row(study, model_key, data_key, list(tables.values())):
            _check_settings(row, tables, file)
            if rows.setdefault(row.name, row) is not row:
                raise file.error(("data", data_key), f"gives a second row called {row.name!r}")
    for data_key in study.data:
        if not any(row.data_key == data_key for row in rows.values()):
            raise file.error(("data", data_key), "no model is trained on it")
    return list(rows.values())


def combinations(values: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Yields every way to give each setting one of its values, with the last changing fastest.

    >>> list(combinations({"rank": [1, 2], "l2": [0.1]}))
    [{'rank': 1, 'l2': 0.1}, {'rank': 2, 'l2': 0.1}]
    """
    for chosen in itertools.product(*values.values()):
        yield dict(zip(values, chosen, strict=True))


def _make_row(study: TrainingStudy, model_key: str, data_key: str, tables: list[ModelTable]) -> Row | None:
    """Lets each table override those before it. A model that is not for this data gives no row."""
    given: dict[str, Any] = {}
    settings: dict[str, Any] = {"model": model_key.lower()}
    tune: dict[str, Sequence[Any]] = {}
    for table in tables:
        given |= {name: getattr(table, name) for name in table.model_fields_set - {"tune", *table.others}}
        settings = {name: value for name, value in settings.items() if name not in table.tune} | table.others
        tune = {name: values for name, values in tune.items() if name not in table.others} | table.tune
    if data_key not in (given.pop("data", None) or study.data):
        return None

    suffix = study.data[data_key].suffix
    if suffix is None:
        suffix = data_key if len(study.data) > 1 else ""
    ending = f", {suffix}" if suffix else ""
    if given.get("series"):
        given["series"] += ending
    given["seeds"] = given.get("seeds") or study.seeds
    return Row(model_key + ending, model_key, data_key, settings, tune=tune, **given)


def _check_table(table: ModelTable, key: Key, study: TrainingStudy, file: StudyFile) -> None:
    for name in table.data or ():
        if name not in study.data:
            raise file.error([*key, "data"], unknown("data set", name, study.data))
    for name in table.tune:
        if name not in _SETTINGS:
            raise file.error([*key, "tune", name], unknown("setting", name, _SETTINGS))
        if name in table.others:
            raise file.error([*key, "tune", name], "is tuned, and also set; remove one of the two")
    for name, value in table.others.items():
        if isinstance(value, list | tuple | dict) and name != "keep_epochs":
            raise file.error([*key, name], f"takes one value; to try several, write tune.{name} = [...]")


def _check_settings(row: Row, tables: Mapping[Key, ModelTable], file: StudyFile) -> None:
    """Checks every combination that tuning will try, and blames a mistake on the key that it names."""
    own_key = ("models", row.model_key)
    if (count := math.prod(map(len, row.tune.values()))) > _MOST_TRIALS:
        raise file.error([*own_key, "tune"], f"has {count:,} combinations; the limit is {_MOST_TRIALS:,}")
    for tried in combinations(row.tune):
        try:
            resolve_config(**row.settings, **tried)
        except InputError as error:
            named = str(error).removeprefix("unknown ").split()[0]
            for key, table in reversed(list(tables.items())):
                if named in table.others or named in table.tune:
                    rest = ["tune", named] if named in table.tune else [named]
                    raise file.error([*key, *rest], error) from None
            advice = "; name one with the key `model`" if named == "model" else ""
            raise file.error(own_key, f"{error}{advice}") from None
