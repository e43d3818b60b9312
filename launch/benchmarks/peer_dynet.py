"""DyNet with automatic batching. A subtree that occurs twice in a batch is built once."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import dynet_config
import numpy as np
from workloads import Workload

from tensornli.trees.tree_batches import EncodedPairs

dynet_config.set(mem=256, random_seed=1, autobatch=1)
import dynet as dy  # noqa: E402 (it reads the configuration as it loads)


class Contender:
    def __init__(self, workload: Workload) -> None:
        self.workload, params = workload, workload.params
        if "v" in params["compose"]:  # Of the ways to contract the tensors, these measured fastest.
            size = workload.config.word_dim
            for name, columns in (("compose", size), ("compare", size * size)):
                params = params | {name: params[name] | {"v": params[name]["v"].reshape(-1, columns)}}
        self.model = dy.ParameterCollection()
        self.embeddings = self.model.add_lookup_parameters(
            params["embeddings"].shape, init=params["embeddings"]
        )
        self.layers = {
            name: {
                key: self.model.add_parameters(value.shape, init=value) for key, value in params[name].items()
            }
            for name in ("compose", "compare", "softmax")
        }
        if workload.config.optimizer == "adam":
            self.trainer = dy.AdamTrainer(self.model)
        else:
            self.trainer = dy.AdadeltaTrainer(self.model, eps=1e-6, rho=workload.config.decay)
        self.trainer.set_clip_threshold(0)
        self.trainer.set_sparse_updates(False)  # L2 moves every word vector at every step.
        self.trees = {
            id(data): [each.tolist() for each in (data.forest.words, data.forest.left, data.forest.right)]
            for data in (workload.train, workload.valid)
        }

    def _join(self, layer: dict[str, Any], x: Any, y: Any, activate: Any) -> Any:
        parent = activate(dy.affine_transform([layer["b"], layer["w"], dy.concatenate([x, y])]))
        if "v" not in layer:
            return parent
        size, (outputs,) = self.workload.config.word_dim, layer["b"].shape()
        if layer is self.layers["compare"]:
            return parent + activate(layer["v"] * dy.reshape(y * dy.transpose(x), (size * size,)))
        slices = dy.reshape(layer["v"] * y, (size, outputs))
        return parent + activate(dy.reshape(dy.transpose(x) * slices, (outputs,)))

    def _logits(self, data: EncodedPairs, pairs: np.ndarray) -> Any:
        dy.renew_cg()
        words, left, right = self.trees[id(data)]
        built: dict[int, Any] = {}

        def vector(node: int) -> Any:
            if node not in built:
                if node < len(words):
                    built[node] = self.embeddings[words[node]]
                else:
                    built[node] = self._join(
                        self.layers["compose"], vector(left[node]), vector(right[node]), dy.tanh
                    )
            return built[node]

        # Past the roots all pairs have one shape, so the rest is one explicit minibatch.
        x, y = (
            dy.concatenate_to_batch([vector(root) for root in data.forest.roots[side].tolist()])
            for side in (pairs, pairs + len(data))
        )
        features = self._join(self.layers["compare"], x, y, lambda z: dy.bmax(z, z * 0.01))
        return dy.affine_transform([self.layers["softmax"]["b"], self.layers["softmax"]["w"], features])

    def train(self, steps: Sequence[int]) -> float:
        data, total = self.workload.train, 0.0
        for step in steps:
            pairs = self.workload.pairs(step)
            cost = dy.sum_batches(
                dy.pickneglogsoftmax_batch(self._logits(data, pairs), data.labels[pairs].tolist())
            )
            weights = [each for layer in self.layers.values() for key, each in layer.items() if key != "b"]
            squares = dy.esum([dy.squared_norm(each) for each in (*weights, self.embeddings.expr())])
            objective = cost / len(pairs) + squares * (self.workload.config.l2 / 2)
            objective.forward()
            total += cost.scalar_value()
            objective.backward()
            self.trainer.learning_rate = self.workload.rate(step)
            self.trainer.update()
        return total

    def accuracy(self) -> float:
        data = self.workload.valid
        parts = np.array_split(np.arange(len(data)), len(data) // 128)
        logits = np.concatenate([self._logits(data, pairs).npvalue() for pairs in parts], axis=1)
        return float(np.mean(logits.argmax(axis=0) == data.labels))
