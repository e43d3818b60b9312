"""One pair, explained: its relation, countermodels to the stronger ones, and a natural-logic proof."""

from collections.abc import Collection, Sequence
from typing import TypedDict

from tensornli.logic.conventions import OF_ENGLISH, OF_TREES
from tensornli.logic.limits import TooHard, time_limit
from tensornli.logic.natural_logic import Proof
from tensornli.logic.oracle import Oracle, task_oracle
from tensornli.logic.pairs import Language, Pair, read_pair
from tensornli.logic.problem import ConstantSides, Verdict
from tensornli.logic.relations import stronger_than
from tensornli.logic.worlds import Member
from tensornli.trees.examples import NEUTRAL, RELATIONS
from tensornli.trees.tree import Tree


class Assumptions(TypedDict):
    """What an answer of the oracle rests on.

    Attributes:
        lexicon: The name of the lexicon that worlds obey.
        nonempty_restrictors: Whether every restrictor in a pair was taken to have a member.
        language: Whether the sentences were read as `trees` of the lexicon's words, or as `english`.
        conventions: The value of each of the `Conventions`.
    """

    lexicon: str
    nonempty_restrictors: bool
    language: Language
    conventions: dict[str, str]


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


class WrittenStep(TypedDict):
    """One edit of a natural-logic proof.

    Attributes:
        edit: The edit in words, such as `insert not`.
        result: The bracketed sentence after the edit.
        generated: The relation between the edited phrase and its replacement.
        projected: The relation between the whole sentences before and after the edit.
        joined: The relation between the premise and `result`.
    """

    edit: str
    result: str
    generated: str
    projected: str
    joined: str


class WrittenProof(TypedDict):
    """A natural-logic proof: the relation that it proves, and its edits in order."""

    relation: str
    steps: list[WrittenStep]


class RelateResult(Assumptions):
    """What `relate` finds.

    Attributes:
        relation: The strongest relation that holds, or `None` if the oracle cannot decide, or if no
            world meets the assumptions.
        label: `entailment`, `contradiction` or `neutral`; or `None` if that is undecided, or if the
            premises are inconsistent.
        premise: The premises, bracketed as they were read.
        hypothesis: The hypothesis, bracketed.
        category: `sentence`, `noun`, `verb` or `transitive verb`.
        undecided: Why `relation` is `None`, if it is. Where the label hangs on a doubtful assumption, this
            names both, as in "entailment if a sea lion is a lion".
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
    proof: WrittenProof | None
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
        oracle: Gives the lexicon and the conventions. By default, English has no lexicon.

    Returns:
        The `relation` and the three-way `label`, with `countermodels` and, for trees, a natural-logic
            `proof`. If the oracle cannot read or decide the pair, `undecided` says why.

    Examples:
        >>> result = relate("all warthogs walk", "all warthogs not swim")
        >>> result["relation"], result["countermodels"]["="]["world"]
        ('<', ['thing 0: among the warthogs; does not walk; does not swim'])
        >>> relate(["Every man is mortal.", "Socrates is a man."], "Socrates is mortal.")["label"]
        'entailment'
    """
    oracle = oracle or task_oracle()
    pair = read_pair([premise] if isinstance(premise, Tree | str) else premise, hypothesis, oracle)
    verdict = pair.decide()
    rests_on, proof = pair.rests_on(verdict), pair.proof()
    stronger = stronger_than(verdict.relation or verdict.proved)
    if pair.language == "english" and verdict.label == NEUTRAL:
        stronger = [each for each in RELATIONS if each in (*stronger, "<", "|")]
    return {
        "relation": verdict.relation,
        "label": verdict.label,
        "premise": pair.premise,
        "hypothesis": pair.hypothesis,
        "category": pair.category,
        "undecided": verdict.reason if verdict.relation is None else None,
        "hangs_on": sorted(verdict.hangs_on),
        "rests_on": rests_on,
        "inconsistent": verdict.is_inconsistent,
        "proved": verdict.proved,
        "constant_sides": verdict.constant_sides,
        "countermodels": {each: found for each in stronger if (found := countermodel(verdict, each, pair))},
        "proof": _write_proof(proof) if proof else None,
        "readings": pair.readings,
        "unknown_words": pair.unknown_words,
        **assumptions(oracle, pair.language),
    }


def countermodel(verdict: Verdict, label: str, pair: Pair) -> Countermodel | None:
    """Builds a world that refutes a label, or returns `None` if the verdict knows of none."""
    case = verdict.refutation(label)
    if case is None:
        return None
    premise, hypothesis = case
    try:
        with time_limit():
            world = verdict.possible[case]()
    except TooHard as error:
        return Countermodel(
            premise=premise, hypothesis=hypothesis, world=[str(error)], size=None, extensions=None
        )
    return Countermodel(
        premise=premise,
        hypothesis=hypothesis,
        world=pair.describe(world),
        size=world.size,
        extensions={word: _as_json(extension) for word, extension in world.extensions.items()},
    )


def assumptions(oracle: Oracle, language: Language) -> Assumptions:
    """Names what the answers of this oracle rest on, for the pairs of one language."""
    conventions = oracle.conventions.with_defaults(OF_ENGLISH if language == "english" else OF_TREES)
    return {
        "lexicon": (oracle.english_lexicon if language == "english" else oracle.lexicon).name,
        "nonempty_restrictors": conventions.restrictors == "all",
        "language": language,
        "conventions": conventions.chosen(),
    }


def _as_json(extension: Collection[Member] | bool) -> list[Member] | bool:
    return extension if isinstance(extension, bool) else sorted(extension)


def _write_proof(proof: Proof) -> WrittenProof:
    steps = [
        WrittenStep(
            edit=step.edit,
            result=str(step.result),
            generated=step.generated,
            projected=step.projected,
            joined=step.joined,
        )
        for step in proof.steps
    ]
    return {"relation": proof.relation, "steps": steps}
