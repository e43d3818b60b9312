"""What every contender is given: the same batches, in the same order, and the same first weights."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import numpy as np

import tensornli
from tensornli.trees.examples import Vocabulary
from tensornli.trees.shuffles import Shuffles
from tensornli.trees.tree_batches import EncodedPairs, encode

# The files under the data folder, and the validation accuracy that the clock runs to.
WORKLOADS = {
    "quantifiers": (["quantifiers/f1_train.txt"], 0.65),
    "propositional": ([f"propositional/train{size}" for size in range(7)], 0.6),
    "sick": (["sick/SICK_train_parsed.txt"], 0.62),
}
LARGE_BATCHES = "large_batches"
_VALIDATION_PAIRS = 1024
_SHUFFLES = 4  # Of the small batches. A contender that needs more epochs goes round them again.


@dataclass(frozen=True)
class Workload:
    """A race.

    Attributes:
        batches: The pair numbers of each batch, in the order of training.
        rates: The learning rate of each step. The last holds from there on.
    """

    config: tensornli.Config
    train: EncodedPairs
    valid: EncodedPairs
    params: dict[str, Any]
    target: float
    batches: list[np.ndarray]
    rates: list[float]

    def pairs(self, step: int) -> np.ndarray:
        """The batch of this step."""
        return self.batches[step % len(self.batches)]

    def rate(self, step: int) -> float:
        """The learning rate of this step."""
        return self.rates[min(step, len(self.rates) - 1)]

    def save(self, path: Path) -> None:
        """For the benchmark's own workers, through its private scratch folder."""
        path.write_bytes(pickle.dumps(self))


class Contender(Protocol):
    """Made from a `Workload`. Preparing batches is timed, whether it is done then or during training."""

    def train(self, steps: Sequence[int]) -> float:
        """Takes these steps, and gives the summed cost of their pairs."""

    def accuracy(self) -> float:
        """On the validation pairs."""


def make_workload(data_dir: Path, name: str, model: str) -> Workload:
    """The 25/75 model under the `bowman` recipe or, for `LARGE_BATCHES`, under `fast` on f1."""
    if name == LARGE_BATCHES:
        train, test = (tensornli.read_pairs(data_dir / f"quantifiers/f1_{x}.txt") for x in ("train", "test"))
        return _workload(tensornli.configure(model), train, (tensornli.hold_out(train)[0], test), 0.997)
    files, target = WORKLOADS[name]
    data = tensornli.read_pairs(*(data_dir / file for file in files))
    parts = tensornli.hold_out(data, min(0.1, _VALIDATION_PAIRS / len(data)))
    return _workload(tensornli.configure(model, "bowman", max_epochs=_SHUFFLES), data, parts, target)


def _workload(
    config: tensornli.Config, data: tensornli.Dataset, parts: Sequence[tensornli.Dataset], target: float
) -> Workload:
    import jax  # The peers' processes import this file, and their memory should not count JAX.

    from tensornli.core.optimizers import cosine_schedule
    from tensornli.zoo.lookup import build_classifier

    vocabulary = Vocabulary(data.words)
    train, valid = (encode(part, vocabulary, data.labels) for part in parts)
    params = build_classifier(config, len(data.words), len(data.labels)).init(jax.random.key(0))
    numbered = Shuffles(replace(train, labels=np.arange(len(train))), config, True)
    numbered.build()
    pool = numbered.pool
    in_use = map(pool.batches.at, pool.shuffles[: pool.in_use].ravel())
    batches, steps = [each.labels[each.mask] for each in in_use], config.max_epochs * pool.steps_per_epoch
    cosine = config.schedule == "cosine"
    rates = (
        (config.learning_rate * cosine_schedule(steps, np.arange(steps + 1))).tolist()
        if cosine
        else [config.learning_rate]
    )
    return Workload(config, train, valid, jax.device_get(params), target, batches, rates)
