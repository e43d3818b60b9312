"""One study over several hosts, joined by `jax.distributed`.

Every process runs the same program on one mesh of all the devices. Only the first touches the run
folder, so the hosts need no common file system. With one process, nothing here sends anything.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np
from flax import serialization
from jax.experimental import multihost_utils
from jaxtyping import PyTree

from tensornli.errors import InputError
from tensornli.runs.devices import configure_jax, disable_preemption_service

# At exit the others wait for the first process, which scores and reports alone. JAX would abort it
# after 300 seconds. A process that has died is noticed sooner, by its heartbeat.
_SHUTDOWN_SECONDS = 7 * 24 * 3600


def connect(
    coordinator: str | None = None,
    processes: int | None = None,
    process_id: int | None = None,
    bind_address: str | None = None,
) -> None:
    """Joins the other processes, so that later studies share their seeds among all of them.

    Call it in every process, before JAX computes anything. With no arguments, JAX finds the others
    itself, on a TPU VM or under Slurm.

    Args:
        coordinator: The `HOST:PORT` at which the others reach the first process.
        processes: How many there are.
        process_id: This one's number, from 0.
        bind_address: The `HOST:PORT` on which the first process listens, if that is not `coordinator`.

    Raises:
        InputError: If an address or number is malformed, or the others cannot be reached.
    """
    named = (coordinator, processes, process_id) != (None, None, None)
    if named:
        if not coordinator or processes is None or process_id is None:
            raise InputError("--coordinator, --num_processes and --process_id go together")
        _check_address("--coordinator", coordinator)
        if not 0 <= process_id < processes:
            raise InputError(
                f"--process_id must be at least 0 and less than --num_processes, not {process_id}"
            )
    if bind_address is not None:
        _check_address("--bind_address", bind_address)
    configure_jax()
    disable_preemption_service()
    try:
        jax.distributed.initialize(
            coordinator,
            processes,
            process_id,
            cluster_detection_method="deactivate" if named else None,
            coordinator_bind_address=bind_address or coordinator,
            shutdown_timeout_seconds=_SHUTDOWN_SECONDS,
        )
    except (ValueError, RuntimeError) as error:
        raise InputError(f"cannot join the other processes: {str(error).splitlines()[0]}") from None


def is_first() -> bool:
    """Whether this is the process that holds the folders and returns the results."""
    return jax.process_index() == 0


def gather(tree: PyTree) -> PyTree:
    """Collects arrays that are sharded over all hosts into NumPy arrays, in every process."""
    if jax.process_count() == 1:
        return jax.device_get(tree)
    return multihost_utils.process_allgather(jax.block_until_ready(tree), tiled=True)


def maximum(number: int) -> int:
    """The largest value that any process has for this number."""
    return maxima(number)[0]


def maxima(*numbers: int) -> list[int]:
    """The `maximum` of each of several numbers, in one exchange."""
    return list(multihost_utils.process_allgather(np.array(numbers, np.int32)).max(axis=0).tolist())


def broadcast(message: Any, source: int = 0) -> Any:
    """Sends one process's message to all. It may hold dicts, lists, numbers, strings and bytes."""
    if jax.process_count() == 1:
        return message
    sends = jax.process_index() == source
    content = np.frombuffer(serialization.msgpack_serialize(message) if sends else b"", np.uint8)
    size = maximum(len(content))
    found = multihost_utils.broadcast_one_to_all(content if sends else np.zeros(size, np.uint8), sends)
    return serialization.msgpack_restore(found.astype(np.uint8).tobytes())


@contextlib.contextmanager
def failing_together() -> Iterator[None]:
    """Raises one process's `InputError` in all of them, so that none is left waiting for it."""
    try:
        yield
    except InputError as error:
        _share_failure(str(error))
        raise
    if message := _share_failure(""):
        raise InputError(message)


def _share_failure(message: str) -> str:
    """The message of a process that has failed, or an empty one if none has."""
    source = maximum(jax.process_index() if message else -1)
    return str(broadcast(message, source)) if source >= 0 else ""


def _check_address(flag: str, address: str) -> None:
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) < 2**16):
        raise InputError(f"{flag} must be HOST:PORT, not {address!r}")
