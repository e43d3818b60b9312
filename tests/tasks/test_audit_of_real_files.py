"""Files as people write them, whose labels are right. The rows are model-labelled."""

import json

import pandas
import pytest
from conftest import DATA

import tensornli
from tensornli import InputError

pytestmark = pytest.mark.filterwarnings("ignore::tensornli.DataWarning")

FIRST, SECOND, END = "Every owl is a bird.", "Eve is an owl", "Eve is a bird."
HEADER = "premise,hypothesis,label\n"
THREE = (
    "Every owl hoots.,An owl hoots.,{}\n",
    "An owl hoots.,Every cat naps.,{}\n",
    "No owl hoots.,An owl hoots.,{}\n",
)


def labelled(*labels):
    return HEADER + "".join(row.format(label) for row, label in zip(THREE, labels, strict=True))


@pytest.mark.parametrize(
    "text",
    [
        f"premise,premise2,hypothesis,label\n{FIRST},{SECOND},{END},entailment\n",
        f"Premise 1;Premise 2;Premise 3;Conclusion;Label\n{SECOND};{FIRST};NA;{END};valid\n",
        f"major_premise,minor_premise,conclusion,label\n{FIRST},{SECOND},{END},True\n",
        json.dumps({"premises": [SECOND, FIRST], "conclusion": END, "label": True}),
        json.dumps(
            {"name": "x", "rows": [{"premise": f"{FIRST} {SECOND}", "hypothesis": END, "label": "e"}]}
        ),
        json.dumps({"premise": f"{FIRST} {SECOND}", "hypothesis": END, "label": "e", "votes": [{"by": 1}]}),
        pandas.DataFrame([{"premises": [FIRST, SECOND], "hypothesis": END, "label": "yes"}]).to_csv(),
        f"{HEADER}1. {FIRST} 2. {SECOND},Eve is a bird?,entailment\n",
        f"{HEADER}(a) {FIRST} (b) {SECOND},Conclusion: {END},entailment\n",
    ],
)
def test_every_premise_is_read(write, text):
    result = tensornli.audit(write(text))
    assert (result["pairs"], result["exact"]) == (1, 1)


@pytest.mark.parametrize("header", ["sentence1,sentence2,conclusion", "context,premise,hypothesis"])
def test_a_column_that_may_be_a_premise_is_not_dropped(cli, refused, write, header):
    path = write(f"{header},label\n{FIRST},{SECOND},{END},entailment\n")
    assert "--text_columns" in refused("audit", path)
    assert cli("audit", path, f"--text_columns={header}", "--json").json["exact"] == 1


def test_any_columns_can_be_named_as_premises(write):
    path = write(f"x,y,z,label\n{FIRST},{SECOND},{END},entailment\n")
    assert tensornli.audit(tensornli.read_pairs(path, text_columns="x,y,z"))["exact"] == 1


@pytest.mark.parametrize(
    ("labels", "is_two_way"),
    [("True Unknown False", False), ("yes no no", True), ("entailment neutral neutral", True)],
)
def test_other_names_and_two_labels(write, labels, is_two_way):
    path = write(labelled(*labels.split()))
    result = tensornli.audit(path)
    assert (result["exact"], any("two-way" in each for each in result["warnings"])) == (3, is_two_way)
    assert [each.label for each in tensornli.relabel(path)] == labels.lower().split()


def test_numbers_are_refused_where_their_meaning_matters(cli, refused, write):
    path = write(labelled(2, 1, 0))
    for command in (["audit", path], ["probe", f"--probe={path}", f"--export={path}.jsonl"]):
        assert "data:2: the label 2 is a number" in (message := refused(*command))
        assert "--label_names" in message
    assert cli("audit", path, "--label_names=contradiction,neutral,entailment", "--json").json["exact"] == 3


@pytest.mark.slow
def test_a_run_with_named_labels_refuses_numbers_and_training_needs_no_names(write, tmp_path):
    tiny = {"seeds": 1, "word_dim": 3, "compare_dim": 3, "max_epochs": 1, "progress": False}
    numbered = write(labelled(2, 1, 0))
    data = tensornli.read_pairs(write(labelled(*"enc"), "named"))
    run = tensornli.train(data, valid=data, out=tmp_path / "named_run", **tiny)
    with pytest.raises(InputError, match="--label_names"):
        tensornli.evaluate(run, numbered)
    assert tensornli.evaluate(run, numbered, label_names="c,n,e")["examples"] == 3

    data = tensornli.read_pairs(numbered)
    run = tensornli.train(data, data, valid=data, out=tmp_path / "run", **tiny)
    assert "0" in run.labels
    assert tensornli.evaluate(run, numbered)["accuracy"] == run.results()["accuracy"]


def test_one_file_is_read_in_one_way(write):
    row = "no turtles move,all reptiles move,{}\n"
    assert tensornli.audit(write(HEADER + row.format("contradiction")))["language"] == "trees"
    result = tensornli.audit(write(HEADER + row.format("neutral") + labelled(*"enc").removeprefix(HEADER)))
    assert (result["language"], result["exact"]) == ("english", 4)


def test_a_left_over_lexicon_grades_no_other_file(refused, write):
    lexicon = write("nouns: owl\nverbs: hoot nap\nhoot | nap\n", "task.lexicon")
    assert tensornli.audit(write(f"{HEADER}Some owls hoot.,Some owls do not nap.,neutral\n"))["exact"] == 1
    parsed = "neutral\t( ( Some {0} ) hoot )\t( ( Some {0} ) ( ( do not ) nap ) )\n".format
    assert tensornli.audit(write(parsed("bats")))["exact"] == 1
    generated = tensornli.audit(write(parsed("owls")))
    assert generated["weaker"] == 1 and "task.lexicon" in generated["warnings"][0]
    assert "is also an input" in refused(
        "audit", write(parsed("owls")), f"--relabel={lexicon}", "--overwrite"
    )


def test_each_kind_of_fault_is_explained(cli, refused, write, tmp_path):
    rows = [
        "A man plays a guitar.,A man plays an instrument.,entailment",
        "Some owl hoots.,Every owl hoots.,entailment",
        "Every owl hoots.,Some owl hoots.,neutral",
        "Rex is a sea horse.,Rex is a horse.,contradiction",
        "Eve sings.,Eve sings.,",
    ]
    path, out = write(HEADER + "\n".join(rows)), tmp_path / "out"
    result = cli("audit", path, f"--out={out}", "--json").json
    assert (result["false"], result["word_knowledge"]) == (2, 1)
    assert [each["place"][-1] for each in result["examples"]["false"]] == ["3"]
    reasons = [
        "the file's label holds if 'guitar' implies 'instrument'",
        "",
        "the premises prove the hypothesis, given: There is an owl",
        "entailment if a sea horse is a horse",
    ]
    assert [row["reason"] for row in result["rows"]] == reasons
    assert "skipped 1 of 5 rows" in result["warnings"][0]
    page = (out / "audit.html").read_text("utf-8")
    assert "skipped 1 of 5 rows" in page and "for want of word knowledge: 1 of 1" in page
    text = cli("audit", path).out
    assert "The file says neutral. The oracle finds entailment" in text
    assert text.count("There is an owl") == page.count("There is an owl") == 1
    assert "data:2: cannot be relabelled" in cli("audit", path, f"--relabel={tmp_path / 'sound'}").err


def test_the_best_fit_grants_what_the_labels_assume(write):
    rows = ["Eve is a police officer.,Eve is an officer.,entailment", "Eve was a spy.,Eve is a spy.,neutral"]
    result = tensornli.audit(write(HEADER + "\n".join([*rows, THREE[2].format("contradiction")])))
    fit = result["best_fit"]
    assert (result["undecided"], fit["undecided"], fit["assumptions"]) == (2, 1, ["grant=compounds"])


@pytest.mark.parametrize(
    ("name", "exact", "label_names"),
    [
        *[
            (name, 1, "")
            for name in ("second_premise.csv", "two_premise_columns.csv", "asked_conclusion.csv")
        ],
        ("list_of_premises.jsonl", 1, ""),
        ("nested_samples.json", 2, ""),
        ("true_false_labels.csv", 3, ""),
        ("two_way.tsv", 30, ""),
        ("numbers_reversed.tsv", 3, "contradiction,neutral,entailment"),
        ("zero_and_one.tsv", 28, "neutral,entailment"),
    ],
)
def test_the_shared_files(cli, refused, name, exact, label_names):
    path = DATA.parent / "cases" / "audits" / name
    if not path.is_file():
        pytest.skip("needs cases/audits beside the published data sets")
    if label_names:
        assert "--label_names" in refused("audit", path)
    result = cli("audit", path, f"--label_names={label_names}", "--json").json
    assert result["exact"] == result["pairs"] == exact
