import csv
import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import DATA
from english_by_hand import VAGUE, Writer, sets_of, small_worlds

from tensornli import Conventions, InputError, Lexicon, Oracle, draw_world, relate
from tensornli.cli.main import main
from tensornli.logic.lexicon import own_lexicon
from tensornli.logic.relate import EnglishPair

# What the meanings in english_by_hand assume.
TAKEN_FOR_GRANTED = "adjectives,compounds,tense,specific,distributive,unique"


def label(text, oracle=None):
    premises, hypothesis = text.split(" => ")
    return relate(premises, hypothesis, oracle)["label"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("No fish sings. Every trout is a fish. => No trout sings.", "entailment"),
        ("Every trout is a fish. Some fish jump. => Some trout jump.", "neutral"),
        ("Most owls hoot. Most owls hunt. => Some owl hoots and hunts.", "entailment"),
        ("Most owls hoot. Most owls hunt. => Most owls hoot and hunt.", "neutral"),
        ("At least 700 owls hoot. => Fewer than twenty-one owls hoot.", "contradiction"),
        ("Both twins laughed. => Exactly two twins laughed.", "entailment"),
        ("Neither twin laughed. Eve is a twin. => Eve laughed.", "contradiction"),
        ("The mayor resigned. Eve is a mayor. => Eve resigned.", "entailment"),
        ("Every owl saw some mouse. => Some mouse was seen by every owl.", "neutral"),
        ("Some police officer ran away. => Some officer ran away.", None),
        ("Some police officer ran away. => Some officer ran.", None),
        ("Eve ate an apple. => Eve ate.", None),
        ("Eve ate an apple. Bob ate. => Bob ate an apple.", "neutral"),
        ("Rose sings. => Every rose sings.", "neutral"),
        ("Frank sings. Bob is frank. => Bob sings.", "neutral"),
        ("Frank sings. Bob is Frank. => Bob sings.", "entailment"),
        ("Mark has two marks. => Mark has a mark.", "entailment"),
        ("The fish are red. => There is exactly one fish.", "neutral"),
        ("The sheep are old. There are two sheep. => At least two sheep are old.", "entailment"),
        ("All leaves fall. => Every leaf falls.", "entailment"),
        ("All axes cross. => Every axis crosses.", "entailment"),
        ("Every razzie is a lazzie. All lazzies are bloops. => All razzies are bloops.", "entailment"),
        ("Some dogs dont bark. => Not all dogs bark.", "entailment"),
        ("No dogs are cats. There is a dog. => All dogs are non-cats.", "entailment"),
        ("All As are Bs. All Bs are Cs. => All As are Cs.", "entailment"),
        ("Mr. Smith can't swim. => Mr. Smith can swim.", "contradiction"),
        ("Eve must not swim. => Eve must swim.", None),
        ("Eve has been seen by Bob. => Bob saw Eve.", "entailment"),
        ("Eve's a doctor. => There's a doctor.", "entailment"),
        ("Every cat chased by a dog runs. Tom is a cat that a dog chased. => Tom runs.", "entailment"),
        ("No one sings. => Someone sings.", "contradiction"),
        ("Every owl in a barn sleeps. Eve is an owl in a red barn. => Eve sleeps.", "entailment"),
        ("Every wug blicks. Some wug is old. => Something that is old blicks.", "entailment"),
        ("Some C is B. All B are A. => All C is A.", "neutral"),
        ("Every owl fails to sing. => No owl sings.", "entailment"),
        ("Every wug fails to glump. => No wug glumps.", "entailment"),
        ("One or more owls do not fail to sing. => No owl sings.", "contradiction"),
        ("EVERY OWL HOOTS => SOME OWL HOOTS", "entailment"),
        ("Eve doesn’t sing. => Eve sings.", "contradiction"),
        ("Many owls hoot and hunt. => Many owls hunt.", "entailment"),
        ("Many old owls hunt. => Many owls hunt.", "neutral"),
        ("Few owls hunt. => Few owls hunt and hoot.", "entailment"),
        ("Many owls hunt. => Many owls are owls that hunt.", "entailment"),
        ("Many owls hunt. => Some owl hunts.", None),
        ("Eve is Ann's friend. Eve sings. => All of Ann's friends sing.", "neutral"),
        ("No ally of the Bank of Rome won. => None of Bank of Rome's allies won.", "entailment"),
        ("Eve can swim. => Eve swims.", None),
    ],
)
def test_inferences_worked_by_hand(text, expected):
    assert label(text) == expected


@pytest.mark.parametrize("name", ["english.tsv", "english_rules.tsv"])
def test_the_shared_textbook_cases(name):
    path = DATA.parent / "cases" / name
    if not path.is_file():
        pytest.skip(f"needs cases/{name} beside the published data sets")
    rows = list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))
    assert [relate(row["premise"], row["hypothesis"])["label"] for row in rows] == [x["label"] for x in rows]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_every_verdict_agrees_with_brute_force(seed):
    decided, excluded, rng = 0, 0, np.random.default_rng(seed)
    for number in range(100 * seed, 100 * seed + 25):
        writers = Writer(random.Random(number)), Writer(random.Random(number), noise=random.Random(-number))
        sides = [writer.statement() for writer in writers]
        texts = [side.text for side in sides]
        pair = EnglishPair(texts[:1], texts[1], Oracle(conventions=Conventions(grant=TAKEN_FOR_GRANTED)))
        if "stopped at 'the " in pair.outside:  # A definite that may depend on another phrase.
            continue
        assert not pair.outside, texts
        verdict = pair.decide()

        def cases_in(sets, given=True, writers=writers, sides=sides):
            values = [side.meaning(sets) for side in sides]
            assumed = [each(sets) for writer in writers for each in writer.presuppositions]
            exist = np.logical_and.reduce([np.ones_like(values[0]), *(x(sets) for x in writers[0].definites)])
            values[0] = values[0] & exist
            kept = np.logical_and.reduce([exist | (not given), *assumed])
            return {
                (bool(code // 2), bool(code % 2)) for code in np.unique((2 * values[0] + values[1])[kept])
            }

        seen = set()
        for size in range(6):
            sets = small_worlds(writers[0].words | writers[1].words, size, rng)
            for reading in (0, 1) if VAGUE.keys() & " ".join(texts).split() else (0,):
                seen |= cases_in(sets | {word: list(each)[reading] for word, each in VAGUE.items()})
        assert seen <= {*verdict.possible, *verdict.open}, texts
        for case, build in () if pair.meanings[1:] else verdict.possible.items():
            assert cases_in(sets_of(build()), given=False) == {case}, texts
        decided += not verdict.open
        excluded += len({*verdict.possible, *verdict.open}) < 4
    assert decided >= 18 and excluded >= 6


@pytest.mark.parametrize(
    ("sentence", "reason"),
    [
        ("Eve kicked the bucket.", "it may be an idiom"),
        ("If a dog barks, the dog bites.", "it may refer back"),
        ("Dogs were tired and are old.", "write 'some dogs' or 'all dogs'"),
        ("Dodos are extinct.", "said of a kind"),
        ("Eve has blood type A or B.", "words may be left out"),
        ("At most two owls and three cats sing.", "may cover it"),
        ("Eve saw Ann before Bob saw Ann.", "reading stopped"),
        ("She sings.", "'She'"),
        ("Eve never sings.", "write 'does not'"),
        ("Does Eve sing?", "as a statement"),
        ("socrates barks.", "a name needs a capital"),
        ("Two thousand dogs bark.", "'thousand'"),
        ("A pair of the dogs bark.", "'pair'"),
        ("Every dog thinks that it sings.", "reading stopped"),
        ("Every dog barks because Eve sings.", "'because'"),
        ("Every old dog that", "after 'that'"),
        ("At least 5000 dogs bark.", "up to 1,000"),
        ("Every " + "old " * 70 + "dog barks.", "the limit is 60 words"),
    ],
)
def test_a_sentence_outside_the_fragment_is_undecided(sentence, reason):
    result = relate(sentence, "Some dog barks.")
    assert (result["relation"], result["label"]) == (None, None)
    assert result["undecided"].startswith("premise: reading stopped") and reason in result["undecided"]


def test_an_ambiguous_pair_has_a_verdict_only_if_its_readings_agree():
    premise = "Eve saw a man with a telescope."
    agreed, disputed = relate(premise, "Eve saw a man."), relate(premise, "There was a man with a telescope.")
    assert (agreed["label"], len(agreed["readings"])) == ("entailment", 2)
    assert (disputed["label"], disputed["undecided"]) == (None, "its 2 readings disagree")


def test_a_typo_shows_among_the_unknown_words(cli):
    lines = ["nouns: warthogs", "verbs: walk"]
    result = relate("Every warthog walks.", "Some wartog walks.", Oracle(own_lexicon(lines, "mine")))
    assert (result["label"], result["unknown_words"]) == ("neutral", ["wartog"])
    assert "dictionary either: wartog\n" in cli("relate", "Every dog walks.", "Some wartog walks.").out


def test_inconsistent_premises_have_no_label(capsys):
    sentences = ["Every owl hoots.", "Eve is an owl.", "Eve does not hoot.", "Eve sings."]
    result = relate(sentences[:-1], sentences[-1])
    assert (result["label"], result["inconsistent"]) == (None, True)
    assert main(["relate", *sentences]) == 0
    assert "the premises are inconsistent" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "choice", "usual", "changed"),
    [
        ("Every owl hoots. => Some owl hoots.", {"restrictors": "none"}, "entailment", "neutral"),
        ("No owl hoots. => Some owl does not hoot.", {"restrictors": "all"}, "neutral", "entailment"),
        (
            "Eve did not see every owl. => Eve saw no owl.",
            {"verb_negation": "narrow"},
            "neutral",
            "entailment",
        ),
        ("Some owl hoots. => Every owl hoots.", {"some": "exclusive"}, "neutral", "contradiction"),
        ("no pets walk => some pets not walk", {"restrictors": "strong"}, "entailment", "neutral"),
        ("some pets walk => all pets walk", {"some": "exclusive"}, "neutral", "contradiction"),
        (
            "all Romans not fear all Germans => no Romans fear some Germans",
            {"verb_negation": "wide"},
            "entailment",
            "neutral",
        ),
    ],
)
def test_each_convention_changes_what_it_should(text, choice, usual, changed):
    oracle = Oracle(conventions=Conventions(**choice))
    assert (label(text), label(text, oracle)) == (usual, changed)
    assert choice.items() <= relate(*text.split(" => "), oracle)["conventions"].items()


def test_a_pair_in_the_lexicons_words_keeps_its_conventions_unless_english_is_asked_for(capsys):
    def answer(*flags):
        assert main(["relate", "no pets move", "some pets not walk", "--json", *flags]) == 0
        result = json.loads(capsys.readouterr().out)
        return result["language"], result["label"]

    assert (answer(), answer("--english")) == (("trees", "entailment"), ("english", "neutral"))


def test_conventions_are_checked(refused):
    with pytest.raises(InputError, match="did you mean 'wide'"):
        Conventions(verb_negation="wid")
    assert "rule out restrictors=all" in refused(
        "relate", "a", "b", "--empty_restrictors", "--restrictors=all"
    )


def test_a_lexicon_relates_english_words_in_any_form():
    lines = ["nouns: pugs mice animals", "transitive: stare_at see", "adjectives: tiny small"]
    lines += ["mice < animals", "stare_at < see", "tiny < small", "determiner many: at least 2"]
    oracle = Oracle(own_lexicon(lines, "mine"))
    assert label("Every pug stared at a tiny mouse. => Every pug saw a small animal.", oracle) == "entailment"
    assert label("Many pugs are tiny. => At least two pugs are small.", oracle) == "entailment"


def test_trees_have_adjectives_and_relative_clauses():
    lines = ["nouns: pugs dogs cats", "adjectives: old", "verbs: run", "transitive: see", "pugs < dogs"]
    oracle = Oracle(own_lexicon(lines, "mine"))
    form = "( ( all ( cats ( that ( ( {} {} ) see ) ) ) ) run )".format
    assert oracle.relation(form("some", "dogs"), form("some", "( old pugs )")) == "<"
    assert oracle.relation(form("no", "dogs"), form("no", "pugs")) == ">"
    assert relate(form("no", "dogs"), form("no", "pugs"), oracle)["countermodels"]["="]["size"] >= 2
    assert Oracle(Lexicon(["nouns: this that", "this < that"])).relation("this", "that") == "<"


def test_a_countermodel_is_told_and_drawn():
    found = relate("Eve chased an owl.", "Eve chased every owl.")["countermodels"]["<"]
    (eve,), ((_, chased),) = found["extensions"]["Eve"], found["extensions"]["to chase X"]
    assert any(
        line.startswith(f"Thing {eve} is Eve") and f"chases thing {chased}" in line for line in found["world"]
    )
    texts = [each.text for each in ElementTree.fromstring(draw_world(found).svg).findall("{*}text")]
    assert (texts.count("owl"), texts.count("chase"), texts.count("Eve")) == (2, 1, 1)
    with pytest.raises(InputError, match="up to 12 things"):
        draw_world(relate("At least 13 owls hoot.", "Every owl hoots.")["countermodels"]["<"])
