"""The words that fill a form. The lists, and what they take for common sense, are model-labelled."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

from tensornli.base.errors import unknown
from tensornli.logic.english.vocabulary import Entry, entry_of
from tensornli.logic.lexicon import ADJECTIVE, HEADINGS, NOUN, TRANSITIVE, VERB, Lexicon, own_lexicon
from tensornli.logic.worlds import Extension, World

VOCABULARIES = ("ordinary", "nonsense", "implausible")
OWN_VOCABULARY = "lexicon"

_CATEGORY_OF_SLOT = {"N": NOUN, "V": VERB, "T": TRANSITIVE, "A": ADJECTIVE}
_NAMES = ("Ann", "Bob", "Maria", "Omar")
_ADJECTIVES = "adjectives: tall young tired cheerful"  # Only the sanity items have any.

# Anyone can be any of these at once, and do any of these, so no word implies or excludes another.
_ORDINARY = (
    "nouns: baker pilot poet lawyer tourist teacher doctor plumber voter dentist banker gardener tenant",
    "nouns: chemist librarian pianist vegetarian taxpayer",
    "verbs: sing swim ski snore knit gamble meditate recycle jog sew whistle procrastinate",
    "transitive: admire envy visit invite interview praise",
    _ADJECTIVES,
)
_NONSENSE = (
    "nouns: wug blicket toma zorp nilp plim snarp vorn quib drell mib tupa brin lurt",
    "verbs: gorp blick zib mork prell glump tiv sprock frell klim",
    "transitive: pilk tulk gleeb krat dwem wob",
    _ADJECTIVES,
)

_TYPICAL_VERBS = {
    "dog": "bark",
    "cat": "meow",
    "horse": "gallop",
    "cow": "moo",
    "snake": "slither",
    "owl": "hoot",
    "duck": "quack",
    "wolf": "howl",
    "mouse": "squeak",
    "lion": "roar",
}
_CLASSES = {
    "animal": tuple(_TYPICAL_VERBS),
    "mammal": ("dog", "cat", "horse", "cow", "wolf", "mouse", "lion"),
}
_VERBS_OF_EVERYONE = ("breathe", "sleep")
_HUNTERS = {
    "dog": ("cat", "duck"),
    "cat": ("mouse",),
    "snake": ("mouse",),
    "owl": ("mouse", "snake"),
    "wolf": ("cow", "horse", "duck"),
    "lion": ("cow", "horse", "dog"),
}
_OF_A_KIND = 3  # The forms count up to three.


@dataclass(frozen=True)
class Vocabulary:
    """Some content words.

    Attributes:
        name: What results call it.
        lexicon: The words, with the relations among them that a reader may know.
        common_sense: If every hypothesis is to be implausible, a world in which it must be false.
        relative_pronoun: What opens a relative clause on its nouns.
    """

    name: str
    lexicon: Lexicon
    common_sense: World | None = None
    relative_pronoun: str = "that"

    @cached_property
    def unrelated(self) -> Lexicon:
        """The same words, with no relation among them."""
        lines = [f"{HEADINGS[category]}: {word}" for word, category in self.lexicon.categories.items()]
        return own_lexicon(lines, self.lexicon.name)

    def can_fill(self, slots: Sequence[str]) -> bool:
        """Says whether it has a different word for each of some slots."""
        return all(len(own) <= len(self._lemmas[kind]) for kind, own in _by_kind(slots).items())

    def draw(self, slots: Sequence[str], rng: random.Random) -> dict[str, str]:
        """Draws a different lemma for each slot."""
        return {"that": self.relative_pronoun} | {
            slot: lemma
            for kind, own in _by_kind(slots).items()
            for slot, lemma in zip(own, rng.sample(self._lemmas[kind], len(own)), strict=True)
        }

    @cached_property
    def _lemmas(self) -> dict[str, list[str]]:
        entries = dict.fromkeys(entry_of(word, its) for word, its in self.lexicon.categories.items())
        found = {
            kind: [entry.lemma for entry in entries if entry.category == category]
            for kind, category in _CATEGORY_OF_SLOT.items()
        }
        return found | {"P": list(_NAMES)}


@cache
def vocabulary_named(name: str) -> Vocabulary:
    """Gives one of `VOCABULARIES`."""
    if name not in VOCABULARIES:
        raise unknown("vocabulary", name, VOCABULARIES)
    if name == "ordinary":
        return Vocabulary(name, own_lexicon(_ORDINARY, name), relative_pronoun="who")
    if name == "nonsense":
        return Vocabulary(name, own_lexicon(_NONSENSE, name))
    lines = [
        f"nouns: {' '.join([*_TYPICAL_VERBS, *_CLASSES])}",
        f"verbs: {' '.join([*_TYPICAL_VERBS.values(), *_VERBS_OF_EVERYONE])}",
        "transitive: chase fear",
        _ADJECTIVES,
        *(f"{kind} < {wider}" for wider, kinds in _CLASSES.items() for kind in kinds),
        "mammal < animal",
    ]
    return Vocabulary(name, own_lexicon(lines, name), _common_sense())


def _common_sense() -> World:
    """Makes a world with a few typical animals of each kind, and a person for each name."""
    things = [*(kind for kind in _TYPICAL_VERBS for _ in range(_OF_A_KIND)), *_NAMES]

    def members(*kinds: str) -> set[int]:
        return {number for number, kind in enumerate(things) if kind in kinds}

    hunts = {pair for kind, prey in _HUNTERS.items() for pair in product(members(kind), members(*prey))}
    extensions: dict[str, Extension] = {
        **{kind: members(kind) for kind in things},
        **{wider: members(*kinds) for wider, kinds in _CLASSES.items()},
        **{Entry(VERB, verb).name: members(kind) for kind, verb in _TYPICAL_VERBS.items()},
        **{Entry(VERB, verb).name: members(*things) for verb in _VERBS_OF_EVERYONE},
        Entry(TRANSITIVE, "chase").name: hunts,
        Entry(TRANSITIVE, "fear").name: {(prey, hunter) for hunter, prey in hunts},
    }
    return World(len(things), extensions)


def _by_kind(slots: Sequence[str]) -> dict[str, list[str]]:
    return {kind: [slot for slot in slots if slot[0] == kind] for kind in dict.fromkeys(x[0] for x in slots)}
