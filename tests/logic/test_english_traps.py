"""Pairs that tempt a false proof, and what a label rests on. The labels are model-labelled."""

import csv
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
from conftest import DATA

from tensornli import Conventions, InputError, Oracle, relate
from tensornli.distributional.word_types import entries_from_grammar
from tensornli.logic import limits
from tensornli.logic.english.readings import bracket_english
from tensornli.logic.lexicon import no_lexicon, own_lexicon
from tensornli.logic.relate import EnglishPair
from tensornli.logic.relations import LABEL_CASES


def ask(text, oracle=None):
    return relate(*text.split(" => "), oracle)


def wrong_rows(path):
    """Every tenth row goes through all of `relate`. For the others the label alone is much quicker."""
    rows, wrong = list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t")), []
    assert len(rows) >= 30
    for number, row in enumerate(rows):
        label = EnglishPair([row["premise"]], row["hypothesis"], Oracle()).decide(LABEL_CASES).label
        assert number % 10 or relate(row["premise"], row["hypothesis"])["label"] == label, row
        if label != row["label"] and not (label is None and row["may_be_undecided"] == "yes"):
            wrong.append((row, label))
    return wrong


@pytest.mark.slow
def test_no_trap_gets_a_wrong_label():
    assert wrong_rows(Path(__file__).with_name("traps.tsv")) == []


def test_the_shared_traps():
    path = DATA.parent / "cases" / "english_traps.tsv"
    if not path.is_file():
        pytest.skip("needs cases/english_traps.tsv beside the published data sets")
    assert wrong_rows(path) == []


def test_a_definite_with_a_choice_of_nouns_in_the_hypothesis():
    assert ask("The duke or king sings. => The duke or king sings.")["label"] == "entailment"
    assert ask("Ann sings. => This dog or cat sings.")["label"] == "neutral"
    assert ask("A king sings. => The duke or king sings.")["hangs_on"] == ["unique"]


def test_only_a_proof_refuses_what_may_not_be_literal():
    assert "need not be so" in ask("A dog in the film barks. => A dog barks.")["undecided"]
    assert bracket_english("A dog in the film barks.", no_lexicon()).words[2:5] == ("in", "the", "film")
    assert entries_from_grammar("men kick the bucket")[1][0].lemma == "kick"


@pytest.mark.parametrize(
    ("text", "reason", "grant"),
    [
        ("Rex is a sea horse. => Rex is a horse.", "entailment if a sea horse is a horse", "compounds"),
        (
            "Eve is an alleged spy. => Eve is not a spy.",
            "contradiction if an alleged spy is a spy",
            "compounds",
        ),
        ("Eve is a tall jockey. => Eve is tall.", "entailment if 'tall' means the same before", "adjectives"),
        (
            "Eve was a pilot. => Eve is a pilot.",
            "entailment if tense makes no difference to 'pilot'",
            "tense",
        ),
        ("Eve averted a war. => There was a war.", "entailment if the object of 'avert' exists", "objects"),
        ("A war was averted. => There was a war.", "entailment if the object of 'avert' exists", "objects"),
        ("The owl hoots. => Every owl hoots.", "entailment if there is only one owl", "unique"),
        ("An owl hunts. Eve is an owl. => Eve hunts.", "entailment if 'an owl' means 'every owl'", "generic"),
        ("No owl is a bat. => An owl is not a bat.", "entailment if 'an owl' means 'every owl'", "generic"),
        ("Eve is a spy. Bob is a spy. => There are two spies.", "entailment if Eve is not Bob", "names"),
        ("Rex is a dog. => Rex is a person.", "entailment if Rex is a person", "persons"),
        (
            "Eve and Bob lifted a piano. => Eve lifted a piano.",
            "entailment if 'lifted a piano'",
            "distributive",
        ),
        ("Eve broke a vase. => Eve broke.", "entailment if 'to break X' implies 'to break'", "links"),
        ("Few owls swim. => Few grey owls swim.", "entailment if 'few' is a small number", "vague"),
        ("Many owls hunt. => Some owl hunts.", "entailment if 'many' implies 'some'", "vague"),
    ],
)
def test_a_doubt_is_named_and_can_be_granted(text, reason, grant):
    result = ask(text)
    assert (result["label"], result["hangs_on"], result["rests_on"]) == (None, [grant], [])
    assert result["undecided"].startswith(reason)
    granted = ask(text, Oracle(conventions=Conventions(grant=grant)))
    outcome, assumption = result["undecided"].split(" if ")
    assert granted["label"] == outcome
    assert f"{assumption}.".lower() in [each.lower() for each in granted["rests_on"]]


@pytest.mark.parametrize(
    ("lines", "text", "label"),
    [
        (
            ["nouns: sea_horse horse", "sea_horse < horse"],
            "Rex is a sea horse. => Rex is a horse.",
            "entailment",
        ),
        (
            ["nouns: sea_horse horse", "sea_horse | horse"],
            "Rex is a sea horse. => Rex is a horse.",
            "contradiction",
        ),
        (["adjectives: tall"], "Eve is a tall jockey. => Eve is tall.", "entailment"),
        (["transitive: need"], "Eve needs a pen. => There is a pen.", "entailment"),
        (["verbs: waltz dance", "waltz < dance"], "Eve waltzed. => Eve danced.", "entailment"),
        (["verbs: waltz dance", "waltz < dance"], "Eve waltzed. => Eve dances.", None),
    ],
)
def test_a_lexicon_settles_a_doubt(lines, text, label):
    assert ask(text, Oracle(own_lexicon(lines, "mine")))["label"] == label


@pytest.mark.parametrize(
    ("text", "rests_on"),
    [
        ("Every man is mortal. Socrates is a man. => Socrates is mortal.", []),
        ("Every dog barks. Every cat purrs. => Some dog barks.", ["There is a dog."]),
        ("All dogs bark. Rex is a dog. => Some dog barks.", []),
        ("All dogs that bark bite. => Some dog bites.", ["There are dogs that bark."]),
        ("Some dog barks. => Every dog barks.", []),
        ("Gary sings. => Someone sings.", ["Gary is someone."]),
        ("Eve is a tall spy. => Eve is a spy.", ["A tall spy is a spy."]),
        ("Eve owns a pen. => There is a pen.", ["The object of 'own' exists."]),
        ("Eve sang. => Eve did not sing.", ["The past tense is about one time."]),
        ("Every heavy thing sinks. Rex is heavy. => Rex sinks.", ["'is heavy' means 'is a heavy thing'."]),
        ("All dogs do not bark. => No dog barks.", ["'all' takes scope over 'not'."]),
        (
            "all warthogs walk => some mammals walk",
            ["There are warthogs.", "By the lexicon, 'warthogs' implies 'mammals'."],
        ),
        ("all pets walk => no pets not walk", []),
        ("warthogs => turtles", ["By the lexicon, 'turtles' excludes 'warthogs'."]),
    ],
)
def test_a_label_names_only_what_it_needs(text, rests_on):
    assert ask(text)["rests_on"] == rests_on


def test_the_command_says_what_a_label_needs_or_hangs_on(cli, refused):
    assert "rests on:\n    There is a dog." in cli("relate", "Every dog barks.", "Some dog barks.").out
    pair = ("Rex is a sea horse.", "Rex is a horse.")
    assert "entailment if a sea horse is a horse\n--grant=compounds" in cli("relate", *pair).out
    assert "label: entailment" in cli("relate", *pair, "--grant=tense,compounds").out
    assert "did you mean 'compounds'" in refused("relate", *pair, "--grant=compound")
    with pytest.raises(InputError, match="not both"):
        Conventions(grant="generic,specific")


@pytest.mark.parametrize(
    ("premise", "language"),
    [("no turtles move", "trees"), ("No turtles move", "english"), ("no turtles move.", "english")],
)
def test_a_capital_or_a_full_stop_makes_english(premise, language):
    result = relate(premise, "all reptiles move")
    assert (result["language"], result["label"]) == (
        language,
        "neutral" if language == "english" else "contradiction",
    )
    assert relate("Romans", "Europeans")["relation"] == "<"


def test_nested_clauses_take_no_exponential_time():
    nouns = "cat fox owl hen pig cow rat bat ant bee elk yak".split()
    premise = f"Every dog {' '.join(f'that chases a {noun}' for noun in nouns)} barks."
    assert relate(premise, "Every dog barks.")["relation"] == ">"


def test_a_pair_that_runs_out_of_time_is_undecided_and_is_tried_again(monkeypatch):
    pair = ("Most yaks chase some elks.", "Some yak chases some elk.")
    with monkeypatch.context() as patch:
        patch.setattr(limits, "SECONDS", 0)
        assert relate(*pair)["undecided"] == "there is no answer within 0 seconds"
    assert relate(*pair)["label"] == "entailment"


@pytest.mark.slow
def test_four_threads_ask_at_once():
    def labels(n):
        english = relate(f"At least {n + 1} dogs chase most cats.", f"At least {n} dogs chase some cats.")
        trees = Oracle().decide("most Romans fear two Germans", "most Romans fear some Germans")
        return english["label"], trees.label, trees.possible[True, True]().size > 0

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(labels, range(8, 16))) == {("entailment", "entailment", True)}


@pytest.mark.slow
def test_ctrl_c_stops_z3():
    nouns = "dogs cats foxes owls hens pigs cows".split()
    sentences = [f"Most {x} chase most {y}." for x, y in pairwise(nouns)]
    announcing = (
        "import signal, sys; from tensornli.cli.main import main; from tensornli.logic import limits\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler); limits.SECONDS = 600\n"
        "run = limits._in_a_thread; limits._in_a_thread = lambda work: print(flush=True) or run(work)\n"
        "sys.exit(main())"
    )
    command = [sys.executable, "-c", announcing, "relate", *sentences, "Most dogs chase some cats."]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == ("tensornli: interrupted\n", 130)
