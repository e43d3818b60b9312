"""Commands that ask the oracle: `relate` and `audit`. They never load JAX."""

import shlex
from pathlib import Path
from types import SimpleNamespace

import tensornli
from tensornli.base.errors import InputError
from tensornli.base.files import write_together
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, Result, files
from tensornli.cli.terminal_text import percent, table
from tensornli.data.example_files import as_dataset, format_pairs
from tensornli.logic.relations import NAMES

_CLASHES = {
    "duplicates": "duplicate rows",
    "contradictions": "pairs with two labels",
    "broken_converses": "broken converses",
}
_LEAKS = {
    "pairs": "test pairs also in training",
    "pairs_with_another_label": "  of those, with another label",
    "swapped_pairs": "test pairs in training, swapped",
    "sentences": "test sentences also in training",
    "test_sentences": "  out of",
    "unseen_words": "test words not in training",
    "de_morgan_pairs": "De Morgan pairs in training",
}


def _relate(given: SimpleNamespace) -> Result:
    return tensornli.relate(*given.arguments, flags.oracle(given))


def _show_relate(result: Result) -> str:
    relation = result["relation"]
    parts = [f"{result['premise']}  {relation or '?'}  {result['hypothesis']}"]
    if relation:
        parts[0] += f"\n{NAMES[relation]}, {_assuming(result)}"
    else:
        parts[0] += f"\nundecided: {result['undecided']}" + f"\nat least {result['proved']} holds" * (
            result["proved"] != "#"
        )
    refuted: dict[str, list[str]] = {}
    for other, found in result["countermodels"].items():
        refuted.setdefault(_world(found, result["category"]), []).append(other)
    parts += [f"Not {' or '.join(others)}, because {world}" for world, others in refuted.items()]
    if (proof := result["proof"]) and proof["steps"]:
        steps = [
            (s["edit"], s["result"], s["generated"], s["projected"], s["joined"]) for s in proof["steps"]
        ]
        rows = table(
            ["edit", "result", "generates", "projects to", "joined"],
            [("", result["premise"], "", "", ""), *steps],
            left=2,
        )
        parts.append(f"Natural logic proves {proof['relation']}:\n{rows}")
    elif not proof and relation != "#":
        parts.append("Natural logic finds no proof by edits.")
    return "\n\n".join(parts)


def _assuming(result: Result) -> str:
    can = "are not" if result["nonempty_restrictors"] else "may be"
    return f"by {result['lexicon']}, where restrictors {can} empty"


def _world(found: Result, category: str = "sentence") -> str:
    of = {"sentence": "", "transitive verb": " of thing 0 and itself"}.get(category, " of thing 0")
    values = f"the premise is {found['premise']} and the hypothesis {found['hypothesis']}".lower()
    return "\n    ".join([f"{values}{of} in this world:", *found["world"]])


def _audit(given: SimpleNamespace) -> Result:
    oracle, (data, *test) = flags.oracle(given), [as_dataset(files(each)) for each in given.arguments]
    if given.relabel and test:
        raise InputError("--relabel writes one file; audit the training and the test file apart")
    result = tensornli.audit(data, *test, oracle=oracle, examples=given.examples)
    if given.relabel:
        write_together({Path(given.relabel): format_pairs(tensornli.relabel(data, oracle))}, given.overwrite)
    return result | {"relabelled": given.relabel}


def _show_audit(result: Result) -> str:
    parts = [_show_file(each) for each in (result, result.get("test")) if each]
    if "leaks" in result:
        parts.append(
            table(["leak", "count"], [(_LEAKS[key], f"{n:,}") for key, n in result["leaks"].items()])
        )
        rows = [(name.replace("_", " "), percent(share, 1)) for name, share in result["baselines"].items()]
        parts.append(table(["baseline", "test accuracy %"], rows))
    parts.append(f"Judged {_assuming(result)}.")
    if result["relabelled"]:
        parts.append(f"Wrote the pairs with sound labels to {shlex.quote(result['relabelled'])}.")
    return "\n\n".join(parts)


def _show_file(result: Result) -> str:
    grades = list(next(iter(result["by_label"].values())))
    rows = [
        [label, *(f"{counts[grade]:,}" for grade in grades)] for label, counts in result["by_label"].items()
    ]
    rows.append(["all", *(f"{result[grade]:,}" for grade in grades)])
    rows.append(["%", *(percent(result[grade] / result["pairs"], 1) for grade in grades)])
    counts = ", ".join(f"{result[kind]:,} {name}" for kind, name in _CLASHES.items())
    parts = [
        f"{result['file']}: {plural(result['pairs'], 'pair')}",
        table(["label", *grades], rows),
        f"{counts} (of {plural(result['in_both_orders'], 'pair')} given in both orders)",
    ]
    for grade in ("false", "weaker", "undecided"):
        for each in result["examples"][grade]:
            text = f"{grade}: {_row(each)}\n  " + (
                f"The relation is {each['relation']}" if each["relation"] else each["reason"]
            )
            parts.append(text + (f", and {_world(each['countermodel'])}" if grade == "false" else ""))
    for kind, name in _CLASHES.items():
        parts += ["\n  ".join([f"{name}:", *map(_row, pair)]) for pair in result["examples"][kind]]
    return "\n\n".join(parts)


def _row(row: Result) -> str:
    premise, hypothesis = (
        text if len(text) < 200 else text[:200] + " ..." for text in (row["premise"], row["hypothesis"])
    )
    return f"{row['place']}: {premise}  {row['label']}  {hypothesis}"


RELATE = Command(
    "relate",
    "Decide the relation between two sentences, with countermodels and a proof.",
    'tensornli relate "all warthogs walk" "all warthogs not swim"',
    _relate,
    _show_relate,
    flags.ORACLE,
    ["PREMISE", "HYPOTHESIS"],
)
AUDIT = Command(
    "audit",
    "Check a file's labels against the oracle and, given a test file, look for leaks.",
    "tensornli audit data/train.tsv data/test.tsv (several files go between commas)",
    _audit,
    _show_audit,
    [
        Flag("relabel", str, "Write FILE's pairs here, with sound labels.", hint="FILE"),
        Flag("examples", int, "How many instances of each fault to show.", 2),
        *flags.ORACLE,
        flags.OVERWRITE,
    ],
    ["FILE", "[TEST]"],
)
