import html
import json
import shlex
import shutil

import pytest
from conftest import GOLDEN, TINY

import tensornli
from tensornli.analysis.measure import require_metric
from tensornli.cli.main import COMMANDS
from tensornli.studies import plots
from tensornli.studies.plan import references
from tensornli.studies.results import MeasuredRow, RowResult, TrainingResult, read_experiment
from tensornli.studies.study_file import find_studies

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_images")]


def renders(plot, rows, *arguments):
    """Renders a plot that the page of a single run lacks. Some faults show only then."""
    return plot(list(map(MeasuredRow.from_json, rows)), *arguments).render("png").startswith(b"\x89PNG")


@pytest.fixture(scope="module")
def folds(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("folds")
    for fold in ("f1", "f2"):
        tensornli.write_pairs(small.train, folder / "quantifiers" / f"{fold}_train.txt")
        tensornli.write_pairs(small.test, folder / "quantifiers" / f"{fold}_test.txt")
    return folder


def test_the_main_experiment_stands_beside_the_thesis(cli, folds, tmp_path, monkeypatch):
    monkeypatch.setenv("TENSORNLI_DATA", str(folds))
    result = cli("reproduce", f"--out={tmp_path}", "--seeds=2", "--max_epochs=1", "--json").json
    assert [(row["model"], row["parameters"]) for row in result["rows"]] == [
        ("trnn", 8587),
        ("trntn", 68657),
    ] * 2
    assert [row["name"].endswith("sound") for row in result["rows"]] == [False, False, True, True]
    row = result["rows"][1]
    assert row["de_morgan"]["control"] == tensornli.probe(tensornli.load_run(row["run"]))["control"]
    geometry = find_studies("geometry")["geometry"].study()
    named = {each.path for each in references(geometry) if each.path and each.key[0] != "published"}
    paths = MeasuredRow.from_json(row).summaries.keys()
    assert {path for path in named if "determiner" not in path} <= paths
    for path in paths:
        require_metric(path, [])
    assert result.keys() == TrainingResult.__annotations__.keys() - {"grid"}
    assert row.keys() <= RowResult.__annotations__.keys()
    text = COMMANDS["reproduce"].show(result)
    assert "99.6" in text and "Not as declared: seeds is 2, max_epochs is 1" in text
    opening, table, _, _ = text.split("\n\n")
    assert opening.split() == " ".join(result["findings"]).split() and len(result["findings"]) == 4
    assert f"(tRNTN) {row['accuracy']['mean']:.1%}" in result["findings"][0]
    assert "replicates" not in opening and table.count("tRN") == 4
    page = html.unescape((tmp_path / "main/report.html").read_text("utf-8"))
    assert page.index(result["findings"][3]) < page.index("<table>") < page.index("<nav>")
    assert "Verdicts" in page and page.count("Accuracy and the De Morgan test") == 1
    assert text.endswith(f"Report: {tmp_path / 'main' / 'report.html'}")
    assert (tmp_path / "main/figures/25_75_trntn_negation.pdf").exists()
    assert renders(plots.runs_as_dots, result["rows"], result["plotted"])
    again = COMMANDS["reproduce"].parse(shlex.split(result["command"])[2:])
    assert (again.seeds, again.max_epochs, again.data_dir) == (2, 1, str(folds))


def test_experiments_share_runs_and_a_lost_row_is_a_result(folds, tmp_path):
    one_fold = {"public": "quantifiers", "suffix": ""}
    common = {
        "defaults": TINY | {"model": "trntn"},
        "tables": {"T": ("train_accuracy", "de_morgan/success", "leaks/probe")},
    }
    a = common | {
        "name": "a",
        "seeds": 2,
        "axis": "x",
        "data": {"two": one_fold | {"folds": 2}, "one": one_fold},
        "models": {"plain": {"data": "two", "x": 1}, "wild": {"data": "one", "x": 2, "learning_rate": 1e30}},
        "claims": [{"text": "c", "row": "plain", "versus": "wild", "least": 0}],
    }
    b = common | {"name": "b", "seeds": 1, "data": {"one": one_fold}, "models": {"one": {}}}
    options = {"out": tmp_path, "data_dir": folds, "progress": False}
    first = tensornli.reproduce(a, **options)
    plain, lost = first["rows"]
    assert [(x["fold"], x["seed"]) for x in plain["runs"]] == [
        ("f1", 0),
        ("f1", 1),
        ("f2", 1000),
        ("f2", 1001),
    ]
    assert [x["diverged"] for x in lost["runs"]] == [True, True]
    assert first["claims"][0]["verdict"] == "undecided"
    assert renders(plots.sweep, first["rows"], first["plotted"], "x")
    assert plain["leaks"]["probe"]["mean"] == plain["leaks"]["equivalents"]["mean"] == 0

    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.msgpack")}
    (one,) = tensornli.reproduce(b, **options)["rows"]
    assert one["accuracy"]["per_seed"] == plain["accuracy"]["per_seed"][:1]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.msgpack")} == written

    run = tensornli.load_run(plain["run"])
    best = run.training()[0]["best_epoch"]
    shares = dict(zip(run.labels, run.history(0)[best - 1]["control_predicted"], strict=True))
    assert shares == pytest.approx(
        {k: v["per_seed"][0] for k, v in plain["de_morgan"]["control_predicted"].items()}
    )

    frame = tensornli.to_frame(tmp_path)
    assert list(frame["experiment"]) == ["a"] * 6 + ["b"]
    assert list(frame["accuracy"][:4]) == plain["accuracy"]["per_seed"]


def test_trials_choose_on_the_dev_fold(small, tmp_path):
    for name in ("f1_train", "f1_test", "dev_train", "dev_test"):
        tensornli.write_pairs(small.test if "test" in name else small.train, tmp_path / f"{name}.txt")
    study = {
        "seeds": 2,
        "data": {"all": {"public": "quantifiers"}},
        "models": {"trntn": TINY | {"tune": {"learning_rate": (1e30, 0.03, 1e-9)}, "tune_seeds": 2}},
        "tables": {"T": ["by_size/4"]},
    }
    with pytest.warns(tensornli.DataWarning, match="diverged"):
        (found,) = tensornli.reproduce(study, out=tmp_path / "out", data_dir=tmp_path, progress=False)["rows"]
    (trial,) = tmp_path.glob("out/dev/*_tuning_2_seeds/learning_rate=0.03")
    wanted = tensornli.load_run(trial).results()["valid_accuracy"]["mean"]
    assert found["at_edge"] == [] and found["trials"][1]["valid_accuracy"] == pytest.approx(wanted)
    assert found["chosen"] == {"learning_rate": 0.03} and found["trials"][0]["valid_accuracy"] is None
    by_size = {
        each["size"]: each["accuracy"] for each in tensornli.load_run(found["run"]).results()["by_size"]
    }
    assert found["by_size"]["4"] == by_size[4] and renders(plots.accuracy_by_size, [found])


def test_the_golden_experiment_opens_and_damage_is_named(tmp_path, refused):
    shutil.copytree(GOLDEN, tmp_path, dirs_exist_ok=True)
    folder = tmp_path / "experiment_format_1"
    (row,) = read_experiment(folder)["rows"]
    assert row["accuracy"] == tensornli.load_run(tmp_path / "run_format_1").results()["accuracy"]
    assert "golden row" in tensornli.report(folder).read_text("utf-8")
    stored = json.loads((folder / "experiment.json").read_text("utf-8"))
    for change, cause in (({"rows": 3}, "damaged or edited"), ({"format": 2}, "a newer tensornli")):
        (folder / "experiment.json").write_text(json.dumps(stored | change))
        assert cause in refused("report", f"--run={folder}")


def test_every_experiment_is_checked_before_any_is_run(folds, tmp_path, refused):
    out = f"--out={tmp_path / 'out'}"
    assert "download words" in refused(
        "reproduce", "--experiment=main,composition", f"--data_dir={folds}", out
    )
    assert "needs --vectors" in refused("reproduce", "--experiment=main,trec", f"--data_dir={folds}", out)
    assert "takes no --seeds" in refused("reproduce", "--experiment=composition", "--seeds=2", out)
    assert not (tmp_path / "out").exists()
