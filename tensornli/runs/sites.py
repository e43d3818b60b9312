"""Sites, the nodes that a patch replaces: from the user's name for one to its slot in a batch."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Int

from tensornli.errors import InputError, excerpt
from tensornli.logic.syntax import COMPQUANT
from tensornli.runs.encoding import InputForm
from tensornli.trees.batch import Batches, Plan, arrange, fill_padding
from tensornli.trees.examples import Dataset, Example
from tensornli.trees.forest import PackedForests, build_forest
from tensornli.trees.tree import Tree, parse_tree
from tensornli.trees.tree_batches import EncodedPairs, label_numbers

Site = str | Tree | tuple[str | int, int | Sequence[int | str]]
"""A bracketed phrase that occurs once, or a side with a path or with the position of a word.

A side is `premise`, `hypothesis` or `sentence`, or 0 or 1. A path leads down from the root, with 0 for a left
child and 1 for a right one, so `("premise", ())` is the whole premise. Positions count from 0.
"""

_SIDES = {"premise": 0, "sentence": 0, "hypothesis": 1, 0: 0, 1: 1}
_STEPS = {0: 0, "0": 0, "left": 0, 1: 1, "1": 1, "right": 1}


class Place(NamedTuple):
    """A node of an example: 0 for the premise or 1 for the hypothesis, and its number in postfix order."""

    side: int
    node: int

    def is_root(self, example: Example) -> bool:
        return self.node == len(example.sentences[self.side].postfix) - 1

    def is_word(self, example: Example) -> bool:
        return example.sentences[self.side].postfix[self.node] is not None

    def last_token(self, example: Example, brackets: bool) -> int:
        """The position of its last word or, if brackets are tokens, of its closing bracket."""
        tree = example.sentences[self.side]
        if not brackets:
            return sum(item is not None for item in tree.postfix[: self.node + 1]) - 1
        return [at for at, token in enumerate(tree.tokens(brackets=True)) if token != "("][self.node]


def locate_in_each(data: Dataset, sites: Any, compquant: bool) -> list[Place]:
    """`locate` for each example, given a list of sites or one site for all."""
    every = [sites] * len(data) if _is_one_site(sites) else sites
    if not isinstance(every, Sequence) or len(every) != len(data):
        raise InputError(f"sites must be one site, or a list with one for each of the {len(data):,} examples")
    places = []
    for number, (example, site) in enumerate(zip(data, every, strict=True), 1):
        try:
            places.append(locate(example, site, compquant))
        except InputError as error:
            raise InputError(f"{data.place(example)}: example {number}: {error}") from None
    return places


def locate(example: Example, site: Any, compquant: bool = False) -> Place:
    """Finds the node that a `Site` names. With `compquant`, a phrase is first spelt as the example is.

    >>> example = Example("<", parse_tree("((all pets) walk)"), parse_tree("((some pets) walk)"))
    >>> locate(example, "(some pets)"), locate(example, ("premise", (0, 1))), locate(example, (1, 2))
    (Place(side=1, node=2), Place(side=0, node=1), Place(side=1, node=3))
    """
    if isinstance(site, str | Tree):
        try:
            phrase = parse_tree(site) if isinstance(site, str) else site
        except InputError as error:
            raise InputError(f"the site {excerpt(str(site))}: {error}") from None
        return _locate_phrase(example, phrase.substitute(COMPQUANT) if compquant else phrase)
    if not _is_one_site(site):
        raise InputError(
            f"a site is a bracketed phrase or (side, path), such as ('premise', (0, 1)), not {site!r}"
        )
    side, way = _SIDES[site[0]], site[1]
    if side >= len(example.sentences):
        raise InputError(f"{site!r}: a single sentence has no hypothesis")
    tree = example.sentences[side]
    if isinstance(way, numbers.Integral):
        words = [node for node, item in enumerate(tree.postfix) if item is not None]
        if not 0 <= int(way) < len(words):
            raise InputError(f"{site!r}: {excerpt(str(tree))} has positions 0 to {len(words) - 1}")
        return Place(side, words[int(way)])
    start = 0
    for step in way:
        if step not in _STEPS or not tree.children:
            raise InputError(f"{site!r}: there is no such path in {excerpt(str(example.sentences[side]))}")
        start += len(tree.children[0].postfix) * _STEPS[step]
        tree = tree.children[_STEPS[step]]
    return Place(side, start + len(tree.postfix) - 1)


def _is_one_site(given: Any) -> bool:
    """Tells a site from a list of them."""
    if isinstance(given, str | Tree):
        return True
    is_pair = isinstance(given, tuple) and len(given) == 2 and isinstance(given[0], str | int)
    return is_pair and given[0] in _SIDES and isinstance(given[1], numbers.Integral | Sequence)


def _locate_phrase(example: Example, phrase: Tree) -> Place:
    found = [
        Place(side, node)
        for side, tree in enumerate(example.sentences)
        for node, subtree in enumerate(tree.subtrees())
        if subtree.postfix == phrase.postfix
    ]
    if len(found) == 1:
        return found[0]
    if not found:
        sentences = " or ".join(excerpt(str(tree)) for tree in example.sentences)
        raise InputError(f"{excerpt(str(phrase))} is no phrase of {sentences}")
    options = " or ".join(repr(_as_site(example, place)) for place in found[:4])
    raise InputError(
        f"{excerpt(str(phrase))} occurs {len(found)} times; name one by its side and path: {options}"
    )


def _as_site(example: Example, place: Place) -> Site:
    tree, node, path = example.sentences[place.side], place.node, []
    while node != len(tree.postfix) - 1:
        left, right = tree.children
        path.append(int(node >= len(left.postfix)))
        tree, node = (right, node - len(left.postfix)) if path[-1] else (left, node)
    return ("premise", "hypothesis")[place.side], tuple(path)


Places = Sequence[Sequence[Place]]  # For each patch, its place in every example.


class SitedBatches(NamedTuple):
    """Every example once and in order, with its sites.

    Attributes:
        batches: The examples.
        examples: The number of the example at each place of each batch.
        sentences: For each patch, the number of its sentence among its batch's roots.
        slots: For each patch, its node's slot in the forest or, in a text, its word's place among the leaves.
    """

    batches: Batches
    examples: Int[np.ndarray, "batches size"]
    sentences: Int[np.ndarray, "batches patches size"]
    slots: Int[np.ndarray, "batches patches size"]


def sited_batches(form: InputForm, data: Dataset, places: Places, size: int) -> SitedBatches:
    """Builds batches of `size` examples in which no node is shared, so that each can be patched alone."""
    plan = arrange(np.arange(len(data)), size)
    examples = fill_padding(plan)
    sides = np.array([[place.side for place in each] for each in places])
    sentences = _by_batch(sides, examples) * size + np.arange(size)
    if form.reads == "trees":
        batches, slots = _tree_batches(form, data, places, plan)
    else:
        batches = form.encode_text(data, share=False).batches(plan)
        slots = _leaves_of(batches, sentences, _by_batch(_positions(form, data, places), examples))
    return SitedBatches(batches, examples, sentences, slots)


def _by_batch(
    values: Int[np.ndarray, "patches examples"], examples: Plan
) -> Int[np.ndarray, "batches patches size"]:
    return values[:, examples].swapaxes(0, 1)


def _tree_batches(
    form: InputForm, data: Dataset, places: Places, plan: Plan
) -> tuple[Batches, Int[np.ndarray, "batches patches size"]]:
    form.require_readable(data)
    trees = [example.sentences[side] for side in range(data.arity) for example in data]
    forest = build_forest(trees, form.vocabulary.index, share=False, visit=True, tags=form.node_tagger())
    starts = np.cumsum([0, *(len(tree.postfix) for tree in trees)])
    nodes = forest.visited[
        [[starts[x.side * len(data) + n] + x.node for n, x in enumerate(each)] for each in places]
    ]
    encoded = EncodedPairs(forest, label_numbers(data, form.labels), owners=form.config.senses > 1)
    batches = encoded.batches(plan, inside=_by_batch(nodes, fill_padding(plan)).reshape(len(plan), -1))
    assert isinstance(batches.sentences, PackedForests)
    roots, slots = np.split(batches.sentences.roots, [data.arity * plan.shape[1]], axis=1)
    without_sites = batches._replace(sentences=batches.sentences._replace(roots=roots))
    return without_sites, slots.reshape(len(plan), len(places), -1)


def _positions(form: InputForm, data: Dataset, places: Places) -> Int[np.ndarray, "patches examples"]:
    """The last token of each site. A whole document ends where the model stops reading it."""
    positions = np.zeros((len(places), len(data)), np.int32)
    for patch, of_examples in enumerate(places):
        for number, (example, place) in enumerate(zip(data, of_examples, strict=True)):
            position = place.last_token(example, form.config.bracket_tokens)
            length = sum(map(len, form.sentences(example.sentences[place.side])))
            if position >= length and not place.is_root(example):
                raise InputError(
                    f"{data.place(example)}: {form.config.model} does not read as far as that site"
                )
            positions[patch, number] = min(position, length - 1)
    return positions


def _leaves_of(
    batches: Batches,
    sentences: Int[np.ndarray, "batches patches size"],
    positions: Int[np.ndarray, "batches patches size"],
) -> Int[np.ndarray, "batches patches size"]:
    """Finds the word at each position of each sentence. A batch's texts lie in the order of their numbers."""
    slots = np.zeros_like(positions)
    for number, batch in enumerate(batches.each()):
        real = np.flatnonzero(batch.forest.owners >= 0)
        starts = np.searchsorted(batch.forest.owners[real], batch.forest.roots[sentences[number]])
        slots[number] = real[starts + positions[number]]
    return slots
