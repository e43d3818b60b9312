"""Training batches, cut once for a whole study. Each seed draws from them on the device, by its own key."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from tensornli.data.batching.batch import Batches, NumberedExamples, arrange
from tensornli.data.batching.groups import LEFT, RIGHT, Groups, count_groups, group_by
from tensornli.settings.config import Config

_MOST_SHUFFLES = 32
_MOST_WORDS = 2**23  # Of all the shuffles together, unless one alone has more. It bounds time and memory.
_FEWEST_GROUPS = 16  # With fewer in a batch, its gradient would depend on too few sentences.
_MOST_PADDING = 0.2  # As a share of the examples.


class Pool(NamedTuple):
    """Several shuffles of a data set, cut into batches.

    Attributes:
        batches: Those of all the shuffles.
        shuffles: For each shuffle, the numbers of its batches, which hold every example once.
    """

    batches: Batches
    shuffles: Int[np.ndarray, "shuffles steps"]

    @property
    def steps_per_epoch(self) -> int:
        """The number of batches in one shuffle."""
        return self.shuffles.shape[1]


def cut_pool(data: NumberedExamples, config: Config, grouped: bool) -> Pool:
    """Shuffles the examples a number of times, in the same way for every seed, and cuts the batches.

    Args:
        data: The training examples.
        config: Gives the size of a batch and of a group, and the number of epochs.
        grouped: Whether the composition function is faster on groups of nodes with a child in common.

    Returns:
        A shuffle for each epoch, or fewer if there are many epochs or many words.
    """
    batch_size = config.pairs_per_step(len(data))
    shuffles = max(min(config.max_epochs, _MOST_SHUFFLES, _MOST_WORDS // data.words_in_an_epoch), 1)
    random = np.random.default_rng(0)
    orders = [random.permutation(len(data)) for _ in range(shuffles)]
    if grouping := _choose_grouping(data.sentences, batch_size, config.group_size):
        side, group_size = grouping
        plans = [
            _plan_groups(order, data.sentences[side], group_size, batch_size, random) for order in orders
        ]
        premises = np.arange(batch_size, dtype=np.int32).reshape(-1, group_size)
        groups = Groups.sharing(side, premises, batch_size + premises)
    else:
        plans, groups = [arrange(order, batch_size) for order in orders], None
    plan = np.concatenate(plans)
    batches = data.cut_for_training(plan, grouped)._replace(groups=groups)
    return Pool(batches, np.arange(len(plan), dtype=np.int32).reshape(shuffles, -1))


def _choose_grouping(
    sentences: Int[np.ndarray, "sides examples"], batch_size: int, largest: int
) -> tuple[int, int] | None:
    """Gives the shared side and the size of the largest groups that the data fills, if there are any."""
    sides, examples = sentences.shape
    if sides < 2:
        return None
    for group_size in range(min(largest, batch_size // _FEWEST_GROUPS), 1, -1):
        if batch_size % group_size != 0:
            continue
        for side in (RIGHT, LEFT):
            if count_groups(sentences[side], group_size) * group_size <= (1 + _MOST_PADDING) * examples:
                return side, group_size
    return None


def _plan_groups(
    order: Int[np.ndarray, "examples"],
    shared_sentences: Int[np.ndarray, "examples"],
    group_size: int,
    batch_size: int,
    random: np.random.Generator,
) -> Int[np.ndarray, "steps size"]:
    """Plans one shuffle as batches of groups. They are dealt out in turn, so no batch is nearly empty."""
    places = group_by(shared_sentences[order], group_size)
    groups = random.permutation(np.where(places >= 0, order[places], -1))
    steps = math.ceil(groups.size / batch_size)
    empty_groups = steps * batch_size // group_size - len(groups)
    padded = np.pad(groups, ((0, empty_groups), (0, 0)), constant_values=-1)
    return padded.reshape(-1, steps, group_size).swapaxes(0, 1).reshape(steps, batch_size)
