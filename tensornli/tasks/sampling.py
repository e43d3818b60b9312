"""Drawing labelled pairs until each side of a split has its size and balance."""

import warnings
from collections.abc import Callable, Iterable
from itertools import islice

from tensornli.base.errors import DataWarning
from tensornli.data.examples import Dataset, Example
from tensornli.data.splits import TEST, TRAIN, Split
from tensornli.trees.tree import Tree

_DRAWS_PER_PAIR = 40
_TRAINING_PAIRS_PER_TEST_PAIR = 4


def fill(
    candidates: Iterable[tuple[Tree, Tree]],
    label: Callable[[Tree, Tree], str | None],
    split: Split,
    size: int,
    balance: float,
) -> dict[str, Dataset]:
    """`size` distinct training pairs, a quarter as many for the test, and `balance` of each labelled `#`.

    A pair whose `label` is `None` is passed over. If the candidates run out, the balance is kept
    and the size gives way.
    """
    sizes = {TRAIN: size, TEST: max(size // _TRAINING_PAIRS_PER_TEST_PAIR, 1)}
    room = {(side, True): round(balance * total) for side, total in sizes.items()}
    room |= {(side, False): total - room[side, True] for side, total in sizes.items()}
    found: dict[tuple[str, bool], list[tuple[int, Example]]] = {key: [] for key in room}
    seen = set()
    for number, pair in enumerate(islice(candidates, _DRAWS_PER_PAIR * max(size, 1000))):
        side = split(*pair)
        if side is None or not room[side, True] + room[side, False] or pair in seen:
            continue
        seen.add(pair)
        relation = label(*pair)
        if relation and room[key := (side, relation == "#")]:
            room[key] -= 1
            found[key].append((number, Example(relation, *pair)))
            if not any(room.values()):
                break

    sets = {}
    for side, total in sizes.items():
        parts = [(found[side, kind], len(found[side, kind]) + room[side, kind]) for kind in (True, False)]
        reached = min(len(part) / wanted for part, wanted in parts if wanted)
        kept = sorted(item for part, wanted in parts for item in part[: round(reached * wanted)])
        sets[side] = Dataset(tuple(example for _, example in kept))
        if 0 < len(kept) < total:
            message = f"found {len(kept):,} {side} pairs at this balance, not {total:,}"
            warnings.warn(message, DataWarning, stacklevel=2)
    return sets
