"""What every model must do, checked at a small size in float64."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float

from tensornli.checks.gradcheck import in_float64, random_pairs, small_network
from tensornli.core.composition import Layer, Params
from tensornli.runs.checkpoint import Checkpoint, pack_checkpoint, unpack_checkpoint
from tensornli.runs.devices import UNOPTIMISED, jit_with_cpu_hints
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure
from tensornli.trees.batch import Batch, Batches
from tensornli.trees.examples import RELATIONS
from tensornli.trees.word_batches import EncodedText

_SMALL: dict[str, Any] = {"word_dim": 6, "compare_dim": 12}
_SMALL_RANK = 4
_PAIRS = 6
_CLOSE = 1e-8  # Results that should be equal may differ by this much.
_STEP = 1e-6  # For finite differences.
# In so many steps from this rate, the loss must fall to this share of the first.
_FITTING_STEPS, _RATE, _FITTED = 400, 0.02, 0.2

_jit_unoptimised = jit_with_cpu_hints(UNOPTIMISED)


class ContractCheck(TypedDict):
    """One clause of the contract. It has `passed` if its `error` is at most its `limit`."""

    check: str
    error: float
    limit: float
    passed: bool


class ModelCheck(TypedDict):
    """What `check_model` returns."""

    model: str
    passed: bool
    checks: list[ContractCheck]


def check_model(model: str, **settings: Any) -> ModelCheck:
    """Checks that a model does what every model must, at a small size, in float64 and on random trees.

    It must return finite logits of the right shape, whatever the padding, the other examples of the batch
    and the other seeds of a `vmap`. Its gradients must match finite differences, it must fit a tiny set,
    and it must survive saving and loading. A model that cannot be traced at all raises JAX's own error,
    which names the line.

    Args:
        model: A name that `tensornli models` lists, or one given to `register_model`.
        **settings: Fields of `Config`.

    Returns:
        Whether it `passed`, and in `checks` each clause with its `error` and `limit`.
    """
    config = configure(model, **_SMALL | settings)
    if "rank" not in settings:  # Given to `configure`, it would be warned of where it does not apply.
        config = replace(config, rank=_SMALL_RANK)
    checks: list[ContractCheck] = []
    with in_float64():
        trial = _Trial(config)
        clauses = _CHECKS | _CHECK_OF_GROUPED if trial.form.grouped else _CHECKS
        for name, (measure, limit) in clauses.items():
            error = float(measure(trial))
            checks.append({"check": name, "error": error, "limit": limit, "passed": error <= limit})
    return {"model": model, "passed": all(each["passed"] for each in checks), "checks": checks}


class _Outputs(NamedTuple):
    loss: float
    logits: Float[np.ndarray, "pairs classes"]
    grads: Params


class _Trial:
    """A small network with its data, the weights of two seeds, and the first seed's results.

    The checks share one compiled program, that of `run`. Only the check of padding compiles a second.
    """

    def __init__(self, config: Config) -> None:
        self.random = np.random.default_rng(0)
        data = random_pairs(self.random, _PAIRS)
        network = small_network(config, data)
        self.classifier, self.form, self.data = (
            network.classifier,
            network.input_form,
            network.input_form.encode(data),
        )
        init = _jit_unoptimised(lambda seed: self.classifier.init(jax.random.key(seed)))
        self.params, self.other_params = (
            jax.tree.map(lambda x: np.asarray(x, np.float64), jax.device_get(init(seed))) for seed in (0, 1)
        )
        # Built together, these have one shape: all the pairs, and then each pair alone.
        alone = [[n] + [-1] * (_PAIRS - 1) for n in range(_PAIRS)]
        self.batch, *self.lone_pairs = self.batches([list(range(_PAIRS)), *alone], padding=1).each()

        def objective(params: Params, batch: Batch) -> tuple[jax.Array, jax.Array]:
            return self.classifier.loss(params, batch)[0], self.classifier.logits(params, batch)

        self._differentiate = _jit_unoptimised(jax.value_and_grad(objective, has_aux=True))
        self.first = self.run(self.params)

    def run(self, params: Params, batch: Batch | None = None) -> _Outputs:
        """Runs the network on a batch, by default that of all the pairs."""
        (loss, logits), grads = jax.device_get(self._differentiate(params, batch or self.batch))
        return _Outputs(float(loss), logits, grads)

    def batches(self, plan: list[list[int]], padding: int) -> Batches:
        """Batches with these examples. Their rows or texts are longer in proportion to `padding`."""
        if isinstance(self.data, EncodedText):
            return self.data.batches(np.array(plan), length=padding * int(np.diff(self.data.starts).max()))
        return self.data.batches(np.array(plan), width=4 * padding)


def _shapes(trial: _Trial) -> float:
    _, logits, grads = trial.first
    finite = all(np.isfinite(each).all() for each in (logits, *jax.tree.leaves(grads)))
    return 0.0 if finite and logits.shape == (_PAIRS, len(RELATIONS)) else 1.0


def _padding_and_vmap(trial: _Trial) -> float:
    stacked = jax.tree.map(lambda *each: np.stack(each), trial.params, trial.other_params)
    (padded,) = trial.batches([[*range(_PAIRS), -1, -1]], padding=2).each()
    found = _jit_unoptimised(jax.vmap(trial.classifier.logits, (0, None)))(stacked, padded)
    wanted = [trial.first.logits, trial.run(trial.other_params).logits]
    return np.abs(np.asarray(found)[:, :_PAIRS] - wanted).max()


def _batch_mates(trial: _Trial) -> float:
    alone = [trial.run(trial.params, batch).logits[0] for batch in trial.lone_pairs]
    return np.abs(trial.first.logits - alone).max()


def _gradients(trial: _Trial) -> float:
    """Compares slopes along one random direction in each array, from a point where no weight is zero."""
    params = jax.tree.map(lambda x: x + trial.random.uniform(-0.1, 0.1, x.shape), trial.params)
    arrays, structure = jax.tree.flatten(params)

    def loss_after(at: int, change: np.ndarray) -> float:
        moved = [*arrays[:at], arrays[at] + change, *arrays[at + 1 :]]
        return trial.run(jax.tree.unflatten(structure, moved)).loss

    errors = []
    for at, grad in enumerate(jax.tree.leaves(trial.run(params).grads)):
        direction = trial.random.normal(size=grad.shape)
        slope = (loss_after(at, _STEP * direction) - loss_after(at, -_STEP * direction)) / (2 * _STEP)
        errors.append(abs(slope - np.sum(grad * direction)))
    return np.max(errors)


def _fitting(trial: _Trial) -> float:
    """The share of the first loss that is left after steps by the gradient's sign."""
    params, best = trial.params, trial.first.loss
    for step in range(_FITTING_STEPS):
        loss, _, grads = trial.run(params)
        best = min(best, loss)
        if best <= _FITTED * trial.first.loss:
            break
        rate = _RATE * (1 - step / _FITTING_STEPS)
        params = jax.tree.map(lambda weights, grad, rate=rate: weights - rate * np.sign(grad), params, grads)
    return best / trial.first.loss


def _grouped(trial: _Trial) -> float:
    """Compares `grouped` with `apply`, with the left child in common and then the right."""
    config, params = trial.classifier.config, trial.params["compose"]
    function = trial.classifier.reader.function
    shared = jnp.asarray(trial.random.normal(size=(2, 1, config.word_dim)))
    others = jnp.asarray(trial.random.normal(size=(2, 3, config.word_dim)))
    fast, plain = (Layer(each, "tanh", True) for each in (function, replace(function, grouped=None)))
    return max(
        np.abs(fast.join_groups(params, *pair) - plain.join_groups(params, *pair)).max()
        for pair in ((shared, others), (others, shared))
    )


def _save_and_load(trial: _Trial) -> float:
    saved = pack_checkpoint(Checkpoint(0, trial.params, trial.other_params, None, 0), "")
    loaded = unpack_checkpoint(saved, Path(), 0, "", trial.classifier.shapes())
    return np.abs(trial.run(loaded.best).logits - trial.first.logits).max()


# Each clause, the function that returns its error, and the largest error that passes.
_CHECKS: dict[str, tuple[Callable[[_Trial], float], float]] = {
    "it compiles, with the right shapes and finite values": (_shapes, 0),
    "padding, and vmap over seeds, change nothing": (_padding_and_vmap, _CLOSE),
    "batch-mates change nothing": (_batch_mates, _CLOSE),
    "gradients match finite differences": (_gradients, 1e-5),
    "it fits a tiny set": (_fitting, _FITTED),
    "it survives saving and loading": (_save_and_load, 0),
}
_CHECK_OF_GROUPED = {"`grouped` equals `apply`": (_grouped, _CLOSE)}
