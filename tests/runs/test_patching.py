import jax
import jax.numpy as jnp
import numpy as np
import pytest
from conftest import GOLDEN, TINY

import tensornli
from tensornli import Dataset, Example, InputError, build_network, parse_tree, predict


def pairs(*rows):
    return Dataset(tuple(Example("<", *map(parse_tree, row.split(" / "))) for row in rows))


# Every subtree here is shared, within an example or between two.
SHARED = pairs(
    "((all pets) (not walk)) / ((all pets) (not walk))",
    "((all pets) (not walk)) / ((some pets) move)",
    "((some pets) move) / ((all pets) (not walk))",
)
SITES = [("hypothesis", (0,)), "( all pets )", ("premise", (0, 0))]


def network_and_params(model, **settings):
    network = build_network(model, SHARED, word_dim=4, compare_dim=5, **settings)
    return network, network.init(jax.random.key(0))


def test_patching_in_a_phrases_vector_gives_the_answer_for_that_phrase():
    network, params = network_and_params("trntn")
    changed = pairs(
        "((all pets) (not walk)) / ((some pets) (not walk))",
        "((some pets) (not walk)) / ((some pets) move)",
        "((all pets) move) / ((all pets) (not walk))",
    )
    sources = network.site_vectors(params, network.encode(changed, sites=[(1, (0,)), (0, (0,)), (0, 0)]))
    sited, expected = network.encode(SHARED, sites=SITES), network.apply(params, network.encode(changed))
    assert np.allclose(network.apply(params, sited, patch=sources), expected, atol=1e-6)
    assert not np.allclose(network.apply(params, sited), expected, atol=1e-3)


def test_a_patch_goes_through_jit_grad_and_vmap():
    network, params = network_and_params("trnn")
    sited = network.encode(SHARED, sites=SITES)

    def score(scale):
        return network.apply(params, sited, patch=lambda vector: scale * vector).sum()

    (below, above), (slope, _) = jax.jit(jax.vmap(jax.value_and_grad(score)))(jnp.array([0.49, 0.51]))
    assert np.isclose(slope, (above - below) / 0.02, rtol=0.05) and slope != 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "settings"),
    [("treelstm", {}), ("discocat", {}), ("lstm", {"bracket_tokens": True}), ("document_cnn", {})],
)
def test_every_kind_of_model_is_patched_at_the_chosen_occurrence_only(model, settings):
    network, params = network_and_params(model, **settings)
    sited = network.encode(SHARED, sites=[("premise", 3), ("hypothesis", 1), ("premise", 1)])
    plain, vectors = network.apply(params, network.encode(SHARED)), network.site_vectors(params, sited)
    patched = network.apply(params, sited, patch=vectors.at[1].add(1))
    assert vectors.shape == (3, 4)
    assert np.isclose(patched, plain, atol=1e-6).all(axis=1).tolist() == [True, False, True]


def test_a_recurrent_model_is_patched_in_its_state_and_another_in_its_word():
    network, params = network_and_params("rnn")
    source, base = (pairs(f"(({each} pets) move) / (all pets)") for each in ("all", "some"))
    vectors = network.site_vectors(params, network.encode(source, sites=("premise", (0,))))
    patched = network.apply(params, network.encode(base, sites="( some pets )"), patch=vectors)
    assert np.allclose(patched, network.apply(params, network.encode(source)), atol=1e-6)
    with pytest.raises(InputError, match="none for a phrase"):
        build_network("dcnn", SHARED).encode(base, sites="( some pets )")


def test_predict_patches_by_phrase_or_by_path(run):
    one = run.with_params(lambda _: run.params(0))
    vectors = {phrase: rows[0] for phrase, rows in tensornli.node_vectors(one, "no turtles not swim").items()}
    patch = {
        "( ( all pets ) walk )": np.negative,
        ("premise", (1,)): lambda _: vectors["( not swim )"],
        "( all pets )": lambda _: vectors["( no turtles )"],
    }
    found = predict(one, "all pets walk", "some pets walk", patch=patch)["probabilities"]
    expected = predict(one, "no turtles not swim", "some pets walk", patch={("premise", ()): np.negative})
    assert found == pytest.approx(expected["probabilities"], abs=1e-6)
    assert found != pytest.approx(predict(one, "no turtles not swim", "some pets walk")["probabilities"])

    faults = {
        r"occurs 2 times.*\('premise', \(1,\)\) or \('hypothesis', \(1,\)\)": {"walk": abs},
        "is no phrase of": {"( no pets )": abs},
        "no such path": {("premise", (1, 0)): abs},
        r"shape \(6,\), not \(\)": {"all": sum},
        "not NoneType": {"all": lambda _: None},
        "not finite": {"all": lambda vector: np.nan * vector},
        "the site 'all pets'": {"all pets": abs},
        "dict from phrases to functions": {"all": 0},
    }
    for message, wrong in faults.items():
        with pytest.raises(InputError, match=message):
            predict(one, "all pets walk", "some pets walk", patch=wrong)


@pytest.mark.slow
def test_training_keeps_the_weights_of_chosen_epochs(run, small, tmp_path):
    files = small.folder / "train.tsv", small.folder / "test.tsv"
    kept = tensornli.train(*files, out=tmp_path, progress=False, keep_epochs=[2, 1], **TINY)
    valid = tensornli.hold_out(small.train)[1]
    for epoch in (1, 2):
        found = tensornli.evaluate(kept.at_epoch(epoch), valid)["accuracy"]["per_seed"]
        assert found == pytest.approx([run.history(seed)[epoch - 1]["valid_accuracy"] for seed in run.seeds])
    assert kept.history(3) == run.history(3) and len(list(tmp_path.glob("seeds/*epoch*"))) == 8
    with pytest.raises(InputError, match="only epochs 1,2"):
        kept.at_epoch(3)
    with pytest.raises(InputError, match="names epoch 4, and max_epochs is 3"):
        tensornli.configure(keep_epochs="1 4", **TINY)


def test_a_stored_epoch_still_opens():
    run = tensornli.load_run(GOLDEN / "run_with_kept_epoch")
    shares = [
        predict(each, "all pets walk", "some pets walk")["probabilities"]["<"]
        for each in (run.at_epoch(1), run)
    ]
    assert shares == pytest.approx([0.147329, 0.148785], abs=1e-5)
