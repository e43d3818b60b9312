"""Words and their numbers."""

import warnings
from collections.abc import Iterable

from tensornli.base.errors import DataWarning, excerpt

UNKNOWN = 0


class Vocabulary:
    """Numbers its words from 1. Every other word is `UNKNOWN`, which has no spelling to collide with.

    >>> vocabulary = Vocabulary(["all", "pets"])
    >>> vocabulary.index("pets"), vocabulary.index("cats"), vocabulary.rows
    (2, 0, 3)
    """

    def __init__(self, words: Iterable[str], lowercase: bool = False) -> None:
        self.words, self.lowercase = tuple(words), lowercase
        self._numbers = {word: number for number, word in enumerate(self.words, 1)}

    @property
    def rows(self) -> int:
        """The height of the embedding table."""
        return len(self.words) + 1

    def index(self, word: str) -> int:
        """The word's row in the embedding table."""
        return self._numbers.get(word.lower() if self.lowercase else word, UNKNOWN)

    def missing(self, words: Iterable[str]) -> list[str]:
        """Those of `words` that are unknown, each once."""
        return [word for word in dict.fromkeys(words) if self.index(word) == UNKNOWN]

    def warn_of_missing(self, words: Iterable[str], place: str) -> list[str]:
        """`missing`, with a warning that names the first few."""
        missing = self.missing(words)
        if missing:
            shown = ", ".join(map(excerpt, missing[:8])) + (", ..." if len(missing) > 8 else "")
            subject = "1 word" if len(missing) == 1 else f"{len(missing)} words"
            message = f"{place}: using the unknown-word vector for {subject} not seen in training: {shown}"
            warnings.warn(message, DataWarning, stacklevel=2)
        return missing
