"""What a study costs: each further seed, the host's own share of a seed, and the first run.

python launch/benchmarks/study.py --data_dir=DIR [--baseline=CHECKOUT]
"""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from absl import app, flags
from measure import BASELINE, DATA_DIR, ROUNDS, pinned, run, table

PARTS = flags.DEFINE_list("parts", ["further_seed", "host", "first_run"], "What to measure.")

_FURTHER_SEEDS = 4
_WIDTHS = (1, 100)


def versions() -> Iterator[tuple[str, dict[str, str]]]:
    """The name of each version to time, and the environment in which Python imports it."""
    for name, folder in (("This code", Path(__file__).parents[2]), ("Baseline", BASELINE.value)):
        if folder:
            yield name, {"PYTHONPATH": str(Path(folder).resolve()), "PYTHONSAFEPATH": "1"}


def further_seed(scratch: Path) -> None:
    """Whole commands on one core, with compilation cached. The difference is that of five seeds and one."""
    files = [f"--{part}={DATA_DIR.value}/quantifiers/f1_{part}.txt" for part in ("train", "test")]
    command = [*pinned(1), "-m", "tensornli", "train", *files, f"--out={scratch / 'run'}"]
    command += ["--overwrite", "--quiet", "--json"]
    cache = {"XDG_CACHE_HOME": str(scratch / "cache")}
    cold = {name: run([*command, "--seeds=1"], **own, **cache)[0] for name, own in versions()}
    seconds: dict[str, list[float]] = {name: [] for name in cold}
    accuracies: dict[str, list[float]] = {name: [] for name in cold}
    for number in range(ROUNDS.value):
        first = f"--first_seed={number * (1 + _FURTHER_SEEDS)}"
        for name, own in versions():
            one, more = (
                run([*command, first, f"--seeds={n}"], **own, **cache) for n in (1, 1 + _FURTHER_SEEDS)
            )
            seconds[name].append((more[0] - one[0]) / _FURTHER_SEEDS)
            accuracies[name] += json.loads(more[2])["accuracy"]["per_seed"]
    table(
        ["tRNTN on f1", "One seed, empty cache, s", "Each further seed, s", "Mean test accuracy", "Lowest"],
        [
            (
                name,
                f"{cold[name]:.1f}",
                f"{median(seconds[name]):.2f}",
                f"{sum(x) / len(x):.2%}",
                f"{min(x):.2%}",
            )
            for name, x in accuracies.items()
        ],
    )


def host(scratch: Path) -> None:
    """A study of 1,000 seeds on one core, less the time inside device programs."""
    script = Path(__file__).with_name("host_time.py")
    rows = []
    for width in _WIDTHS:
        _, megabytes, output = run([*pinned(1), script, str(DATA_DIR.value), scratch / "run", str(width)])
        rows.append((width, f"{float(output):.1f}", f"{megabytes:,.0f}"))
    table(["vmap_width", "The host's time for a seed, ms", "Peak MB"], rows)


def first_run(scratch: Path) -> None:
    """Bare `reproduce` on every core, from an empty cache."""
    outcomes: dict[str, list[tuple[float, float, str]]] = {name: [] for name, _ in versions()}
    for number in range(ROUNDS.value):
        for name, own in versions():
            folder = scratch / f"{name} {number}"
            command = [sys.executable, "-m", "tensornli", "reproduce", f"--out={folder}", "--quiet", "--json"]
            outcomes[name].append(run(command, **own, XDG_CACHE_HOME=str(folder / "cache")))
    rows = []
    for name, rounds in outcomes.items():
        seconds, megabytes, outputs = zip(*rounds, strict=True)
        count = len(json.loads(outputs[0])["rows"])
        rows.append((name, count, f"{median(seconds):.0f}", f"{max(megabytes):.0f}"))
    table(["tensornli reproduce", "Rows", "Seconds", "Peak MB"], rows)


def main(_: list[str]) -> None:
    parts = {part.__name__: part for part in (further_seed, host, first_run)}
    for name in PARTS.value:
        with tempfile.TemporaryDirectory() as scratch:
            parts[name](Path(scratch))


if __name__ == "__main__":
    app.run(main)
