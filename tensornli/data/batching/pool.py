"""Training batches, cut once for a whole study. Each seed draws from them on the device, by its own key."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tensornli.data.batching.batch import Batches, arrange
from tensornli.data.batching.groups import LEFT, RIGHT, Groups, count_groups, group_by
from tensornli.data.batching.input_form import NumberedExamples
from tensornli.data.batching.tree_batches import EncodedPairs
from tensornli.settings.config import Config

if TYPE_CHECKING:
    from jaxtyping import Int

_MOST_SHUFFLES = 32
_MOST_WORDS = 1 << 23  # Of all the shuffles together, unless one alone has more. It bounds time and memory.
_FEWEST_GROUPS = 16  # With fewer in a batch, its gradient would speak of too few sentences.
_MOST_PADDING = 0.2


class Pool(NamedTuple):
    """Several shuffles of a data set. Each row of `shuffles` names batches that hold every example once."""

    batches: Batches
    shuffles: Int[np.ndarray, "shuffles steps"]


def cut_pool(data: NumberedExamples, config: Config, grouped: bool) -> Pool:
    """Shuffles the examples a number of times, in the same way for every seed, and cuts the batches.

    Args:
        data: The training examples.
        config: Gives the size of a batch and of a group, and the number of epochs.
        grouped: Whether the composition function is faster on groups of nodes with a child in common.
    """
    size, random = config.pairs_per_step(len(data)), np.random.default_rng(0)
    count = max(min(config.max_epochs, _MOST_SHUFFLES, _MOST_WORDS // data.words_in_an_epoch), 1)
    orders = [random.permutation(len(data)) for _ in range(count)]
    if grouping := _choose_grouping(data.sentences, size, config.group_size):
        side, members = grouping
        plans = [_plan_groups(order, data.sentences[side], members, size, random) for order in orders]
        places = np.arange(size, dtype=np.int32).reshape(-1, members)
        groups = Groups.sharing(side, places, size + places)
    else:
        plans, groups = [arrange(order, size) for order in orders], None
    plan = np.concatenate(plans)
    batches = data.cut_or_keep_whole(plan, grouped) if isinstance(data, EncodedPairs) else data.cut(plan)
    return Pool(batches._replace(groups=groups), np.arange(len(plan), dtype=np.int32).reshape(count, -1))


def _choose_grouping(
    sentences: Int[np.ndarray, "sides examples"], batch_size: int, largest: int
) -> tuple[int, int] | None:
    """The shared side and the size of the largest groups that the data fills, if there are any."""
    if len(sentences) < 2:
        return None
    for members in range(min(largest, batch_size // _FEWEST_GROUPS), 1, -1):
        for side in (RIGHT, LEFT) if batch_size % members == 0 else ():
            if count_groups(sentences[side], members) * members <= (1 + _MOST_PADDING) * sentences.shape[1]:
                return side, members
    return None


def _plan_groups(
    order: Int[np.ndarray, "examples"],
    shared: Int[np.ndarray, "examples"],
    members: int,
    batch_size: int,
    random: np.random.Generator,
) -> Int[np.ndarray, "steps size"]:
    """One shuffle as batches of groups, which are dealt out in turn so that no batch is nearly empty."""
    table = group_by(shared[order], members)
    groups = random.permutation(np.where(table >= 0, order[table], -1))
    steps = math.ceil(groups.size / batch_size)
    dealt = np.pad(groups, ((0, steps * batch_size // members - len(groups)), (0, 0)), constant_values=-1)
    return dealt.reshape(-1, steps, members).swapaxes(0, 1).reshape(steps, batch_size)
