"""The flags that several commands share, each defined once."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import Field, fields
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import tensornli
from tensornli.base.errors import InputError
from tensornli.cli.command import Flag
from tensornli.data.formats.options import Reading
from tensornli.data.tables.options import TableOptions
from tensornli.logic.conventions import GRANTS, Conventions
from tensornli.logic.lexicon import read_lexicon
from tensornli.logic.oracle import Oracle
from tensornli.settings.applicability import PARTICULAR_SETTINGS, describe_readers
from tensornli.settings.config import Config
from tensornli.settings.seeds import seed_list

if TYPE_CHECKING:
    from tensornli.tasks.english.drawing import Sampling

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
SAMPLING = (
    SEED._replace(help="In English: chooses the sample."),
    Flag("max_pairs", int, "In English: how many pairs, besides 24 sanity items. Default: 96 for each law."),
    Flag("vocabulary", str, "In English: ordinary, nonsense or implausible. Default: all three."),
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


def _help_of(setting: Field[Any]) -> str:
    choices = setting.metadata["choices"]
    return (
        f"{setting.metadata['help']} One of: {', '.join(choices)}." if choices else setting.metadata["help"]
    )


READING = [Flag(each.name, str, _help_of(each)) for each in fields(Reading)]
TABLE_READING = [Flag(each.name, str, _help_of(each)) for each in fields(TableOptions)]
ENCODING = next(flag for flag in READING if flag.name == "encoding")

# A recipe replaces most of Config's defaults, so the help shows only those that no recipe touches.
_SHOWN_DEFAULTS = ("model", "word_dim", "compare_dim")


def setting_flags(*names: str, of: type = Config) -> list[Flag]:
    """Makes a flag for each named field of the settings `of`, or for all their fields.

    These flags have no default of their own, so one that is not given is left to the recipe.
    """
    shown: Sequence[str] = ()
    if not names:
        shown = _SHOWN_DEFAULTS if of is Config else [each.name for each in fields(of)]
    made = []
    for each in fields(of):
        if names and each.name not in names:
            continue
        sentences = [_help_of(each)]
        if each.name in shown:
            sentences.append(f"Default: {each.default}.")
        if of is Config and each.name in PARTICULAR_SETTINGS:
            sentences.append(describe_readers(each.name))
        made.append(Flag(each.name, type(each.default), " ".join(sentences)))
    return made


def settings(given: SimpleNamespace, of: type = Config) -> dict[str, Any]:
    """Gives those fields of the settings `of` that were given as flags."""
    values = {each.name: getattr(given, each.name, None) for each in fields(of)}
    return {name: value for name, value in values.items() if value is not None}


def options(given: SimpleNamespace) -> dict[str, Any]:
    """Gives what the flags say about how to read files of examples."""
    return Reading(**{flag.name: getattr(given, flag.name) for flag in READING}).given()


def data_dir(given: SimpleNamespace) -> str | None:
    """Gives the folder of public data, from its flag or else from the environment."""
    return os.environ.get("TENSORNLI_DATA") if given.data_dir is None else given.data_dir


def seeds(given: SimpleNamespace) -> list[int]:
    """Gives the seeds' numbers, from --seeds and --first_seed."""
    return seed_list(range(given.first_seed, given.first_seed + given.seeds))


def table_options(given: SimpleNamespace) -> dict[str, Any]:
    """Gives what the flags say about how to read any table."""
    return TableOptions(**{flag.name: getattr(given, flag.name) for flag in TABLE_READING}).given()


def oracle(given: SimpleNamespace) -> Oracle:
    """Makes the oracle that the flags of `ORACLE` ask for, and those of `CONVENTIONS` if there are any."""
    lexicon = read_lexicon(given.lexicon, given.encoding) if given.lexicon else None
    conventions, english = Conventions(**settings(given, Conventions)), getattr(given, "english", False)
    return Oracle(lexicon, not given.empty_restrictors, conventions=conventions, english=english)


def sampling(given: SimpleNamespace) -> Sampling:
    """Gives what the flags of `SAMPLING` and --lexicon say about a probe in English."""
    from tensornli.tasks.english.drawing import Sampling  # Slow to load, for `--help`.

    lexicon = read_lexicon(given.lexicon, getattr(given, "encoding", None)) if given.lexicon else None
    return Sampling(given.seed, given.max_pairs, given.vocabulary, lexicon)


def connect(given: SimpleNamespace) -> None:
    """Joins the other hosts, if the flags ask for that."""
    address = (given.coordinator, given.num_processes, given.process_id)
    if given.distributed or address != (None, None, None):
        tensornli.connect(*address, given.bind_address)
        _keep_standard_output_for_results()
    elif given.bind_address:
        raise InputError("--bind_address needs --coordinator or --distributed")


def _keep_standard_output_for_results() -> None:
    """Gloo, which joins CPU hosts, prints to descriptor 1. Only Python keeps the real one."""
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors=sys.stdout.errors)
    os.dup2(2, 1)
