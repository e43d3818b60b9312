"""The English of logic courses, against meanings that are written here and evaluated in many small worlds.

A world has an array [worlds, things] for each set, with one more axis for a relation. A predicate means a
function from the worlds to such a set, and a sentence one to a truth value in each.
"""

import random
from collections import Counter

import numpy as np
import pytest
from english_by_hand import Phrase

from tensornli import Conventions, Oracle, relate
from tensornli.logic.relate import EnglishPair

ORACLE = Oracle(conventions=Conventions(restrictors="none", grant="adjectives,persons,distributive"))
NAMES, NOUNS, ADJECTIVES, VERBS = ("Ann", "Bob"), ("baker", "poet"), ("old", "rich"), ("sing", "swim")
SETS = (*NAMES, *NOUNS, *ADJECTIVES, "to sing", "to swim", "person")
RELATIONS, PROPOSITIONS = ("to admire X", "to like X", "taller than X"), ("P", "Q", "it rains")


def random_worlds(size, rng, count=6000):
    def draw(*shape):
        return rng.random((count, *shape)) < rng.choice([0.1, 0.5, 0.9], (count, *[1] * len(shape)))

    worlds = {word: draw(size) for word in SETS} | {word: draw() for word in PROPOSITIONS}
    worlds |= {name: rng.integers(size, size=(count, 1)) == np.arange(size) for name in NAMES}
    worlds["person"] |= np.any([worlds[word] for word in (*NAMES, *NOUNS)], axis=0)
    heights = rng.integers(size, size=(count, size))
    worlds |= {word: draw(size, size) for word in RELATIONS}
    return worlds | {"taller than X": heights[:, :, None] > heights[:, None]}


def as_arrays(world):
    places = dict.fromkeys(SETS, 1) | dict.fromkeys(RELATIONS, 2) | dict.fromkeys(PROPOSITIONS, 0)
    arrays = {word: np.zeros((1, *[world.size] * count), bool) for word, count in places.items()}
    for word, members in world.extensions.items():
        for member in [()] * members if isinstance(members, bool) else members:
            arrays[word][(0, *np.atleast_1d(member).astype(int))] = True
    return arrays


def every(members, scope):
    return (~members | scope).all(axis=-1)


def some(members, scope):
    return (members & scope).any(axis=-1)


def predicate(rng, plural=False):
    """The same draws give the singular and the plural."""
    name, noun, verb = rng.choice(NAMES), rng.choice(NOUNS), rng.choice(VERBS)
    one, other = rng.sample(ADJECTIVES, 2)
    be, do, s, a_noun = ("are", "do", "", f"{noun}s") if plural else ("is", "does", "s", f"a {noun}")
    return rng.choice(
        [
            Phrase(f"{verb}{s}", lambda w: w[f"to {verb}"]),
            Phrase(f"{do} not {verb}", lambda w: ~w[f"to {verb}"]),
            Phrase(f"{be} {one}", lambda w: w[one]),
            Phrase(f"{be} {a_noun}", lambda w: w[noun]),
            Phrase(f"{be} {one} but not {other}", lambda w: w[one] & ~w[other]),
            Phrase(f"{verb}{s} but {be} not {one}", lambda w: w[f"to {verb}"] & ~w[one]),
            Phrase(f"admire{s} {name}", lambda w: some(w[name][:, None], w["to admire X"])),
            Phrase(f"{be} taller than {name}", lambda w: some(w[name][:, None], w["taller than X"])),
            Phrase(
                f"{be} as tall as {name}",
                lambda w: some(w[name][:, None], ~w["taller than X"].swapaxes(1, 2)),
            ),
            Phrase(f"{do} not admire any {noun}s", lambda w: ~some(w[noun][:, None], w["to admire X"])),
        ]
    )


def simple(rng):
    name, said, letter = rng.choice(NAMES), predicate(rng), rng.choice("PQ")
    return rng.choice(
        [
            *[Phrase(f"{name} {said.text}", lambda w: some(w[name], said.meaning(w)))] * 4,
            Phrase(letter, lambda w: w[letter]),
            Phrase("it rains", lambda w: w["it rains"]),
            Phrase("it does not rain", lambda w: ~w["it rains"]),
        ]
    )


def sentence(rng):
    """Returns one of each construction, by its name."""
    (name, other_name), (noun, other_noun) = rng.sample(NAMES, 2), rng.sample(NOUNS, 2)
    (a, p), (b, q), (c, r) = (simple(rng) for _ in range(3))
    (does, f), (also, g), (do, h) = predicate(rng), predicate(rng), predicate(rng, plural=True)

    def admires_itself(w):
        return w["to admire X"].diagonal(axis1=1, axis2=2)

    def donkeys(w):
        liked = w[noun][:, :, None] & w[other_noun][:, None] & w["to like X"]
        return every(liked, w["to admire X"]).all(axis=-1)

    return {
        "simple": (a, p),
        "bare plural": (f"{noun}s {do}", lambda w: every(w[noun], h(w))),
        "adjectives": (f"old, rich things {do}", lambda w: every(w["old"] & w["rich"], h(w))),
        "it": (f"if something {does} then it {also}", lambda w: every(f(w), g(w))),
        "they": (f"if someone {does} then they {do}", lambda w: every(w["person"] & f(w), h(w))),
        "whoever": (
            f"whoever {does} admires {name}",
            lambda w: every(w["person"] & f(w), some(w[name][:, None], w["to admire X"])),
        ),
        "himself": (f"every {noun} admires himself", lambda w: every(w[noun], admires_itself(w))),
        "donkey": (f"every {noun} who likes a {other_noun} admires him", donkeys),
        "only": (f"only {noun}s {do}", lambda w: every(h(w), w[noun])),
        "only Ann": (f"only {name} {does}", lambda w: (w[name] == f(w)).all(axis=-1)),
        "any": (f"any {noun} {does}", lambda w: every(w[noun], f(w))),
        "if any": (f"if any {noun} {does}, then {a}", lambda w: ~some(w[noun], f(w)) | p(w)),
        "unless": (f"{a} unless {b}", lambda w: p(w) | q(w)),
        "only if": (f"{a} only if {b}", lambda w: ~p(w) | q(w)),
        "iff": (f"{a} if and only if {b}", lambda w: p(w) == q(w)),
        "but": (f"{a}, but {b}", lambda w: p(w) & q(w)),
        "therefore": (f"therefore, {a}", p),
        "clauses": (f"{a}, {b}, or {c}", lambda w: p(w) | q(w) | r(w)),
        "names": (
            f"{name}, {other_name} and every {noun} {do}",
            lambda w: every(w[name] | w[other_name] | w[noun], h(w)),
        ),
    }


@pytest.mark.parametrize("seed", range(3))
def test_every_verdict_agrees_with_brute_force(seed):
    rng, decided, labels = random.Random(seed), Counter(), Counter()
    samples = [random_worlds(size, np.random.default_rng(seed)) for size in (1, 2, 3)]
    kinds = list(sentence(rng))
    for kind in kinds * 8:
        drawn = [sentence(rng)[each] for each in (kind, *rng.choices(["simple"] * 20 + kinds, k=3))]
        drawn = drawn[::-1] if rng.random() < 0.3 else drawn
        *premises, hypothesis = texts = [f"{text[0].upper()}{text[1:]}." for text, _ in drawn]
        pair = EnglishPair(premises, hypothesis, ORACLE)
        verdict = pair.decide()

        def cases_in(worlds, drawn=drawn):
            *given, asked = (meaning(worlds) for _, meaning in drawn)
            return {
                (bool(code // 2), bool(code % 2)) for code in np.unique(2 * np.all(given, axis=0) + asked)
            }

        assert set().union(*map(cases_in, samples)) <= {*verdict.possible, *verdict.open}, texts
        for case, build in () if pair.meanings[1:] else verdict.possible.items():
            assert cases_in(as_arrays(build())) == {case}, texts
        decided[kind] += not verdict.open
        labels[verdict.label] += 1
    assert min(decided.values()) >= 4 and labels["entailment"] + labels["contradiction"] >= 8, (
        decided,
        labels,
    )


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Owls hoot. Eve is an owl. => Eve hoots.", "entailment"),
        ("Owls hooted. Eve was an owl. => Eve hooted.", "neutral"),
        ("Owls are hooting. => Some owl is hooting.", "entailment"),
        ("Eve sings. She dances. => Eve dances.", None),
        ("Every owl sings. It dances. => Every owl dances.", None),
        ("Only owls hoot. => Some owl hoots.", "neutral"),
        ("Eve is as tall as Bob. => Bob is as tall as Eve.", "neutral"),
        ("Eve is taller than Bob. => Eve is tall.", "neutral"),
        ("Eve is taller than Bob. => Bob is shorter than Eve.", "entailment"),
        ("Eve is red and round. => Eve is round.", "entailment"),
    ],
)
def test_inferences_worked_by_hand(text, label):
    assert relate(*text.split(" => "))["label"] == label


def test_an_open_label_has_a_reason_even_if_a_relation_holds():
    result = relate("Ann is not taller than Bob. Ann is not shorter than Bob.", "Ann is Bob.")
    assert result["label"] is None and "Ann is not Bob" in result["undecided"]


def test_a_countermodel_with_two_majorities_is_small():
    for verbs in (("sleep", "swim"), ("swim", "sleep")):
        found = relate(*(f"Most animals {verb}." for verb in verbs))["countermodels"]
        assert max(each["size"] for each in found.values()) <= 6


def test_a_bare_plural_is_among_the_assumptions():
    assert relate("Owls hoot. Eve is an owl.", "Eve hoots.")["rests_on"] == ["'owls' means all owls."]


def test_a_hundred_premises_are_read_and_too_many_are_refused():
    premises = [f"At least {count} owls hoot." for count in range(2, 153)]
    assert relate(premises[:100], "At least 100 owls hoot.")["premises_used"] == [99]
    assert "must have 1 to 150" in relate(premises, "Some owl hoots.")["undecided"]
