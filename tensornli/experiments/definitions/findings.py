"""What the main experiment found, in a few plain sentences that are computed from its results."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tensornli.analysis.measure_names import figure_at

_CONTRAST = {
    "replicates": "The thesis's contrast between the two replicates",
    "does not replicate": "The thesis's contrast between the two does not replicate",
    "undecided": "These runs leave the thesis's contrast between the two undecided",
}


def main_findings(result: Mapping[str, Any]) -> list[str]:
    """Says what the two networks learnt under each labelling.

    Args:
        result: The judged experiment. Its rows are the tRNN and the tRNTN on the published labels,
            and then the same on sound labels.

    Returns:
        Four sentences or, if a row has no figures, one that says so.
    """
    matrix, tensor, sound_matrix, sound_tensor = rows = result["rows"]
    if lost := [row["name"] for row in rows if not figure_at(row, "de_morgan/success")]:
        return [f"There is no De Morgan result to compare for: {'; '.join(lost)}."]
    (verdict,) = (
        claim["verdict"]
        for claim in result["claims"]
        if (claim["row"], claim["versus"]) == (tensor["name"], matrix["name"])
    )
    return [
        f"Trained on the published labels, the matrix network (tRNN) gets {_share(matrix, 'accuracy')} of "
        f"the test pairs right, and the tensor network (tRNTN) {_share(tensor, 'accuracy')}.",
        f"{_CONTRAST[verdict]}: the tRNTN sees an entailment or an equivalence in "
        f"{_share(tensor, 'de_morgan/success')} of the pairs that De Morgan's laws make equivalent, and the "
        f"tRNN in {_share(matrix, 'de_morgan/success')}.",
        f"The tRNTN gives the exact answer, =, to {_share(tensor, 'de_morgan/equivalence')} of those pairs, "
        f"and sees an entailment or an equivalence in {_share(tensor, 'de_morgan/control')} of look-alikes "
        "that have none.",
        f"Trained on sound labels, the tRNTN answers = to {_share(sound_tensor, 'de_morgan/equivalence')} of "
        f"the De Morgan pairs and the tRNN to {_share(sound_matrix, 'de_morgan/equivalence')}, and the "
        f"look-alikes mislead the tRNTN {_share(sound_tensor, 'de_morgan/control')} of the time.",
    ]


def _share(row: Mapping[str, Any], path: str) -> str:
    summary = figure_at(row, path)
    assert summary is not None
    return f"{summary['mean']:.1%}"
