"""Long jobs: they use every core, and after a kill they go on where they stopped.

A job is a run of calls to `map_all`, whose functions are pure. So which process makes a call does not matter,
and the same job makes the same calls in the same order. Its journal is just the list of their results.
"""

from __future__ import annotations

import contextlib
import gc
import hashlib
import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from tensornli.io.text import cache_folder

Item = TypeVar("Item")
Result = TypeVar("Result")

_SECONDS_ALONE = 2.0  # Other processes take over a second to start, so a short job does without them.
_SECONDS_TO_SEND = 0.0005  # A call that is quicker than this is not worth sending.
_SECONDS_BETWEEN_SAVES = 1.0
_ITEMS_PER_PARCEL = 16
_GC_THRESHOLDS = (3_000_000, 100)  # At Python's own, a fifth of the time goes on searching the caches.

_JOB: ContextVar[_Job | None] = ContextVar("job", default=None)


@contextlib.contextmanager
def job(*identity: object) -> Iterator[None]:
    """Makes one job of the calls to `map_all` in a block. `identity` is all that decides their results."""
    current = _Job(_Journal(identity))
    token, threshold = _JOB.set(current), gc.get_threshold()
    gc.set_threshold(*_GC_THRESHOLDS)
    try:
        yield
        current.journal.remove()
    finally:
        _JOB.reset(token)
        if not gc.get_freeze_count():  # This makes every object old, without the search that would be due.
            gc.freeze()
            gc.unfreeze()
        gc.set_threshold(*threshold)
        for worker in current.workers:
            worker.shutdown(kill_workers=True)


def map_all(
    function: Callable[[Item], Result], items: Sequence[Item], numbers: Sequence[int] | None = None
) -> Iterator[Result]:
    """Yields a function's results in order, which must all be taken. Outside a `job`, it is `map`.

    Items with the same one of `numbers` go to the same process, which may still have them in its caches.
    """
    current = _JOB.get()
    return current.map(function, items, numbers or range(len(items))) if current else map(function, items)


class _Job:
    def __init__(self, journal: _Journal) -> None:
        self.journal, self.workers = journal, list[Any]()
        self.calls, self.seconds = 0, 0.0  # Of this process.

    def map(
        self, function: Callable[[Any], Result], items: Sequence[Any], numbers: Sequence[int]
    ) -> Iterator[Result]:
        for at, item in enumerate(items):
            if self.journal.earlier:
                yield self.journal.recall()
            elif at + 1 < len(items) and self._has_workers(len(items)):
                yield from map(self.journal.add, self._share(function, items[at:], numbers[at:]))
                return
            else:
                started, result = time.monotonic(), function(item)
                self.calls, self.seconds = self.calls + 1, self.seconds + time.monotonic() - started
                yield self.journal.add(result)

    def _has_workers(self, items: int) -> bool:
        is_slow = self.seconds > max(_SECONDS_ALONE, self.calls * _SECONDS_TO_SEND)
        if is_slow and not self.workers and (count := min(_cores(), items)) > 1:
            from joblib.externals.loky import ProcessPoolExecutor  # Unlike Python's, it needs no main guard.

            options = {"max_workers": 1, "initializer": _serve, "initargs": (os.getpid(),)}
            self.workers = [ProcessPoolExecutor(**options) for _ in range(count)]
        return bool(self.workers)

    def _share(
        self, function: Callable[[Any], Result], items: Sequence[Any], numbers: Sequence[int]
    ) -> Iterator[Result]:
        def results_of(lane: int) -> Iterator[Result]:
            own = [item for item, its in zip(items, lanes, strict=True) if its == lane]
            parcels = (own[at : at + _ITEMS_PER_PARCEL] for at in range(0, len(own), _ITEMS_PER_PARCEL))
            futures = [self.workers[lane].submit(_map_parcel, function, each) for each in parcels]
            return (result for future in futures for result in future.result())

        lanes = [number % len(self.workers) for number in numbers]
        results = {lane: results_of(lane) for lane in set(lanes)}
        return (next(results[lane]) for lane in lanes)


def _map_parcel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return list(map(function, items))


@cache
def _cores() -> int:
    import joblib

    return 1 if multiprocessing.current_process().daemon else int(joblib.cpu_count())


def _serve(parent: int) -> None:
    """A worker leaves Ctrl-C to its parent, and ends if that is killed."""

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    from joblib.externals.loky import process_executor

    process_executor._MEMORY_LEAK_CHECK_DELAY = math.inf  # It would take the oracle's caches for a leak.
    gc.set_threshold(*_GC_THRESHOLDS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


class _Journal:
    """A job's results so far, in the user's cache. A job that cannot write there only cannot resume."""

    def __init__(self, identity: object) -> None:
        self.path: Path | None = None
        self.earlier: deque[Any] = deque()  # What an interrupted run found, and this one has not yet used.
        self._unsaved: list[Any] = []
        self._saved, self._saved_at = 0, time.monotonic()
        with contextlib.suppress(OSError, RuntimeError):
            self.path = (
                cache_folder("unfinished") / hashlib.sha256(ascii(identity).encode() + _code()).hexdigest()
            )
            self._load(self.path)

    def recall(self) -> Any:
        return self.earlier.popleft()

    def add(self, result: Result) -> Result:
        self._unsaved.append(result)
        if self.path and time.monotonic() > self._saved_at + _SECONDS_BETWEEN_SAVES:
            with contextlib.suppress(OSError), self.path.open("ab", buffering=0) as file:
                file.write(pickle.dumps((self._saved, self._unsaved)))
            self._saved += len(self._unsaved)
            self._unsaved, self._saved_at = [], time.monotonic()
        return result

    def remove(self) -> None:
        if self.path:
            with contextlib.suppress(OSError):
                self.path.unlink()

    def _load(self, path: Path) -> None:
        """Each entry says where it begins, since two equal jobs may write at once. The last may be torn."""
        results: list[Any] = []
        with path.open("r+b") as file:
            end = 0
            with contextlib.suppress(Exception):  # A damaged pickle may raise anything.
                while (entry := pickle.load(file))[0] <= len(results):
                    results += entry[1][len(results) - entry[0] :]
                    end = file.tell()
            file.truncate(end)
        self.earlier, self._saved = deque(results), len(results)


@cache
def _code() -> bytes:
    """Tells this version of the package from others, which may give other results."""
    files = sorted(
        x for x in Path(__file__).parents[1].rglob("*.*") if x.suffix in (".py", ".lark", ".lexicon")
    )
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).digest()
