"""Commands that ask the oracle: `relate` and `audit`. They never load JAX."""

import contextlib
import shlex
from pathlib import Path
from types import SimpleNamespace
from typing import Literal

from tensornli.base.errors import InputError
from tensornli.base.outputs import reserving, write_outputs
from tensornli.base.wording import plural
from tensornli.cli import flags
from tensornli.cli.command import Command, Flag, files
from tensornli.cli.result_text import baselines
from tensornli.cli.terminal_text import percent, table
from tensornli.data.example_files import format_pairs, read_pairs
from tensornli.logic.lexicon import SENTENCE, TRANSITIVE
from tensornli.logic.oracle import ConstantSides
from tensornli.logic.relate import Assumptions, Countermodel, RelateResult, WrittenProof, relate
from tensornli.logic.relations import NAMES
from tensornli.tasks.audit import GRADES, AuditedRow, AuditResult, FileAudit, GradedRow, audit, relabel

_LONGEST_SENTENCE = 200  # In characters. A longer one is cut short.
_FAULTY_GRADES: tuple[Literal["false", "weaker", "undecided"], ...] = ("false", "weaker", "undecided")
_CLASHES: dict[Literal["duplicates", "contradictions", "broken_converses"], str] = {
    "duplicates": "duplicate rows",
    "contradictions": "pairs with two labels",
    "broken_converses": "broken converses",
}
_CONSTANT_SENTENCES = {
    "contradiction": "is a contradiction: false in every world that meets the assumptions",
    "tautology": "is a tautology: true in every world that meets the assumptions",
}
_CONSTANT_SETS = {"contradiction": "holds of nothing", "tautology": "holds of everything"}
_LEAKS = {
    "pairs": "test pairs also in training",
    "pairs_with_another_label": "  of those, with another label",
    "swapped_pairs": "test pairs in training, swapped",
    "sentences": "test sentences also in training",
    "test_sentences": "  out of",
    "unseen_words": "test words not in training",
    "de_morgan_pairs": "De Morgan pairs in training",
}


class AuditCommandResult(AuditResult):
    """An audit, with the file that `--relabel` wrote, if any."""

    relabelled: str | None


def _relate(given: SimpleNamespace) -> RelateResult:
    premise, hypothesis = given.arguments
    return relate(premise, hypothesis, flags.oracle(given))


def _show_relate(result: RelateResult) -> str:
    relation, proof = result["relation"], result["proof"]
    heading = [f"{result['premise']}  {relation or '?'}  {result['hypothesis']}"]
    if relation:
        heading.append(f"{NAMES[relation]}, {_show_assumptions(result)}")
    else:
        heading.append(f"undecided: {result['undecided']}")
        if result["proved"] != "#":
            heading.append(f"at least {result['proved']} holds")
    parts = ["\n".join([*heading, *_show_constant_sides(result["constant_sides"], result["category"])])]

    refuted_by: dict[str, list[str]] = {}  # One world may refute several relations.
    for stronger, found in result["countermodels"].items():
        refuted_by.setdefault(_show_countermodel(found, result["category"]), []).append(stronger)
    parts += [f"Not {' or '.join(refuted)}, because {world}" for world, refuted in refuted_by.items()]

    if proof and proof["steps"]:
        parts.append(_show_proof(result["premise"], proof, relation))
    elif not proof and relation != "#":
        parts.append("Natural logic finds no proof by edits.")
    return "\n\n".join(parts)


def _show_constant_sides(sides: ConstantSides, category: str = SENTENCE) -> list[str]:
    descriptions = _CONSTANT_SENTENCES if category == SENTENCE else _CONSTANT_SETS
    return [f"the {side} {descriptions[kind]}" for side, kind in sides.items()]


def _show_proof(premise: str, proof: WrittenProof, relation: str | None) -> str:
    rows = [("", premise, "", "", "")]
    rows += [
        (step["edit"], step["result"], step["generated"], step["projected"], step["joined"])
        for step in proof["steps"]
    ]
    steps = table(["edit", "result", "generates", "projects to", "joined"], rows, left=2)
    also = "" if relation in (None, proof["relation"]) else ", which also holds"
    return f"Natural logic proves {proof['relation']}{also}:\n{steps}"


def _show_assumptions(result: Assumptions) -> str:
    restrictors = "are not empty" if result["nonempty_restrictors"] else "may be empty"
    return f"by {result['lexicon']}, where restrictors {restrictors}"


def _show_countermodel(found: Countermodel, category: str = SENTENCE) -> str:
    of_what = {SENTENCE: "", TRANSITIVE: " of thing 0 and itself"}.get(category, " of thing 0")
    values = f"the premise is {found['premise']} and the hypothesis {found['hypothesis']}".lower()
    return "\n    ".join([f"{values}{of_what} in this world:", *found["world"]])


def _audit(given: SimpleNamespace) -> AuditCommandResult:
    oracle = flags.oracle(given)
    data, *test = [read_pairs(*files(each), **flags.options(given)) for each in given.arguments]
    if given.relabel and test:
        raise InputError("--relabel writes one file; audit the training and the test file apart")
    with reserving(given.relabel) if given.relabel else contextlib.nullcontext():
        result = audit(data, test[0] if test else None, oracle, given.examples)
        if given.relabel:
            write_outputs({Path(given.relabel): format_pairs(relabel(data, oracle))}, given.overwrite)
    return {**result, "relabelled": given.relabel}


def _show_audit(result: AuditCommandResult) -> str:
    parts = [_show_file_audit(result)]
    if "test" in result:
        leaks = [(_LEAKS[key], f"{count:,}") for key, count in result["leaks"].items()]
        parts += [
            _show_file_audit(result["test"]),
            table(["leak", "count"], leaks),
            baselines(result["baselines"], "test accuracy %", digits=1),
        ]
    parts.append(f"Judged {_show_assumptions(result)}.")
    if result["relabelled"]:
        parts.append(f"Wrote the pairs with sound labels to {shlex.quote(result['relabelled'])}.")
    return "\n\n".join(parts)


def _show_file_audit(result: FileAudit) -> str:
    rows = [
        [label, *(f"{counts[grade]:,}" for grade in GRADES)] for label, counts in result["by_label"].items()
    ]
    rows.append(["all", *(f"{result[grade]:,}" for grade in GRADES)])
    rows.append(["%", *(percent(result[grade] / result["pairs"], 1) for grade in GRADES)])
    clashes = ", ".join(f"{result[kind]:,} {name}" for kind, name in _CLASHES.items())
    parts = [
        f"{result['file']}: {plural(result['pairs'], 'pair')}",
        table(["label", *GRADES], rows),
        f"{clashes} (of {plural(result['in_both_orders'], 'pair')} given in both orders)",
    ]
    for grade in _FAULTY_GRADES:
        parts += [f"{grade}: {_show_graded_row(row)}" for row in result["examples"][grade]]
    for kind, name in _CLASHES.items():
        parts += ["\n  ".join([f"{name}:", *map(_show_row, pair)]) for pair in result["examples"][kind]]
    return "\n\n".join(parts)


def _show_graded_row(row: GradedRow) -> str:
    explanation = f"The relation is {row['relation']}" if row["relation"] else row["reason"]
    if found := row.get("countermodel"):
        explanation += f", and {_show_countermodel(found)}"
    return "\n  ".join([_show_row(row), *_show_constant_sides(row["constant_sides"]), explanation])


def _show_row(row: AuditedRow) -> str:
    return f"{row['place']}: {_shorten(row['premise'])}  {row['label']}  {_shorten(row['hypothesis'])}"


def _shorten(sentence: str) -> str:
    return sentence if len(sentence) < _LONGEST_SENTENCE else f"{sentence[:_LONGEST_SENTENCE]} ..."


RELATE = Command(
    "relate",
    "Decide the relation between two sentences, with countermodels and a proof.",
    'tensornli relate "all warthogs walk" "all warthogs not swim"',
    _relate,
    _show_relate,
    [*flags.ORACLE, flags.ENCODING],
    ["PREMISE", "HYPOTHESIS"],
)
AUDIT = Command(
    "audit",
    "Check a file's labels against the oracle and, given a test file, look for leaks.",
    "tensornli audit data/train.tsv data/test.tsv (several files go between commas)",
    _audit,
    _show_audit,
    [
        Flag("relabel", str, "Write FILE's pairs here, with sound labels.", hint="FILE", is_output=True),
        Flag("examples", int, "How many instances of each fault to show.", 2),
        *flags.ORACLE,
        flags.OVERWRITE,
        *flags.READING,
    ],
    ["FILE", "[TEST]"],
)
