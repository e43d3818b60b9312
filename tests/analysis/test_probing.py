import numpy as np
import pytest

import tensornli
from tensornli.trees.examples import RELATIONS

pytestmark = pytest.mark.slow


def test_the_control_exposes_a_surface_pattern(run, monkeypatch):
    """Seed 0 knows the law, 1 says `<` to all, 2 says `|`, and 3 says `>` only after `some`."""

    def logits(self, data):
        answers = [[e.label, "<", "|", ">" if e.premise.words[0] == "some" else "#"] for e in data]
        return {seed: 50.0 * (np.array(answers)[:, [seed]] == np.array(RELATIONS)) for seed in range(4)}

    monkeypatch.setattr(tensornli.Run, "logits", logits)
    result = tensornli.probe(run)
    assert result["success"]["per_seed"] == [1, 1, 0, 0.25]
    assert result["entailment"]["per_seed"] == [0, 1, 0, 0.25]
    assert result["control"]["per_seed"][:3] == [0, 1, 0]
    assert result["patterns"]["6.5"]["per_seed"] == [1, 1, 0, 0.5]
    assert result["mass"]["|"]["per_seed"] == pytest.approx([0, 0, 1, 0])
