import html
import json
import shlex
import shutil

import numpy as np
import pytest
from conftest import GOLDEN, ROOT, TINY
from scipy import stats

import tensornli
from tensornli.analysis.measure_names import figure_at
from tensornli.cli import flags
from tensornli.cli.main import COMMANDS
from tensornli.experiments.catalogue import EXPERIMENTS
from tensornli.experiments.run_folders import folders_for, run_name
from tensornli.experiments.spec import Claim, Comparison, Experiment, Row
from tensornli.experiments.verdicts import judge
from tensornli.models.classifier import Classifier
from tensornli.reporting.experiment_file import read_experiment
from tensornli.settings.recipes import departures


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
    assert all(figure_at(row, path) for path in EXPERIMENTS["geometry"].paths() if "determiner" not in path)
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
    assert (tmp_path / "main/figures/25_75_trntn_negation.pdf").read_bytes().startswith(b"%PDF")
    again = COMMANDS["reproduce"].parse(shlex.split(result["command"])[2:])
    assert (again.seeds, again.max_epochs, again.data_dir) == (2, 1, str(folds))


def test_experiments_share_runs_and_a_lost_row_is_a_result(folds, tmp_path, monkeypatch):
    row = Row("plain", TINY, folds=2, seeds=2, series="s", x=1)
    wild = Row("wild", TINY | {"learning_rate": 1e30}, seeds=2, series="s", x=2)
    tables = {"T": ("train_accuracy", "de_morgan/success", "leaks/probe")}
    claims = [Claim("c", "accuracy", "plain", "wild", least=0)]
    monkeypatch.setitem(EXPERIMENTS, "a", Experiment("A", "", [row, wild], tables, claims, axis="x"))
    monkeypatch.setitem(EXPERIMENTS, "b", Experiment("B", "", [Row("one", TINY, seeds=1)], tables))
    options = {"out": tmp_path, "data_dir": folds, "progress": False}
    first = tensornli.reproduce("a", **options)
    plain, lost = first["rows"]
    assert [(x["fold"], x["seed"]) for x in plain["runs"]] == [
        ("f1", 0),
        ("f1", 1),
        ("f2", 1000),
        ("f2", 1001),
    ]
    assert [x["diverged"] for x in lost["runs"]] == [True, True] and first["claims"][0][
        "verdict"
    ] == "undecided"
    assert plain["leaks"]["probe"]["mean"] == plain["leaks"]["equivalents"]["mean"] == 0

    written = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.msgpack")}
    (one,) = tensornli.reproduce("b", **options)["rows"]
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


def test_only_missing_seeds_get_a_new_folder(tmp_path):
    for name in ("m_seeds0-3", "m_seeds9-9", "m-l2=1_seeds4-4"):
        (tmp_path / name).mkdir()
    found = folders_for(tmp_path, "m", [2, 3, 4, 5, 7])
    assert [path.name for path in found] == ["m_seeds0-3", "m_seeds4-5", "m_seeds7-7"]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_is_well_formed(name):
    experiment = EXPERIMENTS[name]
    names = [row.name for row in experiment.rows]
    configs = [tensornli.configure(**row.settings) for row in experiment.rows]
    folders = {
        run_name(c, row.labels, row.compquant) for c, row in zip(configs, experiment.rows, strict=True)
    }
    assert len(set(names)) == len(folders) == len(names)
    for each in (*experiment.claims, *experiment.comparisons):
        assert {each.row, each.versus or each.row} <= {*names, *experiment.best}
    for config in configs:
        assert tensornli.configure(config.model, config.recipe, **departures(config)) == config


def test_the_wide_trnn_matches_the_trntn_in_parameters():
    rows = {row.name: row for row in EXPERIMENTS["placement"].rows}
    wide, tensor = (
        Classifier.build(tensornli.configure(**rows[name].settings), 21, 7).parameter_count()
        for name in ("no tensor, 90/270", "in both")
    )
    assert wide == pytest.approx(tensor, rel=0.01)


def test_the_flagfile_names_real_experiments():
    path = ROOT / "launch" / "whole_thesis.flags"
    given = COMMANDS["reproduce"].parse([f"--flagfile={path}"])
    assert set(given.experiment.split(",")) <= set(EXPERIMENTS) and not flags.settings(given)


def test_comparison_agrees_with_scipy_and_with_counting():
    a, b = [0.9, 0.8, 0.95, None, 0.7], [0.5, 0.75, 0.2]
    found = tensornli.compare({"per_seed": a}, {"per_seed": b})
    peer = stats.ttest_ind([x for x in a if x], b, equal_var=False).confidence_interval()
    np.testing.assert_allclose(found["ci95"], peer)
    # Of the 35 ways to pick three, only {.2, .5, .7} and {.2, .5, .75} set the means as far apart.
    assert found["p"] == pytest.approx(2 / 35)
    same = tensornli.compare({"per_seed": [1, 1]}, {"per_seed": [1, 1]})
    assert (same["ci95"], same["p"]) == ([0, 0], 1)
    assert tensornli.compare({"per_seed": [1]}, {"per_seed": b})["p"] is None


def test_verdicts_follow_the_intervals():
    def row(*values):
        return {"accuracy": {"mean": np.mean(values), "ci95": [min(values), max(values)], "per_seed": values}}

    rows = {"near": row(0.9, 0.91), "far": row(0.5, 0.51), "wide": row(0.5, 0.95), "alone": row(0.9)}
    declared = [Row(name, {}, published={"accuracy": 0.9}) for name in rows]
    lead = [Claim("", "accuracy", "near", "far", least=0.3), Claim("", "accuracy", "far", "near", least=0.3)]
    experiment = Experiment(
        "", "", declared, {}, lead, [Comparison("accuracy", "near", "far")], {"accuracy": 0.02}
    )
    found = judge(experiment, rows)
    assert [each["verdict"][:4] for each in found["claims"]] == [
        "repl",
        "does",
        "unde",
        "unde",
        "repl",
        "does",
    ]
    assert found["comparisons"][0]["found"]["mean"] == pytest.approx(0.4)


def test_the_best_row_is_chosen_on_validation_data():
    def row(valid, test):
        return {
            "valid_accuracy": {"mean": valid},
            "accuracy": {"mean": test, "ci95": [test] * 2, "per_seed": [test] * 2},
        }

    claims, best = [Claim("", "accuracy", "best", least=0.8)], {"best": ["a", "b", "left out"]}
    (claim,) = judge(Experiment("", "", [], {}, claims, best=best), {"a": row(0.6, 0.9), "b": row(0.7, 0.5)})[
        "claims"
    ]
    assert (claim["row"], claim["verdict"]) == ("b", "does not replicate")


def test_trials_choose_on_the_dev_fold(small, tmp_path, monkeypatch):
    for name in ("f1_train", "f1_test", "dev_train", "dev_test"):
        tensornli.write_pairs(small.test if "test" in name else small.train, tmp_path / f"{name}.txt")
    row = Row("tried", TINY, seeds=2, trials={"learning_rate": (1e30, 0.03, 1e-9)})
    monkeypatch.setitem(
        EXPERIMENTS, "a", Experiment("A", "", [row], {"T": ("by_size/4",)}, plotted=("accuracy",))
    )
    with pytest.warns(tensornli.DataWarning, match="diverged"):
        (found,) = tensornli.reproduce("a", out=tmp_path / "out", data_dir=tmp_path, progress=False)["rows"]
    assert found["chosen"] == {"learning_rate": 0.03} and found["trials"][0]["valid_accuracy"] is None
    by_size = {
        each["size"]: each["accuracy"] for each in tensornli.load_run(found["run"]).results()["by_size"]
    }
    assert found["by_size"]["4"] == by_size[4]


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
