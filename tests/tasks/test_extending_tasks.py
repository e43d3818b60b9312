"""A new task or probe takes one function and one line."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT

import tensornli
from tensornli import Dataset, Example, InputError, Tree, audit, generate
from tensornli.tasks.generate import TASKS, Task


def greetings(seed, size=3):
    rows = Dataset(tuple(Example("=", Tree.leaf(f"hello{seed}"), Tree.leaf(str(n))) for n in range(size)))
    return {"train": rows, "test": rows.select(range(size - 1)), "spare": rows.select([0])}


def test_the_command_follows_what_a_task_declares(cli, refused, monkeypatch, tmp_path):
    monkeypatch.setitem(TASKS, "toy", Task(greetings, extra_files={"sets.txt": " ".join}))
    result = cli("generate", "--task=toy", "--seed=7", f"--out={tmp_path}", "--json").json
    assert [result[key] for key in ("train", "test", "spare", "labelling")] == [3, 2, 1, "sound"]
    assert (tmp_path / "spare.tsv").read_text() == "=\thello7\t0\n"
    assert (tmp_path / "sets.txt").read_text() == "train test spare"
    assert len(generate("toy", size=5)["train"]) == 5
    assert "--balance does not apply to toy" in refused(
        "generate", "--task=toy", "--balance=0.5", f"--out={tmp_path}", "--overwrite"
    )
    with pytest.raises(InputError, match="no test pairs in toy"):
        generate("toy", size=1)


def follow_the_recipe(heading, package):
    """Adds the functions under a heading of the manual to the files that it names, and its table line."""
    manual = "\n".join(page.read_text("utf-8") for page in (ROOT / "docs").rglob("*.md"))
    (text,) = re.findall(rf"^#+ {heading}\n(.*?)(?=^#+ |\Z)", manual, re.S | re.M)
    for name, language, code in re.findall(r"`tensornli/(\S+)`:\n\n```(python|text)\n(.*?)```", text, re.S):
        source = (package / name).read_text("utf-8")
        at = len(source)
        if table := re.search(r"^(?:TASKS|LAWS) = {.*?^}", source, re.S | re.M):
            at = table.start() if language == "python" else table.end() - 1
        (package / name).write_text(source[:at] + code + source[at:], "utf-8")


@pytest.fixture
def python_in_a_copy(tmp_path):
    """Copies the package to `tmp_path`, and runs Python there."""
    shutil.copytree(Path(tensornli.__file__).parent, tmp_path / "tensornli")

    def call(*arguments):
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert (done.returncode, done.stderr) == (0, "")
        return " ".join(done.stdout.split())

    return call


@pytest.mark.slow
def test_the_task_in_the_docs_can_be_added(python_in_a_copy, tmp_path):
    follow_the_recipe("Adding a task", tmp_path / "tensornli")
    shown = python_in_a_copy("-m", "tensornli", "generate", "--help")
    assert "own, nouns." in shown and "40 for nouns" in shown and "word:turtles@premise for nouns" in shown
    made = json.loads(python_in_a_copy("-m", "tensornli", "generate", "--task=nouns", "--out=data", "--json"))
    assert (made["train"], made["test"]) == (40, 10)
    assert audit(tmp_path / "data" / "train.tsv")["exact"] == 40


@pytest.mark.slow
def test_the_probe_in_the_docs_can_be_added(python_in_a_copy, run, tmp_path):
    follow_the_recipe("Adding a built-in probe", tmp_path / "tensornli")
    assert "reflexivity" in python_in_a_copy("-m", "tensornli", "probe", "--help")
    result = json.loads(
        python_in_a_copy("-m", "tensornli", "probe", f"--run={run.folder}", "--probe=reflexivity", "--json")
    )
    assert result["pairs"] + result["trained_on"] == 800 and result["control_pairs"] > 0
    assert list(result["patterns"]) == ["itself"]
    flags = ["--probe=reflexivity", "--max_pairs=8", "--export=pairs.jsonl"]
    assert "4 law pairs and 4 controls" in python_in_a_copy("-m", "tensornli", "probe", *flags)
