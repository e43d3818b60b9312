"""Dividing examples into sets: the rules of `--hold_out`, sampling up to a size, and the validation set."""

import hashlib
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, compress, islice, zip_longest
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from tensornli.errors import DataWarning, InputError, unknown
from tensornli.io.example_files import Source, as_dataset
from tensornli.io.jobs import map_all
from tensornli.logic.syntax import COMPQUANT
from tensornli.settings.config import Config
from tensornli.trees.examples import NEUTRAL, RELATIONS, Dataset, Example
from tensornli.trees.tree import Tree

TRAIN, TEST = "train", "test"
TEST_SHARE = 263 / 800  # Of the sentences, as in every published fold.
HOLD_OUT_RULES = (
    "sentences",
    "word:WORD@POSITION",
    "together:WORD,WORD",
    "determiners:FIRST,SECOND",
    "depth:N",
)

Datasets = dict[str, Dataset]  # A task's sets by name. `train` and `test` are always among them.
Split = Callable[[Tree, Tree], str | None]  # From a pair to `TRAIN`, `TEST`, or `None` to drop it.

Pair = tuple[Tree, Tree]
T = TypeVar("T")

_DRAWS_PER_PAIR = 40
_BATCH = 512
TRAINING_PAIRS_PER_TEST_PAIR = 4

_text = cache(Tree.__str__)
# For `word:WORD@POSITION`: whether a word stands in that position of a pair.
_POSITIONS: dict[str, Callable[[str, Tree, Tree], bool]] = {
    "premise": lambda word, premise, _: word in premise.postfix,
    "hypothesis": lambda word, _, hypothesis: word in hypothesis.postfix,
    "negated": lambda word, *pair: any(f"( not {word} )" in _text(tree) for tree in pair),
    "subject": lambda word, *pair: any(word in side.postfix for tree in pair for side in tree.children[:1]),
    "predicate": lambda word, *pair: any(word in side.postfix for tree in pair for side in tree.children[1:]),
}


def hold_out(data: Source, share: float = Config.valid_share) -> tuple[Dataset, Dataset]:
    """Splits off a random `share` of the examples for validation, as `train` does without `valid`.

    The split is the same for every seed. Holding out whole sentences would also drop every pair
    that mixes the two parts.

    Returns:
        The training part and the validation part. Each has at least one example.

    Examples:
        >>> data = Dataset(tuple(Example("good", Tree.leaf(word)) for word in "abcdefghij"))
        >>> [len(part) for part in hold_out(data, 0.2)]
        [8, 2]
    """
    data, share = as_dataset(data, part=TRAIN), Config(valid_share=share).valid_share
    if len(data) < 2:
        raise InputError(f"{data.name}: one pair cannot be split into training and validation; give --valid")
    order = np.random.default_rng(0).permutation(len(data))
    held = min(max(round(share * len(data)), 1), len(data) - 1)
    return data.select(np.sort(order[held:])), data.select(np.sort(order[:held]))


def make_split(rule: str, seed: int, words: Collection[str], sentences: Collection[Tree] = ()) -> Split:
    """Makes the split for one of `HOLD_OUT_RULES`, whose words must be among `words`.

    If all the task's `sentences` are listed, the rule `sentences` holds out exactly `TEST_SHARE` of them.
    Otherwise it holds out each with that probability.
    """
    kind, _, detail = rule.partition(":")
    if rule == "sentences":
        return _by_sentence(seed, list(sentences))
    if kind == "depth" and detail.isascii() and detail.isdigit() and len(detail) < 5:
        return split_by(lambda *pair: max(tree.depth for tree in pair) >= int(detail))
    if kind == "word" and "@" in detail:
        word, _, position = detail.partition("@")
        if word not in words:
            raise unknown("word", word, sorted(words))
        if position not in _POSITIONS:
            raise unknown("position", position, _POSITIONS)
        return split_by(lambda *pair: _POSITIONS[position](word, *pair))
    if kind == "together" and detail.count(",") == 1:
        both = set(detail.split(","))
        if missing := both.difference(words):
            raise unknown("word", min(missing), sorted(words))
        return split_by(lambda *pair: any(both.issubset(tree.words) for tree in pair))
    if kind == "determiners" and detail.count(",") == 1:
        wanted = {Tree.leaf(name).substitute(COMPQUANT) for name in detail.split(",")}
        return split_by(lambda *pair: set(map(_determiner, pair)) == wanted)
    *rules, last = HOLD_OUT_RULES
    raise InputError(f"cannot read --hold_out={rule}; write {', '.join(rules)} or {last}")


def split_by(is_test: Callable[[Tree, Tree], bool]) -> Split:
    """Makes a split that drops no pair."""
    return lambda premise, hypothesis: TEST if is_test(premise, hypothesis) else TRAIN


def hash_fraction(seed: int, *trees: Tree) -> float:
    """Hashes a seed and some trees to a number in [0, 1), so that equal trees draw the same number."""
    digest = hashlib.blake2b(repr((seed, *(tree.postfix for tree in trees))).encode(), digest_size=6).digest()
    return int.from_bytes(digest, "big") / 2**48


def _by_sentence(seed: int, sentences: list[Tree]) -> Split:
    """Holds out sentences, and drops each pair that has one sentence from either side."""
    order = np.random.default_rng(seed).permutation(len(sentences))
    chosen = {sentences[index] for index in order[: round(TEST_SHARE * len(order))]}

    def is_held(tree: Tree) -> bool:
        return tree in chosen if sentences else hash_fraction(seed, tree) < TEST_SHARE

    def side(premise: Tree, hypothesis: Tree) -> str | None:
        held = is_held(premise)
        if held != is_held(hypothesis):
            return None
        return TEST if held else TRAIN

    return side


@cache
def _determiner(sentence: Tree) -> Tree | None:
    """Finds the subject's determiner, with a negated one spelt as two words."""
    subject = sentence.children[0].children if sentence.children else ()
    return subject[0].substitute(COMPQUANT) if subject else None


def sample_pairs(
    candidates: Iterable[tuple[Tree, Tree]],
    label: Callable[[Tree, Tree], str | None],
    split: Split,
    size: int,
    balance: float,
    others: Sequence[Collection[str]] = (RELATIONS,),
    progress: bool = False,
    keeps: Callable[[Tree, Tree], bool] | None = None,
) -> Datasets:
    """Takes distinct candidates, in order, until there are `size` for training and a quarter as many to test.

    In each set, the share `balance` is labelled `#` or `neutral`, and the groups of labels in `others` share
    the rest equally. A pair whose `label` is `None` is skipped. `keeps` is a slow last check, made only of a
    pair whose label is still wanted. If the candidates run out, the sets are smaller but still balanced.
    """
    sizes = {TRAIN: size, TEST: max(size // TRAINING_PAIRS_PER_TEST_PAIR, 1)}
    groups = [("#", NEUTRAL), *others]
    quotas = {side: _quotas(total, balance, len(others)) for side, total in sizes.items()}
    found: dict[str, list[list[tuple[int, Example]]]] = {side: [[] for _ in groups] for side in sizes}
    missing, seen = dict(sizes), set()
    numbered = enumerate(islice(candidates, _DRAWS_PER_PAIR * max(size, 1000)))

    def fresh() -> Iterator[tuple[int, str, Pair]]:
        for place, pair in numbered:
            if (side := split(*pair)) and missing[side] and pair not in seen:
                seen.add(pair)
                yield place, side, pair

    def group_with_room(side: str, relation: str | None) -> list[tuple[int, Example]] | None:
        group = next((number for number, labels in enumerate(groups) if relation in labels), None)
        return None if group is None or len(found[side][group]) == quotas[side][group] else found[side][group]

    with tqdm(total=sum(sizes.values()), unit="pair", disable=None if progress else True, leave=False) as bar:
        # Candidates are labelled in batches, so that every core can help, and then taken in their order.
        while any(missing.values()) and (
            batch := list(islice(fresh(), min(_BATCH, 32 + sum(missing.values()))))
        ):
            labels = map_all(partial(_of_pair, label), [pair for *_, pair in batch])
            labelled = zip(batch, labels, strict=True)
            wanted = [(*each, x) for each, x in labelled if x and group_with_room(each[1], x) is not None]
            pairs = [each[2] for each in wanted]
            are_kept = list(map_all(partial(_of_pair, keeps), pairs)) if keeps else [True] * len(pairs)
            for place, side, pair, relation in compress(wanted, are_kept):
                if (group := group_with_room(side, relation)) is not None:
                    group.append((place, Example(relation, *pair)))
                    missing[side] -= 1
                    bar.update()

    sets = {side: _balanced(found[side], quotas[side]) for side in sizes}
    for side, data in sets.items():
        if 0 < len(data) < sizes[side]:
            message = f"found {len(data):,} {side} pairs at this balance, not {sizes[side]:,}"
            warnings.warn(message, DataWarning, stacklevel=2)
    return sets


def in_turn(groups: Iterable[Iterable[T]]) -> Iterator[T]:
    """Yields the first item of each group, then the second of each, and so on."""
    return (item for item in chain.from_iterable(zip_longest(*groups)) if item is not None)


def _of_pair(function: Callable[[Tree, Tree], T], pair: Pair) -> T:
    return function(*pair)


def _quotas(total: int, balance: float, other_groups: int) -> list[int]:
    independent = round(balance * total)
    each, left_over = divmod(total - independent, other_groups)
    return [independent, *(each + (group < left_over) for group in range(other_groups))]


def _balanced(found: Sequence[list[tuple[int, Example]]], quotas: Sequence[int]) -> Dataset:
    """Trims each group to the share of its quota that the least filled one has reached."""
    groups = list(zip(found, quotas, strict=True))
    reached = min(len(examples) / quota for examples, quota in groups if quota)
    kept = sorted(each for examples, quota in groups for each in examples[: round(reached * quota)])
    return Dataset(tuple(example for _, example in kept))
