"""What we make of spaCy's parses. Only the last two tests need its trained model."""

import gzip
from types import SimpleNamespace

import pytest
from toy_phrases import TYPES

import tensornli
from tensornli import InputError, reductions
from tensornli.distributional import word_types
from tensornli.distributional.pregroup import format_type

pytestmark = pytest.mark.slow  # Importing spaCy takes over a second.


@pytest.fixture
def document():
    """Builds a `Doc` from tokens that are written as `word/tag/head/label`, with heads from 0."""
    spacy = pytest.importorskip("spacy")
    vocab = spacy.blank("en").vocab

    def build(parse):
        words, tags, heads, labels = map(
            list, zip(*(token.split("/") for token in parse.split()), strict=True)
        )
        lemmas = [word.lower().removesuffix("s") for word in words]
        heads = list(map(int, heads))
        return spacy.tokens.Doc(vocab, words, pos=tags, heads=heads, deps=labels, lemmas=lemmas)

    return build


@pytest.fixture
def trained_model(monkeypatch):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's small English model")
    monkeypatch.delenv("TENSORNLI_SPACY", raising=False)


@pytest.mark.parametrize(
    ("parse", "types"),
    [
        ("young/ADJ/1/amod cells/NOUN/2/nsubj divide/VERB/2/ROOT ./PUNCT/2/punct", "n n^l, n, n^r s"),
        ("stem/NOUN/1/compound cells/NOUN/1/ROOT", "n n^l, n"),
        ("cells/NOUN/1/nsubj are/AUX/1/ROOT young/ADJ/1/acomp", "n, n^r s n^l, n"),
        ("cells/NOUN/2/nsubj have/AUX/2/aux died/VERB/2/ROOT", "n, n^r s s^l n, n^r s"),
        ("cells/NOUN/2/nsubj often/ADV/2/advmod die/VERB/2/ROOT", "n, n^r s s^l n, n^r s"),
        ("use/VERB/0/ROOT knowledge/NOUN/0/dobj", "s n^l, n"),
        ("coffee/NOUN/0/ROOT with/ADP/0/prep milk/NOUN/1/pobj", "n, n^r n n^l, n"),
        (
            "cells/NOUN/1/nsubj make/VERB/1/ROOT genes/NOUN/1/dobj in/ADP/1/prep mice/NOUN/3/pobj",
            "n, n^r s n^l, n, s^r s n^l, n",
        ),
    ],
)
def test_a_parse_gives_the_types_of_the_first_reading(parse, types, document, monkeypatch):
    monkeypatch.setattr(word_types, "load_parser", lambda: lambda text: document(parse))
    assert ", ".join(format_type(entry.type) for entry in reductions("any text")[0].entries) == types


@pytest.mark.parametrize(
    ("parse", "message"),
    [
        ("no/DET/1/det cells/NOUN/1/ROOT", "'no' has no tensor"),
        ("cells/NOUN/2/nsubj n't/PART/2/neg die/VERB/2/ROOT", "cannot express negation"),
        ("oh/INTJ/0/ROOT", "which spaCy tags INTJ"),
    ],
)
def test_words_without_a_tensor_are_refused(parse, message, document, monkeypatch):
    monkeypatch.setattr(word_types, "load_parser", lambda: lambda text: document(parse))
    with pytest.raises(InputError, match=message):
        reductions("any text")


def test_parse_resumes(document, tmp_path, monkeypatch):
    parses = {
        "Cells divide": "Cells/NOUN/1/nsubj divide/VERB/1/ROOT",
        "Stop. Patients survive": "Stop/VERB/0/ROOT Patients/NOUN/2/nsubj survive/VERB/2/ROOT",
    }
    asked = []

    def pipe(passages, batch_size):
        asked.extend(passages)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return [document(parses[passage]) for passage in passages]

    parser = SimpleNamespace(meta={"name": "given", "version": "1"}, pipe=pipe)
    monkeypatch.setattr("tensornli.distributional.corpus.spacy_model", lambda user: parser)
    monkeypatch.setattr("tensornli.distributional.corpus._PART_CHARACTERS", 10)
    text, out = tmp_path / "text", tmp_path / "parsed.gz"
    text.write_text("\n".join(parses))
    with pytest.raises(KeyboardInterrupt):
        tensornli.parse_corpus(text, out)
    assert not out.exists()
    assert tensornli.parse_corpus(text, out) == {"sentences": 3, "tokens": 5, "path": str(out)}
    assert asked == ["Cells divide", "Stop. Patients survive", "Stop. Patients survive"]
    assert gzip.decompress(out.read_bytes()).decode().split("\n\n")[2].splitlines() == [
        "1\tPatients\tpatient\tNOUN\t_\t_\t2\tnsubj\t_\t_",
        "2\tsurvive\tsurvive\tVERB\t_\t_\t0\troot\t_\t_",
    ]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["parsed.gz", "text"]


def test_the_trained_model_gives_the_types_of_the_lexicon(trained_model):
    for text in ("cells which express proteins", "patients improve and survive"):
        assert str(reductions(text)[0]) == str(reductions(text, TYPES)[0])
    assert not reductions("proteins which cells").count
    assert not reductions("coffee with milk")[0].entries[1].wiring
    with pytest.raises(InputError, match="cannot express negation"):
        reductions("no student passed")


def test_the_trained_model_parses_a_corpus(trained_model, cli, tmp_path):
    text, out = tmp_path / "text", tmp_path / "parsed.conllu"
    text.write_text("The cells express proteins.\nPatients survived.\n")
    assert "2 sentences, 8 tokens" in cli("parse", f"--corpus={text}", f"--out={out}").out
    assert "\tcells\tcell\tNOUN\t" in out.read_text()
