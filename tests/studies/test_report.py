import csv
import itertools
import os
import shlex
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import TINY
from matplotlib.text import Text

import tensornli
from tensornli.cli.main import main
from tensornli.studies import plots

WORDS = {"pets": "<b>", "walk": "<script>document.title='ran'</script>", "all": "=1+$x^$"}
LABELS = {"#": "<i>$\\bad$", "<": "=cmd"}  # With only two, every error on the page shows both.


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self.links = [], "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def hostile(small, tmp_path_factory):
    """A run whose words, labels and file names would mean something in HTML, a shell or a spreadsheet."""
    folder = tmp_path_factory.mktemp("hostile")
    leaves = {word: tensornli.Tree.leaf(new) for word, new in WORDS.items()}
    for name, data in (("it's <u>train", small.train), ("test; rm", small.test)):
        labels = [LABELS.get(example.label, LABELS["<"]) for example in data]
        tensornli.write_pairs(data.substitute(leaves).relabel(labels), folder / name)
    files = folder / "it's <u>train", folder / "test; rm"
    run = tensornli.train(*files, out=folder / "run", seeds=2, progress=False, **TINY)
    assert main(["report", f"--run={run.folder}"]) == 0
    return run


@pytest.mark.slow
def test_the_page_of_a_run_has_every_part(run, cli, tmp_path):
    path = cli("report", f"--run={run.folder}", f"--out={tmp_path}", "--json").json["path"]
    page = Page((tmp_path / "report.html").read_text("utf-8"))
    assert path == str(tmp_path / "report.html")
    for text in ("Learning curves", "Confusions", "worst errors", "contraposition", "noun: unseen word"):
        assert text in page.text
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)
    figures = {each.stem for each in (tmp_path / "figures").glob("*.png")}
    assert figures == {each.stem for each in (tmp_path / "figures").glob("*.pdf")}
    assert len(figures) == page.tags.count("img") == 8
    assert all(each.read_bytes().startswith(b"%PDF") for each in (tmp_path / "figures").glob("*.pdf"))
    with (tmp_path / "tables/per_seed.csv").open() as stream:
        assert [float(x["accuracy"]) for x in csv.DictReader(stream)] == run.results()["accuracy"]["per_seed"]


@pytest.mark.slow
def test_confusions_and_worst_errors_agree_with_the_logits(run, small):
    results, answers = run.results(), {seed: x.argmax(1) for seed, x in run.logits(small.test).items()}
    gold = [run.labels.index(example.label) for example in small.test]
    assert results["confusion"]["per_seed"][1][6][4] == sum(
        pair == (6, 4) for pair in zip(gold, answers[1], strict=True)
    )
    worst = results["worst_errors"]
    assert [x["probability"] for x in worst] == sorted(x["probability"] for x in worst)
    asked = tensornli.predict(run, worst[0]["premise"], worst[0]["hypothesis"])
    assert asked["probabilities"][worst[0]["label"]] == pytest.approx(worst[0]["probability"], rel=1e-4)
    assert asked["label"] == worst[0]["rival"]


@pytest.mark.slow
def test_the_command_on_the_page_makes_the_same_run(hostile, tmp_path):
    command = hostile.results()["command"]
    assert command in Page((hostile.folder / "report.html").read_text("utf-8")).text
    assert main([*shlex.split(command)[1:], f"--out={tmp_path}", "--quiet"]) == 0
    assert tensornli.load_run(tmp_path).results()["accuracy"] == hostile.results()["accuracy"]


@pytest.mark.slow
def test_words_stay_text_in_a_browser(hostile, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium on the PATH")
    alone = shutil.copy(hostile.folder / "report.html", tmp_path)
    options = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    options += ["--disable-background-networking", "--disable-component-update"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--no-sandbox")
    command = [browser, *options, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", f"file://{alone}"]
    page = Page(subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout)
    assert not {"script", "i", "u"} & set(page.tags)
    assert page.tags.count("b") == page.tags.count("figure") == page.tags.count("img") == 4
    assert all(word in page.text for word in (*WORDS.values(), *LABELS.values()))


@pytest.mark.slow
def test_the_pictures_of_a_seed_can_be_read(run):
    order = tensornli.picture(run, "order")
    order.draw_without_rendering()
    for panel in order.axes:
        boxes = [Text.get_window_extent(name) for name in panel.texts]  # Without their lines.
        assert len(boxes) == 6 and not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    (legend,) = tensornli.picture(run, "negation").legends
    assert [text.get_text() for text in legend.texts] == ["filled: plain", "hollow: negated"]


@pytest.mark.parametrize(("count", "strips"), [(1, [1]), (4, [2, 2]), (7, [3, 2, 2])])
def test_confusions_are_spread_evenly(count, strips):
    figure = plots.confusions({f"row {number}": ("ab", np.eye(2, dtype=int)) for number in range(count)})
    assert [len(strip.axes) for strip in figure.subfigs] == strips


def test_trees_draw_themselves():
    drawing = ElementTree.fromstring(tensornli.parse_tree("( ( <b> a&b ) c\x01 )")._repr_svg_())
    assert [each.text for each in drawing if each.tag.endswith("text")] == ["<b>", "a&b", "c\ufffd"]
    assert drawing.find("{*}path").get("d").count("M") == 2
    assert tensornli.parse_tree("( a " * 3000 + "a" + " )" * 3000)._repr_svg_() is None
