"""Sweeps, meshes of devices and several processes must give what a plain study gives, to the last bit."""

import os
import signal
import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import jax
import pytest
from conftest import TINY
from same_runs import assert_same

import tensornli
from tensornli.io.writing import write_atomically
from tensornli.runs.devices import choose_vmap_width, jit_with_cpu_hints
from tensornli.runs.seeds import bytes_per_seed
from tensornli.runs.train import prepare


def launch(small, out, *flags, devices=1):
    command = [sys.executable, "-m", "tensornli", "train", *small.flags, f"--out={out}", "--quiet", *flags]
    environment = os.environ | {"JAX_NUM_CPU_DEVICES": str(devices)}
    return subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def finish(*processes):
    try:
        return [(*process.communicate(timeout=300), process.returncode) for process in processes]
    finally:
        for process in processes:
            process.kill()


def on_loopback():
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    both = [f"--coordinator=localhost:{port}", f"--bind_address=127.0.0.1:{port}", "--num_processes=2"]
    return [[*both, f"--process_id={n}"] for n in range(2)]


@pytest.mark.slow
@pytest.mark.parametrize(("width", "devices"), [(1, (1, 3)), (2, (2, 3))])
def test_the_number_of_devices_changes_nothing(small, tmp_path, width, devices):
    flags = ("--seeds=7", f"--vmap_width={width}", "--max_epochs=12", "--patience=1", "--learning_rate=0.3")
    flags += ("--model=trntn" if width == 1 else "--model=trnn",)
    outcomes = finish(*(launch(small, tmp_path / str(n), *flags, devices=n) for n in devices))
    assert [status for *_, status in outcomes] == [0, 0], outcomes
    plain, sharded = (tensornli.load_run(tmp_path / str(n)) for n in devices)
    assert len({each["epochs"] for each in plain.training()}) > 1  # Seeds stop apart.
    for seed in range(7):
        assert_same(plain, sharded, seed)


@pytest.mark.slow
def test_two_processes_equal_one_and_only_the_first_writes(small, run, tmp_path):
    def both(*only_for_the_second):
        first, second = on_loopback()
        return finish(
            launch(small, tmp_path / "0", *first),
            launch(small, tmp_path / "1", *second, *only_for_the_second),
        )

    first, second = both()
    assert (first[2], second[2], second[0]) == (0, 0, ""), (first, second)
    assert first[0].startswith("trntn") and not (tmp_path / "1").exists()
    kept = (tmp_path / "0/seeds/1.msgpack").read_bytes()
    (tmp_path / "0/seeds/3.msgpack").unlink()  # Resuming sends the second process what is stored for it.
    assert [status for *_, status in both()] == [0, 0]
    assert (tmp_path / "0/seeds/1.msgpack").read_bytes() == kept
    for seed in range(4):
        assert_same(tensornli.load_run(tmp_path / "0"), run, seed)
    for _, message, status in both("--l2=0.5"):
        assert status == 2 and "process 1 has other settings" in message


@pytest.mark.slow
def test_sigterm_to_one_process_saves_and_stops_both(small, tmp_path):
    endless = ("--model=sum", "--max_epochs=10000000", "--patience=0", "--seeds=2")
    first, second = (launch(small, tmp_path, *flags, *endless) for flags in on_loopback())
    stored = tmp_path / "seeds/1.msgpack"
    while not stored.exists() and first.poll() is None:
        time.sleep(0.05)
    before = stored.read_bytes()
    second.send_signal(signal.SIGTERM)
    outcomes = finish(first, second)
    assert [status for *_, status in outcomes] == [143, 143], outcomes
    assert stored.read_bytes() != before


@pytest.mark.slow
def test_each_point_of_a_sweep_is_a_plain_run(cli, small, run, tmp_path):
    over = f"--over=l2=0.1,{run.config.l2} learning_rate={run.config.learning_rate},1e30"
    rows = cli("sweep", *small.flags, over, f"--out={tmp_path}", "--seeds=2", "--json").json["rows"]
    assert [row["diverged"] for row in rows] == [[], [0, 1], [], [0, 1]]
    heavy, usual = (tensornli.load_run(rows[n]["run"]) for n in (0, 2))
    assert usual.config == run.config and heavy.history(1) != usual.history(1)
    assert_same(usual, run, 1)
    assert "l2=0.1_learning_rate" in cli("sweep", *small.flags, over, f"--out={tmp_path}", "--seeds=2").out


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--over=word_dim=3,4", "unknown setting to sweep"),
        ("--over=l2", "cannot read 'l2'"),
        ("--over=l2=-1", "l2 must be"),
        ("--process_id=1", "go together"),
        ("--bind_address=nowhere", "needs --coordinator"),
    ],
)
def test_mistakes_in_a_sweep_are_named(refused, small, tmp_path, flag, cause):
    assert cause in refused("sweep", *small.flags, "--over=l1=0", f"--out={tmp_path}", flag)


@pytest.mark.parametrize(("seeds_that_fit", "width"), [(5000, 1000), (300, 250), (0, 1)])
def test_an_accelerator_takes_even_chunks_that_fit(monkeypatch, seeds_that_fit, width):
    memory = {"bytes_limit": 2 * seeds_that_fit * 64}
    monkeypatch.setattr(
        "jax.local_devices", lambda: [SimpleNamespace(platform="gpu", memory_stats=lambda: memory)]
    )
    assert choose_vmap_width(0, 1000, 1, lambda: 64) == width


@pytest.mark.slow
def test_a_seed_is_measured_as_at_least_its_weights_and_moments(small, run):
    trainer, data = prepare(run.network, {"train": small.train}, {}, None)
    assert 4 * 4 * run.parameters < bytes_per_seed(trainer, data) < 10_000_000


@pytest.mark.slow
def test_a_vmap_is_never_wider_than_the_seeds(cli, small, tmp_path):
    assert choose_vmap_width(10**8, 3, 2, lambda: 0) == 3
    result = cli("train", *small.flags, f"--out={tmp_path}", "--seeds=1", "--vmap_width=100000000", "--json")
    assert result.json["seeds"] == [0]


@pytest.mark.slow
def test_running_out_of_memory_gives_advice(refused, small, tmp_path, monkeypatch):
    def greedy(*_):
        jax.block_until_ready(jax.numpy.zeros(1 << 55))

    monkeypatch.setattr("tensornli.runs.seeds._advance", greedy)
    message = refused("train", *small.flags, f"--out={tmp_path}", "--quiet")
    assert "ran out of memory" in message and "--vmap_width" in message


@pytest.mark.slow
def test_the_device_check(cli):
    result = cli("check_device", "--model=trnn", "--word_dim=4", "--max_seeds=3", "--json").json
    assert result["passed"] and 0 < result["checks"][0]["error"] < 1e-9
    assert [each["seeds"] for each in result["speed"]] == [1, 3]
    assert "Stopped before 4 seeds" in cli("check_device", "--model=trnn", "--word_dim=4", "--seconds=0").out


@pytest.mark.slow
def test_a_group_whose_seeds_were_saved_at_different_epochs_resumes(small, tmp_path, monkeypatch):
    def train(out):
        return tensornli.train(small.train, out=out, progress=False, **TINY | {"vmap_width": 4})

    def write_until_killed(path, content):
        if len(written) == 6:
            raise KeyboardInterrupt
        written.append(path)
        write_atomically(path, content)

    written = []
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("tensornli.runs.seeds._SECONDS_BETWEEN_SAVES", -1)
        patch.setattr("tensornli.runs.seeds.write_atomically", write_until_killed)
        train(tmp_path / "broken")
    resumed, unbroken = train(tmp_path / "broken"), train(tmp_path / "unbroken")
    for seed in range(4):
        assert_same(resumed, unbroken, seed)


def test_a_compiler_hint_that_xla_lacks_is_dropped():
    assert jit_with_cpu_hints({"xla_no_such_option": True})(lambda x: x + 1)(1) == 2
