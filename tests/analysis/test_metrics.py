import numpy as np
import pytest
from scipy import stats

from tensornli.stats import confusion, macro_f1, summarise


def test_the_interval_is_students():
    values = [0.61, 0.58, 0.7, 0.66]
    summary = summarise(dict(enumerate(values)), range(4))
    assert summary["ci95"] == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert summarise({3: 0.9}, [2, 3]) == {"mean": 0.9, "ci95": [0, 1], "per_seed": [None, 0.9]}


def test_macro_f1_by_hand():
    counts = confusion(np.array([0, 0, 0, 1]), np.array([0, 0, 1, 2]), classes=4)
    assert macro_f1(counts) == pytest.approx((0.8 + 0 + 0) / 3)
