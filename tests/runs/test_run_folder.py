"""A run folder is never overwritten by mistake, names its own damage, and opens in its earlier forms."""

import json
import shutil
from pathlib import Path

import filelock
import pytest
from conftest import GOLDEN, TINY
from flax.serialization import msgpack_restore

import tensornli
from tensornli.runs.results import DataInfo, EpochRecord, RunResults, SeedTraining

pytestmark = pytest.mark.slow


@pytest.fixture
def copy(run, tmp_path):
    return Path(shutil.copytree(run.folder, tmp_path / "copy"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_folder_of_format_1_opens_with_its_numbers():
    run = tensornli.load_run(GOLDEN / "run_format_1")
    result = tensornli.evaluate(run, GOLDEN / "pairs.tsv")
    assert result["accuracy"]["per_seed"] == run.results()["accuracy"]["per_seed"]
    assert result["trained_on"] == result["examples"]
    wanted = json.loads((GOLDEN / "prediction.json").read_text())
    found = tensornli.predict(run, wanted["premise"], wanted["hypothesis"])
    assert found["probabilities"] == pytest.approx(wanted["probabilities"], abs=1e-5)


def test_the_types_name_the_keys_that_are_stored(run, small, tmp_path):
    assert run.results().keys() == RunResults.__annotations__.keys()
    assert run.training()[0].keys() == SeedTraining.__required_keys__
    assert run.history(0)[0].keys() == EpochRecord.__required_keys__
    assert run.data["test"].keys() == DataInfo.__required_keys__
    untested = tensornli.train(small.train, out=tmp_path, progress=False, **TINY)
    assert untested.results().keys() == RunResults.__required_keys__


def test_the_same_command_again_changes_nothing(cli, small, copy):
    before = contents(copy)
    assert cli("train", *small.flags, f"--out={copy}").status == 0
    assert contents(copy) == before


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("--model=trnn", "model is trntn there"), ("--seeds=2", "seeds"), ("--compquant", "data")],
)
def test_another_run_is_not_overwritten(refused, small, copy, flag, cause):
    before = contents(copy)
    message = refused("train", *small.flags, f"--out={copy}", flag)
    assert cause in message and "--overwrite" in message
    assert contents(copy) == before


def test_a_command_that_drops_a_flag_is_another_run(refused, small, copy):
    flags = [each for each in small.flags if not each.startswith("--batch_size")]
    assert "batch_size is 64 there, 0 here" in refused("train", *flags, f"--out={copy}")


def test_overwrite_removes_only_the_old_run(cli, small, copy):
    (copy / "notes.txt").write_text("mine")
    assert cli("train", *small.flags, f"--out={copy}", "--seeds=1", "--overwrite").status == 0
    assert [path.name for path in (copy / "seeds").iterdir()] == ["0.msgpack"]
    assert (copy / "notes.txt").read_text() == "mine"


def test_overwrite_spares_an_input_in_the_folder(refused, small, tmp_path):
    data = shutil.copy(small.folder / "train.tsv", tmp_path / "results.json")
    message = refused("train", *small.flags, f"--train={data}", f"--out={tmp_path}", "--overwrite")
    assert "is also an input" in message
    with pytest.raises(tensornli.InputError, match="is also an input"):
        tensornli.train(data, out=tmp_path, overwrite=True, **TINY)
    assert list(tmp_path.iterdir()) == [data]


def test_a_sweep_that_is_refused_one_folder_clears_none(refused, run, small, tmp_path):
    for name in ("l2=0.1", "l2=0.2"):
        shutil.copytree(run.folder, tmp_path / name)
    before = contents(tmp_path)
    with filelock.FileLock(tmp_path / "l2=0.2" / ".lock"):
        message = refused("sweep", *small.flags, "--over=l2=0.1 l2=0.2", f"--out={tmp_path}", "--overwrite")
    assert "another process" in message and contents(tmp_path) == before


def test_a_setting_that_is_swept_twice_keeps_every_value(cli, small, tmp_path):
    over = "--over=l2=0.1 l2=0.2,0.1"
    rows = cli("sweep", *small.flags, over, "--seeds=1", f"--out={tmp_path}", "--json").json["rows"]
    assert [row["point"] for row in rows] == [{"l2": 0.1}, {"l2": 0.2}]


@pytest.mark.parametrize(
    "flags",
    [
        *(
            [f"--{name}={10**20}"]
            for name in ("max_epochs", "word_dim", "compare_dim", "rank", "maps", "senses")
        ),
        [f"--max_epochs={10**400}"],
        [f"--max_epochs={10**10}"],  # This is too many only once the steps of an epoch are known.
        [f"--pretrain_epochs={10**9}", f"--max_epochs={10**10}", "--schedule=constant", "--model=rae"],
    ],
)
def test_a_huge_number_is_refused_before_anything_is_lost(refused, small, copy, flags):
    before = contents(copy)
    name = flags[0].removeprefix("--").partition("=")[0]
    assert f"error: {name} " in refused("train", *small.flags, *flags, f"--out={copy}", "--overwrite")
    assert contents(copy) == before


def test_a_mistake_with_overwrite_loses_nothing(refused, small, copy):
    before = contents(copy)
    assert "sum cannot" in refused("train", *small.flags, f"--out={copy}", "--overwrite", "--comparison=sum")
    assert contents(copy) == before


def test_other_things_at_out_are_left_alone(refused, small, tmp_path):
    (tmp_path / "results.json").write_text("mine")
    assert "not empty" in refused("train", *small.flags, f"--out={tmp_path}")
    assert "a file has that name" in refused("train", *small.flags, f"--out={tmp_path / 'results.json'}")
    assert contents(tmp_path) == {tmp_path / "results.json": b"mine"}


def test_one_process_at_a_time(refused, small, copy):
    with filelock.FileLock(copy / ".lock"):
        assert "another process" in refused("train", *small.flags, f"--out={copy}")


def flip(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("run.json", lambda old: old[:200], "not JSON"),
        ("run.json", lambda old: b"[]", "damaged"),
        ("run.json", lambda old: old.replace(b'"labels"', b'"other"'), "no 'labels'"),
        ("run.json", lambda old: old.replace(b'"tanh"', b'"relu"'), "does not match"),
        ("run.json", lambda old: old.replace(b'"format": 1', b'"format": 99'), "newer tensornli"),
        ("run.json", None, "not a run folder"),
        ("seeds/1.msgpack", lambda old: old[:-5], "damaged"),
        ("seeds/1.msgpack", lambda old: b"", "damaged"),
        ("seeds/1.msgpack", flip, "damaged"),
        (
            "seeds/1.msgpack",
            lambda old: (GOLDEN / "run_format_1/seeds/1.msgpack").read_bytes(),
            "another run",
        ),
        ("seeds/1.msgpack", None, "seed 1 is missing"),
        ("trained_pairs.npy", flip, "damaged"),
    ],
)
def test_damage_is_named(refused, copy, name, damage, cause):
    path = copy / name
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    message = refused("probe", f"--run={copy}")
    assert cause in message and name in message


def test_a_folder_of_format_1_with_single_sentences_and_vectors_opens():
    run = tensornli.load_run(GOLDEN / "run_format_1_text")
    assert (run.arity, run.params(0)["vectors"].tolist()) == (1, [[-1, 0.5], [1, 0.5]])
    assert tensornli.predict(run, "( so good )")["probabilities"]["1"] == pytest.approx(0.412227, abs=1e-5)


GOLDEN_FLAGS = [f"--{part}={GOLDEN / 'pairs.tsv'}" for part in ("train", "test")]
GOLDEN_FLAGS += ["--word_dim=3", "--compare_dim=4", "--max_epochs=5", "--json"]


def test_a_finished_folder_of_an_earlier_recipe_is_printed_again(cli, tmp_path):
    folder = Path(shutil.copytree(GOLDEN / "run_format_1", tmp_path / "run"))
    before, stored = contents(folder / "seeds"), json.loads((folder / "results.json").read_text())
    result = cli("train", *GOLDEN_FLAGS, "--seeds=2", "--l2=1e-4", "--learning_rate=0.02", f"--out={folder}")
    assert result.json["accuracy"] == stored["accuracy"]
    assert contents(folder / "seeds") == before


def test_an_unfinished_folder_goes_on_under_its_own_recipe(cli, refused, tmp_path):
    """Two of its seeds had trained for two epochs, and the third had not begun."""
    folder = Path(shutil.copytree(GOLDEN / "run_format_1_unfinished", tmp_path / "run"))
    payload = msgpack_restore(msgpack_restore((folder / "seeds/0.msgpack").read_bytes())["payload"])
    begun = json.loads(payload["facts"])["history"]
    flags = [*GOLDEN_FLAGS, "--seeds=3", f"--out={folder}"]
    assert "group_size is 1 there" in refused("train", *flags, "--group_size=16")

    result = cli("train", *flags)
    assert result.status == 0 and "keeps the earlier settings" in result.err
    run = tensornli.load_run(folder)
    assert run.config.group_size == 1 and [len(run.history(seed)) for seed in run.seeds] == [5, 5, 5]
    assert len(begun) == 2 and run.history(0)[:2] == begun
    assert run.history(0)[4]["train_loss"] < begun[1]["train_loss"]
