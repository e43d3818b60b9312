"""Tasks with adjectives and relative clauses: one from a user's lexicon, and the built-in `modifiers`."""

import random
from collections.abc import Iterator
from dataclasses import replace
from importlib import resources

from tensornli.base.errors import InputError
from tensornli.data.splits import TEST, TRAIN, Split, make_split
from tensornli.logic.bracketing import bracket_english
from tensornli.logic.lexicon import Lexicon, own_lexicon
from tensornli.logic.oracle import Oracle
from tensornli.logic.pairs import EnglishPair
from tensornli.logic.verdict import CONTRADICTION, ENTAILMENT
from tensornli.tasks.english.proving import label_of, label_on_every_reading
from tensornli.tasks.fragments import Fragment, Sentence, nesting
from tensornli.tasks.probes import ENTAILING
from tensornli.tasks.sampling import sample_pairs
from tensornli.tasks.task import Datasets, Task
from tensornli.tasks.wording import WITHOUT_ENGLISH, in_english
from tensornli.trees.tree import Tree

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
