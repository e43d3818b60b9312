"""The run folder: its manifest, and who may write to it. docs/training.md gives the format."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import io
import json
import platform
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from jaxtyping import UInt64

import tensornli
from tensornli.errors import DataWarning, InputError
from tensornli.io.formats import Spelling
from tensornli.io.labels import THREE_WAY
from tensornli.io.text import PathLike, read_bytes, read_json
from tensornli.io.writing import (
    FILES_OF_A_RUN,
    MANIFEST,
    PARTIAL,
    REPORT_PAGE,
    RESULTS,
    RUN_LOCK,
    TRAINED_PAIRS,
    Written,
    holding,
    json_bytes,
    locked,
    refuse_input,
    remove_if_empty,
    require_folder,
    write_atomically,
)
from tensornli.runs.results import DataInfo, PretrainedInfo
from tensornli.settings.config import UNNAMED, Config
from tensornli.settings.models import unread_settings
from tensornli.settings.recipes import resolve_config
from tensornli.trees.examples import GIVEN, RELATIONS, Dataset

FORMAT = 1
READING_RULES = 3  # What a new run stores under that key. `Manifest.spelling` migrates 1 and 2.

_HALF_WRITTEN_FILES = (
    *(f".{name}.*{PARTIAL}" for name in (MANIFEST, RESULTS, TRAINED_PAIRS)),
    f"seeds/.*{PARTIAL}",
)
# A stored manifest may lack these.
_OPTIONAL_FIELDS = ("arity", "trees", "vectors", "joins", "reading_rules", "lexicon", "own_weights")


@dataclass(frozen=True)
class Manifest:
    """The content of `run.json`.

    `id` is a hash of the rest, which the run's checkpoints carry. `pairs_sha256` is the checksum of the file
    of trained pairs, and `lexicon` has the lines of the training data's own lexicon, if it had one.
    `own_weights` marks weights that the user trained or edited, whatever `config` says of training.
    """

    config: Config
    seeds: list[int]
    vocabulary: list[str]
    labels: list[str]
    data: dict[str, DataInfo]
    labelling: str | None
    pairs_sha256: str
    id: str = ""
    arity: int = 2
    trees: str = GIVEN
    vectors: PretrainedInfo | None = None
    joins: list[str] | None = None
    reading_rules: int = 1
    lexicon: list[str] | None = None
    own_weights: bool = False

    @property
    def spelling(self) -> Spelling:
        """Migrates `reading_rules`: 1 has the legacy tokeniser, and 1 and 2 named the labels 0, 1 and 2."""
        named_numbers = self.reading_rules < 3 and set(self.labels) <= set(THREE_WAY)
        own_data = tuple(each["sha256"] for each in self.data.values())
        return Spelling(legacy=self.reading_rules == 1, numbered_data=own_data if named_numbers else ())

    def with_id(self) -> Manifest:
        return dataclasses.replace(self, id=_run_id(dataclasses.asdict(self)))

    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each data set by its part and, under `vectors`, that of any word vectors."""
        checksums = {part: each["sha256"] for part, each in self.data.items()}
        if self.vectors:
            checksums["vectors"] = self.vectors["sha256"]
        return checksums

    def differences(self, asked: Manifest) -> list[str]:
        """Says in words how the run that is asked for differs from this stored one."""
        there, here = (dataclasses.asdict(run.config) | {"seeds": run.seeds} for run in (self, asked))
        found = [
            f"{name} is {there[name]} there, {here[name]} here" for name in there if there[name] != here[name]
        ]
        for part in ("train", "valid", "test", "vectors"):
            if self.checksums().get(part) != asked.checksums().get(part):
                found.append("the word vectors differ" if part == "vectors" else f"the {part} data differs")
        if self.own_weights:
            found.insert(0, "its weights were saved from Python, so it cannot resume")
        elif self.config.optimizer == UNNAMED:
            found.insert(0, "its optimizer was not registered, so it cannot resume")
        return found


def checkpoint_path(folder: Path, seed: int, epoch: int | None = None) -> Path:
    """The file of a seed's checkpoint, or of its weights after an `epoch` that is kept."""
    return folder / "seeds" / (f"{seed}.msgpack" if epoch is None else f"{seed}.epoch{epoch}.msgpack")


def pack_trained_pairs(data_sets: Iterable[Dataset]) -> bytes:
    """The content of `trained_pairs.npy`: a hash of each pair in these data sets."""
    hashes = [pair for data in data_sets for pair in data.pair_hashes()]
    stream = io.BytesIO()
    np.save(stream, np.unique(np.array(hashes, "<u8")), allow_pickle=False)
    return stream.getvalue()


@dataclass(frozen=True)
class RunFiles:
    """The files of a run, by their paths within it. They are in a `folder`, or else `held` in memory."""

    manifest: Manifest
    folder: Path | None = None
    held: dict[Path, bytes] = field(default_factory=dict)

    def read(self, name: Path | str) -> bytes:
        return self.held[Path(name)] if self.folder is None else read_bytes(self.folder / name)

    def write(self, name: Path | str, content: bytes) -> None:
        if self.folder is None:
            self.held[Path(name)] = content
        else:
            write_atomically(self.folder / name, content)

    def trained_pairs(self) -> UInt64[np.ndarray, "pairs"]:
        """The hashes of the pairs that the run was trained or validated on."""
        content = self.read(TRAINED_PAIRS)
        if hashlib.sha256(content).hexdigest() != self.manifest.pairs_sha256:
            path = Path(self.folder or "", TRAINED_PAIRS)
            raise InputError(f"{path}: damaged; repeat the train command to write it again")
        return np.load(io.BytesIO(content), allow_pickle=False)

    def in_memory(self) -> RunFiles:
        if self.folder is None:
            return self
        paths = _matching(self.folder, FILES_OF_A_RUN)
        return RunFiles(
            self.manifest, None, {path.relative_to(self.folder): read_bytes(path) for path in paths}
        )

    def copy_to(self, folder: Path, overwrite: bool) -> RunFiles:
        """Writes them all into a folder that is new or empty, or whose run they may `overwrite`."""
        if self.folder is not None and self.folder.resolve() == folder.resolve():
            return self
        if (folder / MANIFEST).exists() and not overwrite:
            raise InputError(f"{folder}: holds a run; choose another folder, or pass overwrite=True")
        held = self.in_memory().held
        with claim({folder: self.manifest}, self.read(TRAINED_PAIRS), overwrite):
            for name, content in held.items():
                write_atomically(folder / name, content)
        return RunFiles(self.manifest, folder)


def read_manifest(folder: Path) -> Manifest:
    """Reads `run.json`, or says why the folder is not a run that this version can open."""
    path = folder / MANIFEST
    require_folder(folder)
    if not path.exists():
        inside = [str(found.parent) for found in sorted(folder.glob(f"*/{MANIFEST}"))]
        advice = f"; try {', '.join(inside[:8])}" if inside else ""
        raise InputError(f"{folder}: not a run folder: it has no {MANIFEST}{advice}")
    stored = read_json(path)
    try:
        if not isinstance(stored, dict) or not isinstance(stored["format"], int):
            raise ValueError("it does not describe a run")
        if stored["format"] > FORMAT:
            raise InputError(
                f"{path}: written in format {stored['format']} by a newer tensornli; "
                f"this one reads up to format {FORMAT}, so upgrade it"
            )
        names = [each.name for each in dataclasses.fields(Manifest)]
        facts = {name: stored[name] for name in names if name in stored or name not in _OPTIONAL_FIELDS}
        if stored["id"] != _run_id(facts):
            raise ValueError("its content does not match its id")
        if facts.get("reading_rules", 1) not in range(1, READING_RULES + 1):
            raise InputError(f"{path}: written with the reading rules of a newer tensornli, so upgrade it")
        facts["config"] = Config(**stored["config"])
        return Manifest(**facts)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path}: damaged: it has no {error}") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged: {error}") from None


def spelling_to_resume(out: PathLike | None, overwrite: bool) -> Spelling:
    """The spelling of the run or the sweep in `out`, in which its data must be read again."""
    stored = _run_to_resume(out, overwrite)
    return stored.manifest.spelling if stored else Spelling()


def recipe_to_resume(out: PathLike | None, overwrite: bool) -> str | None:
    """Migrates a run from before `layer_norm`, when the labels chose the recipe: it keeps their choice."""
    stored = _run_to_resume(out, overwrite)
    if not stored or "layer_norm" in json.loads(stored.read(MANIFEST))["config"]:
        return None
    recipe = stored.manifest.config.recipe
    return recipe if recipe == recipe_by_labels(stored.manifest.labels) else None


def recipe_by_labels(labels: Iterable[str]) -> str:
    return "fast" if tuple(labels) == RELATIONS else "text"


def _run_to_resume(out: PathLike | None, overwrite: bool) -> RunFiles | None:
    for folder in () if overwrite or out is None else (Path(out), *sorted(Path(out).glob("*=*"))):
        with contextlib.suppress(InputError):  # It holds no run, or `claim` will say what is wrong with it.
            return RunFiles(read_manifest(folder), folder)
    return None


def settings_to_resume(configs: Mapping[Path, Config], chosen: Iterable[str]) -> dict[str, Any]:
    """Migrates stored settings: the values that a run in one of these folders keeps, with a warning.

    It keeps a setting that it has no use for, and the default of one that its manifest lacks, unless the user
    has `chosen` another. Any other difference makes it another run, which `claim` refuses.
    """
    for folder, asked in configs.items():
        try:
            stored, written = read_manifest(folder).config, read_json(folder / MANIFEST)["config"]
        except InputError:  # It holds no run, or `claim` will say what is wrong with it.
            continue
        kept = {name: value for name, value in vars(stored).items() if value != getattr(asked, name)}
        lacking = set(kept) - set(written) - set(chosen)
        if "layer_norm" not in written:  # Then a long run still had the rate and the patience of a short one.
            short = resolve_config(
                asked.model, asked.recipe, composition=asked.composition, optimizer=asked.optimizer
            )
            lacking |= {x for x in ("learning_rate", "patience") if kept.get(x) == getattr(short, x)} - set(
                chosen
            )
        if kept and set(kept) <= {*lacking, *unread_settings(asked)}:
            values = ", ".join(f"{name} is {x}, not {getattr(asked, name)}" for name, x in kept.items())
            message = f"{folder}: keeps the earlier settings that it was made with ({values})"
            warnings.warn(f"{message}; --overwrite starts afresh", DataWarning, stacklevel=4)
            return kept
    return {}


def _require_free(folder: Path, manifest: Manifest) -> None:
    """Raises unless `folder` is new, empty, or holds this same run."""
    advice = "choose another --out, or pass --overwrite"
    if (folder / MANIFEST).exists():
        try:
            differences = read_manifest(folder).differences(manifest)
        except InputError as error:
            raise InputError(f"{error}; {advice}") from None
        if differences:
            shown = "; ".join(differences[:3])
            raise InputError(f"{folder}: holds another run ({shown}); {advice}")
    elif folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder}: is not empty, and holds no run; {advice}")


@contextlib.contextmanager
def claim(
    manifests: Mapping[Path, Manifest], trained_pairs: bytes, overwrite: bool
) -> Iterator[dict[Path, Manifest]]:
    """Locks each run's folder, writes its manifest if it is new, and yields the manifests as stored.

    A folder must be new, be empty or hold this same run. `overwrite` instead removes the files of the old run
    and of its report, and no others. If one folder is refused, nothing has been removed from any.
    """
    with contextlib.ExitStack() as locks, contextlib.ExitStack() as reports:
        for folder, manifest in manifests.items():
            with _explaining_folder_errors(folder):
                _check(folder, manifest, overwrite)
        for folder, manifest in manifests.items():
            with _explaining_folder_errors(folder):
                folder.mkdir(parents=True, exist_ok=True)
                locks.enter_context(locked(folder / RUN_LOCK))
                if overwrite:  # A report that is being written now would be that of the old run.
                    reports.enter_context(holding(folder / REPORT_PAGE))
                _check(folder, manifest, overwrite)  # Another process may have come and gone meanwhile.
        for folder, manifest in manifests.items():
            with _explaining_folder_errors(folder):
                _clear(folder, overwrite)
            if not (folder / MANIFEST).exists():
                write_atomically(folder / MANIFEST, pack_manifest(manifest))
            write_atomically(folder / TRAINED_PAIRS, trained_pairs)
        reports.close()
        yield {folder: read_manifest(folder) for folder in manifests}


@contextlib.contextmanager
def _explaining_folder_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except filelock.Timeout:
        raise InputError(f"{folder}: another process is training in this folder") from None
    except OSError as error:
        cause = "a file has that name" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"{folder}: cannot be used as a run folder: {cause}") from None


def _check(folder: Path, manifest: Manifest, overwrite: bool) -> None:
    for path in _run_and_its_report(folder):
        refuse_input(path)
    if not overwrite:
        _require_free(folder, manifest)


def _clear(folder: Path, overwrite: bool) -> None:
    """Removes what a killed process left half written and, with `overwrite`, the run and its report."""
    for path in _matching(folder, _HALF_WRITTEN_FILES):
        path.unlink()
    if overwrite:
        for path in _run_and_its_report(folder):
            path.unlink()
        remove_if_empty([folder / "figures", folder / "tables"])


def _run_and_its_report(folder: Path) -> list[Path]:
    written = Written(folder / REPORT_PAGE)
    has_report = (folder / MANIFEST).exists() and written.list_file.exists()
    report = [*written.unchanged(), written.list_file] if has_report else []
    return report + _matching(folder, FILES_OF_A_RUN)


def _matching(folder: Path, patterns: Iterable[str]) -> list[Path]:
    return [path for pattern in patterns for path in folder.glob(pattern)]


def pack_manifest(manifest: Manifest) -> bytes:
    """The content of `run.json`. The versions and devices are a record only, and no part of the run's id."""
    import jax  # The command line reads a manifest before it loads JAX.

    libraries = {name: metadata.version(name) for name in ("jax", "jaxlib", "optax", "flax", "numpy")}
    stored = {
        "format": FORMAT,
        **dataclasses.asdict(manifest),
        "id": manifest.with_id().id,
        "versions": {"tensornli": tensornli.__version__, "python": platform.python_version(), **libraries},
        "devices": {"kind": jax.local_devices()[0].device_kind, "count": jax.local_device_count()},
    }
    return json_bytes(stored)


def _run_id(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts | {"id": ""}, sort_keys=True).encode()).hexdigest()
