"""Scores rules that use no logic as a model is scored: `python launch/shortcuts.py PROBE.jsonl`.

For each law it prints the best rule's `ranked`. A model that does no better may be using such a rule.
"""

import re
import sys
from collections.abc import Callable, Iterable
from difflib import SequenceMatcher
from itertools import pairwise

from scipy.special import expit

import tensornli

Rule = Callable[[str, str], float]


def words(text: str) -> list[str]:
    return re.findall(r"[\w-]+", text.lower())


def stems(text: str) -> list[str]:
    return [word.rstrip("s") for word in words(text)]


def bigrams(text: str) -> Iterable[tuple[str, str]]:
    return pairwise(re.findall(r"[\w-]+|[.,]", text.lower()))


def shared(of_premise: Iterable[object], of_hypothesis: Iterable[object]) -> float:
    wanted = set(of_hypothesis)
    return len(wanted.intersection(of_premise)) / max(len(wanted), 1)


def nearest(premise: str, hypothesis: str) -> str:
    """Picks the premise's sentence that shares most with the hypothesis."""
    return max(re.findall(r"\S[^.]*\.", premise), key=lambda each: shared(stems(each), stems(hypothesis)))


RULES: dict[str, Rule] = {
    "shared words": lambda p, h: shared(words(p), words(h)),
    "shared bigrams": lambda p, h: shared(bigrams(p), bigrams(h)),
    "longest shared phrase": lambda p, h: SequenceMatcher(None, words(p), words(h)).find_longest_match().size,
    "short premise": lambda p, _: -len(words(p)),
    "many negations": lambda p, _: sum(x in ("no", "not", "fail", "fails", "false") for x in words(p)),
    "nearest sentence shares words": lambda p, h: shared(words(nearest(p, h)), words(h)),
    "nearest sentence is short": lambda p, h: -len(words(nearest(p, h))),
    "no number before the hypothesis's words": lambda p, h: (
        -sum(first in ("one", "two") and second in stems(h) for first, second in pairwise(stems(p)))
    ),
}


def ranked(rule: Rule, probe: str) -> dict[str, float]:
    """Returns the rule's `ranked` on each law."""

    def model(premises: list[str], hypotheses: list[str]) -> list[dict[str, float]]:
        shares = expit([score / 10 for score in map(rule, premises, hypotheses)])
        return [{"entailment": share, "neutral": 1 - share} for share in shares]

    result = tensornli.probe(model, probe)
    return {x["probe"]: x["ranked"]["mean"] for x in result.get("probes", [result]) if x["ranked"]}


def main(probe: str) -> None:
    scores = {name: ranked(rule, probe) for name, rule in RULES.items()}
    for law in next(iter(scores.values())):
        share, name = max((each[law], name) for name, each in scores.items())
        print(f"{law:<18} {share:.0%}  {name}")


if __name__ == "__main__":
    main(sys.argv[1])
