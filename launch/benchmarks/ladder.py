"""The ladder's speed and memory, the oracle's check of its labels, and what shortcuts score on it.

python launch/benchmarks/ladder.py [--parts=speed,memory,labels,shortcuts]
"""

from __future__ import annotations

import re
import statistics
from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, islice, pairwise, product

import numpy as np
from absl import app, flags
from measure import ROUNDS, pinned, run, table
from sklearn.feature_extraction import FeatureHasher
from sklearn.linear_model import LogisticRegression

import tensornli
from tensornli.io.jobs import map_all
from tensornli.probes.problems import Problem
from tensornli.tasks.english import label_of, read_english
from tensornli.tasks.ladder_logics import LOGICS

PARTS = flags.DEFINE_list("parts", ["speed", "memory", "labels", "shortcuts"], "What to measure.")
PROBLEMS = flags.DEFINE_integer("problems", 3000, "How many in each cell of a table.", 3)

_LOGICAL = "if then or and not non no fail most least fewer".split()

# It prints the seconds after the first sets, which load the dictionary, and its own peak kilobytes.
# The peak that `run` gives would be at least that of this script.
_DRAW = """
import itertools, sys, time, tensornli
problems = tensornli.problems(int(sys.argv[1]), 3, sys.argv[2])
first = list(itertools.islice(problems, 9))
started = time.perf_counter()
for problem in itertools.islice(problems, int(sys.argv[3])):
    pass
print(time.perf_counter() - started, open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
"""


def _draw(steps: int, logic: str, count: int) -> tuple[float, float]:
    """Problems a second and peak megabytes, in a new process on one core."""
    seconds, kilobytes = run([*pinned(1), "-c", _DRAW, str(steps), logic, str(count)])[2].split()
    return count / float(seconds), int(kilobytes) / 1024


def speed() -> None:
    rungs, rows = (2, 4, 8, 16, 32), []
    for logic in LOGICS:
        rates = [[_draw(steps, logic, PROBLEMS.value)[0] for steps in rungs] for _ in range(ROUNDS.value)]
        rows.append([logic, *(f"{statistics.median(each):,.0f}" for each in zip(*rates, strict=True))])
    table(["Problems a second", *(f"{steps} steps" for steps in rungs)], rows)


def memory() -> None:
    rows = [[f"{count:,}", f"{_draw(4, 'all', count)[1]:.0f}"] for count in (10_000, 100_000)]
    table(["Problems", "Peak MB"], rows)


def _faults(problem: Problem) -> tuple[bool, int, int]:
    """Whether the oracle disputes the label, how many premises the proof has, and how many it can spare."""

    def label(premises: Iterable[str]) -> str | None:
        return label_of(read_english(" ".join(premises), problem["hypothesis"], None))

    premises, used = _sentences(problem), problem["premises_used"] or []
    without = (label(x for number, x in enumerate(premises, 1) if number != dropped) for dropped in used)
    return label(premises) != problem["label"], len(used), sum(each != "neutral" for each in without)


def labels() -> None:
    """A third of the problems for each logic, from 0 to 16 steps, with up to three distractors."""
    rows, each_rung = [], 3 * -(-PROBLEMS.value // (3 * 17 * len(LOGICS)))
    for logic in LOGICS:
        drawn = [x for n in range(17) for x in islice(tensornli.problems(n, n % 4, logic), each_rung)]
        rows.append([logic, len(drawn), *map(sum, zip(*map_all(_faults, drawn), strict=True))])
    table(["Logic", "Problems", "Disputed", "Premises dropped in turn", "Then not neutral"], rows)


def _sentences(problem: Problem) -> list[str]:
    return re.findall(r"\S[^.]*\.", problem["premise"])


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"\w+|[.,]", text.lower())]


def _negations(text: str) -> int:
    return len(re.findall(r"\b(?:no|not|non|fails?|fewer|at most)\b", text.lower()))


def _last_mention(problem: Problem) -> Iterable[str]:
    """Trusting that sentence is one of the rules that these features allow."""
    word = _words(problem["hypothesis"])[-2]
    last = next((each for each in reversed(_sentences(problem)) if word in _words(each)), "")
    agrees, words = _negations(last) % 2 == _negations(problem["hypothesis"]) % 2, _words(last)
    yield f"{agrees} {bool(last)}"
    for before, after in pairwise("WORD" if each == word else each for each in words):
        yield f"{before} {after} {agrees}"


def _count_of_negations(problem: Problem) -> Iterable[str]:
    premise, hypothesis = _negations(problem["premise"]), _negations(problem["hypothesis"])
    return f"{premise} {hypothesis}", f"parity {(premise + hypothesis) % 2}"


def _overlap(problem: Problem) -> Iterable[str]:
    premise, hypothesis = _words(problem["premise"]), _words(problem["hypothesis"])
    yield f"words {len(set(hypothesis) - set(premise))}"
    yield f"bigrams {len(set(pairwise(hypothesis)) - set(pairwise(premise)))}"
    yield f"mentions {sum(map(premise.count, hypothesis[-2:-1]))}"


def _hypothesis(problem: Problem) -> Iterable[str]:
    words = _words(problem["hypothesis"])
    return *words, *map(" ".join, pairwise(words))


def _word_pairs(problem: Problem) -> Iterable[str]:
    """Neighbours in the premise, and each word of it with each of the hypothesis."""
    premise = _words(problem["premise"])
    across = product(sorted(set(premise)), _words(problem["hypothesis"]))
    return *map(" ".join, pairwise(premise)), *map("/".join, across)


def _shape(words: Iterable[str], marked: str) -> str:
    return " ".join("WORD" if each == marked else each for each in words if each in (marked, *_LOGICAL))


def _premise_pairs(problem: Problem) -> Iterable[str]:
    """Every two premises, as far as their negations and determiners go, and the hypothesis's word."""
    hypothesis = _words(problem["hypothesis"])
    shapes = sorted({_shape(_words(each), hypothesis[-2]) for each in _sentences(problem)})
    return (f"{x}/{y}/{_shape(hypothesis, '')}" for x, y in combinations(shapes, 2))


def _around_each_word(problem: Problem) -> Iterable[str]:
    """The shapes of the sentences that each word occurs in. That is one step from premise to premise."""
    around: dict[str, list[str]] = {}
    for words in map(_words, (*_sentences(problem), problem["hypothesis"])):
        for word in sorted(set(words) - {*_LOGICAL}):
            around.setdefault(word, []).append(_shape(words, word))
    return ("/".join(sorted(shapes)) for shapes in around.values() if len(shapes) < 5)


SHORTCUTS: dict[str, Callable[[Problem], Iterable[str]]] = {
    "Last mention": _last_mention,
    "Negations": _count_of_negations,
    "Overlap": _overlap,
    "Hypothesis": _hypothesis,
    "Word pairs": _word_pairs,
    "Premise pairs": _premise_pairs,
    "Around each word": _around_each_word,
}


def _accuracies(count: int, cell: tuple[int, str]) -> list[float]:
    """Fits a regression on each shortcut's features, and scores it on another seed's problems."""
    train, test = (list(islice(tensornli.problems(cell[0], 0, cell[1], seed), count)) for seed in (0, 1))
    hasher, found = FeatureHasher(2**16, input_type="string"), []
    for features in SHORTCUTS.values():
        model = LogisticRegression(max_iter=2000)
        model.fit(hasher.transform(map(features, train)), [each["label"] for each in train])
        found.append(model.score(hasher.transform(map(features, test)), [each["label"] for each in test]))
    return found


def shortcuts() -> None:
    """At 0 steps some shortcuts are the solution, which shows that the regressions can find one."""
    rungs = (0, 1, 2, 3, 4, 8, 16)
    cells = list(map_all(partial(_accuracies, PROBLEMS.value), list(product(rungs, LOGICS))))
    best = np.reshape(cells, (len(rungs), len(LOGICS), -1)).max(axis=1)
    rows = [[steps, *(f"{100 * x:.1f}" for x in row)] for steps, row in zip(rungs, best, strict=True)]
    table(["Steps", *SHORTCUTS], rows)


def main(_: list[str]) -> None:
    for part in PARTS.value:
        {"speed": speed, "memory": memory, "labels": labels, "shortcuts": shortcuts}[part]()


if __name__ == "__main__":
    app.run(main)
