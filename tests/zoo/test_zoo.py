import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import TINY, as_flags
from scipy import signal
from scipy.special import expit

import tensornli
from tensornli import Composition, InputError, parse_tree
from tensornli.analysis.prediction import salience
from tensornli.checks.gradcheck import random_pairs, small_network
from tensornli.core.composition import init_matrix, matrix
from tensornli.runs.encoding import labelled_phrases
from tensornli.trees.examples import Dataset, Example
from tensornli.zoo import autoencoder, convolutional, senses
from tensornli.zoo.categories import joins_of
from tensornli.zoo.lookup import function_named

RANDOM = np.random.default_rng(0)
X, Y = jnp.asarray(RANDOM.normal(size=(2, 3)))
WORDS, MASK = jnp.asarray(RANDOM.normal(size=(5, 3))), jnp.arange(5) < 4


@pytest.fixture(autouse=True)
def the_same_draws_in_any_order():
    RANDOM.bit_generator.state = np.random.default_rng(1).bit_generator.state


def random_like(init, *arguments):
    shapes = jax.eval_shape(lambda key: init(key, *arguments), jax.random.key(0))
    return jax.tree.map(lambda like: jnp.asarray(RANDOM.normal(size=like.shape)), shapes)


def close(found, wanted):
    np.testing.assert_allclose(np.asarray(found), np.asarray(wanted), atol=2e-5, rtol=1e-4)


def test_each_form_of_the_tensor_term_is_a_tensor():
    def same(name, params, v):
        linear = {key: params[key] for key in "wb"}
        close(
            sum(function_named(name).apply(params, X, Y)),
            sum(function_named("tensor").apply(linear | {"v": v}, X, Y)),
        )

    pml, tucker = (
        random_like(function_named("pml").init, 3, 2),
        random_like(function_named("tucker").init, 3, 2, 3),
    )
    same("pml", pml, np.einsum("ki,ij->kij", pml["v"], np.eye(3)))
    same("tucker", tucker, np.einsum("ka,abc,bi,cj->kij", *(tucker[key] for key in ("u", "core", "p", "q"))))
    corner = RANDOM.normal(size=(2, 3, 3))
    same("rntn", pml | {"v": np.pad(corner, ((0, 0), (0, 3), (3, 0)))}, corner)
    close(sum(function_named("tensor").apply(pml | {"v": 0 * corner}, X, Y)), matrix(pml, X, Y))


def test_the_factored_recurrence_of_full_rank_is_the_tensors():
    full, eye = random_like(function_named("tensor_rnn").init, 3), np.eye(3)
    factors = full | {"p": np.repeat(eye, 3, axis=0), "q": np.tile(eye, (3, 1)), "u": full["v"].reshape(3, 9)}
    close(
        function_named("mrnn").apply(factors, WORDS, MASK),
        function_named("tensor_rnn").apply(full, WORDS, MASK),
    )


@pytest.mark.slow
def test_integration_without_its_product_is_flaxs_cell():
    params = random_like(function_named("milstm").init, 3) | {"scale": np.array([[0], [1], [1]])}
    w, u, b = (dict(zip("ifgo", np.split(params[key], 4), strict=True)) for key in "wub")
    cell = {f"i{g}": {"kernel": w[g].T} for g in w} | {f"h{g}": {"kernel": u[g].T, "bias": b[g]} for g in w}
    close(
        function_named("milstm").apply(params, WORDS, MASK), function_named("lstm").apply(cell, WORDS, MASK)
    )


# What torch.nn.LSTM(3, 3) and torch.nn.GRU(3, 3) of PyTorch 2.13 give under the weights below.
TORCH = {"lstm": [-0.1856561, 0.1932253, -0.1008675], "gru": [-0.2364164, 0.5179914, -0.1661405]}


@pytest.mark.parametrize("name", TORCH)
def test_lstm_and_gru_give_pytorchs_values(name):
    gates = {"lstm": "ifgo", "gru": "rzn"}[name]
    w, u, b = (
        np.sin(np.arange(len(gates) * n) * k).reshape(len(gates), 3, -1) for n, k in ((9, 1), (9, 2), (3, 3))
    )
    params = {
        f"{side}{g}": {"kernel": x[n].T} for side, x in (("i", w), ("h", u)) for n, g in enumerate(gates)
    }
    for n, gate in enumerate(gates):
        params[("h" if name == "lstm" else "i") + gate]["bias"] = b[n, :, 0]
    if name == "gru":
        params["hn"]["bias"] = np.zeros(3)
    close(function_named(name).apply(params, jnp.cos(jnp.arange(15.0)).reshape(5, 3), MASK), TORCH[name])


def by_recursion(model, params, tree, vocabulary):
    """Each model's equations, in NumPy."""
    own = params["compose"]

    def leaf(word):
        x = params["embeddings"][vocabulary.index(word)]
        if model == "mvrnn":
            u, v = params["extras"][vocabulary.index(word)].reshape(2, 3, 3)
            return x, np.eye(3) + u.T @ v
        c, o = np.split(own["leaf"]["w"] @ x + own["leaf"]["b"], 2)
        return expit(o) * np.tanh(c), c

    def join(left, right):
        (a, first), (b, second) = left, right
        if model == "mvrnn":
            return np.tanh(own["w"] @ np.r_[second @ a, first @ b] + own["b"]), own["m"] @ np.r_[
                first, second
            ]
        i, f, g, o, u = np.split(own["w"] @ np.r_[a, b] + own["b"], 5)
        c = expit(i) * np.tanh(u) + expit(f + 1) * first + expit(g + 1) * second
        return expit(o) * np.tanh(c), c

    return tree.fold(leaf, join)[0]


@pytest.mark.parametrize("model", ["mvrnn", "treelstm"])
@pytest.mark.slow
def test_pytree_states_agree_with_plain_recursion(model):
    data = random_pairs(RANDOM, 4)
    network = small_network(tensornli.configure(model, word_dim=3), data)
    classifier = network.classifier
    params = jax.tree.map(lambda like: RANDOM.uniform(-0.6, 0.6, like.shape), classifier.shapes())
    (batch,) = network.input_form.encode(data).in_order().each()
    found = jax.jit(classifier.encode)(params, batch).vectors
    close(found[:4], [by_recursion(model, params, example.premise, network.vocabulary) for example in data])


@pytest.mark.slow
def test_the_greedy_autoencoder_joins_what_reconstructs_best():
    params = random_like(autoencoder.init, 3)
    row, joins, total = list(WORDS[:4] / np.sqrt(np.sum(WORDS[:4] ** 2, 1, keepdims=True) + 1e-4)), [], 0
    while len(row) > 1:
        options = [autoencoder.join(params, *row[at : at + 2]) for at in range(len(row) - 1)]
        joins.append(at := int(np.argmin([error for _, error in options])))
        row[at : at + 2], total = [options[at][0]], total + options[at][1]
    state, found = autoencoder.greedy(params, WORDS, MASK)
    assert found[:3].tolist() == joins
    close([*state.vector, state.error, state.nodes], [*row[0], total, 3])


@pytest.mark.parametrize("length", [9, 40])
def test_k_max_keeps_the_largest_in_order(length):
    rows = RANDOM.integers(5, size=(length, 6)).astype(np.float32) + 1  # With many ties.
    wanted = [[*x[np.sort(np.argsort(-x[:-2], kind="stable")[:3])], 0] for x in rows.T]
    close(jax.jit(convolutional.k_max, static_argnums=3)(rows, length - 2, 3, 4).T, wanted)


def test_the_wide_convolution_is_scipys_and_then_folds():
    rows, filters = RANDOM.normal(size=(4, 3, 1)), RANDOM.normal(size=(2, 1, 5, 2, 1))
    each = [signal.correlate(rows[:, d, 0], filters[d // 2, 0, :, d % 2, 0]) for d in range(3)]
    close(
        convolutional.convolve_and_fold(*map(jnp.asarray, (rows, filters)))[..., 0].T,
        [each[0] + each[1], each[2]],
    )


@pytest.mark.slow
def test_context_picks_the_sense_and_scrambling_stays_within_a_sentence():
    main = jnp.array([[9.0, 9], [1, 0], [9, 9], [0, 1], [5, 5]])
    params = {
        "centres": jnp.stack([jnp.eye(2)] * 2),
        "offsets": jnp.array([[[1.0, 1], [2, 2]], [[0, 0], [0, 0]]]),
    }
    owners = jnp.array([0, 0, 1, 1, -1])
    chosen, _ = senses.choose_senses(params, jnp.array([0, 1, 0, 1, 1]), main, owners)
    assert (chosen[0].tolist(), chosen[2].tolist()) == ([10, 10], [11, 11])
    owners = np.array([0, 0, 0, -1, 1, 1, 1, 1, -1])
    orders = {tuple(senses.scramble(jnp.asarray(owners), jax.random.key(n)).tolist()) for n in range(5)}
    assert len(orders) > 2 and all(
        sorted(x) == list(range(9)) and (owners[list(x)] == owners).all() for x in orders
    )


@pytest.mark.slow
def test_categories_come_from_the_grammar_or_from_penn_tags():
    found = joins_of(parse_tree("( ( ( not all ) pets ) ( not walk ) )"))
    assert [x for x in found if x] == ["not determiner", "determiner noun", "not verb", "noun_phrase verb"]
    assert [x for x in joins_of(parse_tree("(S (NP (DT a) (NN b)) (VP (VB c)))")) if x] == ["DT NN", "NP VB"]
    # The same words under other categories are another node, with other weights.
    data = Dataset((Example("<", parse_tree("(NP (DT a) (NN b))"), parse_tree("(VP (VB a) (NN b))")),))
    network = small_network(tensornli.configure("untied", word_dim=3), data)
    classifier = network.classifier
    params = jax.tree.map(lambda like: RANDOM.normal(size=like.shape), classifier.shapes())
    (batch,) = network.input_form.encode(data).in_order().each()
    own, children = params["compose"], params["embeddings"][1:3].ravel()
    close(
        jax.jit(classifier.encode)(params, batch).vectors,
        np.tanh((own["w"] + own["own"][1:]) @ children + own["b"]),
    )


@pytest.fixture
def sentiment(tmp_path):
    (tmp_path / "sst").write_text("(1 (0 (2 so) (1 bad)) (2 .))\n(0 (2 so) (0 good))\n" * 4)
    return [f"--{part}={tmp_path / 'sst'}" for part in ("train", "test")] + [
        f"--out={tmp_path / 'run'}",
        "--seeds=1",
    ]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--model=untied"], "SST's node tags are its answers"),
        (["--comparison=treelstm"], "treelstm cannot compare"),
        (["--model=lstm", "--pretrain_epochs=2"], "no unsupervised loss"),
        (["--model=rae", "--pretrain_epochs=99"], "must be larger"),
    ],
)
def test_what_cannot_work_says_why(refused, sentiment, flags, cause):
    assert cause in refused("train", *sentiment, *flags)


@pytest.mark.slow
def test_a_model_without_nodes_says_so_or_takes_phrases(cli, sentiment, tmp_path):
    assert "lstm has no nodes" in cli("train", *sentiment, "--model=lstm", *as_flags(TINY)).err
    run = tensornli.load_run(tmp_path / "run")
    phrases = labelled_phrases(tensornli.read_pairs(tmp_path / "sst"))
    network = tensornli.build_network("lstm", tmp_path / "sst", phrases=True)
    assert network.encode(tmp_path / "sst").pool.batches.total == 7
    assert len(phrases) == 7 and "0\t( so bad )" in phrases.rows()
    assert tensornli.predict(run, "so good")["label"] in run.labels


@pytest.mark.slow
def test_pretraining_uses_no_label_and_a_sequence_run_has_probes_and_a_report(small, tmp_path):
    options = TINY | {"model": "rae_greedy", "senses": 2, "pretrain_epochs": 2, "seeds": 2, "progress": False}
    run = tensornli.train(small.train, small.test, out=tmp_path / "run", **options)
    shuffled = small.train.relabel(RANDOM.permutation([example.label for example in small.train]).tolist())
    other = tensornli.train(shuffled, out=tmp_path / "other", **options)
    losses, others = ([row["train_loss"] for row in each.history(1)] for each in (run, other))
    assert losses[:2] == others[:2] and losses[1] < losses[0] and losses[2] != others[2]
    assert run.training()[0]["best_epoch"] == 3
    built = tensornli.predict(run, "all pets not walk", "some pets walk")["built"]
    assert [parse_tree(each).words for each in built] == [
        ("all", "pets", "not", "walk"),
        ("some", "pets", "walk"),
    ]
    assert "contraposition" in tensornli.report(run).read_text("utf-8")
    with pytest.raises(InputError, match="one function of two vectors"):
        tensornli.negation_map(run, 0)


@pytest.mark.slow
def test_salience_finds_the_sentence_that_decides(tmp_path, cli):
    filler = ["It was late.", "We sat down.", "Nobody spoke at all!"]
    for source, telling in (("farm", "Cows moo."), ("port", "Ships dock.")):
        lines = [
            " ".join(np.random.default_rng(n).permutation([telling, *filler[: 1 + n % 3]])) for n in range(24)
        ]
        (tmp_path / f"{source}.txt").write_text("\n".join(lines))
    data = tensornli.read_pairs(tmp_path / "farm.txt", tmp_path / "port.txt", format="documents")
    options = {"model": "document_cnn", "word_dim": 6, "batch_size": 8, "seeds": 1, "progress": False}
    run = tensornli.train(data, valid=data, out=tmp_path / "run", **options)
    asked = {
        x: cli("predict", f"--run={run.folder}", f"We sat down. {x} It was late.", "--json").json
        for x in ("Cows moo .", "Ships dock .")
    }
    assert [each["label"] for each in asked.values()] == ["farm", "port"]
    # A network may know one of two classes only by the other's absence.
    assert any(each["salient"][0]["sentence"] == telling for telling, each in asked.items())

    (batch,) = run.network.batches(data.select([0, 0])).each()
    params = run.params(0)
    logits = jax.jit(
        lambda x: run.network.classifier.logits(params | {"embeddings": x * params["embeddings"]}, batch)[0]
    )
    slopes = [np.diff(logits(x + 1e-3) - logits(x - 1e-3))[0] / -4e-3 for x in (np.arange(16) + 0.5) / 16]
    assert salience(run.network.classifier, params, batch)[0].sum() == pytest.approx(
        np.mean(slopes), rel=0.02
    )


@pytest.mark.slow
def test_a_users_function_may_have_a_state_of_its_own():
    def join(params, left, right):
        return {
            "vector": jnp.tanh(matrix(params, left["vector"], right["vector"])),
            "size": left["size"] + right["size"],
        }

    leaf, readout = (
        lambda _, x: {"vector": x, "size": jnp.ones(1)},
        lambda x: jnp.concatenate([x["size"], x["vector"]]),
    )
    tensornli.register_model("counting", Composition(init_matrix, join, leaf=leaf, readout=readout))
    data = random_pairs(RANDOM, 3)
    network = small_network(tensornli.configure("counting", word_dim=2), data)
    classifier = network.classifier
    (batch,) = network.input_form.encode(data).in_order().each()
    params = jax.tree.map(lambda like: np.ones(like.shape), classifier.shapes())
    assert classifier.encode(params, batch).vectors[:3, 0].tolist() == [len(e.premise.words) for e in data]
