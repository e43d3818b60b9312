"""The general case, as linear arithmetic over whole numbers for z3 (the `solver` extra).

There is a count for each cell of things. For each way that the verb phrases can fall for one
subject, further counts split every cell of objects by the verbs that this subject bears to them.
A solution is a finite world and every finite world is a solution, so the answers are exact.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any

from tensornli.logic.formulas import Formula, Join, Not, Quantified, Word, restrictors
from tensornli.logic.problem import Scene, in_or_out, partition
from tensornli.logic.regions import Diagram, TooHard
from tensornli.logic.worlds import World, build_world

_MOST_COUNTS = 5000
_MILLISECONDS = 10_000
_LARGEST_RELATION = 300  # Things in a world with transitive verbs, whose pairs are all written out.


def solve(scene: Scene, facts: Diagram, goal: Formula, nonempty: bool) -> Callable[[], World] | None:
    """A way to build a smallest world in which `goal` is true, or `None` if there is no such world."""
    try:
        import z3
    except ImportError:
        raise TooHard(
            "this pair needs z3: install tensornli's `solver` extra, or pip install z3-solver"
        ) from None
    problem = _Problem(z3, scene, facts, nonempty)
    problem.solver.add(problem.sentence(goal))
    answer = problem.solver.check()
    if answer == z3.unknown:
        raise TooHard(f"z3 gave no answer within {_MILLISECONDS // 1000} seconds")
    return partial(problem.smallest, problem.solver.model()) if answer == z3.sat else None


class _Problem:
    def __init__(self, z3: Any, scene: Scene, facts: Diagram, nonempty: bool) -> None:
        self.z3, self.scene, self.facts = z3, scene, facts
        things, objects = scene.things, scene.objects
        sets = [*restrictors(*scene.sentences), *(each.scope for each in scene.sentences), *objects]
        cells = list(partition(things.allowed, (in_or_out(things.regions(each)) for each in sets)).values())
        self.groups = self._cells(things, [each.restrictor for each in objects])
        self.verbs = self._cells(scene.pairs, [each.scope for each in objects])
        if len(cells) + 2 ** len(objects) * len(self.groups) * len(self.verbs) > _MOST_COUNTS:
            raise TooHard(f"this pair needs more than {_MOST_COUNTS:,} counts of Venn regions")

        self.solver = z3.Solver()
        self.solver.set(timeout=_MILLISECONDS)
        self.counts = {cell: self._count() for cell in cells}
        for regions in map(things.regions, restrictors(*scene.sentences) if nonempty else ()):
            self.solver.add(self.size(regions) >= 1)
        for cause, effect in facts.implications:
            self.solver.add(z3.Implies(z3.Bool(cause[0]) == cause[1], z3.Bool(effect[0]) == effect[1]))
        self.rows = {
            values: self._row(values, regions)
            for values, regions in self._cells(things, objects).items()
            if objects
        }

    def size(self, regions: int) -> Any:
        """The number of things in a union of cells."""
        return self._sum([count for cell, count in self.counts.items() if cell & regions])

    def sentence(self, formula: Formula) -> Any:
        if isinstance(formula, Word):
            return self.z3.Bool(formula.name)
        if isinstance(formula, Not):
            return self.z3.Not(self.sentence(formula.body))
        if isinstance(formula, Join):
            connective = self.z3.And if formula.operator == "and" else self.z3.Or
            return connective(self.sentence(formula.left), self.sentence(formula.right))
        inside, scope = map(self.scene.things.regions, (formula.restrictor, formula.scope))
        return self._holds(formula, self.size(inside & scope), self.size(inside & ~scope))

    def smallest(self, model: Any) -> World:
        """Halves the range of sizes until no smaller world is found."""

        def number(term: Any) -> int:
            return int(model.eval(term, model_completion=True).as_long())

        total, low = self.size(-1), 0
        while low < number(total):
            middle = (low + number(total) - 1) // 2
            if self.solver.check(total <= middle) == self.z3.sat:
                model = self.solver.model()
            else:
                low = middle + 1
        if self.rows and number(total) > _LARGEST_RELATION:
            raise TooHard(f"the smallest such world has {number(total):,} things, too many to write out")
        members = [cell for cell, count in self.counts.items() for _ in range(number(count))]
        circles = [self.scene.things.describe(cell) for cell in members]
        pairs: dict[tuple[int, int], Any] = {}
        for subject, (key, group) in product(range(len(members)) if self.rows else (), self.groups.items()):
            row = self.rows[tuple(circles[subject][each] for each in self.scene.objects)]
            others = [other for other, cell in enumerate(members) if cell & group]
            verbs = [regions for verb, regions in self.verbs.items() for _ in range(number(row[key, verb]))]
            pairs |= {(subject, o): self.scene.pairs.describe(v) for o, v in zip(others, verbs, strict=True)}
        names = [circle.name for circle in self.facts.circles if isinstance(circle, Word)]
        facts = {name: self.z3.is_true(model.eval(self.z3.Bool(name), True)) for name in names}
        return World(len(members), {**build_world(circles, pairs).extensions, **facts})

    def _row(self, values: tuple[bool, ...], subjects: int) -> dict[Any, Any]:
        """If any subject gives the verb phrases these values, the objects can be split to match."""
        row = {pair: self._count() for pair in product(self.groups, self.verbs)}
        needs = [
            self._sum([row[key, verb] for verb in self.verbs]) == self.size(group)
            for key, group in self.groups.items()
        ]
        for n, (part, value) in enumerate(zip(self.scene.objects, values, strict=True)):
            yes, no = (
                self._sum([count for (key, verb), count in row.items() if key[n] and verb[n] == side])
                for side in (True, False)
            )
            needs.append(self._holds(part, yes, no) == value)
        self.solver.add(self.z3.Implies(self.size(subjects) >= 1, self.z3.And(needs)))
        return row

    def _holds(self, part: Quantified, yes: Any, no: Any) -> Any:
        return self.z3.And([a * yes + b * no >= c for a, b, c in part.determiner.bounds])

    def _count(self) -> Any:
        count = self.z3.FreshInt()
        self.solver.add(count >= 0)
        return count

    def _sum(self, terms: list[Any]) -> Any:
        return self.z3.Sum(terms) if terms else self.z3.IntVal(0)

    @staticmethod
    def _cells(venn: Diagram, sets: Sequence[Formula]) -> dict[tuple[bool, ...], int]:
        return partition(venn.allowed, (in_or_out(venn.regions(each)) for each in sets))
