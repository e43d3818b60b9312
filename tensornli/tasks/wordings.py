"""Writing a tree as English: the words that fill its slots, and several wordings of each construction.

| Tree | English |
|---|---|
| `((all N1) V1)`, `(P1 V1)` | Every baker swims. Ann swims. |
| `(not SENTENCE)`, `((if SENTENCE) SENTENCE)` | It is not the case that ... If ..., then ... |
| `(SENTENCE (and SENTENCE))`, `(SENTENCE (or SENTENCE))` | ... and ...; ... or ..., or both |
| `(there N1)` | There is at least one baker. |
| `(not N1)`, `(A1 N1)` | non-baker, tall baker |
| `(N1 (that V1))`, `(N1 (that ((no N2) T1)))` | baker that swims, baker that no poet admires |
| `(not V1)`, `(be N1)` | does not swim, is a baker |
| `(T1 (no N1))`, `(V1 (and V2))` | admires no baker, both swims and sings |
"""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import groupby
from typing import TypeAlias

from tensornli.logic.english.morphology import entry_of, inflected, with_article
from tensornli.logic.lexicon import ADJECTIVE, HEADINGS, NOUN, TRANSITIVE, VERB, Lexicon, own_lexicon
from tensornli.logic.worlds import World
from tensornli.trees.tree import Tree

NAMES = ("Ann", "Bob", "Maria", "Omar")  # They fill the slots P1, P2 and so on.
_IF_THEN = "if {0}, then {1}"
_SLOT_CATEGORIES = {"N": NOUN, "V": VERB, "T": TRANSITIVE, "A": ADJECTIVE}

Nested: TypeAlias = "str | tuple[Nested, Nested]"  # A tree as nested pairs, which `match` can take apart.

_inflected = cache(inflected)


@dataclass(frozen=True)
class WordList:
    """The content words that can fill slots such as `N1`."""

    name: str
    lexicon: Lexicon  # The words, with the relations among them that a reader may know.
    common_sense: World | None = None  # If it is given, a probe's hypotheses must be false in this world.
    relative_pronoun: str = "that"

    @cached_property
    def unrelated(self) -> Lexicon:
        """The same words, with no relation among them."""
        return self._declaring(self.lexicon.categories)

    @cached_property
    def independent(self) -> "WordList":
        """Keeps as many words as it can, in their order, of which no two are related."""
        kept: list[str] = []
        for word in self.lexicon.categories:
            if not any(other in kept for other, *_ in self.lexicon.related_to(word)):
                kept.append(word)
        return replace(self, lexicon=self._declaring(kept))

    def _declaring(self, words: Collection[str]) -> Lexicon:
        return own_lexicon([f"{HEADINGS[self.lexicon.categories[x]]}: {x}" for x in words], self.lexicon.name)

    def can_fill(self, slots: Sequence[str]) -> bool:
        """Says whether there is a different word for each slot."""
        return all(len(group) <= len(self.lemmas[letter]) for letter, group in _by_letter(slots).items())

    def draw(self, slots: Sequence[str], rng: random.Random) -> dict[str, str]:
        """Draws a different lemma for each slot."""
        words = {"that": self.relative_pronoun}
        for letter, group in _by_letter(slots).items():
            words.update(zip(group, rng.sample(self.lemmas[letter], len(group)), strict=True))
        return words

    @cached_property
    def lemmas(self) -> dict[str, list[str]]:
        """The words for each kind of slot, under its letter."""
        entries = dict.fromkeys(entry_of(word, its) for word, its in self.lexicon.categories.items())
        lemmas = {"P": list(NAMES)}
        for letter, category in _SLOT_CATEGORIES.items():
            lemmas[letter] = [entry.lemma for entry in entries if entry.category == category]
        return lemmas


def _by_letter(slots: Sequence[str]) -> dict[str, list[str]]:
    return {letter: list(group) for letter, group in groupby(sorted(slots), key=lambda slot: slot[0])}


@dataclass(frozen=True)
class Wording:
    """One way to say each construction."""

    determiners: Mapping[str, str]  # The English for each. One that is not listed stays as it is.
    singular: Collection[str] = ()  # The determiners that take a singular noun.
    # People read "all dogs do not bark" in two ways. After these determiners it is "fail to bark".
    fails_after: Collection[str] = ("all", "not_all", "no", "most", "lt_two", "lt_three")
    denial: str = "it is not the case that"
    conditional: str = _IF_THEN

    def write(self, sentence: Tree, lemmas: Mapping[str, str]) -> str:
        """Writes a sentence in English, with `lemmas` in place of the leaves that they are listed under.

        >>> from tensornli import parse_tree
        >>> sentence = parse_tree("((all (N1 (that (not (be N2))))) (not V1))")
        >>> lemmas = {"N1": "mouse", "N2": "owl", "V1": "fly"}
        >>> WORDINGS["every"].write(sentence, lemmas)
        'Every mouse that is not an owl fails to fly.'
        >>> WORDINGS["all"].write(sentence, lemmas)
        'All mice that are not owls fail to fly.'
        """
        return self.say(_nested(sentence, lemmas))

    def say(self, sentence: Nested) -> str:
        """Writes a sentence that has its words already."""
        text = self._sentence(sentence)
        return f"{text[0].upper()}{text[1:]}."

    def _sentence(self, phrase: Nested) -> str:
        match phrase:
            case ("not", denied):
                return f"{self.denial} {self._sentence(denied)}"
            case (("if", antecedent), consequent):
                # In "P if Q and R", the "and" might join R to the whole conditional.
                is_compound = any(side[1][0] in ("and", "or") for side in (antecedent, consequent))
                frame = _IF_THEN if is_compound else self.conditional
                return frame.format(self._sentence(antecedent), self._sentence(consequent))
            case (first, ("and" | "or" as connective, second)):
                ending = ", or both" if connective == "or" else ""
                return f"{self._sentence(first)} {connective} {self._sentence(second)}{ending}"
            case ("there", noun):
                return f"there is at least one {self._noun(noun, is_plural=False)}"
            case (str(name), predicate):
                return f"{name} {self._verb_phrase(predicate, is_plural=False)}"
            case ((str(determiner), noun), predicate):
                is_plural, fails = determiner not in self.singular, determiner in self.fails_after
                verb_phrase = self._verb_phrase(predicate, is_plural, fails)
                return f"{self._noun_phrase(determiner, noun)} {verb_phrase}"
        raise ValueError(f"not a sentence: {phrase}")

    def _noun_phrase(self, determiner: str, noun: Nested) -> str:
        is_plural = determiner not in self.singular
        return f"{self.determiners.get(determiner, determiner)} {self._noun(noun, is_plural)}"

    def _noun(self, phrase: Nested, is_plural: bool) -> str:
        match phrase:
            case ("not", noun):
                return f"non-{self._noun(noun, is_plural)}"
            case (noun, ("that" | "who" as pronoun, ((_, _), _) as clause)):  # It has a subject of its own.
                return f"{self._noun(noun, is_plural)} {pronoun} {self._sentence(clause)}"
            case (noun, ("that" | "who" as pronoun, clause)):
                return f"{self._noun(noun, is_plural)} {pronoun} {self._verb_phrase(clause, is_plural)}"
            case (str(adjective), noun):
                return f"{adjective} {self._noun(noun, is_plural)}"
            case str(lemma):
                *modifiers, head = lemma.split()
                return " ".join([*modifiers, _inflected(head, "NNS") if is_plural else head])
        raise ValueError(f"not a noun: {phrase}")

    def _verb_phrase(self, phrase: Nested, is_plural: bool, fails: bool = False) -> str:
        """With `fails`, a negation is "fails to". The plural of a verb also serves as its infinitive."""
        do, fail, be = ("do", "fail", "are") if is_plural else ("does", "fails", "is")
        match phrase:
            case ("be", noun):
                return f"{be} {self._predicate_noun(noun, is_plural)}"
            case ("not", ("be", noun)):
                return f"{be} not {self._predicate_noun(noun, is_plural)}"
            case ("not", ("not", verb)):
                return f"{do} not fail to {self._verb_phrase(verb, is_plural=True)}"
            case ("not", verb):
                negation = f"{fail} to" if fails else f"{do} not"
                return f"{negation} {self._verb_phrase(verb, is_plural=True)}"
            case (first, ("and", second)):
                return "both " + " and ".join(self._verb_phrase(each, is_plural) for each in (first, second))
            case (verb, (str(determiner), noun)):
                return f"{self._verb_phrase(verb, is_plural)} {self._noun_phrase(determiner, noun)}"
            case str(lemma):
                head, *particles = lemma.split()
                return " ".join([head if is_plural else _inflected(head, "VBZ"), *particles])
        raise ValueError(f"not a verb phrase: {phrase}")

    def _predicate_noun(self, noun: Nested, is_plural: bool) -> str:
        text = self._noun(noun, is_plural)
        return text if is_plural else with_article(text)


def _nested(tree: Tree, lemmas: Mapping[str, str]) -> Nested:
    if not tree.children:
        return lemmas.get(tree.words[0], tree.words[0])
    left, right = tree.children
    return _nested(left, lemmas), _nested(right, lemmas)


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
    "some": "some",
    "lt_two": "fewer than two",
    "lt_three": "fewer than three",
}
_EVERY = Wording(_SINGULARS, singular=("all", "not_all", "some", "no", "lt_two"))
WORDINGS = {
    "every": _EVERY,
    "each": replace(
        _EVERY, determiners=_SINGULARS | {"all": "each"}, denial="it is false that", conditional="{1} if {0}"
    ),
    "all": Wording(_PLURALS | {"some": "one or more"}, conditional="{1}, if {0}"),
    "some": Wording(_PLURALS, denial="it is not true that"),
}
FRAGMENT_WORDING = Wording(_PLURALS, fails_after=("all", "not_all"))
