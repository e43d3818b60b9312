from dataclasses import replace

import jax
import pytest

import tensornli
from tensornli import Encoder, check_model
from tensornli.settings.models import MODELS
from tensornli.zoo.lookup import function_named

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("error::tensornli.DataWarning")
@pytest.mark.parametrize(
    ("model", "settings"),
    [
        *((name, {}) for name in MODELS if name != "additive"),
        ("trnn", {"senses": 2}),
        ("gru", {"senses": 2, "bracket_tokens": True}),
    ],
)
def test_the_contract(model, settings):
    assert [each for each in check_model(model, **settings)["checks"] if not each["passed"]] == []


def test_the_contract_catches_a_users_mistakes():
    def careless(params, words, mask):
        return jax.lax.stop_gradient(params["w"]) @ words.mean(axis=0)

    tensornli.register_model(
        "careless", Encoder(lambda key, d: {"w": jax.random.normal(key, (d, d))}, careless)
    )
    failed = [each["check"].split()[0] for each in check_model("careless")["checks"] if not each["passed"]]
    assert failed[:2] == ["padding,", "gradients"]


def test_a_shortcut_for_groups_is_checked_and_never_inherited():
    def mirrored(params, left, right):
        return function_named("tensor").apply(params, right, left)

    assert replace(tensornli.get_composition("tensor"), apply=mirrored).grouped is None
    tensornli.register_model("mirrored", replace(function_named("tensor"), apply=mirrored))
    failed = [each["check"] for each in check_model("mirrored")["checks"] if not each["passed"]]
    assert failed == ["`grouped` equals `apply`"]
