"""Word vectors as spreadsheets, pandas and R save them."""

import csv
import io
import warnings
from itertools import product

import pytest

from tensornli import DataWarning, InputError, read_vectors
from tensornli.io.word_vectors import holds_vectors

VECTORS = {
    ",": [0.5, -1.0, 2.0],
    '"': [10.0, 0.25, -0.125],
    "1,000": [2.0, 3.0, 1.5],
    "naïve": [0.0, 0.125, 2.0**-20],
    ";": [1.0, 2.0, 3.0],
    "42": [-7.5, 0.0, 0.0],
    "owl": [1.125, 4.0, 0.75],
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "vectors"


def read(path, text):
    """The vectors of a text, and the warnings about it."""
    path.write_text(text, "utf-8", newline="")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DataWarning)
        found = read_vectors(path)
    return dict(zip(found.words, found.table.tolist(), strict=True)), [str(each.message) for each in caught]


ABOVE = {
    "nothing": [],
    "title": [["Vectors of birds"], [], ["", "", "", ""], ["Saved in 2024"]],
    "pandas": [["", 0, 1, 2]],
    "named": [["Word", 1, 2, 3]],
    "R": [["V1", "V2", "V3"]],
    "word2vec": [[7, 3]],
}


@pytest.mark.parametrize("above", ABOVE)
@pytest.mark.parametrize("separator", ",;\t|")
def test_every_way_to_save_a_table_gives_the_same_vectors(path, separator, above):
    for mark, quoting, padding in product(".,", (csv.QUOTE_MINIMAL, csv.QUOTE_ALL), ([], ["", ""])):
        rows = [[word, *(str(x).replace(".", mark) for x in vector)] for word, vector in VECTORS.items()]
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, quoting=quoting)
        writer.writerows([*row, *padding] for row in [*ABOVE[above], *rows[:3], [""] * 4, *rows[3:], []])
        vectors, notes = read(path, "\ufeff" + text.getvalue())
        assert vectors == VECTORS, text.getvalue()
        assert len(notes) == {"nothing": 0, "word2vec": 0, "title": 2}.get(above, 1)
        assert holds_vectors(path)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": "\t"}], ids=str)
def test_what_pandas_writes(path, options, dimensions):
    pandas = pytest.importorskip("pandas")
    wanted = {word: vector[:dimensions] for word, vector in VECTORS.items()}
    frame = pandas.DataFrame.from_dict(wanted, orient="index")
    unnamed = frame.reset_index().set_axis(range(dimensions + 1), axis=1)
    for each in (frame, frame.rename_axis("word"), frame.reset_index(), unnamed):
        vectors, (note,) = read(path, each.to_csv(**options))
        assert vectors == wanted and ":1: passed over" in note and holds_vectors(path)


@pytest.mark.parametrize(
    "text",
    [
        '"V1" "V2"\n"owl" 0.5 -1\n"sea cow" 2 0.25\n',
        '"word" "V1" "V2"\n"1" "owl" 0.5 -1\n"2" "sea cow" 2 0.25\n',
        " 0 1\nowl 0.5 -1\nsea cow 2 0.25\n",
        "owl 0,5 -1\nsea cow 2 0,25\n",
        "owl, 0.5, -1\nsea cow, 2, 0.25\n",
        "sep=;\nowl;0,5;-1\nsea cow;2;0,25\n",
        ",owl,0.5,-1\n,sea cow,2,0.25\n",
        "owl\t0.5 -1\nsea cow\t2 0.25\n",
    ],
)
def test_other_layouts(path, text):
    assert read(path, text)[0] == {"owl": [0.5, -1], "sea cow": [2, 0.25]}
    assert holds_vectors(path)


@pytest.mark.parametrize("separator", " \t")
def test_punctuation_in_plain_text_is_words(path, separator):
    wanted = VECTORS | {word: [1.0, 2.0, 3.0] for word in ('"so"', '"so', '""', "1,2,3,4,5,6", "|", "word")}
    lines = [separator.join([word, *map(str, vector)]) + "\n" for word, vector in wanted.items()]
    for first in range(len(lines)):
        assert read(path, "".join(lines[first:] + lines[:first])) == (wanted, [])
        assert holds_vectors(path)


def test_a_first_vector_that_counts_is_kept(path):
    wanted = {"owl": [1, 2, 3], "bat": [4, 5, 6]}
    assert read(path, "owl 1 2 3\nbat 4 5 6\n") == (wanted, [])
    vectors, (note,) = read(path, "owl,1,2,3\nbat,4,5,6\n")
    assert vectors == wanted and "if it is a header" in note


def test_a_repeated_header_and_a_missing_word_are_reported(path):
    vectors, notes = read(path, "word,0,1\nowl,0.5,1\nword,0,1\n,2.5,1\nbat,2,2\n")
    assert vectors == {"owl": [0.5, 1], "bat": [2, 2]}
    assert ":3: passed over 'word,0,1'" in notes[1] and ":4: passed over a vector that has no" in notes[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("owl;1,250;3\nbat;12,000;7\n", ":1: the comma in 1,250 may mark decimals or thousands"),
        ("owl;0,5;1\nbat;2,5;1\nelk;1.250;1\n", ":3: expected a number with a decimal comma.*'1.250'"),
        ("elk;0,5;1,5\nowl;0.5;1\nbat;2.5;1\n", ":1: expected a number with a decimal point"),
        ("owl,0.5,1,2\nbat,2,1,2\nelk,,1,2\n", ":3: expected a number with a decimal point.*''"),
        ("elk,0.5,\nowl,0.5,1\nbat,2,1\n", ":1: expected 2 numbers, found 1"),
        ("owl,0.5,1\nbat,2,1\n1,000,2,1\n", ":3: expected 2 numbers, found 3; quote a word"),
        ("owl\t0.5,1,2\nbat\t2,1,2\n", ":1: expected a word and its numbers"),
        ("kettle,pot,9\nkettle,lamp,6\n", ":1: expected a word and its numbers"),
        ("3;2;\nowl;0,5;1\nbat;2;1\n", ":1: announces 3 vectors, but holds 2"),
    ],
)
def test_what_is_damaged_or_ambiguous_is_named(path, text, message):
    with pytest.raises(InputError, match=message):
        read(path, text)


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize(
    "text",
    [
        "kettle,pot,9\nkettle,lamp,6.5\n",
        "word1,word2,1,2,3,mean\nkettle,pot,7,10,10,9.0\nkettle,lamp,8,5,5,6.0\n",
        ",word1,word2,mean,sd\n0,kettle,pot,9.0,1.5\n1,kettle,lamp,6.0,0.5\n",
        "id,text,label,score\n1,a fine film,1,0.9\n2,not good,0,0.2\n",
        "neutral,a dog runs,a cat sits,3.5,17\nentailment,a dog runs,it moves,4.5,18\n",
        "good,1\nbad,0\n",
    ],
)
def test_ratings_and_examples_are_not_taken_for_vectors(path, text, separator):
    path.write_text(text.replace(",", separator))
    assert not holds_vectors(path)
