import json
from itertools import islice

import pytest
from conftest import GOLDEN, TINY

import tensornli
from tensornli.logic.lexicon import own_lexicon

SMALL = {"steps": 4, "max_pairs": 5 * 3 * 12}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("ladder") / "probe.jsonl"
    tensornli.export_probe("ladder", path, **SMALL)
    return path, [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def right_on(rows, is_right, otherwise="entailment"):
    answers = {(x["premise"], x["hypothesis"]): x["label"] if is_right(x) else otherwise for x in rows}
    return lambda premises, hypotheses: [answers[pair] for pair in zip(premises, hypotheses, strict=True)]


@pytest.mark.parametrize(
    ("passed", "reach"), [((0, 1, 2), 2), ((0, 1, 3, 4), 1), ((1, 2, 3, 4), None), ((0, 1, 2, 3, 4), 4)]
)
def test_the_reach_ends_at_the_first_rung_that_is_failed(passed, reach, exported):
    result = tensornli.probe(right_on(exported[1], lambda row: row["steps"] in passed), "ladder", **SMALL)
    assert (result["reach"], result["reach_ci95"], result["verdict"]) == (reach, [reach, reach], None)
    curve = {steps: (x["sets"], x["both"]["mean"]) for steps, x in result["by"]["steps"].items()}
    assert curve == {str(steps): (12, float(steps in passed)) for steps in range(5)}
    assert set(result["by"]["pattern"]) == {"rules", "syllogisms", "counting"}


def test_exactly_a_half_is_reached_and_the_interval_shows_the_doubt(exported):
    path, rows = exported
    half = sorted({row["set"] for row in rows if row["steps"] == 1})[:6]
    result = tensornli.probe(right_on(rows, lambda row: row["steps"] == 0 or row["set"] in half), path)
    assert (result["reach"], result["reach_ci95"]) == (1, [0, 1])
    assert result["chance"]["both"] == pytest.approx(4 / 27) and result["chance"]["ranked"] == pytest.approx(
        1 / 3
    )


def test_only_the_entailment_must_be_called_one(exported):
    path, rows = exported
    never_contradicts = right_on(rows, lambda row: row["label"] == "entailment", "neutral")
    accepts_neutral = right_on(rows, lambda row: row["label"] != "neutral")
    assert [tensornli.probe(each, path)["reach"] for each in (never_contradicts, accepts_neutral)] == [
        4,
        None,
    ]


def test_rungs_are_in_the_order_of_numbers_and_a_higher_ladder_contains_a_lower(exported, tmp_path):
    tensornli.export_probe("ladder", path := tmp_path / "high.jsonl", steps=[10, 2], max_pairs=12)
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    assert {x["id"] for x in rows if x["steps"] == 2} < {x["id"] for x in exported[1]}
    result = tensornli.probe(right_on(rows, lambda _: True), path)
    assert (list(result["by"]["steps"]), result["reach"]) == (["2", "10"], 10)


def test_the_golden_ladder_is_scored_by_its_steps(cli, write):
    rows = [json.loads(line) for line in (GOLDEN / "probe_ladder.jsonl").read_text("utf-8").splitlines()]
    lines = [f"{x['id']},{x['label'] if x['steps'] in (None, 0) else 'neutral'}\n" for x in rows]
    answers = write("id,prediction\n" + "".join(lines), "answers.csv")
    shown = cli("probe", f"--probe={GOLDEN / 'probe_ladder.jsonl'}", f"--predictions={answers}").out
    assert "Reach, in steps: 0 [" in shown and "It follows from" in shown


def test_a_row_that_lost_its_steps_is_refused(exported, write):
    rows = [exported[1][0], exported[1][1] | {"steps": None}, *exported[1][2:]]
    path = write("".join(json.dumps(each) + "\n" for each in rows), "edited.jsonl")
    with pytest.raises(tensornli.InputError, match=r"edited\.jsonl:2: has no steps"):
        tensornli.probe(right_on(rows, lambda _: True), path)


def test_a_file_of_problems_is_a_probe_whose_steps_are_no_rungs(write):
    drawn = list(islice(tensornli.problems(1), 9))
    path = write("".join(json.dumps(each) + "\n" for each in drawn), "ladder.jsonl")
    result = tensornli.probe(right_on(drawn, lambda _: True), path)
    assert (result["sets"], result["both"]["mean"], "reach" in result) == (3, 1, False)


def test_your_own_words_are_unrelated_and_limit_the_height(tmp_path):
    lines = ["nouns: pugs dogs owls mice bats elks foxes hens ants", "verbs: sleep", "pugs < dogs"]
    with pytest.warns(tensornli.DataWarning, match="8 unrelated nouns, and 2 steps may need 10"):
        options = {"lexicon": own_lexicon(lines, "pets"), "steps": 3, "max_pairs": 24}
        tensornli.export_probe("ladder", path := tmp_path / "own.jsonl", **options)
    rows = [x for x in map(json.loads, path.read_text("utf-8").splitlines()) if x["kind"] != "sanity"]
    assert {row["steps"] for row in rows} == {0, 1} and not any("dog" in row["premise"] for row in rows)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--steps=3"], "are for the probe named ladder"),
        (["--probe=ladder", "--steps=46"], "45 steps fit"),
        (["--probe=ladder", "--steps=1,,2"], "whole number"),
        (["--probe=ladder", "--max_pairs=26"], "must be from 27"),
        (["--probe=ladder", "--vocabulary=implausible"], "ordinary or nonsense"),
        (["--probe=laddr"], "ladder"),
    ],
)
def test_a_mistake_is_named(flags, message, refused, tmp_path):
    assert message in refused("probe", *flags, f"--export={tmp_path / 'probe.jsonl'}")


@pytest.mark.parametrize(
    ("text", "reward"),
    [
        ("Final answer: neutral", 1),
        ("It looks like an entailment, but the chain breaks.\n\n**Final answer:** Neutral.", 1),
        ("<think>Final answer: entailment</think>Final answer: neutral", 1),
        ("Final answer: The label is neutral.", 1),
        ("Final answer: entailment", 0),
        ("Final answer: neutral or entailment", 0),
        ("Final answer: neutral, entailment, contradiction", 0),
        ("Final answer: neutral\nFinal answer: entailment", 0),
        ("Final answer: non-entailment", 0),
        ("Final answer:", 0),
        (None, 0),
    ],
)
def test_only_a_plain_right_answer_is_rewarded(text, reward):
    assert tensornli.reward({"label": "neutral"}, text) == reward


def test_the_ladder_is_not_pooled_with_a_law(exported):
    model = right_on(exported[1], lambda _: True)
    with pytest.raises(tensornli.InputError, match="another chance level"):
        tensornli.compare(model, model, probes=["ladder", "modus_ponens"], max_pairs=27)


def test_a_reward_refuses_swapped_arguments_and_a_chat():
    with pytest.raises(tensornli.InputError, match="a problem first"):
        tensornli.reward("Final answer: neutral", {"label": "neutral"})
    with pytest.raises(tensornli.InputError, match="`content`"):
        tensornli.reward({"label": "neutral"}, [{"role": "assistant", "content": "neutral"}])


def test_the_figure_shows_each_curve_and_refuses_another_probe(exported):
    result = tensornli.probe(right_on(exported[1], lambda row: row["steps"] in (0, 1)), exported[0])
    curves, reaches = tensornli.draw_ladder({"mine": result}).axes
    assert list(curves.lines[0].get_ydata()) == [100, 100, 0, 0, 0] and list(
        reaches.lines[1].get_xdata()
    ) == [1]
    with pytest.raises(tensornli.InputError, match="draw_ladder takes"):
        tensornli.draw_ladder({key: value for key, value in result.items() if key != "reach"})


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::tensornli.DataWarning")
def test_a_study_says_what_was_trained_and_compares_no_model_that_did_not_learn(tmp_path, no_images):
    study = {
        "seeds": 1,
        "probes": ["ladder"],
        "steps": 2,
        "logic": "rules",
        "max_pairs": 36,
        "learnt_at": 0.9,
        "data": {"short": {"task": "ladder", "steps": 1, "logic": "rules", "size": 240}},
        "defaults": TINY,
        "models": {"trnn": {}, "sum": {}},
    }
    result = tensornli.reproduce(study, out=tmp_path, progress=False)
    assert [(x["trained_steps"], x["learnt"]) for x in result["grid"]["models"]] == [(1, False)] * 2
    assert list(result["grid"]["models"][0]["result"]["by"]["steps"]) == ["0", "1", "2"]
    assert result["grid"]["comparisons"] == []
    page = tensornli.report(tmp_path / "study").read_text("utf-8")
    assert "trained on the ladder, up to 1 step; did not learn that far" in page
