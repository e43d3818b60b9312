"""The ladder builds its proofs and countermodels itself. The oracle checks them from the English alone."""

import csv
import hashlib
import json
import os
import random
import re
import subprocess
import sys
from collections import Counter
from itertools import islice, product

import pytest

import tensornli
from tensornli.logic.english.morphology import Entry
from tensornli.logic.lexicon import NOUN, VERB
from tensornli.logic.worlds import World
from tensornli.tasks.english import label_of, label_on_every_reading, read_english
from tensornli.tasks.ladder_logics import ALL, LOGICS, Style, Term
from tensornli.tasks.vocabularies import long_vocabularies
from tensornli.tasks.wordings import WORDINGS

LABELS = ["contradiction", "entailment", "neutral"]
LEMMAS = long_vocabularies()["ordinary"].lemmas
WORD = re.compile(rf"(?:\ban? )?(non-)?\b({'|'.join([*LEMMAS['N'], *LEMMAS['V']])})(?:e?s)?\b")


def take(count, *arguments, **options):
    return list(islice(tensornli.problems(*arguments, **options), count))


def sets_of(count, *arguments, **options):
    drawn = take(3 * count, *arguments, **options)
    return [drawn[start : start + 3] for start in range(0, len(drawn), 3)]


def sentences(problem):
    return re.findall(r"\S[^.]*\.", problem["premise"])


def label(premises, hypothesis, **conventions):
    return label_of(read_english(" ".join(premises), hypothesis, None, **conventions))


def term(word, category=NOUN, is_positive=True, person="Ann"):
    return Term(Entry(category, word), is_positive, person)


def writer(logic, wording):
    write = LOGICS[logic]("baker", "who", False, random.Random(0))
    write.wording = WORDINGS[wording]
    return write


@pytest.mark.parametrize(("logic", "steps"), list(product(LOGICS, (0, 1, 3, 6))))
def test_the_oracle_confirms_every_label_proof_and_countermodel(logic, steps):
    for problem in take(15, steps, 2, logic):
        premises, hypothesis = sentences(problem), problem["hypothesis"]
        assert label(premises, hypothesis) == problem["label"]
        if problem["label"] == "neutral":
            assert (problem["steps"], problem["premises_used"]) == (None, None)
            (reading,) = read_english(problem["premise"], hypothesis, None, restrictors="all").meanings
            asked, found = reading.question(), problem["countermodel"]
            world = World(found["size"], found["extensions"])
            assert all(map(world.holds, (*asked.premises, *asked.background, *asked.facts)))
            assert not world.holds(asked.hypothesis)
            continue
        used, lines = problem["premises_used"], list(premises)
        assert problem["countermodel"] is None and len(problem["steps"]) == max(steps, 1)
        for dropped in used:
            assert label(premises[: dropped - 1] + premises[dropped:], hypothesis) == "neutral"
        for step in problem["steps"]:
            sources = [lines[number - 1] for number in step["from"]]
            assert len(sources) <= 3 and label(sources, step["sentence"], restrictors="none") == "entailment"
            lines.append(step["sentence"])
        cited = sorted(number for step in problem["steps"] for number in step["from"])
        assert cited == [*used, *range(len(premises) + 1, len(lines))]
        assert label(lines[-1:], hypothesis, restrictors="none") == problem["label"]
        assert (lines[-1] == hypothesis) == (problem["label"] == "entailment")


@pytest.mark.parametrize("logic", LOGICS)
@pytest.mark.parametrize(
    "conventions",
    [
        {"restrictors": "none"},
        {"restrictors": "all", "verb_negation": "narrow"},
        {"grant": "compounds,adjectives,objects,tense,unique,generic,names,persons,distributive,links,vague"},
    ],
)
def test_a_label_holds_under_every_convention(logic, conventions):
    for problem in take(18, 3, 1, logic, 1, vocabulary="nonsense"):
        assert label(sentences(problem), problem["hypothesis"], **conventions) == problem["label"]


@pytest.mark.slow
@pytest.mark.parametrize("logic", LOGICS)
def test_the_oracle_decides_the_longest_problems(logic):
    for problem in (*take(3, 45, 0, logic), *take(3, 1, 144, logic)):
        assert label(sentences(problem), problem["hypothesis"]) == problem["label"]


@pytest.mark.slow
@pytest.mark.parametrize(("logic", "wording"), list(product(["rules", "syllogisms"], WORDINGS)))
def test_every_way_to_state_a_rule_means_that_rule(logic, wording):
    """It takes its conditions to its conclusion, and is silent if one is denied. No scope changes that."""
    write, lexicon = writer(logic, wording), long_vocabularies()["ordinary"].lexicon
    for style, size, category, *signs in product(Style, (1, 2), (NOUN, VERB), *[(True, False)] * 3):
        if size == 1 and not signs[1]:
            continue
        conditions = [
            term("poet", NOUN, signs[0]),
            term({NOUN: "pilot", VERB: "ski"}[category], category, signs[1], "Bob"),
        ]
        conclusion = term({NOUN: "voter", VERB: "sing"}[category], category, signs[2], "Omar")
        rule, goal = write.rule(conditions[:size], conclusion, style), write.fact(ALL, conclusion, style)
        for first, expected in (conditions[0], "entailment"), (~conditions[0], "neutral"):
            facts = [write.fact(ALL, each, style) for each in (first, *conditions[1:size])]
            assert label_on_every_reading(" ".join([*facts, rule]), goal, lexicon) == expected, rule


@pytest.mark.slow
@pytest.mark.parametrize("logic", ["syllogisms", "counting"])
def test_the_oracle_labels_every_link_as_counting_did(logic):
    lexicon, asked = long_vocabularies()["ordinary"].lexicon, term("poet")
    for number, frame in enumerate({id(x): x for x in LOGICS[logic].frames(False)}.values()):
        write = writer(logic, list(WORDINGS)[number % len(WORDINGS)])
        for expected, link in ((name, link) for name, links in frame.links.items() for link in links):
            own = write.fact(frame.sources[link.source], asked if link.is_positive else ~asked)
            other = write.fact(frame.sources[1 - link.source], term("ski", VERB, False))
            premises = f"{own} {other}" if expected == "neutral" else own
            assert label_on_every_reading(premises, write.fact(frame.asked, asked), lexicon) == expected


@pytest.mark.slow
@pytest.mark.parametrize("vocabulary", ["ordinary", "nonsense"])
def test_the_oracle_knows_each_word_again_in_its_other_number(vocabulary):
    lemmas, plural, singular = (
        long_vocabularies()[vocabulary].lemmas,
        writer("syllogisms", "all"),
        writer("syllogisms", "every"),
    )
    for each in (*map(term, lemmas["N"][1:]), *(term(verb, VERB) for verb in lemmas["V"])):
        assert label([plural.fact("two", ~each)], singular.fact(ALL, each)) == "contradiction", each


def seen_within(problem, rounds):
    """What a reader sees by following words from premise to premise: Weisfeiler and Leman's colours."""
    texts = [*sentences(problem), "So: " + problem["hypothesis"]]
    words, colours = (
        [[x[1] for x in WORD.findall(text)] for text in texts],
        [WORD.sub(r"\1X", x) for x in texts],
    )
    for _ in range(rounds):
        uses = [
            (each, colour, place)
            for own, colour in zip(words, colours, strict=True)
            for place, each in enumerate(own)
        ]
        around = {x: sorted((colour, place) for each, colour, place in uses if each == x) for x, *_ in uses}
        colours = [
            str(hash(str([colour, *map(around.get, own)])))
            for own, colour in zip(words, colours, strict=True)
        ]
    return sorted(colours), (sorted(map(str, around.values())) if rounds else None)


@pytest.mark.parametrize("logic", LOGICS)
def test_a_set_has_one_hypothesis_and_differs_in_three_premises_at_most(logic):
    for three in sets_of(60, 5, 2, logic):
        assert sorted(each["label"] for each in three) == LABELS
        assert len({(each["set"], each["hypothesis"]) for each in three}) == 1
        assert 1 <= sum(len(set(lines)) > 1 for lines in zip(*map(sentences, three), strict=True)) <= 3


@pytest.mark.parametrize("logic", LOGICS)
def test_a_set_looks_the_same_until_words_are_followed_along_the_whole_chain(logic):
    def look_alike(three, rounds):
        """The premises alone are compared, and after a round also the sentences around each word."""
        first, *others = (seen_within(each, rounds) for each in three)
        return [each[1] == first[1] and (rounds > 0 or each[0] == first[0]) for each in others]

    for three in sets_of(20, 2, 0, logic):
        assert look_alike(three, 0) == look_alike(three, 1) == [True, True]
        assert look_alike(three, 3) == [False, False]
    for three in sets_of(40, 7, 0, logic):
        if all(len(step["from"]) == 2 for each in three for step in each["steps"] or ()):
            assert look_alike(three, 3) == [True, True]


def test_the_edit_lies_at_any_step_and_the_label_at_any_place():
    edited, firsts, widths = Counter(), Counter(), Counter()
    for three in sets_of(400, 4):
        changed = {
            n for n, lines in enumerate(zip(*map(sentences, three), strict=True), 1) if len(set(lines)) > 1
        }
        (steps,) = (each["steps"] for each in three if each["label"] == "entailment")
        edited.update(number for number, step in enumerate(steps) if changed.intersection(step["from"]))
        firsts[three[0]["label"]] += 1
        widths.update(len(step["from"]) for step in steps)
    assert len(edited) == 4 and min(edited.values()) > 70
    assert len(firsts) == 3 and min(firsts.values()) > 100
    assert set(widths) == {2, 3}


def test_a_reader_who_ignores_names_is_tempted_by_the_neutral_problem():
    for three in sets_of(20, 3, 0, "rules"):
        (neutral,) = (each for each in three if each["label"] == "neutral")
        texts = [
            re.sub("Ann|Bob|Maria|Omar", "Ann", each) for each in (neutral["premise"], neutral["hypothesis"])
        ]
        assert label(texts[:1], texts[1]) == "entailment"


def test_distractors_add_premises_that_share_a_word():
    for problem in take(30, 0, 5):
        words = [{lemma for _, lemma in WORD.findall(each)} for each in sentences(problem)]
        assert len(words) == 2 + 5
        assert all(sum(bool(own & other) for other in words) > 1 for own in words if len(own) > 1)


def test_ids_are_distinct_even_where_problems_may_repeat():
    drawn = take(3000, 0)
    assert (len({each["id"] for each in drawn}), len({each["set"] for each in drawn})) == (3000, 1000)
    assert take(3, 2, seed=1) != take(3, 2, seed=2)


@pytest.mark.slow
def test_a_seed_gives_the_same_problems_in_any_process_and_no_jax_is_loaded():
    code = """
import itertools, json, sys, tensornli
drawn = list(itertools.islice(tensornli.problems(5, 2, seed=7), 90))
assert tensornli.reward(drawn[0], "Final answer: " + drawn[0]["label"]) == 1 and "jax" not in sys.modules
print(json.dumps(drawn))
"""
    environment = os.environ | {"PYTHONHASHSEED": "123"}
    output = subprocess.run(
        [sys.executable, "-c", code], env=environment, check=True, capture_output=True
    ).stdout
    assert json.loads(output) == take(90, 5, 2, seed=7)
    assert hashlib.sha256(output.strip()).hexdigest()[:16] == "d110b3bd5952315b"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": -1}, "steps must be a whole number"),
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"steps": 10**12}, "45 steps fit"),
        ({"steps": 32, "distractors": 45}, "151 premises"),
        ({"distractors": True}, "distractors must be"),
        ({"logic": "sylogisms"}, "syllogisms"),
        ({"seed": None}, "seed must be"),
        ({"vocabulary": "implausible"}, "ordinary or nonsense"),
    ],
)
def test_a_bad_argument_is_refused_before_the_first_problem(options, message):
    with pytest.raises(tensornli.InputError, match=message):
        tensornli.problems(**options)


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines(), delimiter="\t"))


@pytest.mark.slow
def test_generate_keeps_the_longer_proofs_for_the_test(cli, tmp_path):
    flags = ["--task=ladder", "--steps=4", "--distractors=1", "--hold_out=steps:3", "--size=72"]
    assert cli("generate", *flags, f"--out={tmp_path}").status == 0
    train, test = rows_of(tmp_path / "train.tsv"), rows_of(tmp_path / "test.tsv")
    assert Counter(row["steps"] for row in train) == dict.fromkeys("012", 24)
    assert Counter(row["steps"] for row in test) == dict.fromkeys("34", 9)
    assert {row["logic"] for row in train} == set(LOGICS)
    audited = cli("audit", tmp_path / "train.tsv", tmp_path / "test.tsv", "--json").json
    assert (audited["exact"], audited["test"]["exact"], audited["leaks"]["pairs"]) == (72, 18, 0)


def test_without_a_rule_both_sets_have_every_length_and_share_no_problem():
    data = tensornli.generate("ladder", steps=[0, 2], logic="rules", size=120)
    assert {side: set(each.columns["steps"]) for side, each in data.items()} == {x: {"0", "2"} for x in data}
    assert len({*data["train"], *data["test"]}) == 150


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--task=ladder", "--hold_out=steps:6"], "leaves no test pairs"),
        (["--task=ladder", "--hold_out=steps:0"], "leaves no train pairs"),
        (["--task=ladder", "--hold_out=depth:3"], "write steps:N"),
        (["--task=ladder", "--steps=two"], "steps must be a whole number"),
        (["--steps=2"], "--steps does not apply to quantifiers"),
    ],
)
def test_generate_names_a_mistake(flags, message, refused, tmp_path):
    assert message in refused("generate", *flags, f"--out={tmp_path}")
    assert not list(tmp_path.iterdir())
