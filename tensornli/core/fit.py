"""Training one seed: the gradient update, epochs, validation and early stopping (thesis section 4.6).

All of it is a pure function of the seed's key, with no callback to the host. So `jit` compiles a whole run,
`vmap` runs many seeds at once, and a checkpoint needs no random state. The training data is a `Pool`: the
batches of several shuffles, which the host has built in advance.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jax.flatten_util import ravel_pytree
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray, PyTree, Real

from tensornli.core.composition import Params
from tensornli.core.evaluator import flattened, shaped_like
from tensornli.core.network import Classifier, Scalar, has_tensor, scale_tensor
from tensornli.core.optimizers import cosine_schedule, make_optimizer
from tensornli.settings.config import Scalars
from tensornli.trees.batch import Batch, Batches, Pool

TRAIN, VALID = "train", "valid"
RUNNING, FINISHED, DIVERGED = map(np.int32, range(3))

# A seed's key is folded with 0 for the first weights, 1 for dropout, and 2 + n for the order of epoch n.
_DROPOUT, _ORDER = 1, 2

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

    The rate, the penalties and the length of the run are arguments, `scalars`, so that one compiled program
    serves them all. `own_optimizer` is the user's, in place of the one that the settings name.
    """

    classifier: Classifier
    steps_per_epoch: int
    own_optimizer: optax.GradientTransformation | None = None

    @property
    def optimizer(self) -> optax.GradientTransformationExtraArgs:
        return make_optimizer(self.classifier.config, self.own_optimizer)

    def update(
        self, state: TrainState, key: PRNGKeyArray, scalars: Scalars, batch: Batch
    ) -> tuple[TrainState, Scalar]:
        """One step of gradient descent, and the batch's summed loss. The state may be `flattened`."""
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
        gradient = jax.value_and_grad(objective, has_aux=True)
        if pretraining_steps := classifier.config.pretrain_epochs * self.steps_per_epoch:
            is_pretraining = jnp.less(state.step, pretraining_steps)
            pretraining_gradient = jax.value_and_grad(pretraining_objective, has_aux=True)
            (value, loss), grads = jax.lax.cond(is_pretraining, pretraining_gradient, gradient, trainable)
        else:
            (value, loss), grads = gradient(trainable)
        # Without the barrier, XLA sums up the gradients again for each array of the optimizer's state.
        grads = jax.lax.optimization_barrier(grads)
        for_line_search = {"value": value, "grad": grads, "value_fn": lambda params: objective(params)[0]}
        updates, optimizer = self.optimizer.update(grads, state.optimizer, trainable, **for_line_search)
        if has_tensor(classifier.shapes()):
            updates = scale_tensor(updates, classifier.config.tensor_rate)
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
        rates = jnp.full(len(numbers), scalars.learning_rate)
        if self.classifier.config.schedule == "cosine":
            steps = jnp.float32(self.steps_per_epoch) * scalars.max_epochs
            rates *= cosine_schedule(steps, state.step + jnp.arange(len(numbers)))

        # Our optimizers are faster on flat arrays. The user's may go by the arrays' shapes.
        pack, unpack = (lambda same: same,) * 2 if self.own_optimizer else (_as_rows, flattened)

        def step(packed: TrainState, number_and_rate: tuple[Array, Array]) -> tuple[TrainState, Array]:
            number, rate = number_and_rate
            after, loss = self.update(
                unpack(packed), key, scalars._replace(learning_rate=rate), batches.at(number)
            )
            return pack(after), loss

        after, losses = jax.lax.scan(step, pack(state), (jnp.asarray(numbers), rates))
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
        stopping = before.stopping.after_epoch(
            correct, valid_loss, scalars, self.classifier.config.pretrain_epochs
        )
        best = _where(jnp.equal(stopping.best_epoch, stopping.epochs), current.params, before.best)
        checked, _ = ravel_pytree([train_loss, valid_loss, self.classifier.trainable(current.params)])
        diverged = before._replace(stopping=before.stopping._replace(status=DIVERGED))
        return _where(jnp.isfinite(checked).all(), SeedState(current, best, stopping), diverged), totals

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

    def start(self, params: Params) -> SeedState:
        """A seed's state before its first epoch."""
        optimizer = self.optimizer.init(self.classifier.trainable(params))
        return SeedState(TrainState(params, optimizer, jnp.zeros((), jnp.int32)), params, EarlyStopping())

    def fit(
        self, params: Params, key: PRNGKeyArray, scalars: Scalars, pool: Pool, valid: Batches, capacity: int
    ) -> Fitted:
        """Trains until it stops early, diverges or reaches `max_epochs`. The history has `capacity` rows."""
        (_, best, stopping), totals = self.run_epochs(
            self.start(params), key, scalars, pool, {VALID: valid}, capacity, capacity
        )
        completed = jnp.arange(capacity) < stopping.epochs
        history = FittedHistory(
            train_loss=jnp.where(completed, totals[TRAIN]["loss"] / pool.batches.total, jnp.nan),
            valid_loss=jnp.where(completed, totals[VALID]["loss"] / valid.total, jnp.nan),
            valid_accuracy=jnp.where(completed, totals[VALID]["accuracy"] / valid.total, jnp.nan),
        )
        best_epoch, epochs = jnp.asarray(stopping.best_epoch), jnp.asarray(stopping.epochs)
        return Fitted(best, history, best_epoch, epochs, diverged=jnp.equal(stopping.status, DIVERGED))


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

    def after_epoch(
        self, correct: Scalar, loss: Scalar, scalars: Scalars, pretrain_epochs: int
    ) -> EarlyStopping:
        """Stops at `max_epochs`, or after `patience` epochs without a new best or lowest one.

        Pretraining epochs cannot be either, and use up no patience.
        """
        epoch = jnp.add(self.epochs, 1)
        past_pretraining = epoch > pretrain_epochs
        wins_a_tie = (correct == self.best_correct) & (loss < self.best_loss)
        is_best = past_pretraining & ((correct > self.best_correct) | wins_a_tie)
        is_lowest = past_pretraining & (loss < self.lowest_loss)
        best_epoch = jnp.where(is_best, epoch, self.best_epoch)
        lowest_epoch = jnp.where(is_lowest, epoch, self.lowest_epoch)
        waited = epoch - jnp.maximum(best_epoch, lowest_epoch)
        is_impatient = past_pretraining & (scalars.patience > 0) & (waited >= scalars.patience)
        done = (epoch >= scalars.max_epochs) | is_impatient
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
    numbers = pool.shuffles[pool.shuffle_of(jax.random.key_data(key)[-1], epoch)]
    return numbers[jnp.argsort(jax.random.bits(jax.random.fold_in(key, _ORDER + epoch), numbers.shape))]


def _as_rows(tree: PyTree) -> PyTree:
    """Makes each array one row. Under another shape it is not updated in place, which a CPU does slowly."""
    return jax.tree.map(lambda array: array.reshape(1, -1) if array.ndim else array, tree)


def _where(condition: Bool[Array, ""], if_true: PyTree, if_false: PyTree) -> PyTree:
    return jax.lax.cond(condition, lambda: if_true, lambda: if_false)  # `where` would compile for each array.
