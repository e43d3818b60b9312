"""The points of a sweep over learning rates and penalties."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from tensornli.base.errors import InputError, unknown
from tensornli.settings.config import Config, Scalars
from tensornli.settings.recipes import resolve_config


def sweep_points(over: Mapping[str, Sequence[float]], **settings: Any) -> dict[str, Config]:
    """Makes a config for every combination of some values.

    Args:
        over: The values of `learning_rate`, `l2` or `l1`.
        **settings: What the points have in common, as for `configure`.

    Returns:
        Each config, by the name of its run folder.

    Examples:
        >>> list(sweep_points({"l2": [0.1, 0.2], "learning_rate": [0.01]}, model="trnn"))
        ['l2=0.1_learning_rate=0.01', 'l2=0.2_learning_rate=0.01']
    """
    for name in over:
        if name not in Scalars._fields:
            raise unknown("setting to sweep", name, Scalars._fields)
    points: list[dict[str, Any]] = [
        dict(zip(over, values, strict=True)) for values in itertools.product(*over.values())
    ]
    configs = [resolve_config(**settings | point) for point in points]
    if not over or not configs:
        raise InputError("a sweep needs a setting and at least one value, as in l2=1e-4,3e-4")
    return {"_".join(f"{name}={getattr(each, name)}" for name in over): each for each in configs}
