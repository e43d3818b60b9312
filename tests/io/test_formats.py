"""Every layout, on invented rows. Their labels are model-labelled."""

import csv
import gzip
import io
import json
import warnings

import pytest

from tensornli import DataWarning, InputError, Tree, read_pairs, write_pairs
from tensornli.io.sentences import gaps_of, tokenise

pytestmark = pytest.mark.filterwarnings("ignore::tensornli.DataWarning")

ROWS = [
    ('"Wait, an owl said.', "An owl spoke.", "entailment"),
    ("None", 'The pipe is 2" wide; (about).', "neutral"),
    ('"Never."', "null", "contradiction"),
]
WANTED = [
    ("entailment", '" Wait , an owl said .', "An owl spoke ."),
    ("neutral", "None", 'The pipe is 2 " wide ; -LRB- about -RRB- .'),
    ("contradiction", '" Never . "', "null"),
]


@pytest.fixture
def read(tmp_path):
    def call(content, **options):
        (tmp_path / "data").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_pairs(tmp_path / "data", **options)

    return call


def said(data):
    return [(example.label, *(" ".join(tree.words) for tree in example.sentences)) for example in data]


def tsv(*rows):
    return "".join("\t".join(row) + "\n" for row in rows)


def as_csv(*rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **dialect).writerows(rows)
    return stream.getvalue()


HEADER = ("Premise", "Hypothesis", "Label")
RECORDS = [dict(zip(("premise", "hypothesis", "label"), row, strict=True)) for row in ROWS]
LAYOUTS = {
    "tsv": tsv(HEADER, *ROWS),
    "csv": as_csv(HEADER, *ROWS),
    "semicolons": as_csv(HEADER, *ROWS, delimiter=";"),
    "a spreadsheet's tsv": as_csv(HEADER, *ROWS, delimiter="\t"),
    "r": as_csv(HEADER, *((str(n), *row) for n, row in enumerate(ROWS, 1)), quoting=csv.QUOTE_ALL),
    "line break in a field": as_csv(HEADER, *ROWS).replace("Wait, an", "Wait,\nan"),
    "title": "Sentences\n\n" + as_csv(("Exported today", "", ""), HEADER, *ROWS),
    "joined": tsv(HEADER, ROWS[0], HEADER, *ROWS[1:]),
    "no header": tsv(*((row[2], *row[:2]) for row in ROWS)),
    "no header, under a title": "My pairs\n" + tsv(*((row[2], *row[:2]) for row in ROWS)),
    "label last": tsv(*ROWS),
    "label last, with commas": as_csv(*ROWS),
    "id first and label last": tsv(*((f"p{n}", *row) for n, row in enumerate(ROWS))),
    "pandas without names": as_csv(("", "0", "1", "2"), *((n, *row) for n, row in enumerate(ROWS))),
    "anli": "".join(json.dumps({"context": p, "hypothesis": h, "label": x[0]}) + "\n" for p, h, x in ROWS),
    "empty parses": tsv(
        ("sentence1_parse", "sentence2_parse", "sentence1", "sentence2", "gold_label"),
        ("(NN owl)", "(NN owl)", *ROWS[0]),
        *(("", "", *row) for row in ROWS[1:]),
    ),
    "semeval": tsv(
        ("pair_ID", "sentence_A", "sentence_B", "relatedness_score", "entailment_judgment"),
        *(("1", *row[:2], "4.5", row[2].upper()) for row in ROWS),
    ),
    "numbered, with a trailing tab": tsv(
        ("id", *HEADER, ""), *((str(n), *r, "") for n, r in enumerate(ROWS, 1))
    ),
    "line break in a spreadsheet's tsv": as_csv(HEADER, *ROWS, delimiter="\t").replace(
        "Wait, an", "Wait,\nan"
    ),
    "glue": tsv(
        ("index", "sentence1", "sentence2", "label1", "label2", "gold_label"),
        *(("0", *row[:2], *["neutral"] * (n % 3), row[2]) for n, row in enumerate(ROWS, 1)),
    ),
    "snli": tsv(
        ("gold_label", "sentence1", "sentence2", "label1", "label2"),
        *((r[2], *r[:2], "neutral") for r in ROWS),
    ),
    "mrpc": tsv(
        ("Quality", "#1 ID", "#2 ID", "#1 String", "#2 String"), *((r[2], "7", "8", *r[:2]) for r in ROWS)
    ),
    "json lines": "".join(json.dumps(each) + "\n" for each in RECORDS),
    "json list": json.dumps(RECORDS, indent=1),
    "rows in an object": json.dumps({"name": "mine", "rows": RECORDS}),
}
SAVED = {
    "as is": str.encode,
    "bom and crlf": lambda text: text.replace("\r", "").replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16 in gzip": lambda text: gzip.compress(text.encode("utf-16")),
    "blank rows": lambda text: ("\n" + text + " \n\n").encode(),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_saved_in_any_way_gives_the_same_examples(read, layout):
    for save in SAVED.values():
        assert said(read(save(LAYOUTS[layout]))) == WANTED


def test_parses_are_preferred_and_rows_without_consensus_are_counted(read):
    row = {
        "sentence1": "x",
        "sentence2": "y",
        "sentence1_parse": "(NP (DT A) (NN b))",
        "sentence2_parse": "(NN c)",
    }
    row |= {"sentence1_binary_parse": "( ( A b ) . )", "sentence2_binary_parse": "c"}
    text = "".join(json.dumps(row | {"gold_label": label}) + "\n" for label in ("neutral", "-"))
    with pytest.warns(DataWarning, match="skipped 1 of 2 rows: no gold label"):
        assert read(text).rows() == ["neutral\t( ( A b ) . )\tc"]
    (example,) = read(text, text_columns="sentence1_parse,sentence2_parse")
    assert example.premise == Tree(("A", "b", None), ("DT", "NN", "NP"))


def test_integer_labels_stay_numbers_unless_they_are_named(read):
    text = as_csv(HEADER, ("a b", "c", "2.0"), ("a b", "d", "-1"), ("a b", "e", "0e+00"), ("", "f", "1"))
    data = read(text)
    assert [example.label for example in data] == ["2", "0"]
    assert sorted(data.skipped.values()) == [1, 1] and "an empty sentence" in data.skipped
    assert [example.label for example in read(text, label_names="no,maybe,yes")] == ["yes", "no"]
    assert read("text,label\na b,-1\nc d,1\n").labels == ("-1", "1")


def test_a_stray_label_is_pointed_out(read):
    with pytest.warns(DataWarning, match="'nuetral' stands only in line 5"):
        read(tsv(HEADER, *ROWS, ("a", "b", "nuetral")))


def test_excel_quotes_the_fields_with_a_comma(read):
    assert said(read('text\tlabel\n"Yes, sir"\ta\nNo sir\tb\n'))[0] == ("a", "Yes , sir")
    assert said(read('text\tlabel\n"Yes, sir"\ta\nNo, sir\tb\n'))[0] == ("a", '" Yes , sir "')


def test_a_doubtful_choice_of_label_is_said_and_two_classes_get_no_three_names(read):
    with pytest.warns(DataWarning, match="took 'category' for the label, not 'target'"):
        assert read("category,text,text_pair,target\nbooks,a b,c,1\n").arity == 2
    assert read(tsv(HEADER, *(("a b", "c", str(n % 2)) for n in range(40)))).labels == ("0", "1")


def test_a_split_column_selects_rows(read):
    rows = [("a b", "c", "neutral", "TRAIN"), ("a b", "d", "entailment", "TRIAL")]
    text = tsv(("sentence_A", "sentence_B", "entailment_label", "SemEval_set"), *rows)
    assert len(read(text)) == 2
    data = read(text, split="trial")
    assert (said(data), data.skipped) == ([("entailment", "a b", "d")], {"not in the trial split": 1})


def test_sentiment_trees_keep_their_labels_out_of_the_tree(read, tmp_path):
    text = "(4 (2 (2 1\xa01\\/4) (1 3)) (3 wow))\n(2 so)\n(0 (2 a) (2 b) (1 c))\n"
    first, second, third = data = read(text)
    assert (first.premise, first.nodes) == (Tree(("1\xa01\\/4", "3", None, "wow", None)), tuple("21234"))
    assert (second.label, third.nodes, data.arity, data.labels) == ("2", tuple("221-0"), 1, tuple("01234"))
    write_pairs(data, tmp_path / "copy")
    assert read_pairs(tmp_path / "copy").digest() == data.digest()
    binary = read(text, label_names="bad,bad,-,good,good")
    assert [e.label for e in binary] == ["good", "bad"] and binary.examples[0].nodes[:2] == ("-", "bad")


def test_trec_is_published_in_latin_1(read):
    content = "LOC:city Where is Málaga ?\nNUM:date When 's noon ?\n".encode("latin-1")
    assert said(read(content)) == [("loc", "Where is Málaga ?"), ("num", "When 's noon ?")]
    assert read(content, format="trec_fine").labels == ("loc:city", "num:date")


def test_only_trec_is_latin_1_and_only_without_an_encoding(read):
    content = b"LOC:city Where ?\nLOC:city Where is M\xe1laga ?\n"
    with pytest.raises(InputError, match=":2: not UTF-8"):
        read(content, encoding="utf-8")
    with pytest.raises(InputError, match=":2: not UTF-8"):
        read(content.replace(b"LOC:city ", b"city\t"))


def test_trec_in_utf_8_is_never_taken_for_latin_1(read):
    text = "LOC:city Where ?\nLOC:city voilà\n"
    with pytest.raises(InputError, match=r":2: looks like UTF-8.*; name its --encoding"):
        read(text)
    assert (
        said(read(text, encoding="utf-8"))[1] == said(read(text.encode("utf-8-sig")))[1] == ("loc", "voilà")
    )


def test_json_records_keep_their_lines(read):
    first, second = '{"text": "a b",\n "label": "x"}', '{"text": "c d", "label": "y"}'
    for content in (f"\n{first}\n\n{second}", f"[\n{first},\n\n{second}]", f"[\n{first},\n\n{second},\n]\n"):
        assert [(example.label, example.line) for example in read(content)] == [("x", 2), ("y", 5)]
    with pytest.raises(InputError, match=":3: not valid JSON"):
        read(f"[{first},\n{second}")


def test_a_missing_annotator_is_a_missing_label(read):
    header = ("sentence1", "sentence2", "label1", "label2", "label3")
    data = read(tsv(header, ("a", "b", "x", "y"), ("a", "c", "x")), label_column="label2")
    assert (said(data), sum(data.skipped.values())) == ([("y", "a", "b")], 1)


def test_documents_are_labelled_by_their_file(tmp_path):
    (tmp_path / "News.txt.gz").write_bytes(gzip.compress(b"( a b )\n"))
    assert said(read_pairs(tmp_path / "News.txt.gz", format="documents")) == [("news", "-LRB- a b -RRB-")]


def test_columns_by_name_or_number(read):
    assert said(read("u;v;w\nyes;a b;c\n", label_column="u", text_columns="w,v")) == [("yes", "c", "a b")]
    assert said(read("g4\t1\t\tIt ran.\n", label_column=2, text_columns=4)) == [("1", "It ran .")]
    assert said(read("sentence,label\ncafé x,1\n".encode("cp1252"), encoding="cp1252")) == [("1", "café x")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (tsv(HEADER, ROWS[0], ROWS[1][:2]), r":3: expected 3 tab-separated columns, as the header in line 1"),
        ("premise,hypothesis,label\nFigs, pears,b,neutral\n", r":2: expected 3 .* quote a field"),
        ('premise,hypothesis,label\n"open,b,neutral\nc,d,neutral\n', r":2: a quote is not closed"),
        ("premise,upshot,label\na,b,c\n", r":1: cannot tell which of .* holds the sentences"),
        ("premise,hypothesis,verdict\na,b,c\n", r":1: cannot tell which of .* holds the label"),
        ("premise,hypothesis,label,Label\na,b,c,d\n", r":1: has more than one column 'label'"),
        ("kind\tleft\tright\nyes\ta b c\td e f\n", r":1: cannot tell which of 'kind', 'left', 'right' holds"),
        (
            "1\t702\t703\tHe left early.\tHe left.\n",
            r":1: cannot tell which of 1 \('1'\), 2 .* --label_column",
        ),
        ("sentence1\tsentence2\tlabel\na\tb\t3.8\n", r":2: the label '3.8' is a score"),
        ("".join(f"{n}\ta b\tc d\n" for n in range(30)), r"30 different labels in 30 rows"),
        (
            tsv(("sentence1", "sentence2", "label1", "label2", "gold_label"), ("a", "b", "x", "y", "")),
            ":2: gold",
        ),
        (tsv(HEADER, *ROWS, ("( ( a b ) c )", "d", "neutral")), r":5: premise: is a tree among plain"),
        (LAYOUTS["json lines"] + '{"premise": "a"', r":4: not valid JSON"),
        (LAYOUTS["json lines"] + '{"premise": "a"}', r":4: has no 'hypothesis'"),
        (LAYOUTS["json lines"] + "[1]", r":4: expected a JSON object"),
        ('{"text": ["a"], "label": 1}', r":1: text: holds"),
        ('{"text": "\\ud800", "label": 1}', r":1: text: holds half"),
        ('{"a": ' + "[" * 100_000, r":1: not valid JSON: it is nested too deeply"),
        ("(3 (2 a) (2 b))\n(3 (2 a) (2 b)\n", r":2: sentence: unbalanced"),
        ("(3 (2 a) (2 b))\n(3 (2 a) b)\n", r":2: each word and phrase needs a label"),
        ("NUM:date When ?\nHUM:ind Who ?\nWhy ?\n", r":3: expected a TREC line"),
        (gzip.compress(b"a" * 5_000_000, mtime=0), r":1: the line is longer than 1,000,000"),
        ("text,label\n" + "a " * 100_001 + ",x\n", r":2: sentence: .* more than 100,000 words"),
        ("text,label\na b,#DIV/0!\n", r":2: '#DIV/0!' cannot be a label"),
        ("1\tpos\tA fine film\n2\tpos\tA good one\n", r":1: cannot tell which of .* holds the label"),
        ("A fine film\n", r":1: is in no known layout"),
        ("__label__pos fine\n__label__pos __label__new fine\n", r":2: expected one __label__"),
        ("A man runs.\tHe moves.\tyes\nA man runs.\tHe sits.\t\n", r":2: the last column must be the label"),
        ('{"text": ["a"], "label": [1, 2]}', r"not columns of one length"),
        (b"PAR1\x15\x04", r"damaged Parquet file"),
        (b"PK\x03\x04....", r"is a zip archive"),
    ],
    ids=lambda value: repr(value[:30]),
)
def test_what_is_ambiguous_or_broken_names_its_line_and_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("rule", "tree"),
    [
        ("left", "( ( ( ( a b ) c ) d ) e )"),
        ("right", "( a ( b ( c ( d e ) ) ) )"),
        ("balanced", "( ( ( a b ) c ) ( d e ) )"),
    ],
)
def test_tree_rules(read, rule, tree):
    data = read("x\ta b c d e\n", trees=rule)
    assert (data.rows(), data.trees) == ([f"x\t{tree}"], rule)


def test_a_random_tree_depends_on_its_sentence_alone(read):
    rows = [f"x\t{n} b c d e f\n" for n in range(12)]
    forward, backward = (read("".join(each), trees="random").rows() for each in (rows, rows[::-1]))
    assert forward == backward[::-1] and len({row.replace(str(n), "") for n, row in enumerate(forward)}) > 5


def test_dependencies_become_constituents():
    words = ["the", "old", "dog", "chased", "a", "cat", "today"]
    tree = Tree.over(words, gaps_of([2, 2, 3, 3, 5, 3, 3]))
    assert str(tree) == "( ( the ( old dog ) ) ( ( chased ( a cat ) ) today ) )"
    assert Tree.over("abcde", gaps_of([2, 3, 2, 2, 4])).words == tuple("abcde")  # Crossing arcs, two roots.


@pytest.mark.slow
def test_spacy_parses(read):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy and its English model")
    assert read("x\tThe old dog chased a cat\n", trees="spacy").rows() == [
        "x\t( ( The ( old dog ) ) ( chased ( a cat ) ) )"
    ]


def test_tokenising_twice_changes_nothing():
    words = tokenise("O'Neil can't pay $1,200.50 (U.S.) -- ``really''... हिन्दी")
    assert " ".join(words) == "O'Neil ca n't pay $ 1,200.50 -LRB- U.S. -RRB- -- `` really '' ... हिन्दी"
    assert tokenise(" ".join(words)) == words


@pytest.mark.parametrize(
    ("name", "labels", "skipped"),
    [
        ("no_consensus.jsonl", "entailment contradiction", 1),
        ("integer_labels.jsonl", "0 1 2 2", 1),
        ("bare_quotes.tsv", "entailment neutral contradiction", 0),
        ("quoted.csv", "entailment contradiction neutral", 0),
        ("ragged.tsv", "entailment contradiction", 0),
        ("sick_semeval.txt", "entailment contradiction neutral", 0),
        ("sick_full.txt", "entailment contradiction", 0),
        ("penn_trees.tsv", "entailment", 0),
        ("hash_label.tsv", "# < =", 0),
        ("digits_pair.tsv", "<", 0),
        ("sentiment_space.txt", "3 1", 0),
        ("deep.tsv", "=", 0),
    ],
)
def test_the_files_that_break_other_tools(public_data, name, labels, skipped):
    if not (path := public_data.parent / "cases" / name).exists():
        pytest.skip("needs the folder of hard cases beside the public data")
    with warnings.catch_warnings(action="ignore"):
        data = read_pairs(path)
    assert (" ".join(example.label for example in data), sum(data.skipped.values())) == (labels, skipped)


def test_true_or_false_questions_are_read_by_the_text_of_their_options(write):
    def problem(answer, question="Is the following statement true or false? Eve is red."):
        options = ["A) False", "B) True", "C) Unknown"]
        return {
            "id": 1,
            "context": "Eve is a wug.",
            "question": question,
            "options": options,
            "answer": answer,
        }

    data = read_pairs(write(json.dumps([problem(x) for x in "ABC"], indent=1), "dev.json"))
    assert [each.label for each in data] == ["contradiction", "entailment", "neutral"]
    assert " ".join(data.examples[0].hypothesis.words) == "Eve is red ."
    for wrong, cause in ((problem("D"), "names no option"), (problem("A", "Who is red?"), "does not ask")):
        with pytest.raises(InputError, match=rf"dev\.jsonl:2: .*{cause}"):
            read_pairs(write("\n".join(map(json.dumps, [problem("A"), wrong])), "dev.jsonl"))
