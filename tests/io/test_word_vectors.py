import gzip
import struct

import numpy as np
import pytest

from tensornli import InputError, read_vectors

VECTORS = {"owl": [0.5, -1.0], "naïve": [10.0, 0.25], "nan": [2.0, 3.0], "42": [0.0, 0.125]}
TEXT = "".join(f"{word} {x} {y}\n" for word, (x, y) in VECTORS.items())


def binary(between, vectors=VECTORS):
    entries = (
        word.encode() + b" " + struct.pack("<2f", *vector) + between for word, vector in vectors.items()
    )
    return b"%d 2\n" % len(vectors) + b"".join(entries)


@pytest.fixture
def read(tmp_path):
    def call(content, words=None):
        (tmp_path / "vectors").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_vectors(tmp_path / "vectors", words)

    return call


FORMS = {
    "glove": TEXT,
    "word2vec": "4 2\n" + TEXT.replace("\n", " \n"),
    "windows": ("4 2\n" + TEXT).replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": ("4 2\n" + TEXT).encode("utf-16"),
    "tabs and gaps": "\n" + TEXT.replace(" ", "\t").replace("\n", "\n\n"),
    "binary": binary(b"\n"),
    "packed": binary(b""),
    "gzip": gzip.compress(binary(b"")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_vectors(read, form, cli, tmp_path):
    found = read(FORMS[form])
    assert dict(zip(found.words, found.table.tolist(), strict=True)) == VECTORS
    assert read(FORMS[form], {"Owl"}).words == ("owl",)
    assert cli("inspect", tmp_path / "vectors", "--json").json["dimensions"] == 2


def test_bytes_that_look_like_separators_are_still_numbers(read):
    tricky = {"a": list(struct.unpack("<2f", b"\n \n>  \n?")), "b": [1.0, 0.0]}
    assert read(binary(b"", tricky)).table.tolist() == list(tricky.values())


def test_words_may_hold_spaces_and_the_first_of_two_counts(read):
    found = read(TEXT + "at a@b.c 1 2\nroute 66 1 2\nla\xa0paz 3 4\nowl 9 9\n")
    assert (found.words[4:], found.repeated) == (("at a@b.c", "route 66", "la\xa0paz"), 1)
    assert found.table[0].tolist() == VECTORS["owl"]


def test_coverage_counts_types_and_tokens(read):
    counts = {"Owl": 3, "-LRB-": 1, "bat": 4, "elk": 2}
    found = read(TEXT + "( 7 7\n").match(counts)
    np.testing.assert_array_equal(found.table, [[0.5, -1], [7, 7]])
    assert found.coverage(counts) == {"types": 0.5, "tokens": 0.4, "missing": ["bat", "elk"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "elk 0.5\n", ":5: expected 2 numbers, found 1"),
        (TEXT + "elk 0.5 0.5 0.5\n", ":5: expected 2 numbers, found 3"),
        (TEXT + "elk 0.5 x\n", ":5: expected 2 numbers"),
        (TEXT + "elk 0.5 nan\n", ":5: the vector of 'elk' holds a value that is not"),
        ("some words\nand more\n", ":1: expected a word and its numbers"),
        ("5 2\n" + TEXT, ":1: announces 5 vectors, but holds 4"),
        ("1 999999999\nx 1\n", ":1: vectors must have 1 to"),
        (binary(b"")[:-3], "vector 4 of 4 is cut short"),
        (binary(b"").replace(b"4 2", b"3 2", 1), "but holds more"),
        ("", "holds no vectors"),
        (("4 2\n" + TEXT).encode("cp1252"), ":3: not UTF-8 text.*--encoding"),
    ],
    ids=lambda value: repr(value[-20:]),
)
def test_damage_is_named(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)
