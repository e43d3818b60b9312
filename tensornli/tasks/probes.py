"""The probes by name. A new probe takes a function in a file in `laws/`, and one line in `PROBES`.

A probe is a set of pairs that follow from a logical law, with a control of independent look-alikes.
The oracle labels every pair, so a probe cannot claim what is not so.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name

from tensornli.data.examples import Dataset
from tensornli.tasks.languages import Language

ENTAILING = ("<", ">", "=")


@dataclass(frozen=True)
class Probe:
    """The pairs that test a law, and their control.

    Attributes:
        pairs: Pairs whose relation follows from the law.
        control: Pairs of the same form whose relation is `#`.
        patterns: For each of `pairs`, the name of the group that it is reported in.
        control_patterns: The same for each pair of the control.
        given: For a rule of inference, a set for each of its premises, aligned with `pairs`.
        fixed: Whether the pairs are a published test, to be scored whole even if some were trained on.
    """

    pairs: Dataset
    control: Dataset
    patterns: tuple[str, ...]
    control_patterns: tuple[str, ...]
    given: tuple[Dataset, ...] = ()
    fixed: bool = False


def _built_by(function: str) -> Callable[[Language], Probe]:
    """Imports `module:function` when the probe is first used, and builds it once for each language."""
    return cache(lambda language: resolve_name(function)(language))


PROBES = {
    "de_morgan": _built_by("tensornli.tasks.laws.equivalences:de_morgan"),
    "de_morgan_negated": _built_by("tensornli.tasks.laws.equivalences:de_morgan_negated"),
    "double_negation": _built_by("tensornli.tasks.laws.equivalences:double_negation"),
    "contraposition": _built_by("tensornli.tasks.laws.inference_rules:contraposition"),
    "monotonicity": _built_by("tensornli.tasks.laws.monotonicity:monotonicity"),
    "converse": _built_by("tensornli.tasks.laws.inference_rules:converse"),
    "transitivity": _built_by("tensornli.tasks.laws.inference_rules:transitivity"),
}
