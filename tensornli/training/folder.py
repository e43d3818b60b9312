"""The run folder: what it says of itself, and who may write to it. docs/runs.md gives the format."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import io
import json
import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
from jaxtyping import UInt64

import tensornli
from tensornli.base.errors import InputError
from tensornli.base.files import PARTIAL, PathLike, read_bytes, read_json, write_atomically, write_json
from tensornli.settings.config import Config

FORMAT = 1
MANIFEST, RESULTS, PAIRS, _LOCK = "run.json", "results.json", "trained_pairs.npy", ".lock"
_OPTIONAL = ("arity", "trees", "vectors", "joins")
_LEFT_BY_A_KILL = (f".*{PARTIAL}", f"seeds/.*{PARTIAL}")


@dataclass(frozen=True)
class Manifest:
    """What a run is.

    Attributes:
        data: For `train`, `valid` and `test`: the name, number of pairs and SHA-256.
        labelling: `published` or `sound`, if the training labels are one of those.
        pairs_sha256: The checksum of the file of trained pairs.
        id: A hash of the run as first written, which its checkpoints carry.
        arity: 2 for pairs, and 1 for single sentences.
        trees: `given`, or the rule that made trees of the training sentences.
        vectors: Of pretrained vectors: their `name`, `sha256`, `dimensions` and coverage, and how many
            `words`, at the end of the vocabulary, have one.
        joins: For a model with weights by category, the pairs of categories that have their own.
    """

    config: Config
    seeds: list[int]
    vocabulary: list[str]
    labels: list[str]
    data: dict[str, dict[str, Any]]
    labelling: str | None
    pairs_sha256: str
    id: str = ""
    arity: int = 2
    trees: str = "given"
    vectors: dict[str, Any] | None = None
    joins: list[str] | None = None

    def differences(self, other: Manifest) -> list[str]:
        """How `other` differs from this run, in words."""
        mine, theirs = (dataclasses.asdict(run.config) | {"seeds": run.seeds} for run in (self, other))
        found = [
            f"{name} is {mine[name]} there, {theirs[name]} here"
            for name in mine
            if mine[name] != theirs[name]
        ]
        for part in ("train", "valid", "test"):
            if self.data.get(part, {}).get("sha256") != other.data.get(part, {}).get("sha256"):
                found.append(f"the {part} data differs")
        if (self.vectors or {}).get("sha256") != (other.vectors or {}).get("sha256"):
            found.append("the word vectors differ")
        return found


def checkpoint_path(folder: Path, seed: int) -> Path:
    return folder / "seeds" / f"{seed}.msgpack"


def pack_pairs(hashes: list[int]) -> bytes:
    """The content of the file of trained pairs."""
    stream = io.BytesIO()
    np.save(stream, np.unique(np.array(hashes, "<u8")), allow_pickle=False)
    return stream.getvalue()


def read_trained_pairs(folder: Path, manifest: Manifest) -> UInt64[np.ndarray, "pairs"]:
    """The hashes of the pairs that the run was trained or validated on."""
    content = read_bytes(folder / PAIRS)
    if hashlib.sha256(content).hexdigest() != manifest.pairs_sha256:
        raise InputError(f"{folder / PAIRS}: damaged; repeat the train command to write it again")
    return np.load(io.BytesIO(content), allow_pickle=False)


def read_manifest(folder: Path) -> Manifest:
    """Reads `run.json`, or says why the folder is not a run that this version can open."""
    path = folder / MANIFEST
    if not folder.is_dir():
        raise InputError(f"{folder}: {'not a folder' if folder.exists() else 'no such run folder'}")
    if not path.exists():
        inside = ", ".join(str(found.parent) for found in sorted(folder.glob(f"*/{MANIFEST}"))[:8])
        raise InputError(f"{folder}: not a run folder: it has no {MANIFEST}" + (inside and f"; try {inside}"))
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
        facts = {name: stored[name] for name in names if name in stored or name not in _OPTIONAL}
        if stored["id"] != _identify(facts):
            raise ValueError("its content does not match its id")
        facts["config"] = Config(**stored["config"])
        return Manifest(**facts)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path}: damaged: it has no {error}") from None
    except (ValueError, TypeError) as error:
        raise InputError(f"{path}: damaged: {error}") from None


def check_free(folder: Path, manifest: Manifest) -> None:
    """Raises unless `folder` is new, empty, or holds this same run."""
    advice = "choose another --out, or pass --overwrite"
    if (folder / MANIFEST).exists():
        try:
            differences = read_manifest(folder).differences(manifest)
        except InputError as error:
            raise InputError(f"{error}; {advice}") from None
        if differences:
            raise InputError(f"{folder}: holds another run ({'; '.join(differences[:3])}); {advice}")
    elif folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        raise InputError(f"{folder}: is not empty, and holds no run; {advice}")


@contextlib.contextmanager
def claim(out: PathLike, manifest: Manifest, pairs: bytes, overwrite: bool) -> Iterator[Manifest]:
    """Locks a folder for this run, and yields the manifest that stands in it.

    `overwrite` starts afresh. It removes the files of a run, and no others.
    """
    folder = Path(out)
    with contextlib.ExitStack() as held:
        try:
            if not overwrite:
                check_free(folder, manifest)
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(filelock.FileLock(folder / _LOCK, timeout=0))
            if not overwrite:
                check_free(folder, manifest)  # Another process may have come and gone meanwhile.
            old_run = (RESULTS, "seeds/[0-9]*.msgpack", PAIRS, MANIFEST) if overwrite else ()
            for pattern in (*_LEFT_BY_A_KILL, *old_run):
                for path in folder.glob(pattern):
                    path.unlink()
        except filelock.Timeout:
            raise InputError(f"{folder}: another process is training in this folder") from None
        except OSError as error:
            cause = "a file has that name" if folder.is_file() else error.strerror
            raise InputError(f"{folder}: cannot be used as a run folder: {cause}") from None
        if not (folder / MANIFEST).exists():
            facts = dataclasses.asdict(manifest)
            write_json(
                folder / MANIFEST, {"format": FORMAT} | facts | {"id": _identify(facts)} | _environment()
            )
        write_atomically(folder / PAIRS, pairs)
        yield read_manifest(folder)


def _identify(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts | {"id": ""}, sort_keys=True).encode()).hexdigest()


def _environment() -> dict[str, Any]:
    versions = {name: metadata.version(name) for name in ("jax", "jaxlib", "optax", "flax", "numpy")}
    return {
        "versions": {"tensornli": tensornli.__version__, "python": platform.python_version()} | versions,
        "devices": {"kind": jax.local_devices()[0].device_kind, "count": jax.local_device_count()},
    }
