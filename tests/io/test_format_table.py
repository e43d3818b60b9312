"""The manual's recipe for a new format, applied to a copy of the module of formats."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from tensornli import InputError, read_pairs
from tensornli.io import example_files, formats

MANUAL = Path(__file__).parents[2] / "docs" / "data.md"


def test_a_new_format_is_detected_chosen_and_listed(tmp_path, monkeypatch):
    section = MANUAL.read_text("utf-8").partition("## Adding a format")[2]
    function = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    line = re.search(r"Its line in the table is `(.*?)`", section)[1]
    above, below = Path(formats.__file__).read_text("utf-8").split("\nFORMATS = ")
    below = below.replace("\n}\n", f"\n    {line}\n}}\n", 1)
    edited = ModuleType("edited_formats")
    monkeypatch.setitem(sys.modules, edited.__name__, edited)
    exec(f"{above}\n{function}\nFORMATS = {below}", vars(edited))
    monkeypatch.setattr(example_files, "Reading", edited.Reading)
    monkeypatch.setattr(example_files, "read_rows", edited.read_rows)

    (tmp_path / "all").write_text("a fine film => Good\n\na dull one => bad\n")
    data = read_pairs(tmp_path / "all")
    assert data.format == "sentences with arrows"
    assert data.rows() == ["good\t( ( a fine ) film )", "bad\t( ( a dull ) one )"]

    (tmp_path / "few").write_text("a fine film => good\nnot yet seen\nnor this\n")
    with pytest.raises(InputError, match="is in no known layout"):
        read_pairs(tmp_path / "few")
    with pytest.raises(InputError, match="few:2: expected 'sentence => label'"):
        read_pairs(tmp_path / "few", format="arrows")

    (flag,) = (each for each in edited.Reading.flags() if each.name == "format")
    assert "arrows" in flag.metadata["choices"]
