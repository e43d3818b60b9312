"""What a command is, and how absl turns its arguments into values."""

from __future__ import annotations

import os
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, Generic, NamedTuple, TypeVar

from absl import flags

from tensornli.base.errors import InputError, unknown

Result = dict[str, Any]
Outcome = TypeVar("Outcome", bound=Mapping[str, object])


class Flag(NamedTuple):
    """A flag of type `kind`. `hint` stands for its value in the help."""

    name: str
    kind: type
    help: str
    default: Any = None
    hint: str = ""
    required: bool = False


JSON = Flag("json", bool, "Print one JSON object instead of tables.", False)

_DEFINERS: dict[type, Callable[..., Any]] = {
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    bool: flags.DEFINE_boolean,
}


@dataclass(frozen=True)
class Command(Generic[Outcome]):
    """`run` computes the JSON object, and `show` writes it out for a person.

    A last argument that ends in `...` takes one value or more, and one in square brackets is optional.
    """

    name: str
    summary: str
    example: str
    run: Callable[[SimpleNamespace], Outcome]
    show: Callable[[Outcome], str]
    flags: Sequence[Flag] = ()
    arguments: Sequence[str] = ()

    def parse(self, argv: Sequence[str]) -> SimpleNamespace:
        """The value of each flag, and the other arguments as `arguments`."""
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
        more = bool(self.arguments) and self.arguments[-1].endswith("...")
        needed = sum(not name.startswith("[") for name in self.arguments)
        if len(arguments) < needed or (len(arguments) > len(self.arguments) and not more):
            wanted = " and ".join(name.strip("[]") for name in self.arguments) or "only flags"
            given = ", ".join(map(repr, arguments[:6])) or "nothing"
            raise InputError(f"{self.name} takes {wanted}, but got {given}; for example: {self.example}")
        return SimpleNamespace(arguments=arguments, **parsed)

    def help(self) -> str:
        """The usage line, an example, and this command's flags."""
        required = [f"--{flag.name}={flag.hint}" for flag in self.flags if flag.required]
        usage = " ".join(["usage: tensornli", self.name, *required, "[flags]", *self.arguments])
        lines = [usage, "", self.summary, "", f"example: {self.example}", "", "flags:"]
        for flag in (
            *self.flags,
            JSON,
            Flag("flagfile", str, "Read flags from a file, one a line.", hint="FILE"),
        ):
            hint = flag.hint or {int: "N", float: "X", str: "NAME"}.get(flag.kind)
            name = f"--{flag.name}={hint}" if hint else f"--{'[no]' * (flag.default is not False)}{flag.name}"
            text = flag.help + (
                f" Default: {flag.default}." if flag.default not in (None, "") and hint else ""
            )
            lines.append(
                textwrap.fill(text, 100, initial_indent=f"  {name:<27} ", subsequent_indent=" " * 30)
            )
        return "\n".join(lines)


def files(value: str) -> list[str]:
    """The files that a flag names, with commas between them."""
    names = [value] if os.path.exists(value) else value.split(",")  # noqa: PTH110 (never raises)
    return [os.path.expanduser(name) for name in names if name]  # noqa: PTH111
