"""The tables of models on a probe in English. Each has chance, the number of sets and the answers given."""

from collections.abc import Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Literal

from tensornli.errors import plural
from tensornli.probes.scores import MIN_SANITY, GridModel, LawGrid, MainScores, NamedDifference, ProbeResult
from tensornli.stats import Summary
from tensornli.studies.tables import Cell, Estimate, Table, p_cells
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT

Score = Literal["ranked", "both", "success", "control"]

ALL_LAWS = "all laws"
HEADINGS: dict[Score, str] = {
    "ranked": "Law pair ranked above its control",
    "both": "Law accepted and control rejected",
    "success": "Law pairs called entailment",
    "control": "Controls called entailment, or unanswered",
}
NOTES = (
    "A set is a law pair with its control. Ranked: the law pair has the higher probability of entailment. "
    "Both: it is called entailment, and its control gets another label. Success: law pairs called "
    "entailment. Control: controls called so, or unanswered; lower is better. Chance is uniform guessing.",
    "A law is told apart if the 95% interval of the first score lies above chance, also on the sets whose "
    "two pairs match in length, shared words and negations. The intervals resample the templates, each with "
    "its words, and a run's seeds.",
)
LADDER_HEADING = "Sets where only the entailment is called one"
LADDER_NOTE = (
    "A set is an entailment and two controls, a contradiction and a neutral problem, with one hypothesis. "
    "Both: only the entailment is called one. Ranked: it has the highest probability of entailment. Success: "
    "entailments called so. Control: controls called so, or unanswered; lower is better. Chance is uniform "
    "guessing. The reach is the most steps up to which both stays at 50% or more. The 95% intervals resample "
    "the sets, and a run's seeds."
)
_PAIRED_NOTE = "Differences in English are paired, and their p is from a permutation test over the templates."
_INITIALS = {ENTAILMENT: "E", NEUTRAL: "N", CONTRADICTION: "C", NON_ENTAILMENT: "not E"}


def by_law(result: ProbeResult) -> dict[str, ProbeResult]:
    """Returns each law's result and, if there are several, last that of all together."""
    if "probes" not in result:
        return {result["probe"]: result}
    return {each["probe"]: each for each in result["probes"]} | {ALL_LAWS: result}


def scores_of(*results: ProbeResult) -> list[Score]:
    """Lists the scores that any of some results has, the most telling first."""
    return [score for score in HEADINGS if any(each[score] for each in results)]


def answers_given(scores: MainScores) -> dict[str, int]:
    """Counts each answer under its initial, and those without a label if there are any."""
    counts = {_INITIALS[label]: count for label, count in scores["answered"].items()}
    return counts | ({"none": scores["unanswered"]} if scores["unanswered"] else {})


def sanity_line(result: ProbeResult) -> str:
    if not result["sanity"]:
        return "no sanity items"
    right = result["sanity"]["mean"]
    return f"sanity items: {right:.0%}" + (
        " right" if right >= MIN_SANITY or is_ladder(result) else ", so no verdict"
    )


def is_ladder(result: ProbeResult) -> bool:
    return "reach" in result


def notes_on(result: ProbeResult) -> list[str]:
    return [LADDER_NOTE] if is_ladder(result) else list(NOTES)


def reach_in_words(ladder: ProbeResult) -> str:
    """Writes the reach with its interval. The top rung has a plus, since the model may go further."""
    top = max(map(int, ladder["by"]["steps"]))
    reach, low, high = (
        "none" if steps is None else f"{steps}+" if steps == top else str(steps)
        for steps in (ladder["reach"], *ladder["reach_ci95"])
    )
    return f"{reach} [{low}, {high}]"


def training_in_words(model: GridModel) -> str:
    """Says what a model's place on the ladder owes to training."""
    if not model["trained_here"]:
        return "not trained here"
    steps = model.get("trained_steps")
    where = "trained here" if steps is None else f"trained on the ladder, up to {plural(steps, 'step')}"
    return where if model.get("learnt", True) else f"{where}; did not learn that far"


def grid_notes(grid: LawGrid) -> list[str]:
    """Says how to read the grid, and which of its models were trained here."""
    ours = [model["name"] for model in grid["models"] if model["trained_here"]]
    notes = [*notes_on(grid["models"][0]["result"]), _PAIRED_NOTE]
    if 0 < len(ours) < len(grid["models"]):
        names = ", ".join(ours)
        notes.append(f"Trained here, on their own data: {names}. The others were tested as they came.")
    return notes


def scores_by_path(result: ProbeResult) -> dict[str, Summary]:
    """Lists the scores under paths such as `probes/converse/both`, `form/plain/ranked` and `sanity`."""
    groups: dict[str, MainScores] = {}
    for law, each in by_law(result).items():
        groups[f"probes/{'all' if law == ALL_LAWS else law}"] = each
    for field, parts in result["by"].items():
        groups |= {f"{field}/{value}": each for value, each in parts.items() if field != "pattern"}
    for one in result.get("probes", ()):
        groups |= {f"probes/{one['probe']}/{form}": each for form, each in one["by"].get("form", {}).items()}
    found = {
        f"{path}/{score}": x for path, each in groups.items() for score in HEADINGS if (x := each[score])
    }
    return found | ({"sanity": result["sanity"]} if result["sanity"] else {})


def laws_table(result: ProbeResult, title: str) -> Table:
    """Makes a table of one model's main scores for each law, with the best baseline and the verdict."""
    laws = by_law(result)
    table = _scores_table(title, "law", laws, result)
    more: list[tuple[Cell, Cell]] = [(_best_baseline(each), each.get("verdict")) for each in laws.values()]
    rows = [(*row, *cells) for row, cells in zip(table.rows, [*more, (_percent(0.5), "")], strict=True)]
    return Table(title, (*table.header, "shortcut %", "verdict"), rows)


def rungs_table(ladder: ProbeResult, title: str) -> Table:
    """Makes a table of one model's main scores at each number of steps."""
    return _scores_table(title, "steps", ladder["by"]["steps"], ladder)


def breakdown_table(result: ProbeResult, title: str, of_each_law: bool = False) -> Table:
    """Makes a table of one model's main scores in each part of the probe, and maybe of each of its laws."""
    left_out = ["pattern"] * ("probes" in result) + ["steps"] * (not of_each_law)
    fields = [field for field in result["by"] if field not in left_out]
    parts = {f"{field} {value}": x for field in fields for value, x in result["by"][field].items()}
    for law in result.get("probes", ()) if of_each_law else ():
        for field in ("form", "words", "pattern"):
            parts |= {f"{law['probe']}: {value}": x for value, x in law["by"].get(field, {}).items()}
    return _scores_table(title, "pairs of", parts, result) if parts else Table(title, (), [])


def terminal_tables(grid: LawGrid) -> list[Table]:
    """Makes the table of each score that leads for some model, and the verdicts."""
    if is_ladder(grid["models"][0]["result"]):
        return _ladder_tables(grid)
    leading = {scores_of(model["result"])[0] for model in grid["models"]}
    if "success" in leading:  # There are no sets.
        return [_grid_table(grid, score) for score in scores_of(grid["models"][0]["result"])]
    return [*(_grid_table(grid, score) for score in HEADINGS if score in leading), _verdict_table(grid)]


def opening_tables(grid: LawGrid) -> list[Table]:
    """Makes the tables that a report opens with: the scores, verdicts, baselines and differences."""
    results = [model["result"] for model in grid["models"]]
    rows = [(law, _size(x), *map(_percent, x["baselines"].values())) for law, x in by_law(results[0]).items()]
    header = ("law", _unit(results[0]), "hypothesis only", "word overlap", "phrase overlap")
    baselines = Table("Baselines, where chance is 50%", header, rows)
    scores = [_grid_table(grid, score) for score in scores_of(*results)]
    main = _ladder_tables(grid) if is_ladder(results[0]) else [*scores, _verdict_table(grid)]
    return [*main, baselines, overall_differences(grid)]


def failure_tables(grid: LawGrid) -> Iterator[Table]:
    """Yields each model's worst failures, with the proof or the countermodel of each."""
    header = ("law", "premise", "hypothesis", "label", "answer", "why")
    cells = itemgetter("law", "premise", "hypothesis", "label", "prediction", "reason")
    for model in grid["models"]:
        rows = list(map(cells, model["result"]["failures"]))
        yield Table(f"{model['name']}: worst failures", header, rows, left=len(header))


def detail_tables(grid: LawGrid) -> Iterator[Table]:
    """Yields every paired difference, and each model's scores in each part of the probe."""
    if "probes" in grid["models"][0]["result"]:
        yield _differences_table("Paired differences, law by law", grid["comparisons"])
    for model in grid["models"]:
        yield breakdown_table(model["result"], f"{model['name']}: breakdown", of_each_law=True)


def overall_differences(grid: LawGrid) -> Table:
    """Makes a table of the paired differences on the whole probe, which come before those on its laws."""
    every = [(each["measure"].rpartition("/")[0], each) for each in grid["comparisons"]]
    chosen = [each for probe, each in every if probe == every[0][0]]
    return _differences_table("Paired differences", chosen)


def _grid_table(grid: LawGrid, score: Score) -> Table:
    """Makes a table of one score, with a row for each law and a column for each model."""
    results = [model["result"] for model in grid["models"]]
    columns = list(map(by_law, results))
    rows = [
        (law, max(_size(each[law]) for each in columns), *(_share(each[law][score]) for each in columns))
        for law in columns[0]
    ]
    chances = [_percent(each["chance"].get(score)) if each[score] else None for each in results]
    header = ("law", _unit(results[0]), *(model["name"] for model in grid["models"]))
    footer = [("chance", "", *chances), *_about_models(results, "")]
    return Table(f"{HEADINGS[score]}, %", header, [*rows, *footer])


def _ladder_tables(grid: LawGrid) -> list[Table]:
    """Makes a table of the reaches, and one of `both` at each number of steps."""
    ladders = {model["name"]: model["result"] for model in grid["models"]}
    reaches = [
        (model["name"], training_in_words(model), reach_in_words(ladders[model["name"]]))
        for model in grid["models"]
    ]
    columns = [each["by"]["steps"] for each in ladders.values()]
    rungs: list[Sequence[Cell]] = [
        (steps, max(x[steps]["sets"] for x in columns), *(_share(x[steps]["both"]) for x in columns))
        for steps in columns[0]
    ]
    rungs.append(("chance", "", *(_percent(each["chance"].get("both")) for each in ladders.values())))
    rungs += _about_models(list(ladders.values()), "")
    return [
        Table("Reach, in steps", ("model", "training", "reach"), reaches, left=2),
        Table(f"{LADDER_HEADING}, %", ("steps", "sets", *ladders), rungs),
    ]


def _verdict_table(grid: LawGrid) -> Table:
    """Says which laws each model tells from their controls."""
    results = [model["result"] for model in grid["models"]]
    columns = list(map(by_law, results))
    rows = [(law, *(each[law].get("verdict") for each in columns)) for law in columns[0]]
    header = ("law", *(model["name"] for model in grid["models"]))
    return Table("Verdicts", header, [*rows, *_about_models(results)])


def _differences_table(title: str, differences: Sequence[NamedDifference]) -> Table:
    rows = []
    for each in differences:
        score = each["measure"].removeprefix("probes/").replace("/", ": ")
        found = Estimate(100 * each["mean"], [100 * end for end in each["ci95"] or ()])
        rows.append((f"({each['row']}) - ({each['versus']})", score, found, *p_cells(each)))
    return Table(title, ("of", "score", "difference %", "p", "p, Holm"), rows, left=2)


def _scores_table(title: str, heading: str, parts: Mapping[str, MainScores], whole: ProbeResult) -> Table:
    """Only the first two scores show their intervals, which keeps the table narrow."""
    scores, labels = scores_of(whole), list(answers_given(whole))
    rows: list[Sequence[Cell]] = []
    for name, part in parts.items():
        shares = [_share(part[score], with_interval=score in scores[:2]) for score in scores]
        answers = "/".join(str(answers_given(part).get(label, 0)) for label in labels)
        rows.append((name, _size(part), *shares, answers if part["answered"] else None))
    rows.append(("chance", "", *(_percent(whole["chance"][score]) for score in scores), ""))
    return Table(title, (heading, _unit(whole), *(f"{score} %" for score in scores), "/".join(labels)), rows)


def _about_models(results: Sequence[ProbeResult], *padding: str) -> Iterator[Sequence[Cell]]:
    sanity = [_share(each["sanity"], with_interval=False) for each in results]
    yield ("sanity items right, %", *padding, *sanity)
    for label in dict.fromkeys(label for each in results for label in each["answered"]):
        yield (f"answers: {label}", *padding, *(each["answered"].get(label, 0) for each in results))
    if any(each["unanswered"] for each in results):
        yield ("answers: no label", *padding, *(each["unanswered"] for each in results))


def _unit(result: ProbeResult) -> str:
    return "sets" if result["sets"] else "law pairs"


def _size(scores: MainScores) -> int:
    return scores["sets"] or scores["pairs"]


def _best_baseline(result: ProbeResult) -> Estimate | None:
    return _percent(max((x for x in result["baselines"].values() if isinstance(x, float)), default=None))


def _share(summary: Summary | None, with_interval: bool = True) -> Estimate | None:
    """Makes a cell in percent. In English even one seed has an interval."""
    if summary is None:
        return None
    return Estimate(100 * summary["mean"], [100 * x for x in summary["ci95"]] if with_interval else None, 0)


def _percent(value: object) -> Estimate | None:
    return Estimate(100 * value, digits=0) if isinstance(value, float) else None
