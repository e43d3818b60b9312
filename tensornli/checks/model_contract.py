"""What every model must do, checked at a small size in float64."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.checks.gradcheck import in_float64, random_pairs, small_network
from tensornli.data.batching.batch import Batch, Batches
from tensornli.data.batching.word_batches import EncodedText
from tensornli.logic.relations import RELATIONS
from tensornli.models.composition import Composition, Layer, Params
from tensornli.models.lookup import function_named
from tensornli.settings.recipes import configure
from tensornli.training.checkpoint import Checkpoint, State, pack_checkpoint, unpack_checkpoint
from tensornli.training.compiler_hints import jit_with_cpu_hints

_SMALL: dict[str, Any] = {"word_dim": 6, "compare_dim": 12, "rank": 4}
_PAIRS, _CLOSE, _STEP = 6, 1e-8, 1e-6
_FITTING_STEPS, _RATE, _FITTED = 400, 0.02, 0.2

# These programs run for milliseconds, so optimising them would be most of the wait.
_quick = jit_with_cpu_hints({"xla_backend_optimization_level": 0})


@explains_wrong_arguments
def check_model(model: str, **settings: Any) -> dict[str, Any]:
    """Holds a registered model to the contract. Each of `checks` has an `error` and its `limit`.

    A model that cannot be traced at all raises JAX's own error, which names the line.
    """
    with in_float64():
        trial = _Trial(model, settings)
        grouped = {"`grouped` equals `apply`": (_grouped, _CLOSE)} if trial.network.grouped else {}
        checks = [
            {
                "check": name,
                "error": (error := float(measure(trial))),
                "limit": limit,
                "passed": error <= limit,
            }
            for name, (measure, limit) in (_CHECKS | grouped).items()
        ]
    return {"model": model, "passed": all(each["passed"] for each in checks), "checks": checks}


class _Trial:
    """Two compiled programs serve every check: one seed with gradients, and two seeds with more padding."""

    def __init__(self, model: str, settings: dict[str, Any]) -> None:
        self.random = np.random.default_rng(0)
        data = random_pairs(self.random, _PAIRS)
        network, vocabulary = small_network(configure(model, **_SMALL | settings), data)
        self.network, self.data = network, network.input_form.encode(data, vocabulary, RELATIONS)
        init = _quick(lambda seed: network.init(jax.random.key(seed)))
        self.params, self.others = (jax.tree.map(np.float64, jax.device_get(init(seed))) for seed in (0, 1))
        # Cut together, these have one shape: all the pairs, and then each pair alone.
        alone = [[n] + [-1] * (_PAIRS - 1) for n in range(_PAIRS)]
        self.batch, *self.lone_pairs = self.cut([list(range(_PAIRS)), *alone], 1).each()

        def objective(params: Params, batch: Batch) -> tuple[Any, Any]:
            return network.cost(params, batch)[0], network.logits(params, batch)

        self._differentiate = _quick(jax.value_and_grad(objective, has_aux=True))
        self.cost, self.logits, self.grads = self.run(self.params)

    def run(self, params: Params, batch: Batch | None = None) -> tuple[float, np.ndarray, Params]:
        (cost, logits), grads = jax.device_get(self._differentiate(params, batch or self.batch))
        return float(cost), logits, grads

    def cut(self, plan: list[list[int]], more: int) -> Batches:
        """Batches whose padding grows with `more`."""
        if isinstance(self.data, EncodedText):
            return self.data.cut(np.array(plan), length=more * int(np.diff(self.data.starts).max()))
        return self.data.cut(np.array(plan), width=4 * more)


def _shapes(trial: _Trial) -> float:
    numbers = [trial.logits, *jax.tree.leaves(trial.grads)]
    return trial.logits.shape != (_PAIRS, len(RELATIONS)) or not all(np.isfinite(x).all() for x in numbers)


def _padding_and_vmap(trial: _Trial) -> float:
    stacked = jax.tree.map(lambda *each: np.stack(each), trial.params, trial.others)
    (padded,) = trial.cut([[*range(_PAIRS), -1, -1]], 2).each()
    found = _quick(jax.vmap(trial.network.logits, (0, None)))(stacked, padded)
    return np.abs(np.asarray(found)[:, :_PAIRS] - [trial.logits, trial.run(trial.others)[1]]).max()


def _batch_mates(trial: _Trial) -> float:
    alone = [trial.run(trial.params, batch)[1][0] for batch in trial.lone_pairs]
    return np.abs(trial.logits - alone).max()


def _gradients(trial: _Trial) -> float:
    """Along one random direction in each array, from a point where no weight is zero."""
    params = jax.tree.map(lambda x: x + trial.random.uniform(-0.1, 0.1, x.shape), trial.params)
    (arrays, structure), errors = jax.tree.flatten(params), []
    for at, grad in enumerate(jax.tree.leaves(trial.run(params)[2])):
        direction = trial.random.normal(size=grad.shape)
        ends = [
            trial.run(
                jax.tree.unflatten(
                    structure, [*arrays[:at], arrays[at] + step * direction, *arrays[at + 1 :]]
                )
            )[0]
            for step in (_STEP, -_STEP)
        ]
        errors.append(abs((ends[0] - ends[1]) / (2 * _STEP) - np.sum(grad * direction)))
    return np.max(errors)


def _fitting(trial: _Trial) -> float:
    """The share of the first cost that is left after steps by the gradient's sign."""
    params, best = trial.params, trial.cost
    for step in range(_FITTING_STEPS):
        cost, _, grads = trial.run(params)
        if (best := min(best, cost)) <= _FITTED * trial.cost:
            break
        rate = _RATE * (1 - step / _FITTING_STEPS)
        params = jax.tree.map(lambda weights, grad, rate=rate: weights - rate * np.sign(grad), params, grads)
    return best / trial.cost


def _grouped(trial: _Trial) -> float:
    """With the left child in common, and then the right."""
    config, params = trial.network.config, trial.params["compose"]
    function = function_named(config.composition)
    assert isinstance(function, Composition)
    shared = jnp.asarray(trial.random.normal(size=(2, 1, config.word_dim)))
    others = jnp.asarray(trial.random.normal(size=(2, 3, config.word_dim)))
    fast, plain = (Layer(each, "tanh", True) for each in (function, replace(function, grouped=None)))
    return max(
        np.abs(fast.join_groups(params, *pair) - plain.join_groups(params, *pair)).max()
        for pair in ((shared, others), (others, shared))
    )


def _save_and_load(trial: _Trial) -> float:
    like = State(trial.network.shapes(), None, np.zeros(()))  # type: ignore[arg-type]
    saved = pack_checkpoint(Checkpoint(0, like._replace(params=trial.others), trial.params), "")
    return np.abs(trial.run(unpack_checkpoint(saved, Path(), 0, "", like).best)[1] - trial.logits).max()


_CHECKS: dict[str, tuple[Callable[[_Trial], float], float]] = {
    "it compiles, with the right shapes and finite values": (_shapes, 0),
    "padding, and vmap over seeds, change nothing": (_padding_and_vmap, _CLOSE),
    "batch-mates change nothing": (_batch_mates, _CLOSE),
    "gradients match finite differences": (_gradients, 1e-5),
    "it fits a tiny set": (_fitting, _FITTED),
    "it survives saving and loading": (_save_and_load, 0),
}
