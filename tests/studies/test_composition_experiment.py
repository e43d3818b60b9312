import json
from pathlib import Path

import numpy as np
import pytest
from conftest import GOLDEN

import tensornli
from tensornli import similarity
from tensornli.cli.main import COMMANDS
from tensornli.distributional.methods import METHODS
from tensornli.studies.study_file import find_studies

WORDS = ("cell", "protein", "gene", "patient", "express", "improve", "survive", "young", "zero")
GS2011 = "participant verb subject object landmark input hilo\n"
RATED = [
    ("express cell gene improve", (7, 6, 6)),
    ("express patient gene survive", (1, 2)),
    ("improve gene cell survive", (3, 6, 4)),
    ("survive protein cell young", (2, 2, 5)),
    ("improve patient protein young", (5,)),
]
RELPRON = """SBJ cell_N: protein_N that express_V gene_N
OBJ cell_N: gene_N that patient_N improve_V
SBJ patient_N: cell_N that survive_V protein_N
OBJ gene_N: protein_N that cell_N express_V
"""


@pytest.fixture
def write(tmp_path):
    def call(text, name="set.txt"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    return call


def rows(rated):
    return GS2011 + "".join(f"p{n} {words} {x} LOW\n" for words, own in rated for n, x in enumerate(own))


def conllu(*sentences):
    """From tokens written as `lemma/tag/head/label`."""
    rows = [[each.split("/") for each in sentence.split()] for sentence in sentences]
    lines = [
        [f"{n}\t{w}s\t{w}\t{t}\t_\t_\t{h}\t{x}\t_\t_\n" for n, (w, t, h, x) in enumerate(r, 1)] for r in rows
    ]
    return "".join("# A comment.\n" + "".join(each) + "\n" for each in lines)


def clause(subject, verb, thing):
    return f"{subject}/NOUN/2/nsubj {verb}/VERB/0/root {thing}/NOUN/2/obj"


@pytest.mark.slow
def test_the_experiment_has_every_method_on_every_set(write, tmp_path):
    file = find_studies("composition")["composition"]
    composition = file.study()
    study = file.content | {
        "composed_spaces": ["ppmi"],
        "count_trials": [{"method": "ppmi", "window": window} for window in (1, 2)],
        "method_trials": {"dilation": [{"stretch": 0.0}, {"stretch": 9.0}]},
        "comparisons": [{"method": "copy_object", "versus": "additive", "sets": "gs2011", "spaces": "ppmi"}],
    }
    for name in composition.word_sets.values():
        pairs = zip(WORDS[:4], WORDS[2:], ("True", "False") * 2 if "entail" in name else "1243", strict=False)
        write("".join(f"{a}\t{b}\t{x}\n" for a, b, x in pairs), f"words/{name}")
    write(": a\ncell gene express improve\n", "words/questions-words.txt")
    for name in composition.phrase_sets.values():
        write(RELPRON if "relpron" in name else rows(RATED), f"phrases/{name}")
    random = np.random.default_rng(0)
    clauses = [clause(random.choice(WORDS[:4]), verb, random.choice(WORDS[:4])) for verb in WORDS[4:8] * 20]
    corpus = write(conllu(*clauses), "c.conllu")
    result = tensornli.reproduce(
        study, corpus=corpus, data_dir=tmp_path, out=tmp_path / "out", progress=False
    )
    json.dumps(result)
    assert "Count spaces tried" in COMMANDS["reproduce"].show(result)
    found = {(row["compose"], row["data"]): row for row in result["rows"] if row["compose"]}
    assert set(found) == {(method, data) for method in METHODS for data in composition.phrase_sets}
    best = max(result["trials"], key=lambda trial: trial["men"])
    assert result["spaces"][0]["settings"] == best["settings"]
    space = tensornli.build_vectors(tmp_path / "c.conllu", **result["spaces"][0]["settings"])
    alone = similarity(space, tmp_path / "phrases/gs2011.txt", "copy_object", parsed=tmp_path / "c.conllu")
    assert found["copy_object", "gs2011"]["spearman"] == alone["spearman"] is not None
    paired = tensornli.compare(alone, similarity(space, tmp_path / "phrases/gs2011.txt"))
    assert result["comparisons"][0]["ci95"] == paired["ci95"] and "per_item" not in result["rows"][0]
    assert "gs2011, published, the best of many spaces" in Path(result["report"]).read_text("utf-8")


@pytest.mark.slow
def test_the_golden_composition_opens(tmp_path):
    golden = GOLDEN / "composition_format_1"
    stored, frame = json.loads((golden / "experiment.json").read_text("utf-8")), tensornli.to_frame(golden)
    assert frame["value"][0] == stored["rows"][0]["spearman"]
    assert "Noun entailment" in tensornli.report(golden, tmp_path).read_text("utf-8")
