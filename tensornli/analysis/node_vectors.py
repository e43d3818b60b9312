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
    """Gives the vector of every word and phrase of a sentence.

    Args:
        run: A trained run.
        sentence: A tree, a bracketed string or a plain one, as for `predict`.

    Returns:
        For each node's bracketed text, children first, an array with a row for each of `run.seeds`.
            The row of a seed that diverged is NaN.
    """
    (tree,) = respell(run, [read_typed(run, sentence, "sentence", Reading())])
    run.vocabulary.warn_of_missing(tree.words, "the sentence")
    phrases = list(dict.fromkeys(tree.subtrees()))
    by_seed = run.vectors(phrases)
    diverged = np.full_like(next(iter(by_seed.values())), np.nan)
    by_phrase = np.stack([by_seed.get(seed, diverged) for seed in run.seeds], axis=1)
    return dict(zip(map(str, phrases), by_phrase, strict=True))


def respell(run: Run, trees: Iterable[Tree]) -> list[Tree]:
    """Rewrites the trees as CompQuant, with `no` as `( not some )`, if that is the run's language."""
    spelling = COMPQUANT if is_compquant(run.vocabulary.words) else {}
    return [tree.substitute(spelling) for tree in trees]
