"""One seed's progress, and its stored form: msgpack with a checksum, and no pickle."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import serialization
from jaxtyping import ArrayLike, Int, PyTree

from tensornli.core.composition import Params
from tensornli.errors import InputError
from tensornli.runs.results import EpochRecord, Status

_PYTREES = ("best", "params", "optimizer")


@dataclass
class Checkpoint:
    """A seed at the end of an epoch.

    `best` holds the weights after `best_epoch`, from which all results come. Training resumes from `params`,
    `optimizer` and `step`. The file of a kept epoch has its weights as `best`, and the other two empty.
    """

    seed: int
    best: Params
    params: Params
    optimizer: PyTree
    step: Int[ArrayLike, ""]
    best_epoch: int = 0
    status: Status = "running"
    seconds: float = 0.0
    history: list[EpochRecord] = field(default_factory=list)


def pack_checkpoint(checkpoint: Checkpoint, run_id: str) -> bytes:
    facts = {name: value for name, value in vars(checkpoint).items() if name not in (*_PYTREES, "step")}
    payload = serialization.msgpack_serialize(
        {
            "facts": json.dumps(facts | {"run": run_id}),
            **{name: by_name(getattr(checkpoint, name)) for name in _PYTREES},
            "step": np.asarray(checkpoint.step),
        }
    )
    sealed = {"sha256": hashlib.sha256(payload).hexdigest(), "payload": payload}
    return serialization.msgpack_serialize(sealed)


def unpack_checkpoint(
    content: bytes, path: Path, seed: int, run_id: str, shapes: Params, optimizer_shapes: PyTree = None
) -> Checkpoint:
    """Undoes `pack_checkpoint`, and raises if the content is damaged or is not this run's and this seed's.

    Without `optimizer_shapes` the optimizer's state is skipped, so a finished run opens under any optax.
    """
    payload = _verified_payload(content)
    if payload is None:
        raise InputError(
            f"{path}: damaged checkpoint; delete it and repeat the command to retrain seed {seed}"
        )
    stored = serialization.msgpack_restore(payload)
    facts = json.loads(stored["facts"])
    if facts.pop("run") != run_id or facts["seed"] != seed:
        raise InputError(f"{path}: belongs to another run or seed, or the folder's run.json was edited")

    def restore(part: str, like: PyTree) -> PyTree:
        arrays = []
        for name, wanted in by_name(like).items():
            found = stored[part].get(name)
            if found is None or found.shape != wanted.shape:
                raise InputError(
                    f"{path}: the model needs {part}/{name} of shape {wanted.shape}, which is not there"
                )
            arrays.append(found)
        return jax.tree.unflatten(jax.tree.structure(like), arrays)

    return Checkpoint(
        params=restore("params", shapes) if stored["params"] else {},
        optimizer=restore("optimizer", optimizer_shapes),
        best=restore("best", shapes),
        step=stored["step"],
        **facts,
    )


def by_name(tree: PyTree) -> dict[str, Any]:
    """The arrays of a pytree, under names such as `compose/w`."""
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="/"): leaf for path, leaf in leaves}


def _verified_payload(content: bytes) -> bytes | None:
    try:
        sealed = serialization.msgpack_restore(content)
        intact = hashlib.sha256(sealed["payload"]).hexdigest() == sealed["sha256"]
    except Exception:  # msgpack raises many kinds of error, and each means damage.
        return None
    return sealed["payload"] if intact else None
