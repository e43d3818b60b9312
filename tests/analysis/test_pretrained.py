"""Hugging Face models, tiny and with random weights, made here so that nothing is downloaded."""

import json
import re
import shutil
import subprocess
import sys

import pytest
from conftest import GOLDEN

from tensornli import InputError, Predictions, Pretrained, probe
from tensornli.analysis.answering import pretrained

torch = pytest.importorskip("torch", reason="needs the extra `pretrained`")
transformers = pytest.importorskip("transformers", reason="needs the extra `pretrained`")

PROBE = GOLDEN / "probe_1.jsonl"
ROWS = [json.loads(line) for line in PROBE.read_text("utf-8").splitlines()]
ORDER = ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"]


def save(folder, kind, **settings):
    words = sorted(set(re.findall(r"[a-z]+|[.,:?]", PROBE.read_text("utf-8").lower() + " contradiction")))
    folder.mkdir()
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]))
    tokeniser = transformers.BertTokenizerFast.from_pretrained(folder, eos_token="[SEP]")
    tokeniser.save_pretrained(folder)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.7}
    torch.manual_seed(0)
    kind(kind.config_class(vocab_size=len(tokeniser), **sizes, **settings)).save_pretrained(folder)
    return folder


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def classifier(tmp_path):
    kind = transformers.BertForSequenceClassification
    return save(tmp_path / "model", kind, intermediate_size=16, id2label=dict(enumerate(ORDER)))


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.slow
def test_our_answers_are_those_of_the_transformers_pipeline(classifier, cli):
    result = cli("probe", f"--pretrained={classifier}", f"--probe={PROBE}", "--every_pair", "--json").json
    pipeline = transformers.pipeline("text-classification", str(classifier), top_k=None)
    theirs = pipeline([{"text": row["premise"], "text_pair": row["hypothesis"]} for row in ROWS])
    for ours, scores in zip(result["answers"], theirs, strict=True):
        assert ours["prediction"] == scores[0]["label"].lower()
        assert ours["probabilities"] == pytest.approx(
            {x["label"].lower(): x["score"] for x in scores}, abs=1e-4
        )
    assert len({each["prediction"] for each in result["answers"]}) > 1
    assert probe(lambda *_: theirs, PROBE)["both"] == result["both"]


@pytest.mark.slow
def test_it_resumes_unless_the_weights_have_changed(classifier, monkeypatch):
    classify, batches = pretrained._classify, []

    def counted(model, batch):
        batches.append(len(batch))
        if len(batches) == 3:
            raise KeyboardInterrupt
        return classify(model, batch)

    monkeypatch.setattr(pretrained, "_classify", counted)
    with pytest.raises(KeyboardInterrupt):
        probe(Pretrained(classifier), PROBE)
    probe(Pretrained(classifier), PROBE)
    assert sum(batches) == len(ROWS) + batches[2]

    model = transformers.AutoModelForSequenceClassification.from_pretrained(classifier)
    model.classifier.bias.data[ORDER.index("ENTAILMENT")] = 100
    model.save_pretrained(classifier)
    assert probe(Pretrained(classifier), PROBE)["control"]["mean"] == 1


@pytest.mark.slow
def test_labels_without_names_must_be_named(classifier, refused):
    expected = probe(Pretrained(classifier, progress=False), PROBE)["predicted"]
    edit_config(classifier, id2label={n: f"LABEL_{n}" for n in range(3)}, label2id={})
    assert "--label_names=" in refused("probe", f"--pretrained={classifier}")
    assert "has 3 outputs" in refused(
        "probe", f"--pretrained={classifier}", "--label_names=entailment,neutral"
    )
    assert probe(Pretrained(classifier, label_names=ORDER), PROBE)["predicted"] == expected


@pytest.mark.slow
def test_a_model_without_a_trained_head_or_with_code_of_its_own_is_refused(classifier, tmp_path):
    bare = save(
        tmp_path / "bare", transformers.BertModel, intermediate_size=16, id2label=dict(enumerate(ORDER))
    )
    with pytest.raises(InputError, match="has no trained weights for classifier"):
        probe(Pretrained(bare), PROBE)
    (classifier / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    edit_config(classifier, model_type="own", auto_map={"AutoConfig": "own.Config"})
    with pytest.raises(InputError, match="needs its own code, which is never run"):
        Pretrained(classifier)
    assert not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_round_trip_through_lm_eval(cli, tmp_path):
    pytest.importorskip("lm_eval", reason="needs the extra `harness`")
    model = save(tmp_path / "lm", transformers.GPT2LMHeadModel)
    tasks = cli("probe", f"--probe={PROBE}", f"--lm_eval={tmp_path / 'first'}", "--json").json["tasks"]
    shutil.move(tmp_path / "first", tmp_path / "moved")
    flags = [f"--model_args=pretrained={model}", f"--tasks={','.join(tasks)}", "--include_path=moved"]
    flags += ["--model=hf", "--device=cpu", "--batch_size=24", "--log_samples", "--output_path=out"]
    subprocess.run([sys.executable, "-m", "lm_eval", *flags], cwd=tmp_path, check=True, capture_output=True)

    (results,), (chosen,), (written,) = (
        list(tmp_path.glob(f"out/*/{name}_*")) for name in ("results", *(f"samples_{task}" for task in tasks))
    )
    result = probe(Predictions(chosen), PROBE, every_pair=True)
    theirs = {x["doc"]["id"]: x["acc"] for x in map(json.loads, chosen.read_text().splitlines())}
    assert {x["id"]: x["prediction"] == x["label"] for x in result["answers"]} == theirs
    accuracy = json.loads(results.read_text())["results"][tasks[0]]["acc,none"]
    assert (result["success"]["mean"] + result["control_exact"]["mean"]) / 2 == pytest.approx(accuracy) != 0
    assert cli("probe", f"--probe={PROBE}", f"--predictions={written}", "--json").json["unanswered"] > 12
