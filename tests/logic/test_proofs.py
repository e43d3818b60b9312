import random

import pytest

import tensornli
from tensornli import relate


def steps_of(text):
    result = relate(*text.split(" => "))
    return [(step["sentence"], *step["from"]) for step in result["steps"]]


@pytest.mark.parametrize(
    ("text", "steps"),
    [
        (
            "Wugs are blickets. Eve sings. No blicket swims. Eve is a wug. => Eve swims.",
            [("Eve is a blicket.", 1, 4), ("Eve does not swim.", 3, 5)],
        ),
        (
            "If it rains, Eve sings. If Eve sings, Bob doesn't dance. Bob dances. => It does not rain.",
            [("Eve does not sing.", 2, 3), ("It does not rain.", 1, 4)],
        ),
        (
            "Eve is old. Eve is rich. If something is old and rich then it sings. => Eve sings.",
            [("Eve sings.", 1, 2, 3)],
        ),
        (
            "Most owls are hunters. All hunters are birds. Every bird sleeps. => Most owls sleep.",
            [("Most owls are birds.", 1, 2), ("Most owls sleep.", 3, 4)],
        ),
        (
            "If P then Q. If Q then R. If R then S. => If P then S.",
            [("If P, then R.", 1, 2), ("If P then S.", 3, 4)],
        ),
        ("P or Q. If P then R. If Q then R. => R.", [("R.", 1, 2, 3)]),
        ("Eve sings but does not dance. => Eve dances.", [("Eve does not dance.", 1)]),
        ("All men are mortal. Eve is a man. => So Eve is mortal.", [("So Eve is mortal.", 1, 2)]),
        ("Eve sings. => P or not P.", [("P or not P.",)]),
    ],
)
def test_proofs_worked_by_hand(text, steps):
    assert steps_of(text) == steps


def check_proof(premises, hypothesis, oracle=None):
    """Asks `relate` about each line on its own, and about each premise that is dropped."""
    whole = relate(premises, hypothesis, oracle)
    if whole["label"] not in ("entailment", "contradiction"):
        return None
    lines, used = whole["premises"], whole["premises_used"]
    for dropped in used if used[1:] else ():
        fewer = relate([lines[n - 1] for n in used if n != dropped], hypothesis, oracle)
        assert fewer["label"] != whole["label"] or not set(fewer["rests_on"]) <= set(whole["rests_on"])
    given = len(lines)
    for step in whole["steps"]:
        assert len(step["from"]) <= 3 and all(n in used or given < n <= len(lines) for n in step["from"])
        alone = relate([lines[n - 1] for n in step["from"]], step["sentence"], oracle)
        assert alone["label"] == "entailment" and set(alone["rests_on"]) <= set(whole["rests_on"]), step
        lines = [*lines, step["sentence"]]
    assert relate(lines[-1], hypothesis, oracle)["label"] == whole["label"]
    return len(whole["steps"])


def test_a_chain_takes_one_step_for_each_rule():
    rng, nouns = random.Random(0), "baker poet pilot lawyer tourist dentist banker voter tenant".split()
    for length in (1, 4, 8):
        rng.shuffle(nouns)
        forms = [
            rng.choice(["Every {} is a {}.", "All {}s are {}s.", "If something is a {} then it is a {}."])
            for _ in nouns
        ]
        premises = [f"Eve is a {nouns[0]}.", *map(str.format, forms, nouns, nouns[1:])]
        assert check_proof(rng.sample(premises, len(premises)), f"Eve is a {nouns[length]}.") == length


@pytest.mark.slow
@pytest.mark.parametrize("name", ["proofwriter_dev.json", "prontoqa_dev.json"])
def test_the_steps_of_public_problems_hold_on_their_own(public_data, name):
    if not (path := public_data / "english" / name).is_file():
        pytest.skip(f"needs {name}")
    oracle = tensornli.Oracle(conventions=tensornli.Conventions(restrictors="none", grant="persons"))
    texts = (
        [" ".join(side.words) for side in each.sentences] for each in list(tensornli.read_pairs(path))[::25]
    )
    assert sum(check_proof(*each, oracle) is not None for each in texts) >= 10


def test_without_a_chain_the_needed_premises_are_given(cli):
    long = "P. Q. R. Bob sings. S."
    hypothesis = "P, Q, R and S."
    result = relate(long, hypothesis)
    assert (result["premises_used"], result["steps"]) == ([1, 2, 3, 5], None)
    assert "no chain of simple steps" in cli("relate", long, hypothesis).out


def test_the_command_opens_with_words(cli):
    proved = cli(
        "relate", "Every man is mortal.", "Eve sings.", "Socrates is a man.", "Socrates is mortal."
    ).out
    assert proved.split("\n\n")[0].splitlines()[2:] == [
        "    1. Every man is mortal.",
        "    3. Socrates is a man.",
        "Step by step:",
        "    4. Socrates is mortal.  (from 1, 3)",
    ]
    opening = cli("relate", "If P then Q.", "Q.", "P.").out.split("\n\n")[0]
    assert "does not follow" in opening and opening.split()[-6:] == "P is false. Q is true.".split()


def test_a_neutral_pair_has_no_proof_and_trees_name_their_premises():
    assert relate("Eve sings.", "Bob sings.")["premises_used"] is None
    result = relate(["some turtles swim", "all pets walk"], "all pets move")
    assert (result["premises_used"], result["steps"]) == ([2], None)
