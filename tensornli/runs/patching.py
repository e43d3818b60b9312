"""Patching: a forward pass in which a chosen node of each example, its site, gets another vector.

A site goes from the user's name for it to a `Place` in its tree, and then to a slot in its batch. Two
compiled steps follow: reading the vectors at the sites, and going on from their replacements. A user's
function runs between the two, so it may be anything that JAX can transform.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, no_type_check

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct
from jaxtyping import Array, ArrayLike, Float, Int

from tensornli.core.composition import Params
from tensornli.core.evaluator import Leaves, TreeReader, evaluate_forest, take
from tensornli.core.network import Classifier, map_batches
from tensornli.errors import InputError, excerpt
from tensornli.logic.syntax import COMPQUANT
from tensornli.runs.encoding import InputForm
from tensornli.trees.batch import Batches, Plan, arrange, bucket, fill_padding
from tensornli.trees.examples import Dataset, Example
from tensornli.trees.forest import PackedForests, PaddedForest, build_forest
from tensornli.trees.tree import Tree, parse_tree
from tensornli.trees.tree_batches import EncodedPairs, label_numbers
from tensornli.trees.word_batches import PaddedText
from tensornli.zoo.readers import Encoder, SequenceReader, StateLayer, StateReader, by_group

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


Vectors = Float[Array, "examples d"]
Patch = Callable[[Float[Array, "d"]], Float[ArrayLike, "d"]] | Float[ArrayLike, "examples d"]
"""A function of one node's vector, or the new vector of each example."""
_SlotsAndVectors = Sequence[tuple[Int[Array, "n"], Float[Array, "n _"]]]


@no_type_check  # JAX rebuilds a pytree around placeholders, so its shapes cannot be checked at run time.
class SitedData(struct.PyTreeNode):
    """A data set with chosen nodes, as a pytree of arrays, from `Network.encode(data, sites=...)`.

    Attributes:
        labels: The class number of each example, in order.
        arrays: The examples with their sites.
        at_roots: For each patch, whether all its sites are whole sentences. Those patches come last.
    """

    labels: Int[Array, "examples"]
    arrays: SitedBatches
    at_roots: tuple[bool, ...] = struct.field(pytree_node=False)


def encode_sites(form: InputForm, data: Dataset, places: Places, batch_size: int = 256) -> SitedData:
    """Encodes examples for one patch or several. A patch under another must come before it."""
    at_roots = tuple(all(map(Place.is_root, each, data)) for each in places)
    if isinstance(form.function, Encoder) and not form.function.patched:
        for each in (each for each, is_root in zip(places, at_roots, strict=True) if not is_root):
            if not all(map(Place.is_word, each, data)):
                raise InputError(
                    f"{form.config.model} has a vector for each word and for the sentence, and "
                    "none for a phrase; patch words only, or whole sentences only"
                )
    arrays = sited_batches(form, data, places, min(bucket(len(data)), batch_size))
    class_numbers = jnp.asarray(arrays.batches.labels.ravel()[: len(data)])
    return SitedData(class_numbers, jax.device_put(arrays), at_roots)


def apply_patches(
    classifier: Classifier, params: Params, sited: SitedData, patches: Sequence[Patch]
) -> Float[Array, "examples classes"]:
    """The logits under these patches, which go to the data's first sites."""
    replacements: tuple[Vectors, ...] = ()
    for patch in patches:
        vectors = site_vectors(classifier, params, sited, replacements)
        replacements += (_new_vectors(patch, vectors),)
    return _logits(classifier, params, sited, replacements)


def _new_vectors(patch: Any, vectors: Vectors) -> Vectors:
    def checked(new: Any, like: Array) -> Array:
        found = np.shape(new) if hasattr(new, "shape") or isinstance(new, list) else type(new).__name__
        if found != like.shape:
            raise InputError(f"patch must give, or be, an array of the shape {like.shape}, not {found}")
        return jnp.asarray(new, like.dtype)

    if not callable(patch):
        return checked(patch, vectors)
    if len(vectors) == 1:  # Without vmap, the function may use NumPy.
        return checked(patch(vectors[0]), vectors[0])[None]
    return jax.vmap(lambda vector: checked(patch(vector), vector))(vectors)


@partial(jax.jit, static_argnums=0)
def site_vectors(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...] = ()
) -> Vectors:
    """The vectors at the first site that has no replacement yet."""
    return _per_example(lambda number: _read(classifier, params, sited, replacements, number)[1], sited)


def batch_logits(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...], number: Array
) -> Float[Array, "size classes"]:
    """The logits of one batch, given the replacements for the whole data set."""
    return classifier.head(params, _read(classifier, params, sited, replacements, number)[0])


@partial(jax.jit, static_argnums=0)
def _logits(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...]
) -> Float[Array, "examples classes"]:
    return _per_example(partial(batch_logits, classifier, params, sited, replacements), sited)


def _per_example(of_batch: Callable[[Array], Array], sited: SitedData) -> Float[Array, "examples n"]:
    by_batch = map_batches(lambda number, _: of_batch(number), sited.arrays.batches)
    return jax.lax.collapse(by_batch, 0, 2)[: len(sited.labels)]


def _read(
    classifier: Classifier, params: Params, sited: SitedData, replacements: tuple[Vectors, ...], number: Array
) -> tuple[Float[Array, "roots width"], Float[Array, "size d"]]:
    """A batch's sentence vectors, and those at the first site without a replacement, or at the last."""
    arrays = sited.arrays
    batch, sentences, slots = arrays.batches.at(number), arrays.sentences[number], arrays.slots[number]
    values = [each[arrays.examples[number]] for each in replacements]
    watched = min(len(values), len(sited.at_roots) - 1)
    inner = [(slots[patch], new) for patch, new in enumerate(values) if not sited.at_roots[patch]]
    read: Callable[..., Any] = _read_trees if isinstance(classifier.reader, TreeReader) else _read_words
    leaves = classifier.leaves(params, batch)
    vectors, seen = read(classifier.reader, params["compose"], leaves, batch.forest, inner, slots[watched])
    for patch, new in list(enumerate(values))[len(inner) :]:
        vectors = vectors.at[sentences[patch]].set(new)
    return vectors, vectors[sentences[watched]] if sited.at_roots[watched] else seen


def _read_trees(
    reader: TreeReader,
    params: Params,
    leaves: Leaves,
    forest: PaddedForest,
    patches: _SlotsAndVectors,
    watched: Int[Array, "n"],
) -> tuple[Float[Array, "roots size"], Float[Array, "n _"]]:
    """The vectors of the roots and of the `watched` slots, under patches that come lower nodes first.

    A patched node becomes a new leaf, which its parent reads in its place. Of a pytree state, the rest stays.
    """
    layer, columns = reader.layer, slice(None)
    if isinstance(reader, StateReader):
        layer, leaves = reader.pack_leaves(params, leaves)
        columns = layer.vector_columns()
    nodes = evaluate_forest(layer, params, leaves, forest, plain_autodiff=True)
    moved = jnp.arange(len(nodes))  # Where each slot of the first forest is read from now.
    for slots, vectors in patches:
        states = take(nodes, moved[slots]).at[:, columns].set(vectors) if reader.function.leaf else vectors
        leaves = jnp.concatenate([states, leaves])
        moved = (moved + len(slots)).at[slots].set(jnp.arange(len(slots)))
        children: dict[str, Any] = {"left": moved[forest.left], "right": moved[forest.right]}
        nodes = evaluate_forest(layer, params, leaves, forest._replace(**children), plain_autodiff=True)
    roots = take(nodes, moved[forest.roots])
    if isinstance(reader, StateReader) and isinstance(layer, StateLayer):
        roots, _ = reader.read_out(layer, roots)
    return roots, take(nodes, moved[watched])[:, columns]


def _read_words(
    reader: SequenceReader,
    params: Params,
    leaves: Leaves,
    text: PaddedText,
    patches: _SlotsAndVectors,
    watched: Int[Array, "n"],
) -> tuple[Float[Array, "roots size"], Float[Array, "n _"]]:
    """`_read_trees` for a model without trees. A slot is a word's position among the leaves."""
    replaced, new = jnp.zeros(len(leaves), bool), leaves
    for slots, vectors in patches:
        replaced, new = replaced.at[slots].set(True), new.at[slots].set(vectors)
    if not reader.function.patched:
        return reader.read(params, new, text)[0], take(new, watched)
    read_group = jax.vmap(partial(reader.function.patched, params))
    words, flags, values = (by_group(each, text) for each in (leaves, replaced, new))
    states = list(map(read_group, words, text.masks, flags, values))
    after_last_words = jnp.concatenate([each[:, -1] for each in states])
    after_each_word = jnp.concatenate([jax.lax.collapse(each, 0, 2) for each in states])
    return take(after_last_words, text.roots), take(after_each_word, watched)
