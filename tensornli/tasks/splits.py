"""Ways to hold data out: for validation, and to test generalisation."""

import hashlib
from collections.abc import Callable, Collection
from functools import cache

import numpy as np

from tensornli.errors import InputError, unknown
from tensornli.io.example_files import Source, as_dataset
from tensornli.logic.syntax import COMPQUANT
from tensornli.settings.config import Config
from tensornli.trees.examples import Dataset
from tensornli.trees.tree import Tree

TRAIN, TEST = "train", "test"
TEST_SHARE = 263 / 800  # Of the sentences, as in every published fold.

# Takes a premise and a hypothesis, and gives `TRAIN`, `TEST`, or `None` to drop the pair.
Split = Callable[[Tree, Tree], str | None]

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
    """Splits off a validation set of random examples, as `train` does when it is given none.

    The split is the same for every seed. Holding out whole sentences would also drop every pair
    that mixes the two parts.

    Args:
        data: A data set, a file or a list of files.
        share: The share of the examples to hold out.

    Returns:
        The training part and the validation part. Each has at least one example.

    Examples:
        >>> from tensornli import Example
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
    """Makes the split that a `--hold_out` rule names.

    Args:
        rule: `sentences`, `word:WORD@POSITION`, `together:WORD,WORD`, `determiners:FIRST,SECOND` or
            `depth:N`.
        seed: Chooses the test sentences, under the rule `sentences`.
        words: The task's words, among which the rule's word must be.
        sentences: All of the task's sentences, if they can be listed. The rule `sentences` then holds
            out exactly `TEST_SHARE` of them, and otherwise each sentence with that chance.

    Returns:
        A function from a pair to its side.
    """
    kind, _, detail = rule.partition(":")
    if rule == "sentences":
        return _by_sentence(seed, list(sentences))
    if kind == "depth" and detail.isascii() and detail.isdigit() and len(detail) < 5:
        return _test_if(lambda *pair: max(tree.depth for tree in pair) >= int(detail))
    if kind == "word" and "@" in detail:
        word, _, position = detail.partition("@")
        if word not in words:
            raise unknown("word", word, sorted(words))
        if position not in _POSITIONS:
            raise unknown("position", position, _POSITIONS)
        return _test_if(lambda *pair: _POSITIONS[position](word, *pair))
    if kind == "together" and detail.count(",") == 1:
        both = set(detail.split(","))
        for word in sorted(both.difference(words)):
            raise unknown("word", word, sorted(words))
        return _test_if(lambda *pair: any(both.issubset(tree.words) for tree in pair))
    if kind == "determiners" and detail.count(",") == 1:
        wanted = {Tree.leaf(name).substitute(COMPQUANT) for name in detail.split(",")}
        return _test_if(lambda *pair: set(map(_determiner, pair)) == wanted)
    raise InputError(
        f"cannot read --hold_out={rule}; write sentences, word:WORD@POSITION, together:WORD,WORD, "
        "determiners:FIRST,SECOND or depth:N"
    )


def apply_split(data: Dataset, split: Split) -> tuple[Dataset, Dataset]:
    """Divides a data set into its training part and its test part."""
    sides = [split(example.premise, example.hypothesis) for example in data]
    train, test = (
        data.select(n for n, side in enumerate(sides) if side == wanted) for wanted in (TRAIN, TEST)
    )
    return train, test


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


def _test_if(held: Callable[[Tree, Tree], bool]) -> Split:
    return lambda premise, hypothesis: TEST if held(premise, hypothesis) else TRAIN


@cache
def _determiner(sentence: Tree) -> Tree | None:
    """Finds the subject's determiner, with a negated one spelt as two words."""
    subject = sentence.children[0].children if sentence.children else ()
    return subject[0].substitute(COMPQUANT) if subject else None
