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


@pytest.mark.slow
def test_the_task_and_the_probe_in_the_docs_can_be_added(run, tmp_path):
    package = shutil.copytree(Path(tensornli.__file__).parent, tmp_path / "tensornli")
    follow_the_recipe("Adding a task", package)
    follow_the_recipe("Adding a built-in probe", package)
    commands = [
        ["generate", "--help"],
        ["probe", "--help"],
        ["probe", "--probe=reflexivity", "--max_pairs=8", "--export=pairs.jsonl"],
        ["generate", "--task=nouns", "--out=data", "--json"],
        ["probe", f"--run={run.folder}", "--probe=reflexivity", "--json"],
    ]
    code = f"from tensornli.cli.main import main\nassert not any(map(main, {commands}))"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")

    shown = " ".join(done.stdout.split())
    assert "own, nouns." in shown and "40 for nouns" in shown and "word:turtles@premise for nouns" in shown
    assert "reflexivity (a sentence entails itself)" in shown and "4 law pairs and 4 controls" in shown
    made, probed = map(json.loads, done.stdout.splitlines()[-2:])
    assert (made["train"], made["test"]) == (40, 10)
    assert audit(tmp_path / "data" / "train.tsv")["exact"] == 40
    assert probed["pairs"] + probed["trained_on"] == 800 and probed["control_pairs"] > 0
    assert list(probed["patterns"]) == ["itself"]
