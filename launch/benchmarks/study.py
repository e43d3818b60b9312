"""What a study costs: each further seed, the host's own share of a seed, and the first run.

python launch/benchmarks/study.py --data_dir=DIR [--baseline=CHECKOUT]
"""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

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
    """Whole commands on one core. The time of a further seed comes from those of five seeds and of one."""
    files = [f"--{part}={DATA_DIR.value}/quantifiers/f1_{part}.txt" for part in ("train", "test")]
    command = [*pinned(1), "-m", "tensornli", "train", *files, f"--out={scratch / 'run'}"]
    command += ["--overwrite", "--quiet", "--json"]
    seconds: dict[str, list[tuple[float, float]]] = {name: [] for name, _ in versions()}
    accuracies: dict[str, list[float]] = {name: [] for name in seconds}
    compiled = {}
    for number in range(ROUNDS.value):
        first = f"--first_seed={number * (1 + _FURTHER_SEEDS)}"
        for name, own in versions():
            cache = scratch / f"{name} {number}"
            own["XDG_CACHE_HOME"] = str(cache)
            cold, one, more = (
                run([*command, first, f"--seeds={n}"], **own) for n in (1, 1, 1 + _FURTHER_SEEDS)
            )
            seconds[name].append((cold[0], (more[0] - one[0]) / _FURTHER_SEEDS))
            accuracies[name] += json.loads(more[2])["accuracy"]["per_seed"]
            if not number:
                before = set(cache.rglob("*-cache"))
                run([*command, "--seeds=1", "--max_epochs=7", "--patience=2"], **own)
                compiled[name] = len(set(cache.rglob("*-cache")) - before)
    header = [
        "tRNTN on f1",
        "One seed, empty cache, s",
        "Each further seed, s",
        "New programs for other epochs",
    ]
    rows = []
    for name, each in accuracies.items():
        first_seed, further = map(median, zip(*seconds[name], strict=True))
        rows.append(
            (
                name,
                f"{first_seed:.1f}",
                f"{further:.2f}",
                compiled[name],
                f"{fmean(each):.2%}",
                f"{min(each):.2%}",
            )
        )
    table([*header, "Mean test accuracy", "Lowest"], rows)


def host(scratch: Path) -> None:
    """A study of 1,000 seeds on one core, less the time inside device programs."""
    script = Path(__file__).with_name("host_time.py")
    rows = []
    for width in _WIDTHS:
        _, megabytes, output = run([*pinned(1), script, DATA_DIR.value, scratch / "run", str(width)])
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
