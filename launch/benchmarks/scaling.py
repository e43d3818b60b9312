"""Whole commands: two cores against one, ten times the work, and start-up.

python launch/benchmarks/scaling.py --data_dir=DIR
"""

from __future__ import annotations

import json
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median

from absl import app, flags
from measure import DATA_DIR, ROUNDS, pinned, run, table

import tensornli

PARTS = flags.DEFINE_list("parts", ["startup", "cores", "oracle", "tenfold", "large"], "What to measure.")

_LABEL_ALL = """
import tensornli
sentences = [tree for data in tensornli.generate().values() for tree in data.sentences]
oracle = tensornli.Oracle()
assert sum(oracle.relation(x, y) is not None for x in sentences for y in sentences) == 640_000
"""


class Bench:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.data = scratch, Path(DATA_DIR.value)
        self.f1 = [f"--{part}={self.data}/quantifiers/f1_{part}.txt" for part in ("train", "test")]

    def command(self, *arguments: str, cores: int = 1, cache: str = "cache") -> tuple[float, float, str]:
        return run([*pinned(cores), "-m", "tensornli", *arguments], XDG_CACHE_HOME=str(self.scratch / cache))

    def train(self, *arguments: str, cores: int = 1, cache: str = "cache") -> tuple[float, float, dict]:
        fixed = ("train", f"--out={self.scratch / 'run'}", "--overwrite", "--quiet", "--json")
        seconds, megabytes, output = self.command(*fixed, *arguments, cores=cores, cache=cache)
        return seconds, megabytes, json.loads(output)

    def startup(self) -> None:
        if not (self.scratch / "run").exists():
            self.train(*self.f1, "--max_epochs=1")
        pair = ("all pets walk", "no pets not walk")
        commands = [("--help",), ("relate", *pair), ("inspect", f"{self.data}/quantifiers/f1_train.txt")]
        commands.append(("predict", f"--run={self.scratch / 'run'}", *pair))
        times = {each[0]: [self.command(*each)[0] for _ in range(ROUNDS.value + 1)] for each in commands}
        table(
            ["Command", "First time, s", "Later, s"],
            [(k, f"{v[0]:.2f}", f"{median(v[1:]):.2f}") for k, v in times.items()],
        )

    def cores(self) -> None:
        """Four seeds, by the seconds that training took, and by those of the whole command."""
        timings: dict[int, list[tuple[float, float]]] = {1: [], 2: []}
        for _ in range(ROUNDS.value):
            for cores, own in timings.items():
                seconds, _, result = self.train(*self.f1, "--seeds=4", cores=cores)
                own.append((sum(each["seconds"] for each in result["training"]) / cores, seconds))
        one, two = ([median(column) for column in zip(*own, strict=True)] for own in timings.values())
        rows = zip(("Training", "The whole command"), one, two, strict=True)
        table(
            ["Four tRNTN seeds", "One core, s", "Two cores, s", "Gain"],
            [(n, f"{x:.1f}", f"{y:.1f}", f"{x / y:.2f}") for n, x, y in rows],
        )

    def oracle(self) -> None:
        rows = [
            (f"audit f1_{part}.txt", self.command("audit", f"{self.data}/quantifiers/f1_{part}.txt"))
            for part in ("train", "test")
        ]
        rows.append(("Labelling all 640,000 pairs", run([*pinned(1), "-c", _LABEL_ALL])))
        table(["One core", "Seconds"], [(name, f"{outcome[0]:.1f}") for name, outcome in rows])

    def tenfold(self) -> None:
        def measure(pairs: int = 2000, words: int = 10, seeds: int = 1) -> tuple[float, float]:
            data = self.random_pairs(pairs, lambda _: words)
            arguments = (
                f"--train={data}",
                f"--test={data}",
                f"--seeds={seeds}",
                "--max_epochs=5",
                "--batch_size=128",
            )
            self.train(*arguments, "--seeds=1")  # With compilation out of the way, growth shows more plainly.
            return self.train(*arguments)[:2]

        base, rows = measure(), []
        for name, more in {"pairs": 20_000, "seeds": 10, "words": 100}.items():
            seconds, megabytes = measure(**{name: more})
            rows.append(
                (
                    name,
                    f"{seconds:.1f}",
                    f"{seconds / base[0]:.1f}",
                    f"{megabytes:.0f}",
                    f"{megabytes / base[1]:.1f}",
                )
            )
        table(
            ["Ten times the", "Seconds", "Ratio", "Peak MB", "Ratio"],
            [("(base)", f"{base[0]:.1f}", 1, f"{base[1]:.0f}", 1), *rows],
        )

    def large(self) -> None:
        sick = tensornli.read_pairs(self.data / "sick/SICK_train_parsed.txt")
        lengths = [len(tree.words) for tree in sick.sentences]
        data, test = (
            self.random_pairs(count, lambda chance: chance.choice(lengths)) for count in (550_000, 1000)
        )
        seconds, megabytes, result = self.train(
            f"--train={data}", f"--test={test}", "--seeds=1", "--max_epochs=1"
        )
        row = (
            "550,000 pairs, one epoch",
            f"{seconds:.0f}",
            f"{result['training'][0]['seconds']:.0f}",
            f"{megabytes:,.0f}",
        )
        table(["Random trees of SICK's lengths", "Seconds", "Of them, training", "Peak MB"], [row])

    def random_pairs(self, count: int, length: Callable[[random.Random], int]) -> Path:
        """Random shapes over 2,000 words: next to no subtree repeats, which is the dearest case."""
        chance, words = random.Random(0), [f"w{n}" for n in range(2000)]

        def tree() -> str:
            parts = chance.choices(words, k=length(chance))
            while len(parts) > 1:
                at = int(chance.random() * (len(parts) - 1))
                parts[at : at + 2] = [f"( {parts[at]} {parts[at + 1]} )"]
            return parts[0]

        path = self.scratch / f"{count}.tsv"
        with path.open("w") as stream:
            stream.writelines(f"{'abc'[n % 3]}\t{tree()}\t{tree()}\n" for n in range(count))
        return path


def main(_: list[str]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for part in PARTS.value:
            getattr(Bench(Path(scratch)), part)()


if __name__ == "__main__":
    app.run(main)
