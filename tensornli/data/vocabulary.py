"""Words and their numbers."""

import warnings
from collections.abc import Iterable

from tensornli.base.errors import DataWarning, excerpt
from tensornli.base.wording import plural

UNKNOWN = 0

_WORDS_SHOWN = 8


class Vocabulary:
    """Numbers its words from 1. Every other word is `UNKNOWN`, which has no spelling to collide with.

    Args:
        words: The known words, in order.
        lowercase: Whether a word is put in lower case before it is looked up.

    Examples:
        >>> vocabulary = Vocabulary(["all", "pets"])
        >>> vocabulary.index("pets"), vocabulary.index("cats"), vocabulary.rows
        (2, 0, 3)
    """

    def __init__(self, words: Iterable[str], lowercase: bool = False) -> None:
        self.words, self.lowercase = tuple(words), lowercase
        self._numbers = {word: number for number, word in enumerate(self.words, 1)}

    @property
    def rows(self) -> int:
        """The number of rows in the embedding table: one for each word, and one for `UNKNOWN`."""
        return len(self.words) + 1

    def index(self, word: str) -> int:
        """Finds a word's row in the embedding table."""
        return self._numbers.get(word.lower() if self.lowercase else word, UNKNOWN)

    def missing(self, words: Iterable[str]) -> list[str]:
        """Lists those of the words that are unknown, each once."""
        return [word for word in dict.fromkeys(words) if self.index(word) == UNKNOWN]

    def warn_of_missing(self, words: Iterable[str], place: str) -> list[str]:
        """Lists the unknown words, and warns of the first few as standing in `place`, such as a file."""
        missing = self.missing(words)
        if missing:
            shown = ", ".join(map(excerpt, missing[:_WORDS_SHOWN]))
            if len(missing) > _WORDS_SHOWN:
                shown += ", ..."
            subject = plural(len(missing), "word")
            message = f"{place}: using the unknown-word vector for {subject} not seen in training: {shown}"
            warnings.warn(message, DataWarning, stacklevel=2)
        return missing
