"""A pretrained model's logits on disk, so that a command that was cut off goes on where it stopped."""

from __future__ import annotations

import contextlib
import json
import sqlite3
import warnings
from collections.abc import Mapping, Sequence

from tensornli.base.errors import DataWarning
from tensornli.base.files import cache_folder

_CREATE = "CREATE TABLE IF NOT EXISTS logits (model, input, output, PRIMARY KEY (model, input))"


class StoredLogits:
    """A table in the user's cache folder, from a model's checksum and its input to its output.

    If that cannot be used, there is one warning, and nothing is stored.
    """

    def __init__(self, model: str) -> None:
        self._model, self._is_usable = model, True

    def read(self) -> dict[str, list[float]]:
        """Gives the model's logits for each input that it has had."""
        rows = self._execute("SELECT input, output FROM logits WHERE model = ?", [self._model])
        return {text: json.loads(output) for text, output in rows}

    def write(self, logits: Mapping[str, list[float]]) -> None:
        """Adds the logits for some inputs."""
        values = [each for text, output in logits.items() for each in (self._model, text, json.dumps(output))]
        self._execute(
            f"INSERT OR REPLACE INTO logits VALUES {', '.join(['(?, ?, ?)'] * len(logits))}", values
        )

    def _execute(self, statement: str, values: Sequence[str]) -> list[tuple[str, str]]:
        if not self._is_usable:
            return []
        try:
            path = cache_folder("answers") / "logits.sqlite"
            with contextlib.closing(sqlite3.connect(path, timeout=30)) as database, database:
                database.execute(_CREATE)
                return database.execute(statement, values).fetchall()
        except (OSError, RuntimeError, sqlite3.Error) as error:
            self._is_usable = False
            message = f"tensornli's cache folder cannot keep answers, so this could not resume: {error}"
            warnings.warn(message, DataWarning, stacklevel=2)
            return []
