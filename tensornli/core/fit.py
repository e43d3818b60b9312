"""Training one seed: the gradient update, epochs, validation and early stopping (thesis section 4.6).

All of it is a pure function of the seed's key, with no callback to the host. So `jit` compiles a whole run,
`vmap` runs many seeds at once, and a checkpoint needs no random state. The training data is a `Pool`: the
batches of several shuffles, which the host has built in advance.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray, PyTree, Real

from tensornli.core.composition import Params
from tensornli.core.evaluator import flattened, shaped_like
from tensornli.core.network import Classifier, Scalar
from tensornli.settings.config import WARM_UP_SHARE, Config, Scalars
from tensornli.trees.batch import Batch, Batches, Pool

TRAIN, VALID = "train", "valid"
RUNNING, FINISHED, DIVERGED = map(np.int32, range(3))

# A seed's key is folded with 0 for the first weights, 1 for dropout, and 2 + n for the order of epoch n.
_DROPOUT, _ORDER = 1, 2
_LARGEST_INT32 = np.iinfo(np.int32).max

# Metrics summed over the examples of each data set: the `loss`, the right answers under `accuracy`, and for
# all but `VALID` how often each class was `predicted`. `TRAIN` has only the loss, summed during the epoch.
Totals = dict[str, dict[str, Float[Array | np.ndarray, "..."]]]


class TrainState(NamedTuple):
    """The weights, optax's state, and the number of updates so far."""

    params: Params
    optimizer: PyTree
    step: Int[ArrayLike, ""]


class SeedState(NamedTuple):
    """What a seed carries from one epoch to the next. `best` holds the weights of its best epoch so far."""

    current: TrainState
    best: Params
    stopping: EarlyStopping


class FittedHistory(TypedDict):
    """A value for each of `max_epochs` epochs, which is NaN after the seed has stopped."""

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


@dataclass(frozen=True)
class Trainer:
    """Trains `classifier`. Its methods go from one update up to a whole run.

    The learning rate and the penalties are arguments, `scalars`, so that one compiled program serves a sweep.
    """

    classifier: Classifier
    steps_per_epoch: int

    @property
    def optimizer(self) -> optax.GradientTransformation:
        """The optimizer at a learning rate of 1. `update` scales its steps."""
        config = replace(self.classifier.config, learning_rate=1.0)
        return make_optimizer(config, config.max_epochs * self.steps_per_epoch)

    def update(
        self, state: TrainState, key: PRNGKeyArray, scalars: Scalars, batch: Batch
    ) -> tuple[TrainState, Scalar]:
        """One step of gradient descent on a `flattened` state. It also returns the batch's summed loss."""
        classifier = self.classifier
        dropout_key = jax.random.fold_in(jax.random.fold_in(key, _DROPOUT), state.step)

        def all_params(trainable: Params) -> Params:
            return shaped_like(classifier.shapes(), state.params | trainable)

        def objective(trainable: Params) -> tuple[Array, Array]:
            mean, summed = classifier.loss(all_params(trainable), batch, dropout_key)
            return mean + classifier.penalty(trainable, batch.total, scalars), summed

        def pretraining_objective(trainable: Params) -> tuple[Array, Array]:
            # No penalty here: without labels, it would drive the weights of the last layers to zero.
            return classifier.pretraining_loss(all_params(trainable), batch, dropout_key)

        trainable = classifier.trainable(state.params)
        gradient = jax.grad(objective, has_aux=True)
        if pretraining_steps := classifier.config.pretrain_epochs * self.steps_per_epoch:
            is_pretraining = jnp.less(state.step, pretraining_steps)
            pretraining_gradient = jax.grad(pretraining_objective, has_aux=True)
            grads, loss = jax.lax.cond(is_pretraining, pretraining_gradient, gradient, trainable)
        else:
            grads, loss = gradient(trainable)
        # Without the barrier, XLA sums up the gradients again for each array of the optimizer's state.
        grads = jax.lax.optimization_barrier(grads)
        updates, optimizer = self.optimizer.update(grads, state.optimizer, trainable)
        params = optax.apply_updates(trainable, optax.tree.scale(scalars.learning_rate, updates))
        return TrainState(state.params | params, optimizer, state.step + 1), loss

    def take_steps(
        self,
        state: TrainState,
        key: PRNGKeyArray,
        scalars: Scalars,
        batches: Batches,
        numbers: Int[Array | np.ndarray, "steps"],
    ) -> tuple[TrainState, Scalar]:
        """One update on each of the batches with these numbers. It also returns their summed loss."""

        def step(flat: TrainState, number: Array) -> tuple[TrainState, Array]:
            return self.update(flat, key, scalars, batches.at(number))

        after, losses = jax.lax.scan(step, flattened(state), jnp.asarray(numbers))
        return shaped_like(state, after), losses.sum()

    def score(self, params: Params, batches: Batches) -> dict[str, Real[Array, "..."]]:
        """The `Totals` of one data set."""
        logits = self.classifier.logits_in_order(params, batches)
        labels, mask = jnp.ravel(batches.labels), jnp.ravel(batches.mask)
        answers = jnp.where(mask, logits.argmax(axis=1), -1)
        return {
            "loss": self.classifier.losses(logits, labels, mask).sum(),
            "accuracy": jnp.sum(answers == labels),
            "predicted": jax.nn.one_hot(answers, self.classifier.classes).sum(axis=0),
        }

    def epoch(
        self,
        before: SeedState,
        key: PRNGKeyArray,
        scalars: Scalars,
        pool: Pool,
        scored: Mapping[str, Batches],
    ) -> tuple[SeedState, Totals]:
        """Trains on every example once, and scores. If that diverges, the seed stops where it was before."""
        numbers = draw_batches(key, before.stopping.epochs, pool)
        current, train_loss = self.take_steps(before.current, key, scalars, pool.batches, numbers)
        scores = {name: self.score(current.params, batches) for name, batches in scored.items()}
        del scores[VALID]["predicted"]
        totals = jax.tree.map(lambda each: each.astype(jnp.float32), {TRAIN: {"loss": train_loss}} | scores)

        correct, valid_loss = totals[VALID]["accuracy"], totals[VALID]["loss"]
        stopping = before.stopping.after_epoch(correct, valid_loss, self.classifier.config)
        best = _where(jnp.equal(stopping.best_epoch, stopping.epochs), current.params, before.best)
        checked = [train_loss, valid_loss, *jax.tree.leaves(self.classifier.trainable(current.params))]
        is_finite = jnp.array([jnp.isfinite(each).all() for each in checked]).all()
        diverged = before._replace(stopping=before.stopping._replace(status=DIVERGED))
        return _where(is_finite, SeedState(current, best, stopping), diverged), totals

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
        """Trains for `epochs` more epochs, or until the seed stops. Of `scored`, only `VALID` steers it.

        `epochs` may be traced, so the totals have a fixed `capacity` of rows, filled from the first.
        """

        def goes_on(carry: tuple[Array, SeedState, Totals]) -> Array:
            done, state, _ = carry
            return (done < epochs) & (state.stopping.status == RUNNING)

        def one_more(carry: tuple[Array, SeedState, Totals]) -> tuple[Array, SeedState, Totals]:
            done, state, rows = carry
            state, totals = self.epoch(state, key, scalars, pool, scored)
            return done + 1, state, jax.tree.map(lambda each, row: each.at[done].set(row), rows, totals)

        zeros = jnp.zeros(capacity, jnp.float32)
        by_class = jnp.zeros((capacity, self.classifier.classes), jnp.float32)
        blank: Totals = {name: {"loss": zeros, "accuracy": zeros, "predicted": by_class} for name in scored}
        blank |= {TRAIN: {"loss": zeros}, VALID: {"loss": zeros, "accuracy": zeros}}
        _, state, totals = jax.lax.while_loop(goes_on, one_more, (jnp.zeros((), jnp.int32), state, blank))
        return state, totals

    def start(self, key: PRNGKeyArray, vectors: Float[Array, "words size"] | None) -> SeedState:
        """A seed's state before its first epoch, given any pretrained word vectors."""
        params = self.classifier.first_weights(key, vectors)
        optimizer = self.optimizer.init(self.classifier.trainable(params))
        return SeedState(TrainState(params, optimizer, jnp.zeros((), jnp.int32)), params, EarlyStopping())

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
        best_epoch, epochs = jnp.asarray(stopping.best_epoch), jnp.asarray(stopping.epochs)
        return Fitted(best, history, best_epoch, epochs, diverged=jnp.equal(stopping.status, DIVERGED))


_OPTIMIZERS: dict[str, Callable[[optax.ScalarOrSchedule, Config], optax.GradientTransformation]] = {
    # The textbook starts the sum of squares at 0, and optax by default at 0.1.
    "adagrad": lambda rate, config: optax.adagrad(rate, initial_accumulator_value=0.0, eps=1e-8),
    # Zeiler's method, which is meant to run at a rate of 1.
    "adadelta": lambda rate, config: optax.adadelta(rate, rho=config.decay, eps=1e-6),
    # The thesis's eq. 4.10, which it calls AdaDelta.
    "rmsprop": lambda rate, config: optax.rmsprop(rate, decay=config.decay, eps=1e-8),
    "sgd": lambda rate, config: optax.sgd(rate),
    "adam": lambda rate, config: optax.adam(rate),
}


def make_optimizer(config: Config, total_steps: int) -> optax.GradientTransformation:
    """The configured optimizer, with its schedule and gradient clipping."""
    rate = cosine_schedule(config, total_steps) if config.schedule == "cosine" else config.learning_rate
    optimizer = _OPTIMIZERS[config.optimizer](rate, config)
    if config.clip_norm:
        return optax.chain(optax.clip_by_global_norm(config.clip_norm), optimizer)
    return optimizer


def cosine_schedule(config: Config, total_steps: int) -> optax.Schedule:
    """A linear warm-up to `learning_rate`, and then a cosine decay to zero."""
    rate, warm_up = config.learning_rate, int(WARM_UP_SHARE * total_steps)
    return optax.warmup_cosine_decay_schedule(rate / (warm_up + 1), rate, warm_up, total_steps)


class EarlyStopping(NamedTuple):
    """A seed's validation record. Epochs count from 1, and the defaults are the state before the first.

    The best epoch has the most correct answers and, among equals, the lowest loss. The lowest epoch has the
    lowest loss, whatever its accuracy.
    """

    status: Int[ArrayLike, ""] = RUNNING
    epochs: Int[ArrayLike, ""] = np.int32(0)
    best_epoch: Int[ArrayLike, ""] = np.int32(0)
    best_correct: Float[ArrayLike, ""] = np.float32(-np.inf)
    best_loss: Float[ArrayLike, ""] = np.float32(np.inf)
    lowest_epoch: Int[ArrayLike, ""] = np.int32(0)
    lowest_loss: Float[ArrayLike, ""] = np.float32(np.inf)

    def after_epoch(self, correct: Scalar, loss: Scalar, config: Config) -> EarlyStopping:
        """Stops at `max_epochs`, or after `patience` epochs without a new best or lowest one.

        Pretraining epochs cannot be either, and use up no patience.
        """
        epoch = jnp.add(self.epochs, 1)
        past_pretraining = epoch > config.pretrain_epochs
        wins_a_tie = (correct == self.best_correct) & (loss < self.best_loss)
        is_best = past_pretraining & ((correct > self.best_correct) | wins_a_tie)
        is_lowest = past_pretraining & (loss < self.lowest_loss)
        best_epoch = jnp.where(is_best, epoch, self.best_epoch)
        lowest_epoch = jnp.where(is_lowest, epoch, self.lowest_epoch)
        done = epoch >= min(config.max_epochs, _LARGEST_INT32)
        if config.patience:
            waited = epoch - jnp.maximum(best_epoch, lowest_epoch)
            done |= past_pretraining & (waited >= min(config.patience, _LARGEST_INT32))
        return EarlyStopping(
            status=jnp.where(done, FINISHED, RUNNING),
            epochs=epoch,
            best_epoch=best_epoch,
            best_correct=jnp.where(is_best, correct, self.best_correct),
            best_loss=jnp.where(is_best, loss, self.best_loss),
            lowest_epoch=lowest_epoch,
            lowest_loss=jnp.where(is_lowest, loss, self.lowest_loss),
        )


def draw_batches(
    key: PRNGKeyArray, epoch: Int[ArrayLike, ""], pool: Pool
) -> Int[Array | np.ndarray, "steps"]:
    """The numbers of an epoch's batches: those of the seed's next shuffle in the pool, in a random order."""
    count = len(pool.shuffles)
    start = (jax.random.key_data(key).sum() % count).astype(jnp.int32)  # Seed n starts at shuffle n.
    numbers = pool.shuffles[(start + epoch) % count]
    return numbers[jnp.argsort(jax.random.bits(jax.random.fold_in(key, _ORDER + epoch), numbers.shape))]


def _where(condition: Bool[Array, ""], if_true: PyTree, if_false: PyTree) -> PyTree:
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), if_true, if_false)
