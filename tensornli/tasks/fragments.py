"""Sentences in a lexicon's own words, with adjectives, objects and relative clauses.

They make the tasks `own` and `modifiers`, and the `Language` in which a run on such a task is probed.
"""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib import resources

from tensornli.errors import InputError, unknown
from tensornli.logic.english.morphology import entry_of
from tensornli.logic.english.readings import bracket_english
from tensornli.logic.lexicon import ADJECTIVE, HEADINGS, NOUN, THAT, TRANSITIVE, VERB, Lexicon, own_lexicon
from tensornli.logic.oracle import Oracle
from tensornli.tasks.english import label_of, label_on_every_reading, read_english
from tensornli.tasks.languages import ENTAILING, Language, with_and_without_not
from tensornli.tasks.splits import Datasets, Split, make_split, sample_pairs, split_by
from tensornli.tasks.wordings import FRAGMENT_WORDING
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
_MAX_DEPTH = 4
_WITHOUT_ENGLISH = ("not_most",)
_OPTIONAL_CHANCE = 0.35  # Of an adjective, a `not` or an object.
_EDITS = (1, 2, 2, 3)  # How often a sentence is changed, to make its neighbour.
_IDENTICAL_KEPT = 0.1  # Of the pairs whose two sides came out the same.
_EQUALLY_OFTEN = ((*ENTAILING, ENTAILMENT), ("^", "|", "v", CONTRADICTION))


@dataclass(frozen=True)
class NounPhrase:
    """Such as "all old dogs that bark". The empty string stands for no adjective."""

    determiner: str
    adjective: str
    noun: str
    relative: VerbPhrase | None

    def tree(self) -> Tree:
        noun = Tree.pair(self.adjective, self.noun) if self.adjective else Tree.leaf(self.noun)
        if self.relative:
            noun = Tree.pair(noun, Tree.pair(THAT, self.relative.tree()))
        return Tree.pair(self.determiner, noun)


@dataclass(frozen=True)
class VerbPhrase:
    """Such as "chase some cats" or, in a relative clause that `lacks_object`, "some cats chase"."""

    is_negated: bool
    verb: str
    other: NounPhrase | None = None
    lacks_object: bool = False

    def tree(self) -> Tree:
        """A `not` covers the object, as it does in English."""
        tree = Tree.leaf(self.verb)
        if self.other and not self.lacks_object:
            tree = Tree.pair(tree, self.other.tree())
        if self.is_negated:
            tree = Tree.pair("not", tree)
        return Tree.pair(self.other.tree(), tree) if self.other and self.lacks_object else tree


class Fragment:
    """The sentences that some constructions make of a lexicon's words. `generate` describes the options."""

    def __init__(
        self,
        lexicon: Lexicon,
        constructions: Collection[str] | None = None,
        depth: int = 1,
        determiners: Sequence[str] | None = None,
    ) -> None:
        self.lexicon, self.depth, self.words = lexicon, depth, _words_by_category(lexicon)
        self.determiners = list(lexicon.determiners if determiners is None else determiners)
        possible = [name for name, needs in CONSTRUCTIONS.items() if needs is None or self.words[needs]]
        self.constructions = frozenset(possible if constructions is None else constructions)
        self._check()

    def pairs(self, rng: random.Random) -> Iterator[tuple[Tree, Tree]]:
        """Yields sentences that differ in a few places. Unrelated ones are nearly always independent."""
        while True:
            sentence = self._sentence(rng)
            both = rng.sample([sentence, self._neighbour(*sentence, rng)], 2)
            premise, hypothesis = (Tree.pair(subject.tree(), verb.tree()) for subject, verb in both)
            if premise != hypothesis or rng.random() < _IDENTICAL_KEPT:
                yield premise, hypothesis

    def noun_phrase(self, rng: random.Random, depth: int) -> NounPhrase:
        """Draws a noun phrase whose relative clauses are nested so deeply, if the constructions allow."""
        adjective = rng.choice(self.words[ADJECTIVE]) if self._sometimes("adjectives", rng) else ""
        relative = self._relative(rng, depth) if depth else None
        return NounPhrase(rng.choice(self.determiners), adjective, rng.choice(self.words[NOUN]), relative)

    def _sentence(self, rng: random.Random) -> tuple[NounPhrase, VerbPhrase]:
        """Each depth is equally likely. The relative clauses are in the subject or in the object."""
        depth, predicate = rng.randint(0, self.depth), self._verb_phrase(rng, 0)
        if predicate.other and rng.random() < 0.5:
            return self.noun_phrase(rng, 0), replace(predicate, other=self.noun_phrase(rng, depth))
        return self.noun_phrase(rng, depth), predicate

    def _relative(self, rng: random.Random, depth: int) -> VerbPhrase | None:
        kinds = sorted(self.constructions & {"subject_relatives", "object_relatives"})
        if not kinds:
            return None
        if rng.choice(kinds) == "subject_relatives":
            return self._verb_phrase(rng, depth - 1)
        verb, subject = rng.choice(self.words[TRANSITIVE]), self.noun_phrase(rng, depth - 1)
        return VerbPhrase(self._sometimes("negation", rng), verb, subject, lacks_object=True)

    def _verb_phrase(self, rng: random.Random, depth: int) -> VerbPhrase:
        is_negated = self._sometimes("negation", rng)
        needs_object = not self.words[VERB] or (depth and "objects" in self.constructions)
        if needs_object or self._sometimes("objects", rng):
            return VerbPhrase(is_negated, rng.choice(self.words[TRANSITIVE]), self.noun_phrase(rng, depth))
        return VerbPhrase(is_negated, rng.choice(self.words[VERB]))

    def _sometimes(self, construction: str, rng: random.Random) -> bool:
        return construction in self.constructions and rng.random() < _OPTIONAL_CHANCE

    def _neighbour(
        self, subject: NounPhrase, predicate: VerbPhrase, rng: random.Random
    ) -> tuple[NounPhrase, VerbPhrase]:
        for _ in range(rng.choice(_EDITS)):
            edits = [(each, predicate) for each in self._edit_noun_phrase(subject, rng)]
            edits += [(subject, each) for each in self._edit_verb_phrase(predicate, rng)]
            # The first determiner decides most labels, so it changes more often than any other word.
            subject, predicate = edits[0] if rng.random() < _OPTIONAL_CHANCE else rng.choice(edits)
        return subject, predicate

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
        has_predicates = self.words[VERB] or "objects" in self.constructions
        if not (self.words[NOUN] and self.determiners and has_predicates):
            raise InputError(f"{name}: a sentence needs a determiner, a noun, and a verb or objects")
        if THAT in self.lexicon.words and any(each.endswith("relatives") for each in self.constructions):
            raise InputError(f"{name}: declares {THAT!r}, which relative clauses need")
        if not 0 <= self.depth <= _MAX_DEPTH:
            raise InputError(f"depth must be from 0 to {_MAX_DEPTH}, not {self.depth}")


def _words_by_category(lexicon: Lexicon) -> dict[str, list[str]]:
    return {each: [word for word, its in lexicon.categories.items() if its == each] for each in HEADINGS}


def nesting(tree: Tree) -> int:
    """Measures how deeply a tree's relative clauses are nested.

    >>> nesting(parse_tree("( ( all ( dogs ( that ( chase ( no ( cats ( that run ) ) ) ) ) ) ) bark )"))
    2
    """
    if not tree.children:
        return 0
    left, right = tree.children
    return max(nesting(left), nesting(right) + (left.words == (THAT,)))


def in_english(sentence: Tree, lexicon: Lexicon) -> str:
    """Writes a fragment's sentence with its nouns in the plural and its verbs in the present.

    >>> lexicon = own_lexicon(["nouns: cats mouse", "verbs: sleep", "transitive: stare_at"], "")
    >>> in_english(parse_tree("((all (cats (that (not sleep)))) (not (stare_at (lt_two mouse))))"), lexicon)
    'All cats that do not sleep fail to stare at fewer than two mice.'
    """
    inflecting = (word for word in sentence.words if lexicon.categories.get(word) in (NOUN, VERB, TRANSITIVE))
    lemmas = {word: entry_of(word, lexicon.categories[word]).lemma for word in inflecting}
    return FRAGMENT_WORDING.write(sentence, lemmas)


def sample_fragment(
    seed: int,
    lexicon: Lexicon,
    hold_out: str = "sentences",
    size: int = 4000,
    balance: float = 1 / 3,
    constructions: Sequence[str] | None = None,
    depth: int = 1,
    determiners: Sequence[str] | None = None,
    english: bool = False,
    progress: bool = False,
) -> Datasets:
    """Samples pairs of a lexicon's sentences. `generate` describes the options."""
    if english and determiners is None:
        determiners = [word for word in lexicon.determiners if word not in _WITHOUT_ENGLISH]
    pairs = Fragment(lexicon, constructions, depth, determiners).pairs(random.Random(seed))
    split = _make_split(hold_out, seed, lexicon, depth)
    if english:
        label, keeps = partial(_english_label, lexicon), partial(_is_unambiguous, lexicon)
        sets = sample_pairs(pairs, label, split, size, balance, _EQUALLY_OFTEN, progress, keeps)
        for side, data in sets.items():
            sets[side] = data.map_sentences(lambda tree: bracket_english(in_english(tree, lexicon), lexicon))
    else:
        label = partial(_relation, Oracle(lexicon))
        sets = sample_pairs(pairs, label, split, size, balance, _EQUALLY_OFTEN, progress)
    return {side: replace(data, lexicon=lexicon.lines) for side, data in sets.items()}


_MODIFIER_LINES = resources.files(__package__).joinpath("modifiers.lexicon").read_text("utf-8").splitlines()
sample_modifiers = partial(
    sample_fragment,
    lexicon=own_lexicon(_MODIFIER_LINES, "the modifiers task"),
    size=20_000,
    determiners=("all", "not_all", "some", "no"),
)


def _make_split(rule: str, seed: int, lexicon: Lexicon, depth: int) -> Split:
    if not rule.startswith("nesting:"):
        return make_split(rule, seed, lexicon.words)
    limit = rule.removeprefix("nesting:")
    if limit not in map(str, range(1, depth + 1)):
        raise InputError(f"--hold_out={rule} needs a number from 1 to --depth, which is {depth}")
    return split_by(lambda *pair: max(map(nesting, pair)) >= int(limit))


def _relation(oracle: Oracle, premise: Tree, hypothesis: Tree) -> str | None:
    """Skips what is undecided or trivial, and leaves equivalences to the probes, as the thesis does."""
    verdict = oracle.decide(premise, hypothesis)
    if verdict.open or verdict.constant_sides or (verdict.relation == "=" and premise != hypothesis):
        return None
    return verdict.relation


def _english_label(lexicon: Lexicon, premise: Tree, hypothesis: Tree) -> str | None:
    """Labels the English itself, so that a word that is misread cannot make the label false."""
    texts = in_english(premise, lexicon), in_english(hypothesis, lexicon)
    pair = read_english(*texts, lexicon)
    if pair.outside or (pair.unknown_words and not pair.meanings[1:]):
        cause = pair.outside or f"it finds the word {pair.unknown_words[0]!r}"
        raise InputError(f"{lexicon.name}: cannot read its words back from {' '.join(texts)!r}: {cause}")
    return label_of(pair)


def _is_unambiguous(lexicon: Lexicon, premise: Tree, hypothesis: Tree) -> bool:
    """Says whether a pair's label holds on every reading, and neither side is always true or always false."""
    texts = in_english(premise, lexicon), in_english(hypothesis, lexicon)
    if label_on_every_reading(*texts, lexicon) is None:
        return False
    verdict = read_english(*texts, lexicon).decide()
    return not (verdict.open or verdict.constant_sides)


_MAX_WORDS = 8  # Of one category in a language, all of whose sentences are listed.
_MAX_PAIRS = 600  # Of one probe. A pair with relative clauses takes the oracle a hundred times longer.
_NOUNS_PER_SHAPE = 4


@lru_cache(maxsize=8)
def language_of(lexicon: Lexicon, known: tuple[str, ...]) -> Language | None:
    """Makes a language of those words of a lexicon that a network knows, if they make any sentence."""
    words = {}
    for category, listed in _words_by_category(lexicon).items():
        words[category] = tuple(word for word in listed if word in known)[:_MAX_WORDS]
    meanings = {word: meaning for word, meaning in lexicon.determiners.items() if word in known}
    by_meaning = {meaning: word for word, meaning in meanings.items()}
    opposites = {
        Tree.leaf(word): Tree.leaf(by_meaning[determiner, not is_negated])
        for word, (determiner, is_negated) in meanings.items()
        if (determiner, not is_negated) in by_meaning
    }
    if not (opposites and words[NOUN] and (words[VERB] or words[TRANSITIVE])):
        return None
    determiners, nouns = tuple(opposites), tuple(map(Tree.leaf, words[NOUN]))
    if words[VERB]:
        predicate, plain = "VERB", {"VERB": words[VERB]}
        slots = {"VERB": with_and_without_not(words[VERB])}
    else:
        predicate, plain = "( VERB ( SECOND OBJECT ) )", {"VERB": words[TRANSITIVE], "OBJECT": words[NOUN]}
        slots = {"VERB": tuple(map(Tree.leaf, words[TRANSITIVE])), "SECOND": determiners, "OBJECT": nouns}
    predicates = dict.fromkeys(predicate.replace("SECOND", str(each)) for each in determiners)
    modified_nouns = [("adjective", f"( {word} NOUN )") for word in words[ADJECTIVE][:_NOUNS_PER_SHAPE]]
    if THAT in known and THAT not in lexicon.words:
        modified_nouns += _nouns_with_clauses(Fragment(lexicon, determiners=list(meanings)), known)
    return Language(
        name=lexicon.name,
        template=parse_tree(f"( ( DETERMINER NOUN ) {predicate} )"),
        slots={"DETERMINER": determiners, "NOUN": nouns, **slots},
        words={"NOUN": words[NOUN], **plain},
        opposites=opposites,
        predicates=tuple((each, f"( not {each} )") for each in predicates),
        oracle=Oracle(lexicon),
        max_pairs=_MAX_PAIRS,
        modified_nouns=tuple(modified_nouns),
    )


def _nouns_with_clauses(fragment: Fragment, known: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    rng = random.Random(0)
    for depth in (1, 2):
        drawn = (fragment.noun_phrase(rng, depth).tree().children[1] for _ in range(100))
        clauses = [x.children[1] for x in drawn if nesting(x) == depth and set(x.words) <= set(known)]
        yield from ((f"nesting {depth}", f"( NOUN {clause} )") for clause in clauses[:_NOUNS_PER_SHAPE])
