"""Every public function, given each kind of wrong argument in each place."""

import inspect
import pickle

import jax
import numpy as np
import pytest
from conftest import TINY

import tensornli

pytestmark = pytest.mark.slow
PAIR = ("all pets walk", "no pets not walk")
FUNCTIONS = [name for name in tensornli.__all__ if inspect.isfunction(getattr(tensornli, name))]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_wrong_kind_in_a_required_place_is_an_input_error(name, small, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vectors = tensornli.WordVectors(("a", "b"), np.eye(2, dtype=np.float32))
    good = {"run": run, "source": run, "data": small.test, "train": small.train, "vectors": vectors}
    good |= {"premise": PAIR[0], "hypothesis": PAIR[1], "sentence": PAIR[0], "text": PAIR[0], "seed": 0}
    good |= {"model": "trnn", "name": "mine", "out": "out", "path": "path", "over": {"l2": [0.1]}}
    good |= {"world": tensornli.World(1, {}), "corpus": small.folder / "test.tsv"}
    good |= {"first": np.ones(2), "second": np.ones(2)} if name == "cosine" else {}
    function = getattr(tensornli, name)
    parameters = inspect.signature(function).parameters.values()
    named = [x for x in parameters if x.kind in (x.POSITIONAL_OR_KEYWORD, x.KEYWORD_ONLY)]
    required = [x.name for x in named if x.default is x.empty] or [named[0].name]
    for place in required:
        for wrong in (object(), 2.5, [object()], {1: 2}):
            with pytest.raises(tensornli.InputError):
                function(**{each: good.get(each) for each in required} | {place: wrong})
    assert pickle.loads(pickle.dumps(function)) is function


def test_the_message_names_the_argument_and_both_kinds(small, run, tmp_path):
    network = run.network
    params, encoded = run.params(0), network.encode(small.test)
    for call, message in (
        (lambda: tensornli.evaluate(str(run.folder), small.test), "evaluate: `run` must be Run, not str"),
        (lambda: tensornli.predict(run, 1, 2), "`premise` must be Tree or str, not int"),
        (lambda: tensornli.train(small.train, out=tmp_path, seeds=2.0, **TINY), "`seeds` must be int or"),
        (lambda: tensornli.train(small.train, out=tmp_path, watch=[small.test]), "a list of Dataset"),
        (lambda: tensornli.Oracle().relation(1, 2), "Tree or str, not int"),
        (lambda: run.vectors([1]), r"`trees` must be Sequence\[Tree\], not a list of int"),
        (lambda: run.with_params(params), "`function` must be Callable"),
        (lambda: run.with_params(lambda params: None), "params must be a dict"),
        (lambda: network.apply(params, small.test), r"network.encode\(data\)"),
        (lambda: network.apply(params | {"softmax": {}}, encoded), "softmax/b must have the shape"),
        (lambda: network.init(0), "jax.random.key"),
        (lambda: network.init(jax.random.split(jax.random.key(0))), "jax.vmap"),
        (lambda: network.init(jax.random.key(0), np.eye(2)), "no pretrained vectors"),
    ):
        with pytest.raises(tensornli.InputError, match=message):
            call()
    assert not any(tmp_path.iterdir())


def test_a_fault_with_right_arguments_is_not_disguised(run):
    with pytest.raises(KeyError):
        run.with_params(lambda params: params["no such layer"])
    with pytest.raises(TypeError, match=r"missing .* required"):
        tensornli.evaluate(run)
