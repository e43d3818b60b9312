"""The vectors that a run gives to the words and phrases of a sentence."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from jaxtyping import Float

from tensornli.analysis.prediction import read_typed
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.data.formats.options import Reading
from tensornli.logic.plain import COMPQUANT
from tensornli.tasks.quantifier_sentences import is_compquant
from tensornli.training.run import Run
from tensornli.trees.tree import Tree


@explains_wrong_arguments
def node_vectors(run: Run, sentence: Tree | str) -> dict[str, Float[np.ndarray, "seeds d"]]:
    """The vector of every word and phrase of a sentence, children first, under its bracketed text.

    Rows follow `run.seeds`; that of a seed that diverged is NaN.
    """
    (tree,) = respell(run, [read_typed(run, sentence, "sentence", Reading())])
    run.vocabulary.warn_of_missing(tree.words, "the sentence")
    phrases = list(dict.fromkeys(tree.subtrees()))
    found = run.vectors(phrases)
    lost = np.full_like(next(iter(found.values())), np.nan)
    every = np.stack([found.get(seed, lost) for seed in run.seeds], axis=1)
    return dict(zip(map(str, phrases), every, strict=True))


def respell(run: Run, trees: Iterable[Tree]) -> list[Tree]:
    spelling = COMPQUANT if is_compquant(run.vocabulary.words) else {}
    return [tree.substitute(spelling) for tree in trees]
