"""What the benchmarks share: pinned child processes, their peak memory, and Markdown tables."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

from absl import flags

DATA_DIR = flags.DEFINE_string(
    "data_dir", os.environ.get("TENSORNLI_DATA", "data"), "The folder of published data sets."
)
ROUNDS = flags.DEFINE_integer(
    "rounds", 3, "Timings of each thing. Rivals take turns, and medians are reported.", 1
)
BASELINE = flags.DEFINE_string(
    "baseline", None, "A checkout of an earlier version, to time in turn with this."
)


def pinned(cores: int) -> list[str]:
    """The start of a command that runs Python on the first `cores` cores (Linux)."""
    return ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])), sys.executable]


def run(command: Sequence[str | Path], **environment: str) -> tuple[float, float, str]:
    """A command's seconds, peak megabytes and output."""
    started = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
    output = child.stdout.read() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
