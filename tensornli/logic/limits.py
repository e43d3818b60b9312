"""The oracle's time limit for one pair, and running z3 so that the limit, Ctrl-C and threads all work."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from typing import TYPE_CHECKING, TypeVar

from tensornli.base.interrupts import holding_signals, stop

if TYPE_CHECKING:
    from z3 import Context, Solver

T = TypeVar("T")

SECONDS = 7  # With start-up, a command then answers within 10.

_DEADLINE: ContextVar[float | None] = ContextVar("deadline", default=None)
_OF_THIS_THREAD = threading.local()


class TooHard(Exception):
    """A question is beyond a limit. The oracle then says that it cannot decide."""


class OutOfTime(TooHard):
    """The time for a pair is up. Unlike the other limits, that says nothing about the next attempt."""


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Gives a block `SECONDS`, or what is left of the limit of a block around it."""
    token = _DEADLINE.set(_DEADLINE.get() or time.monotonic() + SECONDS)
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_time() -> float:
    """Gives the seconds that are left, and raises `OutOfTime` if there are none."""
    deadline = _DEADLINE.get()
    left = SECONDS if deadline is None else deadline - time.monotonic()
    if left <= 0:
        raise OutOfTime(f"there is no answer within {SECONDS} seconds")
    return left


def z3_context() -> Context:
    """Gives this thread's z3 context. Two threads in one context crash the process."""
    import z3  # The built-in tasks never wait for it to load.

    if not hasattr(_OF_THIS_THREAD, "context"):
        _OF_THIS_THREAD.context = z3.Context()
    return _OF_THIS_THREAD.context


def check(solver: Solver, *assumptions: object) -> str:
    """Gives a solver's `sat`, `unsat` or `unknown`, within the time that is left."""
    solver.set(timeout=int(1000 * check_time()) + 1, ctrl_c=False)  # z3 would take Ctrl-C for `unknown`.
    answer = str(solver.check(*assumptions))
    if answer == "unknown":
        check_time()
    return answer


def interruptibly(work: Callable[[], T], context: Context, is_quick: bool = False) -> T:
    """Does some work with z3, whose bindings would lose a `KeyboardInterrupt` that is raised inside them.

    Ctrl-C waits for quick work to end. Other work runs in a thread of its own, where it can be stopped.
    """
    if is_quick:
        with holding_signals() as request:
            try:
                return work()
            finally:
                if request.signal:
                    stop(request.signal)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(copy_context().run, work)
        try:
            return result.result()
        finally:
            while not result.done():
                context.interrupt()
                vars(_OF_THIS_THREAD).pop("context", None)  # An interrupted context may stay cancelled.
                wait([result], timeout=0.02)
