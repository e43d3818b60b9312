"""Handing freed memory back to the operating system."""

import ctypes
import platform


def release_freed_memory() -> None:
    """Asks glibc to give back what has been freed. With another C library, this does nothing.

    Compiling a training program takes about 300 MB for a few seconds. glibc would keep that for the
    compiler's threads, so an experiment would grow with each model that it trains.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
