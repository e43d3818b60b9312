import jax
import pytest

from tensornli import build_network
from tensornli.checks import device_check


@pytest.mark.slow
def test_the_comparison_that_only_an_accelerator_gets_runs_on_a_cpu_too(small):
    network = build_network("trnn", small.train, word_dim=4)
    batch = network.batches(small.train).at(0)
    found = device_check.compare_with_the_cpu(network.classifier, batch, jax.devices()[-1])
    assert found["error"] <= found["limit"]
