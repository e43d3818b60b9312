import subprocess
import sys

import pytest
from conftest import ROOT

import tensornli
from tensornli.cli import command
from tensornli.cli.main import COMMANDS

LAUNCH = ROOT / "launch"


def test_the_overview_lists_every_command(cli):
    assert all(f"  {name} " in cli().out for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_only_its_own_flags(cli, name):
    text = cli(name, "--help").out
    assert f"example: tensornli {name}" in text
    assert ("--patience" in text) == (name in ("train", "sweep"))


@pytest.mark.slow
def test_data_commands_never_load_jax(small):
    code = (
        "import sys; from tensornli.cli.main import main; main(sys.argv[1:]); sys.exit('jax' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, "inspect", small.folder / "test.tsv"], check=True)


def test_every_public_name_exists():
    assert all(callable(getattr(tensornli, name)) for name in tensornli.__all__)


@pytest.mark.slow
def test_generate_then_inspect(cli, refused, tmp_path):
    made = cli("generate", "--task=quantifiers", "--labels=published", f"--out={tmp_path}", "--json").json
    seen = cli("inspect", tmp_path / "test.tsv", "--json").json
    assert seen["examples"] == made["test"] == sum(seen["labels"].values())
    assert (seen["skipped"], seen["vocabulary"], seen["max_depth"], seen["labelling"]) == (
        0,
        20,
        3,
        "published",
    )
    assert "max depth   3" in cli("inspect", tmp_path / "test.tsv").out
    assert "--overwrite" in refused("generate", "--seed=1", f"--out={tmp_path}")


@pytest.mark.slow
def test_train_evaluate_predict_and_probe(cli, small, run, tmp_path):
    trained = cli("train", *small.flags, f"--out={tmp_path}", "--first_seed=1", "--seeds=2", "--json")
    assert trained.json["accuracy"]["per_seed"] == run.results()["accuracy"]["per_seed"][1:3]
    assert trained.json["parameters"] == 21 * 6 + (6 + 8) * (36 + 13) + 7 * 9
    assert "left" in trained.err

    questions = {
        "evaluate": [f"--data={small.folder / 'test.tsv'}"],
        "predict": ["all warthogs not walk", "((no warthogs) walk)"],
        "probe": ["--probe=de_morgan"],
    }
    answers = {name: cli(name, f"--run={tmp_path}", *rest, "--json").json for name, rest in questions.items()}
    assert answers["evaluate"]["macro_f1"] == trained.json["macro_f1"]
    assert answers["evaluate"]["examples"] == len(small.test)
    probabilities = answers["predict"]["probabilities"]
    assert answers["predict"]["label"] == max(probabilities, key=probabilities.get)
    assert sum(probabilities.values()) == pytest.approx(1)
    assert (answers["probe"]["pairs"], answers["probe"]["trained_on"]) == (160, 0)
    for name, rest in questions.items():
        assert "published labels" in cli(name, f"--run={tmp_path}", *rest).out


@pytest.mark.slow
def test_a_compquant_run_is_questioned_in_its_own_language(cli, small, tmp_path):
    cli("train", *small.flags, f"--out={tmp_path}", "--seeds=1", "--compquant")
    answer = cli("predict", f"--run={tmp_path}", "no pets walk", "lt two pets walk", "--json")
    assert (answer.json["premise"], answer.err) == ("( ( ( not some ) pets ) walk )", "")
    assert cli("probe", f"--run={tmp_path}", "--json").json["pairs"] == 160


@pytest.mark.slow
def test_other_labels_and_unseen_words(cli, refused, tmp_path):
    (tmp_path / "train.tsv").write_text("YES\t( a x )\ty\nno\ty\t( x a )\n" * 3)
    (tmp_path / "test.tsv").write_text("yes\t( a \x1b[2Jz )\ty\n")
    out = tmp_path / "run"
    result = cli(
        "train",
        f"--train={tmp_path}/train.tsv",
        f"--test={tmp_path}/test.tsv",
        f"--out={out}",
        "--seeds=1",
        "--model=sum",
    )
    assert result.status == 0 and "not seen in training: '\\x1b[2Jz'" in result.err
    assert list(cli("predict", f"--run={out}", "a", "x", "--json").json["probabilities"]) == ["no", "yes"]
    assert "seven relations" in refused("probe", f"--run={out}")
    assert "premise" in refused("predict", f"--run={out}", "( ( a x ) y", "x")
    (tmp_path / "test.tsv").write_text("yes\ta\tb\nmaybe\ta\tb\n")
    assert "test.tsv:2: unknown label 'maybe'" in refused(
        "evaluate", f"--run={out}", f"--data={tmp_path}/test.tsv"
    )


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--train=absent.tsv", "absent.tsv: no such file"),
        ("--train=.", "cannot be read"),
        ("--model=trnt", "unknown model 'trnt' (did you mean"),
        ("--recipe=slow", "unknown recipe"),
        ("--comparison=cube", "unknown comparison"),
        ("--activation=step", "unknown activation"),
        ("--seeds=many", "--seeds=many"),
        ("--seeds=0", "seeds must"),
        ("--seeds=99999999999", "seeds must"),
        ("--first_seed=-1", "seeds must"),
        ("--word_dim=0", "word_dim must be greater than 0"),
        ("--word_dim=5000", "the limit is"),
        ("--learning_rate=inf", "learning_rate must be a finite"),
        ("--word-dim=3", "did you mean '--word_dim'"),
        ("--flagfile=absent.flags", "absent.flags"),
        ("--out=", "needs --out"),
        ("stray", "takes only flags"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(refused, small, tmp_path, flag, cause):
    assert cause in refused("train", *small.flags, f"--out={tmp_path / 'run'}", flag)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["trian"], "did you mean 'train'"),
        (["predict", "--run=x", "all", "pets", "walk"], "PREMISE and HYPOTHESIS"),
        (["probe", "--run=absent"], "absent: no such run folder"),
        (["reproduce", "--experiment=x"], "unknown experiment"),
        (["reproduce", "--data_dir=absent"], "f1_train.txt: no such file"),
        (["reproduce", "--folds=0"], "folds must be 1 or more"),
        (["reproduce", "--first_seed=3"], "needs --seeds"),
        (["report", "--run=absent"], "absent: no such run folder"),
        (["generate", "--task=x", "--out=x"], "unknown task"),
    ],
)
def test_mistakes_in_other_commands(refused, arguments, cause):
    assert cause in refused(*arguments)


@pytest.mark.parametrize("path", sorted(LAUNCH.glob("thesis/*.flags")), ids=lambda path: path.stem)
def test_flagfiles_are_valid(path):
    given = COMMANDS["train"].parse([f"--flagfile={path}", "--train=a", "--test=b", "--out=c"])
    assert tensornli.configure(**command.settings(given)).recipe == "thesis"
    assert given.compquant == ("compquant" in path.stem)


@pytest.mark.slow
def test_a_launch_script_runs_its_command():
    result = subprocess.run([sys.executable, LAUNCH / "train.py", "--test=x"], capture_output=True, text=True)
    assert result.returncode == 2 and "train needs --train" in result.stderr
