import json
from pathlib import Path

import numpy as np
import pytest
from conftest import GOLDEN
from toy_phrases import RATED, RELPRON, clause, conllu, rows

import tensornli
from tensornli import similarity
from tensornli.cli.main import COMMANDS
from tensornli.distributional.methods import METHODS
from tensornli.studies.study_file import find_studies

NOUNS, VERBS = ("cell", "protein", "gene", "patient"), ("express", "improve", "survive", "young")


@pytest.mark.slow
def test_the_experiment_has_every_method_on_every_set(tmp_path, no_images):
    def write(text, name):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    file = find_studies("composition")["composition"]
    composition = file.study()
    study = file.content | {
        "composed_spaces": ["ppmi"],
        "count_trials": [{"method": "ppmi", "window": window} for window in (1, 2)],
        "method_trials": {"dilation": [{"stretch": 0.0}, {"stretch": 9.0}]},
        "comparisons": [{"method": "copy_object", "versus": "additive", "sets": "gs2011", "spaces": "ppmi"}],
    }
    for name in composition.word_sets.values():
        pairs = zip(
            NOUNS, NOUNS[2:] + VERBS, ("True", "False") * 2 if "entail" in name else "1243", strict=False
        )
        write("".join(f"{a}\t{b}\t{x}\n" for a, b, x in pairs), f"words/{name}")
    write(": a\ncell gene express improve\n", "words/questions-words.txt")
    for name in composition.phrase_sets.values():
        rated = RATED if name == "gs2011.txt" else RATED[:2]  # Two items get no bootstrap, which is slow.
        write(RELPRON if "relpron" in name else rows(rated), f"phrases/{name}")
    random = np.random.default_rng(0)
    clauses = [clause(random.choice(NOUNS), verb, random.choice(NOUNS)) for verb in VERBS * 20]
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
def test_the_golden_composition_opens_and_its_plots_are_reproducible(tmp_path):
    golden = GOLDEN / "composition_format_1"
    stored, frame = json.loads((golden / "experiment.json").read_text("utf-8")), tensornli.to_frame(golden)
    assert frame["value"][0] == stored["rows"][0]["spearman"]
    assert "Noun entailment" in tensornli.report(golden, tmp_path).read_text("utf-8")
    first = {path: path.read_bytes() for path in tmp_path.glob("figures/*")}
    tensornli.report(golden, tmp_path)
    assert len(first) == 2 and all(path.read_bytes() == content for path, content in first.items())
