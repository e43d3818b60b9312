from dataclasses import replace

import pytest

import tensornli
from tensornli.probes.probe import tree_probe
from tensornli.tasks.languages import LANGUAGES, QUANTIFIERS
from tensornli.tasks.laws import TREE_LAWS


def pairs_of(data):
    return [(e.premise, e.hypothesis) for e in data]


@pytest.mark.slow
@pytest.mark.parametrize("language", LANGUAGES, ids=lambda each: each.name)
@pytest.mark.parametrize("name", TREE_LAWS)
def test_probes_are_entailments_and_controls_are_independent(name, language, monkeypatch):
    if language is not QUANTIFIERS:  # Other tests share those probes whole. A smaller sample will do here.
        language = replace(language, max_pairs=200)
        monkeypatch.setattr("tensornli.tasks.tree_laws._MAX_INFERENCES", 200)
    probe = tree_probe(name, language)
    pairs, control = probe.examples(), probe.examples("control")
    assert len(pairs) >= 160 and len(control) >= 160
    assert {e.label for e in pairs} <= set("<>=") and {e.label for e in control} == {"#"}
    assert set(pairs.words) <= language.vocabulary
    assert {x.set for x in probe.of_kind("given")} == {x.set for x in probe.of_kind("law")} - {""}


@pytest.mark.slow
def test_rules_draw_their_conclusions():
    converse, chain, turned = (
        tree_probe(n, QUANTIFIERS) for n in ("converse", "transitivity", "contraposition")
    )
    assert pairs_of(converse.examples()) == [pair[::-1] for pair in pairs_of(converse.examples("given"))]
    links = chain.examples("given").examples
    for ends, first, second in zip(chain.examples(), links[::2], links[1::2], strict=True):
        assert (ends.premise, first.hypothesis, ends.hypothesis) == (
            first.premise,
            second.premise,
            second.hypothesis,
        )
        assert ends.label == first.label == second.label
    for new, old in zip(turned.examples(), turned.examples("given"), strict=True):
        assert new.label == old.label and tensornli.Oracle().relation(new.premise, old.hypothesis) == "^"


@pytest.mark.slow
def test_every_probe_runs_and_leaves_out_what_was_trained_on(cli, run, small):
    results = {
        each["probe"]: each
        for each in cli("probe", f"--run={run.folder}", "--probe=all", "--json").json["probes"]
    }
    assert list(results) == list(TREE_LAWS)
    seen = len(set(pairs_of(small.train)) & set(pairs_of(tree_probe("monotonicity", QUANTIFIERS).examples())))
    assert results["monotonicity"]["trained_on"] == seen > 0
    assert results["monotonicity"]["pairs"] == len(tree_probe("monotonicity", QUANTIFIERS).examples()) - seen
    assert "transitivity" in cli("probe", f"--run={run.folder}", "--probe=all").out
    assert "most: restrictor" in cli("probe", f"--run={run.folder}", "--probe=monotonicity").out


@pytest.mark.slow
def test_a_probe_of_ones_own(cli, refused, run, tmp_path):
    path = tmp_path / "mine.tsv"
    path.write_text("=\t( ( all pets ) walk )\t( ( no pets ) ( not walk ) )\n")
    result = cli("probe", f"--run={run.folder}", f"--probe={path}", "--json").json
    answers = tensornli.predict(run, "all pets walk", "no pets not walk")["per_seed"]
    assert result["success"]["per_seed"] == [label in "<>=" for label in answers]
    assert result["pairs"] == 1 and result["control_pairs"] > 0
    path.write_text("<\t( ( all pets ) move )\t( ( all pets ) walk )\n")
    assert "mine.tsv:1: labelled <, but the relation is >" in refused(
        "probe", f"--run={run.folder}", f"--probe={path}"
    )
