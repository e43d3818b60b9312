import itertools
import math
import random
from xml.etree import ElementTree

import jax
import numpy as np
import pytest
from toy_phrases import TYPES

import tensornli
from tensornli import InputError, Tree, WordTensor, World, contract, reductions, truth_vector
from tensornli.distributional.pregroup import LexicalEntry, Reductions, SimpleType, parse_type
from tensornli.distributional.word_types import read_types
from tensornli.logic.formulas import Not, Word
from tensornli.logic.lexicon import task_lexicon

S, N = map(parse_type, "sn")


def chart(*types, targets=(S,)):
    return Reductions(
        [[LexicalEntry(f"w{n}", parse_type(x)) for x in own.split("|")] for n, own in enumerate(types)],
        targets,
    )


def by_cancelling(wires, cups=()):
    """Every way to go on, as what is left and the cups, by trying each neighbouring pair."""
    yield tuple(simple for _, simple in wires), tuple(sorted(cups))
    for at, ((i, a), (j, b)) in enumerate(itertools.pairwise(wires)):
        if a.atom == b.atom and b.adjoint - a.adjoint == 1:
            yield from by_cancelling(wires[:at] + wires[at + 2 :], (*cups, (i, j)))


def random_sentence(chance, cups):
    """Types that reduce to s: cups put in anywhere but around the s, and then cut into words."""
    sides = [[], []]
    for _ in range(cups):
        side, atom, adjoint = chance.choice(sides), chance.choice("nns"), chance.randint(-2, 1)
        at = chance.randint(0, len(side))
        side[at:at] = [SimpleType(atom, adjoint), SimpleType(atom, adjoint + 1)]
    wires, words = [*sides[0], *S, *sides[1]], []
    while wires:
        words.append(tuple(wires[: (size := chance.randint(1, 3))]))
        del wires[:size]
    return words


@pytest.mark.slow
def test_the_chart_finds_what_brute_force_finds():
    chance, counts = random.Random(0), set()
    for _ in range(400):
        words = random_sentence(chance, chance.randint(1, 4))
        choices = [[LexicalEntry("w", own), LexicalEntry("w", chance.choice(words))] for own in words]
        choices = [entries[1:] if chance.random() < 0.2 else entries for entries in choices]
        every = {
            (entries, left, cups)
            for entries in itertools.product(*choices)
            for left, cups in by_cancelling(list(enumerate(x for entry in entries for x in entry.type)))
        }
        found = Reductions(choices, [S, N])
        assert sorted((x.entries, x.type, x.cups) for x in found) == sorted(
            x for x in every if x[1] in (S, N)
        )
        assert (near := found.nearest()).entries and (near.entries, near.type, near.cups) in every
        assert len(near.type) == min(len(left) for _, left, _ in every)
        counts.add(found.count)
    assert counts >= {0, 1, 2, 3}


def test_it_is_not_greedy_and_counts_without_listing():
    assert [each.cups for each in chart("n^l", "n", "n^r", "n s", targets=[parse_type("n^l n s")])] == [
        ((1, 2),)
    ]
    joined = chart(*["n", "n^r n n^l"] * 30, "n", targets=[N])
    assert joined.count == math.comb(60, 30) // 31 and joined[joined.count - 1].type == N
    assert chart("n n^l", "n n^l", targets=[parse_type("n n^l")]).count == 1


@pytest.mark.slow
def test_contractions_agree_with_discopy():
    from discopy import tensor
    from discopy.grammar import pregroup

    chance, draws, sizes, accepted = random.Random(1), np.random.default_rng(0), {"n": 3, "s": 2}, 0
    for _ in range(25):
        types = random_sentence(chance, chance.randint(1, 3))
        arrays = [draws.normal(size=[sizes[x.atom] for x in own]) for own in types]
        words = [
            pregroup.Word(f"w{n}", pregroup.Ty().tensor(*(pregroup.Ty(pregroup.Ob(*x)) for x in own)))
            for n, own in enumerate(types)
        ]
        try:
            diagram = pregroup.eager_parse(*words, target=pregroup.Ty("s"))
        except NotImplementedError:  # Its parser is greedy.
            continue
        spaces = {pregroup.Ty(atom): size for atom, size in sizes.items()}
        wanted = tensor.Functor(spaces, dict(zip(words, arrays, strict=True)), pregroup.Category(), float)(
            diagram
        )
        ours = [
            contract(each, arrays) for each in Reductions([[LexicalEntry("w", own)] for own in types], [S])
        ]
        assert any(np.allclose(each, wanted.array, atol=1e-4) for each in ours)
        accepted += 1
    assert accepted > 15


@pytest.mark.slow
def test_a_contraction_is_differentiable_and_checks_its_shapes():
    (reduction,) = reductions("cells express proteins", TYPES)
    subject, verb, thing = np.array([1.0, 2]), np.ones((2, 3, 2)), np.array([10.0, 20])
    grad = jax.grad(lambda verb: contract(reduction, [subject, verb, thing])[1])(verb)
    assert grad[:, 1].tolist() == [[10, 20], [20, 40]] and not grad[:, ::2].any()
    with pytest.raises(InputError, match="'proteins' has the size 3, but meets 2"):
        contract(reduction, [subject, verb, np.ones(3)])
    with pytest.raises(InputError, match="needs 3 axes, not 1"):
        contract(reduction, [subject, [1, 2], thing])
    with pytest.raises(InputError, match="must be on a factor"):
        contract(reduction, [subject, WordTensor(("i", "i", "j"), (("ik", np.eye(2)),)), thing])


def test_a_copy_that_leaves_the_phrase_is_a_diagonal():
    (reduction,) = reductions("the young", TYPES, "n n^l")
    found = contract(reduction, [None, WordTensor(("i", "i"), (("i", np.array([2.0, 3])),))])
    assert found.tolist() == [[2, 0], [0, 3]]


def test_diagrams(tmp_path):
    (reduction,) = reductions("Cells which express proteins.", TYPES)
    assert str(reduction).splitlines() == [
        "Cells   which         express     proteins",
        "n       n^r n s^l n   n^r s n^l   n",
        "╰───────╯   │ │   ╰───╯   │ ╰─────╯",
        "            │ ╰───────────╯",
        "            │",
    ]
    (tmp_path / "types").write_text("<b>&: nʳ·s\nx: n\n", "utf-8")
    drawn = ElementTree.fromstring(reductions("x <b>&", tmp_path / "types")[0]._repr_svg_())
    assert "<b>&" in drawn.itertext()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cells n", "types:2: expected words, a colon and a type"),
        ("cells: n^x", "types:2: cannot read the type 'n\\^x'"),
        ("the: n n^l = A", "types:2: after =, give a capital for each of the 2"),
        ("", "gives no types"),
    ],
)
def test_a_bad_lexicon_names_its_line(text, message, tmp_path):
    (tmp_path / "types").write_text(f"% A comment.\n{text}\n")
    with pytest.raises(InputError, match=message):
        read_types(tmp_path / "types")


def random_world(chance, size):
    things, pairs = range(size), list(itertools.product(range(size), repeat=2))
    members = {"transitive verb": pairs, "noun": things, "verb": things}
    return World(
        size,
        {
            word: {x for x in members[kind] if chance.random() < 0.6}
            if kind in members
            else chance.random() < 0.5
            for word, kind in task_lexicon().categories.items()
        },
    )


def random_phrase(chance, kind, depth):
    """Any phrase of the interpreter's grammar, with connectives in every category."""
    lexicon, draw = task_lexicon(), chance.random()
    if depth <= 0:
        draw = 1  # Only what is left at the end: a word, or a determiner with its noun.

    def part(own=kind):
        return random_phrase(chance, own, depth - 1)

    if draw < 0.25:
        return Tree.pair("not", part())
    if draw < 0.4:
        return Tree.pair(part(), Tree.pair(chance.choice(["and", "or"]), part()))
    if kind == "noun phrase":
        return Tree.pair(part("determiner"), part("noun"))
    if kind in ("sentence", "verb") and draw < 0.85:
        first, second = ("noun phrase", "verb") if kind == "sentence" else ("transitive verb", "noun phrase")
        return Tree.pair(part(first), part(second))
    words = [word for word, own in lexicon.categories.items() if own == kind] or list(lexicon.determiners)
    return Tree.leaf(chance.choice(words))


@pytest.mark.slow
def test_contraction_agrees_with_the_interpreter():
    chance, seen = random.Random(0), set()
    plain = ["most pets not walk", "lt two pets walk", "all Romans not fear two Germans"]
    for sentence, size in [
        *((x, 3) for x in plain),
        *((random_phrase(chance, "sentence", 3), 2) for _ in range(30)),
    ]:
        for world in (random_world(chance, size) for _ in range(5)):
            true = world.denotation(sentence)
            assert truth_vector(world, sentence)[1].tolist() == [not true, true], sentence
            seen.add(true)
    assert seen == {False, True}


@pytest.mark.slow
def test_names_have_the_tutorials_types_and_not_is_a_swap():
    world = random_world(random.Random(2), 4)
    for x, y in itertools.product(range(4), repeat=2):
        reduction, found = truth_vector(world, "( J ( not ( love M ) ) )", names={"J": x, "M": y})
        assert found[1] == world.holds(Not(Word("love")), x, y) == found.sum() - found[0]
    assert [x.type for x in reduction.entries[1:3]] == [parse_type("e^r s s^l e"), parse_type("e^r s e^l")]
    assert truth_vector(
        World(2, {"love": {(0, 1)}, "pets": {1}}), "( J ( love ( all pets ) ) )", names={"J": 0}
    )[1][1]
    with pytest.raises(InputError, match="use a smaller world"):
        truth_vector(World(9, {}), "all Romans fear two Germans")
    with pytest.raises(InputError, match="not a sentence"):
        tensornli.truth_vector(world, "( all pets )")
