import csv
from itertools import product

import pytest

import tensornli
from tensornli import Conventions, InputError, Oracle
from tensornli.logic.lexicon import task_lexicon

pytestmark = pytest.mark.filterwarnings("ignore::tensornli.DataWarning")

FRACAS = """<?xml version="1.0" encoding="UTF-8"?>
<fracas-problems>
<comment class="section"> 1 GENERALIZED QUANTIFIERS </comment>
<problem id="1" fracas_answer="yes">
  <p idx="1"> Every owl
    hoots. </p> <p idx="2">Eve is an owl.</p> <q>Does Eve hoot?</q> <h>Eve hoots.</h>
</problem>
<problem id="2" fracas_answer="undef"><p>Few owls hoot.</p><h>Some owls hoot.</h></problem>
<comment class="section"> 2 PLURALS </comment>
<problem id="3" fracas_answer="no"><p>No owl hoots.</p><h>An owl hoots.</h></problem>
</fracas-problems>
"""


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("premise", "hypothesis", "label"), *rows])
    return path


def test_three_way_labels_get_the_four_grades(tmp_path):
    pair = ("Every owl hoots. Eve is an owl.", "Eve hoots.")
    rows = [(*pair, label) for label in ("entailment", "neutral", "contradiction")]
    rows += [
        ("Owls often hoot.", "Eve hoots.", "neutral"),
        ("Eve hoots. Eve does not hoot.", "Eve sings.", "neutral"),
    ]
    result = tensornli.audit(write_csv(tmp_path / "a.csv", rows), rows=True)
    assert [row["grade"] for row in result["rows"]] == ["exact", "weaker", "false", "undecided", "undecided"]
    assert "inconsistent" in result["rows"][-1]["reason"] and result["language"] == "english"
    (weaker,), (_, clashing) = result["examples"]["weaker"], result["examples"]["undecided"]
    assert weaker["proof"]["steps"] == [{"sentence": "Eve hoots.", "from": [1, 2]}]
    assert (result["inconsistent"], clashing["proof"]["premises_used"]) == (1, [1, 2])
    (false,) = result["examples"]["false"]
    assert (false["countermodel"]["premise"], false["countermodel"]["hypothesis"]) == (True, True)


def test_two_way_labels_are_graded_and_relabelled(tmp_path):
    rows = [
        ("No owl hoots.", "An owl hoots.", "entailment"),
        ("An owl hoots.", "No cat runs.", "not_entailment"),
    ]
    path = write_csv(tmp_path / "a.csv", rows)
    assert [row["grade"] for row in tensornli.audit(path, rows=True)["rows"]] == ["false", "exact"]
    assert [each.label for each in tensornli.relabel(path)] == ["not_entailment"] * 2


def test_the_best_fit_finds_a_relation_but_explains_no_single_error(cli, tmp_path):
    verbs = ("barks", "sleeps", "sings", "jumps", "swims")
    rows = [(f"Some poodle {verb}.", f"Some dog {verb}.", "entailment") for verb in verbs]
    rows += [(f"Some dog {verb}.", f"Some poodle {verb}.", "neutral") for verb in verbs]
    rows += [("Some owl barks.", "Some fish barks.", "entailment")]
    # This relation would mend three rows, and break two.
    labels = ["entailment"] * 3 + ["neutral"] * 2
    rows += [(f"Some cat {x}.", f"Some pet {x}.", label) for x, label in zip(verbs, labels, strict=True)]
    path, written = write_csv(tmp_path / "a.csv", rows), tmp_path / "fit.lexicon"

    result = cli("audit", path, f"--write_lexicon={written}", "--json").json
    fit = result["best_fit"]
    assert (result["false"], fit["assumptions"], fit["exact"], fit["false"]) == (9, ["poodle < dog"], 12, 4)
    assert tensornli.audit(path, oracle=Oracle(tensornli.read_lexicon(written)))["exact"] == 12


@pytest.mark.slow
def test_the_best_fit_recovers_what_a_maker_left_unsaid():
    maker = Oracle(task_lexicon().extended(["fear | like"]), conventions=Conventions(verb_negation="wide"))
    data = tensornli.relabel(tensornli.generate("transitive", size=2000)["train"], maker)
    result = tensornli.audit(data)
    assert result["false"] > 100 and result["best_fit"]["exact"] >= 0.995 * len(data)
    assert result["best_fit"]["assumptions"] == ["verb_negation=wide", "fear | like"]


def test_the_page_and_the_rows_keep_text_as_text(cli, refused, tmp_path):
    rows = [("Some owl hoots.", "Every owl hoots.", "entailment"), ("=1+1 <script>", "Eve sings.", "neutral")]
    command = ["audit", str(write_csv(tmp_path / "<b>.csv", rows)), f"--out={tmp_path / 'out'}"]
    for flags in ([], ["--some=exclusive"]):  # Our own page is refreshed.
        assert cli(*command, *flags).status == 0
    page = (tmp_path / "out" / "audit.html").read_text("utf-8")
    assert "<svg" in page and "&lt;b&gt;.csv" in page and "<script" not in page and "implies not all" in page
    table = list(csv.DictReader((tmp_path / "out" / "audit_rows.csv").read_text("utf-8").splitlines()))
    assert [row["grade"] for row in table] == ["false", "undecided"] and table[1]["premise"].startswith("'=")

    (tmp_path / "out" / "audit.html").write_text("mine")
    assert "--overwrite" in refused(*command)
    assert (tmp_path / "out" / "audit.html").read_text() == "mine"


def test_fracas_is_read_by_section(tmp_path):
    path = tmp_path / "fracas.xml"
    for newline, encoding in product(("\n", "\r\n"), ("utf-8", "utf-8-sig", "utf-16")):
        path.write_text(FRACAS, encoding, newline=newline)
        (problem,) = tensornli.read_pairs(path, split="quantifiers")
        assert (problem.label, problem.line) == ("entailment", 4)
        assert " ".join(problem.premise.words) == "Every owl hoots . Eve is an owl ."
    assert tensornli.audit(path)["exact"] == 2
    path.write_text(FRACAS.replace("</h></problem>", "</problem>"))
    with pytest.raises(InputError, match=r"fracas\.xml:8: not valid XML"):
        tensornli.read_pairs(path)


@pytest.mark.slow
def test_the_public_sets_are_read(public_data):
    if not (public_data / "english").is_dir():
        pytest.skip("needs the public English sets")
    syllogisms = tensornli.read_pairs(public_data / "english" / "NeuBAROCO_NLI.tsv")
    (row,) = tensornli.audit(syllogisms.select([659]), rows=True)["rows"]
    assert (row["premise"], row["grade"]) == ("Some C is B . All B are A .", "false")
    fracas = public_data / "english" / "fracas.xml"
    quantifiers = tensornli.audit(tensornli.read_pairs(fracas, split="quantifiers"))
    assert quantifiers["pairs"] == 74 and quantifiers["best_fit"]["exact"] >= 0.88 * 74
    for grant in (None, "tense,vague"):  # Nothing is proved that its authors deny.
        oracle = Oracle(conventions=Conventions(grant=grant))
        rows = tensornli.audit(fracas, oracle=oracle, examples=0, best_fit=False, rows=True)["rows"]
        assert {row["sound_label"] for row in rows if row["grade"] != "exact"} <= {None, "neutral"}
