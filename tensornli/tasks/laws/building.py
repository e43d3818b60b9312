"""From candidate pairs to a probe: labelling them by the oracle, sampling them, and packing them."""

import random
from collections.abc import Collection, Sequence
from functools import cache
from itertools import islice
from pkgutil import resolve_name

from tensornli.data.examples import NO_LABEL, Example
from tensornli.tasks.languages import Language
from tensornli.tasks.law_table import LAWS
from tensornli.tasks.probes import CONTROL, GIVEN, LAW, Probe, ProbePair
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
    given: Sequence[Sequence[Example]] = (),
    fixed: bool = False,
) -> Probe:
    """Packs examples, each with its pattern, into a `Probe`.

    Args:
        pairs: Pairs whose relation follows from the law.
        control: Pairs of the same form whose relation is `#`.
        given: For a rule of inference, the pairs that each of `pairs` was drawn from.
        fixed: Whether the pairs are a published test.
    """
    rows = [
        *((LAW, n, str(n) if given else "", *each) for n, each in enumerate(pairs, 1)),
        *((CONTROL, n, "", *each) for n, each in enumerate(control, 1)),
        *(
            (GIVEN, f"{n}.{place}", str(n), "", example)
            for n, examples in enumerate(given, 1)
            for place, example in enumerate(examples, 1)
        ),
    ]
    described = (
        ProbePair(f"{kind} {n}", str(x.premise), str(x.hypothesis), x.label, kind, "", its_set, pattern)
        for kind, n, its_set, pattern, x in rows
    )
    return Probe("", tuple(described), tuple(row[-1] for row in rows), frozenset([""] if fixed else []))


@cache
def tree_probe(law: str, language: Language) -> Probe:
    """Builds the probe of one of `TREE_LAWS`."""
    return resolve_name(f"tensornli.tasks.{LAWS[law].trees}")(language).named(law)
