"""The check that two runs agree to the last bit."""

import jax
import numpy as np


def assert_same(first, second, seed):
    jax.tree.map(np.testing.assert_array_equal, first.params(seed), second.params(seed))
    assert first.history(seed) == second.history(seed)
