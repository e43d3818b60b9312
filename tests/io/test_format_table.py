"""A new format takes one function and one line: those that the manual shows, added to a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tensornli

MANUAL = Path(__file__).parents[2] / "docs" / "data.md"


@pytest.mark.slow
def test_a_new_format_is_detected_chosen_and_listed(tmp_path):
    section = MANUAL.read_text("utf-8").partition("## Adding a format")[2]
    function = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    line = re.search(r"Its line in the table is `(.*?)`", section)[1]
    formats = shutil.copytree(Path(tensornli.__file__).parent, tmp_path / "tensornli") / "io" / "formats.py"
    above, table = formats.read_text("utf-8").split("\nFORMATS = ")
    table = table.replace("\n}\n", f"\n    {line}\n}}\n", 1)
    formats.write_text(f"{above}\n{function}\nFORMATS = {table}", "utf-8")

    def inspect(*arguments):
        command = [sys.executable, "-m", "tensornli", "inspect", *arguments]
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    (tmp_path / "all").write_text("a fine film => Good\n\na dull one => bad\n")
    found = json.loads(inspect("all", "--json").stdout)
    assert (found["format"], found["labels"]) == ("sentences with arrows", {"bad": 1, "good": 1})
    assert found["first"] == "good\t( ( a fine ) film )"

    (tmp_path / "few").write_text("a fine film => good\nnot yet seen\nnor this\n")
    assert "is in no known layout" in inspect("few").stderr
    assert "few:2: expected 'sentence => label'" in inspect("few", "--format=arrows").stderr

    assert "documents, arrows" in " ".join(inspect("--help").stdout.split())
