"""One study over several hosts, joined by `jax.distributed`.

Seeds share nothing, so no collective is needed. Each host trains its own groups on its own
devices. Checkpoints travel through the coordinator's key-value store, and only the first process
touches the run folder, so the hosts need no common file system.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import jax
from flax import serialization

from tensornli.errors import InputError

Message = dict[str, Any]

_PATIENCE_MS = (
    7 * 24 * 3600 * 1000
)  # A dead host is noticed by the coordinator's heartbeat, long before this.
_STUDIES = itertools.count()


def connect(
    coordinator: str | None = None, processes: int | None = None, process_id: int | None = None
) -> None:
    """Joins the other processes. With no arguments, JAX finds them itself, on a TPU VM or under Slurm."""
    options: dict[str, Any] = {}
    if (coordinator, processes, process_id) != (None, None, None):
        if not coordinator or processes is None or process_id is None:
            raise InputError("--coordinator, --num_processes and --process_id go together")
        host, _, port = coordinator.rpartition(":")
        if not (host and port.isdecimal() and 0 < int(port) < 2**16):
            raise InputError(f"--coordinator must be HOST:PORT, not {coordinator!r}")
        if not 0 <= process_id < processes:
            raise InputError(
                f"--process_id must be at least 0 and less than --num_processes, not {process_id}"
            )
        options = {"coordinator_bind_address": coordinator, "cluster_detection_method": "deactivate"}
    jax.config.update("jax_cpu_collectives_implementation", None)  # It would open a port that nothing uses.
    try:
        jax.distributed.initialize(coordinator, processes, process_id, **options)
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot join the other processes: {str(error).splitlines()[0]}") from None


class Post:
    """Messages between the processes of one study, in order. Every process makes one, at the same point."""

    def __init__(self) -> None:
        self.me, self.others = (
            jax.process_index(),
            [n for n in range(jax.process_count()) if n != jax.process_index()],
        )
        self._study = next(_STUDIES)
        self._counts: dict[tuple[int, int], int] = {}
        self._talking = set(self.others)

    def send(self, to: int, message: Message) -> None:
        _client().key_value_set_bytes(self._key(self.me, to), serialization.msgpack_serialize(message))
        self._counts[self.me, to] += 1

    def receive(self, sender: int, wait: bool = True) -> Message | None:
        """The next message from `sender`, or `None` if there is none yet and `wait` is off."""
        key = self._key(sender, self.me)
        try:
            content = (
                _client().blocking_key_value_get_bytes(key, _PATIENCE_MS)
                if wait
                else _client().key_value_try_get_bytes(key)
            )
        except jax.errors.JaxRuntimeError as error:
            if "NOT_FOUND" not in str(error):
                raise
            return None
        _client().key_value_delete(key)
        self._counts[sender, self.me] += 1
        return dict(serialization.msgpack_restore(content))

    def collect(self, wait: bool) -> Iterator[Message]:
        """What the others have sent so far or, with `wait`, up to the empty message that ends each."""
        for sender in sorted(self._talking):
            while message := self.receive(sender, wait):
                yield message
            if message is not None:
                self._talking.remove(sender)

    def _key(self, sender: int, to: int) -> str:
        return f"tensornli/{self._study}/{sender}/{to}/{self._counts.setdefault((sender, to), 0)}"


def _client() -> Any:
    from jax._src import distributed  # The store has no public handle; Orbax reaches it in this way too.

    return distributed.global_state.client
