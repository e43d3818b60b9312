"""What every contender is given: the same pairs, in the same order, and the same first weights."""

from __future__ import annotations

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

import tensornli
from tensornli.data.batches import EncodedPairs, encode
from tensornli.data.splits import hold_out_pairs
from tensornli.data.vocabulary import Vocabulary

# The files under the data folder, and the validation accuracy that the clock runs to.
WORKLOADS = {
    "quantifiers": (["quantifiers/f1_train.txt"], 0.65),
    "propositional": ([f"propositional/train{size}" for size in range(7)], 0.6),
    "sick": (["sick/SICK_train_parsed.txt"], 0.62),
}
_VALIDATION_PAIRS = 1024


@dataclass(frozen=True)
class Workload:
    config: tensornli.Config
    train: EncodedPairs
    valid: EncodedPairs
    params: dict[str, Any]
    target: float

    def save(self, path: Path) -> None:
        """For the benchmark's own workers, through its private scratch folder."""
        path.write_bytes(pickle.dumps(self))


class Contender(Protocol):
    """Made from a `Workload`. Preparing batches is part of training, and is timed with it."""

    def train(self, batches: Sequence[np.ndarray]) -> float:
        """Takes a step on each batch of pair numbers, and gives the summed cost."""

    def accuracy(self) -> float:
        """On the validation pairs."""


def make_workload(data_dir: Path, name: str, model: str) -> Workload:
    """The 25/75 model under the `bowman` recipe."""
    import jax

    from tensornli.models.classifier import Classifier

    files, target = WORKLOADS[name]
    data = tensornli.read_pairs(*(data_dir / file for file in files))
    config, vocabulary = tensornli.configure(model, "bowman"), Vocabulary(data.words)
    parts = hold_out_pairs(data, min(0.1, _VALIDATION_PAIRS / len(data)))
    train, valid = (encode(part, vocabulary, data.labels) for part in parts)
    params = Classifier.build(config, vocabulary.rows, len(data.labels)).init(jax.random.key(0))
    return Workload(config, train, valid, jax.device_get(params), target)
