"""tensornli, through the same pool and trainer that `tensornli train` uses, with one seed on one device."""

from __future__ import annotations

from collections.abc import Sequence

import jax
import numpy as np
from workloads import Workload

from tensornli.core.fit import Trainer, TrainState
from tensornli.runs.devices import ONE_THREAD, jit_with_cpu_hints
from tensornli.trees.batch import build_pool
from tensornli.zoo.lookup import build_classifier

jax.config.update("jax_enable_compilation_cache", False)  # The compile time is that of a first run.


class Contender:
    def __init__(self, workload: Workload) -> None:
        self.workload, params, config = workload, workload.params, workload.config
        classifier = build_classifier(
            config.shared(), len(params["embeddings"]) - 1, len(params["softmax"]["b"])
        )
        pool = build_pool(workload.train, config, classifier.reader.function.grouped is not None)
        trainer = Trainer(classifier, pool.shuffles.shape[1])
        state = TrainState(params, jax.jit(trainer.optimizer.init)(params), np.int32(0))
        self.state, self.batches, self.valid = jax.device_put(
            (state, pool.batches, workload.valid.in_order())
        )
        self.take_steps = jit_with_cpu_hints(ONE_THREAD)(trainer.take_steps)
        self.score = jax.jit(trainer.score)

    def train(self, steps: Sequence[int]) -> float:
        numbers, scalars = np.array(steps) % len(self.workload.batches), self.workload.config.scalars()
        self.state, loss = self.take_steps(self.state, jax.random.key(0), scalars, self.batches, numbers)
        return float(loss)

    def accuracy(self) -> float:
        return int(self.score(self.state.params, self.valid)["accuracy"]) / len(self.workload.valid)
