"""Finite models: what a phrase denotes in one (Repplinger 2017, section 2.1.1), and how one is shown.

A world is shown as data in a `Countermodel`, in the words of a lexicon, in English, or as a picture.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import TypedDict

from tensornli.errors import InputError
from tensornli.logic.english.morphology import (
    COMPARATIVE,
    MODIFIED_VERB,
    PHRASE,
    PREPOSITION,
    Entry,
    third_person,
    with_article,
)
from tensornli.logic.formulas import Connective, Converse, Formula, Not, Of, Such, Word
from tensornli.logic.lexicon import ADJECTIVE, NOUN, SENTENCE, TRANSITIVE, VERB, Lexicon, task_lexicon
from tensornli.logic.limits import check_time
from tensornli.logic.syntax import as_tree, interpret
from tensornli.trees.tree import Tree, svg_text

# What a word can be true of: a thing, or a (subject, object) pair of things.
Member = int | tuple[int, ...]
Extension = Collection[Member] | bool

# How many things a word of each category is said of, and what a message calls such an extension.
_PLACES = {SENTENCE: 0, NOUN: 1, ADJECTIVE: 1, VERB: 1, TRANSITIVE: 2}
_EXTENSIONS = ("True or False", "a set of things", "a set of pairs of things")
_PREDICATIONS = {
    NOUN: ("among the", "not among the"),
    ADJECTIVE: ("is", "is not"),
    VERB: ("does", "does not"),
}

_MAX_THINGS = 12  # In a picture.
_LETTER_WIDTH, _LINE_HEIGHT, _GAP, _ARROW_RISE = 7.3, 16, 20, 20  # In pixels.
_ARROWHEAD = (
    '<marker id="arrowhead" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" '
    'orient="auto"><path d="M0 0L8 4L0 8z" fill="#0072B2"/></marker>'
)


@dataclass(frozen=True)
class World:
    """A finite model: things numbered from 0, and what each word is true of.

    Attributes:
        size: The number of things.
        extensions: A set of things for a noun or verb, a set of (subject, object) pairs for a
            transitive verb, and a truth value for a proposition. A word not listed is true of nothing.
        readings: What each vague determiner, such as `many`, means in this world.
        copies: If given, each thing stands for that many things, which are alike in every way.

    Examples:
        >>> world = World(2, {"Romans": {0}, "Germans": {1}, "fear": {(1, 0)}})
        >>> world.denotation("( ( all Romans ) ( ( not fear ) ( some Germans ) ) )")
        True
        >>> world.denotation("( fear ( all Romans ) )")
        frozenset({1})
    """

    size: int
    extensions: Mapping[str, Extension]
    readings: Mapping[str, str] = field(default_factory=dict, repr=False)
    copies: tuple[int, ...] = field(default=(), repr=False)

    def denotation(self, phrase: Tree | str, lexicon: Lexicon | None = None) -> bool | frozenset[Member]:
        """The truth value of a sentence, or the set that a noun or verb phrase names.

        Args:
            phrase: A tree, bracketed text or a plain sentence.
            lexicon: Has the words' categories and the determiners. By default, the built-in one.
        """
        lexicon = lexicon or task_lexicon()
        category, formula = interpret(as_tree(phrase, lexicon), lexicon)
        self.check(lexicon)
        things = range(self.size)
        if category == SENTENCE:
            return self.holds(formula)
        if category == TRANSITIVE:
            return frozenset(pair for pair in product(things, things) if self.holds(formula, *pair))
        return frozenset(thing for thing in things if self.holds(formula, thing))

    def holds(self, formula: Formula, *of: int) -> bool:
        """Whether a formula is true of some things: none for a sentence, and two for a transitive verb."""
        # Without this, each level of relative clauses would multiply the time by the number of things.
        known: dict[object, bool] = {}
        things = (
            [thing for thing, count in enumerate(self.copies) if count] if self.copies else range(self.size)
        )

        def holds(formula: Formula, of: tuple[int, ...], bound: tuple[tuple[int, int], ...]) -> bool:
            if isinstance(formula, Word):
                extension = self.extensions.get(formula.name, ())
                if not of or isinstance(extension, bool):
                    return bool(extension)
                return (of if len(of) > 1 else of[0]) in extension
            if isinstance(formula, Not):
                return not holds(formula.body, of, bound)
            if isinstance(formula, Connective):
                left = holds(formula.left, of, bound)
                return holds(formula.right, of, bound) if left == (formula.operator == "and") else left
            if isinstance(formula, Converse):
                return holds(formula.body, of[::-1], bound)
            if isinstance(formula, Such):
                return holds(formula.body, of[:-1], (*bound, (formula.variable, of[-1])))
            if isinstance(formula, Of):
                return holds(formula.scope, (*of, dict(bound)[formula.variable]), bound)
            if (key := (id(formula), of, bound)) not in known:
                check_time()
                members = [thing for thing in things if holds(formula.restrictor, (thing,), bound)]
                in_scope = self._count([x for x in members if holds(formula.scope, (*of, x), bound)])
                determiner = formula.determiner.exact(self.readings)
                known[key] = determiner.holds(in_scope, self._count(members) - in_scope)
            return known[key]

        return holds(formula, of, ())

    def keeping(self, things: Sequence[int]) -> World:
        """The world of these things alone, numbered from 0 in this order. One given twice is copied."""
        numbers: defaultdict[int, list[int]] = defaultdict(list)
        for number, thing in enumerate(things):
            numbers[thing].append(number)

        def restricted(extension: Extension) -> Extension:
            if isinstance(extension, bool):
                return extension
            choices = ([numbers[thing] for thing in things_in(member)] for member in extension)
            return frozenset(x if len(x) > 1 else x[0] for each in choices for x in product(*each))

        extensions = {word: restricted(each) for word, each in self.extensions.items()}
        return World(len(things), extensions, self.readings)

    def shrunk(self, acceptable: Callable[[World], bool]) -> World:
        """Removes things, one at a time, for as long as the world stays acceptable."""
        if self.size:
            for things in combinations(range(self.size), self.size - 1):
                if acceptable(smaller := self.keeping(things)):
                    return smaller.shrunk(acceptable)
        return self

    def in_words(self, lexicon: Lexicon) -> list[str]:
        """Writes a line for the propositions, and one for each group of things that are alike."""
        words = {
            category: [word for word in self.extensions if lexicon.categories[word] == category]
            for category in _PLACES
        }
        facts = [f"{word} is {'true' if self.extensions[word] else 'false'}" for word in words[SENTENCE]]
        alike: dict[str, list[int]] = {}
        for thing in range(self.size):
            alike.setdefault(self._describe(thing, words), []).append(thing)
        lines = [", ".join(facts)] if facts else []
        lines += [f"{_name_things(things)}: {description}" for description, things in alike.items()]
        return lines or ["nothing exists"]

    def check(self, lexicon: Lexicon) -> None:
        """Raises `InputError` if a word is not in the lexicon, or has the wrong kind of extension."""
        for word, extension in self.extensions.items():
            if word not in lexicon.categories:
                raise InputError(
                    f"the world's word {word!r} is not a noun, verb or proposition of {lexicon.name}"
                )
            places = _PLACES[lexicon.categories[word]]
            if isinstance(extension, bool):
                fits = places == 0
            else:
                fits = places > 0 and all(
                    len(things) == places and all(thing in range(self.size) for thing in things)
                    for things in map(things_in, extension)
                )
            if not fits:
                wanted = _EXTENSIONS[places]
                raise InputError(f"the world's {word!r} must be {wanted}; things are 0 to {self.size - 1}")

    def _count(self, things: Sequence[int]) -> int:
        return sum(self.copies[thing] for thing in things) if self.copies else len(things)

    def _describe(self, thing: int, words: Mapping[str, list[str]]) -> str:
        clauses = [
            f"{yes if self.holds(Word(word), thing) else no} {word}"
            for category, (yes, no) in _PREDICATIONS.items()
            for word in words[category]
        ]
        for word in words[TRANSITIVE]:
            objects = [other for other in range(self.size) if self.holds(Word(word), thing, other)]
            clauses.append(f"does {word} {_name_things(objects)}" if objects else f"does not {word} anything")
        return "; ".join(clauses) or "exists"


WorldBuilder = Callable[[], World]  # Worlds are built only on demand, since a label needs none.


def things_in(member: Member) -> tuple[int, ...]:
    """A member of an extension as a tuple, also if it is one thing."""
    return member if isinstance(member, tuple) else (member,)


def _name_things(numbers: Sequence[int]) -> str:
    """Names things by their numbers, which are in order, as in `things 0 to 4`."""
    if len(numbers) == 1:
        return f"thing {numbers[0]}"
    if len(numbers) > 3 and numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"things {numbers[0]} to {numbers[-1]}"
    return f"things {', '.join(map(str, numbers))}"


class Countermodel(TypedDict):
    """A world that refutes a relation.

    Attributes:
        premise: The premise's truth value in the world or, for a noun or verb, its value of thing 0.
        hypothesis: The same for the hypothesis.
        world: The world in words, or the reason why it is too large to write out.
        size: The number of things, or `None` if the world is too large to write out.
        extensions: What each word is true of, or `None` likewise.
    """

    premise: bool
    hypothesis: bool
    world: list[str]
    size: int | None
    extensions: dict[str, list[Member] | bool] | None


def tell(world: World, entries: Mapping[str, Entry]) -> list[str]:
    """Says in English what is true of each group of things that are alike.

    >>> entries = {"owl": Entry(NOUN, "owl"), "to watch X": Entry(TRANSITIVE, "watch")}
    >>> tell(World(2, {"owl": {0}, "to watch X": {(0, 1)}}), entries)
    ['Thing 0 is an owl and watches thing 1.', 'Thing 1 exists.', 'Nothing else is true of anything.']
    """
    propositions = [entry for entry in entries.values() if entry.category == SENTENCE]
    of_things = [entry for entry in entries.values() if entry.category != SENTENCE]
    alike: dict[str, list[int]] = {}
    for thing in range(world.size if of_things else 0):
        facts = [fact + entry.sense for entry in of_things for fact in _facts(world, entry, thing)]
        *others, last = facts or ["exists"]
        alike.setdefault(f"{', '.join(others)} and {last}" if others else last, []).append(thing)
    lines = [_truth_value(entry, world.holds(Word(entry.name))) for entry in propositions]
    if not of_things:
        return lines
    lines += [
        f"Each of {_name_things(things)} {said}." if things[1:] else f"Thing {things[0]} {said}."
        for said, things in alike.items()
    ]
    for vague, reading in world.readings.items():
        lines.append(f"Here '{vague.removesuffix(' in number')}' means {reading}.")
    return [*lines, "Nothing else is true of anything." if world.size else "Nothing exists."]


def _truth_value(proposition: Entry, is_true: bool) -> str:
    if len(proposition.lemma) == 1:
        return f"{proposition.lemma} is {str(is_true).lower()}."
    return f"It is {str(is_true).lower()} that {proposition.name}."


def _facts(world: World, entry: Entry, thing: int) -> Iterator[str]:
    word, lemma, things = Word(entry.name), entry.lemma, range(world.size)
    if entry.category == MODIFIED_VERB:
        verb, _, preposition = lemma.rpartition(" ")
        for other in things:
            if thirds := [third for third in things if world.holds(word, thing, other, third)]:
                yield f"{third_person(verb)} thing {other} {preposition} {_name_things(thirds)}"
        return
    if entry.category == NOUN:
        said = f"is {with_article(lemma.upper() if len(lemma) == 1 else lemma)}"
    else:
        said = third_person(lemma) if entry.category in (VERB, TRANSITIVE, PHRASE) else f"is {lemma}"
    said += " than" if entry.category == COMPARATIVE else ""
    if entry.category in (TRANSITIVE, PREPOSITION, COMPARATIVE):
        if objects := [other for other in things if world.holds(word, thing, other)]:
            yield f"{said} {_name_things(objects)}"
    elif world.holds(word, thing):
        yield said


@dataclass(frozen=True)
class Drawing:
    """A picture that shows itself in a notebook. `svg` is its text."""

    svg: str

    def _repr_svg_(self) -> str:
        return self.svg


def draw_world(countermodel: Countermodel) -> Drawing:
    """Draws a box for each thing, with what is true of it, and an arrow for each relation between two.

    Args:
        countermodel: One of up to 12 things from `relate` or `audit`, as `relate(...)["countermodels"]["<"]`.

    Examples:
        >>> from tensornli import relate
        >>> found = relate("Some dog barks.", "Every dog barks.")["countermodels"]["<"]
        >>> draw_world(found).svg.count(">dog<")
        2
    """
    if not can_draw(countermodel):
        raise InputError(
            f"a drawing shows up to {_MAX_THINGS} things; the countermodel's `world` has it in words"
        )
    boxes, arrows = _contents(countermodel)
    longest = max(len(text) for texts in (*boxes, arrows.values()) for text in texts)
    width, height = _LETTER_WIDTH * longest + _GAP, _LINE_HEIGHT * max(map(len, boxes)) + _GAP / 2
    top = _ARROW_RISE * len(arrows) + _GAP / 2
    shapes = []
    for number, lines in enumerate(boxes):
        left = _GAP / 2 + number * (width + _GAP)
        box = f'x="{left}" y="{top}" width="{width}" height="{height}"'
        shapes.append(f'<rect {box} rx="8" fill="#f4f4f4" stroke="#555"/>')
        for at, line in enumerate(lines, 1):
            weight = "bold" if at == 1 else "normal"
            place = f'x="{left + width / 2}" y="{top + _LINE_HEIGHT * at}"'
            shapes.append(f'<text {place} font-weight="{weight}">{svg_text(line)}</text>')
    shapes += _arrow_shapes(arrows, width, top)
    size = f'width="{len(boxes) * (width + _GAP)}" height="{top + height + _GAP / 2}"'
    return Drawing(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12" '
        f'text-anchor="middle">{_ARROWHEAD}'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(shapes)}</svg>'
    )


def can_draw(countermodel: Countermodel) -> bool:
    return countermodel["size"] is not None and countermodel["size"] <= _MAX_THINGS


def _contents(countermodel: Countermodel) -> tuple[list[list[str]], dict[tuple[int, int], str]]:
    """The lines of each box, and the label of the arrow between each two things that have one."""
    boxes = [[f"thing {thing}"] for thing in range(countermodel["size"] or 0)]
    relations: defaultdict[tuple[int, int], list[str]] = defaultdict(list)
    propositions = []
    for word, extension in (countermodel["extensions"] or {}).items():
        name = word.removeprefix("to ").removesuffix(" X Y").removesuffix(" X")
        if isinstance(extension, bool):
            propositions.append(f"{word} is {str(extension).lower()}")
            continue
        for member in extension:
            first, *others = member if isinstance(member, list) else things_in(member)  # JSON has lists.
            if others:
                relations[first, others[0]].append(" ".join([name, *(f"thing {x}" for x in others[1:])]))
            else:
                boxes[first].append(name)
    boxes += [["the world", *propositions]] if propositions else []
    return boxes or [["nothing exists"]], {pair: ", ".join(names) for pair, names in relations.items()}


def _arrow_shapes(arrows: dict[tuple[int, int], str], width: float, top: float) -> Iterator[str]:
    """Each arrow runs at a height of its own, and leaves and meets its boxes at places of its own."""
    shortest_first = sorted(arrows, key=lambda pair: abs(pair[0] - pair[1]))
    labels = []
    for level, (source, target) in enumerate(shortest_first, 1):
        inset = _GAP / 2 + width / 2 * level / (len(arrows) + 1)
        start = source * (width + _GAP) + (inset if source >= target else width + _GAP - inset)
        end = target * (width + _GAP) + (width + _GAP - inset if source >= target else inset)
        y = top - level * _ARROW_RISE + 4
        line = f"M{start} {top}V{y}H{end}V{top}"
        yield f'<path d="{line}" fill="none" stroke="#0072B2" marker-end="url(#arrowhead)"/>'
        label, middle = arrows[source, target], (start + end) / 2
        length = _LETTER_WIDTH * len(label)
        labels += [
            f'<rect x="{middle - length / 2}" y="{y - 14}" width="{length}" height="13" fill="white"/>',
            f'<text x="{middle}" y="{y - 4}" fill="#0072B2">{svg_text(label)}</text>',
        ]
    yield from labels  # After all the lines, so that none crosses a label.
