"""The numbers and tables that several commands print, as plain text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from tensornli.logic.relations import SHORTHAND
from tensornli.studies.tables import Table

if TYPE_CHECKING:
    from tensornli.io.word_vectors import Coverage
    from tensornli.runs.evaluation import Evaluation
    from tensornli.runs.results import RunResults
    from tensornli.stats import RunDescription, Summary
    from tensornli.tasks.baselines import Baselines


def table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """The text of a `Table` without a title. Numbers, such as seeds, get no thousands separator."""
    return Table("", list(map(str, header)), [list(map(str, row)) for row in rows], left).text()


def percent(share: float | None, digits: int = 2) -> str:
    """Writes a share in percent, without the sign, or a dash if there is none."""
    return "-" if share is None else f"{100 * share:.{digits}f}"


def interval(summary: Summary | None, digits: int = 2) -> str:
    """Writes a summary's mean in percent, with its 95% interval if there are several seeds."""
    if summary is None:
        return "-"
    mean, low, high = (percent(share, digits) for share in (summary["mean"], *summary["ci95"]))
    scored_seeds = [each for each in summary["per_seed"] if each is not None]
    return f"{mean} [{low}, {high}]" if len(scored_seeds) > 1 else mean


def by_seed(seeds: Sequence[int], columns: Mapping[str, Summary], digits: int = 2) -> str:
    """Makes a table with a column for each summary, a row for each seed, and a last row of means."""
    rows: list[list[object]] = [
        [seed, *(percent(each["per_seed"][index], digits) for each in columns.values())]
        for index, seed in enumerate(seeds)
    ]
    heading = "mean [95%]" if len(seeds) > 1 else "mean"
    rows.append([heading, *(interval(each, digits) for each in columns.values())])
    return table(["seed", *(f"{name} %" for name in columns)], rows)


def scores(result: Evaluation | RunResults) -> str:
    """Makes a table of the scores by seed, then one by tree size and one by file if there are several."""
    parts = [by_seed(result["seeds"], {"accuracy": result["accuracy"], "macro-F1": result["macro_f1"]})]
    size_heading = f"{result['size_unit']} in the larger tree"
    if result["size_band"] > 1:
        size_heading += ", up to"
    sizes = [
        (each["size"], f"{each['examples']:,}", interval(each["accuracy"])) for each in result["by_size"]
    ]
    files = [
        (each["file"], f"{each['examples']:,}", interval(each["accuracy"])) for each in result["by_file"]
    ]
    if len(sizes) > 1:
        parts.append(table([size_heading, "examples", "accuracy %"], sizes))
    if len(files) > 1:
        parts.append(table(["file", "examples", "accuracy %"], files))
    if merged := result.get("merged_labels"):
        parts.append(f"The data has two labels, so the answers {' and '.join(merged)} are merged.")
    if layout := result.get("data_format"):
        parts.append(f"The data was read as {layout}.")
    return "\n\n".join(parts)


def trained_as(result: RunDescription) -> str:
    """Names the model, the trees and labelling that it was trained on, and any seed that diverged."""
    text = result["model"]
    if result["trees"] not in ("given", None):
        text += f" over {result['trees']} trees"
    if result["labelling"]:
        text += f" trained on {result['labelling']} labels"
    if result["diverged"]:
        text += f" (diverged: seed {', '.join(map(str, result['diverged']))})"
    return text


def baselines(found: Baselines, heading: str = "accuracy %", digits: int = 2) -> str:
    """Makes a table of each baseline's accuracy."""
    shares: Mapping[str, Any] = found  # mypy does not know that a TypedDict's values are all floats.
    rows = [(name.replace("_", " "), percent(share, digits)) for name, share in shares.items()]
    return table(["baseline", heading], rows)


def coverage(name: str, dimensions: int, by_part: Mapping[str, Coverage]) -> str:
    """Makes a table of how much of each data set a file of word vectors covers."""
    rows = [
        (part, " ".join(each["missing"][:6]), percent(each["types"], 1), percent(each["tokens"], 1))
        for part, each in by_part.items()
    ]
    header = ["data", "commonest without a vector", "distinct words %", "running words %"]
    return f"Coverage of {name}, {dimensions} dimensions:\n{table(header, rows, left=2)}"


def named_label(label: str) -> str:
    """Writes a label and, if it is one of the seven relations, its short name."""
    return f"{label} {SHORTHAND.get(label, '')}".strip()
