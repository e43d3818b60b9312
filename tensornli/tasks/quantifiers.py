"""Changes to the quantifier task's training pairs, which take away or add the evidence for a law.

De Morgan twins are never paired with each other. A learner can tell that they are equivalent only because
they bear the same relations to third sentences.

The quantifier task of Bowman, Potts and Manning (2015): the published pairs, or a sample of all.

The transitive task: sentences with a quantified subject and a quantified object.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Hashable, Iterator
from functools import cache

import numpy as np

from tensornli.logic.calculus import Phrase, Sentence, published_label
from tensornli.logic.oracle import sound_label
from tensornli.logic.relations import EXCLUDES
from tensornli.tasks.languages import QUANTIFIERS, TRANSITIVE, published_pairs, sentence_tree, sentences
from tensornli.tasks.splits import TEST, TRAIN, apply_split, make_split
from tensornli.tasks.task import Change, Datasets, Task, label_unless_equivalent, sample_pairs
from tensornli.trees.examples import Dataset, Example
from tensornli.trees.tree import Tree

_OTHER_TWIN = {"all": "no", "not_all": "some"}
_WITH_TWINS = (*_OTHER_TWIN, *_OTHER_TWIN.values())
_DOUBLY_NEGATED = 0.4  # The chance, for a pair in which the word that was drawn is plain.


def unshared_sentences(data: Dataset, rng: random.Random) -> Dataset:
    """Lets only one of two twins be paired with any third sentence, or with that sentence's own twin."""
    return _without_shared_thirds(data, rng, lambda sentence: sentence)


def unshared_forms(data: Dataset, rng: random.Random) -> Dataset:
    """Does the same for all sentences with a determiner and a negation, whatever their noun and verb."""
    return _without_shared_thirds(data, rng, lambda sentence: (sentence.determiner, sentence.verb.negated))


def thinned(data: Dataset, rng: random.Random) -> Dataset:
    """Drops as many pairs with a twin in them as `unshared_forms` does, but at random."""
    with_twins = [
        n for n, example in enumerate(data) if any(x.determiner in _WITH_TWINS for x in _parts(example))
    ]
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


def _without_shared_thirds(
    data: Dataset, rng: random.Random, kind: Callable[[Sentence], Hashable]
) -> Dataset:
    """Among the pairs that are the same but for twins and for their order, it keeps one kind."""
    spellings: dict[frozenset[Hashable], list[frozenset[Hashable]]] = {}
    keys = []
    for example in data:
        meaning = frozenset(kind(_existential_twin(each)) for each in _parts(example))
        spelling = frozenset(map(kind, _parts(example)))
        spellings.setdefault(meaning, []).append(spelling)
        keys.append(spelling)
    kept = {rng.choice(each) for each in spellings.values()}
    # A pair of one kind with itself has no third sentence. Those alone teach `=`.
    return data.select(number for number, key in enumerate(keys) if key in kept or len(key) == 1)


def _existential_twin(sentence: Sentence) -> Sentence:
    if sentence.determiner not in _OTHER_TWIN:
        return sentence
    verb = Phrase(sentence.verb.word, not sentence.verb.negated)
    return Sentence(_OTHER_TWIN[sentence.determiner], sentence.noun, verb)


def _parts(example: Example) -> list[Sentence]:
    return [_sentence_of()[tree] for tree in example.sentences]


@cache
def _sentence_of() -> dict[Tree, Sentence]:
    return {sentence_tree(sentence): sentence for sentence in sentences()}


def split_published_pairs(seed: int, hold_out: str, labels: str) -> Datasets:
    """Splits the pairs that the published calculus determines, with its labels or with sound ones."""
    pairs = published_pairs()
    train, test = apply_split(pairs, make_split(hold_out, seed, pairs.words, pairs.sentences))
    if labels == "sound":
        train, test = (
            data.relabel(sound_label(e.premise, e.hypothesis) for e in data) for data in (train, test)
        )
    return {TRAIN: train, TEST: test}


def sample_all_pairs(seed: int, hold_out: str, size: int, balance: float) -> Datasets:
    """Samples from all 640,000 pairs."""
    sentences = list(QUANTIFIERS.sentences.values())
    order = np.random.default_rng(seed).permutation(len(sentences) ** 2).tolist()
    pairs = ((sentences[n // len(sentences)], sentences[n % len(sentences)]) for n in order)
    split = make_split(hold_out, seed, QUANTIFIERS.vocabulary, sentences)
    return sample_pairs(pairs, label_unless_equivalent, split, size, balance)


QUANTIFIER_TASK = Task(
    split_published_pairs,
    hold_out="sentences",
    labellings=("published", "sound"),
    compquant=True,
    changes=CHANGES,
    all_pairs=Task(sample_all_pairs, hold_out="sentences", size=30_000, balance=0.3, compquant=True),
)


_IDENTICAL_KEPT = 0.05  # Otherwise one pair in five would be a sentence beside itself.


def transitive(seed: int, hold_out: str, size: int, balance: float) -> Datasets:
    """Samples pairs of sentences that differ in a few places."""
    split = make_split(hold_out, seed, TRANSITIVE.vocabulary, TRANSITIVE.sentences.values())
    return sample_pairs(_random_pairs(random.Random(seed)), label_unless_equivalent, split, size, balance)


def _random_pairs(rng: random.Random) -> Iterator[tuple[Tree, Tree]]:
    sentences = TRANSITIVE.sentences
    while True:
        premise = TRANSITIVE.draw(rng)
        hypothesis = TRANSITIVE.neighbour(premise, rng)
        if premise != hypothesis or rng.random() < _IDENTICAL_KEPT:
            yield sentences[premise], sentences[hypothesis]


TRANSITIVE_TASK = Task(transitive, hold_out="sentences", size=30_000, balance=0.3)
