"""tensornli, through the same pool and trainer that `tensornli train` uses, with one seed on one device."""

from __future__ import annotations

from collections.abc import Sequence

import jax
import numpy as np
from workloads import Workload

from tensornli.core.fit import Trainer, TrainState
from tensornli.runs.devices import QUICK, TRAINING, UNOPTIMISED, jit_with_cpu_hints
from tensornli.trees.shuffles import Shuffles
from tensornli.zoo.lookup import build_classifier

jax.config.update("jax_enable_compilation_cache", False)  # The compile time is that of a first run.


class Contender:
    def __init__(self, workload: Workload) -> None:
        self.workload, params, config = workload, workload.params, workload.config
        classifier = build_classifier(config, len(params["embeddings"]) - 1, len(params["softmax"]["b"]))
        self.shuffles = Shuffles(workload.train, config, classifier.reader.function.grouped is not None)
        trainer = Trainer(classifier, self.shuffles.pool.steps_per_epoch)
        self.scalars = jax.tree.map(np.float32, config.scalars())
        self.state: TrainState = jit_with_cpu_hints(UNOPTIMISED)(trainer.start)(params).current
        self.batches, self.valid = jax.device_put((self.shuffles.pool.batches, workload.valid.in_order()))
        self.take_steps = jit_with_cpu_hints(TRAINING)(trainer.take_steps)
        self.score = jit_with_cpu_hints(QUICK)(trainer.score)

    def train(self, steps: Sequence[int]) -> float:
        numbers = np.array(steps) % len(self.workload.batches)
        if self.shuffles.build(set(numbers // self.shuffles.pool.steps_per_epoch)):
            self.batches = jax.device_put(self.shuffles.pool.batches)
        self.state, loss = self.take_steps(self.state, jax.random.key(0), self.scalars, self.batches, numbers)
        return float(loss)

    def accuracy(self) -> float:
        return int(self.score(self.state.params, self.valid)["accuracy"]) / len(self.workload.valid)
