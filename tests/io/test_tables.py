"""The table reader gives the same rows from every container. The rows are invented and model-labelled."""

import bz2
import csv
import gzip
import json
import lzma
import random

import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import tensornli
from tensornli import DataWarning, InputError, read_pairs
from tensornli.distributional.benchmarks import read_benchmark
from tensornli.io.table import TableOptions

pytestmark = pytest.mark.filterwarnings("ignore::tensornli.DataWarning")

WORDS = ("owl", "Café", "it", "None", "naïve", "рыба", "label", "score", "sings", "well-fed", "the", "on")
MARKS = (",", ";", "|", '"', "%", "#", "3.5")
PACKERS = (bytes, gzip.compress, bz2.compress, lzma.compress)


def delimited(sep):
    def write(frame, path, rng):
        decimal = rng.choice(".,") if sep != "," else "."
        quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        text = frame.to_csv(sep=sep, index=rng.random() < 0.5, decimal=decimal, quoting=quoting)
        title = rng.choice(["", "Our data\n\n", f"Our data{sep * 3}\n{sep * 3}\n"])
        text = (title + text + rng.choice(["", "\n", f"{sep * 3}\n"])).replace(
            "\n", rng.choice(["\n", "\r\n"])
        )
        path.write_bytes(rng.choice(PACKERS)(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))))
        return path

    return write


def as_json(**orient):
    def write(frame, path, rng):
        path.write_bytes(rng.choice(PACKERS)(frame.to_json(**orient).encode()))
        return path

    return write


def as_lists(frame, path, rng):
    path.write_text(json.dumps(frame.to_dict("list")))
    return path


def as_parquet(frame, path, rng):
    frame.to_parquet(path, index=rng.random() < 0.5)
    return path


CONTAINERS = {
    **{
        name: delimited(sep)
        for name, sep in {"tab": "\t", "comma": ",", "semicolon": ";", "bar": "|"}.items()
    },
    "json lines": as_json(orient="records", lines=True),
    "json list": as_json(orient="records", indent=1),
    "pandas' json": as_json(),
    "json of lists": as_lists,
    "parquet": as_parquet,
    "pandas frame": lambda frame, path, rng: frame,
    "arrow table": lambda frame, path, rng: pa.Table.from_pandas(frame),
}


def random_frame(rng, columns):
    """Shuffles the columns among some others, which must not disturb the reader."""
    count = len(next(iter(columns.values())))
    others = {"id": list(range(7, 7 + count)), "remark": rng.choices(["", "fine", "see, above"], k=count)}
    columns = list((columns | dict(rng.sample(sorted(others.items()), rng.randint(0, 2)))).items())
    rng.shuffle(columns)
    return pd.DataFrame({rng.choice([name, name.upper()]): cells for name, cells in columns})


def sentence(rng):
    return " ".join([rng.choice(WORDS), *rng.choices(WORDS + MARKS, k=rng.randint(1, 5))])


def said(data):
    return [(example.label, *(" ".join(tree.words) for tree in example.sentences)) for example in data]


@pytest.mark.parametrize("container", CONTAINERS)
def test_random_tables_give_back_their_rows(container, tmp_path):
    for seed in range(15):
        rng = random.Random(f"{container} {seed}")
        count = rng.randint(2, 8)

        def saved(columns, rng=rng):
            return CONTAINERS[container](random_frame(rng, columns), tmp_path / "table", rng)

        names = rng.choice([("premise", "hypothesis"), ("sentence1", "sentence2"), ("text",)])
        texts = {name: [sentence(rng) for _ in range(count)] for name in names}
        labels = rng.choices(["yes", "no", "not sure"], k=count)
        assert said(read_pairs(saved({"label": labels, **texts}))) == list(
            zip(labels, *texts.values(), strict=True)
        )

        words = {f"word{n}": rng.sample(WORDS, count) for n in range(1, 5)}
        scores = [round(rng.uniform(-5, 5), 2) for _ in range(count)]
        pairs = {name: words[name] for name in ("word1", "word2")}
        items = read_benchmark(
            saved({**pairs, rng.choice(["score", "mean_rating", "closeness"]): scores})
        ).items
        found = [(*each.phrases[0].words, *each.phrases[1].words, *each.ratings) for each in items]
        assert found == list(zip(*pairs.values(), scores, strict=True))

        items = read_benchmark(saved(words)).items
        assert [tuple(x.words[0] for x in each.phrases) for each in items] == list(
            zip(*words.values(), strict=True)
        )


def with_class_names(names):
    features = {"label": {"names": names, "_type": "ClassLabel"}}
    table = pa.table(
        {"premise": ["a b"] * 3, "hypothesis": ["c", "d", "e"], "label": [0, -1, 2], "x": [[1]] * 3}
    )
    return table.replace_schema_metadata({"huggingface": json.dumps({"info": {"features": features}})})


def test_parquet_names_its_labels(tmp_path):
    parquet.write_table(with_class_names(["contradiction", "neutral", "Entailment"]), tmp_path / "a")
    data = read_pairs(tmp_path / "a")
    assert (said(data), data.notes) == ([("contradiction", "a b", "c"), ("entailment", "a b", "e")], ())
    assert read_pairs(tmp_path / "a", label_names="x,y,z").labels == ("x", "z")
    assert read_pairs(tmp_path / "a", label_names="entailment=yes").labels == ("contradiction", "yes")


def test_a_hugging_face_data_set_keeps_its_order_and_its_names():
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_dict({"text": ["a b", "c d", "e f"], "label": [0, 1, 1]})
    rows = rows.cast_column("label", datasets.ClassLabel(names=["bad", "good"]))
    assert said(read_pairs(rows.select([2, 0]))) == [("good", "e f"), ("bad", "a b")]
    with pytest.raises(InputError, match="has the splits train; give one"):
        read_pairs(datasets.DatasetDict(train=rows))


def test_a_frame_does_wherever_a_data_set_is_wanted(run, small, tmp_path):
    data = small.test.select(range(20))
    frame = pd.DataFrame([row.split("\t") for row in data.rows()], columns=["label", "premise", "hypothesis"])
    assert tensornli.evaluate(run, frame)["accuracy"] == tensornli.evaluate(run, data)["accuracy"]
    assert [each["line"] for each in tensornli.predict_file(run, frame.drop(columns="label"))] == [
        *range(1, 21)
    ]
    assert tensornli.audit(frame)["false"] == tensornli.audit(data)["false"] > 0
    assert tensornli.to_compquant(frame).rows() == tensornli.to_compquant(data).rows()
    assert tensornli.hold_out(frame)[1].rows() == tensornli.hold_out(data)[1].rows()
    tensornli.write_pairs(frame, tmp_path / "copy")
    assert read_pairs(tmp_path / "copy").rows() == data.rows()
    frame.loc[3, "label"] = pd.NA
    with pytest.warns(DataWarning, match="the data frame: skipped 1 of 20 rows: no gold label"):
        read_pairs(frame)


@pytest.fixture
def benchmark(tmp_path):
    def call(text, **options):
        (tmp_path / "set").write_text(text, "utf-8")
        return read_benchmark(tmp_path / "set", TableOptions.of(**options))

    return call


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (",word1,word2,similarity\n0,owl,bat,2.5\n1,elk,ant,1\n", {}),
        ("Word1,Word2,1,2,Average Score\nowl,bat,1,4,2.5\nelk,ant,1,1,1\n", {}),
        ("owl\tbat\tN\t2.5\tNONE\nelk\tant\tN\t1\tNONE\n", {}),
        ("WORD1 WORD2 POS AVG_SCORE STD\nowl bat N 2.5 0.1\nelk ant N 1 0.2\n", {}),
        ("left,right,judged,sd\nowl,bat,2.5,0.1\nelk,ant,1,0.2\n", {}),
        ("Our own ratings of words\n\nowl bat 2,5\nelk ant 1\nelk bat n/a\n", {}),
        ("owl\tbat\t2.5\t1\nelk\tant\t1\t1\t1\n", {}),
        ("WORD1 WORD2 AVG AVG_0_10 SCORES..\nowl bat 2.5 4 1 4\nelk ant 1 2 1 1 1\n", {}),
        ('"word1" "word2" "sim"\n"1" "owl" "bat" 2.5\n"2" "elk" "ant" 1\n', {}),
        ("0,owl,bat,2.5\n1,elk,ant,1\n", {}),
        (",0,1,2\n0,owl,bat,2.5\n1,elk,ant,1\n", {}),
        ("2.5;owl;bat\n1;elk;ant\n", {}),
        ("owl\tbat\t2.5\t1\t4\nelk\tant\t1\t1\n", {}),
        ("word1,word2,ann,bo\nowl,bat,7,2.5\nelk,ant,9,1\n", {"label_column": "bo"}),
        ("N,bat,owl,2.5\nN,ant,elk,1\n", {"text_columns": [3, 2]}),
    ],
)
def test_the_words_and_the_score_are_found(benchmark, text, options):
    found = [(*x.phrases[0].words, *x.phrases[1].words, *x.ratings) for x in benchmark(text, **options).items]
    assert found == [("owl", "bat", 2.5), ("elk", "ant", 1)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("word1,word2,ann,bo\nowl,bat,7,2\n", "which of 'word1', 'word2', 'ann', 'bo' holds the score"),
        ("row_id,word1,word2,fold\n7,owl,bat,1\n", "which of 'row_id', .* holds the score"),
        ("N\tbat\towl\t2.5\nN\tant\telk\t1\n", r"which of 1 \('N'\), .* holds the words"),
    ],
)
def test_an_ambiguous_benchmark_lists_its_columns_and_names_the_flags(benchmark, text, message):
    with pytest.raises(InputError, match=f"{message}.*--label_column and --text_columns"):
        benchmark(text)


def test_a_score_under_an_unknown_heading_is_pointed_out(benchmark):
    assert benchmark("word1,word2,size\nowl,bat,3\n").notes == (
        "took 'size' for the score; see --label_column",
    )


def test_a_word_that_is_also_a_heading_is_rated(benchmark):
    assert len(benchmark("score\trating\t7\nlabel\tsimilarity\t2\n").items) == 2


def test_analogies_keep_their_sections_in_a_spreadsheet(benchmark):
    for text in (": a b\nw x y z\n: c\nx y z w\n", '": a b";;;\nw;x;y;z\n;;;\n:;c;;\nx;y;z;w\n'):
        assert [(x.group, x.phrases[3].words) for x in benchmark(text).items] == [
            ("a b", ("z",)),
            ("c", ("w",)),
        ]


def test_a_phrase_loses_its_punctuation_unless_the_space_has_the_word(benchmark):
    (item,) = benchmark('"Yes, Mr. Fox!"\tIt isn\'t.\t1\n').tokenised({"Mr."}).items
    assert [each.words for each in item.phrases] == [("Yes", "Mr.", "Fox"), ("It", "is", "n't")]
