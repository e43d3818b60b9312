"""Wrong weights, data or keys are refused before JAX sees them."""

import jax
import numpy as np
import pytest

import tensornli


@pytest.mark.slow
def test_the_message_says_what_is_needed(small, run):
    network, params = run.network, run.params(0)
    encoded = network.encode(small.test)
    for call, message in (
        (lambda: run.with_params(lambda params: None), "params must be a dict"),
        (lambda: network.apply(params, small.test), r"network.encode\(data\)"),
        (lambda: network.apply(params | {"softmax": {}}, encoded), "softmax/b must have the shape"),
        (lambda: network.init(0), "jax.random.key"),
        (lambda: network.init(jax.random.split(jax.random.key(0))), "jax.vmap"),
        (lambda: network.init(jax.random.key(0), np.eye(2)), "no pretrained vectors"),
    ):
        with pytest.raises(tensornli.InputError, match=message):
            call()
