"""The variables of the logic that a sentence's vector may hold, under two accounts.

On the surface account it holds the determiner, and whether the verb is negated. On the logical account it
holds what De Morgan twins have in common. "All x y" is "not some x not y": the quantifier `some`, with a
negation inside it and one outside.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tensornli.trees.tree import Tree


@dataclass(frozen=True)
class Variable:
    """Something that a sentence has, which `intervene` looks for in the vector of one of its nodes.

    Attributes:
        swap: `swap(base, source)` gives the sentence `base`, changed to have the value that `source` has.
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
    """Gives the form of a sentence of the quantifier task.

    Examples:
        >>> from tensornli import parse_tree
        >>> logical_form(parse_tree("((all pets) (not walk))"))
        LogicalForm(quantifier='some', inner_parity=False, outer_parity=True)
    """
    surface = _Surface.of(sentence)
    form = _FORM_OF_DETERMINER[surface.determiner]
    return form._replace(inner_parity=form.inner_parity != surface.verb_negation)


def _with_form(sentence: Tree, form: LogicalForm) -> Tree:
    """Of two twins with this form, it gives the one with `all` or `not_all` if the sentence has either."""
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
