"""A report replaces an earlier report, and nothing of the user's."""

import shutil

import pytest
from conftest import GOLDEN

import tensornli
from tensornli.base.outputs import holding
from tensornli.base.own_files import files_of_report

pytestmark = pytest.mark.slow

COMPOSITION = GOLDEN / "composition_format_1"

# The parts of a page of two chapters that name its files, in the markup of the first release.
EARLIER_PAGE = """<!DOCTYPE html>
<title>Experiments · tensornli</title>
<nav><a href="#c1">main</a> <a href="#c2">pml</a> </nav>
<h1 id="c1">A title</h1>
<nav><a href="#c1-Results">Results</a> </nav>
<summary>De Morgan&#39;s law</summary>
<h1 id="c2">Another</h1>
<figcaption><b>Seeds.</b> A dot for each.</figcaption>
"""
EARLIER_FILES = ["tables/main_de_morgan_s_law.csv", "tables/per_seed.csv", "figures/pml_seeds.png"]


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_earlier_report(folder):
    write(folder, {"report.html": EARLIER_PAGE.encode(), **dict.fromkeys(EARLIER_FILES, b"old")})


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    return contents(tensornli.report(COMPOSITION, tmp_path_factory.mktemp("fresh")).parent)


@pytest.mark.parametrize("name", ["report.html", "tables/per_seed.csv"])
def test_a_users_own_file_needs_overwrite(cli, refused, fresh, tmp_path, name):
    write(tmp_path, {name: b"<title>Notes on tensornli</title>"})
    before, command = contents(tmp_path), ("report", f"--run={COMPOSITION}", f"--out={tmp_path}")
    assert "pass --overwrite" in refused(*command)
    assert contents(tmp_path) == before
    assert cli(*command, "--overwrite").status == 0 and contents(tmp_path) == fresh


def test_an_earlier_report_goes_whole_and_other_files_stay(fresh, tmp_path):
    write_earlier_report(tmp_path)
    write(tmp_path, mine := {"tables/mine.csv": b"mine"})
    tensornli.report(COMPOSITION, tmp_path)
    assert contents(tmp_path) == fresh | mine


def test_our_page_does_not_vouch_for_a_table_that_it_does_not_show(refused, fresh, tmp_path):
    write_earlier_report(tmp_path)
    name = next(name for name in fresh if name.endswith(".tex"))
    write(tmp_path, {name: b"mine"})
    assert f"{name}: already exists" in refused("report", f"--run={COMPOSITION}", f"--out={tmp_path}")


def test_the_page_shows_every_file_of_a_report_of_several_experiments(tmp_path):
    shutil.copytree(GOLDEN, tmp_path / "runs")
    out = tensornli.report(tmp_path / "runs", tmp_path / "out").parent
    assert set(files_of_report(out)) == {out / name for name in contents(out)}


def test_starting_a_run_afresh_removes_its_report(cli, refused, run, small, tmp_path):
    folder = shutil.copytree(run.folder, tmp_path / "run")
    write_earlier_report(folder)
    write(folder, {"tables/mine.csv": b"mine"})
    command = ("train", *small.flags, f"--out={folder}")
    assert cli(*command).status == 0
    with holding(folder / "report.html"):
        assert "another process" in refused(*command, "--overwrite")
    assert (folder / "report.html").exists()
    assert cli(*command, "--overwrite").status == 0
    assert contents(folder).keys() == contents(run.folder).keys() | {"tables/mine.csv"}


@pytest.mark.parametrize("name", ["report.html", "experiment.json"])
def test_reproduce_refuses_a_users_own_file_before_it_trains(refused, tmp_path, name):
    write(tmp_path, mine := {f"main/{name}": b"{}"})
    assert f"{name}: already exists" in refused("reproduce", f"--out={tmp_path}")
    assert contents(tmp_path) == mine


def test_reproduce_holds_the_experiments_name(refused, tmp_path):
    with holding(tmp_path / "main" / "experiment.json"):
        assert "another process" in refused("reproduce", f"--out={tmp_path}")
