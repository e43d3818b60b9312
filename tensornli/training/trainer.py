"""One seed's whole run as pure functions: shuffling, updates, validation, history and the divergence check.

Nothing here calls back to the host, so `jit`, `vmap` and `shard_map` can take all of it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray, Real

from tensornli.data.batching.batch import Batch, Batches
from tensornli.data.batching.pool import Pool
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.models.tree_evaluator import flattened, shaped_like
from tensornli.settings.config import Scalars
from tensornli.training.checkpoint import State
from tensornli.training.fitted import Fitted, FittedHistory
from tensornli.training.history import TRAIN, VALID, Totals
from tensornli.training.optimizers import make_optimizer
from tensornli.training.stopping import (
    DIVERGED,
    RUNNING,
    StoppingState,
    initial_stopping_state,
    update_stopping_state,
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
