import json
import os
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import jaxtyping
import pytest

# These check their arrays against the annotated shapes at every call. The hook must precede their import.
# The other modules have few arrays, or make so many calls that the tests would take several times as long.
WITH_SHAPES = """
    core.composition core.evaluator core.network core.fit zoo
    runs.checkpoint runs.evaluation runs.network runs.patching runs.run runs.seeds
    analysis.editing analysis.geometry analysis.interventions analysis.prediction
    trees.batch trees.forest trees.tree_batches trees.word_batches
    distributional.arguments distributional.compose distributional.functor distributional.methods
    distributional.truth
""".split()
jaxtyping.install_import_hook([f"tensornli.{each}" for each in WITH_SHAPES], "shape_checks.check_arrays")

# The tests' programs are tiny, so most of their time would go to compiling them. Subprocesses inherit this.
XLA_FLAGS = "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true"
if metadata.version("jaxlib").startswith("0.10."):  # These halve that again. An unknown flag would abort XLA.
    XLA_FLAGS += " --xla_cpu_use_fusion_emitters=false --xla_cpu_parallel_codegen_split_count=1"
os.environ.setdefault("XLA_FLAGS", XLA_FLAGS)

import tensornli
from tensornli.cli.main import main
from tensornli.runs.devices import configure_jax
from tensornli.settings.config import OPTIMIZERS
from tensornli.settings.models import MODELS

configure_jax()  # Before JAX computes anything, so that every core is a device.

ROOT = Path(__file__).parents[1]
GOLDEN = ROOT / "tests" / "golden"
DATA = Path(os.environ.get("TENSORNLI_DATA") or ROOT.parent / "shared" / "data")
TINY = {"word_dim": 6, "compare_dim": 8, "max_epochs": 3, "batch_size": 64}


def as_flags(settings):
    return [f"--{name}={value}" for name, value in settings.items()]


@pytest.fixture(autouse=True)
def no_default_data(monkeypatch):
    monkeypatch.delenv("TENSORNLI_DATA", raising=False)


@pytest.fixture(autouse=True)
def registered_names_are_forgotten():
    with mock.patch.dict(MODELS), mock.patch.dict(OPTIMIZERS):
        yield


@pytest.fixture
def write(tmp_path):
    def call(text, name="data"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    return call


@pytest.fixture(scope="session")
def public_data():
    if not (DATA / "quantifiers").is_dir():
        pytest.skip("needs the published data sets; set TENSORNLI_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A thin slice of the quantifier task, as data sets and as files."""
    folder = tmp_path_factory.mktemp("small")
    train, test = (each.select(range(0, len(each), 41)) for each in tensornli.generate().values())
    tensornli.write_pairs(train, folder / "train.tsv")
    tensornli.write_pairs(test, folder / "test.tsv")
    flags = as_flags({"train": folder / "train.tsv", "test": folder / "test.tsv"} | TINY)
    return SimpleNamespace(train=train, test=test, folder=folder, flags=flags)


@pytest.fixture(scope="session")
def run(small):
    """A finished run of four seeds. Tests that change it take a copy."""
    return tensornli.train(
        small.folder / "train.tsv",
        small.folder / "test.tsv",
        out=small.folder / "run",
        progress=False,
        **TINY,
    )


@pytest.fixture
def no_images(monkeypatch):
    """Plots are built but not rendered, which is most of a small report's time."""
    blank = {"png": b"", "pdf": b""}
    monkeypatch.setattr("tensornli.studies.plots.Picture.png_and_pdf", lambda figure: blank)


@pytest.fixture
def cli(capsys):
    def call(*arguments):
        status = main([str(each) for each in arguments])
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=parsed)

    return call


@pytest.fixture
def refused(cli):
    """Runs a command that must end with status 2 and one line, and gives that line."""

    def call(*arguments):
        result = cli(*arguments)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result
        return result.err

    return call
