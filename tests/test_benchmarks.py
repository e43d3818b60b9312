"""The benchmarks reach into private modules, so these run them at a tiny size. No time is asserted."""

import json
import subprocess
import sys

import pytest
from conftest import ROOT

import tensornli

pytestmark = pytest.mark.slow
BENCHMARKS = ROOT / "launch" / "benchmarks"


@pytest.fixture
def data_dir(small, tmp_path):
    tensornli.write_pairs(small.train, tmp_path / "quantifiers/f1_train.txt")
    tensornli.write_pairs(small.test, tmp_path / "quantifiers/f1_test.txt")
    return tmp_path


def output_of(*arguments):
    return subprocess.run(
        [sys.executable, *arguments], cwd=BENCHMARKS, check=True, stdout=subprocess.PIPE
    ).stdout


@pytest.mark.parametrize(
    "script", ["ladder", "oracle", "peers", "profile_step", "scaling", "study", "word_vectors"]
)
def test_a_script_imports_and_takes_its_flags(script):
    assert output_of(f"{script}.py", "--data_dir=data", "--only_check_args") == b""


def test_our_contender_learns(data_dir):
    code = """
import pathlib, sys, ours, workloads
contender = ours.Contender(workloads.make_workload(pathlib.Path(sys.argv[1]), "large_batches", "trnn"))
print(*(contender.train(range(first, first + 50)) for first in (0, 50)), contender.accuracy())
"""
    first_cost, later_cost, accuracy = map(float, output_of("-c", code, data_dir).split())
    assert later_cost < first_cost and accuracy > 0.3


def test_the_accelerators_benchmark_agrees_with_the_cpu_and_saves_a_profile(tmp_path):
    settings = json.dumps({"model": "sum", "word_dim": 4, "max_epochs": 1, "vmap_width": 2})
    output_of("accelerator.py", f"--out={tmp_path}", "--seeds=2", f"--settings={settings}")
    (row,) = json.loads((tmp_path / "results.json").read_text())["rows"]
    assert row["agrees"] and row["vmap_width"] == 2 and list(tmp_path.rglob("perfetto_trace.json.gz"))


def test_the_hosts_time_is_measured(data_dir):
    code = "import sys, host_time; host_time.SEEDS = 2; host_time.main(*sys.argv[1:])"
    assert float(output_of("-c", code, data_dir, data_dir / "run", "1")) > 0
    assert tensornli.load_run(data_dir / "run").seeds == [0, 1]
