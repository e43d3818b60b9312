"""The formal tasks, after Bowman, Potts and Manning (2015).

`quantifiers` is their task, and `transitive` has two quantifiers in a sentence. `propositional` has formulas
over `not`, `and` and `or`, and `join` has relations between named sets.

`CHANGES` alter the quantifier task's training pairs, to take away or add the evidence for a law. Two
sentences that are equivalent by De Morgan's laws are twins. Twins are never paired with each other, so a
learner can tell that they are equivalent only because they bear the same relations to third sentences.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterator
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from tensornli.errors import InputError
from tensornli.logic.calculus import Sentence, Term, published_label
from tensornli.logic.oracle import sound_label, task_oracle
from tensornli.logic.relations import EXCLUDES, converse, join_exactly, strongest
from tensornli.tasks.languages import QUANTIFIERS, TRANSITIVE, published_pairs, sentence_parts
from tensornli.tasks.splits import TEST, TRAIN, Datasets, hash_fraction, make_split, sample_pairs, split_by
from tensornli.trees.examples import RELATIONS, Dataset, Example, operators
from tensornli.trees.tree import Tree

if TYPE_CHECKING:
    from jaxtyping import Bool


Change = Callable[[Dataset, random.Random], Dataset]

_IDENTICAL_KEPT = 0.05  # Otherwise one transitive pair in five would be a sentence beside itself.
_OTHER_TWIN = {"all": "no", "not_all": "some"}
_WITH_TWINS = (*_OTHER_TWIN, *_OTHER_TWIN.values())
_DOUBLY_NEGATED = 0.4  # The probability, for a pair in which the word that was drawn is plain.

_VARIABLES, _OPERATORS = tuple("abcdef"), ("not", "and", "or")
_MAX_OPERATORS, _VARIABLES_PER_PAIR = 12, 4
_SHORT_TEST_SHARE = 0.2
_SETS, _THINGS = 80, 7


def split_published_pairs(seed: int, hold_out: str = "sentences", labels: str = "published") -> Datasets:
    """Splits the pairs that the published calculus determines, with its labels or with sound ones."""
    pairs = published_pairs()
    split = make_split(hold_out, seed, pairs.words, pairs.sentences)
    sides = np.array([split(e.premise, e.hypothesis) for e in pairs])
    sets = {side: pairs.select(np.flatnonzero(sides == side)) for side in (TRAIN, TEST)}
    if labels == "sound":
        sets = {side: data.relabel(sound_label(*e.sentences) for e in data) for side, data in sets.items()}
    return sets


def sample_all_pairs(
    seed: int, hold_out: str = "sentences", size: int = 30_000, balance: float = 0.3, progress: bool = False
) -> Datasets:
    """Samples from all 640,000 pairs of the quantifier task."""
    sentences = list(QUANTIFIERS.sentences.values())
    order = np.random.default_rng(seed).permutation(len(sentences) ** 2).tolist()
    pairs = ((sentences[n // len(sentences)], sentences[n % len(sentences)]) for n in order)
    split = make_split(hold_out, seed, QUANTIFIERS.vocabulary, sentences)
    return sample_pairs(pairs, _label_unless_equivalent, split, size, balance, progress=progress)


def sample_transitive(
    seed: int, hold_out: str = "sentences", size: int = 30_000, balance: float = 0.3, progress: bool = False
) -> Datasets:
    """Samples pairs of transitive sentences that differ in a few places."""
    rng, sentences = random.Random(seed), TRANSITIVE.sentences

    def pairs() -> Iterator[tuple[Tree, Tree]]:
        while True:
            premise = TRANSITIVE.draw(rng)
            hypothesis = TRANSITIVE.neighbour(premise, rng)
            if premise != hypothesis or rng.random() < _IDENTICAL_KEPT:
                yield sentences[premise], sentences[hypothesis]

    split = make_split(hold_out, seed, TRANSITIVE.vocabulary, sentences.values())
    return sample_pairs(pairs(), _label_unless_equivalent, split, size, balance, progress=progress)


def _label_unless_equivalent(premise: Tree, hypothesis: Tree) -> str | None:
    """Equivalences between different sentences are left to the probes, as in the published task."""
    label = sound_label(premise, hypothesis)
    return None if label == "=" and premise != hypothesis else label


def unshared_sentences(data: Dataset, rng: random.Random) -> Dataset:
    """Lets only one of two twins be paired with any third sentence, or with that sentence's own twin."""
    return _without_shared_thirds(data, rng, lambda sentence: sentence)


def unshared_forms(data: Dataset, rng: random.Random) -> Dataset:
    """Does the same for all sentences with a determiner and a negation, whatever their noun and verb."""
    return _without_shared_thirds(data, rng, lambda sentence: (sentence.determiner, sentence.verb.negated))


def thinned(data: Dataset, rng: random.Random) -> Dataset:
    """Drops as many pairs with a twin in them as `unshared_forms` does, but at random."""
    with_twins = [n for n, e in enumerate(data) if any(x.determiner in _WITH_TWINS for x in _parts(e))]
    dropped = set(rng.sample(with_twins, len(data) - len(unshared_forms(data, rng))))
    return data.select(number for number in range(len(data)) if number not in dropped)


def truly_published(data: Dataset, rng: random.Random) -> Dataset:
    """Drops the pairs whose published label has a countermodel. Those that are only too weak stay."""

    def is_true(example: Example) -> bool:
        published = published_label(*_parts(example))
        assert published is not None
        return EXCLUDES[published] <= EXCLUDES[sound_label(*example.sentences)]

    return data.select(number for number, example in enumerate(data) if is_true(example))


def double_negations(data: Dataset, rng: random.Random) -> Dataset:
    """Negates a plain noun or verb twice, in some pairs. No sentence meets its own doubly negated form."""

    def changed(example: Example) -> Example:
        side = rng.randrange(2)
        sentence = _parts(example)[side]
        word = rng.choice([sentence.noun, sentence.verb])
        if word.negated or example.label == "=" or rng.random() > _DOUBLY_NEGATED:
            return example
        tree = example.sentences[side].substitute({word.word: Tree.pair("not", Tree.pair("not", word.word))})
        return example._replace(hypothesis=tree) if side else example._replace(premise=tree)

    return Dataset(tuple(map(changed, data)))


CHANGES: dict[str, Change] = {
    each.__name__: each
    for each in (unshared_sentences, unshared_forms, thinned, truly_published, double_negations)
}


def _without_shared_thirds(data: Dataset, rng: random.Random, key: Callable[[Sentence], Hashable]) -> Dataset:
    """Of the pairs whose keys are the same but for twins and for their order, keeps one spelling."""
    spellings = [frozenset(map(key, _parts(example))) for example in data]
    by_meaning: dict[frozenset[Hashable], list[frozenset[Hashable]]] = {}
    for example, spelling in zip(data, spellings, strict=True):
        meaning = frozenset(key(_existential_twin(each)) for each in _parts(example))
        by_meaning.setdefault(meaning, []).append(spelling)
    kept = {rng.choice(each) for each in by_meaning.values()}
    # A pair whose two sides have one key has no third sentence. Only those pairs teach `=`.
    return data.select(n for n, spelling in enumerate(spellings) if spelling in kept or len(spelling) == 1)


def _existential_twin(sentence: Sentence) -> Sentence:
    if sentence.determiner not in _OTHER_TWIN:
        return sentence
    verb = Term(sentence.verb.word, not sentence.verb.negated)
    return Sentence(_OTHER_TWIN[sentence.determiner], sentence.noun, verb)


def _parts(example: Example) -> list[Sentence]:
    return [sentence_parts()[tree] for tree in example.sentences]


def sample_formulas(
    seed: int, hold_out: str = "operators:7", size: int = 60_000, balance: float = 0.5, progress: bool = False
) -> Datasets:
    """Samples pairs whose longer formula has 0 to 12 operators, and where each can be true or false."""
    limit = hold_out.removeprefix("operators:")

    def is_test(*pair: Tree) -> bool:
        """Long pairs are all for the test, and so are some short ones, for comparison."""
        is_long = max(map(operators, pair)) >= int(limit)
        return is_long or hash_fraction(seed, *sorted(pair, key=str)) < _SHORT_TEST_SHARE

    if not hold_out.startswith("operators:"):
        split = make_split(hold_out, seed, (*_VARIABLES, *_OPERATORS))
    elif limit in map(str, range(2, _MAX_OPERATORS + 1)):
        split = split_by(is_test)
    else:
        raise InputError(f"--hold_out=operators:N needs an N from 2 to {_MAX_OPERATORS}, not {limit!r}")
    return sample_pairs(
        _random_pairs(random.Random(seed)), _label_if_contingent, split, size, balance, progress=progress
    )


def random_formula(rng: random.Random, variables: list[str], size: int) -> Tree:
    """Draws a formula with exactly `size` operators."""
    if not size:
        return Tree.leaf(rng.choice(variables))
    operator = rng.choice(_OPERATORS)
    if operator == "not":
        return Tree.pair(operator, random_formula(rng, variables, size - 1))
    left_size = rng.randrange(size)
    left = random_formula(rng, variables, left_size)
    right = random_formula(rng, variables, size - 1 - left_size)
    return Tree.pair(left, Tree.pair(operator, right))


def _random_pairs(rng: random.Random) -> Iterator[tuple[Tree, Tree]]:
    while True:
        variables = rng.sample(_VARIABLES, _VARIABLES_PER_PAIR)
        longer_size = rng.randint(0, _MAX_OPERATORS)
        shorter_size = rng.randint(0, longer_size)
        longer = random_formula(rng, variables, longer_size)
        shorter = random_formula(rng, variables, shorter_size)
        yield (longer, shorter) if rng.random() < 0.5 else (shorter, longer)


def _label_if_contingent(premise: Tree, hypothesis: Tree) -> str | None:
    verdict = task_oracle().decide(premise, hypothesis)
    return None if verdict.constant_sides else verdict.relation


def join(seed: int) -> Datasets:
    """Trains on half of all pairs of 80 random sets, and tests on the others that follow from those."""
    rng = np.random.default_rng(seed)
    bits = rng.integers(1, 2**_THINGS - 1, _SETS)  # No set is empty, and none has everything.
    sets = [[bool(each & (1 << thing)) for thing in range(_THINGS)] for each in bits.tolist()]
    examples = [
        Example(strongest(frozenset(zip(first, second, strict=True))), Tree.leaf(str(x)), Tree.leaf(str(y)))
        for (x, first), (y, second) in product(enumerate(sets), repeat=2)
    ]
    labels = np.array([example.label for example in examples]).reshape(_SETS, _SETS)
    given = (rng.permutation(len(examples)) < len(examples) // 2).reshape(_SETS, _SETS)
    known = derivable({relation: given & (labels == relation) for relation in RELATIONS})
    parts = {TRAIN: given, TEST: known & ~given, "underivable": ~known}
    return {name: Dataset(tuple(examples)).select(np.flatnonzero(chosen)) for name, chosen in parts.items()}


def derivable(facts: dict[str, Bool[np.ndarray, "sets sets"]]) -> Bool[np.ndarray, "sets sets"]:
    """Finds the pairs whose relation is in `facts`, or follows by converses and by joins with one outcome."""
    facts = {relation: pairs.copy() for relation, pairs in facts.items()}
    rules = [(*given, *outcomes) for given, outcomes in join_exactly().items() if len(outcomes) == 1]
    known = np.any(list(facts.values()), axis=0)
    while True:
        for relation in RELATIONS:
            facts[converse(relation)] |= facts[relation].T
        for first, second, outcome in rules:
            facts[outcome] |= facts[first] @ facts[second]
        before, known = known, np.any(list(facts.values()), axis=0)
        if np.array_equal(before, known):
            return known


def lexicon_of_sets(sets: Datasets) -> str:
    """Writes a lexicon that states the relations of the task `join`, so that the oracle can audit them."""
    relations = [
        f"{e.premise} {e.label} {e.hypothesis}"
        for data in sets.values()
        for e in data
        if e.label != "#" and str(e.premise) < str(e.hypothesis)
    ]
    return "\n".join([f"nouns: {' '.join(map(str, range(_SETS)))}", *relations, ""])
