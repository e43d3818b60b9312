"""The public surface of whichever tensornli is imported, as plain data.

To record a release, run this file with that release first on the path:

    PYTHONPATH=CHECKOUT python tests/surface.py > tests/golden/surface_COMMIT.json
"""

import contextlib
import inspect
import io
import json
import shlex
import shutil
import tempfile
from pathlib import Path

import tensornli
from tensornli.cli.main import COMMANDS, main

LAUNCH = Path(tensornli.__file__).parents[1] / "launch"
TINY = "--word_dim=3 --compare_dim=4 --max_epochs=1 --seeds=1 --quiet"
PAIR = "'all pets walk' 'some pets walk'"
# They run in this order, in one folder. `download` needs a server and `parse` needs spaCy.
COMMAND_LINES = [
    "models",
    "generate --task=propositional --size=200 --out=formulas",
    "inspect quantifiers/f1_train.txt",
    f"relate {PAIR}",
    "audit quantifiers/f1_train.txt quantifiers/f1_test.txt",
    f"train --train=quantifiers/f1_train.txt --test=quantifiers/f1_test.txt --out=run --model=trnn {TINY}",
    f"sweep --train=quantifiers/f1_train.txt --over=l2=0.1,0.2 --out=sweep --model=trnn {TINY}",
    "evaluate --run=run --data=quantifiers/f1_test.txt",
    f"predict --run=run {PAIR}",
    "predict --run=run --data=quantifiers/f1_test.txt",
    "probe --run=run --probe=de_morgan",
    "report --run=run",
    "reproduce --experiment=compquant --data_dir=. --max_epochs=1 --seeds=1 --quiet",
    "vectors --corpus=text.txt --min_count=1 --out=vectors.txt",
    "inspect vectors.txt",
    "neighbours --vectors=vectors.txt cell",
    "similarity --vectors=vectors.txt --data=ratings.txt",
    "compose --vectors=vectors.txt --types=tutorial.types --compose=additive 'cells survive' 'cells improve'",
    "gradcheck --model=trnn",
    "check_model --model=sum",
    "check_device --model=trnn --word_dim=3 --max_seeds=1",
]


def parameters(function):
    """The name, kind and default of each parameter."""
    try:
        found = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):  # A property, a field, or a class that Python itself constructs.
        return []
    return [f"{each.name} {each.kind.name} {default_of(each)}" for each in found]


def default_of(parameter):
    if parameter.default is parameter.empty:
        return "required"
    is_plain = isinstance(parameter.default, str | int | float | tuple | None)
    return repr(parameter.default) if is_plain else "optional"


def names():
    """The parameters of each public name, and of each public member of a class."""
    found = {}
    for name in tensornli.__all__:
        value = getattr(tensornli, name)
        found[name] = parameters(value)
        if inspect.isclass(value):
            members = [each for each in vars(value) if not each.startswith("_")]
            found |= {f"{name}.{each}": parameters(getattr(value, each)) for each in members}
    return found


def flags():
    """The type and default of each flag of each command, and whether it is required."""
    return {
        f"{name} --{flag.name}": f"{flag.kind.__name__} {flag.default!r} {flag.required}"
        for name, command in COMMANDS.items()
        for flag in command.flags
    }


def launch_files():
    return sorted(
        path.relative_to(LAUNCH).as_posix()
        for path in LAUNCH.rglob("*")
        if path.suffix in (".py", ".flags", ".types")
    )


def answers():
    """What each of the command lines prints under --json."""
    found = {}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs()
        for line in COMMAND_LINES:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                assert main([*shlex.split(line), "--json"]) == 0, line
            found[line] = json.loads(printed.getvalue())
    return found


def write_inputs():
    for part, data in tensornli.generate().items():
        tensornli.write_pairs(data.select(range(0, len(data), 41)), f"quantifiers/f1_{part}.txt")
    shutil.copy(LAUNCH / "tutorial.types", ".")
    Path("text.txt").write_text("cell survive\npatient improve\ncell improve patient\ndrug improve cell\n")
    Path("ratings.txt").write_text("cell\tpatient\t3\ncell\tdrug\t2\nsurvive\timprove\t4\ndrug\tpatient\t1\n")


def key_paths(value, prefix=""):
    """Every key, with those above it. A list is known by its first item."""
    if isinstance(value, list):
        return key_paths(value[0], prefix) if value else []
    if not isinstance(value, dict):
        return []
    return [path for key in value for path in key_paths(value[key], f"{prefix}/{key}") or [f"{prefix}/{key}"]]


def json_keys():
    return {line: key_paths(answer) for line, answer in answers().items()}


if __name__ == "__main__":
    print(json.dumps({part.__name__: part() for part in (names, flags, launch_files, json_keys)}, indent=1))
