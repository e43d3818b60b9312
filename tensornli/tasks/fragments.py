"""Sentences in a lexicon's words, with adjectives, objects and relative clauses, drawn at random.

The sentences of a fragment, in English.

The language in which a run that was trained on a user's lexicon is probed.

Tasks with adjectives and relative clauses: one from a user's lexicon, and the built-in `modifiers`.
"""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib import resources

from tensornli.errors import InputError, unknown
from tensornli.logic.english.morphology import entry_of, inflected
from tensornli.logic.english.readings import bracket_english
from tensornli.logic.lexicon import ADJECTIVE, HEADINGS, NOUN, THAT, TRANSITIVE, VERB, Lexicon, own_lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.relate import EnglishPair
from tensornli.probes.proving import label_of, label_on_every_reading
from tensornli.tasks.languages import ENTAILING, Language, with_and_without_not
from tensornli.tasks.splits import TEST, TRAIN, Split, make_split
from tensornli.tasks.task import Datasets, Task, sample_pairs
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT
from tensornli.trees.tree import Tree, parse_tree

# Each construction, with the category of word that it needs.
CONSTRUCTIONS = {
    "negation": None,
    "adjectives": ADJECTIVE,
    "objects": TRANSITIVE,
    "subject_relatives": None,
    "object_relatives": TRANSITIVE,
}
DEEPEST = 4

_OPTIONAL_CHANCE = 0.35  # Of an adjective, a `not` or an object.
_EDITS = (1, 2, 2, 3)  # How often a sentence is changed, to make its neighbour.


@dataclass(frozen=True)
class NounPhrase:
    """Such as "all old dogs that bark". The empty string stands for no adjective."""

    determiner: str
    adjective: str
    noun: str
    relative: VerbPhrase | None

    def nominal(self) -> Tree:
        """Brackets all but the determiner."""
        noun = Tree.pair(self.adjective, self.noun) if self.adjective else Tree.leaf(self.noun)
        return Tree.pair(noun, Tree.pair(THAT, self.relative.tree())) if self.relative else noun

    def tree(self) -> Tree:
        """Brackets it."""
        return Tree.pair(self.determiner, self.nominal())


@dataclass(frozen=True)
class VerbPhrase:
    """Such as "chase some cats" or, in a relative clause that `lacks_object`, "some cats chase"."""

    is_negated: bool
    verb: str
    other: NounPhrase | None = None
    lacks_object: bool = False

    def tree(self) -> Tree:
        """Brackets it. A `not` covers the object, as it does in English."""
        tree = Tree.leaf(self.verb)
        if self.other and not self.lacks_object:
            tree = Tree.pair(tree, self.other.tree())
        if self.is_negated:
            tree = Tree.pair("not", tree)
        return Tree.pair(self.other.tree(), tree) if self.other and self.lacks_object else tree


@dataclass(frozen=True)
class Sentence:
    """A subject with its verb phrase."""

    subject: NounPhrase
    predicate: VerbPhrase

    def tree(self) -> Tree:
        """Brackets it."""
        return Tree.pair(self.subject.tree(), self.predicate.tree())


class Fragment:
    """The sentences that some constructions make of a lexicon's words.

    Args:
        lexicon: The words.
        constructions: Keys of `CONSTRUCTIONS`. By default, all that the lexicon has words for.
        depth: How deeply relative clauses may be nested.
        determiners: Those to use. By default, all of the lexicon's.
    """

    def __init__(
        self,
        lexicon: Lexicon,
        constructions: Collection[str] | None = None,
        depth: int = 1,
        determiners: Sequence[str] | None = None,
    ) -> None:
        self.lexicon, self.depth = lexicon, depth
        self.words = {each: [x for x, its in lexicon.categories.items() if its == each] for each in HEADINGS}
        self.determiners = list(lexicon.determiners if determiners is None else determiners)
        possible = [name for name, needs in CONSTRUCTIONS.items() if needs is None or self.words[needs]]
        self.constructions = frozenset(possible if constructions is None else constructions)
        self._check()

    def draw(self, rng: random.Random) -> Sentence:
        """Draws a sentence. Each depth is as likely as any other, and the clauses are on one side."""
        depth, predicate = rng.randint(0, self.depth), self._verb_phrase(rng, 0)
        if predicate.other and rng.random() < 0.5:
            return Sentence(self.noun_phrase(rng, 0), replace(predicate, other=self.noun_phrase(rng, depth)))
        return Sentence(self.noun_phrase(rng, depth), predicate)

    def neighbour(self, sentence: Sentence, rng: random.Random) -> Sentence:
        """Changes a sentence in a few places. Unrelated sentences are nearly always independent."""
        for _ in range(rng.choice(_EDITS)):
            subjects = [replace(sentence, subject=x) for x in self._edit_noun_phrase(sentence.subject, rng)]
            predicates = [
                replace(sentence, predicate=x) for x in self._edit_verb_phrase(sentence.predicate, rng)
            ]
            # The first determiner decides most labels, so it changes more often than any other word.
            sentence = subjects[0] if rng.random() < _OPTIONAL_CHANCE else rng.choice(subjects + predicates)
        return sentence

    def noun_phrase(self, rng: random.Random, depth: int) -> NounPhrase:
        """Draws a noun phrase whose relative clauses are nested so deeply, if the constructions allow."""
        adjective = rng.choice(self.words[ADJECTIVE]) if self._now_and_then("adjectives", rng) else ""
        relative = self._relative(rng, depth) if depth else None
        return NounPhrase(rng.choice(self.determiners), adjective, rng.choice(self.words[NOUN]), relative)

    def _relative(self, rng: random.Random, depth: int) -> VerbPhrase | None:
        kinds = sorted(self.constructions & {"subject_relatives", "object_relatives"})
        if not kinds:
            return None
        if rng.choice(kinds) == "subject_relatives":
            return self._verb_phrase(rng, depth - 1)
        verb, subject = rng.choice(self.words[TRANSITIVE]), self.noun_phrase(rng, depth - 1)
        return VerbPhrase(self._now_and_then("negation", rng), verb, subject, lacks_object=True)

    def _verb_phrase(self, rng: random.Random, depth: int) -> VerbPhrase:
        is_negated = self._now_and_then("negation", rng)
        needs_object = not self.words[VERB] or (depth and "objects" in self.constructions)
        if needs_object or self._now_and_then("objects", rng):
            return VerbPhrase(is_negated, rng.choice(self.words[TRANSITIVE]), self.noun_phrase(rng, depth))
        return VerbPhrase(is_negated, rng.choice(self.words[VERB]))

    def _edit_noun_phrase(self, phrase: NounPhrase, rng: random.Random) -> Iterator[NounPhrase]:
        """Yields the phrase with one change, for each place at which it can change."""
        yield replace(phrase, determiner=rng.choice(self.determiners))
        yield replace(phrase, noun=rng.choice(self.words[NOUN]))
        if "adjectives" in self.constructions:
            yield replace(phrase, adjective=rng.choice(["", rng.choice(self.words[ADJECTIVE])]))
        if phrase.relative:
            yield replace(phrase, relative=None)
            yield from (replace(phrase, relative=x) for x in self._edit_verb_phrase(phrase.relative, rng))

    def _edit_verb_phrase(self, phrase: VerbPhrase, rng: random.Random) -> Iterator[VerbPhrase]:
        yield replace(phrase, verb=rng.choice(self.words[TRANSITIVE if phrase.other else VERB]))
        if "negation" in self.constructions:
            yield replace(phrase, is_negated=not phrase.is_negated)
        if phrase.other:
            yield from (replace(phrase, other=x) for x in self._edit_noun_phrase(phrase.other, rng))

    def _now_and_then(self, construction: str, rng: random.Random) -> bool:
        return construction in self.constructions and rng.random() < _OPTIONAL_CHANCE

    def _check(self) -> None:
        name = self.lexicon.name
        for construction in sorted(self.constructions):
            if construction not in CONSTRUCTIONS:
                raise unknown("construction", construction, CONSTRUCTIONS)
            if (needs := CONSTRUCTIONS[construction]) and not self.words[needs]:
                raise InputError(f"{name}: {construction} needs a line '{HEADINGS[needs]}: ...'")
        for determiner in self.determiners:
            if determiner not in self.lexicon.determiners:
                raise unknown("determiner", determiner, self.lexicon.determiners)
        if not (
            self.words[NOUN] and self.determiners and (self.words[VERB] or "objects" in self.constructions)
        ):
            raise InputError(f"{name}: a sentence needs a determiner, a noun, and a verb or objects")
        if THAT in self.lexicon.words and any(each.endswith("relatives") for each in self.constructions):
            raise InputError(f"{name}: declares {THAT!r}, which relative clauses need")
        if not 0 <= self.depth <= DEEPEST:
            raise InputError(f"depth must be from 0 to {DEEPEST}, not {self.depth}")


def nesting(tree: Tree) -> int:
    """Measures how deeply a tree's relative clauses are nested.

    Examples:
        >>> from tensornli import parse_tree
        >>> nesting(parse_tree("( ( all ( dogs ( that ( chase ( no ( cats ( that run ) ) ) ) ) ) ) bark )"))
        2
    """
    if not tree.children:
        return 0
    left, right = tree.children
    return max(nesting(left), nesting(right) + (left.words == (THAT,)))


WITHOUT_ENGLISH = ("not_most",)

_DETERMINERS = {
    "not_all": "not all",
    "two": "at least two",
    "three": "at least three",
    "lt_two": "fewer than two",
    "lt_three": "fewer than three",
}
# People read "all dogs do not bark" in two ways, and "all dogs fail to bark" in one.
_BEFORE_FAIL_TO = ("all", "not_all")


def in_english(sentence: Sentence) -> str:
    """Words a sentence, with its nouns in the plural and its verbs in the present.

    Examples:
        >>> mice = NounPhrase("lt_two", "old", "mouse", None)
        >>> cats = NounPhrase("all", "", "cats", VerbPhrase(True, "sleep"))
        >>> in_english(Sentence(cats, VerbPhrase(True, "stare_at", mice)))
        'All cats that do not sleep fail to stare at fewer than two old mice.'
    """
    text = f"{_noun_phrase(sentence.subject)} {_verb_phrase(sentence.predicate, sentence.subject)}."
    return text[0].upper() + text[1:]


def _noun_phrase(phrase: NounPhrase) -> str:
    *modifiers, head = entry_of(phrase.noun, NOUN).lemma.split()
    words = [_DETERMINERS.get(phrase.determiner, phrase.determiner), phrase.adjective, *modifiers]
    words.append(inflected(head, "NNS"))
    if phrase.relative:
        subject = phrase.relative.other if phrase.relative.lacks_object else None
        words += ["that", _verb_phrase(phrase.relative, subject)]
    return " ".join(filter(None, words))


def _verb_phrase(phrase: VerbPhrase, subject: NounPhrase | None) -> str:
    verb = entry_of(phrase.verb, VERB).lemma
    if phrase.is_negated:
        verb = f"{'fail to' if subject and subject.determiner in _BEFORE_FAIL_TO else 'do not'} {verb}"
    if phrase.other is None:
        return verb
    other = _noun_phrase(phrase.other)
    return f"{other} {verb}" if phrase.lacks_object else f"{verb} {other}"


_MOST_WORDS = 8  # Of one category. Every sentence of a language is listed.
_MOST_PAIRS = 600  # Of one probe. A pair with relative clauses takes the oracle a hundred times longer.
_NOUNS_OF_A_SHAPE, _DEEPEST = 4, 2


@lru_cache(maxsize=8)
def language_of(lexicon: Lexicon, known: tuple[str, ...]) -> Language | None:
    """Makes a language of those words of a lexicon that a network knows, if they make any sentence."""
    words = {
        category: tuple(x for x, its in lexicon.categories.items() if its == category and x in known)[
            :_MOST_WORDS
        ]
        for category in (NOUN, ADJECTIVE, VERB, TRANSITIVE)
    }
    meanings = {word: meaning for word, meaning in lexicon.determiners.items() if word in known}
    by_meaning = {meaning: word for word, meaning in meanings.items()}
    opposites = {
        Tree.leaf(word): Tree.leaf(by_meaning[determiner, not is_negated])
        for word, (determiner, is_negated) in meanings.items()
        if (determiner, not is_negated) in by_meaning
    }
    if not (opposites and words[NOUN] and (words[VERB] or words[TRANSITIVE])):
        return None
    slots = {"DETERMINER": tuple(opposites), "NOUN": tuple(map(Tree.leaf, words[NOUN]))}
    if words[VERB]:
        predicate, plain = "VERB", {"VERB": words[VERB]}
        slots["VERB"] = with_and_without_not(words[VERB])
    else:
        predicate, plain = "( VERB ( SECOND OBJECT ) )", {"VERB": words[TRANSITIVE], "OBJECT": words[NOUN]}
        slots |= {
            "VERB": tuple(map(Tree.leaf, plain["VERB"])),
            "SECOND": tuple(opposites),
            "OBJECT": slots["NOUN"],
        }
    predicates = dict.fromkeys(predicate.replace("SECOND", str(each)) for each in opposites)
    return Language(
        name=lexicon.name,
        template=parse_tree(f"( ( DETERMINER NOUN ) {predicate} )"),
        slots=slots,
        words={"NOUN": words[NOUN], **plain},
        opposites=opposites,
        predicates=tuple((each, f"( not {each} )") for each in predicates),
        spelling={},
        oracle=Oracle(lexicon),
        most_pairs=_MOST_PAIRS,
        modified_nouns=_modified_nouns(lexicon, known, list(meanings), words[ADJECTIVE]),
    )


def _modified_nouns(
    lexicon: Lexicon, known: tuple[str, ...], determiners: list[str], adjectives: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    found = [("adjective", f"( {word} NOUN )") for word in adjectives[:_NOUNS_OF_A_SHAPE]]
    if THAT not in known or THAT in lexicon.words:
        return tuple(found)
    fragment, rng = Fragment(lexicon, determiners=determiners), random.Random(0)
    for depth in range(1, _DEEPEST + 1):
        drawn = (fragment.noun_phrase(rng, depth).nominal() for _ in range(100))
        clauses = [x.children[1] for x in drawn if nesting(x) == depth and set(x.words) <= set(known)]
        found += [(f"nesting {depth}", f"( NOUN {clause} )") for clause in clauses[:_NOUNS_OF_A_SHAPE]]
    return tuple(found)


_IDENTICAL_KEPT = 0.1  # Of the pairs whose two sides came out the same.
_EQUALLY_OFTEN = ((*ENTAILING, ENTAILMENT), ("^", "|", "v", CONTRADICTION))


def sample_fragment(
    seed: int,
    hold_out: str,
    size: int,
    balance: float,
    lexicon: Lexicon,
    constructions: list[str] | None = None,
    depth: int = 1,
    determiners: list[str] | None = None,
    english: bool = False,
    progress: bool = False,
) -> Datasets:
    """Samples pairs of sentences that differ in a few places. `tensornli.generate` explains the options."""
    if english and determiners is None:
        determiners = [word for word in lexicon.determiners if word not in WITHOUT_ENGLISH]
    fragment = Fragment(lexicon, constructions, depth, determiners)
    oracle, drawn = Oracle(lexicon), dict[Tree, Sentence]()

    def label(premise: Tree, hypothesis: Tree) -> str | None:
        if english:
            return _three_way_label(oracle, drawn[premise], drawn[hypothesis])
        return _relation(oracle, premise, hypothesis)

    def keeps(premise: Tree, hypothesis: Tree) -> bool:
        return not english or _is_clear(oracle, drawn[premise], drawn[hypothesis])

    candidates = _random_pairs(fragment, drawn, random.Random(seed))
    split = _make_split(hold_out, seed, lexicon, depth)
    sets = sample_pairs(candidates, label, split, size, balance, _EQUALLY_OFTEN, progress, keeps)
    if english:
        sets = {
            side: data.map_sentences(lambda tree: bracket_english(in_english(drawn[tree]), lexicon))
            for side, data in sets.items()
        }
    return {side: replace(data, lexicon=lexicon.lines) for side, data in sets.items()}


def _random_pairs(
    fragment: Fragment, drawn: dict[Tree, Sentence], rng: random.Random
) -> Iterator[tuple[Tree, Tree]]:
    """Yields pairs of trees, and records in `drawn` the sentence of each."""
    while True:
        sentence = fragment.draw(rng)
        first, second = rng.sample([sentence, fragment.neighbour(sentence, rng)], 2)
        if first != second or rng.random() < _IDENTICAL_KEPT:
            premise, hypothesis = first.tree(), second.tree()
            drawn[premise], drawn[hypothesis] = first, second
            yield premise, hypothesis


def _relation(oracle: Oracle, premise: Tree, hypothesis: Tree) -> str | None:
    """Passes over what is undecided or trivial, and leaves equivalences to the probes, as the thesis does."""
    verdict = oracle.decide(premise, hypothesis)
    if verdict.open or verdict.constant_sides or (verdict.relation == "=" and premise != hypothesis):
        return None
    return verdict.relation


def _three_way_label(oracle: Oracle, premise: Sentence, hypothesis: Sentence) -> str | None:
    """Labels the English itself, so that a word that is misread cannot make the label false."""
    texts = in_english(premise), in_english(hypothesis)
    pair = EnglishPair(texts[:1], texts[1], oracle)
    if pair.outside or (pair.unknown_words and not pair.readings):
        cause = pair.outside or f"it finds the word {pair.unknown_words[0]!r}"
        raise InputError(
            f"{oracle.lexicon.name}: cannot read its words back from {' '.join(texts)!r}: {cause}"
        )
    return label_of(pair)


def _is_clear(oracle: Oracle, premise: Sentence, hypothesis: Sentence) -> bool:
    """Says whether a pair's label holds on every reading, and neither side is always true or always false."""
    texts = in_english(premise), in_english(hypothesis)
    if label_on_every_reading(*texts, oracle.lexicon) is None:
        return False
    verdict = EnglishPair(texts[:1], texts[1], oracle).decide()
    return not (verdict.open or verdict.constant_sides)


def _make_split(rule: str, seed: int, lexicon: Lexicon, depth: int) -> Split:
    if not rule.startswith("nesting:"):
        return make_split(rule, seed, lexicon.words)
    if rule not in (f"nesting:{least}" for least in range(1, depth + 1)):
        raise InputError(f"--hold_out={rule} needs a number from 1 to --depth, which is {depth}")
    least = int(rule.removeprefix("nesting:"))
    return lambda *pair: TEST if max(map(nesting, pair)) >= least else TRAIN


def _modifiers(seed: int, **options: object) -> Datasets:
    lines = resources.files(__package__).joinpath("modifiers.lexicon").read_text("utf-8").splitlines()
    defaults = {
        "lexicon": own_lexicon(lines, "the modifiers task"),
        "determiners": ["all", "not_all", "some", "no"],
    }
    return sample_fragment(seed, **defaults | options)  # type: ignore[arg-type]


OWN = Task(
    sample_fragment,
    hold_out="sentences",
    size=4000,
    balance=1 / 3,
    hold_out_rules=("nesting:N",),
    is_fragment=True,
)
MODIFIERS = replace(OWN, make=_modifiers, size=20_000)
