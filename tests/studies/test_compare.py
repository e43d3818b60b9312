import json
import shlex
import shutil
from pathlib import Path

import jax
import pytest
from conftest import GOLDEN, TINY
from scipy import stats

import tensornli
from tensornli import InputError
from tensornli.tasks.laws import TREE_LAWS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_images")]


@pytest.fixture(scope="module")
def other(small, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "slow"
    settings = TINY | {"learning_rate": 0.003, "seeds": 3, "watch": ["de_morgan", "converse"]}
    return tensornli.train(small.train, small.test, out=out, progress=False, **settings)


def test_a_probe_is_watched_by_its_name(other, small, tmp_path):
    best = other.history(0)[other.training()[0]["best_epoch"] - 1]
    assert best["de_morgan_accuracy"] == pytest.approx(tensornli.probe(other)["exact"]["per_seed"][0])
    assert {"control_predicted", "converse_loss", "converse_control_loss"} <= best.keys()
    with pytest.raises(InputError, match="did you mean 'de_morgan'"):
        tensornli.train(small.train, out=tmp_path, watch="demorgan")


def test_the_command_compares_accuracy_and_probes(cli, run, other, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for each, name in ((run, "a"), (other, "b")):
        shutil.copytree(each.folder, f"runs/{name}")
    result = cli("compare", "runs/a", "runs/b/", "--probe=de_morgan", "--json").json
    accuracy, success, control = result["comparisons"]
    first, second = (each.results()["accuracy"]["per_seed"] for each in (run, other))
    welch = stats.ttest_ind(first, second, equal_var=False)
    assert (accuracy["measure"], accuracy["row"], accuracy["versus"]) == ("accuracy", "a", "b")
    assert accuracy["ci95"] == pytest.approx(list(welch.confidence_interval()))
    assert welch.pvalue <= accuracy["p_holm"] <= 3 * welch.pvalue + 1e-12
    wanted = tensornli.compare(tensornli.probe(run)["control"], tensornli.probe(other)["control"])
    assert (success["measure"], control["mean"], control["p"]) == (
        "de_morgan/success",
        wanted["mean"],
        wanted["p"],
    )
    assert result["report"] == "runs/a_vs_b/report.html"
    command = Path(result["report"]).read_text("utf-8").partition("<pre>")[2].partition("</pre>")[0]
    assert "(a) - (b)" in cli(*shlex.split(command)[1:]).out


def test_edited_weights_are_scored_afresh(run, small):
    silent = run.with_params(lambda params: jax.tree.map(lambda each: 0 * each, params))
    with pytest.warns(tensornli.DataWarning, match="no stored test score for run, edited"):
        result = tensornli.compare(run.folder, silent, probes="de_morgan")
    assert result["report"] is None and len(result["comparisons"]) == 2
    (found, *_) = tensornli.compare(run, silent, run, test=small.test, probes=[])["comparisons"]
    always_equal = sum(example.label == run.labels[0] for example in small.test) / len(small.test)
    assert found["mean"] == pytest.approx(run.results()["accuracy"]["mean"] - always_equal)


def test_what_cannot_be_compared_is_refused(run, refused, tmp_path):
    assert "two runs or more" in refused("compare", run.folder)
    assert "not a run folder" in refused("compare", run.folder, tmp_path)
    assert "has a report of its own" in refused("compare", run.folder, run.folder, f"--out={run.folder}")
    assert "did you mean 'converse'" in refused("compare", run.folder, run.folder, "--probe=convers")
    with pytest.raises(InputError, match="must both be runs"):
        tensornli.compare(run, {"per_seed": [1]})
    with pytest.warns(tensornli.DataWarning, match="tested on different data"):
        tensornli.compare(run, GOLDEN / "run_format_1", probes=[])


def test_all_laws_may_stand_beside_a_file_of_trees(run, tmp_path):
    (path := tmp_path / "dual.tsv").write_text("=\t( ( all pets ) walk )\t( ( no pets ) ( not walk ) )\n")
    assert tensornli.compare(run, run, probes=["all", path, path])["probes"] == [*TREE_LAWS, "dual"]


def test_answer_files_are_compared_on_all_laws_beside_a_file_of_pairs(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("probe", "--probe=all", "--max_pairs=22", "--export=all.jsonl")
    rows = [json.loads(line) for line in Path("all.jsonl").read_text("utf-8").splitlines()]
    own = [row | {"id": f"own {row['id']}", "law": "own"} for row in rows if row["law"] == "converse"]
    files = {
        "own": own,
        "gold": [{"id": row["id"], "prediction": row["label"]} for row in rows + own],
        "yes": [{"id": row["id"], "prediction": "entailment"} for row in rows + own],
    }
    for name, lines in files.items():
        Path(f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8")
    flags = ["--predictions=gold.jsonl,yes.jsonl", "--probe=all,own.jsonl", "--max_pairs=22", "--json"]
    done = cli("compare", *flags)
    assert done.status == 0, done.err
    assert done.json["probes"][-1] == "own" and {"de_morgan", "converse"} < set(done.json["probes"])
    assert [model["result"]["both"]["mean"] for model in done.json["grid"]["models"]] == [1, 0]
