"""Lemmas and inflections, from LemmInflect, and the entries that stand for English words in formulas."""

import importlib
import re
import sys
from collections.abc import Collection
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tensornli.logic.lexicon import ADJECTIVE, NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon

_VOWEL_SOUND = re.compile(r"(?!eu|ewe|one\b|uni[^dmn]|u[bkrst][aeiou])[aeiou]|heir|hono|honest|hour")
_REGULAR_ENDINGS = {"NOUN": [("s$", ""), ("es$", ""), ("ies$", "y"), (r"(.)\1es$", r"\1")]}
_REGULAR_ENDINGS["VERB"] = [*_REGULAR_ENDINGS["NOUN"], ("ed$", ""), ("ed$", "e"), (r"(.)\1ed$", r"\1")]
_IRREGULAR_NOUNS = {"people": "person", "oxen": "ox"}  # The dictionary takes these for singulars.
# The dictionary's first plural of these is not the usual one.
_USUAL_PLURALS = {
    **{singular: plural for plural, singular in _IRREGULAR_NOUNS.items()},
    **{x: x for x in "aircraft bison cod fish reindeer salmon shrimp squid swine".split()},
}


@lru_cache(maxsize=1 << 16)
def dictionary_entry(word: str) -> dict[str, tuple[str, ...]]:
    """The lemmas of a word in lower case as a `NOUN`, `VERB`, `ADJ` or `ADV`. Another word has none.

    >>> dictionary_entry("saw"), dictionary_entry("wugs")
    ({'NOUN': ('saw',), 'VERB': ('see', 'saw')}, {})
    """
    if word.startswith("non-"):
        plain = dictionary_entry(word.removeprefix("non-"))
        return {part: tuple(f"non-{x}" for x in each) for part, each in plain.items() if part != "VERB"}
    if word in _IRREGULAR_NOUNS:
        return {"NOUN": (_IRREGULAR_NOUNS[word],)}
    lemmatiser = _lemminflect()
    return {**lemmatiser.getAllLemmas(word, "PROPN"), **lemmatiser.getAllLemmas(word)}


@lru_cache(maxsize=1 << 16)
def lemmas(word: str, part_of_speech: str) -> tuple[str, ...]:
    """The lemmas of a lower-case word as a `NOUN` or a `VERB`, likeliest first, or a guess at them.

    >>> lemmas("mice", "NOUN"), lemmas("wugs", "NOUN"), lemmas("blicked", "VERB")
    (('mouse',), ('wug',), ('blick',))
    """
    if known := dictionary_entry(word).get(part_of_speech):  # Of "leaves", "leaf" comes before "leave".
        return tuple(sorted(known, key=lambda lemma: not (word.endswith("ves") and lemma.endswith("f"))))
    endings = ("s",) if part_of_speech == "NOUN" else ("s", "ed", "ing")
    if len(word) < 3 or not word.endswith(endings) or word.endswith(("ss", "us")):
        return (word,)
    guessed = _lemminflect().getAllLemmasOOV(word, part_of_speech).get(part_of_speech, ())
    return tuple(filter(None, guessed)) or (word,)


def lemma_among(word: str, part_of_speech: str, others: Collection[str]) -> str:
    """A word's likeliest lemma, unless only another possible one is among the words around it.

    >>> lemma_among("leaves", "NOUN", {"leaf"}), lemma_among("razzies", "NOUN", {"razzie"})
    ('leaf', 'razzie')
    """
    possible = possible_lemmas(word, part_of_speech)
    return next((lemma for lemma in possible if lemma != word and lemma in others), possible[0])


@lru_cache(maxsize=1 << 16)
def possible_lemmas(word: str, part_of_speech: str) -> tuple[str, ...]:
    """A word that the dictionary lacks may have any regular ending."""
    endings = () if dictionary_entry(word) else _REGULAR_ENDINGS[part_of_speech]
    regular = (re.sub(ending, stem, word) for ending, stem in endings)
    return tuple(dict.fromkeys([*lemmas(word, part_of_speech), *regular]))


def inflected(lemma: str, tag: str) -> str:
    """The form of a lemma that a Penn tag names.

    >>> inflected("mouse", "NNS"), inflected("chase", "VBZ"), inflected("see", "VBN")
    ('mice', 'chases', 'seen')
    """
    if tag == "NNS" and lemma in _USUAL_PLURALS:
        return _USUAL_PLURALS[lemma]
    return str(_lemminflect().getInflection(lemma, tag)[0])


def third_person(lemma: str) -> str:
    """Inflects a verb by rule, since LemmInflect's tables take longer to load than a whole inference."""
    verb, space, rest = lemma.partition(" ")
    if verb == "have":
        verb = "has"
    elif re.search("[^aeiou]y$", verb):
        verb = verb[:-1] + "ies"
    elif verb not in ("can", "could", "may", "might", "must", "should"):
        verb += "es" if verb.endswith(("s", "x", "z", "ch", "sh", "o")) and not verb.endswith("oo") else "s"
    return verb + space + rest


def comparative(adjective: str) -> str:
    """The form that goes before "than".

    >>> [comparative(each) for each in ("big", "happy", "good", "careful")]
    ['bigger', 'happier', 'better', 'more careful']
    """
    stems = (adjective, adjective[:-1], adjective[:-1] + "i", adjective + adjective[-1])
    forms = (*(f"{stem}er" for stem in stems), "better", "worse")
    known = (x for x in forms if x != adjective and adjective in dictionary_entry(x).get("ADJ", ()))
    return next(known, f"more {adjective}")


def with_article(noun: str) -> str:
    """Puts "a" or "an" before a noun.

    >>> with_article("owl"), with_article("unicorn")
    ('an owl', 'a unicorn')
    """
    return f"{'an' if _VOWEL_SOUND.match(noun.lower()) else 'a'} {noun}"


class _NoSpacy:
    """Makes spaCy seem not to be installed, while it stands in `sys.meta_path`."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "spacy":
            raise ImportError(name)


@cache
def _lemminflect() -> Any:
    """Imports LemmInflect. If it found spaCy it would import that too, which doubles the time of `relate`."""
    sys.meta_path.insert(0, finder := _NoSpacy())
    try:
        return importlib.import_module("lemminflect")
    finally:
        sys.meta_path.remove(finder)


# The categories that only English has.
NAME = "name"
PREPOSITION = "preposition"  # Alone, or after a noun or an adjective, as in "friend of".
MODIFIED_VERB = "modified verb"  # A transitive verb with a second object, as in "cut with".
COMPARATIVE = "comparative"  # Its lemma is "taller", which also serves for "as tall as" and "less tall than".
PHRASE = "phrase"  # A verb phrase that is not analysed, such as "can swim".

# Nouns and adjectives share their spelling, so that "is a human" and "is human" mean the same.
_SPELLINGS = {VERB: "to {}", TRANSITIVE: "to {} X", PREPOSITION: "{} X", MODIFIED_VERB: "to {} X Y"}
_SPELLINGS[COMPARATIVE] = "{} than X"


class Entry(NamedTuple):
    """A word with its category. Its lemma may have spaces, as "stare at" has. Only a name has capitals.

    Where one word is said of several times, or is relative to several nouns, each use is an entry.
    """

    category: str
    lemma: str
    time: str = ""
    compared_with: str = ""

    @property
    @lru_cache(maxsize=1 << 16)  # noqa: B019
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
    """The entry for a word of a lexicon, in which `_` stands for a space.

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
    return frozenset(entry_of(word, category).lemma for word, category in lexicon.categories.items())
