"""The words that fill a form. The lists, and what they take for common sense, are model-labelled.

From a form's sentence to English, in several wordings.

| Tree | English |
|---|---|
| `((all N1) V1)`, `(P1 V1)` | Every baker swims. Ann swims. |
| `(not SENTENCE)`, `((if SENTENCE) SENTENCE)` | It is not the case that ... If ..., then ... |
| `(there N1)` | There is at least one baker. |
| `(not N1)`, `(A1 N1)`, `(N1 (that V1))` | non-baker, tall baker, baker who swims |
| `(not V1)`, `(be N1)` | does not swim, is a baker |
| `(T1 (no N1))`, `(V1 (and V2))` | admires no baker, both swims and sings |
"""

from __future__ import annotations

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import TypeAlias

from tensornli.errors import unknown
from tensornli.logic.english.morphology import Entry, entry_of, inflected, with_article
from tensornli.logic.lexicon import ADJECTIVE, HEADINGS, NOUN, TRANSITIVE, VERB, Lexicon, own_lexicon
from tensornli.logic.worlds import Extension, World
from tensornli.trees.tree import Tree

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


Phrase: TypeAlias = "str | tuple[Phrase, Phrase]"  # A tree as nested pairs, which `match` can take apart.

_WITH_A_SINGULAR = ("every", "each", "not every", "at least one", "at most one")
# After any other subject, people read "does not" in two ways, as in "All dogs do not bark".
_BEFORE_DOES_NOT = ("some", "two", "three")


@dataclass(frozen=True)
class Wording:
    """One way to say each construction.

    Attributes:
        determiners: The English for each determiner.
        no_takes_plural: Whether it is "no bakers swim" or "no baker swims".
        denial: What negates a sentence.
        conditional: Has `{0}` for the antecedent and `{1}` for the consequent.
    """

    determiners: Mapping[str, str]
    no_takes_plural: bool = False
    denial: str = "it is not the case that"
    conditional: str = "if {0}, then {1}"

    def write(self, sentence: Tree, words: Mapping[str, str]) -> str:
        """Puts a sentence into English.

        Args:
            sentence: A tree of a form.
            words: The lemma for each of its slots and, under `that`, any other relative pronoun.

        Examples:
            >>> from tensornli import parse_tree
            >>> sentence = parse_tree("((all (N1 (that (not (be N2))))) (not V1))")
            >>> words = {"N1": "mouse", "N2": "owl", "V1": "fly"}
            >>> WORDINGS["every"].write(sentence, words)
            'Every mouse that is not an owl fails to fly.'
            >>> WORDINGS["all"].write(sentence, words)
            'All mice that are not owls fail to fly.'
        """
        text = _Writer(self, words).sentence(_nested(sentence))
        return f"{text[0].upper()}{text[1:]}."


@dataclass(frozen=True)
class _Writer:
    wording: Wording
    words: Mapping[str, str]

    def sentence(self, phrase: Phrase) -> str:
        match phrase:
            case ("not", denied):
                return f"{self.wording.denial} {self.sentence(denied)}"
            case (("if", antecedent), consequent):
                return self.wording.conditional.format(self.sentence(antecedent), self.sentence(consequent))
            case ("there", noun):
                return f"there is at least one {self.nominal(noun, is_plural=False)}"
            case (str(name), predicate):
                return f"{self.words[name]} {self.verb_phrase(predicate, is_plural=False)}"
            case ((str(determiner), noun), predicate):
                is_plural, fails = self._takes_plural(determiner), determiner not in _BEFORE_DOES_NOT
                return f"{self.noun_phrase(determiner, noun)} {self.verb_phrase(predicate, is_plural, fails)}"
        raise ValueError(f"not a sentence: {phrase}")

    def noun_phrase(self, determiner: str, noun: Phrase) -> str:
        return f"{self.wording.determiners[determiner]} {self.nominal(noun, self._takes_plural(determiner))}"

    def nominal(self, phrase: Phrase, is_plural: bool) -> str:
        match phrase:
            case ("not", noun):
                return f"non-{self.nominal(noun, is_plural)}"
            case (noun, ("that", clause)):
                pronoun = self.words.get("that", "that")
                return f"{self.nominal(noun, is_plural)} {pronoun} {self.verb_phrase(clause, is_plural)}"
            case (str(adjective), noun):
                return f"{self.words[adjective]} {self.nominal(noun, is_plural)}"
            case str(slot):
                *modifiers, head = self.words[slot].split()
                return " ".join([*modifiers, _form_of(head, "NNS") if is_plural else head])
        raise ValueError(f"not a noun: {phrase}")

    def verb_phrase(self, phrase: Phrase, is_plural: bool, fails: bool = False) -> str:
        """`fails` says that a negation must be "fails to". A verb's plural is also its infinitive."""
        do, fail, be = ("do", "fail", "are") if is_plural else ("does", "fails", "is")
        match phrase:
            case ("be", noun):
                return f"{be} {self._predicate_noun(noun, is_plural)}"
            case ("not", ("be", noun)):
                return f"{be} not {self._predicate_noun(noun, is_plural)}"
            case ("not", ("not", verb)):
                return f"{do} not fail to {self.verb_phrase(verb, is_plural=True)}"
            case ("not", verb):
                negation = f"{fail} to" if fails else f"{do} not"
                return f"{negation} {self.verb_phrase(verb, is_plural=True)}"
            case (first, ("and", second)):
                return "both " + " and ".join(self.verb_phrase(each, is_plural) for each in (first, second))
            case (verb, (str(determiner), noun)):
                return f"{self.verb_phrase(verb, is_plural)} {self.noun_phrase(determiner, noun)}"
            case str(slot):
                head, *particles = self.words[slot].split()
                return " ".join([head if is_plural else _form_of(head, "VBZ"), *particles])
        raise ValueError(f"not a verb phrase: {phrase}")

    def _predicate_noun(self, noun: Phrase, is_plural: bool) -> str:
        text = self.nominal(noun, is_plural)
        return text if is_plural else with_article(text)

    def _takes_plural(self, determiner: str) -> bool:
        if determiner == "no":
            return self.wording.no_takes_plural
        return self.wording.determiners[determiner] not in _WITH_A_SINGULAR


def _nested(tree: Tree) -> Phrase:
    if not tree.children:
        return tree.words[0]
    left, right = tree.children
    return _nested(left), _nested(right)


_form_of = cache(inflected)

_SINGULARS = {
    "all": "every",
    "not_all": "not every",
    "some": "at least one",
    "no": "no",
    "most": "most",
    "two": "at least two",
    "three": "at least three",
    "lt_two": "at most one",
    "lt_three": "at most two",
}
_PLURALS = _SINGULARS | {
    "all": "all",
    "not_all": "not all",
    "some": "one or more",
    "lt_two": "fewer than two",
    "lt_three": "fewer than three",
}
WORDINGS = {
    "every": Wording(_SINGULARS),
    "each": Wording(
        _SINGULARS | {"all": "each"},
        denial="it is false that",
        conditional="{1} if {0}",
    ),
    "all": Wording(_PLURALS, no_takes_plural=True, conditional="{1}, if {0}"),
    "some": Wording(
        _PLURALS | {"some": "some"},
        no_takes_plural=True,
        denial="it is not true that",
    ),
}
