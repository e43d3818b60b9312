"""The sound relation between two quantified sentences, by exact reasoning over Venn regions."""

from functools import lru_cache
from typing import Any

from tensornli.errors import InputError
from tensornli.logic import counting
from tensornli.logic.formulas import Formula, Quantified, atoms, truth
from tensornli.logic.lexicon import Lexicon, task_lexicon
from tensornli.logic.regions import diagram
from tensornli.logic.relations import strongest
from tensornli.logic.syntax import interpret
from tensornli.trees import Tree

_interpret = lru_cache(maxsize=1 << 12)(interpret)


def sound_label(premise: Tree, hypothesis: Tree) -> str:
    """The strongest relation that holds in every world where both restrictors are inhabited."""
    lexicon = task_lexicon()
    formulas = [_interpret(tree, lexicon)[1] for tree in (premise, hypothesis)]
    parts: list[Any] = [atom for atom in atoms(*formulas) if isinstance(atom, Quantified)]
    kinds = _kinds(lexicon, tuple((part.restrictor, part.scope) for part in parts))
    found = counting.outcomes(tuple(part.determiner for part in parts), kinds, True)
    if not found.complete or len(parts) != 2:
        raise InputError("only pairs of sentences with one determiner each can be decided")
    cases = set()
    for values in found.worlds:
        first, second = (
            bool(truth(each, dict(zip(parts, values, strict=True)).__getitem__)) for each in formulas
        )
        cases.add((first, second))
    return strongest(frozenset(cases))


@lru_cache(maxsize=1 << 14)
def _kinds(lexicon: Lexicon, arguments: tuple[tuple[Formula, Formula], ...]) -> tuple[counting.Roles, ...]:
    venn = diagram(lexicon, tuple(dict.fromkeys(atoms(*(part for pair in arguments for part in pair)))))
    cells: dict[counting.Roles, int] = {(): venn.allowed}
    for restrictor, scope in arguments:
        inside, scoped = venn.regions(restrictor), venn.regions(scope)
        roles = {counting.OUTSIDE: ~inside, counting.YES: inside & scoped, counting.NO: inside & ~scoped}
        cells = {
            (*kind, r): cell & part
            for kind, cell in cells.items()
            for r, part in roles.items()
            if cell & part
        }
    return tuple(cells)
