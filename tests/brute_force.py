"""A second semantics for the tests. It reads trees directly, and tries every small world."""

from itertools import combinations_with_replacement, product

import numpy as np

DETERMINERS = {
    "all": lambda yes, size: yes == size,
    "not_all": lambda yes, size: yes < size,
    "some": lambda yes, size: yes > 0,
    "no": lambda yes, size: yes == 0,
    "most": lambda yes, size: yes > size / 2,
    "not_most": lambda yes, size: yes <= size / 2,
    "two": lambda yes, size: yes >= 2,
    "lt_two": lambda yes, size: yes < 2,
    "three": lambda yes, size: yes >= 3,
    "lt_three": lambda yes, size: yes < 3,
    "one": lambda yes, size: yes == 1,
    "nearly_all": lambda yes, size: size - yes <= 1,
    "many": lambda yes, size: 3 * yes >= 2 * size,
}
TRANSITIVE = {"fear", "hate", "like", "love"}
INSIDE = [
    ("warthogs", "mammals"), ("turtles", "reptiles"), ("walk", "move"), ("swim", "move"),
    ("Romans", "Italians"), ("Romans", "Europeans"),
    ("Italians", "Europeans"), ("Germans", "Europeans"), ("love", "like"),
]  # fmt: skip
APART = [
    *product(("warthogs", "mammals"), ("turtles", "reptiles")), ("walk", "swim"), ("swim", "growl"),
    ("Germans", "Italians"), ("Germans", "Romans"), ("hate", "like"), ("hate", "love"),
]  # fmt: skip


def lawful(kind):
    """Whether a thing, or a pair, may be in just these words' extensions."""
    return not any(kind.get(x) and kind.get(y) is False for x, y in INSIDE) and not any(
        kind.get(x) and kind.get(y) for x, y in APART
    )


def kinds(words):
    every = (dict(zip(words, values, strict=True)) for values in product((False, True), repeat=len(words)))
    return list(filter(lawful, every))


def values(tree, sets):
    """A sentence's value in many worlds at once, and whether all of its restrictors are inhabited.

    `sets` has an array [worlds, things] for each word, with one more axis for a transitive verb.
    """
    inhabited = [True]

    def quantify(phrase, scope):
        word, noun = phrase
        inhabited[0] = inhabited[0] & noun.any(axis=1)
        noun = noun[:, None] if scope.ndim == 3 else noun
        return word((noun & scope).sum(axis=-1), noun.sum(axis=-1))

    def node(left, right):
        if isinstance(left, str) and left in ("not", "lt"):
            return (lambda *counts: ~right(*counts)) if callable(right) else ~right
        if isinstance(left, str):
            return [left, right]
        if isinstance(right, list):
            return left & right[1] if right[0] == "and" else left | right[1]
        if callable(left):
            return left, right
        return quantify(left, right) if isinstance(left, tuple) else quantify(right, left)

    return tree.fold(lambda word: DETERMINERS.get(word, sets.get(word, word)), node), inhabited[0]


def cases(premise, hypothesis, largest, nonempty=True):
    """The pairs of truth values in all worlds of up to `largest` things."""
    words = sorted({*premise.words, *hypothesis.words} - {*DETERMINERS, "not", "lt", "and", "or"})
    verbs, others = [w for w in words if w in TRANSITIVE], [w for w in words if w not in TRANSITIVE]
    things, pairs = (
        np.array([list(kind.values()) for kind in kinds(each)], bool) for each in (others, verbs)
    )
    found = set()
    for size in range(largest + 1):
        people = np.array(list(combinations_with_replacement(range(len(things)), size)), int)
        links = np.array(list(product(range(len(pairs)), repeat=size * size)), int)
        sets = {word: things[people, n].repeat(len(links), axis=0) for n, word in enumerate(others)}
        for n, word in enumerate(verbs):
            sets[word] = np.tile(pairs[links, n].reshape(len(links), size, size), (len(people), 1, 1))
        (x, first), (y, second) = values(premise, sets), values(hypothesis, sets)
        seen = np.unique((2 * x + y)[first & second if nonempty else slice(None)])
        found |= {(bool(code // 2), bool(code % 2)) for code in seen}
    return found


def case_in(world, premise, hypothesis, nonempty=True):
    """The truth values in one of the oracle's worlds, which must obey the lexicon and the assumption."""
    things = range(world.size)
    sets = {}
    for word, extension in world.extensions.items():
        members = product(things, things) if word in TRANSITIVE else things
        shape = (1, *[world.size] * (1 + (word in TRANSITIVE)))
        sets[word] = np.array([member in extension for member in members], bool).reshape(shape)
    for member in (*things, *product(things, things)):
        assert lawful({word: member in extension for word, extension in world.extensions.items()})
    for word in {*premise.words, *hypothesis.words} - {*sets, *DETERMINERS, "not", "lt", "and", "or"}:
        sets[word] = np.zeros((1, *[world.size] * (1 + (word in TRANSITIVE))), bool)
    (x, first), (y, second) = values(premise, sets), values(hypothesis, sets)
    assert not nonempty or (first & second).all()
    return bool(x[0]), bool(y[0])
