"""Words, labels and trees as a new run spells them, and as a stored one does. The rows are model-labelled."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from conftest import GOLDEN

import tensornli
from tensornli import DataWarning, InputError, parse_tree, read_pairs
from tensornli.distributional.corpus import words_of
from tensornli.io.example_files import as_dataset
from tensornli.io.sentences import tokenise
from tensornli.probes.drawing import Sampling, draw_probe

pytestmark = pytest.mark.filterwarnings("ignore::tensornli.DataWarning")

STORED = GOLDEN / "reading_rules"  # The folders that end in 1 were made by release df5ffa2.
SMALL = {"seeds": 1, "word_dim": 3, "compare_dim": 4, "max_epochs": 2}


def pairs(*labels):
    return "premise,hypothesis,label\n" + "".join(f"a b{n},a c,{x}\n" for n, x in enumerate(labels))


def labels_of(data):
    return [example.label for example in data]


@pytest.mark.parametrize(
    "text",
    ["นก กิน น้ำ", "ذَهَبَ الطِّفْلُ", "خانه\u200cها می\u200cروند", "שָׁלוֹם צה״ל", "ម្តាយ မြန်မာ", "col·legi well-fed x²"],
)
def test_examples_and_corpora_keep_the_same_words_whole(text):
    assert tokenise(text) == words_of(text) == text.split()


def test_a_corpus_has_the_words_of_the_examples_without_their_punctuation():
    text = "O'Neil can't pay 1,200.50, can he?\u200f"
    assert words_of(text) == ["o'neil", "ca", "n't", "pay", "1,200.50", "can", "he"]
    assert [word.lower() for word in tokenise(text) if word not in ",?"] == words_of(text)


def test_a_script_without_spaces_is_warned_of(write):
    with pytest.warns(DataWarning, match="each sentence is one word"):
        read_pairs(write("text,label\n猫が寝ている,a\n犬が走っている,b\n"))
    assert read_pairs(write("text,label\n猫 が 寝ている,a\n犬,b\n")).notes == ()


@pytest.mark.parametrize(
    ("written", "names", "wanted"),
    [
        ("E n c", "", "entailment neutral contradiction"),
        ("entails Contradictory", "", "entailment contradiction"),
        ("a b c e", "", "a b c e"),
        ("y n", "", "y n"),
        ("pos good neg other", "pos=good,other=-", "good good neg"),
        ("e n c", {"neutral": "no", "c": "no"}, "entailment no no"),
        ("0 1", "0=yes,1=no", "yes no"),
    ],
)
def test_labels_are_respelt_renamed_and_merged(write, written, names, wanted):
    assert labels_of(read_pairs(write(pairs(*written.split())), label_names=names)) == wanted.split()


def test_several_files_share_one_spelling_of_non_entailment(write):
    data = read_pairs(write(pairs("entailment", "not_entailment")), write(pairs("non-entailment"), "more"))
    assert data.labels == ("entailment", "not_entailment")


@pytest.mark.parametrize(
    ("texts", "last_words"),
    [
        (["a fine film", "(Laughs) Yes (pause)"], "-LRB- Laughs -RRB- Yes -LRB- pause -RRB-"),
        (["a fine film", "(so good)"], "-LRB- so good -RRB-"),
        (["good", "bad", "(Applause)"], "-LRB- Applause -RRB-"),
        (["a b", "c d", "(see (a) above)"], "-LRB- see -LRB- a -RRB- above -RRB-"),
        (["good", "isn't"], "is n't"),
    ],
)
def test_plain_text_is_not_taken_for_trees(write, texts, last_words):
    data = read_pairs(write("text,label\n" + "".join(f"{text},x\n" for text in texts)))
    assert (data.trees, " ".join(data.examples[-1].premise.words)) == ("balanced", last_words)


def test_single_words_before_their_label(write):
    path = write("kind\tpos\nrude\tneg\nwarm\tpos\ncold\tneg\n")
    with pytest.warns(DataWarning, match="took column 2, the last, for the label"):
        assert read_pairs(path).labels == ("neg", "pos")


def test_a_doubtful_table_is_read_with_a_warning(write):
    related = write("".join(f"w{chr(97 + n // 6)}\tv{n}\t{'xy'[n % 2]}\n" for n in range(60)))
    assert read_pairs(related).labels == read_pairs(related, label_column=3).labels == ("x", "y")
    with pytest.warns(DataWarning, match="took column 1 for the label, and not column 3"):
        read_pairs(write("shop\ta b c\t0\nsite\ta b\t1\nshop\tb c\t1\nsite\tc a\t0\n"))
    with pytest.warns(DataWarning, match="took NA in line 3 for a sentence"):
        read_pairs(write('"text","label"\n"a b","x"\nNA,"y"\n'))
    with pytest.warns(DataWarning, match="took each line for one sentence"):
        as_dataset(write("id,tweet\n1,An owl sings\n"), arity=1)


def test_trees_over_several_lines(write):
    data = read_pairs(write("(3\n\t(2 a)\n\t(4 gem))\n\n(1\n(2 a)\n(0 bore)\n)\n"))
    assert (data.rows(), [x.line for x in data]) == (["(3 (2 a) (4 gem))", "(1 (2 a) (0 bore))"], [1, 5])
    with pytest.raises(InputError, match=":2: sentence: unbalanced"):
        read_pairs(write("(3 (2 a) (2 b))\n(3 (2 a) (2 b)\n(3 (2 a) (2 b)))\n"))
    bank = write("( (S\n  (NP-SBJ=2 (-LRB- -LRB-) (NN owl))\n  (VBZ sings)))\n( (NP (DT a)\n (NN b)))\n")
    first, second = tensornli.load_run(STORED / "tags_1").network.read(bank, labelled=False)
    assert (first.premise.tags, second.line) == (("-LRB-", "NN", "NP-SBJ=2", "VBZ", "S"), 4)
    assert first.premise.without_function_tags().tags == ("-LRB-", "NN", "NP", "VBZ", "S")


def test_function_tags_do_not_split_the_categories_of_a_new_network():
    typed = [parse_tree(line.partition("\t")[2]) for line in (STORED / "tags.tsv").read_text().splitlines()]
    in_memory = tensornli.Dataset(tuple(map(tensornli.Example, "aba", typed)))
    for data in (STORED / "tags.tsv", in_memory):
        network = tensornli.build_network("untied", data)
        assert set(network.input_form.joins) == {"DT NN", "NP VP", "VBZ NP", "NP VBZ"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["marks_1", "tags_1", "marks_2"])
def test_a_stored_run_keeps_its_answers_and_finds_its_data(name, cli, tmp_path):
    folder, path = shutil.copytree(STORED / name, tmp_path / "run"), STORED / f"{name[:-2]}.tsv"
    run, wanted = tensornli.load_run(folder), json.loads((STORED / "answers.json").read_text())[name]
    for data in (path, run.network.read(path)):
        found = [row["probabilities"] for row in tensornli.predict_file(run, data)]
        assert found == [pytest.approx(each, abs=1e-5) for each in wanted]
    texts = path.read_text("utf-8").splitlines()[-1].split("\t")
    typed = tensornli.predict(run, *(texts[:2] if run.arity == 2 else texts[1:]))
    assert typed["probabilities"] == pytest.approx(wanted[-1], abs=1e-5)

    flags = [f"--{key}={value}" for key, value in (SMALL | {"model": run.config.model}).items()]
    again = cli("train", f"--train={path}", f"--test={path}", f"--out={folder}", "--json", *flags)
    assert (again.status, again.json["accuracy"]) == (0, run.results()["accuracy"])
    assert (folder / "run.json").read_bytes() == (STORED / name / "run.json").read_bytes()


@pytest.mark.parametrize("name", ["marks", "tags"])
def test_a_data_set_from_another_tokeniser_is_warned_of(name):
    network, path = tensornli.load_run(STORED / f"{name}_1").network, STORED / f"{name}.tsv"
    with pytest.warns(DataWarning, match="was not read with this run's tokeniser"):
        network.read(read_pairs(path).select([0, 1]))


def test_a_stored_run_names_the_numbers_of_its_own_file_only(write):
    run, text = tensornli.load_run(STORED / "numbers_2"), (STORED / "numbers.tsv").read_text()
    with pytest.raises(InputError, match=r"unknown label '0'.*--label_names"):
        tensornli.evaluate(run, write(text.replace("owl", "cat")))


def test_an_earlier_runs_own_labels_take_the_usual_spellings(write):
    run, text = tensornli.load_run(STORED / "marks_1"), (STORED / "marks.tsv").read_text("utf-8")
    spelt_out = write(text.replace("\te\n", "\tentailment\n").replace("\tc\n", "\tcontradictory\n"))
    assert run.labels == ("c", "e", "n")
    assert tensornli.evaluate(run, spelt_out)["confusion"] == run.results()["confusion"]


@pytest.mark.slow
def test_a_three_way_run_is_scored_on_two_labels(write, tmp_path, monkeypatch):
    three, two = write(pairs(*"enccenn")), write(pairs(*["entailment", *["not_entailment"] * 2] * 2), "two")
    with pytest.warns(DataWarning, match="contradiction and neutral are merged into not_entailment"):
        run = tensornli.train(three, two, out=tmp_path / "run", progress=False, **SMALL)
    assert run.results()["baselines"]["majority"] == pytest.approx(4 / 6)
    for bias, accuracy in [([9, 0, 0], 4 / 6), ([0, 9, 0], 2 / 6), ([0, 0, 9], 4 / 6)]:
        biased = run.with_params(lambda p, bias=bias: p | {"softmax": p["softmax"] | {"b": np.float32(bias)}})
        result = tensornli.evaluate(biased, two)
        assert result["accuracy"]["mean"] == pytest.approx(accuracy)
    assert result["confusion"] == {"labels": ["not_entailment", "entailment"], "per_seed": [[[4, 0], [2, 0]]]}
    tiny = draw_probe("de_morgan", Sampling(max_pairs=2))  # A report's probes are slow to prove.
    monkeypatch.setattr("tensornli.probes.lookup.draw_probe", lambda name, _: replace(tiny, name=name))
    assert tensornli.report(run, tmp_path / "report").exists()

    with pytest.warns(DataWarning, match="neutral and contradiction are merged into not_entailment"):
        reverse = tensornli.train(two, three, out=tmp_path / "reverse", progress=False, **SMALL)
    assert sorted(map(sum, reverse.results()["confusion"]["per_seed"][0])) == [2, 5]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "label"), [("numbers_2", "contradiction"), ("numbers_3", "0")])
def test_a_stored_run_keeps_its_reading_of_numbers_and_premises(name, label, cli, tmp_path):
    """Release 048912d made the first, with Hugging Face's order of labels and without the second premise."""
    folder, path = shutil.copytree(STORED / name, tmp_path / "run"), STORED / "numbers.tsv"
    run = tensornli.load_run(folder)
    assert run.labels[0] == label and ("." in run.vocabulary.words) == (name == "numbers_3")
    assert tensornli.evaluate(run, path)["confusion"] == run.results()["confusion"]
    flags = [f"--{key}={value}" for key, value in (SMALL | {"model": "trnn"}).items()]
    assert cli("train", f"--train={path}", f"--test={path}", f"--out={folder}", *flags).status == 0
    assert (folder / "run.json").read_bytes() == (STORED / name / "run.json").read_bytes()
