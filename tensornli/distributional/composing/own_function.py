"""Composing phrases by a function of the user's own."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

import numpy as np
from jaxtyping import Float

from tensornli.base.errors import InputError
from tensornli.distributional.composing.composer import Composer
from tensornli.distributional.composing.word_data import WordData
from tensornli.distributional.options import ComposeConfig

OwnMixture = Callable[..., Any]
"""`function(left, right)` of two vectors, or `function(rows)` of all of a phrase's vectors."""


class OwnComposer(Composer):
    """Treats phrases as the mixtures do, with `function` in the place of the sum."""

    def __init__(self, word_data: WordData, function: OwnMixture) -> None:
        super().__init__(word_data, ComposeConfig("additive"))
        self._function, self._takes_rows = function, not _takes_two_arguments(function)

    @property
    def name(self) -> str:
        """The function's own name."""
        return getattr(self._function, "__name__", type(self._function).__name__)

    def _mix(self, vectors: Sequence[Float[np.ndarray, "d"]]) -> Float[np.ndarray, "*axes"]:
        if self._takes_rows:
            result = self._function(np.array(vectors))
        else:
            result = reduce(lambda right, left: self._function(left, right), reversed(vectors))
        array = np.asarray(result)
        if array.ndim == 0 or array.dtype.kind not in "biuf":
            found = "a single number" if array.dtype.kind in "biuf" else type(result).__name__
            raise InputError(f"compose: {self.name} must give an array of real numbers, and gave {found}")
        return array.astype(np.float64)


def _takes_two_arguments(function: OwnMixture) -> bool:
    """Tells `f(left, right)` from `f(rows)`. An argument with a default does not count."""
    if isinstance(function, np.ufunc):
        return function.nin == 2
    parameters = inspect.signature(function).parameters.values()
    needed = [each for each in parameters if each.default is each.empty and each.kind is not each.VAR_KEYWORD]
    return len(needed) != 1 or needed[0].kind is inspect.Parameter.VAR_POSITIONAL
