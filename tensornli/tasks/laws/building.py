"""From candidate pairs to a probe: labelling them by the oracle, sampling them, and packing them."""

import random
from collections.abc import Collection, Sequence
from itertools import islice

from tensornli.data.examples import NO_LABEL, Dataset, Example
from tensornli.tasks.languages import Language
from tensornli.tasks.probes import Probe
from tensornli.trees.tree import Tree

# A pattern is the name of the group that a pair is reported in.
Candidate = tuple[str, Tree, Tree]  # A pattern, a premise and a hypothesis.
PatternedExample = tuple[str, Example]


def labelled(language: Language, premise: Tree, hypothesis: Tree) -> Example:
    """Makes an example with its sound label, or with none if that is undecided."""
    return Example(language.oracle.relation(premise, hypothesis) or NO_LABEL, premise, hypothesis)


def pick(
    language: Language, candidates: Sequence[Candidate], labels: Collection[str]
) -> list[PatternedExample]:
    """Takes a fixed sample of the candidates whose sound label is one of `labels`, sorted by pattern."""
    shuffled = random.Random(0).sample(candidates, len(candidates))
    examples = (
        (pattern, labelled(language, premise, hypothesis)) for pattern, premise, hypothesis in shuffled
    )
    wanted = ((pattern, example) for pattern, example in examples if example.label in labels)
    return sorted(islice(wanted, language.most_pairs), key=lambda each: each[0])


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
