import random
from collections import Counter
from itertools import islice

import pytest
from conftest import GOLDEN, TINY, as_flags

import tensornli
from tensornli import InputError, Oracle, World
from tensornli.io.sentences import tokens
from tensornli.logic.english.morphology import words_by_name
from tensornli.logic.english.readings import read_sentence
from tensornli.logic.english.tagging import split_sentences
from tensornli.logic.lexicon import own_lexicon
from tensornli.tasks.english import label_on_every_reading
from tensornli.tasks.fragments import Fragment, in_english, nesting

LINES = ["nouns: owls birds mouse", "adjectives: grey shy", "verbs: hoot sleeps", "transitive: hunt stare_at"]
LINES += ["owls < birds", "birds | mouse", "hoot | sleeps"]
LEXICON = own_lexicon(LINES, "mine")
SIMPLE = {"lexicon": LEXICON, "determiners": ["all", "not_all", "some", "no"]}


def random_world(rng):
    size = rng.randint(1, 5)
    things, pairs = range(size), [(x, y) for x in range(size) for y in range(size)]
    members = {
        word: pairs if "verb" in kind and kind != "verb" else things
        for word, kind in LEXICON.categories.items()
    }
    return World(size, {word: {x for x in each if rng.random() < 0.7} for word, each in members.items()})


@pytest.mark.slow
def test_generated_english_parses_back_to_its_meaning():
    determiners = [word for word in LEXICON.determiners if word != "not_most"]
    fragment, rng, values = Fragment(LEXICON, depth=2, determiners=determiners), random.Random(0), Counter()
    for sentence, _ in islice(fragment.pairs(rng), 60):
        (words,) = split_sentences(tokens(in_english(sentence, LEXICON)))
        reading, *others = read_sentence(words, LEXICON)
        if others:  # Such as "hunt no birds that stare at some mice". The generator passes over these.
            continue
        for world in (random_world(rng) for _ in range(25)):
            renamed = World(
                world.size, {name: world.extensions[x] for name, x in words_by_name(LEXICON).items()}
            )
            value = world.denotation(sentence, LEXICON)
            assert renamed.holds(reading.meaning.formula) == value, words
            values[value] += 1
    assert min(values.values()) > 400 and values.total() >= 55 * 25


def test_a_typed_sentence_gets_the_tree_that_was_generated():
    fragment, rng = Fragment(LEXICON, depth=3), random.Random(1)
    for tree, _ in islice(fragment.pairs(rng), 200):
        assert Oracle(LEXICON).tree(" ".join(tree.words)) == tree
    with pytest.raises(InputError, match="not known: 'gray'"):
        Oracle(LEXICON).tree("all gray owls hoot")


@pytest.mark.slow
def test_labels_are_balanced_and_no_small_world_refutes_one():
    data, rng = tensornli.generate(size=60, **SIMPLE)["train"], random.Random(2)
    kinds = Counter("#" if x.label == "#" else x.label in "<>=" for x in data)
    assert sorted(kinds.values()) == [20, 20, 20]
    refuting = {"<": (True, False), ">": (False, True), "|": (True, True), "v": (False, False)}
    checked = 0
    for world in (random_world(rng) for _ in range(150)):
        sets = dict(world.extensions)
        sets["owls"], sets["mouse"] = sets["owls"] & sets["birds"], sets["mouse"] - sets["birds"]
        world = World(world.size, sets | {"hoot": sets["hoot"] - sets["sleeps"]})
        for example in (each for each in data if each.label in refuting):
            nouns = [noun for tree in example.sentences for noun in restrictors(tree)]
            if all(world.denotation(noun, LEXICON) for noun in nouns):
                assert (
                    tuple(world.denotation(x, LEXICON) for x in example.sentences) != refuting[example.label]
                )
                checked += 1
    assert checked > 500


def restrictors(tree):
    if tree.children and str(tree.children[0]) in LEXICON.determiners:
        yield tree.children[1]
    for child in tree.children:
        yield from restrictors(child)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "is_held_out"),
    [
        ("nesting:1", lambda tree: nesting(tree) > 0),
        ("together:shy,owls", lambda x: {"shy", "owls"} <= set(x.words)),
    ],
)
def test_a_split_holds_out_what_it_names(rule, is_held_out):
    sets = tensornli.generate(size=24, hold_out=rule, **SIMPLE)
    assert not any(map(is_held_out, sets["train"].sentences))
    assert all(any(map(is_held_out, example.sentences)) for example in sets["test"])


def test_only_the_chosen_constructions_occur():
    words = tensornli.generate(size=30, constructions="adjectives", **SIMPLE)["train"].words
    assert "grey" in words and not {"not", "that", "hunt", "stare_at"} & set(words)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": 2}, "--depth is for --lexicon"),
        ({"task": "join", "lexicon": LEXICON}, "cannot go with --task=join"),
        ({"lexicon": LEXICON, "constructions": ["adjective"]}, "did you mean 'adjectives'"),
        ({"lexicon": LEXICON, "depth": 9}, "depth must be from 0 to 4"),
        ({"lexicon": LEXICON, "hold_out": "nesting:2"}, "from 1 to --depth, which is 1"),
        (
            {"lexicon": own_lexicon(LINES[:3], "few"), "constructions": ["objects"]},
            "few: objects needs a line",
        ),
        ({"lexicon": own_lexicon(LINES[:1], "few")}, "few: a sentence needs"),
        ({"lexicon": own_lexicon([*LINES, "adjectives: fake"], "odd"), "english": True}, "stopped at 'fake'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        tensornli.generate(**options)


@pytest.mark.slow
@pytest.mark.parametrize("english", [False, True])
def test_a_run_keeps_the_lexicon_of_its_data(english, cli, tmp_path):
    def answer(*arguments):
        done = cli(*arguments, "--json")
        assert done.status == 0, done.err
        return done.json

    (tmp_path / "mine.lexicon").write_text("\n".join(LINES))
    flags = [f"--lexicon={tmp_path / 'mine.lexicon'}", *["--english"] * english]
    size = 30 if english else 90
    shape = [f"--size={size}", "--determiners=all,not_all,some,no", "--constructions=negation,adjectives"]
    files = answer("generate", f"--out={tmp_path / 'data'}", *flags, *shape)["files"]
    assert answer("audit", files["train"], *flags[1:])["exact"] == size
    run = tmp_path / "run"
    answer(
        "train",
        *(f"--{side}={path}" for side, path in files.items()),
        f"--out={run}",
        "--seeds=1",
        "--quiet",
        *as_flags(TINY),
    )
    (tmp_path / "data" / "task.lexicon").unlink()

    negated = "do not hoot" if english else "not hoot"
    asked = answer("predict", f"--run={run}", "All grey owls hoot.", f"not all birds {negated}")
    assert asked["premise"].lower() == "( ( all ( grey owls ) ) hoot )" and not asked["unknown_words"]
    if not english:
        probed = answer("probe", f"--run={run}", "--probe=de_morgan")
        assert (probed["pairs"], set(probed["patterns"])) == (3 * 4 * 2 * 6, {"plain", "adjective"})
        assert Oracle(tensornli.load_run(run).lexicon).relation("owls", "mouse") == "|"


def test_compose_takes_its_types_from_the_grammar_without_spacy(monkeypatch):
    monkeypatch.setattr("tensornli.distributional.word_types.load_parser", lambda: None)

    def types(text):
        return [" ".join(map(str, entry.type)) for entry in tensornli.reductions(text).require()[0].entries]

    assert types("dogs chase cats") == ["n", "n^r s n^l", "n"]
    assert types("the old dogs that chase mice") == ["n n^l", "n n^l", "n", "n^r n s^l n", "n^r s n^l", "n"]
    with pytest.raises(InputError, match="'no' has no tensor"):
        tensornli.reductions("no dogs bark")


def test_a_stored_run_opens_with_its_lexicon():
    run = tensornli.load_run(GOLDEN / "run_with_lexicon")
    assert run.lexicon.categories["grey"] == "adjective"
    assert (
        tensornli.predict(run, "all grey owls hoot", "all owls hoot")["premise"]
        == "( ( all ( grey owls ) ) hoot )"
    )


@pytest.mark.filterwarnings("ignore::tensornli.DataWarning")
def test_the_oracle_and_a_network_get_the_same_tree():
    run, text = tensornli.load_run(GOLDEN / "run_with_lexicon"), "all owls not hunt some birds"
    read = tensornli.predict(run, text, text)["premise"]
    assert read == tensornli.relate(text, text, Oracle(run.lexicon))["premise"]
    assert read == "( ( all owls ) ( not ( hunt ( some birds ) ) ) )"


@pytest.mark.parametrize(
    ("premise", "hypothesis", "label"),
    [
        ("All owls fail to hunt all birds.", "All owls fail to hunt all grey birds.", None),
        ("Some owls hunt all birds.", "Some owls hunt all grey birds.", "entailment"),
        ("All owls hoot.", "Some owls hoot.", None),
        ("No owls hunt some birds.", "All owls fail to hunt all birds.", None),
    ],
)
def test_a_generated_label_holds_on_every_reading(premise, hypothesis, label):
    assert label_on_every_reading(premise, hypothesis, LEXICON) == label


@pytest.mark.slow
def test_generated_english_is_exact_under_every_convention_of_scope_and_existence():
    data = tensornli.generate(size=24, english=True, constructions="negation,objects", **SIMPLE)["train"]
    assert any("fail" in tree.words and "hunt" in tree.words for tree in data.sentences)
    for chosen in ({}, {"verb_negation": "narrow"}, {"restrictors": "none"}, {"restrictors": "all"}):
        oracle = Oracle(LEXICON, conventions=tensornli.Conventions(**chosen))
        assert tensornli.audit(data, oracle=oracle, best_fit=False)["exact"] == 24
