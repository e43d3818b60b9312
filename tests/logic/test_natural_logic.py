import random
from collections import Counter
from itertools import product

import pytest
from test_oracle import neighbours

from tensornli import Conventions, Oracle, Tree, parse_tree
from tensornli.logic.formulas import Connective, Word
from tensornli.logic.lexicon import NOUN, SENTENCE, task_lexicon
from tensornli.logic.natural_logic import project, prove
from tensornli.logic.relations import EXCLUDES, join, join_exactly
from tensornli.logic.syntax import analyse
from tensornli.probes.probe import tree_probe
from tensornli.tasks.formal import random_formula
from tensornli.tasks.languages import QUANTIFIERS, TRANSITIVE
from tensornli.trees.examples import RELATIONS

UNIVERSE = frozenset(range(4))
SETS = [frozenset(n for n in UNIVERSE if bits >> n & 1) for bits in range(16)]
HOLDS = {
    "=": lambda x, y: x == y,
    "^": lambda x, y: x == UNIVERSE - y,
    "<": lambda x, y: x <= y,
    ">": lambda x, y: x >= y,
    "|": lambda x, y: not x & y,
    "v": lambda x, y: x | y == UNIVERSE,
    "#": lambda x, y: True,
}


def strongest_over(pairs):
    return next(relation for relation, holds in HOLDS.items() if all(holds(*pair) for pair in pairs))


def signature(context, category=SENTENCE, nonempty=False):
    before, after = context(Word("x")), context(Word("y"))
    return {relation: project(before, after, category, relation, nonempty) for relation in RELATIONS}


def test_the_join_table_against_sets():
    for first, second in product(RELATIONS, repeat=2):
        ends = [(x, z) for x, y, z in product(SETS, repeat=3) if HOLDS[first](x, y) and HOLDS[second](y, z)]
        assert join(first, second) == strongest_over(ends)


def test_the_exact_join_table_against_sets():
    found = {}
    for x, y, z in product(SETS[1:-1], repeat=3):
        found.setdefault((strongest_over([(x, y)]), strongest_over([(y, z)])), set()).add(
            strongest_over([(x, z)])
        )
    assert all(found[key] <= outcomes for key, outcomes in join_exactly().items())
    assert join_exactly()["|", "|"] == set("=<>|#")
    assert sum(len(outcomes) == 1 for outcomes in join_exactly().values()) == 32


@pytest.mark.parametrize(("operator", "combine"), [("and", frozenset.intersection), ("or", frozenset.union)])
def test_connective_signatures_against_sets(operator, combine):
    for relation, projected in signature(
        lambda part: Connective(operator, part, Word("other")), NOUN
    ).items():
        pairs = [
            (combine(x, z), combine(y, z)) for x, y, z in product(SETS, repeat=3) if HOLDS[relation](x, y)
        ]
        assert projected == strongest_over(pairs)


@pytest.mark.parametrize(
    ("word", "restrictor", "scope"),
    [
        ("all", "=><####", "=<>||##"),
        ("some", "=<>####", "=<>v#v#"),
        ("no", "=><####", "=><|#|#"),
        ("most", "=######", "=<>||##"),
        ("two", "=<>####", "=<>####"),
        ("lt_three", "=><####", "=><####"),
    ],
)
def test_determiner_signatures_by_hand(word, restrictor, scope):
    apply, other = analyse(Tree.leaf(word), task_lexicon()).value, Word("other")
    assert "".join(signature(lambda part: apply(part)(other)).values()) == restrictor
    assert "".join(signature(apply(other), nonempty=True).values()) == scope


def formulas(count):
    chance = random.Random(0)
    return [
        [random_formula(chance, list("abc"), chance.randrange(3)) for _ in range(2)] for _ in range(count)
    ]


@pytest.mark.slow
@pytest.mark.parametrize("restrictors", ["all", "none"])
@pytest.mark.parametrize(
    "language", [QUANTIFIERS, TRANSITIVE, None], ids=["quantifiers", "transitive", "formulas"]
)
def test_it_never_claims_what_the_oracle_refutes(language, restrictors):
    oracle, claims = Oracle(conventions=Conventions(restrictors)), Counter()
    for premise, hypothesis in neighbours(language, 400) if language else formulas(200):
        if proof := prove(premise, hypothesis, oracle):
            claims[proof["relation"]] += 1
            assert [str(premise), *(step["result"] for step in proof["steps"])][-1] == str(hypothesis)
            assert oracle.decide(premise, hypothesis).grade(proof["relation"]) != "false", proof
    assert len(claims) >= 5 and claims.total() > 40


def test_a_proof_by_hand():
    proof = prove("some not mammals walk", "some not warthogs move")
    assert [(s["edit"], s["generated"], s["projected"], s["joined"]) for s in proof["steps"]] == [
        ("substitute warthogs for mammals", ">", "<", "<"),
        ("substitute move for walk", "<", "<", "<"),
    ]
    assert [step["edit"] for step in prove("a and b", "a or c")["steps"]] == ["delete and b", "insert or c"]


@pytest.mark.slow
def test_it_cannot_derive_de_morgans_laws():
    """Not even by a detour: this takes every sequence of single edits among the 800 sentences."""
    assert not any(prove(e.premise, e.hypothesis) for e in tree_probe("de_morgan", QUANTIFIERS).examples())
    assert prove("( not ( a ( and b ) ) )", "not a or not b") is None
    sentences, slots, oracle = QUANTIFIERS.sentences, list(QUANTIFIERS.slots.values()), Oracle()
    links = {}  # A chain can join to `=` only if each link is `=` or `^`.
    for start, goal in (("all pets walk", "no pets not walk"), ("some pets walk", "not_all pets not walk")):
        waiting = [next(filling for filling, tree in sentences.items() if tree == oracle.tree(start))]
        while waiting:
            filling = waiting.pop()
            if filling not in links:
                nearby = [
                    (*filling[:n], other, *filling[n + 1 :]) for n, each in enumerate(slots) for other in each
                ]
                links[filling] = [
                    x for x in nearby if oracle.relation(sentences[filling], sentences[x]) in "=^"
                ]
                waiting += links[filling]
        assert oracle.tree(goal) not in [sentences[filling] for filling in links]
    assert parse_tree("( ( not_all pets ) walk )") in [sentences[filling] for filling in links]
    exact = [pair for pair in product(EXCLUDES, repeat=2) if join(*pair) in "=^"]
    assert set(exact) == set(product("=^", repeat=2))
