"""tensornli, through the same trainer that `tensornli train` uses, with one seed on one device."""

from __future__ import annotations

from collections.abc import Sequence

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from workloads import Workload

from tensornli.models.classifier import Classifier
from tensornli.training.trainer import LANES, Trainer

jax.config.update("jax_enable_compilation_cache", False)  # The compile time is that of a first run.


class Contender:
    def __init__(self, workload: Workload) -> None:
        self.workload, params = workload, workload.params
        network = Classifier.build(
            workload.config.shared(), len(params["embeddings"]), len(params["softmax"]["b"])
        )
        self.trainer = Trainer(network, len(workload.train))
        self.mesh = Mesh(np.array(jax.local_devices()[:1]), ("lanes",))
        self.room = workload.train.room(self.trainer.batch_size)
        lane = (
            self.trainer.start(np.uint32(0))._replace(params=params),
            np.uint32(0),
            workload.config.scalars(),
        )
        stacked = jax.tree.map(lambda each: np.stack([each]), lane)
        self.states, *self.constants = jax.device_put(stacked, NamedSharding(self.mesh, LANES))
        self.valid = list(workload.valid.in_order())

    def train(self, batches: Sequence[np.ndarray]) -> float:
        total = 0.0  # The recipe has no schedule and no dropout, so the steps so far can stay at 0.
        for stretch, steps in self.trainer.stretches(
            self.workload.train, self.room, [np.concatenate(batches)], 1
        ):
            self.states, cost = self.trainer.advance(
                self.mesh, self.states, *self.constants, stretch, np.array([[0, steps]], np.int32)
            )
            total += float(np.asarray(cost)[0])
        return total

    def accuracy(self) -> float:
        right = [self.trainer.score(self.mesh, self.states.params, batch)["accuracy"] for batch in self.valid]
        return float(np.sum(jax.device_get(right))) / len(self.workload.valid)
