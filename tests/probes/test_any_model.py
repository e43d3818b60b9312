import json
import random
import subprocess
import sys
from importlib import metadata

import numpy as np
import pandas
import pytest
from conftest import GOLDEN, TINY

import tensornli
from tensornli import DataWarning, InputError, Predictions, probe
from tensornli.stats import paired_difference, share_interval

PROBE = GOLDEN / "probe_1.jsonl"  # Four sets each of de_morgan, monotonicity and modus_ponens.
ROWS = [json.loads(line) for line in PROBE.read_text("utf-8").splitlines()]
GOLD = {(row["premise"], row["hypothesis"]): row["label"] for row in ROWS}


def gold(premises, hypotheses):
    return [GOLD[pair] for pair in zip(premises, hypotheses, strict=True)]


def always(label):
    return lambda premises, _: [label] * len(premises)


def scores(result):
    return [result[name]["mean"] for name in ("success", "control", "control_exact", "both")]


def write(path, answers, rows=ROWS):
    lines = [
        json.dumps({"id": row["id"], "prediction": each}) for row, each in zip(rows, answers, strict=True)
    ]
    path.write_text("\n".join(lines))
    return path


@pytest.fixture
def gold_file(tmp_path):
    return write(tmp_path / "gold.jsonl", [row["label"] for row in ROWS])


def test_the_gold_labels_score_one_and_zero(cli, gold_file):
    result = cli("probe", f"--probe={PROBE}", f"--predictions={gold_file}", "--json").json
    assert scores(result) == [1, 0, 1, 1] == scores(probe(gold, PROBE))
    assert (result["pairs"], result["control_pairs"], result["failures"]) == (12, 12, [])
    assert [each["probe"] for each in result["probes"]] == ["de_morgan", "monotonicity", "modus_ponens"]
    assert list(result["by"]["vocabulary"]) == ["implausible", "nonsense", "ordinary"]


def test_always_entailment_scores_one_and_one_and_its_failures_have_countermodels(cli, tmp_path):
    path = write(tmp_path / "yes.jsonl", ["entailment"] * len(ROWS))
    result = probe(Predictions(path), PROBE)
    assert scores(result) == [1, 1, 0, 0]
    assert len({each["law"] for each in result["failures"][:3]}) == 3
    assert all("the hypothesis is false. " in each["reason"] for each in result["failures"])
    assert (
        "Answered entailment, but it is neutral"
        in cli("probe", f"--probe={PROBE}", f"--predictions={path}").out
    )


def test_a_missed_entailment_is_proved_from_the_premise_that_it_needs():
    failure = next(x for x in probe(always("neutral"), PROBE)["failures"] if x["law"] == "de_morgan")
    used = [each for each in failure["premise"].split(". ") if each in failure["reason"]]
    assert len(used) == 1 and "De Morgan" in failure["reason"]
    assert tensornli.relate(used[0], failure["hypothesis"])["label"] == "entailment"


def test_neither_the_order_nor_the_format_of_predictions_matters(tmp_path):
    rng = random.Random(0)
    frame = pandas.DataFrame({"id": [row["id"] for row in ROWS]})
    frame["prediction"] = rng.choices(["entailment", "neutral", "contradiction"], [4, 4, 1], k=len(ROWS))
    expected = probe(Predictions(frame, "m"), PROBE, every_pair=True)
    assert [each["prediction"] for each in expected["answers"]] == list(frame["prediction"])
    said = zip(ROWS, frame["prediction"], strict=True)
    failed = {row["set"] for row, label in said if (label == "entailment") != (row["kind"] == "law")}
    assert expected["both"]["mean"] == (12 - len(failed)) / 12 > 0

    shuffled = frame.sample(frac=1, random_state=0)
    shuffled.assign(prediction=shuffled["prediction"].str.upper()).to_csv(tmp_path / "a", sep=";")
    shuffled.to_parquet(tmp_path / "b")
    shuffled.to_csv(tmp_path / "c", sep="\t", header=False, index=False)
    for name in "abc":
        assert probe(Predictions(tmp_path / name, "m"), PROBE, every_pair=True) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[1:], f"has no prediction for the id '{ROWS[0]['id']}'"),
        (lambda lines: [*lines, lines[2]], f":25: repeats the id '{ROWS[2]['id']}' of line 3"),
        (lambda lines: [*lines, '{"id": "x", "prediction": "n"}'], "has no pair with the id 'x'"),
        (lambda lines: [x.replace("neutral", "nuetral") for x in lines], "unknown label 'nuetral'"),
        (lambda lines: [x.replace('"neutral"', "1") for x in lines], "unknown label '1'"),
        (
            lambda _: PROBE.read_text().splitlines(),
            "has no column `prediction`",
        ),  # Its `label` is the gold one.
        (
            lambda _: ["id,label,mine", "x,neutral,entailment"],
            "name the column of answers with --label_column",
        ),
        (lambda _: [], "is empty"),
    ],
)
def test_a_fault_in_the_predictions_is_named(change, message, gold_file, refused):
    gold_file.write_text("\n".join(change(gold_file.read_text().splitlines())))
    assert message in refused("probe", f"--probe={PROBE}", f"--predictions={gold_file}")


def test_an_answer_that_is_no_label_is_counted_apart(tmp_path):
    answers = ["I am not sure" if row["law"] == "de_morgan" else f"{row['label']}. Clearly." for row in ROWS]
    with pytest.warns(DataWarning, match="no label in 8 answers"):
        result = probe(Predictions(write(tmp_path / "said.jsonl", answers)), PROBE)
    assert (result["unanswered"], result["pairs"]) == (8, 12)
    assert scores(result) == pytest.approx([2 / 3, 1 / 3, 2 / 3, 2 / 3])


def test_a_function_may_give_labels_numbers_or_probabilities():
    order = ["contradiction", "neutral", "entailment"]
    forms = {
        "numbers": lambda label: np.int64(order.index(label)),
        "rows": lambda label: np.where(np.array(order) == label, 0.8, 0.1),
        "dicts": lambda label: {each.upper(): 0.8 if each == label else 0.1 for each in order},
        "pipeline": lambda label: {"label": label, "score": 0.8},
        "two labels": lambda label: label.replace("neutral", "not_entailment"),
    }
    for name, form in forms.items():
        result = probe(
            lambda *texts, form=form: map(form, gold(*texts)), PROBE, max_pairs=6, label_names=order
        )
        assert scores(result) == [1, 0, 1, 1], name
        assert result["mass"].get("entailment", {}).get("mean") == (
            pytest.approx(0.8) if name in ("rows", "dicts") else None
        )
    with pytest.warns(DataWarning, match="took its columns for entailment, neutral, contradiction"):
        probe(always([1, 0, 0]), PROBE, max_pairs=6)
    for function, message in [
        (lambda *_: ["neutral"], "1 answers for 24 pairs"),
        (always([0, np.nan, 1]), "is nan"),
        (always({"entailment": 0.1}), "for entailment alone decides nothing"),
        ("runs/x", "a model must be"),
    ]:
        with pytest.raises(InputError, match=message):
            probe(function, PROBE)


def test_a_users_own_file_needs_three_columns_and_is_checked(tmp_path):
    path = tmp_path / "mine.csv"
    lines = ["premise,hypothesis,label", "All owls fly.,No owl fails to fly.,entailment"]
    path.write_text("\n".join([*lines, "Owls exist.,Hi.,neutral", "An owl flies.,A bird flies.,entailment"]))
    with pytest.warns(DataWarning) as warned:
        result = probe(always("entailment"), path)
    assert "disputes 1 label; id '3' is neutral" in str(warned[0].message)
    assert (result["pairs"], result["control"]["mean"], result["both"]) == (2, 1, None)


def test_pairs_of_one_template_count_as_one():
    right = np.repeat([True, False] * 4, 25)[None]
    alone, in_templates = share_interval(right, np.arange(200)), share_interval(right, np.arange(200) // 25)
    assert alone == pytest.approx([0.43, 0.57], abs=0.01)  # 0.5 ± 1.96 √(0.25 / 200)
    assert in_templates == pytest.approx([0.125, 0.875], abs=0.13)  # Eight tosses of a coin.
    found = paired_difference(right, np.zeros_like(right), np.arange(200) // 25)
    assert (found["mean"], found["p"]) == (0.5, 2 / 2**4)


@pytest.mark.slow
def test_our_runs_and_outside_models_stand_in_one_report(cli, tmp_path, monkeypatch, no_images):
    monkeypatch.chdir(tmp_path)
    cli("generate", "--task=english", "--size=90", "--out=data")
    cli("probe", "--probe=modus_ponens", "--max_pairs=12", "--lexicon=data/task.lexicon", "--export=mp.jsonl")
    rows = [json.loads(line) for line in (tmp_path / "mp.jsonl").read_text().splitlines()]
    write(tmp_path / "gold_2031.jsonl", [row["label"] for row in rows], rows)
    study = {
        "probes": ["mp.jsonl"],
        "seeds": 2,
        "data": {"english": {"train": "data/train.tsv", "test": "data/test.tsv"}},
        "models": {"trnn": TINY | {"max_epochs": 1}},
        "outside": {"<b>gold": {"predictions": "gold_*.jsonl"}},
    }
    result = tensornli.reproduce(study, progress=False)
    outside, ours = result["grid"]["models"]
    run = tensornli.load_run(result["rows"][0]["run"])
    alone = probe(run, "mp.jsonl", every_pair=True)
    assert ours["result"]["success"] == alone["success"] and scores(outside["result"]) == [1, 0, 1, 1]
    first = alone["answers"][0]
    assert tensornli.predict(run, first["premise"], first["hypothesis"])["per_seed"] == first["per_seed"]
    page = (tmp_path / result["report"]).read_text()
    assert page.index("<b>Laws.</b>") < page.index("<summary>") and "worst failures" in page
    assert "<b>gold" not in page and "Trained here, on their own data: trnn." in page

    compared = cli("compare", run.folder, "--predictions=gold_2031.jsonl", "--probe=mp.jsonl", "--json").json
    (both,) = (each for each in compared["comparisons"] if each["measure"] == "probes/modus_ponens/both")
    assert both["mean"] == pytest.approx(1 - alone["both"]["mean"]) and both["p"] < 0.2
    assert "lexicon" in probe(run, "converse", max_pairs=4)["by"]["vocabulary"]

    study["outside"]["<b>gold"]["predictions"] = "mp.jsonl"
    with pytest.raises(InputError, match=r'outside\."<b>gold": mp.jsonl:1: has no column'):
        tensornli.reproduce(study, dry_run=True)


def test_a_study_may_have_outside_models_alone(cli, gold_file, tmp_path):
    (tmp_path / "mine.toml").write_text(f"probes = ['{PROBE}']\n[outside.gold]\npredictions = 'gold.jsonl'")
    done = cli("reproduce", f"--experiment={tmp_path / 'mine.toml'}", f"--out={tmp_path}")
    assert done.status == 0 and "Law accepted and control rejected" in done.out
    assert tensornli.to_frame(tmp_path / "mine")["probes/all/both"].tolist() == [1]


def test_a_run_on_trees_goes_through_the_same_scorer(run, refused):
    result = probe(run, every_pair=True)
    controls = np.array([each["per_seed"] for each in result["answers"] if each["kind"] == "control"])
    assert result["control_exact"]["per_seed"] == pytest.approx((controls == "#").mean(axis=0))
    assert "only in English" in refused("probe", f"--run={run.folder}", "--probe=syllogisms")
    assert "fixed sample" in refused("probe", f"--run={run.folder}", "--max_pairs=10")


def test_the_core_needs_no_pytorch(refused, monkeypatch):
    core = [each for each in metadata.requires("tensornli") if "extra ==" not in each]
    assert core and not any(each.startswith(("torch", "transformers", "lm")) for each in core)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert 'pip install ".[pretrained]"' in refused("probe", "--pretrained=some/model")


@pytest.mark.slow
def test_probing_an_outside_model_loads_no_jax(gold_file):
    code = f"""import sys, tensornli
from tensornli.cli.main import main
assert main(["probe", "--probe={PROBE}", "--predictions={gold_file}"]) == 0
tensornli.probe(lambda premises, _: ["neutral"] * len(premises), "converse", max_pairs=2)
assert "jax" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)


def test_an_exported_probe_with_sanity_items_still_opens():
    result = probe(always("entailment"), GOLDEN / "probe_2.jsonl")
    assert (result["sets"], result["sanity"]["mean"], list(result["by"]["form"])) == (
        4,
        0.5,
        ["distractor", "plain"],
    )


@pytest.mark.parametrize(
    ("name", "shown"),
    [("experiment_with_grid", "and the second neutral"), ("experiment_with_ranked", "Law pair ranked above")],
)
def test_a_stored_grid_still_gets_its_report(name, shown, tmp_path):
    page = tensornli.report(GOLDEN / name, tmp_path).read_text("utf-8")
    assert shown in page and "answers: entailment" in page


def test_a_stored_grid_still_opens():
    frame = tensornli.to_frame(GOLDEN / "experiment_with_grid")
    assert frame[["row", "probes/de_morgan/control"]].values.tolist() == [["yes", 1]]
