"""Fetching the public data sets from their pinned sources."""

from __future__ import annotations

import hashlib
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt, unknown
from tensornli.base.files import PathLike, read_bytes, write_atomically

DEFAULT_FOLDER = "data"

_GITHUB = "https://raw.githubusercontent.com"
_PATIENCE = 20  # Seconds without an answer.

Entry = Mapping[str, Any]


def public_sets() -> dict[str, Any]:
    """For each name, its `citation` and its `files`."""
    return tomllib.loads(resources.files("tensornli.data").joinpath("public_sets.toml").read_text("utf-8"))


@explains_wrong_arguments
def download(
    names: str | Sequence[str],
    data_dir: PathLike | None = None,
    *,
    mirror: str | None = None,
    progress: bool = True,
) -> dict[str, list[str]]:
    """Fetches whichever files of these sets are not yet in `data_dir`, and gives `files` and `citations`.

    A file appears only once its checksum is right, and no file that is there is replaced by another.
    `mirror` stands in for GitHub's raw files, with the same paths under it.
    """
    sets, base = public_sets(), (mirror or _GITHUB).rstrip("/")
    asked = [name for each in ([names] if isinstance(names, str) else names) for name in each.split(",")]
    chosen = list(sets if "all" in asked else dict.fromkeys(asked))
    for name in chosen:
        if name not in sets:
            raise unknown("data set", name, [*sets, "all"])
    if not base.startswith(("http://", "https://")):
        raise InputError(
            f"the mirror must be an address that begins with http:// or https://, not {excerpt(base)}"
        )
    folder = Path(data_dir or DEFAULT_FOLDER)
    files = {folder / name / file: entry for name in chosen for file, entry in sets[name]["files"].items()}
    missing = {path: entry for path, entry in files.items() if not _in_place(path, entry)}
    for path, entry in list(missing.items()):
        try:
            content = _fetch(f"{base}/{entry['source']}", entry, progress)
        except (OSError, ValueError) as error:
            raise InputError(_by_hand(error, base, missing)) from None
        write_atomically(path, _kept(content, entry))
        del missing[path]
    return {
        "files": list(map(str, files)),
        "citations": list(dict.fromkeys(sets[x]["citation"] for x in chosen)),
    }


def _in_place(path: Path, entry: Entry) -> bool:
    """One that was fetched by hand, and still has lines to lose, loses them here."""
    if not path.exists():
        return False
    content = read_bytes(path)
    found = hashlib.sha256(content).hexdigest()
    if found not in (entry["sha256"], entry.get("kept")):
        raise InputError(
            f"{path}: is not the published file (its checksum differs); move it away, and try again"
        )
    if "lines" in entry and found == entry["sha256"]:
        write_atomically(path, _kept(content, entry))
    return True


def _fetch(url: str, entry: Entry, progress: bool) -> bytes:
    import pooch  # Slow to load.

    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 16, timeout=_PATIENCE)
    with tempfile.TemporaryDirectory() as scratch:
        return read_bytes(
            pooch.retrieve(url, f"sha256:{entry['sha256']}", "file", scratch, downloader=downloader)
        )


def _kept(content: bytes, entry: Entry) -> bytes:
    return b"".join(content.splitlines(keepends=True)[: entry.get("lines")])


def _by_hand(error: Exception, base: str, missing: Mapping[Path, Entry]) -> str:
    if status := getattr(getattr(error, "response", None), "status_code", None):
        cause = f"the server answered {status}"
    else:
        cause = (
            "it cannot be reached" if isinstance(error, OSError) else "what it sent has the wrong checksum"
        )
    lines = [f"  {base}/{entry['source']}\n    as {path}" for path, entry in missing.items()]
    advice = "Fetch these some other way, save them, and repeat the command to check them:"
    return "\n".join([f"cannot fetch {next(iter(missing))} from {base}: {cause}. {advice}", *lines])
