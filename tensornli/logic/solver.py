"""Sentences with any determiners in subject and object, as linear arithmetic over whole numbers for z3.

There is a count for each cell of things. For each way that the verb phrases can fall for one
subject, further counts split every cell of objects by the verbs that this subject bears to them.
A solution is a finite world and every finite world is a solution, so the answers are exact.

Import this module only where it is needed: z3 is slow to load, and the built-in tasks do without it.
"""

from functools import partial
from itertools import product

import z3

from tensornli.logic import formulas
from tensornli.logic.formulas import Connective, Formula, Not, Quantified, Word
from tensornli.logic.lexicon import Lexicon
from tensornli.logic.limits import TooHard, check, check_time, with_z3
from tensornli.logic.venn import Circles, Problem, TruthValues, build_world, cached_diagram
from tensornli.logic.worlds import World, WorldBuilder

_MAX_COUNTS = 5000
_MAX_THINGS_WITH_VERBS = 300  # In a world with transitive verbs, all pairs of things are written out.


def solve(goal: Formula, lexicon: Lexicon, nonempty: bool) -> WorldBuilder | None:
    """Finds a smallest world for a Boolean combination of flat sentences and propositions."""

    def is_possible(context: z3.Context) -> bool:
        return _Constraints(context, goal, lexicon, nonempty).solve()

    def smallest_world(context: z3.Context) -> World:
        # It is solved again, since none of z3's objects may outlive `with_z3`.
        constraints = _Constraints(context, goal, lexicon, nonempty)
        constraints.solve()
        return constraints.smallest_world()

    return partial(with_z3, smallest_world) if with_z3(is_possible) else None


class _Constraints:
    """A z3 solver whose solutions are the worlds in which a goal is true."""

    def __init__(self, context: z3.Context, goal: Formula, lexicon: Lexicon, nonempty: bool) -> None:
        problem = Problem.of(formulas.quantified(goal), lexicon)
        self.context, self.problem, self.propositions = context, problem, formulas.bare_words(goal)
        things, objects = problem.things, problem.objects
        nouns = formulas.restrictors(*problem.sentences)
        implications = cached_diagram(lexicon, self.propositions).implications
        cells = things.cells([*nouns, *(each.scope for each in problem.sentences), *objects])
        self.object_cells = things.cells(each.restrictor for each in objects)
        self.verb_cells = problem.pairs.cells(each.scope for each in objects)
        if len(cells) + 2 ** len(objects) * len(self.object_cells) * len(self.verb_cells) > _MAX_COUNTS:
            raise TooHard(f"this pair needs more than {_MAX_COUNTS:,} counts of Venn regions")

        self.solver = z3.Solver(ctx=context)
        self.counts = {regions: self._new_count() for regions in cells.values()}
        for noun in nouns if nonempty else ():
            self.solver.add(self._size(things.regions(noun)) >= 1)
        for (cause, cause_value), (effect, effect_value) in implications:
            given, follows = z3.Bool(cause, context), z3.Bool(effect, context)
            self.solver.add(z3.Implies(given == cause_value, follows == effect_value))
        # For each way that the verb phrases can fall for a subject, its objects by object cell and verb cell.
        subjects = things.cells(objects) if objects else {}
        self.object_counts = {values: self._count_objects(values, each) for values, each in subjects.items()}
        self.solver.add(self.translate(goal))

    def solve(self) -> bool:
        """Looks for a solution, and says whether there is one."""
        answer = check(self.solver)
        if answer == "unknown":
            raise TooHard("z3 gave no answer")
        return answer == "sat"

    def translate(self, sentence: Formula) -> z3.BoolRef:
        if isinstance(sentence, Word):
            return z3.Bool(sentence.name, self.context)
        if isinstance(sentence, Not):
            return z3.Not(self.translate(sentence.body))
        if isinstance(sentence, Connective):
            connective = z3.And if sentence.operator == "and" else z3.Or
            return connective(self.translate(sentence.left), self.translate(sentence.right))
        assert isinstance(sentence, Quantified)
        inside, scope = map(self.problem.things.regions, (sentence.restrictor, sentence.scope))
        return self._holds(sentence, self._size(inside & scope), self._size(inside & ~scope))

    def smallest_world(self) -> World:
        """Starts from the solution found, and halves the range of sizes until there is no smaller world."""
        model = self.solver.model()
        size, at_least = self._size(self.problem.things.everything), 0
        while at_least < _value(model, size):
            middle = (at_least + _value(model, size) - 1) // 2
            answer = check(self.solver, size <= middle)
            if answer == "unknown":
                break
            if answer == "sat":
                model = self.solver.model()
            else:
                at_least = middle + 1
        if self.object_counts and (found := _value(model, size)) > _MAX_THINGS_WITH_VERBS:
            raise TooHard(f"the smallest such world has {found:,} things, too many to write out")

        members = [regions for regions, count in self.counts.items() for _ in range(_value(model, count))]
        circles = [self.problem.things.describe(regions) for regions in members]
        pairs = self._read_pairs(model, members, circles) if self.object_counts else {}
        facts = {
            word.name: z3.is_true(model.eval(self.translate(word), model_completion=True))
            for word in self.propositions
        }
        return World(len(members), {**build_world(circles, pairs).extensions, **facts})

    def _read_pairs(
        self, model: z3.ModelRef, members: list[int], circles: list[Circles]
    ) -> dict[tuple[int, int], Circles]:
        """Deals out the verbs that each subject bears to the things of each cell, in the numbers found."""
        pairs = {}
        for subject, inside in enumerate(circles):
            counts = self.object_counts[tuple(inside[each] for each in self.problem.objects)]
            for cell, cell_regions in self.object_cells.items():
                others = [other for other, regions in enumerate(members) if regions & cell_regions]
                verbs = [
                    regions
                    for verb_cell, regions in self.verb_cells.items()
                    for _ in range(_value(model, counts[cell, verb_cell]))
                ]
                for other, regions in zip(others, verbs, strict=True):
                    pairs[subject, other] = self.problem.pairs.describe(regions)
        return pairs

    def _count_objects(
        self, values: TruthValues, subjects: int
    ) -> dict[tuple[TruthValues, TruthValues], z3.ArithRef]:
        """Requires, if any subject has these values, that its objects can be split to match them."""
        counts = {cells: self._new_count() for cells in product(self.object_cells, self.verb_cells)}
        needs = [
            self._sum([counts[cell, verbs] for verbs in self.verb_cells]) == self._size(regions)
            for cell, regions in self.object_cells.items()
        ]
        for n, (verb_phrase, value) in enumerate(zip(self.problem.objects, values, strict=True)):
            inside = [(verbs[n], count) for (cell, verbs), count in counts.items() if cell[n]]
            yes = self._sum([count for in_scope, count in inside if in_scope])
            no = self._sum([count for in_scope, count in inside if not in_scope])
            needs.append(self._holds(verb_phrase, yes, no) == value)
        self.solver.add(z3.Implies(self._size(subjects) >= 1, z3.And(needs)))
        return counts

    def _size(self, regions: int) -> z3.ArithRef:
        """Counts the things in a union of cells."""
        return self._sum([count for cell, count in self.counts.items() if cell & regions])

    def _holds(self, formula: Quantified, yes: z3.ArithRef, no: z3.ArithRef) -> z3.BoolRef:
        return z3.And([a * yes + b * no >= c for a, b, c in formula.determiner.bounds])

    def _new_count(self) -> z3.ArithRef:
        check_time()
        count = z3.FreshInt(ctx=self.context)
        self.solver.add(count >= 0)
        return count

    def _sum(self, terms: list[z3.ArithRef]) -> z3.ArithRef:
        check_time()
        return z3.Sum(terms) if terms else z3.IntVal(0, self.context)


def _value(model: z3.ModelRef, term: z3.ArithRef) -> int:
    return int(model.eval(term, model_completion=True).as_long())
