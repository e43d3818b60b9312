"""The run folder: what it says of itself, and who may write to it. docs/training.md gives the format."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import io
import json
import platform
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
import numpy as np
from jaxtyping import UInt64

import tensornli
from tensornli.errors import InputError
from tensornli.io.formats import Spelling
from tensornli.io.labels import THREE_WAY
from tensornli.io.text import read_bytes, read_json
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
    locked,
    refuse_input,
    remove_if_empty,
    require_folder,
    write_atomically,
    write_json,
)
from tensornli.runs.results import DataInfo, PretrainedInfo
from tensornli.settings.config import Config
from tensornli.trees.examples import GIVEN, Dataset

FORMAT = 1
READING_RULES = 3  # What a new run stores under that key. `Manifest.spelling` migrates 1 and 2.

_HALF_WRITTEN_FILES = (
    *(f".{name}.*{PARTIAL}" for name in (MANIFEST, RESULTS, TRAINED_PAIRS)),
    f"seeds/.*{PARTIAL}",
)
# Earlier folders lack these.
_OPTIONAL_FIELDS = ("arity", "trees", "vectors", "joins", "reading_rules", "lexicon")
_MOST_FOLDERS_SUGGESTED = 8
_MOST_DIFFERENCES_SHOWN = 3


@dataclass(frozen=True)
class Manifest:
    """What a run is: the content of `run.json`.

    Attributes:
        config: Every setting.
        seeds: The seeds' numbers.
        vocabulary: The words, in the order of their rows.
        labels: The classes, in the order of the logits.
        data: `train` and, if the run had them, `valid` and `test`.
        labelling: `published` or `sound`, if the training labels are one of those.
        pairs_sha256: The checksum of the file of trained pairs.
        id: A hash of the run as first written, which its checkpoints carry.
        arity: 2 for pairs, and 1 for single sentences.
        trees: `given`, or the rule that made trees of the training sentences.
        vectors: The pretrained word vectors, if there are any.
        joins: For a model with weights by category, the pairs of categories that have their own.
        reading_rules: The stored form of `spelling`. A folder without it has 1.
        lexicon: The lines of the lexicon that its training data was generated from, if that had its own.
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

    @property
    def spelling(self) -> Spelling:
        """Migrates `reading_rules`: 1 has the legacy tokeniser, and 1 and 2 named the labels 0, 1 and 2."""
        named_numbers = self.reading_rules < 3 and set(self.labels) <= set(THREE_WAY)
        own_data = tuple(each["sha256"] for each in self.data.values())
        return Spelling(legacy=self.reading_rules == 1, numbered_data=own_data if named_numbers else ())

    def checksums(self) -> dict[str, str]:
        """Gives the SHA-256 of each data set by its part and, under `vectors`, that of any word vectors."""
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
        return found


def checkpoint_path(folder: Path, seed: int) -> Path:
    """Gives the file of a seed's checkpoint."""
    return folder / "seeds" / f"{seed}.msgpack"


def epoch_path(folder: Path, seed: int, epoch: int) -> Path:
    """Gives the file of a seed's weights after an epoch that is kept."""
    return folder / "seeds" / f"{seed}.epoch{epoch}.msgpack"


def pack_trained_pairs(data_sets: Iterable[Dataset]) -> bytes:
    """Gives the content of the file that holds a hash of each of these data sets' pairs."""
    hashes = [pair for data in data_sets for pair in data.pair_hashes()]
    stream = io.BytesIO()
    np.save(stream, np.unique(np.array(hashes, "<u8")), allow_pickle=False)
    return stream.getvalue()


def read_trained_pairs(folder: Path, manifest: Manifest) -> UInt64[np.ndarray, "pairs"]:
    """Reads the hashes of the pairs that the run was trained or validated on."""
    content = read_bytes(folder / TRAINED_PAIRS)
    if hashlib.sha256(content).hexdigest() != manifest.pairs_sha256:
        raise InputError(f"{folder / TRAINED_PAIRS}: damaged; repeat the train command to write it again")
    return np.load(io.BytesIO(content), allow_pickle=False)


def read_manifest(folder: Path) -> Manifest:
    """Reads `run.json`, or says why the folder is not a run that this version can open."""
    path = folder / MANIFEST
    require_folder(folder)
    if not path.exists():
        inside = [str(found.parent) for found in sorted(folder.glob(f"*/{MANIFEST}"))]
        advice = f"; try {', '.join(inside[:_MOST_FOLDERS_SUGGESTED])}" if inside else ""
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


def spelling_to_resume(out: Path, overwrite: bool) -> Spelling:
    """The spelling of the run or the sweep in `out`, in which its data must be read again."""
    for folder in () if overwrite else (out, *sorted(out.glob("*=*"))):
        with contextlib.suppress(InputError):  # It holds no run, or `claim` will say what is wrong with it.
            return read_manifest(folder).spelling
    return Spelling()


def _require_free(folder: Path, manifest: Manifest) -> None:
    """Raises unless `folder` is new, empty, or holds this same run."""
    advice = "choose another --out, or pass --overwrite"
    if (folder / MANIFEST).exists():
        try:
            differences = read_manifest(folder).differences(manifest)
        except InputError as error:
            raise InputError(f"{error}; {advice}") from None
        if differences:
            shown = "; ".join(differences[:_MOST_DIFFERENCES_SHOWN])
            raise InputError(f"{folder}: holds another run ({shown}); {advice}")
    elif folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder}: is not empty, and holds no run; {advice}")


@contextlib.contextmanager
def claim(
    manifests: Mapping[Path, Manifest], trained_pairs: bytes, overwrite: bool
) -> Iterator[dict[Path, Manifest]]:
    """Locks a folder for each run, and writes the run's description there if it is new.

    If one folder is refused, nothing has been removed from any.

    Args:
        manifests: The run for each folder, which must be new, be empty or hold this same run,
            unless `overwrite` is set.
        trained_pairs: What `pack_trained_pairs` gave for them.
        overwrite: Whether to start afresh. That removes the files of a run and of its report, and no others.

    Yields:
        The manifests as they are stored, each with its `id`.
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
                _write_manifest(folder, manifest)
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


def _write_manifest(folder: Path, manifest: Manifest) -> None:
    """Writes `run.json`. The versions and devices are a record only, and no part of the run's id."""
    import jax  # The command line reads a manifest before it loads JAX.

    facts = dataclasses.asdict(manifest)
    libraries = {name: metadata.version(name) for name in ("jax", "jaxlib", "optax", "flax", "numpy")}
    stored = {
        "format": FORMAT,
        **facts,
        "id": _run_id(facts),
        "versions": {"tensornli": tensornli.__version__, "python": platform.python_version(), **libraries},
        "devices": {"kind": jax.local_devices()[0].device_kind, "count": jax.local_device_count()},
    }
    write_json(folder / MANIFEST, stored)


def _run_id(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts | {"id": ""}, sort_keys=True).encode()).hexdigest()
