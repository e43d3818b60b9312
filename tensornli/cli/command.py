"""Commands and their flags: parsing (by absl), help, and the flags that several commands share."""

from __future__ import annotations

import os
import re
import sys
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import Field, dataclass, fields
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

from absl import flags

import tensornli
from tensornli.errors import InputError, unknown
from tensornli.io.formats import Reading
from tensornli.io.table import TableOptions
from tensornli.logic.conventions import GRANTS, Conventions
from tensornli.logic.lexicon import read_lexicon
from tensornli.logic.oracle import Oracle
from tensornli.settings.config import Config
from tensornli.settings.models import PARTICULAR_SETTINGS, describe_readers
from tensornli.settings.recipes import seed_list
from tensornli.tasks.ladder import PROBE_STEPS

if TYPE_CHECKING:
    from tensornli.probes.drawing import Sampling


Outcome = TypeVar("Outcome", bound=Mapping[str, object])


class Flag(NamedTuple):
    """One flag of a command."""

    name: str
    kind: type  # str, int, float or bool.
    help: str
    default: Any = None
    hint: str = ""  # Stands for the value in the help. In a FILE or a DIR, a leading ~ is expanded.
    required: bool = False
    is_output: bool = False  # Any other FILE is an input, and is protected from being overwritten.


JSON = Flag("json", bool, "Print one JSON object instead of tables.", False)
_FLAGFILE = Flag("flagfile", str, "Read flags from a file, one a line.", hint="FILE")  # absl reads it.
_FLAGFILE_ARGUMENT = re.compile(r"^--?flagfile[=\n](.+)", re.MULTILINE)

_DEFAULT_HINTS = {int: "N", float: "X", str: "NAME"}
_DEFINERS: dict[type, Callable[..., Any]] = {
    str: flags.DEFINE_string,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    bool: flags.DEFINE_boolean,
}


@dataclass(frozen=True)
class Command(Generic[Outcome]):
    """One command of the command line."""

    name: str
    summary: str  # Its sentence in `tensornli --help`.
    example: str  # A whole command line, for its help and its error messages.
    run: Callable[[SimpleNamespace], Outcome | None]  # `--json` prints this. None on all hosts but the first.
    show: Callable[[Outcome], str]  # Formats the result for a person.
    flags: Sequence[Flag] = ()
    arguments: Sequence[str] = ()  # The positional ones: NAME, an optional [NAME], or NAME... for several.

    def parse(self, argv: Sequence[str]) -> SimpleNamespace:
        """Returns the value of each flag under its name, and the positional arguments under `arguments`."""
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
        """The usage line, an example, and this command's flags."""
        required = [f"--{flag.name}={flag.hint}" for flag in self.flags if flag.required]
        usage = " ".join(["usage: tensornli", self.name, *required, "[flags]", *self.arguments])
        described = [_flag_help(flag) for flag in (*self.flags, JSON, _FLAGFILE)]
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


def _flag_help(flag: Flag) -> str:
    text = flag.help
    if flag.kind is bool:
        spelling = f"--{flag.name}" if flag.default is False else f"--[no]{flag.name}"
    else:
        spelling = f"--{flag.name}={flag.hint or _DEFAULT_HINTS[flag.kind]}"
        if flag.default not in (None, ""):
            text += f" Default: {flag.default}."
    return textwrap.fill(text, 100, initial_indent=f"  {spelling:<27} ", subsequent_indent=" " * 30)


def files(value: str) -> list[str]:
    """Splits a flag's value at its commas into file names, unless a file has that very name."""
    names = [value] if os.path.exists(value) else value.split(",")  # noqa: PTH110 (never raises)
    return [os.path.expanduser(name) for name in names if name]  # noqa: PTH111


RUN = Flag("run", str, "The folder of a finished run.", hint="DIR", required=True)
SEEDS = Flag("seeds", int, "How many seeds to train.", 4)
FIRST_SEED = Flag("first_seed", int, "The number of the first seed.", 0)
SEED = Flag("seed", int, "The seed of the random choices.", 0)
OVERWRITE = Flag("overwrite", bool, "Replace what --out already holds.", False)
QUIET = Flag("quiet", bool, "Show no progress bar.", False)
COMPQUANT = Flag("compquant", bool, "Rewrite no as ( not some ), and so on (thesis Table 6.1).", False)
ORACLE = (
    Flag("lexicon", str, "Your own words, their relations, and determiners.", hint="FILE"),
    Flag("empty_restrictors", bool, "Do not assume that the nouns after determiners have members.", False),
)
CONVENTIONS = (
    Flag("english", bool, "Read every pair as English, also one without a capital or a full stop.", False),
    Flag("restrictors", str, "Which have members: all (for trees), strong (for English) or none."),
    Flag("verb_negation", str, "Is not on a verb narrow (for trees), or wide over its object (for English)?"),
    Flag("some", str, "Is some inclusive (the default), or exclusive: some but not all?"),
    Flag("grant", str, f"In English, assume some of: {', '.join(GRANTS)}.", hint="NAMES"),
)
PRETRAINED = Flag("pretrained", str, "A Hugging Face inference classifier: its name or folder.", hint="DIR")
PREDICTIONS = Flag("predictions", str, "Answers to an exported probe, or lm_eval's samples.", hint="FILE")
ANSWER_COLUMNS = (
    Flag("id_column", str, "With --predictions: the column of the ids, or a dotted path such as request.id."),
    Flag("filter", str, "With lm_eval's samples: the filter to read, if it logged several."),
)


def ladder_flags(steps: int) -> list[Flag]:
    return [
        Flag(
            "steps",
            str,
            f"For the ladder: every length up to N, or a list such as 0,8,32. Default: {steps}.",
            hint="N",
        ),
        Flag("distractors", int, "For the ladder: how many more premises lead nowhere. Default: 0."),
        Flag("logic", str, "For the ladder: rules, syllogisms or counting. Default: all three."),
    ]


SAMPLING = (
    SEED._replace(help="In English: chooses the sample."),
    Flag("max_pairs", int, "In English: how many pairs, besides 24 sanity items. Default: 96 for each law."),
    Flag("vocabulary", str, "In English: ordinary, nonsense or implausible. Default: all three."),
    *ladder_flags(PROBE_STEPS),
)
HOSTS = (
    Flag("distributed", bool, "Share the seeds among the processes that JAX finds, on TPUs or Slurm.", False),
    Flag("coordinator", str, "Or name the first process's address yourself.", hint="HOST:PORT"),
    Flag("num_processes", int, "With --coordinator: how many processes there are."),
    Flag("process_id", int, "With --coordinator: this one's number, from 0."),
    Flag("bind_address", str, "Where process 0 listens, if not at --coordinator.", hint="HOST:PORT"),
)

DATA_DIR = Flag("data_dir", str, "The folder of public data. Default: $TENSORNLI_DATA, or data.", hint="DIR")
VECTORS = Flag("vectors", str, "Pretrained word vectors: GloVe, or word2vec text or binary.", hint="FILE")


def _field_flag(field: Field[Any], *remarks: str) -> Flag:
    """The flag for a field of a dataclass. It has no default, so that a recipe can supply one."""
    sentences = [field.metadata["help"]]
    if choices := field.metadata["choices"]:
        sentences.append(f"One of: {', '.join(choices)}.")
    return Flag(field.name, type(field.default), " ".join([*sentences, *remarks]))


READING = [_field_flag(each) for each in Reading.flags()]
TABLE_READING = [_field_flag(each) for each in fields(TableOptions)]
ENCODING = next(flag for flag in READING if flag.name == "encoding")

# A recipe replaces most of Config's defaults, so the help shows only those that no recipe touches.
_SHOWN_DEFAULTS = ("model", "word_dim")


def setting_flags(*names: str, of: type = Config) -> list[Flag]:
    """Makes a flag for each named field of the dataclass `of`, or for all its fields."""

    def flag(field: Field[Any]) -> Flag:
        remarks = []
        if not names and (of is not Config or field.name in _SHOWN_DEFAULTS):
            remarks.append(f"Default: {field.default}.")
        if of is Config and field.name in PARTICULAR_SETTINGS:
            remarks.append(describe_readers(field.name))
        return _field_flag(field, *remarks)

    return [flag(each) for each in fields(of) if not names or each.name in names]


def settings(given: SimpleNamespace, of: type = Config) -> dict[str, Any]:
    """The fields of the dataclass `of` that were given as flags."""
    values = {each.name: getattr(given, each.name, None) for each in fields(of)}
    return {name: value for name, value in values.items() if value is not None}


def options(given: SimpleNamespace, of: type[TableOptions] = Reading) -> dict[str, Any]:
    """The options for reading files that were given as flags, checked."""
    return of(**settings(given, of)).given()


def data_dir(given: SimpleNamespace) -> str | None:
    """The folder of public data, from its flag or else from the environment."""
    return os.environ.get("TENSORNLI_DATA") if given.data_dir is None else given.data_dir


def seeds(given: SimpleNamespace) -> list[int]:
    """The seeds' numbers, from --seeds and --first_seed."""
    return seed_list(range(given.first_seed, given.first_seed + given.seeds))


def oracle(given: SimpleNamespace) -> Oracle:
    """Makes the oracle that the flags of `ORACLE` ask for, and those of `CONVENTIONS` if there are any."""
    lexicon = read_lexicon(given.lexicon, given.encoding) if given.lexicon else None
    chosen = settings(given, Conventions)
    if given.empty_restrictors and chosen.setdefault("restrictors", "none") != "none":
        raise InputError(f"empty restrictors rule out restrictors={chosen['restrictors']}")
    return Oracle(lexicon, conventions=Conventions(**chosen), english=getattr(given, "english", False))


def sampling(given: SimpleNamespace) -> Sampling:
    """How to sample a probe in English, from the flags of `SAMPLING` and --lexicon."""
    from tensornli.probes.drawing import Sampling

    lexicon = read_lexicon(given.lexicon, getattr(given, "encoding", None)) if given.lexicon else None
    ladder = given.steps, given.distractors, given.logic
    return Sampling.of(given.seed, given.max_pairs, given.vocabulary, lexicon, *ladder)


def connect(given: SimpleNamespace) -> None:
    """Joins the other hosts, if the flags ask for that."""
    address = (given.coordinator, given.num_processes, given.process_id)
    if given.distributed or address != (None, None, None):
        tensornli.connect(*address, given.bind_address)
        # Gloo, which joins CPU hosts, prints to descriptor 1. Only Python keeps the real standard output.
        sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
        os.dup2(2, 1)
    elif given.bind_address:
        raise InputError("--bind_address needs --coordinator or --distributed")
