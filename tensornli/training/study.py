"""Training many seeds: each device of a mesh takes a group of them, and the next when that one stops."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from jaxtyping import Array, Float, Int
from tqdm.auto import tqdm

from tensornli.config import Scalars
from tensornli.data.layout import Encoded
from tensornli.forest import PaddedForest
from tensornli.models.composition import Params
from tensornli.training.checkpoint import Checkpoint, State
from tensornli.training.trainer import LANES, Stretch, Trainer

_SECONDS_BETWEEN_SAVES = 1.0
_MEMORY_SHARE = 0.5
_WIDEST = 128  # Beyond this, the host's batches for one stretch take gigabytes.
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} epochs [{elapsed}, {remaining} left{postfix}]"


@dataclass(eq=False)
class Lane:
    """One seed at one setting of the scalars. `save` stores its checkpoint as it stands."""

    checkpoint: Checkpoint
    scalars: Scalars
    save: Callable[[Checkpoint], None]

    @property
    def running(self) -> bool:
        return self.checkpoint.status == "running"


Group = Sequence[Lane]


class Study:
    """Takes lanes to their end.

    `watched` names the sets that are scored after every epoch. Only `valid` steers training.
    `given` has the parameters that every seed starts from, in place of random ones.
    """

    def __init__(
        self, trainer: Trainer, train: Encoded, watched: Mapping[str, Encoded], given: Params = None
    ) -> None:
        self.trainer, self.train, self.watched, self.given = trainer, train, watched, given or {}
        self.config = trainer.network.config
        self.room = train.room(trainer.batch_size)

    def begin(self, seed: int) -> Checkpoint:
        """A seed before its first epoch."""
        state = jax.device_get(self.trainer.start(np.uint32(seed)))
        state = state._replace(params=state.params | self.given)
        return Checkpoint(seed, state, state.params)

    def vmap_width(self, lanes: int) -> int:
        """The lanes that one device takes at once: 1 on a CPU, or an even share that fits the memory."""
        device = jax.local_devices()[0]
        if self.config.vmap_width or device.platform == "cpu":
            return self.config.vmap_width or 1
        limit = (device.memory_stats() or {}).get("bytes_limit", 8 << 30)
        fitting = int(np.clip(_MEMORY_SHARE * limit // self.bytes_per_lane(), 1, _WIDEST))
        share = -(-lanes // jax.device_count())
        return -(-share // -(-share // fitting))

    def bytes_per_lane(self) -> int:
        """A generous estimate: weights and their copies, a stretch of batches, and a step's vectors."""
        batches, _ = next(self.trainer.stretches(self.train, self.room, [self.trainer.shuffle(0, 0)], 1))
        forest = batches.forest
        rows, width = (
            forest.left.shape[2:] if isinstance(forest, PaddedForest) else (8, forest.words.shape[2])
        )
        d, at_once = self.config.word_dim, max(width, self.trainer.batch_size, 1024)
        floats = 8 * self.trainer.network.parameter_count() + 4 * at_once * d * d + 8 * rows * width * d
        return 4 * floats + 2 * sum(array.nbytes for array in jax.tree.leaves(batches))

    def run(
        self, groups: Sequence[Group], progress: bool, between_epochs: Callable[[], None] = lambda: None
    ) -> None:
        """Trains groups of equal width in place. A stopped lane keeps its place until its group stops."""
        waiting = deque(group for group in groups if _running(group))
        if not waiting:
            return
        crew = Crew(self, [waiting.popleft() for _ in jax.local_devices()[: len(waiting)]])
        lanes = list(dict.fromkeys(chain(*groups)))
        config = self.config
        unsaved: set[Lane] = set()
        saved_at = time.monotonic()
        with tqdm(
            desc=f"{self.config.model}, {len(lanes)} seed{'s' * (len(lanes) > 1)}",
            total=len(lanes) * self.config.max_epochs,
            initial=sum(map(self._epochs_settled, lanes)),
            bar_format=_BAR,
            mininterval=1,
            smoothing=0.1,
            disable=not progress,
        ) as bar:
            while active := crew.due():
                started, before = time.monotonic(), sum(map(self._epochs_settled, active))
                states, figures = crew.epoch()
                seconds = (time.monotonic() - started) * len(crew.groups) / max(len(active), len(crew.groups))
                for lane in active:
                    number = crew.lanes.index(lane)
                    own = {name: values[number].tolist() for name, values in figures.items()}
                    state = jax.tree.map(lambda array, number=number: np.array(array[number]), states)
                    lane.checkpoint.record(
                        state, own, config.max_epochs, config.patience, config.pretrain_epochs
                    )
                    lane.checkpoint.seconds += seconds
                bar.set_postfix_str(
                    f"seed {lane.checkpoint.seed}: valid {own['valid_accuracy']:.1%}", refresh=False
                )
                bar.update(sum(map(self._epochs_settled, active)) - before)
                crew.relieve(waiting)
                unsaved.update(active)
                if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES or not _running(crew.lanes):
                    for lane in unsaved:
                        lane.save(lane.checkpoint)
                    unsaved, saved_at = set(), time.monotonic()
                    between_epochs()

    def _epochs_settled(self, lane: Lane) -> int:
        return len(lane.checkpoint.history) if lane.running else self.config.max_epochs


class Crew:
    """The groups now on the devices. Their states stay there from one epoch to the next."""

    lanes: list[Lane]
    states: State
    seeds: Int[Array, "lanes"]
    scalars: Scalars
    epochs: Int[np.ndarray, "devices"]
    uneven: bool
    upcoming: Iterator[Stretch]

    def __init__(self, study: Study, groups: list[Group]) -> None:
        self.study, self.groups = study, groups
        self.mesh = Mesh(np.array(jax.local_devices()[: len(groups)]), ("lanes",))
        everywhere = NamedSharding(self.mesh, PartitionSpec())
        self.watched = {
            name: jax.device_put(list(data.in_order()), everywhere) for name, data in study.watched.items()
        }
        self._load()

    def due(self) -> list[Lane]:
        """The lanes that the next epoch is for. After a kill, one that was saved ahead of its group waits."""
        pairs = zip(self.groups, self.epochs, strict=True)
        return [lane for group, n in pairs for lane in _running(group) if len(lane.checkpoint.history) == n]

    def relieve(self, waiting: deque[Group]) -> None:
        """Gives the device of a group that has stopped to one that waits."""
        stopped = [device for device, group in enumerate(self.groups) if not _running(group)][: len(waiting)]
        for device in stopped:
            self.groups[device] = waiting.popleft()
        if stopped or self.uneven:
            self._load()

    def epoch(self) -> tuple[State, dict[str, Float[np.ndarray, "lanes *classes"]]]:
        """Every lane's state and figures after one more epoch. Those of a stopped lane mean nothing."""
        trainer = self.study.trainer
        busy = np.array([bool(_running(group)) for group in self.groups], np.int32)
        costs: list[Array] = []
        taken = self.epochs * trainer.steps_per_epoch
        for batches, steps in self.upcoming:
            placed = self._place((batches, np.stack([taken, steps * busy], axis=1, dtype=np.int32)))
            taken = taken + steps
            jax.block_until_ready(costs[-1:])  # The host cuts one stretch ahead of the devices, and no more.
            self.states, cost = trainer.advance(self.mesh, self.states, self.seeds, self.scalars, *placed)
            costs.append(cost)
        scores = {
            name: [trainer.score(self.mesh, self.states.params, batch) for batch in batches]
            for name, batches in self.watched.items()
        }
        self.epochs += 1
        self.upcoming = self._cut_ahead()
        with np.errstate(all="ignore"):  # A diverged seed is reported, not warned of.
            figures: dict[str, Any] = {
                "train_loss": np.sum(jax.device_get(costs), axis=0, dtype=np.float64) / trainer.pairs
            }
            for name, parts in jax.device_get(scores).items():
                for key in ("loss", "accuracy") if name == "valid" else parts[0]:
                    total = np.sum([part[key] for part in parts], axis=0, dtype=np.float64)
                    figures[f"{name}_{key}"] = total / len(self.study.watched[name])
        return jax.device_get(self.states), figures

    def _load(self) -> None:
        self.lanes = list(chain(*self.groups))
        parts = [
            (lane.checkpoint.state, np.uint32(lane.checkpoint.seed), lane.scalars) for lane in self.lanes
        ]
        self.states, self.seeds, self.scalars = self._place(
            jax.tree.map(lambda *each: np.stack(each), *parts)
        )
        self.epochs = np.array(
            [min((len(x.checkpoint.history) for x in _running(group)), default=0) for group in self.groups]
        )
        self.uneven = self.due() != _running(self.lanes)
        self.upcoming = self._cut_ahead()

    def _cut_ahead(self) -> Iterator[Stretch]:
        """The next epoch, with its first stretch cut now, while the devices are still at work."""
        study = self.study
        pairs = zip(self.groups, self.epochs, strict=True)
        orders = [
            study.trainer.shuffle(lane.checkpoint.seed, epoch) for group, epoch in pairs for lane in group
        ]
        stretches = study.trainer.stretches(study.train, study.room, orders, len(self.groups))
        return chain([next(stretches)], stretches)

    def _place(self, tree: Any) -> Any:
        return jax.device_put(tree, NamedSharding(self.mesh, LANES))


def make_groups(lanes: Sequence[Lane], width: int) -> list[Group]:
    """Runs of `width` lanes. The last is filled up by repeating its final lane."""
    padded = [*lanes, *list(lanes[-1:]) * (-len(lanes) % width)]
    return [padded[first : first + width] for first in range(0, len(padded), width)]


def _running(lanes: Sequence[Lane]) -> list[Lane]:
    return [lane for lane in dict.fromkeys(lanes) if lane.running]
