"""The tables of an experiment, for the terminal and the page alike: of trained rows, or of word spaces."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from tensornli.analysis.measure import LAW_SCORES, Metric, metric_at
from tensornli.distributional import similarity
from tensornli.errors import excerpt
from tensornli.runs.results import WorstError
from tensornli.stats import Summary
from tensornli.studies import results
from tensornli.studies.results import MeasuredRow, ScoreRow
from tensornli.studies.tables import Cell, Estimate, Table, p_cells
from tensornli.trees.examples import RELATIONS

Column = tuple[str, Sequence[Cell]]
"""A heading, and a cell for each row."""

VERDICT_NOTE = (
    "A claim replicates if the whole interval lies in the claimed range, and does not if none of it does."
)
P_NOTE = (
    "A difference has Welch's interval. p is from a permutation test over the runs. "
    "The other p is from Welch's test, corrected by Holm's method for the number of differences here."
)
_SHARE, _VALIDATION = Metric("share"), metric_at("valid_accuracy")
_LONGEST_TEXT = 600  # A whole document would not fit a table.


def estimate(summary: Summary | None, metric: Metric = _SHARE) -> Estimate | None:
    """Makes a cell of a summary. If some runs lack the metric, the cell says how many have it.

    >>> print(estimate({"mean": 0.5, "ci95": [0.25, 0.75], "per_seed": [0.48, None, 0.52]}))
    50.0 [25.0, 75.0] (2 of 3)
    """
    if summary is None:
        return None
    runs = len(summary["per_seed"])
    measured = runs - summary["per_seed"].count(None)
    cell = _scaled(metric, summary["mean"], summary["ci95"] if measured > 1 else None)
    return replace(cell, remark=f"({measured} of {runs})") if measured < runs else cell


def main_tables(result: results.TrainingResult, rows: Sequence[MeasuredRow]) -> list[Table]:
    """Makes the tables that an experiment declares, then its settings, baselines and verdicts."""
    declared = []
    for number, (title, paths) in enumerate(result["tables"].items()):
        having = [row for row in rows if row.summaries.keys() & paths]
        declared.append(_declared_table(title, having if number and having else rows, paths, number == 0))
    judged = [_verdicts(result["claims"]), _comparisons(result["comparisons"])]
    context = [_differing_settings(rows), _baselines(rows), _salient_sentences(rows)]
    return [table for table in (*declared, *context, *judged) if table.rows]


def every_run(rows: Sequence[MeasuredRow], paths: Sequence[str]) -> Table:
    """Makes a table with a line for every seed on every fold, and a column for each of these metrics."""
    lines = []
    for row in rows:
        for run, record in zip(row.about["runs"], row.records, strict=True):
            cells = [_scaled(metric_at(path), record[path]) if path in record else None for path in paths]
            lines.append((row.name, run["fold"], str(run["seed"]), *cells))
    header = ("model", "fold", "seed", *(metric_at(path).label for path in paths))
    return Table("Every run", header, lines, left=2)


def every_probe(row: MeasuredRow) -> Table:
    scores = row.under("probes/")
    names = dict.fromkeys(path.partition("/")[0] for path in scores)
    lines = [(name, *(estimate(scores.get(f"{name}/{score}")) for score in LAW_SCORES)) for name in names]
    return Table("Every probe", ("probe", *(f"{score} %" for score in LAW_SCORES)), lines)


def geometry_metrics(row: MeasuredRow) -> Table:
    metrics = {path: metric_at(path) for path in row.summaries if path.startswith(("geometry/", "negation/"))}
    lines = [(metric.label, estimate(row.summaries[path], metric)) for path, metric in metrics.items()]
    return Table("Over all seeds", ("metric", "mean [95%]"), lines)


def tuning_trials(rows: Sequence[MeasuredRow]) -> Table:
    lines = []
    for row in rows:
        for trial in row.about.get("trials", ()):
            tried, found = trial["settings"], trial["valid_accuracy"]
            settings = ", ".join(f"{name} {_setting(value)}" for name, value in tried.items())
            accuracy = "diverged" if found is None else _scaled(_VALIDATION, found)
            lines.append((row.name, settings, accuracy, "yes" if tried == row.about["chosen"] else ""))
    return Table("Tuning", ("model", "settings", _VALIDATION.label, "chosen"), lines, left=2)


def de_morgan_answers(rows: Sequence[MeasuredRow]) -> Table:
    """Makes a table of how often each row gives each answer to the De Morgan pairs."""
    probed = [row for row in rows if row.interpretable("de_morgan/success")]
    shares = {row.name: row.under("de_morgan/predicted/") for row in probed}
    lines = [(name, *(estimate(each[label]) for label in RELATIONS)) for name, each in shares.items()]
    return Table("Answers to the De Morgan pairs", ("model", *(f"{label} %" for label in RELATIONS)), lines)


def worst_errors(title: str, errors: Sequence[WorstError]) -> Table:
    """Makes a table of an evaluation's worst errors, on pairs or on single sentences."""
    names = ("premise", "hypothesis") if any(error["hypothesis"] for error in errors) else ("sentence",)
    lines: list[Sequence[Cell]] = []
    for error in errors:
        texts = [text[:_LONGEST_TEXT] for text in (error["premise"], error["hypothesis"])[: len(names)]]
        probability = _scaled(_SHARE, error["probability"])
        lines.append((*texts, error["label"], error["rival"], probability, error["seeds_wrong"]))
    header = (*names, "label", "rival", "probability of the label %", "seeds wrong")
    return Table(title, header, lines, left=len(names) + 2)


def _declared_table(
    title: str, rows: Sequence[MeasuredRow], paths: Sequence[str], describe_rows: bool
) -> Table:
    columns: list[Column] = [("model", [x.name for x in rows]), ("runs", [len(x.records) for x in rows])]
    if describe_rows:
        columns += _description_columns(rows)
    for path in paths:
        metric = metric_at(path)
        columns.append((metric.label, [estimate(row.interpretable(path), metric) for row in rows]))
        if any(path in row.about["published"] for row in rows):
            columns.append(("published", [_published(row, path) for row in rows]))
    header, cells = zip(*columns, strict=True)
    return Table(title, header, list(zip(*cells, strict=True)))


def _published(row: MeasuredRow, path: str) -> Cell:
    if path not in row.about["published"]:
        return None
    value = round(float(metric_at(path).scale * row.about["published"][path]), 2)
    best_of = row.about.get("best_of")
    return f"{value} (best of {best_of})" if best_of else value


def _description_columns(rows: Sequence[MeasuredRow]) -> list[Column]:
    """The number of parameters and, where there are any, the tuned settings and the diverged runs."""
    columns: list[Column] = [("parameters", [row.about["parameters"] for row in rows])]
    chosen = [row.about.get("chosen", {}) for row in rows]
    for setting in dict.fromkeys(setting for each in chosen for setting in each):
        columns.append((setting.replace("_", " "), [_setting(each.get(setting)) for each in chosen]))
    if any("learnt" in row.about for row in rows):
        columns.append(("learnt the task", ["yes" if row.about["learnt"] else "no" for row in rows]))
    diverged = [sum(run["diverged"] for run in row.about["runs"]) for row in rows]
    if any(diverged):
        columns.append(("diverged", diverged))
    return columns


def _setting(value: float | str | None) -> Cell:
    return str(value).lower() if isinstance(value, bool) else value


def _differing_settings(rows: Sequence[MeasuredRow]) -> Table:
    """Lists each setting that has two values among the rows that read it."""
    settings = {row.name: row.about.get("settings", {}) for row in rows}
    names = dict.fromkeys(name for each in settings.values() for name in each)
    differing = [name for name in names if len({x[name] for x in settings.values() if name in x}) > 1]
    lines = [(row, *(_setting(each.get(name)) for name in differing)) for row, each in settings.items()]
    return Table("Settings that differ", ("model", *differing), lines if differing else [])


def _baselines(rows: Sequence[MeasuredRow]) -> Table:
    """Lists the baselines on each data set's first fold, once however many rows share it."""
    cells: dict[tuple[str, str], Cell] = {}
    for row in rows:
        is_of_files = row.about.get("task", "") == row.about.get("data")
        data = (row.about["data"] if is_of_files else row.about["runs"][0]["fold"]) or "test set"
        if labelling := row.about["labelling"]:
            data += f", {labelling}"
        for name, accuracy in row.about.get("baselines", {}).items():
            assert isinstance(accuracy, float)
            cells.setdefault((data, name.replace("_", " ")), _scaled(metric_at("accuracy"), accuracy))
    lines = [(data, name, cell) for (data, name), cell in cells.items()]
    return Table("Baselines", ("data", "baseline", "test accuracy %"), lines, left=2)


def _salient_sentences(rows: Sequence[MeasuredRow]) -> Table:
    lines = []
    for document in (each for row in rows for each in row.about.get("examples", ())):
        for salient in document["salient"]:
            sentence, salience = excerpt(salient["sentence"], 110), Estimate(salient["salience"], digits=2)
            lines.append((document["gold"], document["label"], sentence, salience))
    title = "Salient sentences of a test document from each source"
    return Table(title, ("source", "answer", "sentence", "salience"), lines, left=3)


def _verdicts(claims: Sequence[results.JudgedClaim]) -> Table:
    lines = [
        (each["text"], *_rows_and_metric(each), _claimed_range(each), *_found_and_p(each), each["verdict"])
        for each in claims
    ]
    header = ("claim", "of", "metric", "claimed", "found", "p", "p, Holm", "verdict")
    return Table("Verdicts", header, lines, left=3)


def _comparisons(comparisons: Sequence[results.MeasuredComparison]) -> Table:
    lines = [(*_rows_and_metric(comparison), *_found_and_p(comparison)) for comparison in comparisons]
    return Table("Comparisons", ("of", "metric", "difference", "p", "p, Holm"), lines, left=2)


def _rows_and_metric(comparison: results.MeasuredComparison) -> tuple[str, str]:
    row, versus = comparison["row"], comparison["versus"]
    return f"({row}) - ({versus})" if versus else row, metric_at(comparison["measure"]).label


def _found_and_p(comparison: results.MeasuredComparison) -> list[Cell]:
    if (found := comparison["found"]) is None:
        return [None, None, None]
    return [_scaled(metric_at(comparison["measure"]), found["mean"], found["ci95"]), *p_cells(found)]


def _claimed_range(claim: results.JudgedClaim) -> str:
    metric, least, most = metric_at(claim["measure"]), claim["least"], claim["most"]
    if least is None:
        return "any" if most is None else f"≤ {metric.scale * most:g}"
    if most is None:
        return f"≥ {metric.scale * least:g}"
    low, high = max(least, metric.bounds[0]), min(most, metric.bounds[1])
    return f"{metric.scale * low:g} to {metric.scale * high:g}"


def _scaled(metric: Metric, value: float, interval: Sequence[float] | None = None) -> Estimate:
    ends = [metric.scale * end for end in interval] if interval else None
    return Estimate(metric.scale * value, ends, metric.digits)


# Word spaces

PHRASE_METRICS: dict[similarity.Metric, str] = {
    "spearman_single": "ρ over single ratings",
    "spearman": "ρ over mean ratings",
    "map": "mean average precision",
}


def space_tables(result: results.CompositionResult) -> list[Table]:
    """Makes the tables of every space's scores on words, and of every method's on phrases."""
    words = [row for row in result["rows"] if not row["compose"]]
    phrases = [row for row in result["rows"] if row["compose"]]
    spaces = [
        (x["name"], _settings_text(x["settings"]), x["words"], x["dimensions"]) for x in result["spaces"]
    ]
    ranks: list[list[Cell]] = [
        [row["space"], row["type"], row["method"], row["phrases"], *row["ranks"]] for row in result["ranks"]
    ]
    trials = [
        (_settings_text(x["settings"]), _cell(x["men"]), _cell(x["products"])) for x in result["trials"]
    ]
    chosen = [(x["space"], x["compose"], _settings_text(x["settings"])) for x in phrases if x["settings"]]
    ranks_header = ("space", "type", "method", "phrases", "Q1", "median", "Q3")
    tables = [
        Table("Spaces", ("space", "settings", "words", "dimensions"), spaces, left=2),
        _words_table([row for row in words if row["kind"] != "entailment"]),
        _entailment_table([row for row in words if row["kind"] == "entailment"]),
        *_phrase_tables(phrases, result["best_of"]),
        _comparisons_table(result),
        Table("Rank of the observed phrase", ranks_header, ranks, left=3),
        Table("Count spaces tried", ("settings", "MEN", "relpron.dev, multiplied"), trials),
        Table("Chosen on relpron.dev", ("space", "method", "settings"), list(dict.fromkeys(chosen)), left=3),
    ]
    return [table for table in tables if table.rows]


def _words_table(rows: Sequence[ScoreRow]) -> Table:
    """A line for each space and a column for each set, with the set's first metric."""
    lines: dict[str, list[Cell]] = {}
    for row in rows:
        lines.setdefault(row["space"], [row["space"]]).append(_score_cell(row, next(iter(row["ci95"]))))
    sets = dict.fromkeys(row["data"] for row in rows)
    return Table("Words: ρ, or accuracy (coverage)", ("space", *sets), list(lines.values()))


def _entailment_table(rows: Sequence[ScoreRow]) -> Table:
    metrics = dict.fromkeys(metric for row in rows for metric in row["ci95"])
    header = ("space", *(metric.removeprefix("ap_") for metric in metrics))
    lines = [(row["space"], *(_score_cell(row, metric) for metric in metrics)) for row in rows]
    return Table("Noun entailment: average precision (coverage)", header, lines)


def _phrase_tables(rows: Sequence[ScoreRow], best_of: Mapping[str, str]) -> Iterator[Table]:
    for space in dict.fromkeys(row["space"] for row in rows):
        for metric, name in PHRASE_METRICS.items():
            scored = [row for row in rows if row["space"] == space and metric in row["ci95"]]
            published = f"published, the best of {best_of[metric]}" if metric in best_of else "published"
            yield _phrase_table(f"{space}: {name} (coverage)", scored, metric, published)


def _phrase_table(title: str, rows: Sequence[ScoreRow], metric: similarity.Metric, published: str) -> Table:
    """A line for each method and a column for each set. A set with published values gets a second."""
    with_published = {row["data"] for row in rows if metric in row["published"]}
    header = ["method"]
    for data in dict.fromkeys(row["data"] for row in rows):
        header += [data, f"{data}, {published}"] if data in with_published else [data]
    lines: dict[str, list[Cell]] = {}
    for row in rows:
        line = lines.setdefault(row["compose"], [row["compose"]])
        line.append(_score_cell(row, metric))
        if row["data"] in with_published:
            line.append(_cell(row["published"].get(metric)))
    return Table(title, header, list(lines.values()))


def _comparisons_table(result: results.CompositionResult) -> Table:
    lines = []
    for each in result["comparisons"]:
        of, metric = f"({each['method']}) - ({each['versus']})", PHRASE_METRICS[each["measure"]]
        found = _cell(each["mean"], each["ci95"])
        lines.append((each["space"], each["data"], of, metric, each["items"], found, *p_cells(each)))
    header = ("space", "set", "of", "metric", "items", "difference", "p", "p, Holm")
    return Table("Differences, by a paired bootstrap", header, lines, left=4)


def _score_cell(row: ScoreRow, metric: similarity.Metric) -> Cell:
    percent = min(round(100 * row["coverage"]), 99)  # Only whole coverage may look like 100%.
    remark = f"({percent}%)" if row["coverage"] < 1 else ""
    return _cell(row[metric], row["ci95"][metric], remark)


def _cell(value: float | None, interval: Sequence[float] | None = None, remark: str = "") -> Cell:
    return None if value is None else Estimate(value, interval, digits=2, remark=remark)


def _settings_text(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in settings.items())
