"""What a run's history says: its curves, and the epochs at which it passes a mark."""

from __future__ import annotations

from typing import Any

from tensornli.tasks.probes import ENTAILING
from tensornli.training.run import Run

LEARNT = 0.99
SUCCESS, CONTROL = 0.9, 0.5


def curves(run: Run, seed: int) -> dict[str, list[float]]:
    """Loss and accuracy after each epoch and, if they were watched, the De Morgan test and its control."""
    history = run.history(seed)
    found = {name: [row[name] for row in history] for name in ("train_loss", "valid_loss", "valid_accuracy")}
    for name in ("de_morgan", "control"):
        if history and all(f"{name}_predicted" in row for row in history):
            found[name] = [_entailing(run, row[f"{name}_predicted"]) for row in history]
    return found


def milestones(run: Run, seed: int) -> dict[str, Any]:
    """The first epoch with 99% on validation, and the first that passes De Morgan. Either may be missing."""
    own = curves(run, seed)
    accuracy = own["valid_accuracy"]
    found: dict[str, Any] = {"epochs": len(accuracy)}
    if learnt := [n for n, each in enumerate(accuracy, 1) if each >= LEARNT]:
        found["learnt"] = learnt[0]
    if "de_morgan" in own and "control" in own:
        both = enumerate(zip(own["de_morgan"], own["control"], strict=True), 1)
        if passed := [n for n, (success, control) in both if success >= SUCCESS and control <= CONTROL]:
            found |= {"onset": passed[0], "accuracy_at_onset": accuracy[passed[0] - 1]}
    return found


def _entailing(run: Run, shares: list[float]) -> float:
    return sum(share for label, share in zip(run.labels, shares, strict=True) if label in ENTAILING)
