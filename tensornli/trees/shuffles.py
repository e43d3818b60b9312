"""Shuffling the training examples into batches, once for all seeds."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
from jaxtyping import Int

from tensornli.settings.config import Config
from tensornli.trees.batch import (
    LEFT,
    RIGHT,
    Batches,
    Groups,
    Plan,
    Pool,
    arrange,
    count_groups,
    fill_padding,
    group_by,
    sentences_of,
)
from tensornli.trees.forest import PackedForests, concatenate, pack_forests, whole_forest_if_cheaper
from tensornli.trees.tree_batches import EncodedPairs
from tensornli.trees.word_batches import EncodedText

_MAX_SHUFFLES = 32
_MAX_WORDS = 2**23  # Of all the shuffles together, unless one alone has more. It bounds time and memory.
_MIN_GROUPS = 16  # With fewer in a batch, its gradient would depend on too few sentences.
_MAX_PADDING = 0.2  # As a share of the examples.


class Shuffles:
    """A shuffle for each epoch, or fewer if there are many epochs or many words. `pool` has their batches.

    The pool has room for as many shuffles as any number of epochs would use, so one compiled program serves
    them all. Laying out trees in rows is slow, so that waits until `build` asks for a shuffle. Till then
    a sample stands in its place. `grouped` says whether the model is faster on `Groups` of nodes.
    """

    def __init__(self, data: EncodedPairs | EncodedText, config: Config, grouped: bool) -> None:
        self._data, self._batch_size = data, config.pairs_per_step(len(data))
        self._grouping = _choose_grouping(data.sentences, self._batch_size, config.group_size)
        room = max(min(_MAX_SHUFFLES, _MAX_WORDS // data.words_in_an_epoch), 1)
        count = min(config.max_epochs, room)
        (sample,), plans = self._plan(1), self._plan(count if self._grouping else room)
        plan = np.concatenate([plans[number % len(plans)] for number in range(room)])
        self._waiting: dict[int, Plan] = {}  # The shuffles that are still to be built, by their numbers.

        roots = sentences_of(sample, data.sentences)
        if isinstance(data, EncodedText) or data.node_labels or data.owners:
            batches = data.batches(plan)
        elif whole := whole_forest_if_cheaper(data.forest, roots, grouped):
            layout, slots = whole
            layout = layout._replace(roots=slots[sentences_of(plan, data.sentences)])
            batches = Batches.of(layout, plan, data.labels, data.rarity)
        else:
            first = pack_forests(data.forest, roots)
            leaves, stored, rows = (size + size // 8 + 2 for size in first.sizes)
            self._sample = first.padded(min(leaves, len(data.forest.words)), stored, rows)
            forests, plan = concatenate([self._sample] * room), np.tile(sample, (room, 1))
            batches = Batches.of(forests, plan, data.labels, data.rarity)
            self._waiting = {n: plans[n] for n in range(count) if not np.array_equal(plans[n], sample)}
        numbers = np.arange(len(plan), dtype=np.int32).reshape(room, -1)
        self.pool = Pool(batches._replace(groups=self._groups()), numbers, np.array(count, np.int32))

    def build(self, numbers: Iterable[int] = range(_MAX_SHUFFLES)) -> bool:
        """Writes these shuffles, or all of them, into the pool's arrays. It returns whether any was new."""
        new = {number: self._waiting.pop(number) for number in numbers if number in self._waiting}
        for number, plan in new.items():
            self._store(number, plan)
        return bool(new)

    def _store(self, number: int, plan: Plan) -> None:
        data, sample, batches = self._data, self._sample, self.pool.batches
        assert isinstance(data, EncodedPairs)
        packed = pack_forests(data.forest, sentences_of(plan, data.sentences), width=sample.left.shape[1])
        if np.greater(packed.sizes, sample.sizes).any():
            return  # It is rare for one to outgrow the sample by an eighth. The sample then keeps its place.
        packed = packed.padded(*sample.sizes)
        packed = packed._replace(first_row=packed.first_row + number * len(packed.left))
        stacked = [name for name in PackedForests._fields if name != "row_numbers"]
        pairs = [(getattr(batches.sentences, name), getattr(packed, name)) for name in stacked]
        pairs += [(batches.labels, data.labels[fill_padding(plan)]), (batches.mask, plan >= 0)]
        for whole, part in pairs:
            if part is not None:
                whole[number * len(part) : (number + 1) * len(part)] = part

    def _plan(self, count: int) -> list[Plan]:
        random = np.random.default_rng(0)
        orders = [random.permutation(len(self._data)) for _ in range(count)]
        if not self._grouping:
            return [arrange(order, self._batch_size) for order in orders]
        side, size = self._grouping
        return [_plan_groups(x, self._data.sentences[side], size, self._batch_size, random) for x in orders]

    def _groups(self) -> Groups | None:
        if not self._grouping:
            return None
        side, size = self._grouping
        premises = np.arange(self._batch_size, dtype=np.int32).reshape(-1, size)
        return Groups.sharing(side, premises, self._batch_size + premises)


def _choose_grouping(
    sentences: Int[np.ndarray, "sides examples"], batch_size: int, largest: int
) -> tuple[int, int] | None:
    """The shared side and the size of the largest groups of pairs that need little padding, if any do."""
    sides, examples = sentences.shape
    if sides < 2:
        return None
    for size in range(min(largest, batch_size // _MIN_GROUPS), 1, -1):
        if batch_size % size != 0:
            continue
        for side in (RIGHT, LEFT):
            if count_groups(sentences[side], size) * size <= (1 + _MAX_PADDING) * examples:
                return side, size
    return None


def _plan_groups(
    order: Int[np.ndarray, "examples"],
    shared_sentences: Int[np.ndarray, "examples"],
    group_size: int,
    batch_size: int,
    random: np.random.Generator,
) -> Plan:
    """Plans one shuffle as batches of groups. They are dealt out in turn, so no batch is nearly empty."""
    places = group_by(shared_sentences[order], group_size)
    groups = random.permutation(np.where(places >= 0, order[places], -1))
    steps = math.ceil(groups.size / batch_size)
    empty_groups = steps * batch_size // group_size - len(groups)
    padded = np.pad(groups, ((0, empty_groups), (0, 0)), constant_values=-1)
    return padded.reshape(-1, steps, group_size).swapaxes(0, 1).reshape(steps, batch_size)
