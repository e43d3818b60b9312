"""Ctrl-C and SIGTERM: never lost, and held back where there is work to save first."""

import _thread
import contextlib
import signal
import sys
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

_RETRY_SECONDS = 0.05


@contextlib.contextmanager
def never_losing_ctrl_c() -> Iterator[None]:
    """Sends Ctrl-C again if it came where Python ignores exceptions, as in JAX's garbage collection hook."""
    earlier = sys.unraisablehook

    def hook(ignored: Any) -> None:
        if ignored.exc_type is KeyboardInterrupt:
            threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
        else:
            earlier(ignored)

    sys.unraisablehook = hook
    try:
        yield
    finally:
        sys.unraisablehook = earlier


@dataclass
class StopRequest:
    """The number of the signal that asked the program to stop, or 0."""

    signal: int = 0


@contextlib.contextmanager
def holding_signals() -> Iterator[StopRequest]:
    """Notes the first Ctrl-C or SIGTERM, so that the caller can save and then `stop`. A second acts at once.

    A signal that is ignored, or that has a handler of the user's own, is left as it is.
    """
    request = StopRequest()

    def note(number: int, frame: object) -> None:
        if request.signal:
            stop(number)
        request.signal = number

    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    on_main_thread = threading.current_thread() is threading.main_thread()
    with contextlib.ExitStack() as restore:
        for number, handler in usual.items():
            if on_main_thread and signal.getsignal(number) == handler:
                restore.callback(signal.signal, number, signal.signal(number, note))
        yield request


def stop(number: int) -> NoReturn:
    """Ends the program in the way that is usual for this signal."""
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)
