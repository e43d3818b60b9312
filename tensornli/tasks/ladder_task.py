"""The task `ladder`: its problems as parsed data, with the longer proofs held out if that is asked."""

import random
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

from tqdm import tqdm

from tensornli.errors import InputError
from tensornli.io.jobs import map_all
from tensornli.logic.lexicon import own_lexicon
from tensornli.tasks.english import parsed_example
from tensornli.tasks.ladder import EVERY_LOGIC, Ladder, Steps
from tensornli.tasks.splits import TEST, TRAIN, TRAINING_PAIRS_PER_TEST_PAIR, Datasets, in_turn
from tensornli.tasks.vocabularies import long_vocabularies
from tensornli.tasks.wordings import WordList
from tensornli.trees.examples import Dataset

_DEFAULT_STEPS = 5
_VERBS = 4
_REPEATS = 50  # After so many in a row, a rung counts as used up.

_Row = tuple[tuple[str, str, str], int, str]  # A label with its two sides, the steps and the logic.


def sample_ladder(
    seed: int,
    size: int = 30_000,
    hold_out: str | None = None,
    steps: Steps = _DEFAULT_STEPS,
    distractors: int = 0,
    logic: str = EVERY_LOGIC,
    progress: bool = False,
) -> Datasets:
    """Samples equally many sets from each rung. No set is on both sides, and no problem is repeated."""
    ladder = Ladder.up_to(steps, distractors, logic)
    rungs = _rungs_of_each_side(ladder.steps, hold_out)
    # A network must learn each word from the data alone, so there are no more than the proofs need.
    lemmas = long_vocabularies()["ordinary"].lemmas
    nouns = lemmas["N"][: ladder.nouns_needed(max(*ladder.steps, _DEFAULT_STEPS))]
    lines = (f"nouns: {' '.join(nouns)}", f"verbs: {' '.join(lemmas['V'][:_VERBS])}")
    words, seen = WordList("", own_lexicon(lines, "the ladder's task")), set[tuple[str, str]]()

    def new_sets(side: str, rung: int) -> Iterator[list[_Row]]:
        repeats = 0
        for each in ladder.sets(rung, [words], f"{side} {seed}"):
            cases = each.cases()
            pairs = [(case.premise, case.hypothesis) for case in cases]
            repeats = 0 if seen.isdisjoint(pairs) else repeats + 1
            if repeats == _REPEATS:
                return
            if not repeats:
                seen.update(pairs)
                yield [((case.label, case.premise, case.hypothesis), rung, each.logic) for case in cases]

    sets, hidden = {}, None if progress else True
    # The test set is drawn first, so that it has its share of a rung with few problems.
    for side, total in {TEST: max(size // TRAINING_PAIRS_PER_TEST_PAIR, 1), TRAIN: size}.items():
        drawn = islice(chain.from_iterable(in_turn(new_sets(side, x) for x in rungs[side])), total)
        rows = list(tqdm(drawn, f"drawing {side}", total, unit="pair", disable=hidden, leave=False))
        if len(rows) < total:
            raise InputError(f"these steps make too few different problems for a size of {size:,}")
        random.Random(seed).shuffle(rows)
        texts, *columns = zip(*rows, strict=True)
        parsed = map_all(partial(parsed_example, words.lexicon), texts)
        examples = tuple(tqdm(parsed, f"parsing {side}", total, unit="pair", disable=hidden, leave=False))
        named = {name: tuple(map(str, x)) for name, x in zip(("steps", "logic"), columns, strict=True)}
        sets[side] = Dataset(examples, lexicon=lines, columns=named)
    return {side: sets[side] for side in (TRAIN, TEST)}


def _rungs_of_each_side(steps: Sequence[int], hold_out: str | None) -> dict[str, Sequence[int]]:
    if hold_out is None:
        return {TRAIN: steps, TEST: steps}
    if not (rule := re.fullmatch("steps:([0-9]{1,4})", hold_out)):
        raise InputError(f"cannot read --hold_out={hold_out}; for the ladder, write steps:N")
    rungs: dict[str, Sequence[int]] = {
        TRAIN: [each for each in steps if each < int(rule[1])],
        TEST: [each for each in steps if each >= int(rule[1])],
    }
    for side in (side for side, each in rungs.items() if not each):
        raise InputError(
            f"--hold_out={hold_out} leaves no {side} pairs: it tests on {rule[1]} steps or more, and --steps "
            f"gives {steps[0]} to {steps[-1]}"
        )
    return rungs
