"""PyTorch, batched by hand level by level, and recursing over one example at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from workloads import Workload

from tensornli.trees.tree_batches import EncodedPairs

torch.set_num_threads(1)
torch.set_flush_denormal(True)


class _Network:
    def __init__(self, workload: Workload) -> None:
        self.workload, params = workload, workload.params
        self.embeddings = torch.tensor(params["embeddings"], requires_grad=True)
        self.layers = {
            name: {key: torch.tensor(value, requires_grad=True) for key, value in params[name].items()}
            for name in ("compose", "compare", "softmax")
        }
        biases = [layer["b"] for layer in self.layers.values()]
        weights = [each for layer in self.layers.values() for key, each in layer.items() if key != "b"]
        groups: list[dict[str, Any]] = [
            {"params": biases},
            {"params": [self.embeddings, *weights], "weight_decay": workload.config.l2},
        ]
        self.optimizer = (
            torch.optim.Adam(groups, fused=True)
            if workload.config.optimizer == "adam"
            else torch.optim.Adadelta(groups, rho=workload.config.decay, eps=1e-6, foreach=True)
        )

    def join(self, name: str, x: Tensor, y: Tensor) -> Tensor:
        layer = self.layers[name]
        activate = torch.tanh if name == "compose" else functional.leaky_relu
        parent = activate(functional.linear(torch.cat([x, y], -1), layer["w"], layer["b"]))
        if "v" not in layer:
            return parent
        outer = (x[..., :, None] * y[..., None, :]).flatten(-2)
        return parent + activate(functional.linear(outer, layer["v"].flatten(1)))

    def classify(self, x: Tensor, y: Tensor) -> Tensor:
        return functional.linear(
            self.join("compare", x, y), self.layers["softmax"]["w"], self.layers["softmax"]["b"]
        )

    def logits(self, data: EncodedPairs, pairs: np.ndarray) -> Tensor:
        raise NotImplementedError

    def train(self, steps: Sequence[int]) -> float:
        data, total = self.workload.train, 0.0
        for step in steps:
            pairs = self.workload.pairs(step)
            loss = functional.cross_entropy(
                self.logits(data, pairs), torch.from_numpy(data.labels[pairs]).long()
            )
            self.optimizer.zero_grad(set_to_none=True)
            loss.backward()
            for group in self.optimizer.param_groups:
                group["lr"] = self.workload.rate(step)
            self.optimizer.step()
            total += loss.item() * len(pairs)
        return total

    @torch.no_grad()
    def accuracy(self) -> float:
        data = self.workload.valid
        return float(np.mean(self.logits(data, np.arange(len(data))).argmax(1).numpy() == data.labels))


class Batched(_Network):
    """One call for each level of the batch. A subtree that occurs twice is evaluated once."""

    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        self.under = {id(data): _nodes_under(data) for data in (workload.train, workload.valid)}

    def logits(self, data: EncodedPairs, pairs: np.ndarray) -> Tensor:
        forest, under = data.forest, self.under[id(data)]
        roots = forest.roots[np.concatenate([pairs, pairs + len(data)])]
        nodes = np.unique(np.concatenate([under[root] for root in roots.tolist()]))
        starts = [*np.flatnonzero(np.diff(forest.height[nodes])) + 1, len(nodes)]
        left, right = (
            torch.from_numpy(np.searchsorted(nodes, each[nodes])) for each in (forest.left, forest.right)
        )
        vectors = self.embeddings.index_select(0, torch.from_numpy(forest.words[nodes[: starts[0]]]))
        for start, stop in zip(starts, starts[1:], strict=False):  # noqa: RUF007
            x, y = vectors.index_select(0, left[start:stop]), vectors.index_select(0, right[start:stop])
            vectors = torch.cat([vectors, self.join("compose", x, y)])
        return self.classify(
            *vectors.index_select(0, torch.from_numpy(np.searchsorted(nodes, roots))).chunk(2)
        )


class Recursive(_Network):
    """One call for each node of each tree, as research code in this field does."""

    def logits(self, data: EncodedPairs, pairs: np.ndarray) -> Tensor:
        forest = data.forest

        def vector(node: int) -> Tensor:
            if node < len(forest.words):
                return self.embeddings[int(forest.words[node])]
            return self.join("compose", vector(forest.left[node]), vector(forest.right[node]))

        return torch.stack([self.classify(*map(vector, forest.roots[[n, n + len(data)]])) for n in pairs])


def _nodes_under(data: EncodedPairs) -> dict[int, np.ndarray]:
    """Worked out once, before the clock starts."""
    left, right = data.forest.left.tolist(), data.forest.right.tolist()
    under: Callable[[int], tuple[int, ...]] = cache(
        lambda node: (node,) if left[node] < 0 else (node, *under(left[node]), *under(right[node]))
    )
    return {root: np.array(under(root), np.int32) for root in set(data.forest.roots.tolist())}
