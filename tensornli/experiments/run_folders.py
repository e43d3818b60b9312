"""The names of the folders in which experiments keep their runs.

A name says all that sets a run apart, so experiments that need the same run find the same folder.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection, Iterable
from pathlib import Path

from tensornli.settings.config import Config
from tensornli.settings.recipes import departures

_LONGEST_NAME = 180  # File systems allow 255.


def run_name(config: Config, labels: str | None, compquant: bool) -> str:
    """Names a run by its model, its sizes, and whatever departs from the defaults.

    Args:
        config: The run's settings.
        labels: `sound`, if its data is a public set that was relabelled.
        compquant: Whether its data has compositional determiners.

    Returns:
        The name, without the seeds. One that would be too long is cut short, and ends in a hash.

    Examples:
        >>> from tensornli import configure
        >>> run_name(configure("trnn", "bowman", l2=0.001), "sound", False)
        'trnn-25-75-sound-bowman-l2=0.001'
    """
    parts = [config.model, str(config.word_dim), str(config.compare_dim)]
    if labels == "sound":
        parts.append("sound")
    if compquant:
        parts.append("compquant")
    if config.recipe != "fast":
        parts.append(config.recipe)
    for setting, value in departures(config).items():
        if setting not in ("word_dim", "compare_dim"):
            parts.append(f"{setting}={value}")
    name = "-".join(parts)
    if len(name) < _LONGEST_NAME:
        return name
    return f"{name[:_LONGEST_NAME]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def folders_for(parent: Path, name: str, seeds: Collection[int]) -> dict[Path, range]:
    """Chooses run folders that hold these seeds between them, and names new ones only for missing seeds.

    Args:
        parent: The folder of a fold's runs.
        name: What `run_name` gives.
        seeds: The seeds that are wanted.

    Returns:
        Each folder with all of its seeds, of which some may not be wanted, in the order of the seeds.
    """

    def most_wanted_then_shortest(span: range) -> tuple[int, int]:
        return -sum(seed in span for seed in seeds), len(span)

    missing, chosen = set(seeds), []
    for span in sorted(_existing_spans(parent, name), key=most_wanted_then_shortest):
        if held := {seed for seed in missing if seed in span}:
            chosen.append(span)
            missing -= held
    chosen += _consecutive_spans(missing)
    chosen.sort(key=lambda span: span.start)
    return {parent / f"{name}_seeds{span[0]}-{span[-1]}": span for span in chosen}


def _existing_spans(parent: Path, name: str) -> list[range]:
    pattern = re.compile(re.escape(name) + r"_seeds([0-9]+)-([0-9]+)")
    matches = (pattern.fullmatch(folder.name) for folder in sorted(parent.glob("*")))
    return [range(int(match[1]), int(match[2]) + 1) for match in matches if match]


def _consecutive_spans(seeds: Iterable[int]) -> list[range]:
    spans: list[range] = []
    for seed in sorted(seeds):
        start = spans.pop().start if spans and spans[-1].stop == seed else seed
        spans.append(range(start, seed + 1))
    return spans
