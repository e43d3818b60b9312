"""What a study's measured rows show: its comparisons, the verdicts on its claims, and its findings."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from tensornli.analysis.measure import CORRELATED, LAW_SCORES, metric_at, probe_path
from tensornli.stats import UNDECIDED, Difference, Verdict, correct_together, correlation, difference, verdict
from tensornli.studies.results import JudgedClaim, MeasuredComparison, MeasuredRow
from tensornli.studies.study_file import Claim, Comparison, TrainingStudy

PROBE_NOTE = (
    "A probe's success is the share of its law's pairs answered <, > or =, and exact the share answered "
    "rightly. Its control is the first share among independent look-alikes, where lower is better."
)
# In a finding, `{ROW: MEASURE}` becomes that row's mean, and `{claim N}` the verdict on the Nth claim.
MEAN_FIELD = re.compile(r"\{(?P<row>[^{}]+): (?P<measure>[^{}]+)\}")
VERDICT_FIELD = re.compile(r"\{claim (?P<number>[0-9]{1,6})\}")


def default_tables(probes: Iterable[str]) -> dict[str, list[str]]:
    """Lists the columns of a table of accuracy, and of one for each probe."""
    tables = {"Accuracy": ["accuracy", "macro_f1"]}
    for name in probes:
        tables[f"Probe: {name}"] = [f"{probe_path(name)}/{score}" for score in LAW_SCORES]
    return tables


def key_metrics(probes: Iterable[str]) -> list[str]:
    """Lists accuracy, and each probe's success and control."""
    return ["accuracy"] + [f"{probe_path(x)}/{score}" for x in probes for score in ("success", "control")]


def default_comparisons(rows: Sequence[MeasuredRow], probes: Iterable[str]) -> list[Comparison]:
    """Compares every two rows of the same data in each key metric that both have."""
    return [
        Comparison(measure=path, row=first.name, versus=second.name)
        for path in key_metrics(probes)
        for first, second in itertools.combinations(rows, 2)
        if first.about.get("data") == second.about.get("data")
        and first.interpretable(path)
        and second.interpretable(path)
    ]


def published_claims(study: TrainingStudy) -> Iterator[Claim]:
    """Makes a claim of each published value whose metric has a margin."""
    for path, margin in study.margins.items():
        metric = metric_at(path)
        for row, published in study.published.items():
            if (value := published.get(path)) is not None:
                text = f"The published {metric.scale * value:g}{'%' if metric.percent else ''}"
                yield Claim(text=text, measure=path, row=row, least=value - margin, most=value + margin)


def pooled_rows(pooled: Mapping[str, Sequence[str]], rows: Sequence[MeasuredRow]) -> Iterator[MeasuredRow]:
    """Yields a row for each name in `pooled`, with the runs of all those of its rows that were run."""
    for name, names in pooled.items():
        if members := [row for row in rows if row.name in names]:
            records = [
                {path: value for path, value in record.items() if row.interpretable(path)}
                for row in members
                for record in row.records
            ]
            yield MeasuredRow({**members[0].about, "name": name, "learnt": True}, records)


def judge(
    claims: Sequence[Claim],
    comparisons: Sequence[Comparison],
    rows: Sequence[MeasuredRow],
    best: Mapping[str, Sequence[str]],
) -> tuple[list[JudgedClaim], list[MeasuredComparison]]:
    """Finds each claim's verdict and each comparison's difference, with Holm's correction for them all.

    Each name in `best` stands for whichever of its rows is the most accurate on the validation data.
    """
    by_name = {row.name: row for row in rows}
    accuracy = {row.name: x["mean"] for row in rows if (x := row.summaries.get("valid_accuracy"))}
    stands_for = {
        alias: max((name for name in names if name in accuracy), key=accuracy.__getitem__, default=alias)
        for alias, names in best.items()
    }
    found: dict[tuple[str, str, str | None], Difference | None] = {}  # Holm counts a repeated one once.

    def measured(asked: Claim | Comparison) -> MeasuredComparison:
        row, versus = stands_for.get(asked.row, asked.row), asked.versus
        versus = versus and stands_for.get(versus, versus)
        if (key := (asked.measure, row, versus)) not in found:
            found[key] = _estimate(*key, by_name)
        return MeasuredComparison(measure=asked.measure, row=row, versus=versus, found=found[key])

    judged: list[JudgedClaim] = []
    for claim in claims:
        answer, least, most = measured(claim), claim.least, claim.most
        outcome = verdict(answer["found"]["ci95"] if answer["found"] else None, least, most)
        judged.append({"text": claim.text, **answer, "least": least, "most": most, "verdict": outcome})
    differences = list(map(measured, comparisons))
    correct_together(filter(None, found.values()))
    return judged, differences


def _estimate(path: str, row: str, versus: str | None, rows: Mapping[str, MeasuredRow]) -> Difference | None:
    """The row's lead over `versus` or, without one, its own mean. `None` if a row lacks the metric."""
    if row not in rows or (versus is not None and versus not in rows):
        return None
    if CORRELATED in path:
        first, second = map(rows[row].interpretable, path.split(CORRELATED))
        return correlation(first, second) if first and second else None
    if (first := rows[row].interpretable(path)) is None:
        return None
    if versus is not None:
        second = rows[versus].interpretable(path)
        return difference(first, second) if second else None
    runs = sum(value is not None for value in first["per_seed"])
    interval = first["ci95"] if runs > 1 else None
    return Difference(mean=first["mean"], ci95=interval, p=None, p_holm=None, runs=[runs])


def fill_in(findings: Sequence[str], rows: Sequence[MeasuredRow], verdicts: Sequence[Verdict]) -> list[str]:
    """Fills in the braces of every finding or, if a metric is missing, returns one sentence that says so."""
    summaries = {row.name: row.summaries for row in rows}
    wanted = [field for finding in findings for field in MEAN_FIELD.findall(finding)]
    if lacking := dict.fromkeys(row for row, path in wanted if path not in summaries.get(row, {})):
        return [f"There is no result to sum up for: {'; '.join(lacking)}."]

    def mean(field: re.Match[str]) -> str:
        value, metric = summaries[field["row"]][field["measure"]]["mean"], metric_at(field["measure"])
        return f"{value:.1%}" if metric.percent else f"{value:.{metric.digits}f}"

    def outcome(field: re.Match[str]) -> str:
        judged = verdicts[int(field["number"]) - 1]
        return "is undecided" if judged == UNDECIDED else judged

    return [VERDICT_FIELD.sub(outcome, MEAN_FIELD.sub(mean, finding)) for finding in findings]
