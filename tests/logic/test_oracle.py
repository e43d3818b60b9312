import random
from importlib import resources
from itertools import combinations, product

import brute_force
import pytest

from tensornli import Conventions, InputError, Lexicon, Oracle, Tree, World, parse_tree, read_lexicon, relate
from tensornli.logic import venn
from tensornli.logic.lexicon import task_lexicon
from tensornli.tasks.languages import QUANTIFIERS, TRANSITIVE

BUILT_IN = resources.files("tensornli.logic").joinpath("tasks.lexicon").read_text().splitlines()
MORE = [
    "determiner one: exactly 1",
    "determiner nearly_all: all but at most 1",
    "determiner many: at least 2/3",
]
WIDER = Lexicon(BUILT_IN + MORE)


def neighbours(language, count, seed=0, **slots):
    """Random pairs, with other choices for some slots."""
    chance = random.Random(seed)
    choices = dict(language.slots) | {slot: list(map(parse_tree, words)) for slot, words in slots.items()}
    for _ in range(count):
        first = {slot: chance.choice(each) for slot, each in choices.items()}
        second = {
            slot: chance.choice(each) if chance.random() < 0.5 else first[slot]
            for slot, each in choices.items()
        }
        yield language.template.substitute(first), language.template.substitute(second)


def check(oracle, premise, hypothesis, largest):
    """No small world shows a case that the oracle denies, and each of its own worlds shows its case."""
    verdict = oracle.decide(premise, hypothesis)
    assert not verdict.open
    if not brute_force.TRANSITIVE.intersection(premise.words):  # Then `relation` may take a shorter way.
        assert oracle.relation(premise, hypothesis) == verdict.relation
    seen = brute_force.cases(premise, hypothesis, largest, oracle.nonempty)
    assert seen <= set(verdict.possible), (premise, hypothesis)
    for case, build in verdict.possible.items():
        assert brute_force.case_in(build(), premise, hypothesis, oracle.nonempty) == case
    return verdict.relation


@pytest.mark.slow
@pytest.mark.parametrize("restrictors", ["all", "none"])
def test_one_quantifier_against_brute_force(restrictors):
    oracle = Oracle(conventions=Conventions(restrictors))
    assert len({check(oracle, *pair, largest=5) for pair in neighbours(QUANTIFIERS, 300)}) == 7


@pytest.mark.slow
@pytest.mark.parametrize("restrictors", ["all", "none"])
def test_two_quantifiers_against_brute_force(restrictors):
    oracle = Oracle(conventions=Conventions(restrictors))
    assert len({check(oracle, *pair, largest=2) for pair in neighbours(TRANSITIVE, 200)}) == 7


@pytest.mark.slow
def test_other_determiners_against_brute_force():
    oracle, words = Oracle(WIDER), list(brute_force.DETERMINERS)
    pairs = neighbours(QUANTIFIERS, 60, DETERMINER=words[8:])
    assert len({check(oracle, *pair, largest=5) for pair in pairs}) > 3
    small = {"NOUN": ["Romans", "Italians"], "OBJECT": ["Romans", "Italians"], "VERB": ["fear", "(not fear)"]}
    pairs = neighbours(TRANSITIVE, 30, DETERMINER=words, SECOND=words, **small)
    assert len({check(oracle, *pair, largest=3) for pair in pairs}) > 3


@pytest.mark.slow
def test_connectives_at_every_level_against_brute_force():
    slots = {
        "DETERMINER": ["all", "(not some)", "most", "(lt two)"],
        "NOUN": ["pets", "(pets (and mammals))", "(pets (or (not mammals)))"],
        "VERB": ["walk", "(walk (or swim))", "(not (walk (and swim)))"],
    }
    pairs, chance = list(neighbours(QUANTIFIERS, 40, **slots)), random.Random(0)
    for (a, b), (c, d) in zip(pairs[::2], pairs[1::2], strict=True):
        premise, hypothesis = (
            Tree.pair(x, Tree.pair(chance.choice(["and", "or"]), y)) for x, y in ((a, c), (b, d))
        )
        check(Oracle(), premise, Tree.pair("not", hypothesis), largest=4)


@pytest.mark.slow
@pytest.mark.parametrize("language", [QUANTIFIERS, TRANSITIVE], ids=lambda each: each.name)
def test_the_solver_agrees_with_venn_reasoning(language, monkeypatch):
    pairs = list(neighbours(language, 30, seed=1))
    wanted = [set(Oracle().decide(*pair).possible) for pair in pairs]
    monkeypatch.setattr(venn, "find_outcomes", lambda *problem: ({}, False))
    assert [set(Oracle().decide(*pair).possible) for pair in pairs] == wanted


@pytest.mark.slow
def test_the_size_bound_for_two_majorities(monkeypatch):
    """Worlds over twice as large show nothing new, whichever kinds of thing the lexicon allows."""
    most = task_lexicon().determiners["most"][0]
    roles = list(product(range(3), repeat=2))[1:]
    problems = [((most, most), kinds, True) for size in range(1, 9) for kinds in combinations(roles, size)]
    bounded = [set(venn.smallest_worlds(*problem)[0]) for problem in problems]
    monkeypatch.setattr(venn, "_sufficient_size", lambda determiners: 24)
    assert [set(venn.smallest_worlds.__wrapped__(*problem)[0]) for problem in problems] == bounded


@pytest.mark.parametrize(
    ("premise", "relation", "hypothesis"),
    [
        ("all warthogs walk", "<", "all warthogs not swim"),
        ("all warthogs move", "#", "all warthogs not walk"),
        ("some warthogs walk", "#", "two warthogs not walk"),
        ("most pets walk", "|", "most pets swim"),
        ("not three pets walk", "=", "lt three pets walk"),
        ("all Romans not fear some Germans", "^", "some Romans fear all Germans"),
        (
            "( ( ( all pets ) ( and ( all turtles ) ) ) walk )",
            "=",
            "( ( all ( pets ( or turtles ) ) ) walk )",
        ),
        ("( ( ( some ( and not_all ) ) pets ) walk )", "<", "some pets not walk"),
        ("( love ( all Europeans ) )", "<", "( like ( some Romans ) )"),
        ("warthogs", "|", "turtles"),
        ("all pets walk and growl", "<", "all pets walk or swim"),
        ("all pets or turtles walk", "<", "all pets walk"),
        ("not love", ">", "hate"),
        ("( not ( a ( and b ) ) )", "=", "not a or not b"),
        ("a and all pets walk", "<", "some pets move"),
    ],
)
def test_relations_worked_by_hand(premise, relation, hypothesis):
    assert Oracle().relation(premise, hypothesis) == relation


def test_past_its_limits_it_does_not_guess():
    lexicon = Lexicon(["propositions: " + " ".join(f"p{n}" for n in range(20))])
    long = parse_tree("".join(f"( p{n} ( and " for n in range(19)) + "p19" + " ) )" * 19)
    verdict = Oracle(lexicon).decide(long, "p0")
    assert (verdict.relation, verdict.grade("<")) == (None, "undecided")
    with pytest.raises(InputError, match="3000 levels deep"):
        Oracle().decide("( not " * 3000 + "a" + " )" * 3000, "a")


def test_denotations_by_hand():
    world = World(3, {"Romans": {0, 1}, "Germans": {2}, "fear": {(0, 2), (2, 0), (2, 1)}, "a": True})
    assert world.denotation("not Romans") == {2}
    assert world.denotation("( fear ( most Romans ) )") == {2}
    assert world.denotation("( ( not fear ) ( some Germans ) )") == {1, 2}
    assert world.denotation("a and all Germans fear two Romans") is True
    assert world.denotation("most Romans fear some Germans") is False
    with pytest.raises(InputError, match="set of pairs"):
        World(1, {"fear": {0}}).denotation("fear")


def test_a_lexicon_of_ones_own(tmp_path, cli):
    path = tmp_path / "mine.lexicon"
    path.write_text(
        "nouns: pugs, dogs, animals  % a comment\nVerbs: bark sleep wake\n"
        "pugs < dogs\ndogs < animals\nsleep ^ wake\n"
        "determiner four: at least 4\n",
        "utf-16",
    )
    result = cli("relate", f"--lexicon={path}", "four pugs sleep", "three animals not wake", "--json").json
    assert (result["relation"], result["countermodels"]["="]["size"]) == ("<", 3)
    assert Oracle(read_lexicon(path)).relation("lt four dogs bark", "four pugs bark") == "|"
    assert (
        cli("relate", "--empty_restrictors", "all pets walk", "some pets walk", "--json").json["relation"]
        == "#"
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("dogs < cats", "'cats' must be declared"),
        ("dogs | pugs", "'pugs' would hold of nothing"),
        ("dogs < chase", "cannot relate a noun to a transitive verb"),
        ("verbs: dogs", "declared twice"),
        ("nouns: not", "cannot be a word"),
        ("determiner few: about 3", "cannot read the determiner"),
        ("determiner few: at most 3/2", "not a whole number"),
        ("dogs are animals", "cannot read"),
    ],
)
def test_a_bad_lexicon_names_its_line(line, cause):
    with pytest.raises(InputError, match=f"mine:4: .*{cause}"):
        Lexicon(["nouns: dogs pugs", "transitive verbs: chase", "pugs < dogs", line], "mine")


@pytest.mark.parametrize(
    ("hypothesis", "cause"),
    [
        ("( ( all warthog ) walk )", "did you mean 'warthogs'"),
        ("( ( all walk ) pets )", "the determiner 'all' cannot be followed by the verb 'walk'"),
        ("( all pets )", "incomplete"),
        ("pets", "the hypothesis a noun"),
        ("( ( ( lt all ) pets ) walk )", "'lt' cannot be followed"),
    ],
)
def test_bad_sentences_are_refused(refused, hypothesis, cause):
    assert cause in refused("relate", "all pets walk", hypothesis)


def test_relate_shows_a_countermodel_to_each_stronger_relation(cli):
    result = relate("all warthogs move", "all warthogs not walk")
    assert set(result["countermodels"]) == set("=<>^|v")
    assert result["countermodels"]["|"]["extensions"] == {"warthogs": [0], "move": [0], "walk": []}
    text = cli("relate", "all mammals walk", "no warthogs move").out
    assert "Not ^, because" in text and "substitute no for all" in text
