"""The oracle's time limit for one pair, and running z3 so that the limit, Ctrl-C and threads all work."""

from __future__ import annotations

import contextlib
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from tensornli.io.interrupts import holding_signals, stop

if TYPE_CHECKING:
    from z3 import Context, Solver

T = TypeVar("T")

SECONDS = 6  # With start-up, a command then answers within 10.

# A list of one, so that a wait for z3 can postpone the deadline of every block that shares it.
_DEADLINE: ContextVar[list[float] | None] = ContextVar("deadline", default=None)
_TURN = threading.Lock()  # Held by the thread that is using z3.


class TooHard(Exception):
    """A question is beyond a limit. The oracle then says that it cannot decide."""


@contextlib.contextmanager
def time_limit() -> Iterator[None]:
    """Allows a block `SECONDS`, or what is left of the limit of a block around it."""
    token = _DEADLINE.set(_DEADLINE.get() or [time.monotonic() + SECONDS])
    try:
        yield
    finally:
        _DEADLINE.reset(token)


def check_time() -> float:
    """Returns the seconds that are left, and raises `TooHard` if there are none."""
    deadline = _DEADLINE.get()
    left = SECONDS if deadline is None else deadline[0] - time.monotonic()
    if left <= 0:
        raise TooHard(f"there is no answer within {SECONDS} seconds")
    return left


def check(solver: Solver, *assumptions: object) -> str:
    """Returns a solver's `sat`, `unsat` or `unknown`, within the time that is left."""
    solver.set(timeout=int(1000 * check_time()) + 1, ctrl_c=False)  # z3 would take Ctrl-C for `unknown`.
    answer = str(solver.check(*assumptions))
    if answer == "unknown":
        check_time()
    return answer


def with_z3(work: Callable[[Context], T], is_quick: bool = False, afresh: bool = False) -> T:
    """Does some work with z3, which must return none of z3's objects.

    Threads take turns, since z3 crashes if one so much as frees a term while another works. Its bindings
    would lose a `KeyboardInterrupt`, so Ctrl-C waits for quick work to end. Other work runs in a thread of
    its own, where it can be stopped. Work that starts `afresh` has a context that nothing has used.
    """
    asked = time.monotonic()
    with _TURN:
        if deadline := _DEADLINE.get():  # The wait is no part of this pair's time.
            deadline[0] += time.monotonic() - asked
        if afresh:
            _context.cache_clear()
        try:
            return _holding_ctrl_c(work) if is_quick else _in_a_thread(work)
        except BaseException as error:
            traceback.clear_frames(error.__traceback__)  # They hold z3's objects.
            raise


def _holding_ctrl_c(work: Callable[[Context], T]) -> T:
    with holding_signals() as request:
        try:
            return work(_context())
        finally:
            if request.signal:
                stop(request.signal)


def _in_a_thread(work: Callable[[Context], T]) -> T:
    context = _holding_ctrl_c(lambda context: context)  # Making it may load z3, which Ctrl-C must wait for.
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(copy_context().run, work, context)
        try:
            return result.result()
        finally:
            while not result.done():
                context.interrupt()
                _context.cache_clear()  # An interrupted context may stay cancelled.
                wait([result], timeout=0.02)


@cache
def _context() -> Context:
    import z3  # The built-in tasks never wait for it to load.

    return z3.Context()
