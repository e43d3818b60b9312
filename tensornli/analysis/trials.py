"""The variables of the logic that `intervene` looks for, and the trials that test for one.

There are two accounts of what a sentence's vector holds. On the surface account it holds the determiner, and
whether the verb is negated. On the logical account it holds what De Morgan twins have in common. "All x y"
is "not some x not y": the quantifier `some`, with a negation inside it and one outside.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from tensornli.errors import InputError
from tensornli.logic.calculus import published_label
from tensornli.tasks.languages import QUANTIFIERS, Filling, Language, sentence_tree, sentences
from tensornli.trees.tree import Tree


@dataclass(frozen=True)
class Variable:
    """A property of a sentence, which `intervene` looks for in the vector of one of its nodes.

    Attributes:
        swap: `swap(base, source)` returns the sentence `base`, changed to have the value that `source` has.
        path: The node, with 0 for a left child and 1 for a right one. By default, the whole sentence.

    Examples:
        >>> from tensornli import parse_tree
        >>> subject = Variable(lambda base, source: Tree.pair(source.children[0], base.children[1]))
        >>> print(subject.swap(parse_tree("((all pets) walk)"), parse_tree("((no turtles) swim)")))
        ( ( no turtles ) walk )
    """

    swap: Callable[[Tree, Tree], Tree]
    path: tuple[int, ...] = ()


class LogicalForm(NamedTuple):
    """What a sentence shares with its twin, apart from the noun and the verb."""

    quantifier: str
    inner_parity: bool
    outer_parity: bool


_FORM_OF_DETERMINER = {
    "all": LogicalForm("some", True, True),
    "not_all": LogicalForm("some", True, False),
    **{word: LogicalForm(word, False, False) for word in ("some", "most", "two", "three")},
    "no": LogicalForm("some", False, True),
    "not_most": LogicalForm("most", False, True),
    "lt_two": LogicalForm("two", False, True),
    "lt_three": LogicalForm("three", False, True),
}
_DETERMINER_OF_FORM = {form: word for word, form in _FORM_OF_DETERMINER.items()}
KNOWN_DETERMINERS = frozenset(map(Tree.leaf, _FORM_OF_DETERMINER))


class _Surface(NamedTuple):
    determiner: str
    noun: Tree
    verb_negation: bool
    verb: str

    @classmethod
    def of(cls, sentence: Tree) -> _Surface:
        subject, predicate = sentence.children
        return cls(subject.words[0], subject.children[1], bool(predicate.children), predicate.words[-1])

    def tree(self) -> Tree:
        predicate = Tree.pair("not", self.verb) if self.verb_negation else self.verb
        return Tree.pair(Tree.pair(self.determiner, self.noun), predicate)


def logical_form(sentence: Tree) -> LogicalForm:
    """The form of a sentence of the quantifier task.

    >>> logical_form(Tree.pair(Tree.pair("all", "pets"), Tree.pair("not", "walk")))
    LogicalForm(quantifier='some', inner_parity=False, outer_parity=True)
    """
    surface = _Surface.of(sentence)
    form = _FORM_OF_DETERMINER[surface.determiner]
    return form._replace(inner_parity=form.inner_parity != surface.verb_negation)


def _with_form(sentence: Tree, form: LogicalForm) -> Tree:
    """Rewrites a sentence to have this form. If it has `all` or `not_all`, it keeps one where it can."""
    surface = _Surface.of(sentence)
    is_universal = _FORM_OF_DETERMINER[surface.determiner].inner_parity and form.quantifier == "some"
    determiner = _DETERMINER_OF_FORM[form._replace(inner_parity=is_universal)]
    return surface._replace(determiner=determiner, verb_negation=form.inner_parity != is_universal).tree()


def _on_the_surface(field: str) -> Variable:
    def swap(base: Tree, source: Tree) -> Tree:
        return _Surface.of(base)._replace(**{field: getattr(_Surface.of(source), field)}).tree()

    return Variable(swap)


def _in_the_logic(field: str) -> Variable:
    def swap(base: Tree, source: Tree) -> Tree:
        return _with_form(base, logical_form(base)._replace(**{field: getattr(logical_form(source), field)}))

    return Variable(swap)


VARIABLES = {
    "determiner": _on_the_surface("determiner"),
    "verb_negation": _on_the_surface("verb_negation"),
    "quantifier": _in_the_logic("quantifier"),
    "inner_parity": _in_the_logic("inner_parity"),
    "outer_parity": _in_the_logic("outer_parity"),
}


_FIT_TRIALS, _SCORED_TRIALS = 2048, 512
_HYPOTHESES_TRIED = 12  # For each base and source.
_DRAWS_PER_TRIAL = 40
# The two accounts differ only at these determiners, so they are given half of the sentences.
_UNIVERSALS = (Tree.leaf("all"), Tree.leaf("not_all"))


class Trial(NamedTuple):
    """One intervention: a part of the vector of the premise `base` is taken from that of `source`."""

    base: Tree
    source: Tree
    changed: Tree  # The premise that the network should then act on.
    hypothesis: Tree
    label: str  # The relation between `changed` and the hypothesis.


@lru_cache(maxsize=16)
def draw_trials(language: Language, variable: Variable) -> dict[str, list[Trial]]:
    """Draws the trials to `fit` a subspace on, to choose its size on (`valid`), and to `test` it on.

    The last noun and the last verb are held out: in a test trial, the base and the source each have one of
    them, and in the others neither has. The swap changes the right answer, except in half of `fit`.
    """
    held_out = {words[-1] for words in language.words.values()}
    seen = [filling for filling, tree in language.sentences.items() if held_out.isdisjoint(tree.words)]
    unseen = [filling for filling, tree in language.sentences.items() if held_out.intersection(tree.words)]
    if not seen:
        raise InputError(f"{language.name}: needs two nouns and two verbs, since one of each is held out")
    rng = random.Random(0)

    def draw(pool: list[Filling], count: int, changes: bool = True) -> list[Trial]:
        trials = _trials(language, variable, pool, changes, rng, _DRAWS_PER_TRIAL * count)
        found = list(islice(trials, count))
        if changes and len(found) < count:
            raise InputError("its swap hardly ever changes the right answer, so nothing can be scored")
        return found

    to_fit = draw(seen, _FIT_TRIALS // 2, changes=False)
    to_fit += draw(seen, _FIT_TRIALS - len(to_fit))
    shuffled = rng.sample(to_fit, len(to_fit))
    return {"fit": shuffled, "valid": draw(seen, _SCORED_TRIALS), "test": draw(unseen, _SCORED_TRIALS)}


def _trials(
    language: Language, variable: Variable, pool: list[Filling], changes: bool, rng: random.Random, draws: int
) -> Iterator[Trial]:
    """Draws trials whose swap `changes` the right answer, or trials whose swap does not."""
    universal = [each for each in pool if each[0] in _UNIVERSALS]
    others = [each for each in pool if each[0] not in _UNIVERSALS]
    halves = [half for half in (universal, others) if half]
    filling_of = {tree: filling for filling, tree in language.sentences.items()}
    published = {sentence_tree(each): each for each in sentences()} if language is QUANTIFIERS else {}

    def relation(premise: Tree, hypothesis: Tree) -> str | None:
        if premise in published and not published_label(published[premise], published[hypothesis]):
            return None  # A run on the quantifier task has met no pair of this kind.
        return language.oracle.relation(premise, hypothesis)

    for _ in range(draws):
        first, second = (rng.choice(rng.choice(halves)) for _ in range(2))
        base, source = language.sentences[first], language.sentences[second]
        changed = variable.swap(base, source)
        if not isinstance(changed, Tree):
            raise InputError(f"its swap must give a Tree, not {type(changed).__name__}")
        if changes and changed == base:
            continue
        for _ in range(_HYPOTHESES_TRIED):
            hypothesis = language.sentences[language.neighbour(filling_of.get(changed, first), rng)]
            label = relation(changed, hypothesis)
            if label and (before := relation(base, hypothesis)) and (label != before) == changes:
                yield Trial(base, source, changed, hypothesis, label)
                break
