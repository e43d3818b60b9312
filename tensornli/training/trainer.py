"""One seed's whole run as pure functions: shuffling, updates, validation, history and the divergence check.

Nothing here calls back to the host, so `jit`, `vmap` and `shard_map` can take all of it.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from tensornli.data.batching.batch import Batch, Batches
from tensornli.data.batching.pool import Pool
from tensornli.models.classifier import Classifier
from tensornli.models.composition import Params
from tensornli.models.tree_evaluator import flattened, shaped_like
from tensornli.settings.config import Scalars
from tensornli.training.checkpoint import State
from tensornli.training.optimizers import make_optimizer
from tensornli.training.stopping import (
    DIVERGED,
    RUNNING,
    StoppingState,
    initial_stopping_state,
    update_stopping_state,
)

VALID = "valid"
# A seed's key is folded with 0 for the first weights, 1 for dropout, and 2 + n for the order of epoch n.
_DROPOUT, _ORDER = 1, 2

# For each set that is scored, its summed `loss`, its number of right answers under `accuracy`, and
# how often each class was `predicted`. `train` has only the loss, summed while the weights moved.
Totals = dict[str, dict[str, Float[Array, "..."]]]


class SeedState(NamedTuple):
    """Everything that a seed carries from one epoch to the next."""

    state: State
    best: Params
    stopping: StoppingState


class Fitted(NamedTuple):
    """What `Network.fit` gives. Under `vmap`, every array has the seeds on its first axis.

    Attributes:
        params: The weights after the best epoch.
        history: `train_loss`, `valid_loss` and `valid_accuracy` after each of `max_epochs` epochs.
            They are NaN after the seed has stopped.
        best_epoch: Counted from 1.
        epochs: How many were completed.
        diverged: Whether the loss or the weights stopped being finite.
    """

    params: Params
    history: dict[str, Float[Array, "max_epochs"]]
    best_epoch: Int[ArrayLike, ""]
    epochs: Int[ArrayLike, ""]
    diverged: Bool[Array, ""]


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
        self, key: PRNGKeyArray, scalars: Scalars, pool: Pool, valid: Batches, vectors: Array | None
    ) -> Fitted:
        """Trains a seed until it stops early, diverges or reaches `max_epochs`."""
        most = self.classifier.config.max_epochs
        progress, totals = self.run_epochs(
            self.start(key, vectors), key, scalars, pool, {VALID: valid}, most, most
        )
        stopping = progress.stopping
        history = {
            "train_loss": totals["train"]["loss"] / pool.batches.total,
            "valid_loss": totals[VALID]["loss"] / valid.total,
            "valid_accuracy": totals[VALID]["accuracy"] / valid.total,
        }
        history = {
            name: jnp.where(jnp.arange(most) < stopping.epochs, x, jnp.nan) for name, x in history.items()
        }
        diverged = jnp.equal(stopping.status, DIVERGED)
        return Fitted(progress.best, history, stopping.best_epoch, stopping.epochs, diverged)

    def start(self, key: PRNGKeyArray, vectors: Array | None) -> SeedState:
        """A seed before its first epoch. `vectors` is the table of pretrained vectors, if there is one."""
        params = self.classifier.first_weights(key, vectors)
        state = State(params, self.optimizer.init(self.classifier.trained(params)), jnp.zeros((), jnp.int32))
        return SeedState(state, params, initial_stopping_state())

    def run_epochs(
        self,
        progress: SeedState,
        key: PRNGKeyArray,
        scalars: Scalars,
        pool: Pool,
        scored: Mapping[str, Batches],
        count: Int[ArrayLike, ""],
        room: int,
    ) -> tuple[SeedState, Totals]:
        """Goes on for `count` epochs, or until the seed stops.

        Args:
            progress: Where the seed stands.
            key: The seed's key, which is the same in every call.
            scalars: The learning rate and the penalties.
            pool: The training batches.
            scored: The sets to score after each epoch. Only that under `VALID` steers training.
            count: The most epochs to run.
            room: The length of the arrays of totals, which is at least `count`.

        Returns:
            The progress, and the totals of each epoch that was completed, followed by rows that mean nothing.
        """

        def goes_on(carried: tuple[Array, SeedState, Totals]) -> Array:
            done, now, _ = carried
            return (done < count) & (now.stopping.status == RUNNING)

        def one_more(carried: tuple[Array, SeedState, Totals]) -> tuple[Array, SeedState, Totals]:
            done, now, rows = carried
            after, totals = self._epoch(now, key, scalars, pool, scored)
            return done + 1, after, jax.tree.map(lambda each, row: each.at[done].set(row), rows, totals)

        shapes = {
            name: {"loss": (), "accuracy": (), "predicted": (self.classifier.classes,)} for name in scored
        }
        shapes |= {VALID: {"loss": (), "accuracy": ()}, "train": shapes.get("train", {}) | {"loss": ()}}
        blank = {
            name: {figure: jnp.zeros((room, *shape), jnp.float32) for figure, shape in own.items()}
            for name, own in shapes.items()
        }
        return jax.lax.while_loop(goes_on, one_more, (jnp.zeros((), jnp.int32), progress, blank))[1:]

    def take_steps(
        self,
        state: State,
        key: PRNGKeyArray,
        scalars: Scalars,
        batches: Batches,
        numbers: Int[Array, "steps"],
    ) -> tuple[State, Float[Array, ""]]:
        """One update on each of the batches with these numbers, and the summed cost of their examples."""

        def step(flat: State, number: Array) -> tuple[State, Array]:
            return self._update(flat, key, scalars, batches.at(number))

        after, costs = jax.lax.scan(step, flattened(state), numbers)
        return shaped_like(state, after), costs.sum()

    def score(self, params: Params, batches: Batches) -> dict[str, Float[Array, "..."]]:
        """The totals of one data set."""
        logits = self.classifier.logits_in_order(params, batches)
        labels, mask = jnp.ravel(batches.labels), jnp.ravel(batches.mask)
        answers = jnp.where(mask, logits.argmax(axis=1), -1)
        return {
            "loss": self.classifier.costs(logits, labels, mask).sum(),
            "accuracy": jnp.sum(answers == labels),
            "predicted": jax.nn.one_hot(answers, self.classifier.classes).sum(axis=0),
        }

    def _epoch(
        self,
        before: SeedState,
        key: PRNGKeyArray,
        scalars: Scalars,
        pool: Pool,
        scored: Mapping[str, Batches],
    ) -> tuple[SeedState, Totals]:
        numbers = draw_batches(key, before.stopping.epochs, pool)
        state, cost = self.take_steps(before.state, key, scalars, pool.batches, numbers)
        totals = {name: self.score(state.params, batches) for name, batches in scored.items()}
        del totals[VALID]["predicted"]
        totals.setdefault("train", {}).setdefault("loss", cost)
        totals = jax.tree.map(lambda total: total.astype(jnp.float32), totals)

        valid = totals[VALID]
        stopping = update_stopping_state(
            before.stopping, valid["accuracy"], valid["loss"], self.classifier.config
        )
        best = _either(stopping.best_epoch == stopping.epochs, state.params, before.best)
        checked = [cost, valid["loss"], *jax.tree.leaves(self.classifier.trained(state.params))]
        finite = jnp.array([jnp.isfinite(each).all() for each in checked]).all()
        lost = before._replace(stopping=before.stopping._replace(status=np.int32(DIVERGED)))
        return _either(finite, SeedState(state, best, stopping), lost), totals

    def _update(
        self, state: State, key: PRNGKeyArray, scalars: Scalars, batch: Batch
    ) -> tuple[State, Float[Array, ""]]:
        """One step of descent on a `flattened` state, and the batch's summed cost before it."""
        classifier = self.classifier
        dropout = jax.random.fold_in(jax.random.fold_in(key, _DROPOUT), state.step)

        def whole(trained: Params) -> Params:
            return shaped_like(classifier.shapes(), state.params | trained)

        def objective(trained: Params) -> tuple[Array, Array]:
            mean, cost = classifier.cost(whole(trained), batch, dropout)
            return mean + classifier.penalty(trained, batch.total, scalars), cost

        def pretraining(trained: Params) -> tuple[Array, Array]:
            # There is no penalty: with no label to hold them up, the head's weights would go to zero.
            return classifier.pretraining_cost(whole(trained), batch, dropout)

        trained, descend = classifier.trained(state.params), jax.grad(objective, has_aux=True)
        if first := classifier.config.pretrain_epochs * self.steps_per_epoch:
            grads, cost = jax.lax.cond(
                state.step < first, jax.grad(pretraining, has_aux=True), descend, trained
            )
        else:
            grads, cost = descend(trained)
        # Without the barrier, XLA sums up the gradients again for each array of the optimizer's state.
        grads = jax.lax.optimization_barrier(grads)
        updates, optimizer = self.optimizer.update(grads, state.optimizer, trained)
        params = optax.apply_updates(trained, optax.tree.scale(scalars.learning_rate, updates))
        return State(state.params | params, optimizer, state.step + 1), cost


def draw_batches(key: PRNGKeyArray, epoch: Int[ArrayLike, ""], pool: Pool) -> Int[Array, "steps"]:
    """The numbers of an epoch's batches, in order.

    A seed goes through the pool's shuffles from a start of its own, and orders each one's batches anew.
    """
    count = len(pool.shuffles)
    start = (jax.random.key_data(key).sum() % count).astype(jnp.int32)  # Seed n starts at shuffle n.
    numbers = pool.shuffles[(start + epoch) % count]
    return numbers[jnp.argsort(jax.random.bits(jax.random.fold_in(key, _ORDER + epoch), numbers.shape))]


def _either(condition: ArrayLike, first: Any, second: Any) -> Any:
    return jax.tree.map(lambda x, y: jnp.where(condition, x, y), first, second)
