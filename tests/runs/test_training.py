"""What a study gives: the same seed alone or among others, and the same numbers after an interruption."""

import signal
import subprocess
import sys
import threading
import time

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import TINY
from same_runs import assert_same

import tensornli
from tensornli.core import fit
from tensornli.core.network import Classifier
from tensornli.io.interrupts import never_losing_ctrl_c
from tensornli.runs import seeds
from tensornli.runs.checkpoint import Checkpoint

# A shell that starts the tests in the background leaves their children deaf to Ctrl-C.
SAVING_OFTEN = """
import runpy, signal
from tensornli.runs import seeds
signal.signal(signal.SIGINT, signal.default_int_handler)
seeds._SECONDS_BETWEEN_REPORTS, seeds._SECONDS_BETWEEN_SAVES = 0.01, 0
runpy.run_module("tensornli", run_name="__main__")
"""


def train(small, out, **options):
    return tensornli.train(small.train, small.test, out=out, progress=False, **TINY | options)


@pytest.mark.slow
def test_a_seed_alone_is_the_seed_in_a_study(small, run, tmp_path):
    alone = train(small, tmp_path, seeds=[2])
    assert_same(alone, run, 2)
    np.testing.assert_array_equal(alone.logits(small.test)[2], run.logits(small.test)[2])
    assert run.history(1) != run.history(2)


@pytest.mark.slow
def test_a_wide_vmap_agrees_with_single_runs(small, tmp_path):
    options = {"max_epochs": 1, "recipe": "bowman", "dropout": 0.1}
    single, wide = (train(small, tmp_path / str(width), vmap_width=width, **options) for width in (1, 4))
    for seed in range(4):
        jax.tree.map(
            lambda x, y: np.testing.assert_allclose(x, y, atol=1e-5), single.params(seed), wide.params(seed)
        )
    assert np.abs(single.params(0)["softmax"]["b"]).max() > 1e-2


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"model": "trnn", "loss": "hinge"},
        {"model": "trntn", "loss": "squared_error", "l1": 1e-6},
        {"model": "pml", "optimizer": "adagrad", "schedule": "constant", "learning_rate": 0.1},
    ],
)
def test_models_fit_a_tiny_set(small, tmp_path, options):
    data = small.train.select(range(0, 600, 25))
    run = tensornli.train(
        data, data, valid=data, out=tmp_path, seeds=1, max_epochs=100, word_dim=12, **options
    )
    assert run.results()["accuracy"]["mean"] == 1


def test_early_stopping_keeps_the_best_epoch():
    state, config = fit.EarlyStopping(), tensornli.configure(max_epochs=99, patience=2)
    for correct, loss in [(5, 1.0), (9, 0.5), (9, 0.4), (8, 0.3), (8, 0.6), (7, 0.7)]:
        assert state.status == fit.RUNNING
        state = state.after_epoch(jnp.float32(correct), jnp.float32(loss), config.scalars(), 0)
    assert (state.status, state.best_epoch) == (fit.FINISHED, 3)


def test_a_checkpoint_gives_back_the_stopping_state():
    """The best epoch is the third, and the lowest loss comes in the fourth. The first is pretraining."""
    metrics = [(10, 0.125), (5, 1.0), (9, 0.5), (8, 0.25), (8, 0.75)]
    history = [
        {"epoch": epoch, "valid_accuracy": correct / 10, "valid_loss": loss / 10}
        for epoch, (correct, loss) in enumerate(metrics, 1)
    ]
    checkpoint = Checkpoint(0, None, None, None, 0, best_epoch=3, history=history)
    restored = seeds.restore_early_stopping(checkpoint, valid_size=10, pretrain_epochs=1)
    assert restored == (fit.RUNNING, 5, 3, 9, 0.5, 4, 0.25)


@pytest.mark.slow
def test_the_test_set_steers_nothing(small, run, tmp_path):
    watched = tensornli.train(small.train, out=tmp_path, seeds=1, watch={"test": small.test}, **TINY)
    jax.tree.map(np.testing.assert_array_equal, watched.params(0), run.params(0))
    best = watched.training()[0]["best_epoch"]
    assert watched.history(0)[best - 1]["test_accuracy"] == run.results()["accuracy"]["per_seed"][0]


@pytest.mark.slow
@pytest.mark.parametrize("width", [1, 4])
def test_a_diverged_seed_is_named_and_spoils_no_other(small, tmp_path, monkeypatch, width):
    healthy = train(small, tmp_path / "healthy", vmap_width=width)
    first_weights = Classifier.first_weights

    def poisoned(self, key, vectors):
        params, ill = first_weights(self, key, vectors), key == jax.random.key(1)
        return params | {"embeddings": jnp.where(ill, np.nan, params["embeddings"])}

    monkeypatch.setattr(Classifier, "first_weights", poisoned)
    unjitted = seeds._start.__wrapped__  # The compiled one has the healthy weights in it.
    monkeypatch.setattr(seeds, "_start", jax.jit(lambda *each: unjitted(*each), static_argnums=(0, 1)))
    with pytest.warns(tensornli.DataWarning, match="diverged.*seed 1"):
        results = train(small, tmp_path / "ill", vmap_width=width).results()
    wanted = healthy.results()["accuracy"]["per_seed"]
    assert results["diverged"] == tensornli.load_run(tmp_path / "ill").diverged == [1]
    assert results["accuracy"]["per_seed"] == [wanted[0], None, *wanted[2:]]
    assert results["accuracy"]["mean"] == pytest.approx(np.mean([wanted[0], *wanted[2:]]))


@pytest.mark.slow
def test_all_seeds_diverging_is_a_failure(cli, small, tmp_path):
    result = cli("train", *small.flags, f"--out={tmp_path}", "--seeds=2", "--learning_rate=1e30")
    assert result.status == 1 and "every seed diverged (0, 1)" in result.err


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_numbers(small, tmp_path, refused):
    options = {"model": "trnn", "max_epochs": 200, "patience": 0, "dropout": 0.1, "seeds": 3}
    unbroken = train(small, tmp_path / "unbroken", **options)
    out = tmp_path / "broken"
    flags = ["train", *small.flags, f"--out={out}", *(f"--{name}={value}" for name, value in options.items())]

    def stored():
        return {path.name: path.stat().st_mtime_ns for path in out.glob("seeds/*.msgpack")}

    for stop, status in ((signal.SIGKILL, -signal.SIGKILL), (signal.SIGINT, 130), (signal.SIGTERM, 143)):
        before = stored()
        with subprocess.Popen(
            [sys.executable, "-c", SAVING_OFTEN, *flags, "--quiet"],
            stderr=subprocess.PIPE,
            text=True,
        ) as process:
            while stored() == before and process.poll() is None:
                time.sleep(0.01)
            process.send_signal(stop)
            assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
        assert "resume" in refused("probe", f"--run={out}")

    resumed = train(small, out, **options)
    for seed in range(3):
        assert_same(resumed, unbroken, seed)
    assert resumed.results()["accuracy"] == unbroken.results()["accuracy"]


@pytest.mark.slow
def test_sigterm_saves_the_epochs_so_far(small, tmp_path, monkeypatch):
    advance, epochs = seeds.SeedGroup.advance, []

    def interrupted(self, count):
        advance(self, count)
        epochs.append(self.epochs[0])
        signal.raise_signal(signal.SIGTERM)

    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="143"):
        patch.setattr(seeds.SeedGroup, "advance", interrupted)
        train(small, tmp_path)
    assert epochs == [1] and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    with pytest.raises(tensornli.InputError, match="seed 0 is unfinished"):
        tensornli.load_run(tmp_path)


def test_ctrl_c_is_not_lost_where_python_ignores_exceptions(monkeypatch):
    class Collected:
        def __del__(self):
            raise KeyboardInterrupt

    sent = threading.Event()
    monkeypatch.setattr("_thread.interrupt_main", sent.set)
    with never_losing_ctrl_c():
        Collected()
    assert sent.wait(60)
