"""Training many seeds: groups of them under vmap, each group on a device of its own."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import Any

import jax
import numpy as np
from tqdm.auto import tqdm

from tensornli.data.batches import EncodedPairs
from tensornli.training.checkpoint import Checkpoint
from tensornli.training.trainer import State, Trainer, score, stack, unstack

_SECONDS_BETWEEN_SAVES = 1.0
_ACCELERATOR_WIDTH = 64
_BAR = "{desc}: {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} epochs [{elapsed}, {remaining} left{postfix}]"


class Study:
    """Takes checkpoints to their end, and hands each to `save` as it goes.

    `watched` names the sets that are scored after every epoch. Only `valid` steers training.
    """

    def __init__(
        self,
        trainer: Trainer,
        train: EncodedPairs,
        watched: Mapping[str, EncodedPairs],
        save: Callable[[Checkpoint], None],
    ) -> None:
        self.trainer, self.train, self.save = trainer, train, save
        self.config = trainer.network.config
        self.width = train.width(trainer.batch_size)
        self.watched = {name: (data.labels, list(data.in_order())) for name, data in watched.items()}
        self._stop = threading.Event()
        self._bar_lock = threading.Lock()

    def begin(self, seed: int) -> Checkpoint:
        """A seed before its first epoch."""
        state = jax.device_get(self.trainer.start(np.uint32(seed)))
        return Checkpoint(seed, state, state.params)

    def run(self, checkpoints: Sequence[Checkpoint], progress: bool) -> None:
        """Trains in place. On an interrupt, every seed is saved at its last whole epoch."""
        devices = jax.local_devices()
        automatic = min(-(-len(checkpoints) // len(devices)), _ACCELERATOR_WIDTH)
        size = self.config.vmap_width or (1 if devices[0].platform == "cpu" else automatic)
        # Finished seeds keep their place in a group, so that a resumed run has the same vmap width.
        groups = [checkpoints[first : first + size] for first in range(0, len(checkpoints), size)]
        groups = [group for group in groups if _running(group)]
        if not groups:
            return
        idle: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for device in devices:
            idle.put(device)

        def work(group: Sequence[Checkpoint]) -> None:
            device = idle.get()
            try:
                with jax.default_device(device):
                    self._train_group(group, bar)
            finally:
                idle.put(device)

        bar = tqdm(
            desc=f"{self.config.model}, {len(checkpoints)} seed{'s' * (len(checkpoints) > 1)}",
            total=len(checkpoints) * self.config.max_epochs,
            initial=sum(map(self._epochs_settled, checkpoints)),
            bar_format=_BAR,
            mininterval=1,
            smoothing=0.05,
            disable=not progress,
        )
        with bar, ThreadPoolExecutor(len(devices)) as pool:
            try:
                done, _ = wait([pool.submit(work, group) for group in groups], return_when=FIRST_EXCEPTION)
                for future in done:
                    future.result()
            finally:
                self._stop.set()

    def _epochs_settled(self, checkpoint: Checkpoint) -> int:
        return len(checkpoint.history) if checkpoint.status == "running" else self.config.max_epochs

    def _train_group(self, group: Sequence[Checkpoint], bar: tqdm[Any]) -> None:
        unsaved: dict[int, Checkpoint] = {}
        saved_at = time.monotonic()
        while _running(group):
            started = time.monotonic()
            outcome = self._epoch(group)
            if outcome is None:
                break
            states, figures = outcome
            seconds = (time.monotonic() - started) / len(_running(group))
            for lane, checkpoint in enumerate(group):
                if checkpoint.status != "running":
                    continue
                before = self._epochs_settled(checkpoint)
                own = {name: float(values[lane]) for name, values in figures.items()}
                checkpoint.record(unstack(states, lane), own, self.config.max_epochs, self.config.patience)
                checkpoint.seconds += seconds
                unsaved[lane] = checkpoint
                with self._bar_lock:
                    bar.set_postfix_str(
                        f"seed {checkpoint.seed}: valid {own['valid_accuracy']:.1%}", refresh=False
                    )
                    bar.update(self._epochs_settled(checkpoint) - before)
            if time.monotonic() - saved_at > _SECONDS_BETWEEN_SAVES:
                while unsaved:
                    self.save(unsaved.popitem()[1])
                saved_at = time.monotonic()
        for checkpoint in unsaved.values():
            self.save(checkpoint)

    def _epoch(self, group: Sequence[Checkpoint]) -> tuple[State, dict[str, np.ndarray]] | None:
        """The group's states and figures after one more epoch, or `None` if told to stop."""
        seeds = [checkpoint.seed for checkpoint in group]
        epochs = [len(checkpoint.history) for checkpoint in group]
        states, cost = stack([checkpoint.state for checkpoint in group]), np.zeros(len(group))
        for batches, steps in self.trainer.stretches(self.train, self.width, seeds, epochs):
            if self._stop.is_set():
                return None
            states, part = self.trainer.advance(states, np.array(seeds, np.uint32), batches, steps)
            cost = cost + np.asarray(part)
        figures = {"train_loss": cost / len(self.train)}
        for name, (labels, watched) in self.watched.items():
            logits, costs = score(self.trainer.network, states.params, watched)
            with np.errstate(all="ignore"):  # A diverged seed is reported, not warned of.
                figures[f"{name}_loss"] = costs.mean(axis=1, dtype=np.float64)
            figures[f"{name}_accuracy"] = (logits.argmax(axis=2) == labels).mean(axis=1)
        return jax.device_get(states), figures


def _running(group: Sequence[Checkpoint]) -> list[Checkpoint]:
    return [checkpoint for checkpoint in group if checkpoint.status == "running"]
