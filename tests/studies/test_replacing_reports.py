"""A report replaces an earlier report, and nothing of the user's."""

import shutil
from pathlib import Path

import pytest
from conftest import GOLDEN

import tensornli
from tensornli.io.writing import Written, holding
from tensornli.studies.results import read_experiment, write_experiment

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_images")]

COMPOSITION = GOLDEN / "composition_format_1"


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_earlier_report(folder):
    shutil.copytree(GOLDEN / "written_list_1", folder, dirs_exist_ok=True)


@pytest.fixture
def fresh(tmp_path_factory, no_images):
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


def test_the_list_does_not_vouch_for_a_table_that_it_lacks(refused, fresh, tmp_path):
    write_earlier_report(tmp_path)
    name = next(name for name in fresh if name.endswith(".tex"))
    write(tmp_path, {name: b"mine"})
    assert f"{name}: already exists" in refused("report", f"--run={COMPOSITION}", f"--out={tmp_path}")


def test_the_list_has_every_file_of_a_report_of_several_experiments(tmp_path):
    shutil.copytree(GOLDEN, tmp_path / "runs")
    out = tensornli.report(tmp_path / "runs", tmp_path / "out").parent
    assert set(Written(out / "report.html").unchanged()) == {out / x for x in contents(out) if x[0] != "."}
    assert (out / "tables" / "titles_эпохи.csv").is_file()


def test_an_edited_table_is_neither_replaced_nor_removed(cli, refused, fresh, tmp_path):
    write_earlier_report(tmp_path)
    write(tmp_path, mine := {"tables/old.csv": b"edited"})
    before, command = contents(tmp_path), ("report", f"--run={COMPOSITION}", f"--out={tmp_path}")
    assert "old.csv: has changed" in refused(*command) and contents(tmp_path) == before
    assert cli(*command, "--overwrite").status == 0 and contents(tmp_path) == fresh | mine


def test_a_report_that_was_cut_off_is_still_ours(fresh, tmp_path, monkeypatch):
    write_earlier_report(tmp_path)
    replace = Path.replace

    def dying(self, target):
        if target.suffix == ".tex":
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", dying)
        tensornli.report(GOLDEN / "experiment_format_1", tmp_path)
    assert contents(tensornli.report(COMPOSITION, tmp_path).parent) == fresh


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


def test_a_stored_experiment_knows_its_study(refused, tmp_path):
    shutil.copytree(GOLDEN / "experiment_with_study", tmp_path / "main")
    assert "another study (./../../titles.toml)" in refused("reproduce", f"--out={tmp_path}")


@pytest.mark.parametrize(
    ("command", "study"),
    [
        ("tensornli reproduce --experiment=main --out=runs", "main"),
        ("tensornli reproduce '--experiment=my study.toml' --out=runs", "./../../my study.toml"),
        ("tensornli.reproduce('mine.toml', out='runs')", "./../../mine.toml"),
        ("tensornli.reproduce({'seeds': 1}, out='runs')", ""),
    ],
)
def test_a_result_that_lacks_its_study_takes_it_from_its_command(command, study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stored = read_experiment(GOLDEN / "experiment_format_1") | {"command": command}
    del stored["study"]
    write_experiment(Path("runs/main"), stored)
    assert read_experiment(Path("runs/main"))["study"] == study
