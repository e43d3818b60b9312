"""One seed's progress, and its stored form: msgpack with a checksum, and no pickle."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import jax
import numpy as np
from flax import serialization
from jaxtyping import ArrayLike, Int, PyTree

from tensornli.core.composition import Params
from tensornli.errors import InputError
from tensornli.runs.results import Status


class State(NamedTuple):
    """All that the next update depends on, besides the seed's number.

    Attributes:
        params: The weights.
        optimizer: The optimizer's state, as optax has it.
        step: How many updates have been made.
    """

    params: Params
    optimizer: PyTree
    step: Int[ArrayLike, ""]


@dataclass
class Checkpoint:
    """A seed at the end of an epoch.

    Attributes:
        seed: Its number.
        state: Where training goes on from.
        best: The parameters after `best_epoch`, which had the best validation accuracy and, among
            equals, the lowest validation loss. All results come from these.
        best_epoch: Counted from 1, or 0 if no epoch has counted yet.
        status: Whether the seed has more to do.
        seconds: Its share of the time on the device so far.
        history: The losses and accuracies of each epoch.
    """

    seed: int
    state: State
    best: Params
    best_epoch: int = 0
    status: Status = "running"
    seconds: float = 0.0
    history: list[EpochRecord] = field(default_factory=list)


def pack_checkpoint(checkpoint: Checkpoint, run_id: str) -> bytes:
    """Gives a checkpoint's stored form, marked as belonging to one run."""
    facts = {name: value for name, value in vars(checkpoint).items() if name not in ("state", "best")}
    payload = serialization.msgpack_serialize(
        {
            "facts": json.dumps(facts | {"run": run_id}),
            "best": by_name(checkpoint.best),
            "params": by_name(checkpoint.state.params),
            "optimizer": by_name(checkpoint.state.optimizer),
            "step": np.asarray(checkpoint.state.step),
        }
    )
    sealed = {"sha256": hashlib.sha256(payload).hexdigest(), "payload": payload}
    return serialization.msgpack_serialize(sealed)


def unpack_checkpoint(content: bytes, path: Path, seed: int, run_id: str, like: State) -> Checkpoint:
    """Reads a stored checkpoint, and raises an `InputError` if it is damaged or is not the one expected.

    Args:
        content: What `pack_checkpoint` gave.
        path: Where that came from, for messages.
        seed: The seed that it should be of.
        run_id: The run that it should belong to.
        like: The shapes that the model needs. If its `optimizer` is `None`, the optimizer's state is passed
            over, so that a change in optax cannot keep a finished run from opening.
    """
    return _unpack(content, path, seed, run_id, like, like.params)


def _unpack(content: bytes, path: Path, seed: int, run_id: str, like: State, best_like: Params) -> Checkpoint:
    payload = _verified_payload(content)
    if payload is None:
        raise InputError(
            f"{path}: damaged checkpoint; delete it and repeat the command to retrain seed {seed}"
        )
    stored = serialization.msgpack_restore(payload)
    facts = json.loads(stored["facts"])
    if facts.pop("run") != run_id or facts["seed"] != seed:
        raise InputError(f"{path}: belongs to another run or seed, or the folder's run.json was edited")

    def restore(part: str, shapes: PyTree) -> PyTree:
        arrays = []
        for name, wanted in by_name(shapes).items():
            found = stored[part].get(name)
            if found is None or found.shape != wanted.shape:
                raise InputError(
                    f"{path}: the model needs {part}/{name} of shape {wanted.shape}, which is not there"
                )
            arrays.append(found)
        return jax.tree.unflatten(jax.tree.structure(shapes), arrays)

    state = State(restore("params", like.params), restore("optimizer", like.optimizer), stored["step"])
    return Checkpoint(state=state, best=restore("best", best_like), **facts)


def unpack_weights(content: bytes, path: Path, seed: int, run_id: str, like: Params) -> Params:
    """Reads the weights of a kept epoch. They are stored as the `best` of a checkpoint that has no state."""
    return _unpack(content, path, seed, run_id, State({}, {}, 0), like).best


def by_name(tree: PyTree) -> dict[str, Any]:
    """Lists the arrays of a pytree under names such as `compose/w`."""
    leaves = jax.tree.leaves_with_path(tree)
    return {jax.tree_util.keystr(path, simple=True, separator="/"): leaf for path, leaf in leaves}


def _verified_payload(content: bytes) -> bytes | None:
    try:
        sealed = serialization.msgpack_restore(content)
        intact = hashlib.sha256(sealed["payload"]).hexdigest() == sealed["sha256"]
    except Exception:  # msgpack raises many kinds, and each means the same here.
        return None
    return sealed["payload"] if intact else None


class EpochRecord(TypedDict):
    """One epoch of a seed's history.

    Each data set that `train` was told to watch adds three keys under its own name: `NAME_loss`,
    `NAME_accuracy`, and `NAME_predicted`, which lists the share of each answer.

    Attributes:
        epoch: Counted from 1.
        train_loss: The mean cost of a training example during the epoch, without the penalties.
        valid_loss: The mean cost of a validation example after it.
        valid_accuracy: The share of the validation examples that were right after it.
    """

    epoch: int
    train_loss: float
    valid_loss: float
    valid_accuracy: float
