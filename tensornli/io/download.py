"""Fetching the public data sets from their pinned sources."""

import tempfile
import time
import tomllib
from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import Path
from typing import NotRequired, TypedDict

from tensornli.errors import InputError, excerpt, unknown
from tensornli.io.text import PathLike, read_bytes
from tensornli.io.writing import checksum, reserving, write_atomically

DEFAULT_FOLDER = "data"

_GITHUB = "https://raw.githubusercontent.com"
_TIMEOUT = 20  # Seconds without an answer.
_PAUSES = (0.5, 1, 2)  # Seconds before each further attempt at a file.


class PublicFile(TypedDict):
    """A file's entry in `public_sets.toml`."""

    source: str  # Its path under GitHub's raw files.
    sha256: str
    lines: NotRequired[int]  # How many of its lines to keep, if not all.
    kept: NotRequired[str]  # The checksum of those lines.


class PublicSet(TypedDict):
    citation: str
    files: dict[str, PublicFile]  # By their local names.


class Download(TypedDict):
    """The paths of all the sets' files, whether they were fetched or already there, and whom to cite."""

    files: list[str]
    citations: list[str]


def public_sets() -> dict[str, PublicSet]:
    return tomllib.loads(resources.files(__package__).joinpath("public_sets.toml").read_text("utf-8"))


def download(
    names: str | Sequence[str],
    data_dir: PathLike | None = None,
    *,
    mirror: str | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Download:
    """Fetches those files of some public data sets that are not yet in a folder.

    A file appears only once its checksum is right. A dropped connection or a server's error is tried three
    more times. If that fails, the `InputError` lists each address, and where to save its file.

    Args:
        names: Data sets such as `sick` and `sst`, in a list or between commas, or `all`.
        data_dir: The folder, in which each set gets one of its own. The default is `data`.
        mirror: An address to use in place of GitHub's raw files, with the same paths under it.
        overwrite: Whether to replace a file that is not the published one.
    """
    sets = public_sets()
    chosen = _choose_sets(names, sets)
    server = (mirror or _GITHUB).rstrip("/")
    if not server.startswith(("http://", "https://")):
        wanted = "an address that begins with http:// or https://"
        raise InputError(f"the mirror must be {wanted}, not {excerpt(server)}")
    folder = Path(data_dir or DEFAULT_FOLDER)
    files = {folder / name / file: entry for name in chosen for file, entry in sets[name]["files"].items()}
    missing = {path: entry for path, entry in files.items() if not _check_and_trim(path, entry, overwrite)}
    for path, entry in list(missing.items()):
        with reserving(path, wait=True):  # Jobs that start together may ask for the same files.
            if not _is_in_place(path, entry):
                try:
                    content = _fetch(f"{server}/{entry['source']}", entry["sha256"], progress)
                except (OSError, ValueError) as error:
                    raise InputError(_failure_message(error, server, missing)) from None
                write_atomically(path, _trimmed(content, entry))
        del missing[path]
    citations = dict.fromkeys(sets[name]["citation"] for name in chosen)
    return {"files": list(map(str, files)), "citations": list(citations)}


def _choose_sets(names: str | Sequence[str], sets: Mapping[str, PublicSet]) -> list[str]:
    asked = [name for each in ([names] if isinstance(names, str) else names) for name in each.split(",")]
    if "all" in asked:
        return list(sets)
    for name in asked:
        if name not in sets:
            raise unknown("data set", name, [*sets, "all"])
    return list(dict.fromkeys(asked))


def _check_and_trim(path: Path, entry: PublicFile, overwrite: bool) -> bool:
    """Whether the published file is there. One that was fetched by hand may have lines to lose."""
    if _is_in_place(path, entry):
        return True
    if _checksum_of_file(path) == entry["sha256"]:
        with reserving(path, wait=True):
            write_atomically(path, _trimmed(read_bytes(path), entry))
        return True
    if path.exists() and not overwrite:
        advice = "move it away, or pass --overwrite"
        raise InputError(f"{path}: is not the published file (its checksum differs); {advice}")
    return False


def _is_in_place(path: Path, entry: PublicFile) -> bool:
    return _checksum_of_file(path) == entry.get("kept", entry["sha256"])


def _checksum_of_file(path: Path) -> str | None:
    return checksum(read_bytes(path)) if path.exists() else None


def _fetch(url: str, sha256: str, progress: bool) -> bytes:
    """Fetches a file, and tries again after a failure that may pass. pooch would try again after any."""
    import pooch  # Slow to load.

    pooch.get_logger().setLevel("ERROR")
    downloader = pooch.HTTPDownloader(progressbar=progress, chunk_size=1 << 16, timeout=_TIMEOUT)
    pauses = list(_PAUSES)
    while True:
        try:
            with tempfile.TemporaryDirectory() as scratch:
                fetched = pooch.retrieve(url, f"sha256:{sha256}", "file", scratch, downloader=downloader)
                return read_bytes(fetched)
        except OSError as error:
            if not pauses or ((status := _status(error)) and status < 500):
                raise
        time.sleep(pauses.pop(0))


def _status(error: Exception) -> int | None:
    """The HTTP status of a refusal, or `None` if the failure was of another kind."""
    return getattr(getattr(error, "response", None), "status_code", None)


def _trimmed(content: bytes, entry: PublicFile) -> bytes:
    return b"".join(content.splitlines(keepends=True)[: entry.get("lines")])


def _failure_message(error: Exception, server: str, missing: Mapping[Path, PublicFile]) -> str:
    """Says why the first of the missing files did not come, and how to fetch them all by hand."""
    if status := _status(error):
        cause = f"the server answered {status}"
    elif isinstance(error, OSError):
        cause = "it cannot be reached, or drops the connection"
    else:
        cause = "what it sent has the wrong checksum"
    lines = [f"  {server}/{entry['source']}\n    as {path}" for path, entry in missing.items()]
    advice = "Fetch these some other way, save them, and repeat the command to check them:"
    return "\n".join([f"cannot fetch {next(iter(missing))} from {server}: {cause}. {advice}", *lines])
