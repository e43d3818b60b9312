"""From a study file to the rows that it trains, with every check that needs no data."""

import contextlib
import hashlib
import importlib
import itertools
import math
import runpy
import sys
import traceback
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tensornli.analysis.measure import CORRELATED, metric_at, require_metric
from tensornli.errors import InputError, unknown
from tensornli.io.text import read_bytes
from tensornli.probes.probe import EVERY_LAW
from tensornli.settings.config import OPTIMIZERS
from tensornli.settings.models import MODELS
from tensornli.settings.recipes import resolve_config
from tensornli.studies.claims import MEAN_FIELD, VERDICT_FIELD
from tensornli.studies.study_file import Key, ModelTable, StudyFile, TrainingStudy
from tensornli.tasks.laws import LAWS, TREE_LAWS

_MAX_TRIALS = 1000


class PlannedRow(NamedTuple):
    """One model on one data set, by their keys in `[models]` and `[data]`. `table` includes the defaults."""

    name: str
    model_key: str
    data_key: str
    table: ModelTable
    seeds: int


def rows_of(study: TrainingStudy, file: StudyFile) -> list[PlannedRow]:
    """Lists a study's rows, data set by data set, and checks their settings. Its imports must have run."""
    rows: dict[str, PlannedRow] = {}
    for (data_key, data), model_key in itertools.product(study.data.items(), study.models):
        tables: dict[Key, ModelTable] = {
            ("defaults",): study.defaults,
            ("data", data_key, "defaults"): data.defaults,
            ("models", model_key): study.models[model_key],
        }
        for key, table in tables.items():
            _check_table(table, key, study, file)
        suffix = data_key if data.suffix is None and len(study.data) > 1 else data.suffix
        ending = f", {suffix}" if suffix else ""
        merged = _merge(tables.values(), model_key, ending)
        if data_key not in (merged.data or study.data):
            continue
        row = PlannedRow(model_key + ending, model_key, data_key, merged, merged.seeds or study.seeds)
        _check_settings(row, tables, file)
        if rows.setdefault(row.name, row) is not row:
            raise file.error(("data", data_key), f"gives a second row called {row.name!r}")
    for data_key in study.data:
        if not any(row.data_key == data_key for row in rows.values()):
            raise file.error(("data", data_key), "no model is trained on it")
    return list(rows.values())


def combinations(values: Mapping[str, Sequence[Any]]) -> Iterator[dict[str, Any]]:
    """Yields every way to give each setting one of its values, with the last changing fastest."""
    for chosen in itertools.product(*values.values()):
        yield dict(zip(values, chosen, strict=True))


def _merge(tables: Iterable[ModelTable], model_key: str, ending: str) -> ModelTable:
    """Lets each table override those before it, whether it sets a setting or tunes it."""
    given: dict[str, Any] = {"model": model_key.lower()}
    tune: dict[str, Sequence[Any]] = {}
    for table in tables:
        given = {name: value for name, value in given.items() if name not in table.tune}
        given |= {name: value for name, value in table if name in table.model_fields_set}
        tune = {name: values for name, values in tune.items() if name not in table.others} | table.tune
    if given.get("series"):
        given["series"] += ending
    return ModelTable.model_validate(given | {"tune": tune})


def _check_table(table: ModelTable, key: Key, study: TrainingStudy, file: StudyFile) -> None:
    for name in table.data or ():
        if name not in study.data:
            raise file.error([*key, "data"], unknown("data set", name, study.data))
    for name in table.tune:
        if name not in table.other_keys:
            raise file.error([*key, "tune", name], unknown("setting", name, table.other_keys))
        if name in table.others:
            raise file.error([*key, "tune", name], "is tuned, and also set; remove one of the two")
    for name, value in table.others.items():
        if isinstance(value, list | tuple | dict) and name != "keep_epochs":
            raise file.error([*key, name], f"takes one value; to try several, write tune.{name} = [...]")


def _check_settings(row: PlannedRow, tables: Mapping[Key, ModelTable], file: StudyFile) -> None:
    """Checks every combination that tuning will try, and blames a mistake on the key that it names."""
    own_key = ("models", row.model_key)
    if (count := math.prod(map(len, row.table.tune.values()))) > _MAX_TRIALS:
        raise file.error([*own_key, "tune"], f"has {count:,} combinations; the limit is {_MAX_TRIALS:,}")
    try:
        for tried in combinations(row.table.tune):
            resolve_config(**row.table.others, **tried)
    except InputError as error:
        named = str(error).removeprefix("unknown ").split()[0]
        for key, table in reversed(list(tables.items())):
            if named in table.others or named in table.tune:
                rest = ["tune", named] if named in table.tune else [named]
                raise file.error([*key, *rest], error) from None
        advice = "; name one with the key `model`" if named == "model" else ""
        raise file.error(own_key, f"{error}{advice}") from None


def probes_by_name(sources: Iterable[str]) -> dict[str, str]:
    """Names each probe. A file's name loses its ending, and `all` stands for every law on trees."""
    probes: dict[str, str] = {}
    for source in dict.fromkeys(sources):
        if source == EVERY_LAW:
            probes |= {law: law for law in TREE_LAWS}
        elif source in LAWS:
            probes[source] = source
        elif (name := Path(source).stem) in (*probes, *TREE_LAWS):
            raise InputError(f"another probe is called {name!r} too; rename {source}")
        else:
            probes[name] = source
    return probes


class Reference(NamedTuple):
    """A place where a study names a row, a metric or both, perhaps with a value of that metric."""

    key: Key
    row: str | None = None
    path: str | None = None
    value: float | None = None


def references(study: TrainingStudy) -> Iterator[Reference]:
    """Yields every mention of a row or a metric in the study's tables, claims and findings."""
    for title, columns in study.tables.items():
        yield from (Reference(["tables", title], path=path) for path in columns)
    yield from (Reference(["plotted"], path=path) for path in study.plotted)
    yield from (Reference(["margins", path], None, path, x) for path, x in study.margins.items())
    yield from (Reference(["pictured"], row) for row in study.pictured)
    yield from (Reference(["best_of", row], row) for row in study.best_of)
    for row, published in study.published.items():
        yield Reference(["published", row], row)
        yield from (Reference(["published", row, path], None, path, x) for path, x in published.items())
    for kind, aliases in {"best": study.best, "pooled": study.pooled}.items():
        yield from (Reference([kind, alias], row) for alias, rows in aliases.items() for row in rows)
    for kind in ("claims", "comparisons"):
        for number, asked in enumerate(getattr(study, kind) or ()):
            yield Reference([kind, number, "measure"], path=asked.measure)
            yield Reference([kind, number, "row"], asked.row)
            yield Reference([kind, number, "versus"], asked.versus)
    for number, claim in enumerate(study.claims):
        yield Reference(["claims", number, "least"], None, claim.measure, claim.least)
        yield Reference(["claims", number, "most"], None, claim.measure, claim.most)
    for number, finding in enumerate(study.findings):
        yield from (Reference(["findings", number], row, path) for row, path in MEAN_FIELD.findall(finding))


def check_references(
    study: TrainingStudy, file: StudyFile, rows: Collection[str], probes: Collection[str]
) -> None:
    """Raises at the first unknown row or metric, and at a claim or a value that makes no sense."""
    for key, row, path, value in references(study):
        known = [*rows, *study.best, *study.pooled] if key[0] in ("claims", "comparisons") else rows
        with file.at(*key):
            if path is not None:
                for each in path.split(CORRELATED, 1) if key[0] == "claims" else [path]:
                    require_metric(each, probes)
                if value is not None and metric_at(path).percent and abs(value) > 1:
                    raise InputError(f"shares are fractions, so write {value / 100:g} for {value:g}%")
            if row is not None and row not in known:
                raise unknown("row", row, known)
    for number, claim in enumerate(study.claims):
        if CORRELATED in claim.measure and claim.versus:
            raise file.error(("claims", number, "versus"), "a correlation is of one row, or of `pooled` ones")
        if claim.least is None and claim.most is None:
            raise file.error(("claims", number), "needs `least`, `most` or both")
        if claim.least is not None and claim.most is not None and claim.least > claim.most:
            raise file.error(("claims", number, "least"), "is greater than `most`")
    for number, finding in enumerate(study.findings):
        for named in VERDICT_FIELD.findall(finding):
            if not 1 <= int(named) <= len(study.claims):
                raise file.error(("findings", number), f"there is no claim {named}")
    if study.axis and not any(table.x for table in study.models.values()):
        raise file.error(["axis"], "no model has an `x`, its place on the axis")


def import_models(paths: Sequence[Path]) -> dict[str, str]:
    """Runs a study's `imports`, and returns a checksum for each model and optimizer that they register.

    It covers the files and the neighbours that they import, and goes into the names of their run
    folders. So edited code is never matched with the runs of the old code.
    """
    registries: list[dict[str, Any]] = [MODELS, OPTIMIZERS]
    before, sources = list(map(dict, registries)), {path.resolve(): read_bytes(path) for path in paths}
    with _importing_afresh([path.parent.absolute() for path in paths]) as neighbours:
        for path in paths:
            _run(path)
    sources |= {path: read_bytes(path) for path in sorted(neighbours)}
    checksum = hashlib.sha256(b"\0".join(sources.values())).hexdigest()[:8]
    pairs = zip(registries, before, strict=True)
    return {name: checksum for now, earlier in pairs for name in now if now[name] is not earlier.get(name)}


def _run(path: Path) -> None:
    try:
        runpy.run_path(str(path))
    except SyntaxError as error:
        raise InputError(f"{error.filename or path}:{error.lineno}: {error.msg}") from None
    except Exception as error:  # A user's code may raise anything.
        frames = traceback.extract_tb(error.__traceback__)
        places = [path, *(f"{path}:{frame.lineno}" for frame in frames if frame.filename == str(path))]
        raise InputError(f"{places[-1]}: {type(error).__name__}: {' '.join(str(error).split())}") from None


@contextlib.contextmanager
def _importing_afresh(folders: Sequence[Path]) -> Iterator[set[Path]]:
    """Lets a block import the modules in some folders as they are now, and then lists their files.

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
    no_bytecode = sys.dont_write_bytecode
    sys.path[:0] = map(str, folders)
    sys.dont_write_bytecode = True
    importlib.invalidate_caches()
    imported: set[Path] = set()
    try:
        yield imported
    finally:
        imported.update(file.resolve() for file in own_modules().values())
        sys.dont_write_bytecode = no_bytecode
        for folder in folders:
            sys.path.remove(str(folder))
        for name, module in set_aside.items():
            sys.modules.setdefault(name, module)
