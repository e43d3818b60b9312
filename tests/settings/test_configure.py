import math

import pytest

from tensornli import InputError, configure
from tensornli.settings.recipes import seed_list


def test_recipes_keep_what_their_sources_fix():
    thesis, bowman = configure(recipe="thesis"), configure(recipe="bowman")
    assert (thesis.optimizer, thesis.split_activation, thesis.batch_size) == ("rmsprop", False, 32)
    assert (bowman.optimizer, bowman.split_activation, bowman.batch_size) == ("adadelta", True, 32)


def test_another_optimizer_starts_from_its_usual_rate():
    assert configure(optimizer="adadelta").learning_rate == 1
    assert configure(optimizer="adam").learning_rate == configure().learning_rate
    assert configure(optimizer="adadelta", learning_rate=0.5).learning_rate == 0.5


@pytest.mark.parametrize(
    "settings",
    [
        {"l2": math.nan},
        {"word_dim": 2.5},
        {"dropout": 1},
        {"word_dims": 3},
        {"optimizer": "adamw"},
        {"comparison": "cosine"},
        {"rank": 0},  # Although the default model does not read it.
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        configure(**settings)


@pytest.mark.parametrize(("pairs", "size"), [(10, 10), (100, 32), (4095, 64), (4096, 128), (10**6, 512)])
def test_the_automatic_batch_size(pairs, size):
    assert configure(batch_size=0).pairs_per_step(pairs) == size


@pytest.mark.parametrize("seeds", [0, 10**9, [1, 1], [-1], [2**32]])
def test_bad_seeds_are_refused(seeds):
    with pytest.raises(InputError, match="seeds must"):
        seed_list(seeds)
