"""The rule for every command that writes, as docs/commands.md states it."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from conftest import GOLDEN

import tensornli
from tensornli.errors import InputError
from tensornli.io.writing import holding, write_outputs

PAIRS = "<\t( ( all warthogs ) walk )\t( ( all warthogs ) move )\n"

# Each command that writes one file, with its input and its output left open.
COMMANDS = {
    "predict": ["predict", f"--run={GOLDEN / 'run_format_1'}", "--data={input}", "--out={out}"],
    "audit": ["audit", "{input}", "--relabel={out}"],
    "vectors": ["vectors", "--corpus={input}", "--min_count=1", "--quiet", "--out={out}"],
    "parse": ["parse", "--corpus={input}", "--out={out}"],
}


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def pairs(tmp_path):
    (tmp_path / "pairs.tsv").write_text(PAIRS)
    return tmp_path / "pairs.tsv"


@pytest.fixture(params=COMMANDS)
def writing_to(request, pairs):
    return lambda out: [each.format(input=pairs, out=out) for each in COMMANDS[request.param]]


def test_an_input_is_never_replaced_under_any_name(refused, writing_to, pairs, tmp_path):
    (tmp_path / "soft").symlink_to(pairs)
    (tmp_path / "hard").hardlink_to(pairs)
    (tmp_path / "here").symlink_to(tmp_path)
    for name in ("pairs.tsv", "soft", "hard", "here/pairs.tsv"):
        assert "is also an input" in refused(*writing_to(tmp_path / name), "--overwrite")
    assert pairs.read_text() == PAIRS and (tmp_path / "soft").is_symlink()


def test_flag_files_are_inputs(refused, writing_to, tmp_path):
    outer, inner = tmp_path / "outer.flags", tmp_path / "inner.flags"
    outer.write_text(f"# A comment.\n--flagfile={inner}\n")
    inner.write_text("--overwrite\n")
    assert "is also an input" in refused(*writing_to(outer), "--flagfile", outer)
    assert "is also an input" in refused(*writing_to(inner), f"--flagfile={outer}")


def test_a_lexicon_is_an_input(refused, pairs, tmp_path):
    lexicon = tmp_path / "mine.lexicon"
    lexicon.write_text("nouns: warthogs\nverbs: walk move\n")
    message = refused("audit", pairs, f"--lexicon={lexicon}", f"--relabel={lexicon}", "--overwrite")
    assert "is also an input" in message


def test_the_files_of_runs_and_experiments_are_safe(refused, writing_to, tmp_path):
    run = shutil.copytree(GOLDEN / "run_format_1_unfinished", tmp_path / "run")
    experiment = shutil.copytree(GOLDEN / "experiment_format_1", tmp_path / "experiment")
    (tmp_path / "link").symlink_to(run / "seeds")
    before = contents(tmp_path)
    for name in ("run.json", "results.json", "trained_pairs.npy", "seeds/0.msgpack", "../link/1.msgpack"):
        assert "only training" in refused(*writing_to(run / name), "--overwrite")
    assert "only reproduce" in refused(*writing_to(experiment / "experiment.json"), "--overwrite")
    assert contents(tmp_path) == before


def test_any_other_file_needs_overwrite(refused, writing_to, tmp_path):
    (tmp_path / "mine").write_text("mine")
    before = contents(tmp_path)
    assert "pass --overwrite" in refused(*writing_to(tmp_path / "mine"))
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["mine.tsv", "run.json", "experiment.json"])
def test_overwrite_replaces_a_users_own_file_whatever_its_name(cli, pairs, tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert cli("audit", pairs, f"--relabel={tmp_path / name}", "--overwrite").status == 0
    assert (tmp_path / name).read_text() == PAIRS
    assert cli("audit", pairs, f"--relabel={tmp_path / name}").status == 0  # The same content loses nothing.


def test_what_is_no_place_for_a_file_is_refused(refused, writing_to, pairs, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    causes = {
        "": "it is a folder",
        "pipe": "not an ordinary file",
        "pairs.tsv/x": "is a file",
        "x" * 300: "long",
    }
    for name, cause in causes.items():
        assert cause in refused(*writing_to(tmp_path / name), "--overwrite")


def test_a_name_that_is_held_is_refused(refused, writing_to, pairs, tmp_path):
    out = tmp_path / "new" / "folder" / "out"
    with holding(out):
        for _ in range(2):  # The first refusal must not release it.
            assert "another process is writing it" in refused(*writing_to(out), "--overwrite")
    assert list(tmp_path.iterdir()) == [pairs]


def test_vectors_holds_its_name_while_it_works(cli, pairs, tmp_path, monkeypatch):
    from tensornli.distributional import counting

    command = [each.format(input=pairs, out=tmp_path / "out.txt") for each in COMMANDS["vectors"]]
    vectors_of, second = counting.vectors_of, []

    def with_a_second_command(*arguments, **keywords):
        monkeypatch.undo()
        second.append(cli(*command))
        return vectors_of(*arguments, **keywords)

    monkeypatch.setattr("tensornli.distributional.counting.vectors_of", with_a_second_command)
    assert (cli(*command).status, second[0].status) == (0, 2)


def test_those_who_wait_for_a_name_hold_it_one_at_a_time(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def add_one(_):
        with holding(counter, wait=True):
            counter.write_text(str(int(counter.read_text()) + 1))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(200)))
    assert contents(tmp_path) == {counter: b"200"}


@pytest.mark.slow
def test_a_repeat_removes_what_a_kill_left(cli, pairs, tmp_path):
    out = tmp_path / "sound[1].tsv"
    others = tmp_path / ".sound[1].tsv.gz.7.partial"  # This one is that of another name.
    others.touch()
    command = ["audit", str(pairs), f"--relabel={out}"]
    dying = "import os; from tensornli.cli.main import main; os.fsync = lambda _: os._exit(9); main()"
    assert subprocess.run([sys.executable, "-c", dying, *command], check=False).returncode == 9
    assert len(list(tmp_path.glob(".*"))) == 3 and not out.exists()
    assert cli(*command).status == 0
    assert set(tmp_path.iterdir()) == {pairs, out, others}


def test_if_one_of_several_files_cannot_be_written_none_changes(tmp_path, monkeypatch):
    paths = [tmp_path / name for name in "abc"]
    write_outputs(dict.fromkeys(paths, b"old"), overwrite=False)
    room = [1, 1]

    def filling_up(_):
        if not room:
            raise OSError(28, "No space left on device")
        room.pop()

    monkeypatch.setattr(os, "fsync", filling_up)
    with pytest.raises(InputError, match="cannot be written: No space left"):
        write_outputs(dict.fromkeys(paths, b"new"), overwrite=True)
    assert contents(tmp_path) == dict.fromkeys(paths, b"old")


def test_generate_spares_its_flag_file(refused, tmp_path):
    (tmp_path / "test.tsv").write_text("--task=join\n")
    message = refused("generate", f"--flagfile={tmp_path / 'test.tsv'}", f"--out={tmp_path}", "--overwrite")
    assert "is also an input" in message and len(list(tmp_path.iterdir())) == 1


def test_pythons_writers_follow_the_rule(tmp_path):
    run = shutil.copytree(GOLDEN / "run_format_1", tmp_path / "run")
    (mine := tmp_path / "mine").write_text("mine")
    data, vectors = tensornli.read_pairs(GOLDEN / "pairs.tsv"), tensornli.read_vectors(GOLDEN / "vectors.txt")
    before = contents(tmp_path)
    for write, what in ((tensornli.write_pairs, data), (tensornli.write_vectors, vectors)):
        with pytest.raises(InputError, match="already exists"):
            write(what, mine)
        with pytest.raises(InputError, match="belongs to a run"):
            write(what, run / "results.json", overwrite=True)
    assert contents(tmp_path) == before
    mine.chmod(0o600)
    tensornli.write_pairs(data, mine, overwrite=True)
    assert mine.stat().st_mode & 0o777 == 0o600
    assert tensornli.read_pairs(mine).rows() == data.rows()
    tensornli.write_vectors(vectors, mine, overwrite=True)
    assert tensornli.read_vectors(mine).words == vectors.words


def test_an_export_spares_its_probe(refused, tmp_path):
    probe = shutil.copy(GOLDEN / "probe_1.jsonl", tmp_path / "probe.jsonl")
    before = contents(tmp_path)
    for out in (f"--export={probe}", f"--lm_eval={tmp_path}"):
        assert "is also an input" in refused("probe", f"--probe={probe}", out, "--max_pairs=4", "--overwrite")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("flag", "name"),
    [
        ("--relabel={}/mine", "mine"),
        ("--write_lexicon={}/mine", "mine"),
        ("--out={}", "audit.html"),
        ("--out={}", "audit_rows.csv"),
    ],
)
def test_audit_refuses_before_it_grades(refused, pairs, tmp_path, monkeypatch, flag, name):
    monkeypatch.delattr("tensornli.tasks.grading.Grader.grade")
    (tmp_path / name).write_text("mine")
    assert f"{name}: already exists" in refused("audit", pairs, flag.format(tmp_path))


def test_two_outputs_of_an_audit_cannot_share_a_name(refused, pairs, tmp_path):
    flags = (f"--out={tmp_path}", f"--relabel={tmp_path / 'audit_rows.csv'}", "--overwrite")
    assert "have one name" in refused("audit", pairs, *flags)


def test_an_edited_table_of_an_audit_is_the_users(cli, refused, pairs, tmp_path):
    command, rows = ("audit", pairs, f"--out={tmp_path}"), tmp_path / "audit_rows.csv"
    assert cli(*command).status == cli(*command, "--empty_restrictors").status == 0
    rows.write_text(edited := rows.read_text() + "my note\n")
    assert "audit_rows.csv: has changed" in refused(*command) and rows.read_text() == edited
    assert cli(*command, "--overwrite").status == 0 and rows.read_text() != edited


def test_generate_refuses_before_it_samples_and_clears_its_own_leftovers(cli, refused, tmp_path, monkeypatch):
    command = ("generate", "--task=modifiers", "--size=8", "--depth=0", f"--out={tmp_path}")
    assert cli(*command).status == cli(*command).status == 0  # The same command gives the same files.
    with monkeypatch.context() as patch:
        patch.delattr("tensornli.cli.tasks.generate")
        assert "train.tsv: already exists" in refused(*command, "--seed=1")
    assert cli("generate", "--task=propositional", "--size=8", f"--out={tmp_path}", "--overwrite").status == 0
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"train.tsv", "test.tsv"}


@pytest.mark.slow
def test_a_file_system_without_locks(cli, refused, pairs, small, tmp_path, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    command = ("audit", pairs, f"--relabel={tmp_path / 'sound'}")
    with holding(tmp_path / "sound"):
        assert "another process" in refused(*command)
    assert cli(*command).status == 0 and set(tmp_path.iterdir()) == {pairs, tmp_path / "sound"}
    assert cli("train", *small.flags, f"--out={tmp_path / 'run'}").status == 0


@pytest.mark.slow
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--help"], ["relate", "all warthogs walk", "no warthogs walk"]])
def test_a_full_disk_on_standard_output_is_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "tensornli", *arguments]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    message = "tensornli: error: standard output: cannot be written: No space left on device\n"
    assert (done.returncode, done.stderr) == (2, message)
