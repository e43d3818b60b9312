import json
import re
import runpy

import nbclient
import nbformat
import pytest
from conftest import ROOT, TINY

import tensornli

PAGES = (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
LINK = re.compile(r"\]\(([\w./-]*)#?([\w-]*)\)")


def code_of(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S))


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/models.md"])
def test_a_page_of_python_runs_at_a_small_size(page, small, tmp_path, monkeypatch):
    train = tensornli.train
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        tensornli, "train", lambda *_, **options: train(small.train, small.test, **options | TINY)
    )
    monkeypatch.setattr(tensornli, "generate", lambda *_, **__: {"train": small.train, "test": small.test})
    exec(code_of(page), {})
    assert len(list(tmp_path.rglob("results.json"))) == (2 if page == "docs/python.md" else 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "seeds", "shown"),
    [
        ("train_and_probe", 1, ["image/svg+xml", "oracle: =", "arrowhead", "report.html"]),
        ("geometry_of_negation", 1, ["image/png", "negation/twice", "( not walk )"]),
        ("words_to_sentences", 1, ["image/svg+xml", "does not reduce", "noun in clause: False"]),
        ("your_own_composition", 2, ["gradient check passed: True", "image/png", "p = "]),
        ("your_own_training_loop", 2, ["step 20", "largest eigenvalue", "seed 1: best epoch", "image/png"]),
        (
            "test_your_own_model",
            1,
            ["both: 0%, where chance is 25%", "sanity: 67%", "but it is", "image/png"],
        ),
        (
            "climb_the_ladder",
            1,
            ["2 rounds: reach 2,", "8 rounds: reach 8, with the interval [8, 8]", "image/png"],
        ),
        ("why_the_law_holds", 1, ["patched: ", "determiner: ", "noun: ", "switch_off: accuracy"]),
    ],
)
def test_notebooks_run_at_a_small_size(name, seeds, shown, tmp_path):
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", 4)
    nbformat.validate(notebook)
    (cell,) = (each for each in notebook.cells if "parameters" in each.metadata.get("tags", ()))
    cell.source += f"\nEVERY, STEPS, SETTINGS = 41, 20, {TINY | {'seeds': seeds}}"
    cell.source += "\nMODEL, LAWS, MAX_PAIRS = '', 'de_morgan', 8"
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    outputs = json.dumps([each.get("outputs") for each in notebook.cells])
    assert [text for text in shown if text not in outputs] == []


@pytest.mark.slow
def test_the_ladder_serves_a_trl_reward_function_and_reasoning_gym(monkeypatch):
    gym = pytest.importorskip("reasoning_gym", reason="needs reasoning-gym, which the extra `dev` has")
    monkeypatch.setattr(gym.factory, "DATASETS", dict(gym.factory.DATASETS))
    exec(code_of("docs/ladder.md"), shown := {"__name__": __name__})
    batch, answers = shown["dataset"][:3], ["So it goes. Final answer: neutral"] * 3
    rewards = shown["ladder_reward"](prompts=batch["prompt"], completions=answers, label=batch["label"])
    assert rewards == [float(each == "neutral") for each in batch["label"]] and sum(rewards) == 1

    entries, score = list(shown["gym"]), gym.get_score_answer_fn("ladder")
    assert entries == list(gym.create_dataset("ladder", steps=3, size=30, seed=1))
    assert len({each["question"] for each in entries}) == 30 and len({x["answer"] for x in entries}) == 3
    assert [score(f"Final answer: {each['answer']}", each) for each in entries] == [1] * 30
    assert [score(answer, entries[0]) for answer in (None, "", entries[0]["question"])] == [0, 0, 0]


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub("['?,]", "", each.lower()).replace(" ", "-") for each in headings]


def test_links_lead_somewhere():
    for page in PAGES:
        for name, anchor in LINK.findall(page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            assert not anchor or anchor in anchors_of(target), (page, name, anchor)


def test_the_tables_of_results_are_those_of_the_stored_files():
    writer = runpy.run_path(str(ROOT / "docs" / "write_results.py"))
    pages = {page.name: page.read_text("utf-8") for page in writer["PAGES"]}
    assert [name for name, text in pages.items() if writer["with_fresh_tables"](text) != text] == []
    edited = pages["README.md"].replace("| 30/90 tRNN | 9", "| 30/90 tRNN | 8")
    assert edited != pages["README.md"] == writer["with_fresh_tables"](edited)
