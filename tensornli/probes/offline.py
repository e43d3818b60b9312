"""Probing a model that runs elsewhere: `export_probe` writes the pairs, and `Predictions` reads its answers.

The pairs are JSON Lines, alone or in a task folder for lm-evaluation-harness. The answers are any table, or
the samples that the harness logged.
"""

import contextlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NotRequired, TypedDict, final

from scipy import special

from tensornli.errors import InputError, excerpt, plural
from tensornli.io import table as tables
from tensornli.io.formats import Reading
from tensornli.io.labels import THREE_WAY
from tensornli.io.records import FRAME_NAME, Frame, read_records, with_paths
from tensornli.io.table import InputTable, heading_key
from tensornli.io.text import PathLike
from tensornli.io.writing import protecting, reserving, write_outputs
from tensornli.logic.lexicon import Lexicon
from tensornli.probes.answers import (
    PAIR_PROMPT,
    WRITE_PROMPT,
    Answers,
    LabelReader,
    ProbedModel,
    Reply,
    is_prose,
    outside_answers,
)
from tensornli.probes.drawing import Sampling
from tensornli.probes.lookup import Subject, find_probe
from tensornli.probes.probe import CONTROL, LADDER, LAW, SANITY, Probe, ProbePair
from tensornli.probes.scores import ProbeBaselines, probe_baselines
from tensornli.tasks.ladder import Steps
from tensornli.trees.examples import ENTAILMENT, NO_LABEL

_PROBE_FILE = "probe.jsonl"

_PAIR = PAIR_PROMPT.format(premise="{{premise}}", hypothesis="{{hypothesis}}")  # A Jinja template.
# Of three prompts, flan-t5-base did best with this one, on 90 pairs of SICK's trial set.
# The harness compares summed log-likelihoods, so with names as the choices the shortest would be favoured.
_CHOOSE = """Does the premise entail the hypothesis?
A. Yes, it must be true (entailment)
B. It is not possible to tell (neutral)
C. No, it must be false (contradiction)
Reply with one letter.
Answer:"""
# The first needs a model's probabilities. The second needs only its text, which is all that most APIs give.
HARNESS_TASKS: dict[str, dict[str, Any]] = {
    "tensornli_choice": {
        "output_type": "multiple_choice",
        "doc_to_text": _PAIR + _CHOOSE,
        "doc_to_choice": ["A", "B", "C"],
        "doc_to_target": "{{ {'entailment': 0, 'contradiction': 2}.get(label, 1) }}",
        "metric_list": [{"metric": "acc", "aggregation": "mean", "higher_is_better": True}],
    },
    "tensornli_generate": {
        "output_type": "generate_until",
        "doc_to_text": _PAIR + WRITE_PROMPT,
        "doc_to_target": "label",
        # Without `until` it would stop at a blank line. The tokens leave room for the prompt in the 2,048
        # that the harness allows by default.
        "generation_kwargs": {"until": ["<|endoftext|>"], "max_gen_toks": 1024, "do_sample": False},
        # No metric of the harness reads an answer as `probe` does, and a wrong score is worse than none.
        "metric_list": [{"metric": "bypass", "aggregation": "bypass", "higher_is_better": True}],
    },
}
_LOADER = f'''"""Finds the pairs beside this file, so that the folder can be moved."""

import json
from pathlib import Path

import datasets


def load(**_):
    lines = Path(__file__).with_name("{_PROBE_FILE}").read_bytes().splitlines()
    return {{"test": datasets.Dataset.from_list([json.loads(line) for line in lines])}}
'''

# Headings in a table of answers, as `heading_key` spells them.
_PREDICTED = re.compile(r"^y?pred|pred(ict(ion|ed))?s?$")
_MAYBE_PREDICTED = re.compile(r"(answer|response|output|completion|generation|reply|guess)s?$")
_GOLD = re.compile(r"gold|true|truth|correct|expected|target|reference")
_BESIDE_A_LABEL = re.compile(
    r"^(p|probs?|probability|scores?|logits?)[\W_]|[\W_](probs?|probability|score|logit)$|\)$"
)


@final
class ExportedProbe(TypedDict):
    """What `export_probe` wrote.

    Attributes:
        path: The file of pairs.
        pairs: How many law pairs it has.
        baselines: For each law, how well its pairs can be told from the controls without logic.
        tasks: The names of the tasks in a folder for lm-evaluation-harness.
    """

    path: str
    pairs: int
    control_pairs: int
    sanity_pairs: int
    baselines: dict[str, ProbeBaselines]
    tasks: NotRequired[list[str]]


def export_probe(
    name: PathLike,
    out: PathLike,
    *,
    lm_eval: bool = False,
    seed: int = 0,
    max_pairs: int | None = None,
    vocabulary: str | None = None,
    lexicon: Lexicon | PathLike | None = None,
    steps: Steps | None = None,
    distractors: int | None = None,
    logic: str | None = None,
    overwrite: bool = False,
) -> ExportedProbe:
    """Writes a probe in English, with proved labels, as JSON Lines.

    The arguments from `seed` to `logic` choose the same sample as they do in `probe`.

    Args:
        name: A probe's name, `all`, or a file of pairs in English.
        out: The file, whose name ends in `.jsonl`, or with `lm_eval` the folder.
        lm_eval: Whether to write a task folder for lm-evaluation-harness around the file.
        overwrite: Whether to replace a file with other content.
    """
    sampling = Sampling.of(seed, max_pairs, vocabulary, lexicon, steps, distractors, logic)
    with protecting([lexicon] if isinstance(lexicon, str | os.PathLike) else []):
        return write_probe(name, Path(out), lm_eval, sampling, Reading(), overwrite)


def write_probe(
    name: PathLike,
    out: Path,
    lm_eval: bool,
    sampling: Sampling,
    reading: Reading,
    overwrite: bool,
    subjects: Sequence[Subject] = (),
) -> ExportedProbe:
    """Does what `export_probe` does, in words that `subjects` know."""
    path = out / _PROBE_FILE if lm_eval else out
    if path.suffix.lower() != ".jsonl":
        raise InputError(f"{path}: a probe is written as JSON Lines, so its name must end in .jsonl")
    with protecting([name] if isinstance(name, str | os.PathLike) else []), reserving(path):
        probe = find_probe(name, [Subject(str(out)), *subjects], sampling, reading)
        fields = [name for name in ProbePair._fields if name != "steps" or LADDER in probe.laws]
        rows = ({name: getattr(pair, name) for name in fields} for pair in probe.pairs)
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        texts = {path.name: "".join(lines)} | (_harness_files() if lm_eval else {})
        write_outputs({path.with_name(each): text.encode() for each, text in texts.items()}, overwrite)
    result = ExportedProbe(
        path=str(path),
        pairs=len(probe.of_kind(LAW)),
        control_pairs=len(probe.of_kind(CONTROL)),
        sanity_pairs=len(probe.of_kind(SANITY)),
        baselines={law: probe_baselines(tuple(x for x in probe.pairs if x.law == law)) for law in probe.laws},
    )
    if lm_eval:
        result["tasks"] = list(HARNESS_TASKS)
    return result


def _harness_files() -> dict[str, str]:
    files = {"tensornli_pairs.py": _LOADER}
    for name, settings in HARNESS_TASKS.items():
        every = {"task": name, "test_split": "test", **settings}
        lines = [f"{key}: {json.dumps(value)}\n" for key, value in every.items()]  # JSON is YAML too.
        files[f"{name}.yaml"] = "".join([*lines, "custom_dataset: !function tensornli_pairs.load\n"])
    return files


class _AnswerRow(NamedTuple):
    line: int
    id: str
    reply: Reply
    letters: tuple[str, ...] = ()  # Those of its premise and its hypothesis, if the file has them.


class Predictions(ProbedModel):
    """A model's answers to an exported probe, which `probe` and `compare` take in place of the model.

    Args:
        source: A table or a data frame, in any order of rows, with `id` and either `prediction` or a
            probability under each label; or the samples that lm-evaluation-harness logged.
        name: What results call the model. By default, the file's name.
        id_column: The column of the ids, if it is not `id`. It may be a dotted path into nested JSON.
        filter: Which of the harness's filters to read, if it logged several.
        **options: How to read the file, as for `read_pairs`: `label_names`, `encoding`, `delimiter` and
            `label_column`, which may be a path such as `response.body.choices.0.message.content`.
    """

    def __init__(
        self,
        source: PathLike | Frame,
        name: str | None = None,
        *,
        id_column: str | int | None = None,
        filter: str | None = None,
        **options: Any,
    ) -> None:
        reading, id_column = Reading.of(**options), str(id_column or "")
        headings = {"id", "prediction", "predictions", "pred", "answer", "goldlabel", ENTAILMENT}
        if id_column and not id_column.isdigit():
            headings.add(heading_key(id_column))
        reader, table = LabelReader(reading.label_names), read_records(source, reading, headings)
        self.name, self._file = name or _name_of(source, table), table.name
        if _is_sample_log(table):
            rows = _logged_rows(table, reader, filter or "")
        else:
            rows = _table_rows(table, reader, id_column, reading.label_column)
        self._rows: dict[str, _AnswerRow] = {}
        for row in rows:
            if (first := self._rows.setdefault(row.id, row)) is not row:
                raise InputError(
                    f"{table.name}:{row.line}: repeats the id {excerpt(row.id)} of line {first.line}"
                )

    def answer(self, probe: Probe) -> Answers:
        """Matches the answers to a probe's pairs. Each pair must have one, and each answer a pair."""
        known = {pair.id for pair in probe.pairs} | probe.omitted_ids
        if strays := [row for row in self._rows.values() if row.id not in known]:
            hint = "; give the exported file as the probe, or see --id_column" if strays[1:] else ""
            place = f"{self._file}:{strays[0].line}"
            raise InputError(f"{place}: {probe.name} has no pair with the id {excerpt(strays[0].id)}{hint}")
        if missing := [pair.id for pair in probe.pairs if pair.id not in self._rows]:
            others = f", nor for {plural(len(missing) - 1, 'other')}" if missing[1:] else ""
            raise InputError(f"{self._file}: has no prediction for the id {excerpt(missing[0])}{others}")
        for pair in probe.pairs:
            row = self._rows[pair.id]
            if row.letters and row.letters != _letters(pair.premise, pair.hypothesis):
                place = f"{self._file}:{row.line}"
                raise InputError(f"{place}: id {excerpt(pair.id)} has other sentences than in {probe.name}")
        return outside_answers(self.name, [self._rows[pair.id].reply for pair in probe.pairs])


def _letters(*texts: object) -> tuple[str, ...]:
    """Drops case, spaces and punctuation, which may change on the way through a user's script."""
    return tuple(heading_key(str(text)) for text in texts)


@contextlib.contextmanager
def _naming_row(table: InputTable, line: int, pair_id: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{table.name}:{line}: id {excerpt(pair_id)}: {error}") from None


def _table_rows(
    table: InputTable, reader: LabelReader, id_column: str, label_column: str
) -> Iterator[_AnswerRow]:
    """Where a row has an answer and probabilities, the answer counts, and the probabilities rank."""
    table = with_paths(table, [id_column, label_column])
    ids, answers, scores = _find_columns(table, reader, id_column, label_column)
    texts = [] if answers is None else table.texts(answers, in_every_row=True)
    numbers, prose = {label: table.texts(column) for label, column in scores.items()}, is_prose(texts)
    sides = [table.column_among([side]) for side in ("premise", "hypothesis")]
    sentences = [table.cells(column) for column in sides if column is not None]
    for row, pair_id in enumerate(table.texts(ids, in_every_row=True)):
        line, reply = table.lines[row], Reply(NO_LABEL)
        cells = {label: column[row].removesuffix("%").strip() for label, column in numbers.items()}
        has_scores = any(cells.values())
        if has_scores and (faulty := [label for label, cell in cells.items() if not tables.is_number(cell)]):
            cell = excerpt(cells[faulty[0]])
            raise InputError(f"{table.name}:{line}: the probability of {faulty[0]}, {cell}, is no number")
        with _naming_row(table, line, pair_id):
            if has_scores:
                reply = reader.reply({label: tables.as_number(cell) for label, cell in cells.items()})
            if texts:
                reply = reply._replace(label=reader.reply(texts[row], prose).label)
        letters = _letters(*(column[row] for column in sentences)) if len(sentences) == 2 else ()
        yield _AnswerRow(line, pair_id, reply, letters)


def _find_columns(
    table: InputTable, reader: LabelReader, id_column: str, label_column: str
) -> tuple[int, int | None, dict[str, int]]:
    """Finds the column of the ids, any column of answers, and any column of scores for each label."""
    ids = table.position(id_column) if id_column else table.column_among(["id"])
    if ids is None and not table.has_header and table.width == 2:
        ids, label_column = 0, label_column or "2"
    if ids is None:
        raise InputError(f"{table.place}: has no column `id`; name the column of ids with --id_column")
    scores = _score_columns(table, reader)
    others = [n for n in range(table.width) if n != ids and n not in scores.values()]
    answers = table.position(label_column) if label_column else _answer_column(table, reader, others)
    if answers is None and not scores:
        raise InputError(
            f"{table.place}: has no column `prediction`; name the column of answers with --label_column"
        )
    if answers is not None and isinstance(table.cells(answers)[0], Mapping):
        raise InputError(
            f"{table.place}: {excerpt(table.column_name(answers))} holds objects; give the path to the "
            "answer, as in --label_column=response.body.choices.0.message.content"
        )
    return ids, answers, scores


def _score_columns(table: InputTable, reader: LabelReader) -> dict[str, int]:
    """Finds the columns of numbers under the names of labels, such as `neutral` or `p_neutral`."""
    found: dict[str, int] = {}
    for column, heading in enumerate(table.headings):
        name = _BESIDE_A_LABEL.sub("", heading.strip().lower())
        if reader.label(name) in (None, NO_LABEL) or not re.search(r"\d", "".join(table.sample(column))):
            continue
        if found.setdefault(name, column) != column:
            raise _two_columns(table, [found[name], column], f"the probability of {name}; drop one")
    return found if len(found) > 1 and ENTAILMENT in map(reader.label, found) else {}


def _answer_column(table: InputTable, reader: LabelReader, columns: Sequence[int]) -> int | None:
    """Only a heading such as `prediction` is certain: `answer` may be the gold one."""

    def holds_answers(column: int) -> bool:
        texts = table.sample(column)
        return any(reader.label_in_text(x) in THREE_WAY or x.lower() in ("yes", "no") for x in texts)

    keys = {n: heading_key(table.headings[n]) for n in columns if not _holds_fractions(table.sample(n))}
    not_gold = [n for n, key in keys.items() if not _GOLD.search(key)]
    certain = [n for n, key in keys.items() if _PREDICTED.search(key)]
    maybe = [n for n in not_gold if _MAYBE_PREDICTED.search(keys[n])]
    candidates = sorted({*certain, *maybe})
    if table.width == 2 and not candidates:
        return next(iter(keys), None)
    if maybe and not certain:
        candidates = [n for n in not_gold if n in maybe or holds_answers(n)]
    if candidates[1:]:
        raise _two_columns(table, candidates[:2], "the answers; name the model's with --label_column")
    return next(iter(candidates), None)


def _holds_fractions(cells: Sequence[str]) -> bool:
    return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells) and tables.mostly_numbers(cells)


def _two_columns(table: InputTable, columns: Sequence[int], what: str) -> InputError:
    names = (excerpt(table.column_name(each)) for each in columns)
    return InputError(f"{table.place}: both {' and '.join(names)} could hold {what}")


def _name_of(source: PathLike | Frame, table: InputTable) -> str:
    """lm-evaluation-harness names the folder of its samples after the model, with `__` for `/`."""
    if isinstance(source, Frame):
        return FRAME_NAME
    path = Path(source).absolute()
    if _is_sample_log(table) and path.name.startswith("samples_"):
        return path.parent.name.replace("__", "/")
    return path.stem


def _is_sample_log(table: InputTable) -> bool:
    """Says whether a table is what `lm_eval --log_samples` wrote."""
    return {"doc", "arguments", "filtered_resps"} <= set(table.headings)


def _logged_rows(table: InputTable, reader: LabelReader, chosen: str) -> Iterator[_AnswerRow]:
    """The harness logs a sample once for each of its task's filters. Of several, one must be `chosen`."""
    column = table.column_among(["filter"])
    filters = ["none"] * len(table.lines) if column is None else table.texts(column)
    names = list(dict.fromkeys(filters))
    if (chosen and chosen not in names) or (names[1:] and not chosen):
        raise InputError(
            f"{table.name}: has the answers under the filters {', '.join(map(excerpt, names))}; "
            "choose one with --filter=NAME"
        )
    columns = (table.cells(table.position(name)) for name in ("doc", "arguments", "filtered_resps"))
    samples: Iterator[tuple[Any, ...]] = zip(table.lines, filters, *columns, strict=True)
    for line, name, pair, requests, responses in samples:
        if chosen and name != chosen:
            continue
        try:
            pair_id, said = str(pair["id"]), _logged_answer(requests, responses)
        except (AttributeError, LookupError, TypeError, ValueError):
            raise InputError(f"{table.name}:{line}: is no sample of {' or '.join(HARNESS_TASKS)}") from None
        with _naming_row(table, line, pair_id):
            reply = reader.reply(said, is_prose=True)
        yield _AnswerRow(line, pair_id, reply)


def _logged_answer(
    requests: Mapping[str, dict[str, str]], responses: Sequence[Any]
) -> str | dict[str, float]:
    """Returns the model's text, or its probability for each choice."""
    if isinstance(responses[0], str | None):
        return responses[0] or ""
    shares = special.softmax([float(likelihood) for likelihood, _ in responses])
    return dict(zip(map(_choice, requests.values()), shares.tolist(), strict=True))


def _choice(request: dict[str, str]) -> str:
    """A letter means the label that its line of the prompt names, since a user may have reordered those."""
    choice = request["arg_1"].strip()
    named = re.findall(rf"(?m)^{re.escape(choice)}\. .*\(({'|'.join(THREE_WAY)})\)$", request["arg_0"])
    return named[-1] if named else choice
