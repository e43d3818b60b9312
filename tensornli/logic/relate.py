"""One pair, explained: its relation, countermodels to the stronger ones, and a natural-logic proof."""

from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.logic.natural_logic import prove
from tensornli.logic.oracle import Oracle, Verdict, task_oracle
from tensornli.logic.regions import TooHard
from tensornli.logic.relations import stronger_than
from tensornli.logic.syntax import interpret
from tensornli.trees.tree import Tree


@explains_wrong_arguments
def relate(premise: Tree | str, hypothesis: Tree | str, oracle: Oracle | None = None) -> dict[str, Any]:
    """The strongest relation that holds. It is `None`, with a reason, if the oracle cannot decide.

    >>> result = relate("all warthogs walk", "all warthogs not swim")
    >>> result["relation"], result["countermodels"]["="]["world"]
    ('<', ['thing 0: among the warthogs; does not walk; does not swim'])
    """
    oracle = oracle or task_oracle()
    verdict = oracle.decide(premise, hypothesis)
    first, second = oracle.tree(premise), oracle.tree(hypothesis)
    proof = prove(first, second, oracle)
    refuted = {
        each: countermodel(verdict, each, oracle)
        for each in stronger_than(verdict.relation or verdict.proved)
    }
    return {
        "relation": verdict.relation,
        "premise": str(first),
        "hypothesis": str(second),
        "category": interpret(first, oracle.lexicon)[0],
        "undecided": verdict.reason if verdict.relation is None else None,
        "proved": verdict.proved,
        "countermodels": {relation: found for relation, found in refuted.items() if found},
        "proof": proof
        and {
            "relation": proof.relation,
            "steps": [step._asdict() | {"result": str(step.result)} for step in proof.steps],
        },
    } | assumptions(oracle)


def countermodel(verdict: Verdict, relation: str, oracle: Oracle) -> dict[str, Any] | None:
    """A world that refutes `relation`, in words and as data, with the value of each side in it."""
    case = verdict.refutation(relation)
    if case is None:
        return None
    values = {"premise": case[0], "hypothesis": case[1]}
    try:
        world = verdict.possible[case]()
    except TooHard as error:
        return values | {"world": [str(error)], "size": None, "extensions": None}
    extensions = {
        word: each if isinstance(each, bool) else sorted(each) for word, each in world.extensions.items()
    }
    return values | {"world": world.in_words(oracle.lexicon), "size": world.size, "extensions": extensions}


def assumptions(oracle: Oracle) -> dict[str, Any]:
    """What an answer of the oracle rests on."""
    return {"lexicon": oracle.lexicon.name, "nonempty_restrictors": oracle.nonempty}
