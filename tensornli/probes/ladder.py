"""The ladder as a probe: equally many sets at each number of steps."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice

from tensornli.errors import DataWarning, InputError, plural
from tensornli.probes.drawing import DEFAULT_PAIRS, MAX_PAIRS, Sampling, draw_sanity_items
from tensornli.probes.probe import CONTROL, LADDER, LAW, Probe, ProbePair, fingerprint
from tensornli.tasks.english import label_of, read_english
from tensornli.tasks.ladder import PROBE_STEPS, Ladder
from tensornli.tasks.ladder_sets import SET_SIZE
from tensornli.tasks.vocabularies import long_vocabularies, long_vocabulary
from tensornli.tasks.wordings import WordList
from tensornli.trees.examples import ENTAILMENT

_HINT = "; a run needs the words of `generate --task=ladder`, in the same logic"
_DRAWS_PER_SET = 20  # Before a rung is given up, for want of new sets that the models can read.


def draw_ladder_probe(sampling: Sampling) -> Probe:
    """Each rung has its own random numbers, so a larger or a higher ladder contains a smaller one."""
    ladder = sampling.ladder or Ladder.up_to(PROBE_STEPS)
    word_lists, pairs = _word_lists(sampling), list[ProbePair]()
    rungs = _rungs_within(word_lists[0], ladder, is_of_a_run=sampling.can_read is not None)
    least = SET_SIZE * len(rungs)
    max_pairs = DEFAULT_PAIRS * len(rungs) if sampling.max_pairs is None else sampling.max_pairs
    if not least <= max_pairs <= MAX_PAIRS:
        raise InputError(
            f"max_pairs must be from {least}, for a set at each number of steps, to {MAX_PAIRS:,}"
        )
    wanted = max_pairs // least
    for steps in rungs:
        sets = list(islice(_draw_sets(ladder, steps, word_lists, sampling, wanted), wanted))
        pairs += (pair for each in sets for pair in each)
        if len(sets) < wanted:
            found = f"{plural(len(sets), 'set')} of {plural(steps, 'step')}, not {wanted:,}"
            message = f"{word_lists[0].lexicon.name}: its words make only {found}"
            if not sets:  # A reach cannot skip a rung.
                raise InputError(message + (_HINT if sampling.can_read else ""))
            warnings.warn(message, DataWarning, stacklevel=2)
    # In the order of their ids, no pair's place gives its label away.
    return Probe(LADDER, (*sorted(pairs), *draw_sanity_items(sampling.word_lists()[0], sampling)))


def _rungs_within(words: WordList, ladder: Ladder, is_of_a_run: bool) -> list[int]:
    nouns = len(words.lemmas["N"])
    rungs = [steps for steps in ladder.steps if ladder.nouns_needed(steps) <= nouns]
    if len(rungs) < len(ladder.steps):
        steps = ladder.steps[len(rungs)]
        needed = f"{plural(steps, 'step')} may need {ladder.nouns_needed(steps)}"
        message = f"{words.lexicon.name}: has {plural(nouns, 'unrelated noun')}, and {needed}"
        if not rungs:
            raise InputError(message + (_HINT if is_of_a_run else ""))
        warnings.warn(f"{message}; the ladder ends below that", DataWarning, stacklevel=3)
    return rungs


def _word_lists(sampling: Sampling) -> list[WordList]:
    if sampling.lexicon:
        return [each.independent for each in sampling.word_lists()]
    return [long_vocabulary(sampling.vocabulary)] if sampling.vocabulary else [*long_vocabularies().values()]


def _draw_sets(
    ladder: Ladder, steps: int, word_lists: Sequence[WordList], sampling: Sampling, wanted: int
) -> Iterator[list[ProbePair]]:
    def is_read_rightly(pair: ProbePair) -> bool:
        """The built-in words are tested. A user's may mean more than they seem to, as "thing" does."""
        lexicon = word_lists[0].lexicon
        return (
            not sampling.lexicon
            or label_of(read_english(pair.premise, pair.hypothesis, lexicon)) == pair.label
        )

    seen: set[str] = set()
    for each in islice(ladder.sets(steps, word_lists, f"probe {sampling.seed}"), _DRAWS_PER_SET * wanted):
        cases = each.cases()
        ids = [fingerprint(case.premise, case.hypothesis, case.label) for case in cases]
        its_set = fingerprint(*sorted(ids))
        pairs = [
            ProbePair(
                id=its_id,
                premise=case.premise,
                hypothesis=case.hypothesis,
                label=case.label,
                kind=LAW if case.label == ENTAILMENT else CONTROL,
                law=LADDER,
                set=its_set,
                pattern=each.logic,
                form="branching" if each.branches else "chain",
                vocabulary=each.vocabulary,
                template=its_set,
                steps=steps,
            )
            for its_id, case in zip(ids, cases, strict=True)
        ]
        if seen.isdisjoint(ids) and all(map(sampling.accepts, pairs)) and all(map(is_read_rightly, pairs)):
            seen.update(ids)
            yield pairs
