"""Entailment as the inclusion of features: the dimensions in which a vector is positive."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError

if TYPE_CHECKING:
    from jaxtyping import Float

MEASURES = ("weeds", "clarke", "balapinc")


@explains_wrong_arguments
def inclusion(narrow: Float[np.ndarray, "*axes"], broad: Float[np.ndarray, "*axes"]) -> dict[str, float]:
    """How far the first vector's features are among the second's. Neither may be negative or zero.

    `included` says whether all are. `weeds` is the share of its weight on shared features (Weeds and
    Weir 2003), and `clarke` the share that the second's weights cover (Clarke 2009). `balapinc` also
    asks that they rank high in both, and that the two are alike (Kotlerman et al. 2010).

    >>> found = inclusion(np.array([3, 1, 0]), np.array([2, 0, 5]))
    >>> found["included"], found["weeds"], found["clarke"]
    (False, 0.75, 0.5)
    """
    u, v = (np.ravel(each).astype(np.float64) for each in (narrow, broad))
    if np.shape(narrow) != np.shape(broad) or not all(x.min() >= 0 and x.any() for x in (u, v)):
        raise InputError("feature inclusion needs two non-negative vectors of one shape, and neither zero")
    shared, ranks = (u > 0) & (v > 0), np.zeros(len(v))
    ranks[_by_weight(v)] = np.arange(1, np.count_nonzero(v) + 1)
    found = ranks[_by_weight(u)]
    precision = np.cumsum(found > 0) / np.arange(1, len(found) + 1)
    apinc = np.mean(precision * np.where(found > 0, 1 - found / (np.count_nonzero(v) + 1), 0))
    lin = (u + v)[shared].sum() / (u + v).sum()
    return {
        "included": bool(found.all()),
        "weeds": float(u[shared].sum() / u.sum()),
        "clarke": float(np.minimum(u, v).sum() / u.sum()),
        "balapinc": float(np.sqrt(lin * apinc)),
    }


def _by_weight(vector: Float[np.ndarray, "d"]) -> np.ndarray:
    (features,) = vector.nonzero()
    return features[np.argsort(-vector[features], kind="stable")]
