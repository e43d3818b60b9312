"""What a trained run answers: to one typed example, or to each row of a file."""

from __future__ import annotations

from typing import Any

import numpy as np
from jaxtyping import Float
from scipy import special

from tensornli.analysis.evaluation import describe_run, unknown_words
from tensornli.analysis.explain import explain
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError
from tensornli.data.example_files import Source
from tensornli.data.examples import GIVEN, NO_LABEL, Dataset, Example
from tensornli.data.formats.options import Reading
from tensornli.data.formats.sentences import DEFAULT_RULE, grow, is_bracketed, tidy, tokenise
from tensornli.logic.lexicon import task_lexicon
from tensornli.logic.plain import read_sentence
from tensornli.logic.relations import RELATIONS
from tensornli.training.run import Run
from tensornli.trees.tree import Tree, parse_tree


@explains_wrong_arguments
def predict(
    run: Run, premise: Tree | str, hypothesis: Tree | str | None = None, **options: Any
) -> dict[str, Any]:
    """The label with the most probability, averaged over seeds, and each seed's own label.

    A sentence is a tree, a bracketed string or a plain one. A run on single sentences takes no
    hypothesis. Of `read_pairs`'s options, `trees` and `brackets` apply.
    """
    typed = {"sentence": premise} if hypothesis is None else {"premise": premise, "hypothesis": hypothesis}
    if len(typed) != run.arity:
        wanted = "one sentence" if run.arity == 1 else "a premise and a hypothesis"
        raise InputError(f"{run.folder}: takes {wanted}; put quotes around a sentence of several words")
    trees = [read_typed(run, text, side, Reading.of(**options)) for side, text in typed.items()]
    example = Example(run.labels[0], trees[0], *trees[1:2])  # type: ignore[arg-type]
    data = run.network.respell(Dataset((example,), "the pair" if run.arity == 2 else "the sentence"))
    by_seed = {seed: each[0] for seed, each in _probabilities(run, data).items()}
    answer = _answer(run, data.examples[0], np.mean(list(by_seed.values()), axis=0))
    answer |= explain(run, data.relabel([answer["label"]]))[0]
    labels = [run.labels[by_seed[seed].argmax()] if seed in by_seed else None for seed in run.seeds]
    return answer | {"per_seed": labels, "unknown_words": unknown_words(run, data)} | describe_run(run)


@explains_wrong_arguments
def predict_file(run: Run, data: Source, **options: Any) -> list[dict[str, Any]]:
    """An answer for every row, in order, labelled or not. `options` are those of `read_pairs`."""
    data = run.network.read(data, Reading.of(**options), labelled=False)
    unknown_words(run, data)
    mean = np.mean(list(_probabilities(run, data.relabel([run.labels[0]] * len(data))).values()), axis=0)
    answers = [_answer(run, *each) for each in zip(data, mean, strict=True)]
    reasons = explain(run, data.relabel(each["label"] for each in answers))
    return [
        {"file": e.file, "line": e.line, "gold": None if e.label == NO_LABEL else e.label} | answer | reason
        for e, answer, reason in zip(data, answers, reasons, strict=True)
    ]


def read_typed(run: Run, sentence: Tree | str, side: str, reading: Reading) -> Tree:
    """A sentence as a user typed it. `side` names it in a message."""
    if isinstance(sentence, Tree):
        return sentence
    text, words = tidy(sentence.strip()), run.vocabulary.words
    of_a_task = run.trees == GIVEN and 2 * len(set(task_lexicon().words).intersection(words)) > len(words)
    formal = run.trees == GIVEN and run.labels == RELATIONS and not reading.trees
    try:
        if of_a_task and not reading.given():
            return read_sentence(text, words)
        if reading.brackets != "text" and (reading.brackets or formal or is_bracketed(text)):
            return parse_tree(text, reading.tagged)
        rule = reading.trees or (DEFAULT_RULE if run.trees == GIVEN else run.trees)
        (tree,) = grow([tokenise(text)], rule)
    except InputError as error:
        raise InputError(f"{side}: {error}") from None
    if len(tree.words) > 2:
        run.network.warn_of_other_trees(Dataset((), f"the {side}", trees=rule))
    return tree


def _probabilities(run: Run, data: Dataset) -> dict[int, Float[np.ndarray, "examples classes"]]:
    return {seed: special.softmax(each.astype(np.float64), axis=1) for seed, each in run.logits(data).items()}


def _answer(run: Run, example: Example, mean: Float[np.ndarray, "classes"]) -> dict[str, Any]:
    sides = ("premise", "hypothesis") if run.arity == 2 else ("sentence",)
    answer = {
        "label": run.labels[mean.argmax()],
        "probabilities": dict(zip(run.labels, mean.tolist(), strict=True)),
    }
    return answer | dict(zip(sides, map(str, example.sentences), strict=True))
