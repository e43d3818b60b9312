"""Training many seeds: one group after another, a few epochs at a time, with progress and saves between."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import jax
import numpy as np
from jax.sharding import Mesh
from tqdm.auto import tqdm

from tensornli.base.interrupts import StopRequest, holding_signals, stop
from tensornli.training import hosts
from tensornli.training.checkpoint import Checkpoint
from tensornli.training.devices import choose_vmap_width, explain_out_of_memory
from tensornli.training.seed_group import (
    MOST_EPOCHS_AT_ONCE,
    SeedGroup,
    SeedToTrain,
    StudyData,
    bytes_per_seed,
    place,
)
from tensornli.training.trainer import Trainer

_SECONDS_BETWEEN_REPORTS = 1.0  # The host shows progress and answers a signal about this often.
# A save costs the host some milliseconds a seed, so a wide group is saved less often.
_SECONDS_BETWEEN_SAVES, _MORE_SECONDS_PER_SEED = 5.0, 0.1
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} epochs [{elapsed}, {remaining} left{postfix}]"

Save = Callable[[SeedToTrain, Checkpoint], None]


@dataclass(frozen=True)
class Study:
    """A trainer with its data, ready for any number of seeds."""

    trainer: Trainer
    data: StudyData

    def vmap_width(self, lanes: int) -> int:
        """How many of so many lanes one device takes at once."""
        asked, measure = (
            self.trainer.classifier.config.vmap_width,
            partial(bytes_per_seed, self.trainer, self.data),
        )
        return hosts.largest(choose_vmap_width(asked, lanes, jax.device_count(), measure))[0]

    def seed_groups(self, jobs: Sequence[SeedToTrain | None], width: int) -> Iterator[SeedGroup]:
        """Puts the jobs on the devices, `width` on each, as they are asked for. `None` is a job that is done.

        A job keeps its neighbours and its place in the `vmap`, so that it rounds alike after a resume.
        """
        padded = [*jobs, *[None] * (-len(jobs) % width)]
        groups = [own for first in range(0, len(padded), width) if any(own := padded[first : first + width])]
        if not groups:
            return
        # A program over several hosts needs devices on all of them. Jobs that are done count too,
        # because a program for one device may round differently from one for several.
        devices = jax.devices() if jax.process_count() > 1 else jax.devices()[: len(padded) // width]
        mesh = Mesh(np.array(devices), ("lanes",))
        data = place(self.data, mesh)
        for first in range(0, len(groups), mesh.size):
            lanes = [job for group in groups[first : first + mesh.size] for job in group]
            yield SeedGroup(self.trainer, mesh, data, lanes + [None] * (mesh.size * width - len(lanes)))

    def run(self, jobs: Sequence[SeedToTrain | None], save: Save, progress: bool) -> None:
        """Trains each job until it stops early, diverges or reaches `max_epochs`.

        Args:
            jobs: With `None` in place of those that are already done.
            save: Stores a checkpoint. It is called from time to time, at a job's end, and before the
                program stops for Ctrl-C or SIGTERM; but only in the first process.
            progress: Whether to show a progress bar.
        """
        config = self.trainer.classifier.config
        bar = tqdm(
            desc=f"{config.model}, {len(jobs)} {'seed' if len(jobs) == 1 else 'seeds'}",
            total=len(jobs) * config.max_epochs,
            initial=sum(self._epochs_behind(job) for job in jobs),
            bar_format=_BAR,
            mininterval=1,
            smoothing=0.1,
            disable=not (progress and any(jobs) and hosts.is_first()),
        )
        with bar, explain_out_of_memory():
            epochs = 1
            for group in self.seed_groups(jobs, self.vmap_width(len(jobs))):
                with holding_signals() as request:
                    epochs = self._finish(group, epochs, save, request, bar)
                if signal := hosts.largest(request.signal)[0]:
                    stop(signal)

    def _finish(self, group: SeedGroup, epochs: int, save: Save, request: StopRequest, bar: tqdm) -> int:
        """Trains a group to its end, `epochs` at a time at first. Gives how many fit between two looks."""
        max_epochs = self.trainer.classifier.config.max_epochs
        interval = _SECONDS_BETWEEN_SAVES + _MORE_SECONDS_PER_SEED * len(group.running)
        saved_at = time.monotonic()
        while group.running.any():
            started, left = time.monotonic(), _epochs_left(group, max_epochs)
            group.advance(epochs)
            now = time.monotonic()
            bar.set_postfix_str(f"valid {group.valid_accuracy:.1%}", refresh=False)
            bar.update(left - _epochs_left(group, max_epochs))
            fitting = min(math.ceil(epochs * _SECONDS_BETWEEN_REPORTS / max(now - started, 1e-3)), 4 * epochs)
            # Clocks and signals differ from host to host, and all must take the same way.
            epochs, due, signal = hosts.largest(
                min(fitting, MOST_EPOCHS_AT_ONCE), now - saved_at > interval, request.signal
            )
            if due or signal or not group.running.any():
                with hosts.failing_together():
                    for job, checkpoint in group.checkpoints():
                        if hosts.is_first():
                            save(job, checkpoint)
                saved_at = time.monotonic()
            if signal:
                stop(signal)
        return epochs

    def _epochs_behind(self, job: SeedToTrain | None) -> int:
        if job is None:
            return self.trainer.classifier.config.max_epochs
        return len(job.checkpoint.history) if job.checkpoint else 0


def _epochs_left(group: SeedGroup, max_epochs: int) -> int:
    return int(group.running.sum()) * max_epochs - int(group.epochs[group.running].sum())
