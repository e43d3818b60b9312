"""Entailment as the inclusion of features, which are the dimensions in which a vector is positive."""

from __future__ import annotations

from typing import TypedDict

import numpy as np
from jaxtyping import Float, Int, Real

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.distributional.spaces.space import near_one


class Inclusion(TypedDict):
    """How far one vector's features are among another's. Each measure is from 0 to 1.

    Attributes:
        included: Whether all of them are.
        weeds: The share of the first vector's weight that is on shared features (Weeds and Weir 2003).
        clarke: The share of its weight that the second vector's weights cover (Clarke 2009).
        balapinc: High if its strongest features also rank high in the second vector, and the two
            vectors are alike (Kotlerman et al. 2010).
    """

    included: bool
    weeds: float
    clarke: float
    balapinc: float


@explains_wrong_arguments
def inclusion(narrow: Real[np.ndarray, "..."], broad: Real[np.ndarray, "..."]) -> Inclusion:
    """Measures how far the first vector's features are among the second's.

    Args:
        narrow: The vector of the word or phrase that may entail the other, such as *dog*.
        broad: The vector of the other, such as *animal*. Both must have one shape, no negative
            value, and some value above zero.

    Returns:
        `included` says whether all of the features are. `weeds`, `clarke` and `balapinc` are graded
            measures, from 0 to 1.

    Examples:
        >>> found = inclusion(np.array([3, 1, 0]), np.array([2, 0, 5]))
        >>> found["included"], found["weeds"], found["clarke"]
        (False, 0.75, 0.5)
    """
    u, v = (np.ravel(each).astype(np.float64) for each in (narrow, broad))
    if np.shape(narrow) != np.shape(broad) or not all(x.min() >= 0 and x.any() for x in (u, v)):
        raise InputError("feature inclusion needs two non-negative vectors of one shape, and neither zero")
    shared = (u > 0) & (v > 0)
    lin_similarity = _share(np.append(u * shared, v * shared), np.append(u, v))
    return {
        "included": bool(shared[u > 0].all()),
        "weeds": _share(u * shared, u),
        "clarke": _share(np.minimum(u, v), u),
        "balapinc": float(np.sqrt(lin_similarity * _apinc(u, v))),
    }


def inclusion_if_defined(narrow: Real[np.ndarray, "..."], broad: Real[np.ndarray, "..."]) -> Inclusion | None:
    """Gives `inclusion`, or `None` where a negative value makes it meaningless."""
    return inclusion(narrow, broad) if min(narrow.min(), broad.min()) >= 0 else None


def _share(part: Float[np.ndarray, "d"], whole: Float[np.ndarray, "d"]) -> float:
    """Divides one sum by another. Both are first scaled alike, so that neither overflows."""
    part, whole = np.split(near_one(np.append(part, whole)), 2)
    return float(part.sum() / whole.sum())


def _apinc(u: Float[np.ndarray, "d"], v: Float[np.ndarray, "d"]) -> float:
    """Averages, over u's features from the strongest, the precision so far times the relevance in v."""
    features_of_v = np.count_nonzero(v)
    rank_in_v = np.zeros(len(v))  # It stays 0 for what is no feature of v.
    rank_in_v[_strongest_first(v)] = np.arange(1, features_of_v + 1)
    ranks = rank_in_v[_strongest_first(u)]
    precision = np.cumsum(ranks > 0) / np.arange(1, len(ranks) + 1)
    relevance = np.where(ranks > 0, 1 - ranks / (features_of_v + 1), 0)
    return np.mean(precision * relevance)


def _strongest_first(vector: Float[np.ndarray, "d"]) -> Int[np.ndarray, "features"]:
    (features,) = vector.nonzero()
    return features[np.argsort(-vector[features], kind="stable")]
