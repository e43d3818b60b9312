"""One `encoding` reaches files of vectors, words and types, and leaves those in UTF-8 alone."""

import pytest

from tensornli import InputError, compose, neighbours, read_lexicon, read_vectors, reductions

FILES = {
    "vectors": "3 2\ncafés 1 2\nnaïve 3 4\nteas 1 2.5\n",
    "lexicon": "nouns: cafés\n",
    "types": "cafés: n\nnaïve: n n^l\n",
}


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8", "utf-16"])
def test_the_named_encoding_serves_every_file_that_needs_it(tmp_path, saved_as):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, saved_as)
    vectors, lexicon, types = (tmp_path / name for name in FILES)

    assert read_vectors(vectors, encoding="cp1252").words == ("cafés", "naïve", "teas")
    assert list(read_lexicon(lexicon, "cp1252").categories) == ["cafés"]
    assert reductions("naïve cafés", types, encoding="cp1252").count == 1
    assert neighbours(vectors, "cafés", encoding="cp1252")[0][0] == "teas"
    (meaning,) = compose(vectors, "naïve cafés", compose="additive", types=types, encoding="cp1252")
    assert meaning.vector.tolist() == [4, 6]


def test_without_an_encoding_the_message_asks_for_one(tmp_path):
    (tmp_path / "vectors").write_text(FILES["vectors"], "cp1252")
    with pytest.raises(InputError, match=r"vectors:2: not UTF-8 text.*--encoding"):
        read_vectors(tmp_path / "vectors")
