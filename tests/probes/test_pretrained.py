"""Hugging Face models, tiny and with random weights, made here so that nothing is downloaded."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from importlib.util import find_spec

import pytest
from conftest import DATA, GOLDEN

from tensornli import DataWarning, InputError, Predictions, Pretrained, probe
from tensornli.cli.main import main
from tensornli.probes import pretrained

torch = pytest.importorskip("torch", reason="needs the extra `pretrained`")
transformers = pytest.importorskip("transformers", reason="needs the extra `pretrained`")

PROBE = GOLDEN / "probe_1.jsonl"
ROWS = [json.loads(line) for line in PROBE.read_text("utf-8").splitlines()]
ORDER = ["CONTRADICTION", "ENTAILMENT", "NEUTRAL"]
CHOICE, GENERATE = "tensornli_choice", "tensornli_generate"


def save(folder, kind, **settings):
    words = sorted(
        set(re.findall(r"[a-z]+|[.,:?]", PROBE.read_text("utf-8").lower() + " contradiction a b c"))
    )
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
def test_two_accounts_of_the_labels_must_agree(classifier, refused):
    other = ["entailment", "contradiction", "neutral"]
    for flag in (",".join(other), "entailment=neutral,neutral=entailment"):
        for command in ("probe", "compare"):
            assert "but its configuration" in refused(
                command, f"--pretrained={classifier}", f"--label_names={flag}"
            )
    edit_config(classifier, label2id={name: n for n, name in enumerate(other)})
    assert "--label_names says which is right" in refused("probe", f"--pretrained={classifier}")
    first, second = (probe(Pretrained(classifier, label_names=x), PROBE)["mass"] for x in (ORDER, other))
    assert first["contradiction"] == second["entailment"] != first["entailment"]


@pytest.mark.slow
def test_weights_stored_in_half_precision_run_in_float32(classifier):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(classifier)
    before = probe(Pretrained(classifier), PROBE)["revision"]
    model.to(torch.bfloat16).save_pretrained(classifier)
    assert Pretrained(classifier)._load()[1].dtype == torch.float32
    assert before.startswith("sha256:") and probe(Pretrained(classifier), PROBE)["revision"] != before


@pytest.mark.slow
def test_the_shared_classifiers(cli, refused):
    cases = DATA.parent / "cases" / "classifiers"
    if not cases.is_dir():
        pytest.skip("needs the shared cases")
    for name in ("token_types", "xlnet", "roberta"):
        result = cli("probe", f"--probe={PROBE}", f"--pretrained={cases / f'model_{name}'}", "--json").json
        assert sum(result["answered"].values()) == len(ROWS)
    with pytest.warns(DataWarning), pytest.raises(InputError, match=r"id '1' has more than .* 512 tokens"):
        probe(Pretrained(cases / "model_roberta"), cases / "long_pair.csv")


@pytest.mark.slow
def test_jax_has_not_started_when_it_is_told_to_leave_the_gpu_alone(run, tmp_path):
    (tmp_path / "study.toml").write_text("[outside.mine]\npretrained = 'model'")
    commands = [
        ["probe", "--pretrained=model"],
        ["compare", "--pretrained=model", str(run.folder)],
        ["reproduce", "--experiment=study.toml"],
    ]
    # This stands in for the real package. It reports the state of things, and ends the command.
    (tmp_path / "transformers.py").write_text("""import os, sys
jax = sys.modules.get("jax")
state = "absent" if not jax else "started" if jax._src.xla_bridge.backends_are_initialized() else "loaded"
print(state, os.environ.pop("XLA_PYTHON_CLIENT_PREALLOCATE"))
sys.exit()""")
    code = f"""from contextlib import suppress
from tensornli.cli.main import main
for command in {commands}:
    with suppress(SystemExit):
        main(command)"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    first, *others = done.stdout.splitlines()
    assert first == "absent false" and len(others) == 2
    assert set(others) <= {"absent false", "loaded false"}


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


class Chat(BaseHTTPRequestHandler):
    """A model behind an API. It knows every label, thinks first, and obeys the limits that it is sent."""

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = asked["messages"][-1]["content"]
        (row,) = (x for x in ROWS if f": {x['premise']}\nHypothesis: {x['hypothesis']}\n" in prompt)
        text = f"<think>Entailment?\n\n{'Let me see. ' * 200}</think>\n\nFinal answer: {row['label']}"
        for stop in asked["stop"]:
            text = text.partition(stop)[0]
        message = {"content": " ".join(text.split(" ")[: asked["max_tokens"]])}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"index": 0, "message": message}]}).encode())


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """What lm-evaluation-harness logs for a `local` model and an `api`, in one process to save its start."""
    if not (find_spec("lm_eval") and find_spec("tenacity")):
        pytest.skip("needs the extra `harness`")
    folder = tmp_path_factory.mktemp("harness")
    model = save(folder / "lm", transformers.GPT2LMHeadModel)
    assert main(["probe", f"--probe={PROBE}", f"--lm_eval={folder / 'first'}"]) == 0
    shutil.move(folder / "first", folder / "moved")
    with HTTPServer(("127.0.0.1", 0), Chat) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1/chat/completions"
        local = ["--model=hf", f"--model_args=pretrained={model}", "--device=cpu", "--batch_size=24"]
        local += [f"--tasks={CHOICE},{GENERATE}", "--gen_kwargs=max_gen_toks=8", "--output_path=local"]
        api = ["--model=local-chat-completions", f"--model_args=model=mine,base_url={address}"]
        api += [f"--tasks={GENERATE}", "--apply_chat_template", "--output_path=api"]
        code = f"""import functools, runpy, sys
from lm_eval.tasks import TaskManager
# Indexing the harness's own thousands of tasks would take most of the time.
TaskManager.__init__ = functools.partialmethod(TaskManager.__init__, include_defaults=False)
for flags in {local}, {api}:
    sys.argv[1:] = [*flags, "--include_path=moved", "--log_samples"]
    runpy.run_module("lm_eval", run_name="__main__")"""
        environment = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
        subprocess.run([sys.executable, "-c", code], cwd=folder, env=environment, check=True)
        server.shutdown()
    return folder


@pytest.mark.slow
def test_a_round_trip_through_lm_eval(cli, logs):
    again = cli("probe", f"--probe={PROBE}", f"--lm_eval={logs / 'again'}", "--json").json
    assert again["tasks"] == [CHOICE, GENERATE]
    (results,), (chosen,), (written,) = (
        logs.glob(f"local/*/{name}_*") for name in ("results", f"samples_{CHOICE}", f"samples_{GENERATE}")
    )
    result = probe(Predictions(chosen), PROBE, every_pair=True)
    theirs = {x["doc"]["id"]: x["acc"] for x in map(json.loads, chosen.read_text().splitlines())}
    assert {x["id"]: x["prediction"] == x["label"] for x in result["answers"]} == theirs
    accuracy = json.loads(results.read_text())["results"][CHOICE]["acc,none"]
    assert (result["success"]["mean"] + result["control_exact"]["mean"]) / 2 == pytest.approx(accuracy) != 0
    assert cli("probe", f"--probe={PROBE}", f"--predictions={written}", "--json").json["unanswered"] > 12


@pytest.mark.slow
def test_a_reasoning_model_behind_an_api(logs):
    (samples,) = logs.glob("api/*/samples_*")
    result = probe(Predictions(samples), PROBE)
    assert (result["model"], result["both"]["mean"], result["unanswered"]) == ("mine", 1, 0)
