"""Only the command line and the start of a study change JAX's options, and never over the user's choice."""

import json
import os
import subprocess
import sys

import pytest
from conftest import GOLDEN

import tensornli

PAIRS, RUN = str(GOLDEN / "pairs.tsv"), str(GOLDEN / "run_format_1")
TRAIN = f"tensornli.train({PAIRS!r}, out='run', model='sum', seeds=2, max_epochs=2, progress=False)"
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()


@pytest.fixture
def python(tmp_path):
    """Runs code in a new process with none of JAX's own variables set, and gives its last line of JSON."""

    def run(code, **variables):
        clean = {name: value for name, value in os.environ.items() if not name.startswith("JAX_")}
        environment = clean | {"JAX_PLATFORMS": "cpu", "XDG_CACHE_HOME": str(tmp_path / "cache")} | variables
        command = [sys.executable, "-c", f"import json, sys, tensornli\n{code}"]
        done = subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])

    return run


def cached_programs(tmp_path):
    return list(tmp_path.glob("cache/tensornli/xla/*"))


@pytest.mark.slow
def test_the_library_changes_nothing_and_a_late_study_still_trains(python, tmp_path):
    found = python(f"""
import importlib, os, pathlib, pkgutil, jax

def changes():
    options = [name for name, value in first_options.items() if jax.config.values[name] != value]
    return options + [name for name in os.environ if name.startswith(("JAX_", "XLA_")) and name not in first]

first_options, first = dict(jax.config.values), set(os.environ)
for module in pkgutil.walk_packages(tensornli.__path__, "tensornli."):
    importlib.import_module(module.name)
found = {{"by importing": changes()}}
jax.config.update("jax_num_cpu_devices", 1)  # This fails if an import has computed anything.
jax.config.update("jax_num_cpu_devices", -1)

network = tensornli.build_network("sum", {PAIRS!r}, max_epochs=1)
encoded = network.encode({PAIRS!r})
network.fit(jax.random.key(0), encoded, encoded)
tensornli.evaluate(tensornli.load_run({RUN!r}), {PAIRS!r})
found |= {{"by using": changes(), "made a cache": pathlib.Path("cache/tensornli").exists()}}

import threading
from tensornli.runs.seeds import SeedGroup
advance, threads = SeedGroup.advance, set()
def noted(*given):
    threads.add(threading.current_thread() is threading.main_thread())
    advance(*given)
SeedGroup.advance = noted
statuses = [each["status"] for each in {TRAIN}.training()]
print(json.dumps(found | {{"statuses": statuses, "devices": jax.device_count(), "threads": len(threads)}}))
""")
    assert found == {
        "by importing": [],
        "by using": [],
        "made a cache": False,
        "statuses": ["finished", "finished"],
        "devices": 1,
        "threads": min(CORES, 2),
    }
    assert cached_programs(tmp_path)


@pytest.mark.slow
def test_a_study_has_every_core_after_a_network_is_built_and_a_run_opened(python):
    before = f"tensornli.build_network('lstm', {PAIRS!r}); tensornli.load_run({RUN!r})"
    assert python(f"{before}\n{TRAIN}\nimport jax\nprint(jax.device_count())") == CORES


@pytest.mark.slow
def test_predict_keeps_its_programs(python, tmp_path):
    arguments = ["predict", f"--run={RUN}", f"--data={PAIRS}"]
    code = f"from tensornli.cli.main import main\nprint(main({arguments}))"
    assert python(code, JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0") == 0
    assert cached_programs(tmp_path)


@pytest.mark.slow
def test_the_quick_commands_load_no_jax(python, tmp_path):
    commands = [
        ["--help"],
        ["predict", "--help"],
        ["inspect", PAIRS],
        ["relate", "all pets walk", "no pets walk"],
    ]
    code = f"""
from tensornli.cli.main import main
print(json.dumps([*map(main, {commands}), "jax" in sys.modules]))
"""
    assert python(code) == [0, 0, 0, 0, False]
    assert not (tmp_path / "cache").exists()


DEVICES, FOLDER, SECONDS, PREEMPTION = (
    "jax_num_cpu_devices",
    "jax_compilation_cache_dir",
    "jax_persistent_cache_min_compile_time_secs",
    "jax_enable_preemption_service",
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "variables", "wanted"),
    [
        ({}, {}, {"devices": CORES, SECONDS: 0.1, PREEMPTION: False}),
        ({DEVICES: CORES + 1, FOLDER: "mine"}, {}, {"devices": CORES + 1, FOLDER: "mine", SECONDS: 1}),
        ({SECONDS: 7}, {DEVICES.upper(): "1"}, {"devices": 1, SECONDS: 7}),
        (
            {},
            {"XLA_FLAGS": f"--xla_force_host_platform_device_count={CORES + 1}", FOLDER.upper(): "mine"},
            {"devices": CORES + 1, FOLDER: "mine"},
        ),
        ({}, {SECONDS.upper(): "1", PREEMPTION.upper(): "true"}, {SECONDS: 1, PREEMPTION: True}),
    ],
)
def test_the_users_own_choices_stand(python, options, variables, wanted):
    code = f"""
import jax
from tensornli.runs import devices
for name, value in {options}.items():
    jax.config.update(name, value)
devices.configure_jax()
devices.disable_preemption_service()
values = jax.config.values | {{"devices": jax.device_count()}}
print(json.dumps({{name: values[name] for name in {list(wanted)}}}))
"""
    assert python(code, **variables) == wanted


@pytest.mark.parametrize(
    "start",
    [
        lambda out: tensornli.sweep(PAIRS, over={"l2": [0.1]}, out=out, max_epochs=1),
        lambda out: tensornli.reproduce(out=out, seeds=1, max_epochs=1),
        lambda out: tensornli.check_device(max_seeds=1),
        lambda out: tensornli.connect(),
    ],
    ids=["sweep", "reproduce", "check_device", "connect"],
)
@pytest.mark.slow
def test_each_start_of_a_study_sets_the_options(monkeypatch, tmp_path, start):
    class Reached(Exception):
        pass

    def stop_there():
        raise Reached

    monkeypatch.setattr("tensornli.runs.devices._use_every_core", stop_there)
    monkeypatch.setattr("jax.distributed.initialize", lambda *_, **__: None)
    with pytest.raises(Reached):
        start(tmp_path)
