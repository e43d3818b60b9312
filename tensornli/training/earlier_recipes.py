"""Going on with a run folder whose recipe has changed since it was made."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensornli.base.errors import DataWarning, InputError
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure, earlier_configs
from tensornli.training import hosts
from tensornli.training.folder import read_manifest


def configs_for(settings: Mapping[Path, Mapping[str, Any]], overwrite: bool) -> dict[Path, Config]:
    """Each folder's config, from the settings that the user gave for it.

    If a folder holds what an earlier release made of the same settings, that release's recipe holds,
    for all the folders of a sweep alike. Any other difference is left for the folder to refuse.
    """
    editions = [
        dict(zip(settings, configs, strict=True))
        for configs in zip(
            *([configure(**own), *earlier_configs(**own)] for own in settings.values()), strict=True
        )
    ]
    stored = {folder: _stored_config(folder) for folder in settings if hosts.is_first() and not overwrite}
    matching = (n for n, configs in enumerate(editions) if any(configs[x] == stored[x] for x in stored))
    chosen = hosts.broadcast(next(matching, 0))
    if chosen:
        folder = next(iter(settings))
        now, then = (vars(editions[n][folder]) for n in (0, chosen))
        kept = ", ".join(
            f"{name} is {then[name]}, not {now[name]}" for name in now if now[name] != then[name]
        )
        message = f"{folder}: keeps the earlier {then['recipe']} recipe that it was made with ({kept})"
        warnings.warn(f"{message}; --overwrite starts afresh", DataWarning, stacklevel=4)
    return editions[chosen]


def _stored_config(folder: Path) -> Config | None:
    with contextlib.suppress(InputError):
        return read_manifest(folder).config
    return None
