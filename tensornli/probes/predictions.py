"""The answers in a file."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from tensornli.errors import InputError, excerpt, plural
from tensornli.io.formats import Reading
from tensornli.io.labels import THREE_WAY
from tensornli.io.records import FRAME_NAME, Frame, column_among, read_records, with_paths
from tensornli.io.table import Table, as_number, heading_key, is_number, mostly_numbers, position
from tensornli.io.text import PathLike
from tensornli.probes.answers import Answers, LabelReader, Model, Reply, Said, is_prose, outside_answers
from tensornli.probes.files import is_sample_log, logged_answers
from tensornli.probes.probe import Probe
from tensornli.trees.examples import ENTAILMENT, NO_LABEL

# Headings, as `heading_key` spells them.
_PREDICTED = re.compile(r"^y?pred|pred(ict(ion|ed))?s?$")
_MAYBE_PREDICTED = re.compile(r"(answer|response|output|completion|generation|reply|guess)s?$")
_GOLD = re.compile(r"gold|true|truth|correct|expected|target|reference")
_BESIDE_A_LABEL = re.compile(
    r"^(p|probs?|probability|scores?|logits?)[\W_]|[\W_](probs?|probability|score|logit)$|\)$"
)


class Predictions(Model):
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
        self._labels = LabelReader(reading.label_names)
        headings = {"id", "prediction", "predictions", "pred", "answer", "goldlabel", ENTAILMENT}
        named = {heading_key(id_column)} if id_column and not id_column.isdigit() else set()
        table = read_records(source, reading, headings | named)
        self.name, self._file = name or _name_of(source, table), table.name
        self._replies: dict[str, tuple[int, Reply]] = {}  # By id, with the line.

        if is_sample_log(table):
            rows = [
                (line, x, self._reply(line, x, y, True)) for line, x, y in logged_answers(table, filter or "")
            ]
        else:
            table = with_paths(table, [id_column, reading.label_column])
            rows = list(self._rows(table, id_column, reading.label_column))
        sides = [column_among(table, [side]) for side in ("premise", "hypothesis")]
        texts = [map(_letters, table.cells(column)) for column in sides if column is not None]
        self._sentences = (
            dict(zip((x[1] for x in rows), zip(*texts, strict=True), strict=True)) if texts[1:] else {}
        )
        for line, pair_id, reply in rows:
            if pair_id in self._replies:
                first = self._replies[pair_id][0]
                raise InputError(f"{table.name}:{line}: repeats the id {excerpt(pair_id)} of line {first}")
            self._replies[pair_id] = line, reply

    def answer(self, probe: Probe) -> Answers:
        """Matches the answers to a probe's pairs. Each pair must have one, and each answer a pair.

        Args:
            probe: The pairs.

        Returns:
            The answers, in the order of the pairs.
        """
        known = {pair.id for pair in probe.pairs} | probe.cut_ids
        if strangers := [each for each in self._replies if each not in known]:
            hint = "; give the exported file as the probe, or see --id_column" if strangers[1:] else ""
            place = f"{self._file}:{self._replies[strangers[0]][0]}"
            raise InputError(f"{place}: {probe.name} has no pair with the id {excerpt(strangers[0])}{hint}")
        if missing := [pair.id for pair in probe.pairs if pair.id not in self._replies]:
            others = f", nor for {plural(len(missing) - 1, 'other')}" if missing[1:] else ""
            raise InputError(f"{self._file}: has no prediction for the id {excerpt(missing[0])}{others}")
        for pair in probe.pairs:
            sentences = _letters(pair.premise), _letters(pair.hypothesis)
            if self._sentences.get(pair.id, sentences) != sentences:
                place = f"{self._file}:{self._replies[pair.id][0]}"
                raise InputError(f"{place}: id {excerpt(pair.id)} has other sentences than in {probe.name}")
        return outside_answers(self.name, [self._replies[pair.id][1] for pair in probe.pairs])

    def _rows(self, table: Table, id_column: str, label_column: str) -> Iterator[tuple[int, str, Reply]]:
        """Where a row has an answer and probabilities, the answer counts, and the probabilities rank."""
        ids = position(table, id_column) if id_column else column_among(table, ["id"])
        if ids is None and not table.has_header and table.width == 2:
            ids, label_column = 0, label_column or "2"
        if ids is None:
            raise InputError(f"{table.place}: has no column `id`; name the column of ids with --id_column")
        scores = self._columns_of_scores(table)
        others = [n for n in range(table.width) if n != ids and n not in scores.values()]
        answers = position(table, label_column) if label_column else self._column_of_answers(table, others)
        if answers is None and not scores:
            raise InputError(
                f"{table.place}: has no column `prediction`; name the column of answers with --label_column"
            )
        if answers is not None and isinstance(table.cells(answers)[0], Mapping):
            raise InputError(
                f"{table.place}: {excerpt(table.column_name(answers))} holds objects; give the path to the "
                "answer, as in --label_column=response.body.choices.0.message.content"
            )
        texts = [] if answers is None else table.texts(answers, in_every_row=True)
        numbers, prose = {label: table.texts(n) for label, n in scores.items()}, is_prose(texts)
        for row, (line, pair_id) in enumerate(
            zip(table.lines, table.texts(ids, in_every_row=True), strict=True)
        ):
            cells = {label: column[row].removesuffix("%").strip() for label, column in numbers.items()}
            reply = Reply(NO_LABEL)
            if any(cells.values()):
                if faulty := [label for label, cell in cells.items() if not is_number(cell)]:
                    cell = excerpt(cells[faulty[0]])
                    raise InputError(
                        f"{table.name}:{line}: the probability of {faulty[0]}, {cell}, is no number"
                    )
                shares = {x: as_number(cell) for x, cell in cells.items()}
                reply = self._reply(line, pair_id, shares, prose)
            if texts:
                reply = reply._replace(label=self._reply(line, pair_id, texts[row], prose).label)
            yield line, pair_id, reply

    def _reply(self, line: int, pair_id: str, said: Said, is_prose: bool) -> Reply:
        try:
            return self._labels.reply(said, is_prose)
        except InputError as error:
            raise InputError(f"{self._file}:{line}: id {excerpt(pair_id)}: {error}") from None

    def _columns_of_scores(self, table: Table) -> dict[str, int]:
        """Finds the columns of numbers under the names of labels, such as `neutral` or `p_neutral`."""
        found: dict[str, int] = {}
        for column, heading in enumerate(table.headings):
            name = _BESIDE_A_LABEL.sub("", heading.strip().lower())
            if self._labels.label(name) in (None, NO_LABEL) or not re.search(
                r"\d", "".join(table.sample(column))
            ):
                continue
            if found.setdefault(name, column) != column:
                raise _two_columns(table, found[name], column, f"the probability of {name}; drop one")
        return found if len(found) > 1 and ENTAILMENT in map(self._labels.label, found) else {}

    def _column_of_answers(self, table: Table, columns: Sequence[int]) -> int | None:
        """Only a heading such as `prediction` is sure: `answer` may be the gold one."""
        keys = {n: heading_key(table.headings[n]) for n in columns if not _holds_fractions(table.sample(n))}
        sure = [n for n, key in keys.items() if _PREDICTED.search(key)]
        maybe = [n for n, key in keys.items() if _MAYBE_PREDICTED.search(key) and not _GOLD.search(key)]
        candidates = sorted({*sure, *maybe})
        if table.width == 2 and not candidates:
            return next(iter(keys), None)
        if maybe and not sure:
            candidates = [n for n, key in keys.items() if n in maybe or self._holds_answers(table, n, key)]
        if candidates[1:]:
            raise _two_columns(
                table, candidates[0], candidates[1], "the answers; name the model's with --label_column"
            )
        return next(iter(candidates), None)

    def _holds_answers(self, table: Table, column: int, key: str) -> bool:
        texts = () if _GOLD.search(key) else table.sample(column)
        return any(self._labels.label_in_text(x) in THREE_WAY or x.lower() in ("yes", "no") for x in texts)


def _letters(text: object) -> str:
    return heading_key(str(text))


def _holds_fractions(cells: Sequence[str]) -> bool:
    return any(re.fullmatch(r"-?\d*[.,]\d*[1-9]\d*", cell) for cell in cells) and mostly_numbers(cells)


def _two_columns(table: Table, first: int, second: int, what: str) -> InputError:
    names = (excerpt(table.column_name(each)) for each in (first, second))
    return InputError(f"{table.place}: both {' and '.join(names)} could hold {what}")


def _name_of(source: PathLike | Frame, table: Table) -> str:
    """lm-evaluation-harness names the folder of its samples after the model, with `__` for `/`."""
    if isinstance(source, Frame):
        return FRAME_NAME
    path = Path(source).absolute()
    if is_sample_log(table) and path.name.startswith("samples_"):
        return path.parent.name.replace("__", "/")
    return path.stem
