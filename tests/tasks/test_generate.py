from collections import Counter
from itertools import product

import numpy as np
import pytest

import tensornli
from tensornli import DataWarning, InputError, audit, generate
from tensornli.tasks.formal import derivable
from tensornli.trees.examples import RELATIONS

SAMPLED = [{"task": "transitive"}, {"task": "propositional"}, {"task": "quantifiers", "pairs": "all"}]


def pairs_of(data):
    return [(e.premise, e.hypothesis) for e in data]


@pytest.mark.slow
@pytest.mark.parametrize("options", SAMPLED, ids=lambda each: each["task"])
def test_sampled_tasks_are_sound_seeded_and_balanced(options):
    first, again, other = (generate(seed=seed, size=20, **options)["train"].digest() for seed in (3, 3, 4))
    assert first == again != other
    sets = generate(seed=3, size=800, balance=0.25, **options)
    counts = Counter(e.label for e in sets["train"])
    assert (len(sets["train"]), len(sets["test"]), counts["#"], len(counts)) == (800, 200, 200, 7)
    result = audit(*sets.values(), best_fit=False)
    assert (result["exact"], result["test"]["exact"], result["duplicates"]) == (800, 200, 0)
    assert result["leaks"]["pairs"] == result["leaks"]["swapped_pairs"] == 0
    if options["task"] != "propositional":
        assert result["leaks"]["sentences"] == 0
        assert all(e.premise == e.hypothesis for e in sets["train"] if e.label == "=")


@pytest.mark.slow
def test_sound_labels_go_on_the_published_pairs():
    published, sound = (generate(labels=labels)["train"] for labels in ("published", "sound"))
    assert pairs_of(published) == pairs_of(sound)
    assert audit(sound)["exact"] == len(sound)
    assert all(e.premise == e.hypothesis for e in sound if e.label == "=")


@pytest.mark.slow
def test_propositional_tests_on_longer_formulas():
    train, test = (each.sizes() for each in generate("propositional", size=800).values())
    assert train[0] == "operators" and set(train[1]) == set(range(7))
    assert set(test[1]) >= set(range(3, 13))


def test_propositional_labels_against_python():
    for example in generate("propositional", size=200)["test"]:
        sides = [
            t.fold(str, lambda x, y: f"{x} ({y})" if x in ("and", "or") else f"({x} {y})")
            for t in example[1:3]
        ]
        worlds = [dict(zip("abcdef", values, strict=True)) for values in product((False, True), repeat=6)]
        x, y = ({n for n, world in enumerate(worlds) if eval(side, {}, world)} for side in sides)
        apart, cover = not x & y, len(x | y) == 64
        holds = {"=": x == y, "<": x < y, ">": x > y, "^": apart and cover, "|": apart, "v": cover, "#": True}
        assert example.label == next(label for label in holds if holds[label])


@pytest.mark.slow
def test_join_is_sound_by_its_own_lexicon(cli, tmp_path):
    made = cli("generate", "--task=join", f"--out={tmp_path}", "--json").json
    assert (made["train"], made["test"] + made["underivable"]) == (3200, 3200)
    result = cli(
        "audit", ",".join(made["files"].values()), f"--lexicon={tmp_path}/sets.lexicon", "--json"
    ).json
    assert result["exact"] == 6400


def test_derivability_by_hand():
    facts = {relation: np.zeros((4, 4), bool) for relation in RELATIONS}
    facts["<"][0, 1] = facts["|"][1, 2] = facts["|"][2, 3] = True  # Gives 0 | 2, but nothing of 1 and 3.
    known = derivable(facts)
    assert known[0, 2] and known[2, 0] and not known[1, 3] and not known[0, 3]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "held"),
    [
        ("word:pets@premise", lambda p, h: "pets" in p),
        ("word:swim@negated", lambda p, h: "not swim" in p + h),
        ("determiners:no,most", lambda p, h: {p.split()[2], h.split()[2]} == {"no", "most"}),
    ],
)
def test_splits_hold_out_what_they_name(rule, held):
    train, test = generate(hold_out=rule).values()
    assert len(train) + len(test) == 60_384
    assert not any(held(*row.split("\t")[1:]) for row in train.rows())
    assert all(held(*row.split("\t")[1:]) for row in test.rows())


@pytest.mark.slow
def test_splits_by_depth_and_by_place():
    train, test = generate(hold_out="depth:3").values()
    assert train.describe()["max_depth"] == 2 and all(max(p.depth, h.depth) == 3 for p, h in pairs_of(test))
    train, _ = generate("transitive", hold_out="word:Romans@predicate", size=300).values()
    assert "Romans" in train.words and all(tree.words[-1] != "Romans" for tree in train.sentences)


@pytest.mark.slow
def test_when_pairs_run_out_the_balance_stays():
    with pytest.warns(DataWarning, match="train pairs at this balance"):
        train = generate("propositional", hold_out="operators:2", size=1500)["train"]
    assert len(train) < 1500 and sum(e.label == "#" for e in train) == pytest.approx(len(train) / 2, abs=1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"task": "join", "labels": "published"}, "no published labels"),
        ({"task": "join", "size": 5}, "--size does not apply"),
        ({"task": "join", "pairs": "all"}, "--pairs is for quantifiers, not join"),
        ({"task": "transitive", "compquant": True}, "--compquant is for quantifiers, not transitive"),
        ({"pairs": "all", "labels": "published"}, "no published labels for all pairs of quantifiers"),
        ({"task": "joint"}, "did you mean 'join'"),
        ({"balance": 0.5}, "without --pairs=all"),
        ({"pairs": "all", "balance": 2}, "from 0 to 1"),
        ({"hold_out": "word:cats@premise"}, "unknown word"),
        ({"hold_out": "depth:9"}, "leaves no test pairs"),
        ({"hold_out": "half"}, "cannot read"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(InputError, match=cause):
        generate(**options)


@pytest.mark.slow
def test_accuracy_by_size_and_by_file(run, small):
    result = tensornli.evaluate(run, [small.folder / "train.tsv", small.folder / "test.tsv"])
    assert result["by_file"][0]["accuracy"] == run.results()["accuracy"]
    shortest = small.test.select(
        n for n, e in enumerate(small.test) if "not" not in e.premise.words + e.hypothesis.words
    )
    (first, *_) = run.results()["by_size"]
    assert (first["size"], first["accuracy"]) == (3, tensornli.evaluate(run, shortest)["accuracy"])
