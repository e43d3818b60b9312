"""Whether some sentences can be true together: the prover and the finder take turns, with rising effort."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

from tensornli.logic import solver
from tensornli.logic.formulas import (
    ANY_WORD,
    UNNAMED,
    Formula,
    Word,
    atoms,
    conjunction,
    in_case,
    is_flat,
    quantified,
)
from tensornli.logic.lexicon import no_lexicon
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.nested import finder, prover
from tensornli.logic.nested.smt import FIRST_EFFORT, LAST_EFFORT
from tensornli.logic.problem import Problem, WorldBuilder
from tensornli.logic.regions import cached_diagram
from tensornli.logic.relations import CASES, Case
from tensornli.logic.verdict import Verdict
from tensornli.logic.worlds import World

_FEW_KINDS, _MORE_KINDS = 3, (5, 8)
NO_WORLD = "no world meets the assumptions; --empty_restrictors makes none"


@dataclass
class _Known:
    """What earlier searches for the same sentences found, each under some further facts."""

    worlds: list[World] = field(default_factory=list)
    refuting_facts: list[frozenset[Formula]] = field(default_factory=list)


def decide(
    premise: Formula,
    hypothesis: Formula,
    assumed: Sequence[Formula],
    facts: Sequence[Formula],
    wanted: Collection[Case] = CASES,
) -> Verdict:
    """Finds which truth values two sentences can have together.

    Args:
        premise: The first sentence.
        hypothesis: The second.
        assumed: What they presuppose.
        facts: The relations among their words.
        wanted: The cases to look for. The others are left open.
    """
    possible: dict[Case, WorldBuilder] = {}
    reason, left_open = "", set(CASES).difference(wanted)
    for case in wanted:
        try:
            sentences = (in_case(premise, hypothesis, case), *assumed)
            if build := find_world(sentences, facts):
                possible[case] = build
        except TooHard as error:
            reason = str(error)
            left_open.add(case)
    if not possible and not left_open:
        return Verdict({}, frozenset(CASES), NO_WORLD)
    return Verdict(possible, frozenset(left_open), reason)


def find_world(sentences: tuple[Formula, ...], facts: Sequence[Formula] = ()) -> WorldBuilder | None:
    """Looks for a finite world in which some sentences and some facts are all true.

    An audit tries many facts with the same sentences, and most change nothing. So the worlds and the
    proofs of earlier calls are tried first.

    Returns:
        A function that builds such a world, or `None` if there is none.

    Raises:
        TooHard: If there is neither a world nor a proof within the limits.
    """
    known, together = _known(sentences), (*sentences, *facts)
    if any(each.issubset(facts) for each in known.refuting_facts):
        return None
    world = next((each for each in known.worlds if all(map(each.holds, facts))), None)
    if world is None:
        found = _search(together)
        if isinstance(found, str):
            raise TooHard(found)
        if found is None:
            known.refuting_facts.append(frozenset(facts))
            return None
        known.worlds.append(world := found)
    return partial(_to_show, world, together)


def _to_show(world: World, sentences: Sequence[Formula]) -> World:
    small = finder.written_out(world, sentences)
    shown = {x: each for x, each in small.extensions.items() if x != ANY_WORD.name and x[:1] != UNNAMED}
    return replace(small, extensions=shown)


@lru_cache(maxsize=1 << 15)
def _known(sentences: tuple[Formula, ...]) -> _Known:
    return _Known()


@lru_cache(maxsize=1 << 10)
def _search(sentences: tuple[Formula, ...]) -> World | str | None:
    """Gives a world, `None` if there is none, or the reason why neither could be shown."""
    # The prover does not consider the empty world, so it is not asked before the finder has ruled that out.
    if world := finder.find(sentences, _FEW_KINDS, FIRST_EFFORT) or finder.find(sentences, 0, FIRST_EFFORT):
        return world
    if prover.refutes(sentences, FIRST_EFFORT):
        return None
    # Whether z3 finds a hard proof hangs on the order of the sentences, so it gets two.
    for kinds, ordered in zip(_MORE_KINDS, (sentences, sentences[::-1]), strict=True):
        if world := finder.find(sentences, kinds, LAST_EFFORT):
            return world
        if prover.refutes(ordered, LAST_EFFORT):
            return None
    if is_flat(*sentences):
        with contextlib.suppress(TooHard):
            return _solve_exactly(conjunction(*sentences))
        check_time()  # A failure for lack of time must not be remembered.
    return f"there is no proof, and no countermodel with up to {_MORE_KINDS[-1]} kinds of thing"


def _solve_exactly(goal: Formula) -> World | None:
    propositions = tuple(sorted({atom for atom in atoms(goal) if isinstance(atom, Word)}))
    problem = Problem.of(quantified(goal), no_lexicon())
    build = solver.solve(problem, cached_diagram(no_lexicon(), propositions), goal, nonempty=False)
    if build is None:
        return None
    world = build()
    if not world.holds(goal):
        raise AssertionError(f"z3's world does not make its sentences true: {world}")
    return replace(world, copies=(1,) * world.size)
