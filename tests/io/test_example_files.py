import gzip

import pytest

from tensornli import DataWarning, InputError, read_pairs, write_pairs
from tensornli.io.example_files import as_dataset

CLEAN = "#\t( ( all pets ) walk )\t( ( 3 cafés ) growl )\n<\t( a b )\t( a c )\n=\twalk\twalk\n"


def read(tmp_path, content):
    path = tmp_path / "pairs.tsv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_pairs(path)


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\t\t\n"),
    "padded": CLEAN.replace("\t", " \t "),
    "trailing tabs": CLEAN.replace("\n", "\t\t\n"),
    "more columns": "%label\tA\tB\tscore\tid\n" + CLEAN.replace("\n", "\t2.7\t1\n"),
    "header": "Gold label\tPremise\tHypothesis\n" + CLEAN,
    "quoted": "".join('"' + row.replace("\t", '"\t"') + '"\n' for row in CLEAN.splitlines()),
    "commas": CLEAN.replace("\t", ","),
    "semicolons": CLEAN.replace("\t", ";"),
    "no-break spaces": CLEAN.replace(" ", "\xa0"),
    "wide brackets": CLEAN.replace("(", "（").replace(")", "）"),
    "decomposed": CLEAN.replace("é", "e\u0301"),
}


@pytest.mark.parametrize("form", SAVED)
def test_other_ways_of_saving_give_the_same_examples(tmp_path, form):
    assert read(tmp_path, SAVED[form]).rows() == CLEAN.splitlines()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "<\t( a b\t( a b )\n", r"pairs.tsv:4: premise: unbalanced"),
        (CLEAN + "<\t( a b )\t( a b ) )\n", r":4: hypothesis: unbalanced"),
        (CLEAN + "<\t( a b )\n", r":4: expected 3 .* found 2"),
        ("<\ta\tb\tc\n" + CLEAN, r":1: expected 3 .* found 4"),
        (CLEAN + "<\ta\t\n", r":4: hypothesis: it is empty"),
        (CLEAN + "<<\ta\tb\n", r":4: unknown label '<<'"),
        (CLEAN + "\ta\tb\n", r":4: the first column must be the label"),
        ("( a b )\t<\t( a c )\n", r":1: cannot tell which of .* holds the label"),
        (CLEAN + "My pairs\n", r":4: expected 3 tab-separated columns, as other rows have, and found 1"),
        (b"\n" + CLEAN.encode("latin-1"), r":2: not UTF-8"),
        (b"<\ta\tb\n\0", r":2: holds a NUL"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], r"damaged compressed file"),
        ("% nothing\n", r"holds no labelled pairs"),
    ],
)
def test_bad_files_name_the_line_and_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_rows_without_a_label_are_counted(tmp_path):
    with pytest.warns(DataWarning, match="skipped 1 of 3"):
        facts = read(tmp_path, "ENTAILMENT\ta\t( A b )\n-\ta\tc\nＮeutral.\ta\ta\n").describe()
    assert (facts["labels"], facts["skipped"], facts["vocabulary"]) == ({"entailment": 1, "neutral": 1}, 1, 3)


@pytest.mark.skipif(hasattr(as_dataset, "__wrapped__"), reason="checking shapes adds frames to the stack")
def test_a_warning_points_at_the_caller(tmp_path):
    with pytest.warns(DataWarning) as caught:
        read(tmp_path, "x\ta\tb\n-\ta\tc\n")
    assert [each.filename for each in caught] == [__file__]


def test_writing_gives_back_the_file(tmp_path):
    write_pairs(read(tmp_path, CLEAN), tmp_path / "new" / "copy.tsv")
    assert (tmp_path / "new" / "copy.tsv").read_text("utf-8") == CLEAN
    for _ in range(2):  # The same data needs no `overwrite`.
        write_pairs(read(tmp_path, CLEAN), tmp_path / "copy.tsv.gz")
    assert gzip.decompress((tmp_path / "copy.tsv.gz").read_bytes()).decode() == CLEAN


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("quantifiers/f1_train.txt", 27_762),
        ("sick/SICK_trial_parsed.txt", 500),
        ("sick/SICK_test_annotated_rearranged_parsed.txt", 4927),
        ("sick/SICK_train_parsed.txt", 4500),
        ("sst/dev.txt", 1101),
        ("trec/train.txt", 5452),
        ("mrpc/msr_paraphrase_test.txt", 1725),
        ("join/train_1.tsv", 3200),
        ("propositional/test12", 853),
    ],
)
def test_published_files_read_whole(public_data, name, rows):
    assert len(read_pairs(public_data / name)) == rows
