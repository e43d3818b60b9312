import json
import re
from pathlib import Path

import pytest
from conftest import TINY

import tensornli
from tensornli.config import MODELS
from tensornli.models.composition import COMPOSITIONS

ROOT = Path(__file__).parents[1]


def code_of(path):
    text = path.read_text("utf-8")
    if path.suffix == ".md":
        return re.findall(r"```python\n(.*?)```", text, re.DOTALL)
    return ["".join(cell["source"]) for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]


@pytest.mark.parametrize("name", ["docs/python.md", "notebooks/train_and_probe.ipynb"])
def test_examples_run_at_a_small_size(name, small, tmp_path, monkeypatch, capsys):
    train = tensornli.train
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        tensornli, "train", lambda *_, **options: train(small.train, small.test, **options | TINY)
    )
    for registry in (MODELS, COMPOSITIONS):
        monkeypatch.setitem(registry, "difference", registry["sum"])  # So that it is removed afterwards.
    exec("\n".join(code_of(ROOT / name)), {})
    assert "=\n" in capsys.readouterr().out
    assert len(list(tmp_path.rglob("results.json"))) == 2


def test_links_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target, anchor in re.findall(r"\]\(([\w./]+\.(?:md|ipynb))#?([\w-]*)\)", page.read_text("utf-8")):
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
            assert not anchor or anchor in [each.lower().replace(" ", "-") for each in headings], (
                page,
                target,
            )
