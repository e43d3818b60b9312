"""The words of an English pair as the logic knows them, and the words of a lexicon that they stand for."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from tensornli.logic.english.morphology import lemmas
from tensornli.logic.lexicon import ADJECTIVE, NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon

# The categories that only English has.
NAME = "name"
PREPOSITION = "preposition"  # Alone, or after a noun or an adjective, as in "friend of".
MODIFIED_VERB = "modified verb"  # A transitive verb with a second object, as in "cut with".
PHRASE = "phrase"  # A verb phrase that is not analysed, such as "can swim".

# Nouns and adjectives share their spelling, so that "is a human" and "is human" mean the same.
_SPELLINGS = {VERB: "to {}", TRANSITIVE: "to {} X", PREPOSITION: "{} X", MODIFIED_VERB: "to {} X Y"}


class Entry(NamedTuple):
    """A word with its category. Its lemma may have spaces, as "stare at" has. Only a name has capitals.

    Where one word is said of several times, or is relative to several nouns, each use is an entry.
    """

    category: str
    lemma: str
    time: str = ""
    compared_with: str = ""

    @property
    def name(self) -> str:
        """What formulas call it."""
        return _SPELLINGS.get(self.category, "{}").format(self.lemma) + self.sense

    @property
    def sense(self) -> str:
        """What sets it apart from other uses of its word, in brackets, or else the empty string."""
        marks = ", ".join(filter(None, [self.compared_with and f"as {self.compared_with}s go", self.time]))
        return marks and f" ({marks})"

    @property
    def word(self) -> str:
        """How a lexicon would spell it."""
        return self.lemma.replace(" ", "_")


PERSON = Entry(NOUN, "person")


def entry_of(word: str, category: str) -> Entry:
    """Gives the entry for a word of a lexicon, in which `_` stands for a space.

    Examples:
        >>> entry_of("police_officers", NOUN).name, entry_of("stares_at", TRANSITIVE).name
        ('police officer', 'to stare at X')
    """
    words = word.lower().split("_")
    if category == NOUN:
        words[-1] = lemmas(words[-1], "NOUN")[0]
    elif category != ADJECTIVE:
        words[0] = lemmas(words[0], "VERB")[0]
    return Entry(category, " ".join(words))


@lru_cache(maxsize=64)
def words_by_name(lexicon: Lexicon) -> dict[str, str]:
    """Maps the name that an English formula would use to each word of a lexicon."""
    words = ((word, category) for word, category in lexicon.categories.items() if category != SENTENCE)
    return {entry_of(word, category).name: word for word, category in words}


@lru_cache(maxsize=64)
def lemmas_of(lexicon: Lexicon) -> frozenset[str]:
    """Gives the lemmas of a lexicon's words."""
    return frozenset(entry_of(word, category).lemma for word, category in lexicon.categories.items())
