"""Every task by name, with its options and their defaults."""

from dataclasses import replace
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, unknown
from tensornli.data.examples import Dataset
from tensornli.tasks.generators.join import join
from tensornli.tasks.generators.propositional import propositional
from tensornli.tasks.generators.quantifiers import all_quantifiers, published_quantifiers, transitive
from tensornli.tasks.quantifier_sentences import to_compquant

TASKS = ("quantifiers", "transitive", "propositional", "join")
LABELLINGS = ("published", "sound")

_LARGEST = 2_000_000
_SAMPLED = {"hold_out": "sentences", "size": 30_000, "balance": 0.3}
_GENERATORS: dict[str, tuple[Any, dict[str, Any]]] = {
    "quantifiers": (published_quantifiers, {"hold_out": "sentences"}),
    "all pairs of quantifiers": (all_quantifiers, _SAMPLED),
    "transitive": (transitive, _SAMPLED),
    "propositional": (propositional, {"hold_out": "operators:7", "size": 60_000, "balance": 0.5}),
    "join": (join, {}),
}


def default_labelling(task: str, pairs: str = "published") -> str:
    """Only the published pairs of the quantifier task have published labels."""
    return "published" if (task, pairs) == ("quantifiers", "published") else "sound"


@explains_wrong_arguments
def generate(
    task: str = "quantifiers",
    seed: int = 0,
    *,
    labels: str | None = None,
    pairs: str = "published",
    compquant: bool = False,
    hold_out: str | None = None,
    size: int | None = None,
    balance: float | None = None,
) -> dict[str, Dataset]:
    """A task's `train` and `test` sets and, for join, `underivable`. docs/tasks.md describes each.

    Args:
        task: quantifiers, transitive, propositional or join.
        seed: Decides the sample and the split.
        labels: `sound`, or `published`, which is the default where there are such labels.
        pairs: For quantifiers: `published`, or `all` for a sample of all 640,000.
        compquant: For quantifiers: spell negated determiners as two words.
        hold_out: The rule that sends pairs to the test set.
        size: For a sampled task, the number of training pairs.
        balance: For a sampled task, the share of pairs labelled `#`.
    """
    default = default_labelling(task, pairs)
    for kind, value, known in (
        ("task", task, TASKS),
        ("labelling", labels or default, LABELLINGS),
        ("choice of pairs", pairs, ("published", "all")),
    ):
        if value not in known:
            raise unknown(kind, value, known)
    if task != "quantifiers" and (compquant or pairs == "all"):
        raise InputError(f"--compquant and --pairs are for the quantifier task, not {task}")
    name = "all pairs of quantifiers" if pairs == "all" else task
    if labels == "published" != default:
        raise InputError(f"there are no published labels for {name}; use --labels=sound")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    if size is not None and not 1 <= size <= _LARGEST:
        raise InputError(f"size must be from 1 to {_LARGEST:,}, not {size}")
    if balance is not None and not 0 <= balance <= 1:
        raise InputError(f"balance must be from 0 to 1, not {balance}")

    generator, defaults = _GENERATORS[name]
    given = {"hold_out": hold_out, "size": size, "balance": balance}
    options = defaults | {option: value for option, value in given.items() if value is not None}
    if extra := [option for option in options if option not in defaults]:
        raise InputError(
            f"--{extra[0]} does not apply to {name}" + " without --pairs=all" * (name == "quantifiers")
        )
    sets = generator(seed, **options, **({"sound": labels == "sound"} if name == "quantifiers" else {}))
    for side in ("train", "test"):
        if not len(sets[side]):
            raise InputError(f"--hold_out={options['hold_out']} leaves no {side} pairs in {name}")
    return {
        side: replace(to_compquant(each) if compquant else each, name=f"generated {task}")
        for side, each in sets.items()
    }
