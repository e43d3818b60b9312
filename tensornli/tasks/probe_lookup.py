"""Finding the probe that a name or a file stands for, in the language that a network knows."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace

from tensornli.base.errors import InputError, unknown
from tensornli.base.files import PathLike
from tensornli.data.formats.options import Reading
from tensornli.data.tables.frames import FRAME_NAME, Frame
from tensornli.data.vocabulary import Vocabulary
from tensornli.logic.lexicon import Lexicon, task_lexicon
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relations import RELATIONS
from tensornli.tasks.english.law_table import LAWS
from tensornli.tasks.languages import LANGUAGES, Language
from tensornli.tasks.own_language import language_of
from tensornli.tasks.probe_files import read_probe
from tensornli.tasks.probes import PROBES, Probe
from tensornli.tasks.quantifier_sentences import is_compquant, to_compquant

_MISSING_WORDS_SHOWN = 20


class UnsuitableProbeError(InputError):
    """The probe is in order, but the network lacks its labels or its words."""


def find_probe(
    source: PathLike | Frame,
    labels: Sequence[str],
    vocabulary: Vocabulary,
    place: str,
    oracle: Oracle | None = None,
    reading: Reading | None = None,
    lexicon: Lexicon | None = None,
) -> tuple[str, Probe]:
    """Builds a named probe or reads one, and checks that a network can take it.

    Args:
        source: A probe's name, or a file or a data frame of pairs.
        labels: The network's labels.
        vocabulary: Its words.
        place: What an error calls the network or its training data.
        oracle: Checks the labels of a file. The default knows the words of the logic tasks.
        reading: How to read a file.
        lexicon: That of the network's training data, if it has its own. Named probes are built from it.

    Returns:
        The probe's name, and the probe, with its pairs and its control spelt as the vocabulary has it.
    """
    name = FRAME_NAME if isinstance(source, Frame) else os.fspath(source)
    if name in LAWS and name not in PROBES:
        raise UnsuitableProbeError(
            f"{place}: {name} is only in English, which needs a run on three-way labels"
        )
    if name not in (*PROBES, FRAME_NAME) and not os.path.exists(name):  # noqa: PTH110 (never raises)
        raise InputError(f"{unknown('probe', name, PROBES)}, a file of pairs or, as a flag, all")
    if tuple(labels) != RELATIONS:
        raise UnsuitableProbeError(
            f"{place}: {name} needs the seven relations, and this run has {', '.join(labels)}"
        )
    words = vocabulary.words
    if name in PROBES:
        found = PROBES[name](language_for(tuple(words), lexicon, oracle))
        if not len(found.pairs):
            raise UnsuitableProbeError(f"{place}: the run's words make no pair of {name}")
    else:
        if lexicon and (oracle is None or oracle.lexicon is task_lexicon()):
            oracle = Oracle(lexicon, conventions=oracle.conventions if oracle else None)
        found = read_probe(source, oracle or task_oracle(), words, reading)
    if is_compquant(words):
        found = replace(found, pairs=to_compquant(found.pairs), control=to_compquant(found.control))
    if missing := vocabulary.missing([*found.pairs.words, *found.control.words]):
        shown = ", ".join(missing[:_MISSING_WORDS_SHOWN])
        raise UnsuitableProbeError(f"{place}: {name} needs words that this run never saw: {shown}")
    return name, found


def language_for(words: tuple[str, ...], lexicon: Lexicon | None, oracle: Oracle | None) -> Language:
    """Prefers the network's own lexicon, then a built-in language that it knows, and then the oracle's."""
    nearest = max(LANGUAGES, key=lambda language: len(language.vocabulary.intersection(words)))
    knows_its_nouns = set(nearest.words["NOUN"]).issubset(words)
    if lexicon is None and oracle and oracle.lexicon is not task_lexicon() and not knows_its_nouns:
        lexicon = oracle.lexicon
    return (lexicon and language_of(lexicon, words)) or nearest
