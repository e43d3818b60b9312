"""The ladder as a probe: equally many sets at each number of steps."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import islice

from tensornli.errors import DataWarning, InputError, plural
from tensornli.probes.drawing import DEFAULT_PAIRS, MAX_PAIRS, Sampling, draw_sanity_items
from tensornli.probes.probe import CONTROL, LADDER, LAW, Probe, ProbePair, fingerprint
from tensornli.tasks.english import label_of, read_english
from tensornli.tasks.ladder import PROBE_STEPS, SET_SIZE, Ladder
from tensornli.tasks.vocabularies import long_vocabularies, long_vocabulary
from tensornli.tasks.wordings import WordList
from tensornli.trees.examples import ENTAILMENT

_DRAWS_PER_SET = 20  # Before a rung is given up, for want of new sets that the models can read.


def draw_ladder_probe(sampling: Sampling) -> Probe:
    """Each rung has its own random numbers, so a larger or a higher ladder contains a smaller one."""
    ladder = sampling.ladder or Ladder.up_to(PROBE_STEPS)
    least = SET_SIZE * len(ladder.steps)
    max_pairs = DEFAULT_PAIRS * len(ladder.steps) if sampling.max_pairs is None else sampling.max_pairs
    if not least <= max_pairs <= MAX_PAIRS:
        raise InputError(
            f"max_pairs must be from {least}, for a set at each number of steps, to {MAX_PAIRS:,}"
        )
    wanted, word_lists = max_pairs // least, _word_lists(sampling)
    source, nouns = word_lists[0].lexicon.name, len(word_lists[0].lemmas["N"])
    pairs: list[ProbePair] = []
    for steps in ladder.steps:
        fits = nouns >= ladder.nouns_needed(steps)
        sets = list(islice(_draw_sets(ladder, steps, word_lists, sampling, wanted), wanted if fits else 0))
        pairs += (pair for each in sets for pair in each)
        if len(sets) == wanted:
            continue
        rung, needed = plural(steps, "step"), ladder.nouns_needed(steps)
        cause = f"{source}: its words make only {plural(len(sets), 'set')} of {rung}, not {wanted:,}"
        if nouns < needed:
            cause = f"{source}: has {plural(nouns, 'unrelated noun')}, and {rung} may need {needed}"
        if not pairs:
            hint = "; a run needs the words of `generate --task=ladder`" if sampling.can_read else ""
            raise InputError(cause + hint)
        warnings.warn(cause + ("" if sets else "; the ladder ends below that"), DataWarning, stacklevel=2)
        if not sets:
            break
    # In the order of their ids, no pair's place gives its label away.
    return Probe(LADDER, (*sorted(pairs), *draw_sanity_items(sampling.word_lists()[0], sampling)))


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
