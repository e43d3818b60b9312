from functools import reduce

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from toy_phrases import TABLE, TYPES, WORDS, clause, conllu

import tensornli
from tensornli import WordTensor, WordVectors, contract, inclusion, reductions
from tensornli.distributional import methods
from tensornli.distributional.arguments import Arguments, WordData, find_phrases
from tensornli.distributional.corpus import read_sentences
from tensornli.distributional.pregroup import parse_type
from tensornli.distributional.similarity import phrase_ranks
from tensornli.distributional.space import Space, unit

CELL, PROTEIN, GENE, PATIENT, DRUG, EXPRESS, IMPROVE, SURVIVE, YOUNG = TABLE
EYE = np.eye(3)
COPY = np.einsum("ij,jk->ijk", EYE, EYE)


@pytest.fixture(scope="module")
def composed(tmp_path_factory):
    path = tmp_path_factory.mktemp("parsed") / "small.conllu"
    express = [clause("cell", "express", "gene")] * 2 + [clause("patient", "express", "protein")]
    others = [clause("drug", "improve"), clause("patient", "improve"), clause("cell", "survive")]
    path.write_text(conllu(*express, *others, "young/ADJ/2/amod gene/NOUN/0/root"))

    def vector(text, method, **settings):
        options = {"compose": method, "parsed": path, "types": TYPES} | settings
        return pytest.approx(
            tensornli.compose(WordVectors(WORDS, TABLE), text, **options)[0].vector, rel=1e-4
        )

    return vector


def full(text, *tensors):
    return np.asarray(contract(reductions(text, TYPES)[0], tensors))


def test_mixtures_by_hand():
    x, y = np.array([1.0, 2, 0]), np.array([3.0, 1, 4])
    assert methods.combined(x, y, 2.0, 1.0, 10.0).tolist() == [35, 25, 4]
    assert methods.tensor_product(x, y)[1].tolist() == [6, 2, 8]
    assert methods.circular_convolution(x, y) == pytest.approx(np.array([11, 7, 6]))
    assert methods.dilation(x, y, 3.0).tolist() == [25, 25, 20]


def test_a_mixture_joins_content_words_from_the_right(composed):
    text = "cells which express the proteins"
    assert composed(text, "weighted", alpha=2, beta=3) == 2 * CELL + 6 * EXPRESS + 9 * PROTEIN
    assert composed(text, "tensor_product") == np.einsum("i,j,k->ijk", CELL, EXPRESS, PROTEIN)
    assert composed(text, "verb_alone") == EXPRESS


@pytest.mark.slow
def test_each_transitive_verb_equals_its_formula_and_its_full_tensor(composed):
    text, pairs = "drugs express cells", [(CELL, GENE), (CELL, GENE), (PATIENT, PROTEIN)]
    verb = sum(np.outer(s, o) for s, o in pairs)
    cubes = {
        "copy_subject": (DRUG * (verb @ CELL), np.einsum("isa,aj->isj", COPY, verb)),
        "copy_object": (DRUG @ verb * CELL, np.einsum("ia,asj->isj", verb, COPY)),
        "relational": (verb * np.outer(DRUG, CELL), np.einsum("isa,ab,btj->istj", COPY, verb, COPY)),
        "projective": (
            sum((DRUG @ s) * (CELL @ o) * (s + o) / 2 for s, o in pairs),
            sum(np.einsum("i,s,j->isj", s, (s + o) / 2, o) for s, o in pairs),
        ),
    }
    for method, (formula, cube) in cubes.items():
        whole = full(text, DRUG, cube.reshape(3, -1, 3), CELL).reshape(formula.shape)
        assert formula == composed(text, method) == whole
    assert np.outer(EXPRESS * DRUG, EXPRESS * CELL) == composed(text, "kronecker")


def test_words_of_one_argument(composed):
    assert composed("genes improve", "relational") == GENE * (DRUG + PATIENT)
    assert (
        composed("genes improve", "projective") == (np.outer(DRUG, DRUG) + np.outer(PATIENT, PATIENT)) @ GENE
    )
    assert composed("young cells", "relational") == GENE * CELL


@pytest.mark.slow
def test_relative_pronouns_and_coordination_equal_their_full_tensors(composed):
    verb = 2 * np.outer(CELL, GENE) + np.outer(PATIENT, PROTEIN)
    cube, ones = np.einsum("isa,aj->isj", COPY, verb), np.ones(3)
    text, subject = "cells which express proteins", np.einsum("abd,s->absd", COPY, ones)
    assert CELL * (verb @ PROTEIN) == composed(text, "relational") == full(text, CELL, subject, cube, PROTEIN)
    text, thing = "genes that cells express", np.einsum("abc,s->abcs", COPY, ones)
    assert GENE * (CELL @ verb) == composed(text, "copy_object") == full(text, GENE, thing, CELL, cube)
    text, both = "patients improve and survive", np.einsum("ade,bcf->abcdef", COPY, COPY)
    improve, survive = np.outer(DRUG, DRUG) + np.outer(PATIENT, PATIENT), np.outer(CELL, CELL)
    assert (
        PATIENT @ (improve * survive)
        == composed(text, "projective")
        == full(text, PATIENT, improve, both, survive)
    )
    assert composed("cells and genes", "kronecker") == full("cells and genes", CELL, COPY, GENE)


def test_no_cube_is_built():
    rows, noun = np.ones((2, 20_000), np.float32), np.eye(1, 20_000, dtype=np.float32)[0]
    cube = WordTensor(("i", "s", "j"), (("ki", rows), ("ks", rows), ("kj", rows)))  # 32 TB, if it were.
    assert set(full("cells which express proteins", noun, None, cube, noun)) == {0, 40_000}


def test_arguments_from_passives_relatives_and_conjuncts():
    text = conllu(
        "gene/NOUN/2/nsubjpass express/VERB/0/root by/ADP/2/agent cell/NOUN/3/pobj",
        "gene/NOUN/2/nsubj:pass express/VERB/0/root cell/NOUN/2/obl:agent",
        "cell/NOUN/0/root which/PRON/3/nsubj express/VERB/1/acl:relcl gene/NOUN/3/obj",
        "cell/NOUN/2/nsubj grow/VERB/0/root express/VERB/2/conj gene/NOUN/3/dobj",
        "we/PRON/2/nsubj express/VERB/0/root gene/NOUN/2/dobj",
    )
    found = [
        [[each.lemmas[n] for n in nouns] for _, type_, nouns in find_phrases(each) if len(type_) == 3]
        for each in read_sentences(text.splitlines(), "text")
    ]
    assert found == [[["cell", "gene"]]] * 4 + [[]]


def test_regression_agrees_with_scikit_learn_in_one_step_and_in_two():
    random = np.random.default_rng(0)
    subjects, observed, objects = (unit(random.normal(size=(rows, 3))) for rows in (12, 12, 4))

    def fit(type_, *nouns):
        return methods.regression(
            methods.Usage(parse_type(type_), np.ones(12), list(nouns), lambda: observed), 0.5
        )

    def ridge(x, y):
        return Ridge(0.5, fit_intercept=False).fit(x, y).coef_

    adjective, verb = fit("n n^l", subjects), fit("n^r s", subjects)
    wanted = pytest.approx(ridge(subjects, observed) @ CELL, abs=1e-5)
    assert full("young cells", adjective, CELL) == wanted == full("cells survive", CELL, verb)
    matrices = [ridge(subjects[n::4], observed[n::4]).ravel() for n in range(4)]
    cube = fit("n^r s n^l", subjects, np.tile(objects, (3, 1)))
    wanted = (ridge(objects, matrices) @ GENE).reshape(3, 3) @ CELL
    assert full("cells express genes", CELL, cube, GENE) == pytest.approx(wanted, abs=1e-5)


def test_regression_learns_an_adjective_that_moves_its_nouns(tmp_path):
    """A noun of one topic has that topic's contexts. After `fake`, it has the next one's."""
    random, sentences = np.random.default_rng(0), []
    for noun in [*range(60)] * 8:
        for fake in (0, 0, 1):
            around = " ".join(f"c{(noun + fake) % 6}x{n}/X/0/dep" for n in random.integers(4, size=4))
            adjective = "fake/ADJ/1/amod" if fake else ""
            sentences.append(f"n{noun}/NOUN/0/root {around} {adjective}")
    (tmp_path / "c").write_text(conllu(*sentences))
    arguments = Arguments(tmp_path / "c", {"fake"})
    rows = phrase_ranks(WordData(Space(tensornli.build_vectors(arguments.corpus)), arguments), 0.1)
    medians = {row["method"]: row["ranks"][1] for row in rows if row["phrases"] == 10}
    assert medians["regression"] <= 3 < medians["additive"]


def test_inclusion_by_hand():
    found = inclusion(np.array([4, 2, 1, 0]), np.array([1, 0, 3, 5]))
    apinc = (1 * (1 - 3 / 4) + 0 + 2 / 3 * (1 - 2 / 4)) / 3
    wanted = {"included": False, "weeds": 5 / 7, "clarke": 2 / 7, "balapinc": (9 / 16 * apinc) ** 0.5}
    assert found == pytest.approx(wanted)
    with pytest.raises(tensornli.InputError, match="non-negative"):
        inclusion(np.array([1, -1]), np.array([1, 1]))


@pytest.mark.parametrize("mix", [methods.additive, methods.multiplicative, methods.tensor_product])
def test_inclusion_between_words_carries_over_to_phrases(mix):
    random, escaped = np.random.default_rng(0), 0
    for _ in range(60):
        broad = random.random((random.integers(2, 4), 12)) * (random.random(12) < 0.8)
        narrow = broad * random.random(broad.shape) * (random.random(broad.shape) < 0.8)
        if (phrase := np.asarray(reduce(mix, narrow))).any():
            found = inclusion(phrase, np.asarray(reduce(mix, broad)))
            assert found["included"] and found["weeds"] == pytest.approx(1) == found["clarke"]
            escaped += not inclusion(np.asarray(reduce(mix, broad)), phrase)["included"]
    assert escaped  # The converse does not hold.
