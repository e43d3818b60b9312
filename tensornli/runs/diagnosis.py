"""What a run's learning curves say went wrong, and what to try. docs/troubleshooting.md explains each."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from tensornli.runs.results import Advice, EpochRecord, Problem
from tensornli.settings.config import Config
from tensornli.settings.models import unread_settings

# Each is a difference in accuracy. On a small validation set, it must also exceed the sampling error.
_FALL, _GAP, _GAIN = 0.05, 0.1, 0.01
_LOSS_RISE = 1.1  # In a collapse, the training loss ends at least so many times its lowest.


def advise(
    config: Config,
    histories: Mapping[int, Sequence[EpochRecord]],
    train_accuracies: Mapping[int, float],
    majority: float,
    valid_size: int,
    has_tensor: bool,
) -> list[Advice]:
    """Advice on each problem that some seed has. `majority` is the commonest training label's share."""
    seeds: dict[Problem, list[int]] = {}
    evidence: dict[Problem, str] = {}  # That of the first seed.
    for seed, history in histories.items():
        epochs = history[config.pretrain_epochs :]
        if found := diagnose(epochs, train_accuracies[seed], majority, valid_size, config.max_epochs):
            seeds.setdefault(found[0], []).append(seed)
            evidence.setdefault(*found)
    advice = []
    for problem, (first, *others) in seeds.items():
        also = f" So too {len(others)} more of the {len(histories)} seeds." if others else ""
        text = f"seed {first} {evidence[problem]}.{also} Try {_remedies(problem, config, has_tensor)}."
        advice.append(Advice(problem=problem, seeds=seeds[problem], text=text))
    return advice


def diagnose(
    history: Sequence[EpochRecord], train_accuracy: float, majority: float, valid_size: int, max_epochs: int
) -> tuple[Problem, str] | None:
    """A seed's worst problem, if it has one, and the evidence in words."""
    valid, losses = [x["valid_accuracy"] for x in history], [x["train_loss"] for x in history]
    best, last = max(valid), valid[-1]
    error = math.sqrt(best * (1 - best) / valid_size)
    if best - last > max(_FALL, 2 * error) and losses[-1] > _LOSS_RISE * min(losses):
        fall = f"from {best:.1%} at epoch {history[valid.index(best)]['epoch']} to {last:.1%}"
        return "collapsed", f"collapsed: its training loss rose, and its validation accuracy fell {fall}"
    if train_accuracy < min(majority + _GAIN, 1 - _GAIN):
        scores = f"{train_accuracy:.1%} of the training data right, and the commonest label {majority:.1%}"
        return "stuck", f"learnt nothing: it gets {scores}"
    if train_accuracy - best > max(_GAP, 2 * error):
        return (
            "overfitted",
            f"overfitted: it scores {train_accuracy:.1%} in training, {best:.1%} in validation",
        )
    earlier = valid[: 2 * len(valid) // 3]
    before = max(earlier, default=majority)
    if history[-1]["epoch"] == max_epochs and last - before > max(_GAIN, error):
        gain = f"{100 * (last - before):.1f} points in the last {len(valid) - len(earlier)} of {max_epochs}"
        return "improving", f"was still improving at its last epoch: its validation accuracy gained {gain}"
    return None


def _remedies(problem: Problem, config: Config, has_tensor: bool) -> str:
    """Flags that suit this run's settings."""
    has_rate = "learning_rate" not in unread_settings(config)
    lower_rate = (
        f"--learning_rate={config.learning_rate / 3:.2g}" if has_rate else "a lower rate in your optimizer"
    )
    if problem == "improving":
        return f"--max_epochs={2 * config.max_epochs}"
    if problem == "overfitted":
        dropout = min(config.dropout + 0.2, 0.9)
        return f"--l2={max(3 * config.l2, 1e-4):.2g}, --dropout={dropout:.2g}, a smaller model, or more data"
    tries = [lower_rate]
    if has_tensor:
        tries += ["--layer_norm=0.25"] * (not config.layer_norm)
        tries += ["--tensor_rate=0.1 --tensor_scale=0"] * (config.tensor_rate >= 1)
    if problem == "stuck":
        tries += [f"--l2={config.l2 / 10:.2g}"] * bool(config.l2) + [f"--max_epochs={4 * config.max_epochs}"]
    return ", or ".join(tries)
