"""From the bytes of a file to its lines. The standard library compresses and encodes the samples."""

import bz2
import codecs
import gzip
import lzma
import os
from pathlib import Path

import pytest

from tensornli import InputError, compose, neighbours, read_lexicon, read_vectors, reductions
from tensornli.io.text import read_lines

LINES = ["Málaga\t1", "", "“two”"]
TEXT = "\n".join(LINES) + "\n"
COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress}


@pytest.fixture
def read(tmp_path):
    def call(content, encoding=None, name="text"):
        (tmp_path / name).write_bytes(content)
        return read_lines(tmp_path / name, encoding)

    return call


@pytest.mark.parametrize("name", ["text", "text.gz", "text.xz"])
@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS.values()], ids=["plain", *COMPRESSORS])
def test_the_content_shows_the_compression_whatever_the_name(read, compress, name):
    assert read(compress(TEXT.encode()), name=name) == LINES


def test_zstandard(read):
    one_raw_block = b"\x28\xb5\x2f\xfd\x20\x04\x21\x00\x00" + b"a\nb\n"  # By RFC 8878.
    assert read(one_raw_block) == ["a", "b"]


def test_gzip_may_have_several_members_and_padding(read):
    assert read(gzip.compress(b"a\n") + gzip.compress(b"b\n") + bytes(512)) == ["a", "b"]


def test_text_may_begin_with_the_letters_that_bzip2_does(read):
    assert read(b"BZh9 0.5 1\n") == ["BZh9 0.5 1"]


@pytest.mark.parametrize("kind", COMPRESSORS)
def test_a_damaged_file_is_never_read_in_part(read, kind):
    whole = COMPRESSORS[kind]("".join(f"line {n}\n" for n in range(3000)).encode())
    for damaged in (whole[:-3], whole[: len(whole) // 2], whole[:100] + bytes(8) + whole[108:]):
        with pytest.raises(InputError, match="text: damaged compressed file"):
            read(damaged)


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs /dev/fd")
def test_a_pipe_is_read_once():
    source, sink = os.pipe()
    os.write(sink, gzip.compress(TEXT.encode("utf-16")))
    os.close(sink)
    try:
        assert read_lines(f"/dev/fd/{source}") == LINES
    finally:
        os.close(source)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("asked", [None, "cp1252"])
def test_a_byte_order_mark_outranks_the_encoding_asked_for(read, encoding, asked):
    assert read(("\ufeff" + TEXT).encode(encoding), asked) == LINES


def test_without_a_mark_nothing_is_guessed(read):
    with pytest.raises(InputError, match="text:1: not UTF-8 text"):
        read(TEXT.encode("cp1252"))
    assert read(TEXT.encode("cp1252"), "cp1252") == LINES
    unmarked = "一 one\n".encode("utf-16-le")  # Its first byte is 0, as in most big-endian text.
    with pytest.raises(InputError, match="text:1: holds a NUL byte"):
        read(unmarked)
    assert read(unmarked, "utf-16-le") == ["一 one"]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("lines", [1, 50_000])
def test_an_invalid_byte_is_named_with_its_line(read, ending, lines):
    with pytest.raises(InputError, match=rf"text:{lines + 1}: not UTF-8 text \(byte 0xE9\).*--encoding"):
        read(codecs.BOM_UTF8 + ("ñ".encode() + ending) * lines + b"\xe9")


def test_characters_and_line_endings_may_straddle_blocks(read):
    assert read("€€\r\nx\r\n".encode() * 70_000) == ["€€", "x"] * 70_000


def test_encodings_have_pythons_names(read):
    wanted = {"latin-1": "\x80", "cp1252": "€", "mac_roman": "Ä", "cp437": "Ç"}
    assert {name: read(b"\x80", name)[0] for name in wanted} == wanted
    for name in ("latin-l", "hex"):
        with pytest.raises(InputError, match="unknown encoding"):
            read(b"00", name)
    with pytest.raises(InputError, match="text:1: not UTF-16 text"):
        read("ab".encode("utf-16-le"), "utf-16")  # Without a mark, the order of the bytes is unknown.


WORD_FILES = {
    "vectors": "3 2\ncafés 1 2\nnaïve 3 4\nteas 1 2.5\n",
    "lexicon": "nouns: cafés\n",
    "types": "cafés: n\nnaïve: n n^l\n",
}


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8-sig", "utf-16"])
def test_the_named_encoding_serves_every_file_without_a_mark(tmp_path, saved_as):
    for name, text in WORD_FILES.items():
        (tmp_path / name).write_text(text, saved_as)
    vectors, lexicon, types = (tmp_path / name for name in WORD_FILES)

    assert read_vectors(vectors, encoding="cp1252").words == ("cafés", "naïve", "teas")
    assert list(read_lexicon(lexicon, "cp1252").categories) == ["cafés"]
    assert reductions("naïve cafés", types, encoding="cp1252").count == 1
    assert neighbours(vectors, "cafés", encoding="cp1252")[0][0] == "teas"
    (meaning,) = compose(vectors, "naïve cafés", compose="additive", types=types, encoding="cp1252")
    assert meaning.vector.tolist() == [4, 6]
