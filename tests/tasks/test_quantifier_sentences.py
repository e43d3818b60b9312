from collections import Counter

import pytest

from tensornli import InputError, generate, parse_tree, read_pairs, to_compquant
from tensornli.logic.syntax import read_sentence
from tensornli.probes.probe import tree_probe
from tensornli.tasks.languages import QUANTIFIERS, labelling, published_pairs


@pytest.mark.slow
def test_the_generator_gives_every_published_label(public_data):
    ours = {(e.premise, e.hypothesis): e.label for e in published_pairs()}
    published = read_pairs(*sorted((public_data / "quantifiers").glob("*.txt")))
    assert len(published) == 203_707
    assert [ours.get((e.premise, e.hypothesis)) for e in published] == [e.label for e in published]


def test_the_calculus_keeps_its_known_faults():
    rows = set(published_pairs().rows())
    assert len(rows) == 60_384
    assert ">\t( ( all warthogs ) walk )\t( ( all warthogs ) ( not swim ) )" in rows
    assert "v\t( ( some warthogs ) walk )\t( ( two warthogs ) ( not walk ) )" in rows


@pytest.mark.slow
def test_a_fold_is_split_by_sentence_and_seeded():
    train, test = generate(seed=1).values()
    assert (len(train.sentences), len(test.sentences)) == (537, 263)
    assert not set(train.sentences) & set(test.sentences)
    assert train.digest() == generate(seed=1)["train"].digest() != generate(seed=2)["train"].digest()


def test_compquant_trades_five_words_for_one(small):
    rewritten = to_compquant(small.train)
    assert set(small.train.words) ^ set(rewritten.words) == {
        "not_all",
        "not_most",
        "no",
        "lt_two",
        "lt_three",
        "lt",
    }
    assert parse_tree("( ( ( not some ) turtles ) growl )") in to_compquant(published_pairs()).sentences
    assert labelling(rewritten) == labelling(small.train) == "published"


def test_de_morgan_and_its_control():
    probe = tree_probe("de_morgan", QUANTIFIERS)
    assert Counter(e.label for e in probe.examples()) == {"=": 160}
    assert Counter(e.label for e in probe.examples("control")) == {"#": 2544}
    assert len(set(probe.examples().rows() + probe.examples("control").rows())) == 160 + 2544
    assert Counter(x.pattern for x in probe.of_kind("law")) == dict.fromkeys(["6.3", "6.4", "6.5", "6.6"], 40)
    assert "=\t( ( all pets ) ( not growl ) )\t( ( no pets ) growl )" in probe.examples().rows()
    assert not set(probe.examples().pair_hashes()) & set(published_pairs().pair_hashes())
    assert labelling(probe.examples()) == "sound"


@pytest.mark.slow
def test_every_sentence_can_be_typed_plainly_in_either_spelling():
    original, compquant = published_pairs(), to_compquant(published_pairs())
    assert set(original.sentences) == set(QUANTIFIERS.sentences.values())
    for first, second in zip(original.sentences, compquant.sentences, strict=True):
        for typed in (" ".join(first.words), " ".join(second.words)):
            assert read_sentence(typed, original.words) == first
            assert read_sentence(typed, compquant.words) == second


def test_a_plain_sentence_of_another_shape_is_refused():
    with pytest.raises(InputError, match=r"cannot bracket.*'quickly'"):
        read_sentence("all pets walk quickly", published_pairs().words)
