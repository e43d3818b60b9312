"""Random English sentences, each with a meaning that is written here and evaluated in many worlds at once.

A meaning is a function of `sets`, which has an array [worlds, things] for each word, with one more axis for
each further place. The keys are the names that a countermodel's `extensions` use.
"""

from typing import NamedTuple

import numpy as np

PLACES = {"dog": 1, "cat": 1, "police dog": 1, "old": 1, "Ann": 1, "to bark": 1, "to run away": 1}
PLACES |= {"to chase X": 2, "to stare at X": 2, "near X": 2}
VERBS = {"to bark": ("barks", "bark"), "to run away": ("ran away", "run away")}
TRANSITIVE = {
    "to chase X": ("chases", "chase", "chased"),
    "to stare at X": ("stared at", "stare at", "stared at"),
}
# Each determiner's test of how many members are in the scope. A strong one also presupposes a number.
WEAK = {
    "some": lambda yes, size: yes > 0,
    "a": lambda yes, size: yes > 0,
    "no": lambda yes, size: yes == 0,
    "some but not all": lambda yes, size: (yes > 0) & (yes < size),
    "at least two": lambda yes, size: yes >= 2,
    "at most 1": lambda yes, size: yes <= 1,
    "exactly two": lambda yes, size: yes == 2,
    "more than one": lambda yes, size: yes > 1,
    "fewer than 3": lambda yes, size: yes < 3,
}
STRONG = {
    "every": (lambda yes, size: yes == size, lambda size: size > 0),
    "each": (lambda yes, size: yes == size, lambda size: size > 0),
    "all": (lambda yes, size: yes == size, lambda size: size > 0),
    "not all": (lambda yes, size: yes < size, lambda size: size > 0),
    "not every": (lambda yes, size: yes < size, lambda size: size > 0),
    "most": (lambda yes, size: 2 * yes > size, lambda size: size > 0),
    "the": (lambda yes, size: yes == 1, lambda size: size <= 1),
    "both": (lambda yes, size: (yes == 2) & (size == 2), lambda size: size >= 0),
    "neither": (lambda yes, size: (yes == 0) & (size == 2), lambda size: size >= 0),
}
# A premise with a definite also says how many there are. A hypothesis does not.
DEFINITE = {"the": 1, "both": 2, "neither": 2}
# A proof must hold under each of these readings, and a countermodel under the one that it names.
VAGUE = {
    "many": {"at least 3": lambda yes, size: yes >= 3, "more than 1/2": lambda yes, size: 2 * yes > size},
    "several": {"at least 3": lambda yes, size: yes >= 3, "at least 2": lambda yes, size: yes >= 2},
    "few": {"at most 2": lambda yes, size: yes <= 2, "less than 1/2": lambda yes, size: 2 * yes < size},
}
SINGULAR = {"a", "every", "each", "not every", "the", "neither", "at most 1", "more than one"}


class Phrase(NamedTuple):
    text: str
    meaning: object


class Writer:
    """Writes one sentence. Two writers with one seed differ only where `noise` makes them."""

    def __init__(self, rng, noise=None):
        self.rng, self.noise, self.words, self.presuppositions = rng, noise, set(), []
        self.definites = []

    def pick(self, options):
        options = list(options)
        own = options[int(self.rng.random() * len(options))]
        return self.noise.choice(options) if self.noise and self.noise.random() < 0.25 else own

    def shape(self, *options):
        return self.rng.choice(options)

    def word(self, name):
        self.words.add(name)
        return lambda sets: sets[name]

    def statement(self):
        first, shape = self.sentence(), self.shape(*["plain"] * 7, "and", "or", "if")
        if shape == "plain":
            return first
        second = self.sentence(depth=0)
        if shape == "if":
            return Phrase(
                f"if {first.text}, then {second.text}", lambda s: ~first.meaning(s) | second.meaning(s)
            )
        return joined(first, shape, second, ", ")

    def sentence(self, depth=2):
        if self.shape(*[False] * 7, True):
            word, noun = self.pick(["a", "no", "exactly two"]), self.nominal(depth, plural=False)
            count = lambda sets: noun.meaning(sets).sum(axis=-1)  # noqa: E731
            return Phrase(f"there is {word} {noun.text}", lambda sets: WEAK[word](count(sets), count(sets)))
        subject, predicate = self.noun_phrase(depth), self.verb_phrase(min(depth, 1))
        return Phrase(f"{subject.text} {predicate.text}", lambda s: subject.meaning(s, predicate.meaning(s)))

    def noun_phrase(self, depth):
        if self.shape(*[False] * 7, True):
            ann = self.word("Ann")
            self.presuppositions.append(lambda sets: ann(sets).sum(axis=-1) == 1)
            return Phrase("Ann", lambda sets, scope: quantify(WEAK["some"], ann(sets), scope))
        word = self.pick([*WEAK, *STRONG, *VAGUE])
        noun = self.nominal(depth, plural=word not in SINGULAR)
        if word in STRONG:
            self.presuppositions.append(lambda sets: STRONG[word][1](noun.meaning(sets).sum(axis=-1)))
        if word in DEFINITE:
            self.definites.append(lambda sets: noun.meaning(sets).sum(axis=-1) == DEFINITE[word])

        def meaning(sets, scope):
            test = VAGUE[word][sets[word]] if word in VAGUE else WEAK.get(word) or STRONG[word][0]
            return quantify(test, noun.meaning(sets), scope)

        return Phrase(f"{word} {noun.text}", meaning)

    def nominal(self, depth, plural):
        name = self.pick(["dog", "dog", "cat", "police dog"])
        parts = [self.word(name), self.word(name.split()[-1])]
        text = name + "s" * plural
        if self.pick([False, False, True]):
            text, parts = f"old {text}", [*parts, self.word("old")]
        shape = self.shape("", "", "", "subject", "object", "near") if depth else ""
        if shape == "subject":
            clause = self.verb_phrase(depth - 1, joins=False)
            text, parts = f"{text} that {clause.text}", [*parts, clause.meaning]
        elif shape:
            other, verb = self.noun_phrase(depth - 1), "near X" if shape == "near" else self.pick(TRANSITIVE)
            relation = self.word(verb)
            if shape == "near":
                text, parts = f"{text} near {other.text}", [*parts, lambda s: other.meaning(s, relation(s))]
            else:
                text = f"{text} that {other.text} {TRANSITIVE[verb][2]}"
                parts.append(lambda sets: other.meaning(sets, relation(sets).swapaxes(1, 2)))
        return Phrase(text, lambda sets: np.logical_and.reduce([part(sets) for part in parts]))

    def verb_phrase(self, depth, joins=True):
        shape = self.shape("verb", "verb", "object", "passive", "adjective", "noun", *["joined"] * joins)
        denies = self.pick([False, False, True])
        if shape == "joined":
            verbs = [Phrase(forms[0], self.word(name)) for name, forms in VERBS.items()]
            return joined(verbs[0], self.pick(["and", "or"]), verbs[1], " ")
        if shape == "verb":
            name = self.pick(VERBS)
            text, meaning = f"doesn't {VERBS[name][1]}" if denies else VERBS[name][0], self.word(name)
        elif shape in ("adjective", "noun"):
            name = "old" if shape == "adjective" else self.pick(["dog", "cat"])
            text, meaning = f"is {'not ' * denies}{'a ' * (shape == 'noun')}{name}", self.word(name)
        else:
            name, other = self.pick(TRANSITIVE), self.noun_phrase(depth)
            (finite, base, participle), verb = TRANSITIVE[name], self.word(name)
            text = f"does not {base} {other.text}" if denies else f"{finite} {other.text}"
            if shape == "passive":
                text = f"was {'not ' * denies}{participle} by {other.text}"

            def meaning(sets):
                return other.meaning(sets, verb(sets).swapaxes(1, 2) if shape == "passive" else verb(sets))

        return Phrase(text, (lambda sets: ~meaning(sets)) if denies else meaning)


def joined(first, word, second, gap):
    combine = np.logical_and if word == "and" else np.logical_or
    return Phrase(
        f"{first.text}{gap}{word} {second.text}", lambda s: combine(first.meaning(s), second.meaning(s))
    )


def quantify(test, noun, scope):
    noun = noun[:, None] if scope.ndim == 3 else noun
    return test((noun & scope).sum(axis=-1), noun.sum(axis=-1))


def small_worlds(words, size, rng, most_bits=13):
    """Every world of so many things or, if there are too many, as many random ones."""
    widths = {word: size ** PLACES[word] for word in sorted(words)}
    total = sum(widths.values())
    if total <= most_bits:
        bits = (np.arange(2**total)[:, None] >> np.arange(total)) & 1 == 1
    else:
        bits = rng.random((2**most_bits, total)) < rng.random((2**most_bits, 1))
    columns = np.split(bits, np.cumsum(list(widths.values()))[:-1], axis=1)
    return {x: each.reshape(len(bits), *[size] * PLACES[x]) for x, each in zip(widths, columns, strict=True)}


def sets_of(world):
    """One of the oracle's worlds, in the same form."""
    sets = {word: np.zeros((1, *[world.size] * places), bool) for word, places in PLACES.items()}
    for word, members in world.extensions.items():
        for member in members:
            sets[word][0][member] = True
    return sets | {word.split()[0]: reading for word, reading in world.readings.items()}
