"""Results of several files, such as a report, and the list by which a later command knows them for ours.

The list is a hidden file beside the result's main file, with a checksum of each. A file that the user has
edited since is the user's. docs/runs.md has the format.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from tensornli.base.errors import InputError
from tensornli.base.files import read_bytes
from tensornli.base.outputs import ADVICE, check_outputs, is_input, require_replaceable, write_outputs
from tensornli.base.writing import explaining_write_errors, remove_partials, write_json

_FORMAT = 1


class Written:
    """What we last wrote of the result whose main file is `main`. A list that cannot be read is empty.

    Attributes:
        request: What the result was made from, if the command said.
        list_file: Where the list is.
    """

    def __init__(self, main: Path) -> None:
        self.main, self.list_file = main, main.with_name(f".{main.name}.written")
        self.request = ""
        self._checksums: dict[Path, list[str]] = {}
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            stored = json.loads(self.list_file.read_bytes())
            names = [x for x in stored["files"] if not Path(x).is_absolute() and ".." not in Path(x).parts]
            self._checksums = {main.parent / name: list(stored["files"][name]) for name in names}
            self.request = stored["request"]

    def unchanged(self) -> list[Path]:
        """Lists the files that are still as we wrote them."""
        present = (path for path in self._checksums if path.is_file())
        return [path for path in present if _checksum(read_bytes(path)) in self._checksums[path]]

    def check(self, overwrite: bool, others: Iterable[Path] = (), advice: str = ADVICE) -> None:
        """Raises, before the work, if writing the result again would replace a file that is not ours."""
        unchanged = self.unchanged()
        for path in dict.fromkeys([self.main, *others, *self._checksums]):
            if path.exists() and path not in unchanged and not overwrite:
                require_replaceable(path)
                cause = "has changed since we wrote it" if path in self._checksums else "already exists"
                raise InputError(f"{path}: {cause}; {advice}")

    def write(self, contents: Mapping[Path, bytes], overwrite: bool, request: str = "") -> None:
        """Writes the result, and removes those of our unchanged files that it no longer has.

        Args:
            contents: The bytes for each path.
            overwrite: Whether to replace files that are not ours.
            request: For data, what it is made from. Unlike a report, data is replaced only with `overwrite`.
        """
        earlier = self.unchanged()
        check_outputs(contents, overwrite, own=() if request else earlier)
        new = {path: [_checksum(content)] for path, content in contents.items()}
        # After a kill each file is the old one or the new, so until the end the list has both.
        self._store(new | {path: self._checksums[path] + new.get(path, []) for path in earlier}, request)
        write_outputs(contents, overwrite=True)
        for path in earlier:
            if path not in contents and not is_input(path):
                with explaining_write_errors(path):
                    path.unlink()
        self._store(new, request)

    def _store(self, checksums: Mapping[Path, list[str]], request: str) -> None:
        files = {path.relative_to(self.main.parent).as_posix(): each for path, each in checksums.items()}
        with explaining_write_errors(self.list_file):
            remove_partials(self.list_file)
        write_json(self.list_file, {"format": _FORMAT, "request": request, "files": files})


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
