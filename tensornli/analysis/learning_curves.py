"""A seed's learning curves, and the epochs at which they first pass a threshold."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tensornli.tasks.probes import ENTAILING
from tensornli.training.run import Run

Curves = dict[str, list[float]]
"""For each name, a value after each epoch."""

_LEARNT_ACCURACY = 0.99
# A seed passes the De Morgan test when it meets both of these in one epoch.
_LEAST_SUCCESS, _MOST_CONTROL = 0.9, 0.5


def curves(run: Run, seed: int) -> Curves:
    """Reads a seed's curves from its history.

    Args:
        run: A trained run.
        seed: One of its seeds.

    Returns:
        `train_loss`, `valid_loss` and `valid_accuracy`. If training watched sets named `de_morgan` and
        `control`, those names have the share of their pairs that was answered `<`, `>` or `=`.
    """
    history: list[Mapping[str, Any]] = list(run.history(seed))
    names = ("train_loss", "valid_loss", "valid_accuracy")
    found = {name: [epoch[name] for epoch in history] for name in names}
    for name in ("de_morgan", "control"):
        if history and all(f"{name}_predicted" in epoch for epoch in history):
            found[name] = [_entailing_share(run, epoch[f"{name}_predicted"]) for epoch in history]
    return found


def milestones(curves: Curves) -> dict[str, float]:
    """Finds the first epochs, counting from 1, at which a seed passes each threshold.

    Args:
        curves: The seed's curves.

    Returns:
        The number of `epochs` and, where the seed gets that far: `learnt`, the first epoch with 99% on
        the validation data; `onset`, the first that passes the De Morgan test; and `accuracy_at_onset`.

    Examples:
        >>> milestones({"valid_accuracy": [0.5, 0.9, 1.0], "de_morgan": [1, 1, 1], "control": [1, 0.2, 0]})
        {'epochs': 3, 'learnt': 3, 'onset': 2, 'accuracy_at_onset': 0.9}
    """
    accuracies = curves["valid_accuracy"]
    found: dict[str, float] = {"epochs": len(accuracies)}
    for epoch, accuracy in enumerate(accuracies, 1):
        if accuracy >= _LEARNT_ACCURACY:
            found["learnt"] = epoch
            break
    probed = zip(accuracies, curves.get("de_morgan", ()), curves.get("control", ()), strict=False)
    for epoch, (accuracy, success, control) in enumerate(probed, 1):
        if success >= _LEAST_SUCCESS and control <= _MOST_CONTROL:
            found |= {"onset": epoch, "accuracy_at_onset": accuracy}
            break
    return found


def _entailing_share(run: Run, shares: list[float]) -> float:
    return sum(share for label, share in zip(run.labels, shares, strict=True) if label in ENTAILING)
