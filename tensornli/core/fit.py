"""The optimizers, from optax, set up to match their textbook equations.

What is recorded after each epoch: totals on the device, and from those a row of means on the host.

What `Network.fit` gives.

Early stopping as a pure function: which epoch is a seed's best, and when the seed is done.

One seed's whole run as pure functions: shuffling, updates, validation, history and the divergence check.

Nothing here calls back to the host, so `jit`, `vmap` and `shard_map` can take all of it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict, TypeVar, cast

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray, Real

from tensornli.core.composition import Params
from tensornli.core.evaluator import flattened, shaped_like
from tensornli.core.network import Classifier
from tensornli.runs.checkpoint import Checkpoint, EpochRecord, State
from tensornli.runs.results import Status
from tensornli.settings.config import WARM_UP_SHARE, Config, Scalars
from tensornli.trees.batch import Batch, Batches, Pool

# Each takes the learning rate, which may be a schedule, and the config.
_OPTIMIZERS: dict[str, Callable[[optax.ScalarOrSchedule, Config], optax.GradientTransformation]] = {
    # optax would start the sum of squares at 0.1.
    "adagrad": lambda rate, config: optax.adagrad(rate, initial_accumulator_value=0.0, eps=1e-8),
    # Zeiler's method, which is meant to run at a rate of 1.
    "adadelta": lambda rate, config: optax.adadelta(rate, rho=config.decay, eps=1e-6),
    # The thesis's eq. 4.10, which it calls AdaDelta.
    "rmsprop": lambda rate, config: optax.rmsprop(rate, decay=config.decay, eps=1e-8),
    "sgd": lambda rate, config: optax.sgd(rate),
    "adam": lambda rate, config: optax.adam(rate),
}


def make_optimizer(config: Config, total_steps: int) -> optax.GradientTransformation:
    """Makes the configured optimizer, with its schedule and clipping, for at most `total_steps` updates."""
    rate = cosine_schedule(config, total_steps) if config.schedule == "cosine" else config.learning_rate
    optimizer = _OPTIMIZERS[config.optimizer](rate, config)
    if config.clip_norm:
        return optax.chain(optax.clip_by_global_norm(config.clip_norm), optimizer)
    return optimizer


def cosine_schedule(config: Config, total_steps: int) -> optax.Schedule:
    """Gives the rate by step: up to `learning_rate` in a straight line, and then down to zero."""
    rate, warm_up = config.learning_rate, int(WARM_UP_SHARE * total_steps)
    return optax.warmup_cosine_decay_schedule(rate / (warm_up + 1), rate, warm_up, total_steps)


TRAIN, VALID = "train", "valid"

# For each data set that is scored: its summed `loss`, its number of right answers under `accuracy`, and
# how often each class was `predicted`. `TRAIN` has only the loss, summed while the weights moved.
Totals = dict[str, dict[str, Float[Array | np.ndarray, "..."]]]


def extend_history(history: list[EpochRecord], totals: Totals, sizes: Mapping[str, int]) -> None:
    """Appends a record for each epoch of one seed's totals, given the number of examples in each data set."""
    columns = {
        f"{name}_{figure}": (np.asarray(by_epoch, np.float64) / sizes[name]).tolist()
        for name, figures in totals.items()
        for figure, by_epoch in figures.items()
    }
    for means in zip(*columns.values(), strict=True):
        record = {"epoch": len(history) + 1} | dict(zip(columns, means, strict=True))
        history.append(cast(EpochRecord, record))  # A type cannot list the keys of the watched sets.


class FittedHistory(TypedDict):
    """A figure for each of `max_epochs` epochs, which is NaN after the seed has stopped."""

    train_loss: Float[Array, "*seeds max_epochs"]
    valid_loss: Float[Array, "*seeds max_epochs"]
    valid_accuracy: Float[Array, "*seeds max_epochs"]


class Fitted(NamedTuple):
    """A trained seed. Under `vmap`, every array has the seeds on its first axis.

    Attributes:
        params: The weights after the best epoch.
        history: The losses and the validation accuracy, by epoch.
        best_epoch: Counted from 1.
        epochs: How many were completed.
        diverged: Whether the loss or the weights stopped being finite.
    """

    params: Params
    history: FittedHistory
    best_epoch: Int[Array, "*seeds"]
    epochs: Int[Array, "*seeds"]
    diverged: Bool[Array, "*seeds"]


# On the device, a status is its place in `STATUSES`.
STATUSES: tuple[Status, ...] = ("running", "finished", "diverged")
RUNNING, FINISHED, DIVERGED = map(np.int32, range(len(STATUSES)))

_LARGEST_INT32 = np.iinfo(np.int32).max


class StoppingState(NamedTuple):
    """What early stopping remembers of a seed. Its figures are totals over the validation set.

    Attributes:
        status: `RUNNING`, `FINISHED` or `DIVERGED`.
        epochs: How many the seed has completed.
        best_epoch: That with the most correct answers and, among equals, the lowest loss. Counted from 1.
        best_correct: The number of correct answers then.
        best_loss: The loss then.
        lowest_epoch: The epoch with the lowest loss, whatever its accuracy.
        lowest_loss: The loss then.
    """

    status: Int[ArrayLike, ""]
    epochs: Int[ArrayLike, ""]
    best_epoch: Int[ArrayLike, ""]
    best_correct: Float[ArrayLike, ""]
    best_loss: Float[ArrayLike, ""]
    lowest_epoch: Int[ArrayLike, ""]
    lowest_loss: Float[ArrayLike, ""]


def initial_stopping_state() -> StoppingState:
    """Gives the state before the first epoch, which any epoch improves on."""
    zero, infinity = np.int32(0), np.float32(np.inf)
    return StoppingState(
        status=RUNNING,
        epochs=zero,
        best_epoch=zero,
        best_correct=-infinity,
        best_loss=infinity,
        lowest_epoch=zero,
        lowest_loss=infinity,
    )


def update_stopping_state(
    before: StoppingState, correct: Float[Array, ""], loss: Float[Array, ""], config: Config
) -> StoppingState:
    """Takes in one more epoch's figures, and stops the seed if neither has improved for `patience` epochs.

    No epoch of pretraining can be the best, or use up the patience.
    """
    epoch = jnp.add(before.epochs, 1)
    past_pretraining = epoch > config.pretrain_epochs
    wins_a_tie = (correct == before.best_correct) & (loss < before.best_loss)
    is_best = past_pretraining & ((correct > before.best_correct) | wins_a_tie)
    is_lowest = past_pretraining & (loss < before.lowest_loss)
    best_epoch = jnp.where(is_best, epoch, before.best_epoch)
    lowest_epoch = jnp.where(is_lowest, epoch, before.lowest_epoch)
    done = epoch >= min(config.max_epochs, _LARGEST_INT32)
    if config.patience:
        waited = epoch - jnp.maximum(best_epoch, lowest_epoch)
        done |= past_pretraining & (waited >= min(config.patience, _LARGEST_INT32))
    return StoppingState(
        status=jnp.where(done, FINISHED, RUNNING),
        epochs=epoch,
        best_epoch=best_epoch,
        best_correct=jnp.where(is_best, correct, before.best_correct),
        best_loss=jnp.where(is_best, loss, before.best_loss),
        lowest_epoch=lowest_epoch,
        lowest_loss=jnp.where(is_lowest, loss, before.lowest_loss),
    )


def restore_stopping_state(checkpoint: Checkpoint, valid_size: int, pretrain_epochs: int) -> StoppingState:
    """Works out from a checkpoint's history what the state was when the checkpoint was made."""
    history = checkpoint.history
    state = initial_stopping_state()._replace(
        status=np.int32(STATUSES.index(checkpoint.status)), epochs=np.int32(len(history))
    )
    if not checkpoint.best_epoch:
        return state
    best = history[checkpoint.best_epoch - 1]
    lowest = min(history[pretrain_epochs:], key=lambda record: record["valid_loss"])
    return state._replace(
        best_epoch=np.int32(best["epoch"]),
        best_correct=np.float32(best["valid_accuracy"] * valid_size),
        best_loss=np.float32(best["valid_loss"] * valid_size),
        lowest_epoch=np.int32(lowest["epoch"]),
        lowest_loss=np.float32(lowest["valid_loss"] * valid_size),
    )


# A seed's key is folded with 0 for the first weights, 1 for dropout, and 2 + n for the order of epoch n.
_DROPOUT, _ORDER = 1, 2

Arrays = TypeVar("Arrays")


class SeedState(NamedTuple):
    """Everything that a seed carries from one epoch to the next.

    Attributes:
        current: Where the next update starts from.
        best: The weights after the best epoch so far.
        stopping: What early stopping remembers.
    """

    current: State
    best: Params
    stopping: StoppingState


@dataclass(frozen=True)
class Trainer:
    """The training of `classifier`. Equal trainers share their compiled code.

    The learning rate and the penalties are arguments, `scalars`, so that one program serves a sweep.
    """

    classifier: Classifier
    steps_per_epoch: int

    @property
    def optimizer(self) -> optax.GradientTransformation:
        """The optimizer at a learning rate of 1."""
        config = replace(self.classifier.config, learning_rate=1.0)
        return make_optimizer(config, config.max_epochs * self.steps_per_epoch)

    def fit(
        self,
        key: PRNGKeyArray,
        scalars: Scalars,
        pool: Pool,
        valid: Batches,
        vectors: Float[Array, "words size"] | None,
    ) -> Fitted:
        """Trains a seed until it stops early, diverges or reaches `max_epochs`."""
        max_epochs = self.classifier.config.max_epochs
        (_, best, stopping), totals = self.run_epochs(
            self.start(key, vectors), key, scalars, pool, {VALID: valid}, max_epochs, max_epochs
        )
        completed = jnp.arange(max_epochs) < stopping.epochs
        history = FittedHistory(
            train_loss=jnp.where(completed, totals[TRAIN]["loss"] / pool.batches.total, jnp.nan),
            valid_loss=jnp.where(completed, totals[VALID]["loss"] / valid.total, jnp.nan),
            valid_accuracy=jnp.where(completed, totals[VALID]["accuracy"] / valid.total, jnp.nan),
        )
        return Fitted(
            params=best,
            history=history,
            best_epoch=jnp.asarray(stopping.best_epoch),
            epochs=jnp.asarray(stopping.epochs),
            diverged=jnp.equal(stopping.status, DIVERGED),
        )

    def start(self, key: PRNGKeyArray, vectors: Float[Array, "words size"] | None) -> SeedState:
        """Gives a seed's state before its first epoch. `vectors` is the table of any pretrained vectors."""
        params = self.classifier.first_weights(key, vectors)
        state = State(params, self.optimizer.init(self.classifier.trained(params)), jnp.zeros((), jnp.int32))
        return SeedState(state, params, initial_stopping_state())

    def run_epochs(
        self,
        state: SeedState,
        key: PRNGKeyArray,
        scalars: Scalars,
        pool: Pool,
        scored: Mapping[str, Batches],
        epochs: Int[ArrayLike, ""],
        capacity: int,
    ) -> tuple[SeedState, Totals]:
        """Trains a seed for some more epochs, or until it stops.

        Args:
            state: The seed so far.
            key: The seed's key, which is the same in every call.
            scalars: The learning rate and the penalties.
            pool: The training batches.
            scored: The data sets to score after each epoch. Only that under `VALID` steers training.
            epochs: The most epochs to run. It may be traced.
            capacity: The length of the arrays of totals, which is at least `epochs`.

        Returns:
            The new state, and totals with a row for each epoch that was completed. Later rows mean nothing.
        """

        def goes_on(carry: tuple[Array, SeedState, Totals]) -> Array:
            done, state, _ = carry
            return (done < epochs) & (state.stopping.status == RUNNING)

        def one_more(carry: tuple[Array, SeedState, Totals]) -> tuple[Array, SeedState, Totals]:
            done, state, rows = carry
            state, totals = self._epoch(state, key, scalars, pool, scored)
            return done + 1, state, jax.tree.map(lambda each, row: each.at[done].set(row), rows, totals)

        start = (jnp.zeros((), jnp.int32), state, self._blank_totals(scored, capacity))
        _, state, totals = jax.lax.while_loop(goes_on, one_more, start)
        return state, totals

    def take_steps(
        self,
        state: State,
        key: PRNGKeyArray,
        scalars: Scalars,
        batches: Batches,
        numbers: Int[Array | np.ndarray, "steps"],
    ) -> tuple[State, Float[Array, ""]]:
        """Makes one update on each of the batches with these numbers, and sums the cost of their examples."""

        def step(flat: State, number: Array) -> tuple[State, Array]:
            return self._update(flat, key, scalars, batches.at(number))

        after, costs = jax.lax.scan(step, flattened(state), jnp.asarray(numbers))
        return shaped_like(state, after), costs.sum()

    def score(self, params: Params, batches: Batches) -> dict[str, Real[Array, "..."]]:
        """Gives the totals of one data set."""
        logits = self.classifier.logits_in_order(params, batches)
        labels, mask = jnp.ravel(batches.labels), jnp.ravel(batches.mask)
        answers = jnp.where(mask, logits.argmax(axis=1), -1)
        return {
            "loss": self.classifier.costs(logits, labels, mask).sum(),
            "accuracy": jnp.sum(answers == labels),
            "predicted": jax.nn.one_hot(answers, self.classifier.classes).sum(axis=0),
        }

    def _blank_totals(self, scored: Mapping[str, Batches], epochs: int) -> Totals:
        """Gives zeros in the structure of `_epoch`'s totals, with a first axis of epochs."""
        shapes: dict[str, dict[str, tuple[int, ...]]] = {TRAIN: {"loss": ()}}
        for name in scored:
            shapes[name] = {"loss": (), "accuracy": (), "predicted": (self.classifier.classes,)}
        del shapes[VALID]["predicted"]
        return {
            name: {figure: jnp.zeros((epochs, *shape), jnp.float32) for figure, shape in figures.items()}
            for name, figures in shapes.items()
        }

    def _epoch(
        self,
        before: SeedState,
        key: PRNGKeyArray,
        scalars: Scalars,
        pool: Pool,
        scored: Mapping[str, Batches],
    ) -> tuple[SeedState, Totals]:
        """Trains and scores one epoch. If that diverges, the seed keeps its earlier weights, and stops."""
        numbers = draw_batches(key, before.stopping.epochs, pool)
        current, cost = self.take_steps(before.current, key, scalars, pool.batches, numbers)
        scores = {name: self.score(current.params, batches) for name, batches in scored.items()}
        del scores[VALID]["predicted"]
        totals = jax.tree.map(lambda total: total.astype(jnp.float32), {TRAIN: {"loss": cost}} | scores)

        correct, loss = totals[VALID]["accuracy"], totals[VALID]["loss"]
        stopping = update_stopping_state(before.stopping, correct, loss, self.classifier.config)
        best = _select(jnp.equal(stopping.best_epoch, stopping.epochs), current.params, before.best)
        checked = [cost, loss, *jax.tree.leaves(self.classifier.trained(current.params))]
        finite = jnp.array([jnp.isfinite(each).all() for each in checked]).all()
        diverged = before._replace(stopping=before.stopping._replace(status=DIVERGED))
        return _select(finite, SeedState(current, best, stopping), diverged), totals

    def _update(
        self, state: State, key: PRNGKeyArray, scalars: Scalars, batch: Batch
    ) -> tuple[State, Float[Array, ""]]:
        """Takes one step of descent on a `flattened` state, and gives the batch's summed cost before it."""
        classifier = self.classifier
        dropout_key = jax.random.fold_in(jax.random.fold_in(key, _DROPOUT), state.step)

        def all_params(trained: Params) -> Params:
            return shaped_like(classifier.shapes(), state.params | trained)

        def objective(trained: Params) -> tuple[Array, Array]:
            mean, cost = classifier.cost(all_params(trained), batch, dropout_key)
            return mean + classifier.penalty(trained, batch.total, scalars), cost

        def pretraining_objective(trained: Params) -> tuple[Array, Array]:
            # There is no penalty: with no label to hold them up, the head's weights would go to zero.
            return classifier.pretraining_cost(all_params(trained), batch, dropout_key)

        trained = classifier.trained(state.params)
        gradient = jax.grad(objective, has_aux=True)
        if pretraining_steps := classifier.config.pretrain_epochs * self.steps_per_epoch:
            pretraining = jnp.less(state.step, pretraining_steps)
            pretraining_gradient = jax.grad(pretraining_objective, has_aux=True)
            grads, cost = jax.lax.cond(pretraining, pretraining_gradient, gradient, trained)
        else:
            grads, cost = gradient(trained)
        # Without the barrier, XLA sums up the gradients again for each array of the optimizer's state.
        grads = jax.lax.optimization_barrier(grads)
        updates, optimizer = self.optimizer.update(grads, state.optimizer, trained)
        params = optax.apply_updates(trained, optax.tree.scale(scalars.learning_rate, updates))
        return State(state.params | params, optimizer, state.step + 1), cost


def draw_batches(
    key: PRNGKeyArray, epoch: Int[ArrayLike, ""], pool: Pool
) -> Int[Array | np.ndarray, "steps"]:
    """Gives the numbers of an epoch's batches, in the order in which a seed takes them.

    A seed goes through the pool's shuffles from a start of its own, and orders each one's batches anew.
    """
    count = len(pool.shuffles)
    start = (jax.random.key_data(key).sum() % count).astype(jnp.int32)  # Seed n starts at shuffle n.
    numbers = pool.shuffles[(start + epoch) % count]
    return numbers[jnp.argsort(jax.random.bits(jax.random.fold_in(key, _ORDER + epoch), numbers.shape))]


def _select(condition: Bool[Array, ""], if_true: Arrays, if_false: Arrays) -> Arrays:
    """Does `jnp.where` on two pytrees."""
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), if_true, if_false)
