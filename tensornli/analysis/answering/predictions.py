"""The answers in a file."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tensornli.analysis.answering.answers import Answers, LabelReader, Reply, outside_answers
from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike
from tensornli.base.wording import plural
from tensornli.data.formats.options import Reading
from tensornli.data.tables.columns import find_columns
from tensornli.data.tables.frames import FRAME_NAME, Frame
from tensornli.data.tables.records import column_among, read_records
from tensornli.data.tables.table import Table
from tensornli.tasks.english.harness import is_sample_log, logged_answers
from tensornli.tasks.english.probe import EnglishProbe

_HEADINGS = ("prediction", "predictions", "predicted", "predictedlabel", "pred", "answer")


class Predictions:
    """A model's answers to an exported probe, which `probe` and `compare` take in place of the model.

    Args:
        source: A table or a data frame with the columns `id` and `prediction`, in any order of rows; or
            the samples that lm-evaluation-harness logged.
        name: What results call the model. By default, the file's name.
        **options: How to read the file, as for `read_pairs`: `label_names`, `label_column`, `encoding` and
            `delimiter`.
    """

    def __init__(self, source: PathLike | Frame, name: str | None = None, **options: Any) -> None:
        reading = Reading.of(**options)
        self._labels = LabelReader(reading.label_names)
        table = read_records(source, reading, {"id", *_HEADINGS})
        self.name = name or _name_of(source, table)
        self._file = table.name
        self._replies: dict[str, tuple[int, Reply]] = {}  # By id, with the line.

        is_log = is_sample_log(table)
        said = logged_answers(table) if is_log else _column_of_answers(table, reading)
        for line, (pair_id, each) in zip(table.lines, said, strict=True):
            if pair_id in self._replies:
                first_line = self._replies[pair_id][0]
                raise InputError(
                    f"{table.name}:{line}: repeats the id {excerpt(pair_id)} of line {first_line}"
                )
            try:
                self._replies[pair_id] = line, self._labels.reply(each, is_free_text=is_log)
            except InputError as error:
                raise InputError(f"{table.name}:{line}: id {excerpt(pair_id)}: {error}") from None

    def answer(self, probe: EnglishProbe) -> Answers:
        """Matches the answers to a probe's pairs. Each pair must have one, and each answer a pair.

        Args:
            probe: The pairs.

        Returns:
            The answers, in the order of the pairs.
        """
        known = {pair.id for pair in probe.pairs} | probe.cut_ids
        if strangers := [each for each in self._replies if each not in known]:
            hint = "; give the exported file as the probe" if len(strangers) > 1 else ""
            place = f"{self._file}:{self._replies[strangers[0]][0]}"
            raise InputError(f"{place}: {probe.name} has no pair with the id {excerpt(strangers[0])}{hint}")
        if missing := [pair.id for pair in probe.pairs if pair.id not in self._replies]:
            others = f", nor for {plural(len(missing) - 1, 'other')}" if missing[1:] else ""
            raise InputError(f"{self._file}: has no prediction for the id {excerpt(missing[0])}{others}")
        return outside_answers(self.name, [self._replies[pair.id][1] for pair in probe.pairs])


def _column_of_answers(table: Table, reading: Reading) -> Iterable[tuple[str, str]]:
    if not table.has_header and table.width == 2:
        return zip(table.texts(0), table.texts(1), strict=True)
    # Beside any third column, `label` may be the right answer and not the model's.
    answers = find_columns(table, reading, _HEADINGS if table.width > 2 else (*_HEADINGS, "label"), ()).label
    ids = column_among(table, ["id"])
    if ids is None or answers is None:
        lacking = "`id`" if ids is None else "`prediction`; name the column of answers with --label_column"
        raise InputError(f"{table.place}: has no column {lacking}")
    return zip(table.texts(ids, in_every_row=True), table.texts(answers, in_every_row=True), strict=True)


def _name_of(source: PathLike | Frame, table: Table) -> str:
    """lm-evaluation-harness names the folder of its samples after the model, with `__` for `/`."""
    if isinstance(source, Frame):
        return FRAME_NAME
    path = Path(source).absolute()
    if is_sample_log(table) and path.name.startswith("samples_"):
        return path.parent.name.replace("__", "/")
    return path.stem
