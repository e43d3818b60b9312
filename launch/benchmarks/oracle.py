"""The oracle's speed on English beside an earlier version's, and how many of its labels get a proof in steps.

python launch/benchmarks/oracle.py --data_dir=DIR [--baseline=CHECKOUT]
"""

from __future__ import annotations

import statistics
import tempfile
import time
from pathlib import Path

from absl import app, flags
from measure import BASELINE, DATA_DIR, ROUNDS, pinned, run, table

import tensornli

PARTS = flags.DEFINE_list("parts", ["speed", "proofs"], "What to measure.")


def speed(english: Path) -> None:
    """Whole commands, each in a new process."""
    export = ["probe", "--export={}/probe.jsonl", "--max_pairs=2200"]
    commands = {
        "probe --export, 2,200 pairs of all laws": [*export, "--probe=all"],
        "probe --export, 2,200 pairs of one": export,
        "audit monotonicity_hard": ["audit", str(english / "monotonicity_hard.tsv")],
    }
    here = str(Path(__file__).parents[2])
    versions = {"One core": (here, 1), "Two cores": (here, 2)}
    versions |= {"Baseline, one core": (BASELINE.value, 1)} if BASELINE.value else {}
    rows = []
    for name, arguments in commands.items():
        times: dict[str, list[float]] = {version: [] for version in versions}
        for _ in range(ROUNDS.value):
            for version, (checkout, cores) in versions.items():
                with tempfile.TemporaryDirectory() as folder:
                    given = [each.replace("{}", folder) for each in arguments]
                    times[version].append(
                        run([*pinned(cores), "-P", "-m", "tensornli", *given], PYTHONPATH=checkout)[0]
                    )
        medians = list(map(statistics.median, times.values()))
        share = [f"{medians[0] / medians[-1]:.2f}"] if BASELINE.value else []
        rows.append([name, *(f"{each:.1f}" for each in medians), *share])
    table(["Seconds", *versions, *(["Share of the baseline's time"] if BASELINE.value else [])], rows)


def proofs(english: Path) -> None:
    """Each set under its best fit."""
    rows = []
    for name in ("proofwriter_dev.json", "prontoqa_dev.json"):
        data, started = tensornli.read_pairs(english / name), time.perf_counter()
        conventions = tensornli.Conventions(**tensornli.audit(data)["best_fit"]["conventions"])
        seconds, oracle = time.perf_counter() - started, tensornli.Oracle(conventions=conventions)
        texts = ([" ".join(side.words) for side in each.sentences] for each in data)
        results = [tensornli.relate(premises, hypothesis, oracle) for premises, hypothesis in texts]
        steps = [
            len(each["steps"] or ()) for each in results if each["label"] in ("entailment", "contradiction")
        ]
        rows.append([name, f"{seconds:.0f}", len(steps), sum(map(bool, steps)), max(steps)])
    table(["Set", "Seconds to audit", "Entailments and contradictions", "With steps", "Most steps"], rows)


def main(_: list[str]) -> None:
    for part in PARTS.value:
        {"speed": speed, "proofs": proofs}[part](Path(DATA_DIR.value) / "english")


if __name__ == "__main__":
    app.run(main)
