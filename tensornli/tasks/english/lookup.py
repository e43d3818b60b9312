"""Finding the probe in English that a name or a file stands for."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from tensornli.base.errors import InputError, unknown
from tensornli.base.files import PathLike
from tensornli.data.formats.options import Reading
from tensornli.data.tables.frames import Frame
from tensornli.tasks.english.drawing import Sampling, draw_probe
from tensornli.tasks.english.files import read_english_probe, warn_of_unproved_labels
from tensornli.tasks.english.law_table import EVERY_LAW, LAWS
from tensornli.tasks.english.probe import EnglishProbe


def is_named(source: PathLike | Frame) -> bool:
    """Says whether something is the name of a probe in English, and not a file."""
    return isinstance(source, str) and source in (*LAWS, EVERY_LAW)


def find_english_probe(source: PathLike | Frame, sampling: Sampling, reading: Reading) -> EnglishProbe:
    """Draws a named probe, or reads one from a file or a data frame."""
    if is_named(source):
        return draw_probe(str(source), sampling)
    if not isinstance(source, Frame) and not os.path.exists(source) and not Path(source).suffix:  # noqa: PTH110
        raise InputError(f"{unknown('probe', os.fspath(source), [*LAWS, EVERY_LAW])}, or a file of pairs")
    probe = read_english_probe(source, reading)
    if sampling.seed or sampling.vocabulary:
        raise InputError(
            f"{probe.name}: has its pairs already; a seed and a vocabulary are for a named probe"
        )
    if sampling.max_pairs is not None:
        probe = probe.cut_to(sampling.max_pairs)
    warn_of_unproved_labels(probe, sampling.lexicon)
    return probe


def find_english_probes(sources: Sequence[PathLike], sampling: Sampling) -> EnglishProbe:
    """Makes one probe of several, whose pairs must have different ids. `max_pairs` holds for each."""
    if not sources:
        raise InputError("outside models can be compared only on a probe, and none is named")
    probes = [find_english_probe(source, sampling, Reading()) for source in dict.fromkeys(sources)]
    owners: dict[str, EnglishProbe] = {}
    for probe in probes:
        for pair in probe.pairs:
            if (owner := owners.setdefault(pair.id, probe)) is not probe:
                raise InputError(f"{owner.name} and {probe.name} both have a pair with the id {pair.id!r}")
    pairs = tuple(pair for probe in probes for pair in probe.pairs)
    cut_ids = frozenset(each for probe in probes for each in probe.cut_ids)
    return EnglishProbe(", ".join(probe.name for probe in probes), pairs, cut_ids)
