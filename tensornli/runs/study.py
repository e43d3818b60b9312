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

from tensornli.core.fit import Trainer
from tensornli.errors import plural
from tensornli.io.interrupts import StopRequest, holding_signals, stop
from tensornli.runs import hosts
from tensornli.runs.checkpoint import Checkpoint
from tensornli.runs.devices import choose_vmap_width, explain_out_of_memory, release_freed_memory
from tensornli.runs.seed_group import (
    MOST_EPOCHS_AT_ONCE,
    SEED_AXIS,
    SeedGroup,
    SeedToTrain,
    StudyData,
    bytes_per_seed,
    put_on_mesh,
)
from tensornli.settings.config import Config

_SECONDS_BETWEEN_REPORTS = 1.0  # The host shows progress and answers a signal about this often.
_SECONDS_BETWEEN_SAVES = 5.0
_MORE_SECONDS_PER_SEED = 0.1  # A save costs some milliseconds a seed, so a large group is saved less often.
_MOST_GROWTH = 4  # Of the number of epochs in one call to the device, from one call to the next.
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} epochs [{elapsed}, {remaining} left{postfix}]"

Save = Callable[[SeedToTrain, Checkpoint], None]


@dataclass(frozen=True)
class Study:
    """A trainer with its data, ready for any number of seeds."""

    trainer: Trainer
    data: StudyData

    @property
    def config(self) -> Config:
        """The settings that all seeds share."""
        return self.trainer.classifier.config

    def vmap_width(self, seeds: int) -> int:
        """Chooses how many of so many seeds one device takes at once, in the same way on every host."""
        measure = partial(bytes_per_seed, self.trainer, self.data)
        width = choose_vmap_width(self.config.vmap_width, seeds, jax.device_count(), measure)
        return hosts.maximum(width)

    def seed_groups(self, seeds: Sequence[SeedToTrain | None], width: int) -> Iterator[SeedGroup]:
        """Puts the seeds on the devices, one group at a time.

        A seed keeps its neighbours and its place in the `vmap`, so that it rounds alike after a resume.

        Args:
            seeds: With `None` in place of those that are already done.
            width: How many each device takes.
        """
        vmaps = [_padded(seeds[first : first + width], width) for first in range(0, len(seeds), width)]
        unfinished = [each for each in vmaps if any(each)]
        if not unfinished:
            return
        # A program over several hosts needs devices on all of them. Seeds that are done count too,
        # because a program for one device may round differently from one for several.
        devices = jax.devices() if jax.process_count() > 1 else jax.devices()[: len(vmaps)]
        mesh = Mesh(np.array(devices), (SEED_AXIS,))
        data = put_on_mesh(self.data, mesh)
        for first in range(0, len(unfinished), mesh.size):
            together = [seed for each in unfinished[first : first + mesh.size] for seed in each]
            yield SeedGroup(self.trainer, mesh, data, _padded(together, mesh.size * width))

    def run(self, seeds: Sequence[SeedToTrain | None], save: Save, progress: bool) -> None:
        """Trains each seed until it stops early, diverges or reaches `max_epochs`.

        Args:
            seeds: With `None` in place of those that are already done.
            save: Stores a checkpoint. It is called from time to time, at a seed's end, and before the
                program stops for Ctrl-C or SIGTERM; but only in the first process.
            progress: Whether to show a progress bar.
        """
        bar = tqdm(
            desc=f"{self.config.model}, {plural(len(seeds), 'seed')}",
            total=len(seeds) * self.config.max_epochs,
            initial=sum(self._epochs_done(seed) for seed in seeds),
            bar_format=_BAR,
            mininterval=1,
            smoothing=0.1,
            disable=not (progress and any(seeds) and hosts.is_first()),
        )
        with bar, explain_out_of_memory():
            epochs_at_once = 1
            for group in self.seed_groups(seeds, self.vmap_width(len(seeds))):
                with holding_signals() as request:
                    epochs_at_once = self._train_group(group, epochs_at_once, save, request, bar)
                if signal := hosts.maximum(request.signal):
                    stop(signal)
        release_freed_memory()

    def _train_group(
        self, group: SeedGroup, epochs_at_once: int, save: Save, request: StopRequest, bar: tqdm
    ) -> int:
        """Trains a group until all its seeds have stopped, and gives the `epochs_at_once` that it came to."""
        seconds_between_saves = _SECONDS_BETWEEN_SAVES + _MORE_SECONDS_PER_SEED * len(group.running)
        saved_at = time.monotonic()
        while group.running.any():
            started, left = time.monotonic(), self._epochs_left(group)
            to_next_kept = self._epochs_until_kept(group)
            group.advance(min(epochs_at_once, to_next_kept))
            is_kept = to_next_kept <= epochs_at_once
            now = time.monotonic()
            bar.set_postfix_str(f"valid {group.valid_accuracy:.1%}", refresh=False)
            bar.update(left - self._epochs_left(group))
            # Clocks and signals differ from host to host, and all must take the same way.
            epochs_at_once, save_is_due, signal = hosts.maxima(
                _epochs_until_next_report(epochs_at_once, now - started),
                now - saved_at > seconds_between_saves,
                request.signal,
            )
            if save_is_due or is_kept or signal or not group.running.any():
                _save_group(group, save)
                saved_at = time.monotonic()
            if signal:
                stop(signal)
        return epochs_at_once

    def _epochs_until_kept(self, group: SeedGroup) -> int:
        """Counts the epochs until some seed ends one whose weights are to be stored, if that is soon."""
        kept = self.config.kept_epochs()
        ahead = range(1, MOST_EPOCHS_AT_ONCE + 1)
        done = set(group.epochs[group.running].tolist())
        return next((n for n in ahead if any(each + n in kept for each in done)), MOST_EPOCHS_AT_ONCE + 1)

    def _epochs_done(self, seed: SeedToTrain | None) -> int:
        """Counts a seed's epochs for the progress bar, on which a finished seed has had them all."""
        if seed is None:
            return self.config.max_epochs
        return len(seed.checkpoint.history) if seed.checkpoint else 0

    def _epochs_left(self, group: SeedGroup) -> int:
        return int(group.running.sum()) * self.config.max_epochs - int(group.epochs[group.running].sum())


def _save_group(group: SeedGroup, save: Save) -> None:
    with hosts.failing_together():
        for seed, checkpoint in group.checkpoints():  # Every host must take part in fetching them.
            if hosts.is_first():
                save(seed, checkpoint)


def _epochs_until_next_report(last_epochs: int, last_seconds: float) -> int:
    fitting = math.ceil(last_epochs * _SECONDS_BETWEEN_REPORTS / max(last_seconds, 1e-3))
    return min(fitting, _MOST_GROWTH * last_epochs, MOST_EPOCHS_AT_ONCE)


def _padded(seeds: Sequence[SeedToTrain | None], length: int) -> list[SeedToTrain | None]:
    return [*seeds, *[None] * (length - len(seeds))]
