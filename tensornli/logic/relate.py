"""One pair, explained: its relation, countermodels to the stronger ones, and a natural-logic proof."""

from collections.abc import Collection
from typing import TypedDict

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.logic.natural_logic import Proof, prove
from tensornli.logic.oracle import ConstantSides, Oracle, Verdict, task_oracle
from tensornli.logic.regions import TooHard
from tensornli.logic.relations import stronger_than
from tensornli.logic.syntax import interpret
from tensornli.logic.worlds import Member
from tensornli.trees.tree import Tree


class Assumptions(TypedDict):
    """What an answer of the oracle rests on.

    Attributes:
        lexicon: The name of the lexicon that worlds obey.
        nonempty_restrictors: Whether every restrictor in a pair was taken to have a member.
    """

    lexicon: str
    nonempty_restrictors: bool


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
        premise: The premise, bracketed.
        hypothesis: The hypothesis, bracketed.
        category: `sentence`, `noun`, `verb` or `transitive verb`.
        undecided: Why `relation` is `None`, if it is.
        proved: The strongest relation known to hold, also of an undecided pair. `#` claims nothing.
        constant_sides: Has `premise` or `hypothesis` if that is a `contradiction` or a `tautology` under
            the assumptions. Several relations then hold at once, and the proof may show another of them.
        countermodels: A world against each stronger relation.
        proof: A natural-logic proof, if one says more than `#`.
    """

    relation: str | None
    premise: str
    hypothesis: str
    category: str
    undecided: str | None
    proved: str
    constant_sides: ConstantSides
    countermodels: dict[str, Countermodel]
    proof: WrittenProof | None


@explains_wrong_arguments
def relate(premise: Tree | str, hypothesis: Tree | str, oracle: Oracle | None = None) -> RelateResult:
    """Finds the strongest relation between two sentences, and shows why no stronger one holds.

    Args:
        premise: A sentence, noun or verb: a tree, bracketed text, or plain text such as `all pets walk`.
        hypothesis: A phrase of the same category.
        oracle: Gives the lexicon and the assumption on restrictors. By default, those of the built-in tasks.

    Returns:
        The `relation`, with `countermodels` and a natural-logic `proof`. If the oracle cannot decide,
            the relation is `None` and `undecided` says why.

    Examples:
        >>> result = relate("all warthogs walk", "all warthogs not swim")
        >>> result["relation"], result["countermodels"]["="]["world"]
        ('<', ['thing 0: among the warthogs; does not walk; does not swim'])
    """
    oracle = oracle or task_oracle()
    verdict = oracle.decide(premise, hypothesis)
    premise_tree, hypothesis_tree = oracle.tree(premise), oracle.tree(hypothesis)
    category, _ = interpret(premise_tree, oracle.lexicon)
    proof = prove(premise_tree, hypothesis_tree, oracle)
    stronger = stronger_than(verdict.relation or verdict.proved)
    return {
        "relation": verdict.relation,
        "premise": str(premise_tree),
        "hypothesis": str(hypothesis_tree),
        "category": category,
        "undecided": verdict.reason if verdict.relation is None else None,
        "proved": verdict.proved,
        "constant_sides": verdict.constant_sides,
        "countermodels": {each: found for each in stronger if (found := countermodel(verdict, each, oracle))},
        "proof": _write_proof(proof) if proof else None,
        **assumptions(oracle),
    }


def countermodel(verdict: Verdict, relation: str, oracle: Oracle) -> Countermodel | None:
    """Builds a world that refutes `relation`, or returns `None` if the verdict knows of none."""
    case = verdict.refutation(relation)
    if case is None:
        return None
    premise, hypothesis = case
    try:
        world = verdict.possible[case]()
    except TooHard as error:
        return Countermodel(
            premise=premise, hypothesis=hypothesis, world=[str(error)], size=None, extensions=None
        )
    return Countermodel(
        premise=premise,
        hypothesis=hypothesis,
        world=world.in_words(oracle.lexicon),
        size=world.size,
        extensions={word: _as_json(extension) for word, extension in world.extensions.items()},
    )


def assumptions(oracle: Oracle) -> Assumptions:
    """Names what the answers of this oracle rest on."""
    return {"lexicon": oracle.lexicon.name, "nonempty_restrictors": oracle.nonempty}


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
