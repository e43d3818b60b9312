"""From the bytes of a file to its lines. The standard library compresses and encodes the samples."""

import bz2
import codecs
import gzip
import lzma
import os
from pathlib import Path

import pytest

from tensornli import InputError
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


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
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


def test_a_mark_does_not_excuse_a_stray_byte(read):
    with pytest.raises(InputError, match="text:2: not UTF-8 text"):
        read(codecs.BOM_UTF8 + b"a\n\xe9\n")
