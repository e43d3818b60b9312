"""From candidate pairs to a probe: labelling them by the oracle, sampling them, and packing them."""

import random
from collections.abc import Collection, Sequence
from itertools import islice

from tensornli.data.examples import Dataset, Example
from tensornli.logic.oracle import sound_label
from tensornli.tasks.probes import Probe
from tensornli.trees.tree import Tree

MOST_PAIRS = 3000  # Larger families are sampled.

# A pattern is the name of the group that a pair is reported in.
Candidate = tuple[str, Tree, Tree]  # A pattern, a premise and a hypothesis.
PatternedExample = tuple[str, Example]


def labelled(premise: Tree, hypothesis: Tree) -> Example:
    """Makes an example with its sound label."""
    return Example(sound_label(premise, hypothesis), premise, hypothesis)


def pick(candidates: Sequence[Candidate], labels: Collection[str]) -> list[PatternedExample]:
    """Takes a fixed sample of the candidates whose sound label is one of `labels`, sorted by pattern."""
    shuffled = random.Random(0).sample(candidates, len(candidates))
    examples = ((pattern, labelled(premise, hypothesis)) for pattern, premise, hypothesis in shuffled)
    wanted = ((pattern, example) for pattern, example in examples if example.label in labels)
    return sorted(islice(wanted, MOST_PAIRS), key=lambda each: each[0])


def make_probe(
    pairs: Sequence[PatternedExample],
    control: Sequence[PatternedExample],
    given: tuple[Dataset, ...] = (),
    fixed: bool = False,
) -> Probe:
    """Packs examples, each with its pattern, into a `Probe`, which explains the arguments."""
    return Probe(
        pairs=Dataset(tuple(example for _, example in pairs), "the probe"),
        control=Dataset(tuple(example for _, example in control), "the control"),
        patterns=tuple(pattern for pattern, _ in pairs),
        control_patterns=tuple(pattern for pattern, _ in control),
        given=given,
        fixed=fixed,
    )
