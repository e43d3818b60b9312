"""What the experiment `main` found, in a few plain sentences that are computed from its results."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tensornli.reporting.results import JudgedClaim, MeasuredRow

_CONTRAST = {
    "replicates": "The thesis's contrast between the two replicates",
    "does not replicate": "The thesis's contrast between the two does not replicate",
    "undecided": "These runs leave the thesis's contrast between the two undecided",
}


def main_findings(rows: Sequence[MeasuredRow], claims: Sequence[JudgedClaim]) -> list[str]:
    """Says what the two networks learnt under each labelling.

    Args:
        rows: The tRNN and the tRNTN on the published labels, and then the same on sound labels.
        claims: The experiment's claims, one of which contrasts the first two rows.

    Returns:
        Four sentences or, if a row has no figures, one that says so.
    """
    if unmeasured := [row.name for row in rows if "de_morgan/success" not in row.figures]:
        return [f"There is no De Morgan result to compare for: {'; '.join(unmeasured)}."]
    matrix, tensor, sound_matrix, sound_tensor = rows
    (contrast,) = (claim for claim in claims if (claim["row"], claim["versus"]) == (tensor.name, matrix.name))
    verdict = contrast["verdict"]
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


def _share(row: MeasuredRow, measure: str) -> str:
    return f"{row.figures[measure]['mean']:.1%}"
