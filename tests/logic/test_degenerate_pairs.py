"""Pairs whose assumptions no world meets, and sentences that are contradictions or tautologies."""

import random
from collections import Counter

import brute_force
import pytest

from tensornli import Conventions, DataWarning, InputError, Oracle, audit, parse_tree, relabel, relate
from tensornli.io.formats import Reading
from tensornli.logic.natural_logic import prove
from tensornli.logic.oracle import sound_label
from tensornli.logic.relations import EXCLUDES
from tensornli.probes.lookup import read_tree_probe
from tensornli.trees.examples import RELATIONS

ALL, NO = (f"( ( {word} ( warthogs ( and turtles ) ) ) walk )" for word in ("all", "no"))
REASON = r"no world meets the assumptions: the restrictor \( warthogs \( and turtles \) \) can have no member"


def random_sentence(chance, has_object):
    def joined(words):
        first, second = (
            chance.choice([word, word, f"( not {word} )"]) for word in chance.choices(words, k=2)
        )
        return chance.choice([first, f"( {first} ( and {second} ) )", f"( {first} ( or {second} ) )"])

    def noun_phrase():
        if has_object:
            return f"( {chance.choice(['all', 'some', 'no'])} {joined(['Romans', 'Germans'])} )"
        determiner = chance.choice(["all", "not_all", "some", "no", "most", "two"])
        return f"( {determiner} {joined(['warthogs', 'mammals', 'turtles'])} )"

    verb = f"( fear {noun_phrase()} )" if has_object else joined(["walk", "swim"])
    return parse_tree(f"( {noun_phrase()} {verb} )")


@pytest.mark.slow
@pytest.mark.parametrize("nonempty", [True, False])
@pytest.mark.parametrize("has_object", [False, True])
def test_random_pairs_against_brute_force(has_object, nonempty):
    """Three things can inhabit any restrictors here, and five show every case without objects."""
    chance, seen = random.Random(0), Counter()
    oracle = Oracle(conventions=Conventions(restrictors="all" if nonempty else "none"))
    for _ in range(70):
        pair = [random_sentence(chance, has_object) for _ in range(2)]
        cases = brute_force.cases(*pair, 3 if has_object else 5, nonempty)
        result = relate(*pair, oracle)
        assert oracle.relation(*pair) == result["relation"]
        assert (result["relation"] is None) == (not cases), pair
        if not cases:
            seen["no world"] += 1
            assert result["undecided"].startswith("no world meets") and not result["constant_sides"]
            assert (result["proved"], result["proof"], result["countermodels"]) == ("#", None, {})
            assert {oracle.decide(*pair).grade(label) for label in RELATIONS} == {"undecided"}
            continue
        assert not result["proof"] or not EXCLUDES[result["proof"]["relation"]] & cases, pair
        for side, values in zip(("premise", "hypothesis"), zip(*cases, strict=True), strict=True):
            wanted = "tautology" if all(values) else None if any(values) else "contradiction"
            assert result["constant_sides"].get(side) == wanted, pair
            seen[wanted] += 1
    assert bool(seen["no world"]) == nonempty
    assert (has_object and nonempty) or (seen["tautology"] and seen["contradiction"])


@pytest.mark.parametrize(
    "pair",
    [
        (ALL, NO),
        (ALL, ALL),
        ("all pets walk", f"( a ( or {NO} ) )"),
        ("( fear ( all ( warthogs ( and turtles ) ) ) )", "( fear ( some pets ) )"),
        ("( ( most pets ) ( fear ( two ( warthogs ( and turtles ) ) ) ) )", "some pets fear some pets"),
    ],
)
def test_every_method_sees_that_there_is_no_world(pair):
    assert prove(*pair) is None
    with pytest.raises(InputError, match=REASON):
        sound_label(*pair)


def test_verb_phrases_with_an_impossible_relative_clause_are_undecided():
    never = "( Romans ( that ( walk ( and ( not walk ) ) ) ) )"
    verdict = Oracle().decide(f"( fear ( all {never} ) )", "( fear ( some pets ) )")
    assert verdict.relation is None and verdict.reason.startswith("no world meets")


def test_files_with_such_a_pair(tmp_path):
    path = tmp_path / "pairs.tsv"
    path.write_text(f"|\t{ALL}\t{NO}\n<\t( ( all pets ) walk )\t( ( all pets ) move )\n")
    assert (audit(path)["undecided"], audit(path)["exact"]) == (1, 1)
    with pytest.raises(InputError, match=f"pairs.tsv:1: cannot be relabelled: {REASON}"):
        relabel(path)
    with pytest.warns(DataWarning, match=REASON):
        read_tree_probe(path, Reading(), Oracle(), ["swim"])
    assert [
        example.label for example in relabel(path, Oracle(conventions=Conventions(restrictors="none")))
    ] == ["=", "<"]


def test_the_text_names_a_contradiction_and_a_tautology(cli, tmp_path):
    text = cli("relate", "some pets walk and swim", "all pets walk and swim").out
    assert "the premise is a contradiction" in text and "the hypothesis is a contradiction" in text
    text = cli("relate", "--empty_restrictors", ALL, "all warthogs and turtles not walk").out
    assert "equivalence" in text and "the premise is a tautology" in text
    text = cli("relate", "all pets walk and swim", "some pets walk and swim").out
    assert "Natural logic proves <, which also holds:" in text
    assert "the premise holds of nothing" in cli("relate", "warthogs and turtles", "pets").out
    assert "Natural logic" not in cli("relate", ALL, NO).out.replace("Natural logic finds no", "")

    (tmp_path / "pairs.tsv").write_text("#\t( a ( and ( not a ) ) )\tb\n")
    assert "the premise is a contradiction" in cli("audit", tmp_path / "pairs.tsv").out
