"""Going on with a run folder whose recipe has changed since it was made."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tensornli.errors import DataWarning, InputError
from tensornli.runs import hosts
from tensornli.runs.folder import Manifest, read_manifest
from tensornli.settings.config import Config
from tensornli.settings.recipes import configure, earlier_configs

Configs = dict[Path, Config]


def configs_for(settings: Mapping[Path, Mapping[str, Any]], overwrite: bool) -> Configs:
    """Makes each run folder's config from the settings that the user gave for it.

    If a folder holds what an earlier release made of the same settings, that release's config is used, with
    a warning, for all the folders of a sweep alike. Any other difference is left for the folder to refuse.

    Args:
        settings: For each folder, the arguments of `configure`.
        overwrite: Whether the folders start afresh, and so under today's recipe.
    """
    by_folder = [[configure(**own), *earlier_configs(**own)] for own in settings.values()]
    # Each release's configs of all the folders, with today's first.
    by_release = [dict(zip(settings, each, strict=True)) for each in zip(*by_folder, strict=True)]
    found = _release_of_stored_runs(by_release) if hosts.is_first() and not overwrite else 0
    release = hosts.broadcast(found)
    if release != 0:
        folder = next(iter(settings))
        message = _say_what_is_kept(folder, now=by_release[0][folder], then=by_release[release][folder])
        warnings.warn(message, DataWarning, stacklevel=4)
    return by_release[release]


def _release_of_stored_runs(by_release: Sequence[Configs]) -> int:
    """Gives the place of the newest release whose config some folder holds, or 0 if there is none."""
    stored = {folder: each.config for folder in by_release[0] if (each := _stored_manifest(folder))}
    for release, configs in enumerate(by_release):
        if any(config == stored.get(folder) for folder, config in configs.items()):
            return release
    return 0


def _stored_manifest(folder: Path) -> Manifest | None:
    try:
        return read_manifest(folder)
    except InputError:
        return None


def _say_what_is_kept(folder: Path, now: Config, then: Config) -> str:
    kept = ", ".join(
        f"{name} is {getattr(then, name)}, not {value}"
        for name, value in vars(now).items()
        if value != getattr(then, name)
    )
    return f"{folder}: keeps the earlier settings that it was made with ({kept}); --overwrite starts afresh"
