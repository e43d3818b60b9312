import codecs
import hashlib
import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import GOLDEN, TINY

import tensornli
from tensornli.studies.plan import rows_of
from tensornli.studies.study_file import find_studies

pytestmark = pytest.mark.usefixtures("no_images")

DATA = '[data.mine]\ntrain = "data/train.tsv"\ntest = "data/test.tsv"\n'
MODEL = "[models.trnn]\n"
DEFAULTS = "[defaults]\n" + "".join(f"{name} = {value}\n" for name, value in TINY.items())
OWN_MODEL = """
import tensornli
from neighbour import SIGN

matrix = tensornli.get_composition("matrix")
signed = tensornli.Composition(matrix.init, lambda params, x, y: matrix.apply(params, x, SIGN * y))
tensornli.register_model("signed", signed)
"""


@pytest.fixture
def write(small, tmp_path, monkeypatch):
    """Writes files into `study/`, beside the data, while the working folder is another."""
    (tmp_path / "study/data").mkdir(parents=True)
    for name in ("train.tsv", "test.tsv"):
        shutil.copy(small.folder / name, tmp_path / "study/data")
    monkeypatch.chdir(tmp_path)

    def call(text, name="my study.toml"):
        Path("study", name).write_text(text, "utf-8")
        return f"study/{name}"

    return call


def weights_written():
    return {path: path.stat().st_mtime_ns for path in Path().rglob("*.msgpack")}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sedes = 2\n" + DATA + MODEL, ":1: sedes: unknown key 'sedes' (did you mean 'seeds'?)"),
        (DATA + "[model.a]\n", ":4: model: unknown key 'model' (did you mean 'models'?)"),
        (
            DATA + MODEL + "\nmax_epoch = 3\n",
            ":6: models.trnn.max_epoch: unknown key 'max_epoch' (did you mean",
        ),
        (
            DATA + MODEL + "tune = { learning_rat = [1] }",
            ":5: models.trnn.tune.learning_rat: unknown setting",
        ),
        (DATA + MODEL + "tune = { l2 = [0.1, -1] }", ":5: models.trnn.tune.l2: l2 must be 0 or more"),
        (DATA + MODEL + "tune = { l2 = [] }", ":5: models.trnn.tune.l2: should not be empty"),
        (DATA + MODEL + "l2 = 0.1\ntune.l2 = [1]", ":6: models.trnn.tune.l2: is tuned, and also set"),
        (DATA + MODEL + "l2 = [0.1, 1]", "write tune.l2 = [...]"),
        (DATA + "[defaults]\nword_dim = 0\n" + MODEL, ":5: defaults.word_dim: word_dim must be greater"),
        (DATA + '[models."a b"]\nmodel = "ltsm"', ":5: models.\"a b\".model: unknown model 'ltsm' (did you"),
        (DATA + "[models.mine]", "name one with the key `model`"),
        (DATA + MODEL + 'data = "mien"', ":5: models.trnn.data: unknown data set 'mien' (did you mean"),
        (DATA + MODEL + "tune_vectors = true", ":4: models.trnn: --tune_vectors needs --vectors"),
        ('seeds = "5"\n' + DATA + MODEL, ":1: seeds: should be a valid integer, but is '5'"),
        ("seeds = 5\nseeds = 6\n", ":2: not TOML: Cannot overwrite a value, in 'seeds = 6'"),
        (DATA, "needs the key 'models'"),
        (DATA.replace("data/test", "test") + MODEL, ":3: data.mine.test: study/test.tsv: no such file"),
        (DATA.replace("test =", "valid =") + MODEL, ":1: data.mine: needs `test`"),
        (DATA + "size = 3\n" + MODEL, ":4: data.mine.size: does not apply to files"),
        (DATA + "folds = 3\n" + MODEL, "list each fold as"),
        ('[data.a]\nfolds = [\n{ train = "a" },\n{ tset = "b" },\n]\n' + MODEL, ":4: data.a.folds[2].tset"),
        ('[data.a]\ntask = "jion"\n' + MODEL, ":1: data.a: unknown task 'jion' (did you mean 'join'?)"),
        ('[data.a]\npublic = "sik"\n' + MODEL, ":2: data.a.public: unknown public set 'sik' (did you mean"),
        ('probes = "demorgan"\n' + DATA + MODEL, ":1: probes: unknown probe 'demorgan' (did you mean"),
        ('probes = "converse"\n[data.a]\ntask = "join"\n' + MODEL, "converse needs words"),
        ('plotted = "acuracy"\n' + DATA + MODEL, "unknown measure 'acuracy' (did you mean 'accuracy'?)"),
        (
            DATA + MODEL + '[[claims]]\ntext = ""\nrow = "tnn"',
            ":7: claims[1].row: unknown row 'tnn' (did you",
        ),
        (DATA + MODEL + '[[claims]]\ntext = ""\nrow = "trnn"', "needs `least`, `most` or both"),
        (DATA + MODEL + "[published.trnn]\naccuracy = 76.9", "write 0.769 for 76.9%"),
        ('imports = "broken.py"\n' + DATA + MODEL, ":1: imports: study/broken.py:2: ZeroDivisionError"),
        ('name = "../up"\n' + DATA + MODEL, ":1: name: should have only letters"),
    ],
    ids=lambda value: value[-24:],
)
def test_a_mistake_is_named_before_any_training(text, message, write, refused):
    write("\n1 / 0\n", "broken.py")
    error = refused("reproduce", f"--experiment={write(text)}")
    assert error.startswith("tensornli: error: study/my study.toml") and message in error
    assert not Path("runs").exists()


def test_a_file_as_windows_saves_it_is_the_same_study(write):
    text = 'title = "Größe"\n' + DATA + MODEL
    path = write(text)
    (clean,) = find_studies(path).values()
    for content in (codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), text.encode("utf-16")):
        Path(path).write_bytes(content)
        assert find_studies(path)["my study"].content == clean.content


def test_each_table_overrides_those_before_it():
    study = {
        "seeds": 7,
        "defaults": {"l2": 0.1, "word_dim": 3, "tune": {"learning_rate": [1, 2]}, "series": "s"},
        "data": {"a": {"suffix": ""}, "b": {"defaults": {"word_dim": 4, "seeds": 2}}},
        "models": {"tRNN": {"learning_rate": 5}, "m": {"model": "gru", "tune": {"l2": [0]}, "data": "b"}},
    }
    (file,) = find_studies(study).values()
    rows = rows_of(file.study(), file)
    assert [(r.name, r.table.others, r.table.tune, r.seeds, r.table.series) for r in rows] == [
        ("tRNN", {"model": "trnn", "l2": 0.1, "word_dim": 3, "learning_rate": 5}, {}, 7, "s"),
        ("tRNN, b", {"model": "trnn", "l2": 0.1, "word_dim": 4, "learning_rate": 5}, {}, 2, "s, b"),
        ("m, b", {"model": "gru", "word_dim": 4}, {"learning_rate": [1, 2], "l2": [0]}, 2, "s, b"),
    ]


def test_a_dry_run_lists_each_fold_and_sweep_and_writes_nothing(write, cli):
    generated = '[data.made]\ntask = "propositional"\nsize = 40\nfolds = 2\n'
    tuned = '[models.gru]\ndata = "mine"\ntune = { word_dim = [2, 3], l2 = [0.1, 0.2] }\n'
    path = write("seeds = 2\n" + DATA + generated + MODEL + tuned)
    to_do = cli("reproduce", f"--experiment={path}", "--dry_run", "--json").json["to_do"]
    assert [(run["row"], run["purpose"], run["seeds"]) for run in to_do] == [
        ("trnn, mine", "result", [0, 1]),
        *[("gru, mine", "tuning", [999_999])] * 4,
        ("gru, mine", "result", [0, 1]),
        ("trnn, made", "result", [0, 1]),
        ("trnn, made", "result", [1000, 1001]),
    ]
    assert len({Path(run["folder"]).parent for run in to_do[1:5]}) == 2 and to_do[5]["folder"] is None
    assert len({Path(run["folder"]).parent for run in to_do[-2:]}) == 2
    assert "12 seeds in 8 run folders" in cli("reproduce", f"--experiment={path}", "--dry_run").out
    assert not Path("runs").exists()


@pytest.mark.slow
def test_a_study_survives_a_kill_and_its_command_reruns_it(write, cli, run):
    write("SIGN = -1\n", "neighbour.py")
    write(OWN_MODEL, "own.py")
    write("=\t( ( all pets ) walk )\t( ( no pets ) ( not walk ) )\n", "dual.tsv")
    top = 'title = "<b>Mine</b>"\nimports = "own.py"\nprobes = ["de_morgan", "dual.tsv"]\n'
    models = "[models.trntn]\n[models.signed]\nseeds = 2\ntune = { learning_rate = [1e-9, 0.03] }\n"
    flag = f"--experiment={write(top + DATA + DEFAULTS + models)}"
    with subprocess.Popen([sys.executable, "-m", "tensornli", "reproduce", flag, "--quiet"]) as process:
        while not weights_written() and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert cli("reproduce", flag, "--dry_run", "--json").json["to_do"][-1]["row"] == "signed"

    finished = cli("reproduce", flag, "--json", "--quiet")
    result, (tensor, signed) = finished.json, finished.json["rows"]
    assert tensor["accuracy"] == run.results()["accuracy"]  # That run was never cut off.
    assert tensor["probes"]["dual"]["exact"] == tensornli.probe(run, "study/dual.tsv")["exact"]
    assert (signed["chosen"], signed["at_edge"]) == ({"learning_rate": 0.03}, ["learning_rate"])
    assert "warning: signed: the best learning_rate, 0.03, lies at an edge" in finished.err
    for folder in Path().glob("runs/*/*_tuning/*"):
        assert "test" not in json.loads((folder / "run.json").read_text("utf-8"))["data"]
    first = result["comparisons"][0]["found"]
    assert first["mean"] == pytest.approx(tensor["accuracy"]["mean"] - signed["accuracy"]["mean"])
    assert len(result["comparisons"]) == 5 and 0 < first["p_holm"] <= 1
    page = Path(result["report"]).read_text("utf-8")
    assert "&lt;b&gt;Mine" in page and "Tuning" in page
    assert not [
        word
        for word in ("Repplinger", "thesis", "Bowman", "Published")
        if word in page.replace("hypothesis", "")
    ]

    written = weights_written()
    assert cli(*shlex.split(result["command"])[1:], "--dry_run").out == "No run is left to train.\n"
    write(OWN_MODEL + "# Edited.\n", "own.py")
    assert {each["row"] for each in tensornli.reproduce(flag.partition("=")[2], dry_run=True)["to_do"]} == {
        "signed"
    }
    assert weights_written() == written


@pytest.mark.slow
def test_a_dict_may_hold_data_and_shares_runs_with_a_file(write, small):
    fold = {"train": small.train, "test": Path("study/data/test.tsv")}
    study = {"seeds": 1, "learnt_at": 0.99, "probes": "de_morgan", "models": {"trntn": TINY}}
    result = tensornli.reproduce(study | {"data": {"a": {"folds": [fold]}}}, progress=False)
    (row,) = result["rows"]
    assert not row["learnt"] and "has not learnt the task" in result["notes"][-1]
    assert "{'train': ..., 'test': 'study/data/test.tsv'}" in result["command"]
    probe_table = Path("runs/study/tables/probe_de_morgan.csv").read_text("utf-8")
    assert probe_table.splitlines()[1] == "trntn,1,,,"
    path = write("seeds = 1\n" + DATA + DEFAULTS + "[models.trntn]\n")
    assert tensornli.reproduce(Path(path), dry_run=True)["to_do"] == []
    with Path("study/data/test.tsv").open("a") as file:
        file.write(small.train.rows()[0] + "\n")
    assert len(tensornli.reproduce(path, dry_run=True)["to_do"]) == 1


@pytest.mark.slow
def test_a_study_spares_another_of_its_name_and_an_edited_table(cli, refused, write):
    titles = '[tables]\n"Эпохи" = ["learning/epochs"]\n"F1 (%)" = ["macro_f1"]\n"F1" = ["accuracy"]\n'
    text = f"seeds = 1\nprobes = []\n{DATA}[models.trntn]\n{DEFAULTS}{titles}"
    command = ("reproduce", f"--experiment={write(text, 'st.toml')}", "--quiet")
    assert cli(*command).status == 0
    assert {"эпохи", "f1", "f1_2"} <= {path.stem for path in Path("runs/st/tables").glob("*.csv")}
    stored, weights = Path("runs/st/experiment.json").read_bytes(), weights_written()

    shutil.copytree("study", "other")
    assert "another study" in refused("reproduce", "--experiment=other/st.toml")
    assert Path("runs/st/experiment.json").read_bytes() == stored
    write(f'title = "Edited"\n{text}', "st.toml")
    assert cli(*command).status == 0

    Path("runs/st/tables/f1.csv").write_text("mine")
    assert "f1.csv: has changed" in refused(*command)
    Path("runs/st/.report.html.written").unlink()
    assert "`tensornli report --run=runs/st --overwrite`" in refused(*command)
    assert cli("report", "--run=runs/st", "--overwrite").status == cli(*command).status == 0
    assert weights_written() == weights


@pytest.mark.slow
def test_an_edit_to_what_an_import_imports_trains_the_model_anew(cli, write):
    write(OWN_MODEL, "own.py")
    study = write(f'seeds = 1\nprobes = []\nimports = ["own.py"]\n{DATA}[models.signed]\n{DEFAULTS}')
    for sign in ("+1", "-1"):
        write(f"SIGN = {sign}", "neighbour.py")
        assert cli("reproduce", f"--experiment={study}", "--quiet").status == 0
    first, second = (tensornli.load_run(path.parents[1]).history(0) for path in weights_written())
    assert first != second
    write("SIGN = +1", "neighbour.py")
    assert tensornli.reproduce(study, dry_run=True)["to_do"] == []


def stored_study(data):
    """A study with the settings of the runs in `golden/reading_rules`."""
    model = {"word_dim": 3, "compare_dim": 4, "max_epochs": 2}
    return {"seeds": 1, "data": {"a": data}, "models": {"trnn": model}}


@pytest.mark.slow
@pytest.mark.filterwarnings("error:.*tokeniser")
@pytest.mark.parametrize("data", [{"public": "trec"}, {"train": "trec/train.txt", "test": "trec/test.txt"}])
def test_a_stored_run_keeps_its_tokeniser_and_a_new_one_beside_it_gets_todays(data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("trec").mkdir()
    for name in ("train.txt", "test.txt"):
        shutil.copy(GOLDEN / "reading_rules/marks.tsv", Path("trec", name))
    (to_do,) = tensornli.reproduce(stored_study(data), data_dir=".", dry_run=True)["to_do"]
    shutil.copytree(GOLDEN / "reading_rules/marks_1", to_do["folder"].replace("-pairs-", "-text-"))
    written = weights_written()
    (row,) = tensornli.reproduce(stored_study(data), data_dir=".", seeds=2, progress=False)["rows"]
    old, new = (tensornli.load_run(Path("runs/study", each["folder"])) for each in row["runs"])
    assert written.items() < weights_written().items()
    assert (old.labels, new.labels) == (("c", "e", "n"), ("contradiction", "entailment", "neutral"))
    assert "กิน" in set(new.vocabulary.words) - set(old.vocabulary.words)


@pytest.mark.slow
def test_a_stored_run_keeps_its_names_for_numbered_labels(tmp_path):
    stored, path = GOLDEN / "reading_rules/numbers_2", GOLDEN / "reading_rules/numbers.tsv"
    checksum = tensornli.load_run(stored).data["train"]["sha256"]
    fold = "data-" + hashlib.sha256(f"{checksum} {checksum}".encode()).hexdigest()[:8]
    folder = shutil.copytree(stored, tmp_path / fold / "trnn-3-4-text-max_epochs=2_seeds0-0")
    (row,) = tensornli.reproduce(stored_study({"train": path, "test": path}), out=tmp_path)["rows"]
    assert row["run"] == str(folder) and row["accuracy"] == tensornli.load_run(stored).results()["accuracy"]
