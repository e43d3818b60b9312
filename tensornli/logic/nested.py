"""Sentences of any depth: z3 looks in turn for a world, and for a proof that there is none.

With nested counting no method is both quick and complete, so this one is only sound: it may find neither.
Words make no difference to it, so it numbers them, and decides each form once.
"""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import product, zip_longest
from typing import TypeVar

from tensornli.logic import formulas, sampling, smt
from tensornli.logic.formulas import VAGUE, Formula, Quantified, Word
from tensornli.logic.lexicon import no_lexicon
from tensornli.logic.limits import TooHard, check_time
from tensornli.logic.smt import FIRST_EFFORT, LAST_EFFORT
from tensornli.logic.worlds import World, WorldBuilder, things_in

T = TypeVar("T")

_FEW_KINDS, _MORE_KINDS, _MOST_KINDS = 3, (5, 8), 30
_ATTEMPTS = 10  # Whether z3 finds a hard proof is luck, so many short attempts do better than a long one.
_FEWER_COPIES = (2, 8, 64, 2 * formulas.LARGEST_NUMBER)
_MOST_SAMPLED = 16  # More sentences are seldom all true by chance.
_MAX_MEMBERS = 100_000  # Of one verb, in a world that is written out.


class _Shape:
    """A sentence whose words are 0, 1, 2..., with its terms for z3. Equal sentences share one."""

    def __init__(self, sentence: Formula) -> None:
        self.sentence, self.text = sentence, repr(sentence)
        self.is_first_order = smt.is_first_order(sentence)
        self.vague = {each.determiner.vague for each in formulas.every_quantified(sentence)} - {""}
        self.first_order = lru_cache(lambda roles: smt.FirstOrder(roles).claim(sentence))
        self.of_kinds = lru_cache(lambda kinds, readings: smt.Kinds(kinds, dict(readings)).claim(sentence))

    @cached_property
    def role(self) -> str:
        """What the sentence shows its first word to be."""
        word = Word("0")
        if self.sentence in [Quantified(each, word, word) for each in (formulas.ONE, formulas.AT_MOST_ONE)]:
            return smt.SINGLE
        return smt.ORDER if self.sentence == formulas.strict_order(word) else ""


# Each sentence, with the numbers of its words in the whole.
_Form = tuple[tuple[_Shape, tuple[int, ...]], ...]
_shared_shape = lru_cache(maxsize=1 << 14)(_Shape)


def find_world(sentences: tuple[Formula, ...], facts: Sequence[Formula] = ()) -> WorldBuilder | None:
    """Finds a finite world in which some sentences and facts are all true, or `None` if there is none.

    It raises `TooHard` if it can show neither. An audit tries many facts with the same sentences, and most
    change nothing, so the proofs of earlier calls are tried first.
    """
    refuting_facts, together = _refuting_facts(sentences), (*sentences, *facts)
    if any(each.issubset(facts) for each in refuting_facts):
        return None
    if len(together) <= _MOST_SAMPLED and sampling.are_true_somewhere(together):
        return partial(_written_out, together)
    form, _ = _form_of(together)
    found: bool | str | None = _search_quickly(form)
    if found is False:  # A hard proof is not passed on, or an answer would depend on earlier questions.
        refuting_facts.append(frozenset(facts))
    if found is None and isinstance(found := _search(form), str):
        raise TooHard(found)
    return partial(_written_out, together) if found else None


def fewest(assumptions: Sequence[T], suffice: Callable[[list[T]], bool]) -> list[T]:
    """Drops each assumption that a proof can do without, from the last to the first, and many at a time.

    Those that there is no time to try are kept.
    """
    kept, runs = list(assumptions), [list(assumptions)]
    with contextlib.suppress(TooHard):
        while runs and kept:
            run = runs.pop()
            others = [each for each in kept if each not in run]
            if (others or len(run) == len(assumptions)) and suffice(others):
                kept = others
            elif run[1:]:
                runs += [run[: len(run) // 2], run[len(run) // 2 :]]
    return kept


@lru_cache(maxsize=1 << 15)
def _refuting_facts(sentences: tuple[Formula, ...]) -> list[frozenset[Formula]]:
    """The sets of facts with which some sentences are known to have no world. `find_world` adds to it."""
    return []


@lru_cache(maxsize=1 << 16)
def _shape_of(sentence: Formula) -> tuple[_Shape, tuple[str, ...]]:
    numbers: dict[str, str] = {}
    numbered = formulas.renamed(sentence, lambda name: numbers.setdefault(name, str(len(numbers))))
    return _shared_shape(numbered), tuple(numbers)


def _form_of(sentences: Sequence[Formula]) -> tuple[_Form, list[str]]:
    """Takes the words out of some sentences, and lists them by their numbers."""
    numbers: dict[str, int] = {}
    shapes = sorted(dict.fromkeys(map(_shape_of, sentences)), key=lambda each: each[0].text)
    form = tuple(
        (shape, tuple([numbers.setdefault(x, len(numbers)) for x in names])) for shape, names in shapes
    )
    return form, list(numbers)


def _sentences(form: _Form) -> list[Formula]:
    return [formulas.renamed(shape.sentence, partial(_number_in, words)) for shape, words in form]


def _number_in(words: Sequence[int], name: str) -> str:
    return str(words[int(name)])


def _with_names(world: World, names: Sequence[str]) -> World:
    return replace(world, extensions=dict(zip(names, world.extensions.values(), strict=True)))


@lru_cache(maxsize=1 << 15)
def _search_quickly(form: _Form) -> bool | None:
    """Returns whether there is a world, if that is easy to tell."""
    if (answer := _first_order(form, FIRST_EFFORT)) != "unknown":
        return answer == "sat"
    return True if _find(form, 2, FIRST_EFFORT) else _by_sizes(form, FIRST_EFFORT // 5)


@lru_cache(maxsize=1 << 15)
def _search(form: _Form) -> bool | str:
    """Returns whether there is a world, or the reason why that could not be shown."""
    for attempt, kinds in zip_longest(range(1, _ATTEMPTS), (_FEW_KINDS, *_MORE_KINDS)):
        if kinds and _find(form, kinds, FIRST_EFFORT if kinds == _FEW_KINDS else LAST_EFFORT):
            return True
        if kinds == _MORE_KINDS[-1] and (answer := _first_order(form, LAST_EFFORT)) != "unknown":
            return answer == "sat"
        if (
            found := _by_sizes(form[::-1] if attempt % 4 > 1 else form, 2 * FIRST_EFFORT, attempt)
        ) is not None:
            return found
    sentences = _sentences(form)
    if formulas.is_flat(*sentences):
        with contextlib.suppress(TooHard):
            return _solve_exactly(formulas.conjunction(*sentences)) is not None
        check_time()  # A failure for lack of time must not be cached.
    return f"there is no proof, and no countermodel with up to {_MORE_KINDS[-1]} kinds of thing"


def _by_sizes(form: _Form, effort: int, attempt: int = 0) -> bool | None:
    """A proof by `Sizes` leaves only the empty world to try."""
    claims = smt.Sizes(is_narrow=attempt % 2 == 1).claims(_sentences(form))
    is_refuted = smt.solve(claims, effort, seed=attempt)[0] == "unsat"
    return bool(_find(form, 0, FIRST_EFFORT)) if is_refuted else None


def _first_order(form: _Form, effort: int) -> str:
    if not all(shape.is_first_order for shape, _ in form):
        return "unknown"
    roles = {words[0]: shape.role for shape, words in form if shape.role}
    claims = [
        shape.first_order(tuple([roles.get(x, "") for x in words])).format(*words) for shape, words in form
    ]
    return smt.solve(claims, effort)[0]


def _find(
    form: _Form, kinds: int, effort: int, most: int | None = None, afresh: bool = False
) -> World | None:
    """Looks for a world with so many kinds of thing, and up to `most` of each, under each vague reading."""
    vague = sorted(set().union(*(shape.vague for shape, _ in form)))
    numbers = [str(each) for each in range(len({word for _, words in form for word in words}))]
    for chosen in product(*(VAGUE[name].readings for name in vague)):
        readings = tuple(zip(vague, chosen, strict=True))
        script = smt.Kinds(kinds, dict(readings))
        claims = [
            shape.of_kinds(kinds, readings if shape.vague else ()).format(*words) for shape, words in form
        ]
        answer, model = smt.solve([*script.sizes(most), *claims], effort, with_model=True, afresh=afresh)
        if answer == "sat":
            return _checked(script.world(model, numbers), *_sentences(form))
    return None


def _solve_exactly(goal: Formula) -> World | None:
    from tensornli.logic import solver  # Loads z3.

    build = solver.solve(goal, no_lexicon(), nonempty=False)
    if build is None:
        return None
    world = _checked(build(), goal)
    return replace(world, copies=(1,) * world.size)


def _checked(world: World, *sentences: Formula) -> World:
    if not all(map(world.holds, sentences)):
        raise AssertionError(f"z3's world does not make its sentences true: {world}")
    return world


def _world_to_show(sentences: Sequence[Formula]) -> World:
    """Searches again from the start, so that the world does not depend on what was asked before."""
    form, names = _form_of(sentences)
    named = _FEW_KINDS + sum(shape.role == smt.SINGLE for shape, _ in form)
    for kinds in sorted({_FEW_KINDS, *_MORE_KINDS, min(named, _MOST_KINDS)}):
        find = partial(_find, form, kinds, FIRST_EFFORT if kinds == _FEW_KINDS else LAST_EFFORT, afresh=True)
        if world := find():  # z3's numbers may be far larger than they need to be.
            smaller = (find(most) for most in _FEWER_COPIES if most < max(world.copies))
            return _with_names(next(filter(None, smaller), world), names)
    if formulas.is_flat(*sentences) and (world := _solve_exactly(formulas.conjunction(*sentences))):
        return world
    raise TooHard("there is such a world, but it has too many things to write out")


def _written_out(sentences: Sequence[Formula]) -> World:
    """Removes what a found world does not need for its sentences, and gives each copy a number of its own."""

    def is_true(simpler: World, word: str = "") -> bool:
        return all(simpler.holds(each) for each in sentences if not word or word in _shape_of(each)[1])

    world, before = _world_to_show(sentences), None
    while world != before:
        before = world
        for kind, count in enumerate(world.copies):
            for fewer in (0, 1, count // 2, count - 1):
                copies = (*world.copies[:kind], fewer, *world.copies[kind + 1 :])
                if 0 <= fewer < world.copies[kind] and is_true(simpler := replace(world, copies=copies)):
                    world = simpler
        for word, members in before.extensions.items():
            if isinstance(members, bool):
                continue
            for member in sorted(members, key=things_in):
                others = frozenset(members) - {member}
                if is_true(simpler := replace(world, extensions={**world.extensions, word: others}), word):
                    world, members = simpler, others

    size = sum(world.copies)
    if size ** max(places for _, places in formulas.parts(*sentences)) > _MAX_MEMBERS:
        raise TooHard(f"the world that was found has {size:,} things, too many to write out")
    world = world.keeping([kind for kind, count in enumerate(world.copies) for _ in range(count)])
    places = {atom.name: count for atom, count in formulas.parts(*sentences) if isinstance(atom, Word)}
    shown = (x for x in places if x != formulas.ANY_WORD.name and x[:1] != formulas.UNNAMED)
    true_of = {word: world.extensions.get(word, frozenset()) for word in shown}
    return replace(world, extensions={word: x if places[word] else bool(x) for word, x in true_of.items()})
