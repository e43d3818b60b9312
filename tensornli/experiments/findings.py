"""A study's findings: sentences whose braces are filled in from its results.

`{ROW: MEASURE}` becomes that row's mean. `{claim N}` becomes the verdict on the study's Nth claim, as in
"The contrast {claim 1}."
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from tensornli.analysis.comparison import UNDECIDED, Verdict
from tensornli.analysis.measure_names import measure_at
from tensornli.reporting.results import MeasuredRow

FIGURE = re.compile(r"\{(?P<row>[^{}]+): (?P<measure>[^{}]+)\}")
VERDICT = re.compile(r"\{claim (?P<number>[0-9]{1,6})\}")


def fill_in(sentences: Sequence[str], rows: Sequence[MeasuredRow], verdicts: Sequence[Verdict]) -> list[str]:
    """Fills in every sentence or, if a figure is missing, gives one sentence that says so.

    Args:
        sentences: The findings as the study has them.
        rows: The rows that were run.
        verdicts: One for each of the study's own claims.
    """
    figures = {row.name: row.figures for row in rows}
    wanted = [found.groups() for sentence in sentences for found in FIGURE.finditer(sentence)]
    if lacking := dict.fromkeys(row for row, measure in wanted if measure not in figures.get(row, {})):
        return [f"There is no result to sum up for: {'; '.join(lacking)}."]

    def figure(found: re.Match[str]) -> str:
        mean, measure = figures[found["row"]][found["measure"]]["mean"], measure_at(found["measure"])
        return f"{mean:.1%}" if measure.percent else f"{mean:.{measure.digits}f}"

    def verdict(found: re.Match[str]) -> str:
        judged = verdicts[int(found["number"]) - 1]
        return "is undecided" if judged == UNDECIDED else judged

    return [VERDICT.sub(verdict, FIGURE.sub(figure, sentence)) for sentence in sentences]
