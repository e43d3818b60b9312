"""The sentences of interchange interventions, with the oracle's answer to each."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from tensornli.analysis.interventions.variables import Variable
from tensornli.base.errors import InputError
from tensornli.logic.calculus import published_label
from tensornli.tasks.languages import QUANTIFIERS, Filling, Language
from tensornli.tasks.quantifier_sentences import sentence_tree, sentences
from tensornli.trees.tree import Tree

FIT, VALID, TEST = "fit", "valid", "test"
SIZES = {FIT: 2048, VALID: 512, TEST: 512}

_HYPOTHESES_TRIED = 12  # For each base and source.
_DRAWS_PER_TRIAL = 40
# The two accounts differ only at these determiners, so they are given half of the sentences.
_UNIVERSALS = (Tree.leaf("all"), Tree.leaf("not_all"))


class Trial(NamedTuple):
    """One intervention. A part of the vector of `base`, as a premise, is taken from that of `source`.

    Attributes:
        changed: The premise that the logic then has.
        label: Its relation to the hypothesis.
    """

    base: Tree
    source: Tree
    changed: Tree
    hypothesis: Tree
    label: str


@lru_cache(maxsize=16)
def draw_trials(language: Language, variable: Variable) -> dict[str, list[Trial]]:
    """Draws the trials to fit a subspace on, those to choose its size on, and those to score it on.

    The last noun and the last verb are held out: in a test trial, the base and the source each have one of
    them, and in the others neither has. Half of the trials to fit on change the right answer, and all the
    others do.
    """
    held_out = {words[-1] for words in language.words.values()}
    pools: dict[bool, list[Filling]] = {True: [], False: []}
    for filling, tree in language.sentences.items():
        pools[not held_out.isdisjoint(tree.words)].append(filling)
    rng = random.Random(0)

    def draw(part: str, count: int, changes: bool) -> list[Trial]:
        trials = _trials(language, variable, pools[part == TEST], changes, rng, _DRAWS_PER_TRIAL * count)
        found = list(islice(trials, count))
        if changes and len(found) < count:
            raise InputError("its swap hardly ever changes the right answer, so nothing can be scored")
        return found

    if not pools[False]:
        raise InputError(f"{language.name}: needs two nouns and two verbs, since one of each is held out")
    unchanged = draw(FIT, SIZES[FIT] // 2, changes=False)
    to_fit = unchanged + draw(FIT, SIZES[FIT] - len(unchanged), changes=True)
    return {FIT: rng.sample(to_fit, len(to_fit))} | {
        x: draw(x, SIZES[x], changes=True) for x in (VALID, TEST)
    }


def _trials(
    language: Language, variable: Variable, pool: list[Filling], changes: bool, rng: random.Random, draws: int
) -> Iterator[Trial]:
    halves = [[each for each in pool if (each[0] in _UNIVERSALS) == universal] for universal in (True, False)]
    halves = [half for half in halves if half]
    relation, filling_of = _relation_in(language), _fillings(language)
    for _ in range(draws):
        first, second = (rng.choice(rng.choice(halves)) for _ in range(2))
        base, source = language.sentences[first], language.sentences[second]
        changed = variable.swap(base, source)
        if not isinstance(changed, Tree):
            raise InputError(f"its swap must give a Tree, not {type(changed).__name__}")
        for _ in range(0 if changes and changed == base else _HYPOTHESES_TRIED):
            hypothesis = language.sentences[language.neighbour(filling_of.get(changed, first), rng)]
            label = relation(changed, hypothesis)
            if label and (before := relation(base, hypothesis)) and (label != before) == changes:
                yield Trial(base, source, changed, hypothesis, label)
                break


@cache
def _fillings(language: Language) -> dict[Tree, Filling]:
    return {tree: filling for filling, tree in language.sentences.items()}


def _relation_in(language: Language) -> Callable[[Tree, Tree], str | None]:
    """In the quantifier task it keeps to the published pairs, since a run has met no other kind."""
    parts = {sentence_tree(each): each for each in sentences()} if language is QUANTIFIERS else {}

    def relation(premise: Tree, hypothesis: Tree) -> str | None:
        if premise in parts and not published_label(parts[premise], parts[hypothesis]):
            return None
        return language.oracle.relation(premise, hypothesis)

    return relation
