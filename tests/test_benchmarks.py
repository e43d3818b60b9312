"""The benchmarks reach into private modules, so these run them at a tiny size. No time is asserted."""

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


@pytest.mark.parametrize("script", ["peers", "profile_step", "scaling", "study", "word_vectors"])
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


def test_the_hosts_time_is_measured(data_dir):
    code = "import sys, host_time; host_time.SEEDS = 2; host_time.main(*sys.argv[1:])"
    assert float(output_of("-c", code, data_dir, data_dir / "run", "1")) > 0
    assert tensornli.load_run(data_dir / "run").seeds == [0, 1]
