"""One pair, read as trees or as English: its relation, what that rests on, and its countermodels."""

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache, reduce
from itertools import chain
from typing import Literal, TypedDict

from tensornli.errors import InputError
from tensornli.io.sentences import joined, normalise_text, tokens
from tensornli.logic.conventions import CHOICES, OF_TREES, as_sentence, facts_among, has_an_instance
from tensornli.logic.english.morphology import Entry, words_by_name
from tensornli.logic.english.proofs import Prover, Step
from tensornli.logic.english.readings import SentenceReading, Words, read, sentences_of
from tensornli.logic.english.verdicts import assumptions_needed, decide_readings
from tensornli.logic.formulas import Formula, in_case
from tensornli.logic.lexicon import ADJECTIVE, SENTENCE, THAT
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.natural_logic import Proof, prove
from tensornli.logic.nested import fewest, find_world
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.relations import (
    CASES,
    EXCLUDES,
    Case,
    ConstantSides,
    Verdict,
    stronger_than,
)
from tensornli.logic.syntax import coordinate
from tensornli.logic.worlds import Countermodel, World, tell
from tensornli.trees.examples import ENTAILMENT, NEUTRAL, RELATIONS
from tensornli.trees.tree import Tree, parse_tree

Language = Literal["trees", "english"]


class Argument(TypedDict):
    """Why an entailment or a contradiction holds.

    Attributes:
        premises: Each premise on its own. They are numbered from 1.
        premises_used: The numbers of some that suffice, given `rests_on`, and of which none can be dropped.
            Of inconsistent premises, those that clash. Otherwise `None`.
        steps: For English, a `sentence` for each step, with the numbers of the lines that it follows `from`.
            Steps are numbered on from the premises. The last is the hypothesis, or else contradicts it alone.
            It is `None` if no such chain was found.
    """

    premises: list[str]
    premises_used: list[int] | None
    steps: list[Step] | None


def argument_in_words(argument: Argument, label: str | None) -> list[tuple[str, list[str]]]:
    """Writes a proof for a person, as headings with numbered lines. Inconsistent premises have no `label`."""
    if (used := argument["premises_used"]) is None:
        return []
    given = [f"{number}. {argument['premises'][number - 1]}" for number in used]
    if label is None:
        return [("These premises cannot all be true:", given)]
    needs = "follows from" if label == ENTAILMENT else "is refuted by"
    opening = f"The hypothesis {needs} " + (
        "these premises:" if used[1:] else "this premise:" if used else "logic alone."
    )
    if not argument["steps"]:
        return [(opening, given), ("That is proved, but no chain of simple steps was found.", [])]
    steps = [
        f"{number}. {step['sentence']}"
        + (f"  (from {', '.join(map(str, step['from']))})" if step["from"] else "")
        for number, step in enumerate(argument["steps"], len(argument["premises"]) + 1)
    ]
    last = [] if label == ENTAILMENT else [("The last line contradicts the hypothesis.", list[str]())]
    return [(opening, given), ("Step by step:", steps), *last]


class TreePair:
    """A pair in the lexicon's own words. Several premises are joined by `and`."""

    language: Language = "trees"

    def __init__(self, premises: Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle) -> None:
        # Each phrase is read on its own first, so that an error names its side.
        meanings = [oracle.meaning(each, "premise") for each in premises]
        oracle.meaning(hypothesis, "hypothesis")
        self.oracle, self.category = oracle, meanings[0][0]
        self.premises = list(map(oracle.tree, premises))
        self.trees = _conjoined(self.premises), oracle.tree(hypothesis)
        self.bracketed = [list(map(str, self.trees))]
        categories = oracle.lexicon.categories
        self.premise_words, self.hypothesis_words = (
            {word: categories[word] for word in tree.words if word in categories} for tree in self.trees
        )
        self.words = self.premise_words | self.hypothesis_words

    def decide(self, wanted: Collection[Case] = CASES) -> Verdict:
        return self.oracle.decide(*self.trees, wanted)

    @time_limit()
    def rests_on(self, verdict: Verdict) -> list[str]:
        """States the assumptions that a verdict needs, beyond the premises."""
        if verdict.relation is None:
            return []
        (category, premise), (_, hypothesis) = map(self.oracle.meaning, self.trees)
        stated = self._assumptions(self.oracle.tree_conventions.inhabited(premise, hypothesis))
        excluded = [in_case(premise, hypothesis, case) for case in EXCLUDES[verdict.relation]]

        def suffice(kept: list[str]) -> bool:
            facts = [stated[text] for text in kept]
            return not any(find_world((has_an_instance(each, category),), facts) for each in excluded)

        return list(map(as_sentence, [*fewest(list(stated), suffice), *self._conventions(verdict)]))

    def _assumptions(self, inhabited: dict[Formula, Formula]) -> dict[str, Formula]:
        """States, in words and as formulas, that the restrictors have members and what the lexicon says."""
        stated, subtrees = {}, list(self.trees)
        for tree in subtrees:
            subtrees += tree.children
        for tree in subtrees if inhabited else ():
            with contextlib.suppress(InputError):  # Such as a determiner, which is no phrase on its own.
                if (noun := self.oracle.meaning(tree)[1]) in inhabited:
                    stated[f"there are {' '.join(tree.words)}"] = inhabited[noun]
        return stated | facts_among({word: word for word in self.words}, self.oracle.lexicon)

    def _conventions(self, verdict: Verdict) -> Iterator[str]:
        """Yields each of the user's conventions under whose default the relation is another."""
        chosen = self.oracle.conventions
        for name in ("verb_negation", "some"):
            if (value := getattr(chosen, name)) not in (None, getattr(OF_TREES, name)):
                usual = Oracle(self.oracle.lexicon, conventions=replace(chosen, **{name: None}))
                if usual.relation(*self.trees) != verdict.relation:
                    yield CHOICES[name][value]

    @time_limit()
    def argument(self, verdict: Verdict, _rests_on: Sequence[str]) -> Argument:
        """Trees have no steps, but a `proof` by edits."""

        def suffice(kept: list[int]) -> bool:
            fewer = kept and self.oracle.decide(
                _conjoined([self.premises[n - 1] for n in kept]), self.trees[1]
            )
            return bool(fewer and fewer.ruled_out == verdict.ruled_out)

        numbers = range(1, len(self.premises) + 1)
        used = fewest(numbers, suffice) if verdict.is_proved else None
        return {"premises": list(map(str, self.premises)), "premises_used": used, "steps": None}

    def describe(self, world: World) -> list[str]:
        return world.in_words(self.oracle.lexicon)

    def proof(self) -> Proof | None:
        """Looks for a natural-logic proof. Its edits know neither modifiers nor other conventions."""
        has_clause = THAT not in self.words and any(THAT in tree.words for tree in self.trees)
        conventions = self.oracle.tree_conventions
        is_usual = (conventions.verb_negation, conventions.some) == (OF_TREES.verb_negation, OF_TREES.some)
        if has_clause or ADJECTIVE in self.words.values() or not is_usual:
            return None
        return prove(*self.trees, self.oracle)


class EnglishPair:
    """A pair in English. `meanings` has its readings, or else `outside` says why it has none."""

    language: Language = "english"
    category = SENTENCE

    def __init__(self, premises: Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle) -> None:
        self.oracle, self.outside = oracle, ""
        ended = [words if words[-1:] == (".",) else (*words, ".") for words in map(_tokens_of, premises)]
        asked = _tokens_of(hypothesis)
        self.sides = tuple(chain(*ended)), asked[:-1] if asked[-1:] == ("?",) else asked
        try:
            with time_limit():
                self.meanings = read(*self.sides, oracle.english_lexicon, oracle.english_conventions)
        except (InputError, TooHard) as error:
            self.meanings, self.outside = [], str(error)
        known = words_by_name(oracle.english_lexicon)
        first = _entries(each.premises for each in self.meanings)
        second = _entries(each.hypothesis for each in self.meanings)
        self.premise_words, self.hypothesis_words = (
            {known.get(name) or entry.word: entry.category for name, entry in side.items()}
            for side in (first, second)
        )
        self.words = self.premise_words | self.hypothesis_words
        unknown = (x for name, x in (first | second).items() if name not in known and x.category != SENTENCE)
        self.unknown_words = list(dict.fromkeys(entry.word for entry in unknown))

    @cached_property
    def bracketed(self) -> list[list[str]]:
        """The two sides under each reading, or else as they were typed."""
        return [
            [
                " ".join(str(each.parse.tree) for each in side)
                for side in (reading.premises, reading.hypothesis)
            ]
            for reading in self.meanings
        ] or [[" ".join(side) for side in self.sides]]

    @time_limit()
    def decide(self, wanted: Collection[Case] = CASES) -> Verdict:
        return Verdict.undecided(self.outside) if self.outside else decide_readings(self.meanings, wanted)

    @time_limit()
    def rests_on(self, verdict: Verdict) -> list[str]:
        return assumptions_needed(self.meanings, verdict)

    @time_limit()
    def argument(self, verdict: Verdict, rests_on: Sequence[str], with_steps: bool = True) -> Argument:
        premises, hypothesis = ([(*each, ".") for each in sentences_of(side)] for side in self.sides)
        found = Argument(premises=list(map(joined, premises)), premises_used=None, steps=None)
        if verdict.is_proved:
            prover = Prover(premises, sum(hypothesis, ()), self.meanings[0], verdict.ruled_out, rests_on)
            found["premises_used"] = used = prover.premises_used()
            found["steps"] = prover.steps(used) if with_steps and not verdict.is_inconsistent else None
        return found

    def describe(self, world: World) -> list[str]:
        return tell(world, self.meanings[0].entries)


# Both have the two sides as they were read (`bracketed`), and the category of each content word,
# in the spelling of a lexicon (`premise_words`, `hypothesis_words`, and `words` for all).
Pair = TreePair | EnglishPair


def _conjoined(premises: Sequence[Tree]) -> Tree:
    return reduce(lambda x, y: coordinate(x, "and", y), premises)


def _entries(sides: Iterable[Sequence[SentenceReading]]) -> dict[str, Entry]:
    return {name: x for side in sides for sentence in side for name, x in sentence.meaning.entries.items()}


def _read_pair(premises: Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle) -> Pair:
    """Reads a pair as it was typed: as English if it is spelt so, or if it is no pair of trees."""
    phrases = [*premises, hypothesis]
    if not premises:
        raise InputError("give at least one premise")
    texts = [each for each in phrases if isinstance(each, str) and each.strip() and not _is_a_tree(each)]
    if not oracle.english and not any(is_spelt_as_english(_tokens_of(each), oracle) for each in texts):
        try:
            return TreePair(premises, hypothesis, oracle)
        except InputError:
            if len(texts) < len(phrases) or all(len(text.split()) == 1 for text in texts):
                raise
    return EnglishPair(premises, hypothesis, oracle)


def is_spelt_as_english(words: Sequence[str], oracle: Oracle) -> bool:
    """Whether a sentence has a full stop, or opens with a capital that is not the lexicon's own."""
    first = words[0] if words else ""
    has_capital = first[:1].isupper() and first not in oracle.lexicon.words
    return has_capital or any(word in (".", "?", "!") for word in words)


def _is_a_tree(text: str) -> bool:
    """Tells a tree, even a broken one, from a sentence that is numbered as in "(1) Ann sings"."""
    return "(" in text and not re.match(r"\s*\(\w{1,3}\)\s+[A-Z]", text) and text.rstrip()[-1] not in ".?!"


@lru_cache(maxsize=1 << 12)
def _tokens_of(phrase: Tree | str) -> Words:
    if isinstance(phrase, str) and phrase.lstrip().startswith("(") and _is_a_tree(phrase):
        phrase = parse_tree(phrase)
    return tuple(phrase.words if isinstance(phrase, Tree) else tokens(normalise_text(phrase)))


class Assumptions(TypedDict):
    """What an answer of the oracle rests on.

    Attributes:
        lexicon: The name of the lexicon that worlds obey.
        language: Whether the sentences were read as `trees` of the lexicon's words, or as `english`.
        conventions: The value of each of the `Conventions`.
    """

    lexicon: str
    language: Language
    conventions: dict[str, str]


class RelateResult(Argument, Assumptions):
    """What `relate` finds.

    Attributes:
        relation: The strongest relation that holds, or `None` if the oracle cannot decide, or if no
            world meets the assumptions.
        label: `entailment`, `contradiction` or `neutral`; or `None` if that is undecided, or if the
            premises are inconsistent.
        premise: The premises, bracketed as they were read, as `hypothesis` is.
        category: `sentence`, `noun`, `verb` or `transitive verb`.
        undecided: Why `relation` or `label` is open, if one is. Where the label hangs on a doubtful
            assumption, this names both, as in "entailment if a sea lion is a lion".
        hangs_on: The values of `Conventions.grant` that would make that assumption.
        rests_on: The assumptions that the label needs or, for trees, the relation, as sentences.
        inconsistent: Whether the premises are known never to be true, under the assumptions.
        proved: The strongest relation known to hold, also of an undecided pair. `#` claims nothing.
        constant_sides: Has `premise` or `hypothesis` if that is a `contradiction` or a `tautology` under
            the assumptions. Several relations then hold at once, and the proof may show another of them.
        countermodels: A world against each stronger relation and, for a neutral pair in English,
            against `<` and `|`.
        proof: A natural-logic proof, if one says more than `#`.
        readings: Each reading of an ambiguous pair, as its bracketed premises and hypothesis.
        unknown_words: The words that the lexicon lacks. Each was taken to be related to no other.
    """

    relation: str | None
    label: str | None
    premise: str
    hypothesis: str
    category: str
    undecided: str | None
    hangs_on: list[str]
    rests_on: list[str]
    inconsistent: bool
    proved: str
    constant_sides: ConstantSides
    countermodels: dict[str, Countermodel]
    proof: Proof | None
    readings: list[list[str]]
    unknown_words: list[str]


@time_limit()
def relate(
    premise: Tree | str | Sequence[Tree | str], hypothesis: Tree | str, oracle: Oracle | None = None
) -> RelateResult:
    """Finds the strongest relation between sentences, and shows why no stronger one holds.

    Args:
        premise: An English sentence, or a list of them. Or a sentence, noun or verb in the lexicon's own
            words: a tree, bracketed text, or plain text such as `all pets walk`.
        hypothesis: A phrase of the same category.
        oracle: Has the lexicon and the conventions. By default, English has no lexicon.

    Returns:
        The `relation` and the three-way `label`, with `countermodels`, and with the `steps` of a proof or,
            for trees, a natural-logic `proof`. If the oracle cannot read or decide the pair,
            `undecided` says why.

    Examples:
        >>> result = relate("all warthogs walk", "all warthogs not swim")
        >>> result["relation"], result["countermodels"]["="]["world"]
        ('<', ['thing 0: among the warthogs; does not walk; does not swim'])
        >>> result = relate(["Every man is mortal.", "Socrates is a man."], "Socrates is mortal.")
        >>> result["label"], result["steps"]
        ('entailment', [{'sentence': 'Socrates is mortal.', 'from': [1, 2]}])
    """
    oracle = oracle or task_oracle()
    pair = _read_pair([premise] if isinstance(premise, Tree | str) else premise, hypothesis, oracle)
    verdict = pair.decide()
    rests_on = pair.rests_on(verdict)
    argument = pair.argument(verdict, rests_on)
    proof = pair.proof() if isinstance(pair, TreePair) else None
    is_decided = verdict.relation and (verdict.label or verdict.is_inconsistent or not verdict.open)
    stronger = stronger_than(verdict.relation or verdict.proved)
    if pair.language == "english" and verdict.label == NEUTRAL:
        stronger = [each for each in RELATIONS if each in (*stronger, "<", "|")]
    return {
        "relation": verdict.relation,
        "label": verdict.label,
        "premise": pair.bracketed[0][0],
        "hypothesis": pair.bracketed[0][1],
        "category": pair.category,
        "undecided": None if is_decided else verdict.reason,
        "hangs_on": sorted(verdict.hangs_on),
        "rests_on": rests_on,
        **argument,
        "inconsistent": verdict.is_inconsistent,
        "proved": verdict.proved,
        "constant_sides": verdict.constant_sides,
        "countermodels": {each: found for each in stronger if (found := countermodel(verdict, each, pair))},
        "proof": proof,
        "readings": pair.bracketed if pair.bracketed[1:] else [],
        "unknown_words": pair.unknown_words if isinstance(pair, EnglishPair) else [],
        **assumptions(oracle, pair.language),
    }


def countermodel(verdict: Verdict, label: str, pair: Pair) -> Countermodel | None:
    """Builds a world that refutes a label, or returns `None` if the verdict knows of none."""
    case = verdict.refutation(label)
    if case is None:
        return None
    found = Countermodel(premise=case[0], hypothesis=case[1], world=[], size=None, extensions=None)
    try:
        with time_limit():
            world = verdict.possible[case]()
    except TooHard as error:
        return found | {"world": [str(error)]}
    extensions = {word: x if isinstance(x, bool) else sorted(x) for word, x in world.extensions.items()}
    return found | {"world": pair.describe(world), "size": world.size, "extensions": extensions}


def assumptions(oracle: Oracle, language: Language) -> Assumptions:
    """Names what the answers of this oracle rest on, for the pairs of one language."""
    conventions = oracle.english_conventions if language == "english" else oracle.tree_conventions
    return {
        "lexicon": (oracle.english_lexicon if language == "english" else oracle.lexicon).name,
        "language": language,
        "conventions": conventions.chosen(),
    }
