"""The task `ladder`: its problems as parsed data, with the longer proofs held out if that is asked."""

import math
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice

from tqdm import tqdm

from tensornli.errors import InputError
from tensornli.io.jobs import map_all
from tensornli.logic.lexicon import own_lexicon
from tensornli.tasks.english import parsed_example
from tensornli.tasks.ladder import EVERY_LOGIC, Ladder, Steps
from tensornli.tasks.ladder_sets import SET_SIZE
from tensornli.tasks.splits import TEST, TRAIN, TRAINING_PAIRS_PER_TEST_PAIR, Datasets, in_turn
from tensornli.tasks.vocabularies import long_vocabularies
from tensornli.tasks.wordings import WordList
from tensornli.trees.examples import Dataset

_DEFAULT_STEPS = 5
_VERBS = 8
# The lowest rung has few problems. It ends at this share of repeats, and so leaves most of them to a probe.
_MOST_REPEATS, _FEWEST_DRAWS = 0.15, 100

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
    ladder, hidden = Ladder.up_to(steps, distractors, logic), None if progress else True
    # A network must learn each word from the data alone, so there are no more than the proofs need.
    lemmas = long_vocabularies()["ordinary"].lemmas
    nouns = lemmas["N"][: ladder.nouns_needed(max(*ladder.steps, _DEFAULT_STEPS))]
    lines = (f"nouns: {' '.join(nouns)}", f"verbs: {' '.join(lemmas['V'][:_VERBS])}")
    words, rng = WordList("", own_lexicon(lines, "the ladder's task")), random.Random(seed)

    def draw(rungs: Sequence[int], count: int) -> list[list[_Row]]:
        turns = islice(in_turn(_new_sets(ladder, rung, words, seed) for rung in rungs), count)
        drawn = list(tqdm(turns, "drawing", count, unit="set", disable=hidden, leave=False))
        if len(drawn) < count:
            raise InputError(f"these steps make too few different problems for a size of {size:,}")
        return rng.sample(drawn, count)

    def parsed(sets: Iterable[list[_Row]], total: int) -> Dataset:
        texts, *columns = zip(*rng.sample([row for each in sets for row in each], total), strict=True)
        examples = map_all(partial(parsed_example, words.lexicon), texts)
        named = {name: tuple(map(str, x)) for name, x in zip(("steps", "logic"), columns, strict=True)}
        shown = tqdm(examples, "parsing", total, unit="pair", disable=hidden, leave=False)
        return Dataset(tuple(shown), lexicon=lines, columns=named)

    test_size = max(size // TRAINING_PAIRS_PER_TEST_PAIR, 1)
    train_sets, test_sets = (math.ceil(total / SET_SIZE) for total in (size, test_size))
    if hold_out is None:
        drawn = draw(ladder.steps, train_sets + test_sets)
    else:
        shorter, longer = _divided(ladder.steps, hold_out)
        drawn = draw(shorter, train_sets) + draw(longer, test_sets)
    return {TRAIN: parsed(drawn[:train_sets], size), TEST: parsed(drawn[train_sets:], test_size)}


def _new_sets(ladder: Ladder, rung: int, words: WordList, seed: int) -> Iterator[list[_Row]]:
    repeats, seen = 0, set[tuple[str, str]]()
    for draws, each in enumerate(ladder.sets(rung, [words], f"task {seed}")):
        if repeats > _MOST_REPEATS * max(draws, _FEWEST_DRAWS):
            return
        cases = each.cases()
        pairs = [(case.premise, case.hypothesis) for case in cases]
        if seen.isdisjoint(pairs):
            seen.update(pairs)
            yield [((case.label, case.premise, case.hypothesis), rung, each.logic) for case in cases]
        else:
            repeats += 1


def _divided(steps: Sequence[int], hold_out: str) -> tuple[list[int], list[int]]:
    """Returns the rungs to train on, and those to test on."""
    if not (rule := re.fullmatch("steps:([0-9]{1,4})", hold_out)):
        raise InputError(f"cannot read --hold_out={hold_out}; for the ladder, write steps:N")
    shorter, longer = [x for x in steps if x < int(rule[1])], [x for x in steps if x >= int(rule[1])]
    if not (shorter and longer):
        raise InputError(
            f"--hold_out={hold_out} leaves no {TEST if shorter else TRAIN} pairs: it tests on {rule[1]} "
            f"steps or more, and --steps gives {steps[0]} to {steps[-1]}"
        )
    return shorter, longer
