import os
import subprocess
import sys

import pytest

import tensornli
from tensornli.io import jobs

VERBS = "sing swim ski snore knit jog sew".split()


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def with_cores(monkeypatch, cores):
    monkeypatch.setattr(jobs, "_cores", lambda: cores)
    monkeypatch.setattr(jobs, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(jobs, "_SECONDS_TO_SEND", 0)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::tensornli.DataWarning")
def test_results_do_not_depend_on_the_number_of_cores(monkeypatch, write):
    rows = [f"Some poodles {x}.\tSome dogs {y}.\tentailment" for x in VERBS for y in VERBS[:3]]
    rows += [f"Dogs {x}. Rex is a dog.\tRex does not {y}.\tneutral" for x in VERBS for y in VERBS[:3]]
    path, results = write("\n".join(["premise\thypothesis\tlabel", *rows]), "pairs.tsv"), []
    for cores in (1, 3):
        with_cores(monkeypatch, cores)
        with jobs.job("who works"):
            assert len(set(jobs.map_all(lambda _: os.getpid(), range(9)))) == (1 if cores == 1 else 4)
        results.append(
            (tensornli.audit(path, rows=True), list(tensornli.generate("english", size=20)["train"]))
        )
    assert results[0] == results[1] and results[0][0]["best_fit"]["assumptions"] == ["poodle < dog"]


def test_a_killed_job_goes_on_where_it_stopped(tmp_path):
    code = """
import os, sys
from tensornli.io import jobs
jobs._SECONDS_BETWEEN_SAVES = 0
def square(number):
    print(number, end=" ", flush=True)
    return os._exit(9) if number == int(sys.argv[2]) else number**2
with jobs.job(sys.argv[1]):
    print(list(jobs.map_all(square, range(3))), list(jobs.map_all(square, range(3, 6))))
"""

    def run(name, killed_at):
        return subprocess.run(
            [sys.executable, "-c", code, name, str(killed_at)], text=True, stdout=subprocess.PIPE
        ).stdout

    assert run("one", 4) == "0 1 2 3 4 " and run("another", 1) == "0 1 "
    for journal in (tmp_path / "cache").rglob("unfinished/*"):
        journal.write_bytes(journal.read_bytes() + b"\x80\x04torn")
    assert run("one", -1) == "4 5 [0, 1, 4] [9, 16, 25]\n"
    assert run("one", -1).startswith("0 1 2 3")  # A finished job leaves nothing behind.
