import jax
import pytest

from tensornli import configure
from tensornli.checks import device_check
from tensornli.runs.preparation import describe, make_study


@pytest.mark.slow
def test_the_comparison_that_only_an_accelerator_gets_runs_on_a_cpu_too(small):
    data = {"train": small.train}
    manifest, _, vectors = describe(configure("trnn", word_dim=4).shared(), [0], data, None)
    found = device_check._compare_with_the_cpu(make_study(manifest, data, {}, vectors), jax.devices()[-1])
    assert found["error"] <= found["limit"]
