"""Runs `tensornli COMMAND`: finds the command, prints its result, and chooses the exit status."""

from __future__ import annotations

import atexit
import gc
import io
import json
import logging
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

import tensornli
from tensornli.cli import analysis, data, probe, relate, studies, tasks, train, vectors
from tensornli.cli.command import Command
from tensornli.errors import DataWarning, DivergenceError, InputError, printable, unknown
from tensornli.io.interrupts import never_losing_ctrl_c
from tensornli.io.writing import protecting

_IN_ORDER_OF_HELP: tuple[Command[Any], ...] = (
    studies.REPRODUCE,
    train.TRAIN,
    train.SWEEP,
    analysis.EVALUATE,
    analysis.PREDICT,
    probe.PROBE,
    analysis.INTERVENE,
    studies.COMPARE,
    studies.REPORT,
    tasks.GENERATE,
    data.DOWNLOAD,
    data.INSPECT,
    relate.RELATE,
    tasks.AUDIT,
    vectors.VECTORS,
    vectors.PARSE,
    vectors.NEIGHBOURS,
    vectors.SIMILARITY,
    vectors.COMPOSE,
    train.LIST_MODELS,
    train.GRADCHECK,
    train.CHECK_MODEL,
    train.CHECK_DEVICE,
)
COMMANDS = {command.name: command for command in _IN_ORDER_OF_HELP}
# These need JAX's compilation cache. Training turns it on itself, and so does `probe` if it is given a run.
_COMPILING = {"evaluate", "predict", "intervene", "compare", "report", "gradcheck", "check_model"}
_RESUMABLE = {"train", "sweep", "reproduce", "parse", "probe", "compare", "audit", "generate"}
_HELP = {"--help", "-h", "-help", "--helpfull", "--helpshort"}
# At Python's default of 700, the garbage collector spends seconds on the objects of JAX and matplotlib.
_OBJECTS_BETWEEN_COLLECTIONS = 20_000


def main(argv: Sequence[str] | None = None) -> int:
    """Runs a command. The status is 2 for a user's mistake, 1 for a failure, and 130 after Ctrl-C."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Or Python would search all objects several times as it ends.
    logging.getLogger("tensornli").disabled = arguments[:1] == ["train"]  # Its result repeats what is logged.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A narrow encoding must not lose a finished result.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), never_losing_ctrl_c():
            warnings.simplefilter("default", DataWarning)
            warnings.showwarning = lambda message, *_, **__: _tell(f"warning: {message}")
            return _dispatch(arguments)
    except (InputError, DivergenceError) as error:
        _tell(f"error: {error}")
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        _tell("error: there is not enough memory; try smaller sizes, or less data")
        return 2
    except KeyboardInterrupt:
        if arguments and arguments[0] in _RESUMABLE:
            _tell("interrupted; repeat the command, without any --overwrite, to resume")
        else:
            _tell("interrupted")
        return 130
    except BrokenPipeError:  # As in `tensornli ... | head`.
        return 1


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["help"]:
        arguments = [*arguments[1:], "--help"]
    if not arguments or arguments[0] in _HELP:
        _print(_overview())
        return 0
    name, *rest = arguments
    if name == "--version":
        _print(f"tensornli {tensornli.__version__}")
        return 0
    if name not in COMMANDS:
        raise unknown("command", name, COMMANDS)
    command = COMMANDS[name]
    if _HELP.intersection(rest):
        _print(command.help())
        return 0
    given = command.parse(rest)
    if name in _COMPILING:
        from tensornli.runs.devices import configure_jax

        configure_jax()
    with protecting(command.inputs(given, rest)):
        result = command.run(given)
    if result is None:
        return 0
    _print(json.dumps(result) if given.json else printable(command.show(result)))
    return 0 if result.get("passed", True) else 1


def _overview() -> str:
    lines = [f"  {command.name:<12} {command.summary}" for command in COMMANDS.values()]
    ending = "`tensornli COMMAND --help` shows a command's flags. Every command takes --json."
    return "\n".join(["usage: tensornli COMMAND [flags]", "", *lines, "", ending])


def _print(text: str) -> None:
    try:
        print(text, flush=True)
    except OSError as error:  # A closed pipe, or a full disk.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python would try again at exit.
        if isinstance(error, BrokenPipeError):
            raise
        raise InputError(f"standard output: cannot be written: {error.strerror}") from None


def _tell(message: str) -> None:
    print(f"tensornli: {printable(message)}", file=sys.stderr)
