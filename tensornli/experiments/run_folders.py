"""Where experiments keep their runs. A folder's name says what it holds, so experiments share them."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from tensornli.settings.config import Config
from tensornli.settings.recipes import departures

_LONGEST = 180  # File systems allow 255.


def run_name(config: Config, labels: str, compquant: bool) -> str:
    """The model, its sizes, and whatever departs from the defaults.

    >>> from tensornli import configure
    >>> run_name(configure("trnn", "bowman", l2=0.001), "sound", False)
    'trnn-25-75-sound-bowman-l2=0.001'
    """
    parts = [config.model, config.word_dim, config.compare_dim]
    parts += ["sound"] * (labels == "sound") + ["compquant"] * compquant
    parts += [config.recipe] * (config.recipe != "fast")
    parts += [f"{k}={v}" for k, v in departures(config).items() if k not in ("word_dim", "compare_dim")]
    name = "-".join(map(str, parts))
    return (
        name if len(name) < _LONGEST else f"{name[:_LONGEST]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    )


def folders_for(parent: Path, name: str, seeds: Sequence[int]) -> dict[Path, range]:
    """Run folders that hold these seeds between them, each with all of its own: old ones first, then new."""
    pattern = re.compile(re.escape(name) + r"_seeds([0-9]+)-([0-9]+)")
    matches = map(pattern.fullmatch, sorted(each.name for each in parent.glob("*")))
    spans = [range(int(match[1]), int(match[2]) + 1) for match in matches if match]
    wanted, chosen = set(seeds), []
    for span in sorted(spans, key=lambda span: (-sum(seed in span for seed in seeds), len(span))):
        if any(seed in span for seed in wanted):
            chosen.append(span)
            wanted = {seed for seed in wanted if seed not in span}
    for _, group in groupby(enumerate(sorted(wanted)), lambda item: item[1] - item[0]):
        in_a_row = [seed for _, seed in group]
        chosen.append(range(in_a_row[0], in_a_row[-1] + 1))
    return {parent / f"{name}_seeds{span[0]}-{span[-1]}": span for span in sorted(chosen, key=min)}
