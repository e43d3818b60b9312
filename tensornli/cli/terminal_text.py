"""Plain-text tables and figures."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any


def table(header: Sequence[object], rows: Iterable[Sequence[object]], left: int = 1) -> str:
    """Aligned columns: the first `left` of them to the left, the others to the right."""
    from tabulate import tabulate  # `--help` prints no table, and must be quick.

    cells = [[printable(str(cell).replace("\t", " ")) for cell in row] for row in (header, *rows)]
    alignments = ["left" if column < left else "right" for column in range(len(header))]
    # tabulate would pad a header by two more spaces. So it goes in as a row, and the rule is moved below it.
    text = tabulate(cells, disable_numparse=True, colalign=alignments, preserve_whitespace=True)
    rule, heading, *body, _ = text.split("\n")
    return "\n".join([heading, rule, *body])


def printable(text: str) -> str:
    """A user's text, with anything that would steer the terminal spelt out."""
    return "".join(each if each.isprintable() or each in "\n\t\xa0" else ascii(each)[1:-1] for each in text)


def percent(share: float | None, digits: int = 2) -> str:
    return "-" if share is None else f"{100 * share:.{digits}f}"


def interval(summary: Mapping[str, Any] | None, digits: int = 2) -> str:
    """A summary's mean and 95% interval, in percent."""
    if summary is None:
        return "-"
    mean, low, high = (percent(share, digits) for share in (summary["mean"], *summary["ci95"]))
    return f"{mean} [{low}, {high}]" if sum(each is not None for each in summary["per_seed"]) > 1 else mean


def by_seed(seeds: Sequence[int], columns: Mapping[str, Mapping[str, Any]], digits: int = 2) -> str:
    """A column for each summary: every seed, then the mean."""
    rows: list[list[object]] = [
        [seed, *(percent(each["per_seed"][index], digits) for each in columns.values())]
        for index, seed in enumerate(seeds)
    ]
    rows.append(
        ["mean [95%]" if len(seeds) > 1 else "mean", *(interval(each, digits) for each in columns.values())]
    )
    return table(["seed", *(f"{name} %" for name in columns)], rows)


def scores(result: Mapping[str, Any]) -> str:
    """An evaluation by seed, then by tree size and by file where there are several."""
    parts = [by_seed(result["seeds"], {"accuracy": result["accuracy"], "macro-F1": result["macro_f1"]})]
    band = ", up to" * (result["size_band"] > 1)
    for key, heading in (("size", f"{result['size_unit']} in the larger tree{band}"), ("file", "file")):
        rows = [
            (each[key], f"{each['examples']:,}", interval(each["accuracy"])) for each in result[f"by_{key}"]
        ]
        if len(rows) > 1:
            parts.append(table([heading, "examples", "accuracy %"], rows))
    return "\n\n".join(parts)


def trained_as(result: Mapping[str, Any]) -> str:
    """The model, and the labelling it was trained on."""
    labels = f" trained on {result['labelling']} labels" if result["labelling"] else ""
    lost = f" (diverged: seed {', '.join(map(str, result['diverged']))})" if result["diverged"] else ""
    trees = f" over {result['trees']} trees" * (result["trees"] not in ("given", None))
    return f"{result['model']}{trees}{labels}{lost}"


def baselines(found: Mapping[str, float]) -> str:
    return table(
        ["baseline", "accuracy %"], [(name.replace("_", " "), percent(x)) for name, x in found.items()]
    )


def coverage(vectors: Mapping[str, Any]) -> str:
    """How much of each data set a file of word vectors covers."""
    rows = [
        (part, " ".join(each["missing"][:6]), percent(each["types"], 1), percent(each["tokens"], 1))
        for part, each in vectors["coverage"].items()
    ]
    header = ["data", "commonest without a vector", "distinct words %", "running words %"]
    return (
        f"Coverage of {vectors['name']}, {vectors['dimensions']} dimensions:\n{table(header, rows, left=2)}"
    )
