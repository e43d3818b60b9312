"""What a command is, and how absl turns its arguments into values."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar

from absl import flags

from tensornli.base.errors import InputError, unknown

Outcome = TypeVar("Outcome", bound=Mapping[str, object])


class Flag(NamedTuple):
    """One flag of a command.

    Attributes:
        kind: The type of its value: `str`, `int`, `float` or `bool`.
        hint: What stands for the value in the help. With `FILE` or `DIR`, a leading `~` is expanded.
        is_output: Whether the command writes the `FILE`. Otherwise it is an input, and is never replaced.
    """

    name: str
    kind: type
    help: str
    default: Any = None
    hint: str = ""
    required: bool = False
    is_output: bool = False


JSON = Flag("json", bool, "Print one JSON object instead of tables.", False)
_FLAGFILE = Flag("flagfile", str, "Read flags from a file, one a line.", hint="FILE")  # absl reads it.
_FLAGFILE_ARGUMENT = re.compile(r"^--?flagfile[=\n](.+)", re.MULTILINE)

_USUAL_HINTS = {int: "N", float: "X", str: "NAME"}
_DEFINERS: dict[type, Callable[..., Any]] = {
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    bool: flags.DEFINE_boolean,
}


@dataclass(frozen=True)
class Command(Generic[Outcome]):
    """One command of the command line.

    Attributes:
        summary: The sentence that `tensornli --help` shows for it.
        example: A whole command line, for its help and its error messages.
        run: Computes the result from the parsed flags. `--json` prints that result as it is.
            Of several hosts, all but the first give `None`.
        show: Writes the result out for a person.
        arguments: The names of the arguments that are not flags. One in square brackets is optional,
            and one that ends in `...` takes one value or more.
    """

    name: str
    summary: str
    example: str
    run: Callable[[SimpleNamespace], Outcome | None]
    show: Callable[[Outcome], str]
    flags: Sequence[Flag] = ()
    arguments: Sequence[str] = ()

    def parse(self, argv: Sequence[str]) -> SimpleNamespace:
        """Gives the value of each flag under its name, and the other arguments under `arguments`."""
        values, own = flags.FlagValues(), (*self.flags, JSON)
        for flag in own:
            _DEFINERS[flag.kind](flag.name, flag.default, flag.help, flag_values=values)
        try:
            _, *arguments = values([self.name, *argv])
        except flags.UnrecognizedFlagError as error:
            raise unknown("flag", f"--{error.flagname}", (f"--{flag.name}" for flag in own)) from None
        except (flags.Error, UnicodeError) as error:
            raise InputError(" ".join(str(error).removeprefix("ERROR:: ").split())) from None
        parsed: dict[str, Any] = {flag.name: values[flag.name].value for flag in own}
        for flag in own:
            if flag.required and not parsed[flag.name]:
                raise InputError(f"{self.name} needs --{flag.name}={flag.hint}, as in: {self.example}")
            if flag.hint in ("FILE", "DIR") and parsed[flag.name]:
                parsed[flag.name] = os.path.expanduser(parsed[flag.name])  # noqa: PTH111 (keeps the spelling)
        self._check_count(arguments)
        return SimpleNamespace(arguments=arguments, **parsed)

    def inputs(self, given: SimpleNamespace, argv: Sequence[str]) -> list[str]:
        """Lists every name on a command line that may be that of a file to read."""
        read = [flag.name for flag in self.flags if flag.hint == "FILE" and not flag.is_output]
        values = [*given.arguments, *(getattr(given, name) or "" for name in read)]
        return [name for value in values for name in files(value)] + _flag_files(argv)

    def help(self) -> str:
        """Gives the usage line, an example, and this command's flags."""
        required = [f"--{flag.name}={flag.hint}" for flag in self.flags if flag.required]
        usage = " ".join(["usage: tensornli", self.name, *required, "[flags]", *self.arguments])
        described = [_describe(flag) for flag in (*self.flags, JSON, _FLAGFILE)]
        return "\n".join([usage, "", self.summary, "", f"example: {self.example}", "", "flags:", *described])

    def _check_count(self, arguments: Sequence[str]) -> None:
        takes_many = any(name.endswith("...") for name in self.arguments)
        needed = [name for name in self.arguments if not name.startswith("[")]
        if len(arguments) < len(needed) or (len(arguments) > len(self.arguments) and not takes_many):
            wanted = " and ".join(name.strip("[]") for name in self.arguments) or "only flags"
            given = ", ".join(map(repr, arguments[:6])) or "nothing"
            raise InputError(f"{self.name} takes {wanted}, but got {given}; for example: {self.example}")


def _flag_files(argv: Sequence[str]) -> list[str]:
    """Lists the files that `--flagfile` names, here and in those files. absl keeps no record of them."""
    found: list[str] = []
    texts = ["\n".join(argv)]
    while texts:
        for value in _FLAGFILE_ARGUMENT.findall(texts.pop()):
            name = os.path.expanduser(value.strip())  # noqa: PTH111
            if name not in found and os.path.isfile(name):  # noqa: PTH113 (never raises)
                found.append(name)
                texts.append(Path(name).read_text(errors="replace"))
    return found


def _describe(flag: Flag) -> str:
    """Gives a flag's lines in the help."""
    text = flag.help
    if flag.kind is bool:
        spelling = f"--{flag.name}" if flag.default is False else f"--[no]{flag.name}"
    else:
        spelling = f"--{flag.name}={flag.hint or _USUAL_HINTS[flag.kind]}"
        if flag.default not in (None, ""):
            text += f" Default: {flag.default}."
    return textwrap.fill(text, 100, initial_indent=f"  {spelling:<27} ", subsequent_indent=" " * 30)


def files(value: str) -> list[str]:
    """Splits a flag's value at its commas into file names, unless a file has that very name."""
    names = [value] if os.path.exists(value) else value.split(",")  # noqa: PTH110 (never raises)
    return [os.path.expanduser(name) for name in names if name]  # noqa: PTH111
