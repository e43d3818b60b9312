"""Answers as language models write them, in files as people and providers save them."""

import json

import pytest
from conftest import DATA

from tensornli import InputError, Predictions, probe
from tensornli.probes.answers import LabelReader

E, N, C = "entailment", "neutral", "contradiction"
TEXTS = {
    E: [
        "**Entailment**",
        "Entailment. No baker fails to ski, so it follows.",
        "It could be neutral.\n\n**Final Answer:**\n\nEntailment",
        "Answer: neutral\nWait, I misread.\nFinal answer: entailment",
        r"The final answer is $\boxed{\text{Entailment}}$.",
        "entailment (not a contradiction)",
        "Hmm, neutral?</think>entailment",
        "<answer>entailment</answer>",
        "Final answer: entailment\n\nThis follows by proof by contradiction.",
        "### Final Answer\n\n**Entailment** ✅",
    ],
    N: [
        "Neutral. There is no entailment here.",
        "Neutral, because it is neither an entailment nor a contradiction.",
        "Neutral - we cannot tell whether Ann actually sings.",
        '```json\n{"reason": "Not an entailment.", "label": "neutral"}\n```',
        "{'final_answer': 'neutral', 'confidence': 0.9}",
        "<think>\nFinal answer: entailment\n</think>\n\nneutral",
        "It may be false. Therefore, the answer is _neutral_.",
        "### Answer:\n`neutral`",
        '{"final_answer": "neutral", "initial_answer": "entailment"}',
        "Final answer: neutral\n\nThe reverse direction\nLabel: entailment",
        "Final answer: entailment\nWait, it runs backwards.\nAnswer: neutral",
        " neutral\n\nPremise: All cats purr.\nHypothesis: Some cats purr.\nAnswer: entailment",
        "Let us see.\nPremise: Ann skis.\nSo the answer is neutral.",
        "[THINK]So the answer is entailment.[/THINK]Neutral",
        "Answer: (B) Neutral",
        '{\n  "answer": "neutral",\n  "explanation": "Entailment would need every baker."\n}',
    ],
    C: [r"\[ \boxed{contradiction} \]", "CONTRADICTION!", "Label: Contradiction"],
    "non-entailment": [
        "Answer: entailment\nWait.\nFinal answer: not entailment",
        "Not entailment. It is neutral.",
    ],
    "-": [
        "**Entailment**: No",
        "Entailment: 0.1\nNeutral: 0.9",
        "Entailment? No.",
        "**Entailment**\nNo",
        "Entailment - false",
        "E.g., it does not follow",
        "Answer: C",
        "Entailment would need more.",
        "Answer: entailment\nWait, that runs the rule backwards.",
        "Entailment. But then it does not follow.",
        "Entailment. I mean, it is neutral.",
        "Entailment. This is not entailment.",
        "Final answer: entailment, neutral or contradiction",
        "Final answer: entailment/neutral",
        "Answer: entailment\nFinal answer: unclear",
        "If the answer is entailment, then Ann",
        "I do not think the answer is entailment.",
        "<think>Final answer: entailment",
        "It is an entailment.",
        "[{'label': 'entailment', 'score': 0.8}, {'label': 'contradiction', 'score': 0.1}]",
        "So the answer is entailment. But what if there are no bakers? Then the",
        "Correct answer: neutral\nIncorrect answer: entailment",
        "Entailment ❌",
        "",
    ],
}


@pytest.mark.parametrize(("text", "label"), [(text, label) for label, each in TEXTS.items() for text in each])
def test_the_label_in_a_text(text, label):
    assert LabelReader().label_in_text(text) == label


def test_named_numbers_count_unless_they_open_a_list():
    reader = LabelReader("entailment,neutral,contradiction")
    assert [reader.label_in_text(x) for x in ("Answer: 2", "1.", "1. First, Ann sings.")] == [C, N, "-"]


@pytest.fixture
def answered(tmp_path):
    """Gives the answers that a file's text has for an entailment `a` and a non-entailment `b`."""
    pairs = tmp_path / "pairs.csv"
    pairs.write_text("id,premise,hypothesis,label\na,Ann skis.,Ann skis.,0\nb,Ann skis.,Bob skis.,1")

    def call(text, **options):
        (tmp_path / "answers").write_text(text)
        model = Predictions(tmp_path / "answers", **options)
        return probe(model, pairs, every_pair=True, label_names="entailment,non-entailment")["answers"]

    return call


@pytest.mark.parametrize(
    "text",
    [
        "id,label,prediction\na,neutral,entailment\nb,entailment,neutral",
        "id,gold_answer,model_output\na,neutral,entailment\nb,entailment,neutral",
        "id,pred,pred_score\na,entailment,0.9\nb,neutral,0.8",
        "id,question,answer\na,Why,entailment\nb,How,neutral",
        "id,p_neutral,p_entailment\na,0.2,0.8\nb,1,0",
        "id;P(entailment);P(neutral)\na;80,5;19,5\nb;1e-3;99,999",
        "id,entailment,neutral\na,80%,20%\nb,5%,95%",
        "id,entailment,neutral\na,2.5,-1\nb,-3,0.5",
        "id,prediction,entailment,neutral\na,entailment,0.4,0.6\nb,neutral,0.1,0.9",
        "```\nid,prediction\na,entailment\nb,neutral\n```\n",
    ],
)
def test_the_column_of_answers_is_found(text, answered):
    assert [each["prediction"] for each in answered(text)] == [E, N]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,answer,predicted_answer\na,entailment,0\nb,neutral,0", "both 'answer' and 'predicted_answer'"),
        ("id,answer,gpt\na,entailment,Yes\nb,neutral,Yes", "both 'answer' and 'gpt'"),
        ("id,pred_a,pred_b\na,e,e\nb,n,e", "both 'pred_a' and 'pred_b'"),
        ("id,entailment,neutral\na,0.8,0.2\nb,high,0.1", ":3: the probability of entailment, 'high'"),
        (
            "id,premise,hypothesis,pred\nb,Ann skis.,Ann skis.,e\na,Ann skis.,Bob skis.,n",
            ":3: id 'a' has other",
        ),
        ("key,prediction\na,entailment\nb,neutral", "--id_column"),
    ],
)
def test_an_unclear_table_is_refused(text, message, answered):
    with pytest.raises(InputError, match=message):
        answered(text)


@pytest.mark.filterwarnings("ignore:.*no label in 1 answer")
def test_dotted_paths_read_a_batch_in_which_a_request_failed(answered):
    rows = [
        {"request": {"key": "b"}, "result": None},
        {"request": {"key": "a"}, "result": {"content": [{"thinking": "neutral"}, {"text": "Entailment."}]}},
    ]
    text, paths = "\n".join(map(json.dumps, rows)), {"id_column": "request.key"}
    found = answered(text, label_column="result.content.-1.text", **paths)
    assert [each["prediction"] for each in found] == [E, "-"]
    with pytest.raises(InputError, match=r"no row has anything at 'result\.text'"):
        answered(text, label_column="result.text", **paths)


@pytest.fixture
def case(cli, monkeypatch):
    folder = DATA.parent / "cases" / "answers"
    if not folder.is_dir():
        pytest.skip("needs the shared cases")
    monkeypatch.chdir(folder)
    return lambda name, *flags: cli("probe", "--probe=probe.jsonl", f"--predictions={name}", *flags, "--json")


@pytest.mark.parametrize(
    "arguments",
    [
        *(f"{x}.csv" for x in ("answer_last", "think_block", "json_answer", "label_then_reason")),
        *(f"{x}.csv" for x in ("decorated_word", "probabilities", "fenced_table", "changed_mind")),
        "batch_output.jsonl --id_column=custom_id --label_column=response.body.choices.0.message.content",
        "other_id_heading.csv --id_column=pairID",
        "samples_two_filters.jsonl --filter=loose",
        "own_answers.csv --probe=two_way_probe.csv",
        "own_answers.csv --probe=numbered_probe.csv --label_names=entailment,neutral,contradiction",
    ],
)
def test_a_shared_case_is_perfect(arguments, case):
    result = case(*arguments.split()).json
    assert (result["success"]["mean"], result["control"]["mean"], result["unanswered"]) == (1, 0, 0)


def test_the_shared_traps(case):
    for name in ("label_then_denial.csv", "letter_as_label.csv"):
        assert case(name).json["control_predicted"][E]["mean"] == 0
    assert "'answer' and 'predicted_answer'" in case("gold_in_answer.json").err
    assert "'strict', 'loose'; choose one with --filter" in case("samples_two_filters.jsonl").err
