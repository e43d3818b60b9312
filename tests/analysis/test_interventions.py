"""The search on a network whose variables are known, and the measures and edits of the study `why`."""

import itertools

import jax
import jax.flatten_util
import numpy as np
import pytest
from conftest import TINY
from scipy.stats import ortho_group

import tensornli
from tensornli import Dataset, Example, InputError, Oracle, Variable, parse_tree
from tensornli.analysis.interventions import VARIABLES, align, draw_trials, encode_trials, logical_form
from tensornli.logic.lexicon import Lexicon
from tensornli.tasks.fragments import language_of
from tensornli.tasks.languages import QUANTIFIERS
from tensornli.trees.examples import RELATIONS

NOUNS, VERBS = ("cats", "dogs", "owls"), ("run", "sing", "hide")
PARITIES = {"some": (-1, -1), "not_all": (1, -1), "no": (-1, 1), "all": (1, 1)}  # Inner and outer.
DEFINITIONS = ["all: all", "not_all: not all", "some: some", "no: not some"]
LEXICON = Lexicon(
    [f"nouns: {' '.join(NOUNS)}", f"verbs: {' '.join(VERBS)}", *(f"determiner {x}" for x in DEFINITIONS)]
)
LANGUAGE = language_of(LEXICON, LEXICON.words)
SENTENCES = list(LANGUAGE.sentences.values())
INNER, OUTER, NOT, NEGATED, SIZE = 6, 7, 8, 9, 10  # The first six dimensions are the nouns and the verbs.
SMALL = 0.01  # At this scale tanh is linear, so that a rotation changes nothing.


def exact_network():
    """Builds a tRNTN whose sentence vector is its noun, its verb and the two parities, rotated."""
    oracle, unit = Oracle(LEXICON), np.eye(SIZE)
    data = Dataset(tuple(Example(oracle.relation(*x), *x) for x in itertools.product(SENTENCES, repeat=2)))
    settings = {"word_dim": SIZE, "compare_dim": 16, "split_activation": False}
    network = tensornli.build_network("trntn", data, **settings)

    words = dict(zip((*NOUNS, *VERBS), unit, strict=False)) | {"not": unit[NOT]}
    words |= {word: inner * unit[INNER] + outer * unit[OUTER] for word, (inner, outer) in PARITIES.items()}
    embeddings = np.array([np.zeros(SIZE), *(words[word] for word in network.words)])
    # A parent adds its children up. `not` marks its verb phrase, which turns the inner parity round.
    copied = np.diag(np.arange(SIZE) < NOT)
    w, v = np.hstack([copied + np.outer(unit[NEGATED], unit[NOT]), copied]), np.zeros((SIZE, SIZE, SIZE))
    v[INNER, INNER, NEGATED] = -2

    # One unit for each two corners of the square of opposition. It is on only if noun and verb are the same.
    corners = list(itertools.product(PARITIES, repeat=2))
    compare_v = np.tile(np.diag(np.arange(SIZE) < INNER), (16, 1, 1))
    compare_w = np.array([np.concatenate([words[x], words[y]]) for x, y in corners])
    relations = [oracle.relation(f"{x} cats run", f"{y} cats run") for x, y in corners]
    softmax = {"w": 20.0 * np.equal.outer(RELATIONS, relations), "b": 5.0 * np.equal(RELATIONS, "#")}

    turn = ortho_group.rvs(SIZE, random_state=0)
    both = np.kron(np.eye(2), turn)
    params = {
        "embeddings": SMALL * embeddings @ turn.T,
        "compose": {
            "w": turn @ w @ both.T,
            "v": np.einsum("ak,kij,bi,cj->abc", turn, v, turn, turn) / SMALL,
            "b": np.zeros(SIZE),
        },
        "compare": {
            "w": compare_w @ both.T / SMALL,
            "v": turn @ compare_v @ turn.T / SMALL**2,
            "b": np.full(16, -5.5),
        },
        "softmax": softmax,
    }
    return network, jax.tree.map(np.float32, params), data, turn


@pytest.mark.slow
def test_the_search_finds_hidden_variables_and_no_other():
    network, params, data, turn = exact_network()
    encoded = network.encode(data)
    assert (network.apply(params, encoded).argmax(axis=1) == encoded.labels).all()

    def search(variable):
        drawn = draw_trials(LANGUAGE, variable)
        trials = {part: encode_trials(network, x, variable.path, SENTENCES) for part, x in drawn.items()}
        return jax.device_get(align(network.classifier, params, trials))

    for name, dimension in {"inner_parity": INNER, "outer_parity": OUTER}.items():
        found = search(VARIABLES[name])
        assert found.test[0] == found.ceiling == 1 and found.whole_node < 0.3
        assert abs(found.bases[0, :, 0] @ turn[:, dimension]) > 0.95
    assert search(VARIABLES["verb_negation"]).test.max() < 0.65
    # The sentence has lost it, but the verb phrase has it.
    assert search(Variable(VARIABLES["verb_negation"].swap, path=(1,))).test.max() == 1


def test_twins_and_only_twins_share_a_logical_form():
    sentences = [x for x in QUANTIFIERS.sentences.values() if x.words[1] == "pets" and x.words[-1] == "walk"]
    for first, second in itertools.product(sentences, repeat=2):
        assert (logical_form(first) == logical_form(second)) == (Oracle().relation(first, second) == "=")


def test_each_swap_takes_one_thing_from_the_source():
    base, source = parse_tree("((all pets) walk)"), parse_tree("((two turtles) (not swim))")
    assert {name: " ".join(each.swap(base, source).words) for name, each in VARIABLES.items()} == {
        "determiner": "two pets walk",
        "verb_negation": "all pets not walk",
        "quantifier": "lt_two pets not walk",
        "inner_parity": "all pets walk",
        "outer_parity": "not_all pets walk",
    }


def test_scored_trials_have_held_out_words_and_change_the_answer():
    trials, oracle = draw_trials(LANGUAGE, VARIABLES["inner_parity"]), Oracle(LEXICON)
    for part, each in trials.items():
        held_out = {not {"owls", "hide"}.isdisjoint(tree.words) for x in each for tree in (x.base, x.source)}
        assert held_out == {part == "test"}
    for trial in trials["test"]:
        assert oracle.relation(trial.changed, trial.hypothesis) == trial.label
        assert oracle.relation(trial.base, trial.hypothesis) != trial.label


@pytest.mark.slow
def test_intervene_gives_each_variable_its_accuracy_and_control(run, cli, refused):
    done = cli("intervene", f"--run={run.folder}", "--variables=outer_parity", "--json").json
    (found,) = done["variables"].values()
    assert len(found["accuracy"]["per_seed"]) == 4 and found["accuracy"] != found["control"]
    assert found["size"]["per_seed"] == list(map(len, found["subspaces"])) and found["dimensions"] == 6
    assert "did you mean 'inner_parity'" in refused(
        "intervene", f"--run={run.folder}", "--variables=iner_parity"
    )
    for message, swap in {
        "hardly ever changes": lambda base, _: base,
        "must give a Tree": lambda *_: "x",
    }.items():
        with pytest.raises(InputError, match=f"the variable mine: its swap {message}"):
            tensornli.intervene(run, {"mine": Variable(swap)}, progress=False)


def test_a_change_takes_away_or_adds_the_evidence_for_a_law():
    def meanings(example):
        return frozenset((logical_form(x), x.children[0].children[1], x.words[-1]) for x in example.sentences)

    def spellings_and_meanings(data):
        pairs = [example for example in data if example.premise != example.hypothesis]
        return len({frozenset(example.sentences) for example in pairs}), len(set(map(meanings, pairs)))

    whole, unshared, doubled = (
        tensornli.generate(labels="sound", change=each)["train"]
        for each in (None, "unshared_sentences", "double_negations")
    )
    (spellings, before), after = spellings_and_meanings(whole), spellings_and_meanings(unshared)
    assert spellings > before and after == (before, before)
    changed = [x for x in doubled.examples[::50] if "( not ( not" in f"{x.premise} {x.hypothesis}"]
    assert changed and all(Oracle().relation(*x.sentences) == x.label != "=" for x in changed)
    true = tensornli.generate(change="truly_published")["train"]
    assert (
        0.55 < len(true) / len(whole) < 0.65
        and tensornli.audit(true.select(range(0, len(true), 50)))["false"] == 0
    )


@pytest.mark.slow
def test_a_study_edits_rows_and_correlates_their_metrics(small, tmp_path, no_images):
    tiny = TINY | {"model": "trntn"}
    study = {
        "data": {"small": {"train": small.folder / "train.tsv", "test": small.folder / "test.tsv"}},
        "models": {
            "plain": tiny,
            "parted": tiny | {"edit": "part_twins"},
            "random": tiny | {"edit": "random"},
        },
        "pooled": {"both": ["plain", "parted"]},
        "claims": [{"text": "", "measure": "twins/distance ~ twins/distance", "row": "both", "least": 0.9}],
    }
    result = tensornli.reproduce(study, out=tmp_path, progress=False)
    plain, parted, at_random = (np.array(row["twins"]["distance"]["per_seed"]) for row in result["rows"])
    assert (parted - plain > 2 * abs(at_random - plain)).all() and (at_random != plain).all()
    (claim,) = result["claims"]
    assert (claim["found"]["runs"], claim["verdict"]) == ([8], "replicates")

    run = tensornli.load_run(result["rows"][0]["run"])
    before, after = (
        jax.flatten_util.ravel_pytree(x.params(0))[0]
        for x in (run, tensornli.edit_weights(run, small.train, "random", 0.1))
    )
    assert float(np.linalg.norm(after - before) / np.linalg.norm(before)) == pytest.approx(0.1, rel=1e-3)
