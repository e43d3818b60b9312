"""The answers of a Python function."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tensornli.analysis.answering.answers import Answers, Model, outside_answers
from tensornli.analysis.answering.labels import LabelReader, Said, is_prose
from tensornli.base.errors import DataWarning, InputError
from tensornli.data.inference_labels import THREE_WAY
from tensornli.data.tables.frames import PandasFrame
from tensornli.tasks.probes import Probe

AnswerFunction = Callable[[list[str], list[str]], Iterable[Any]]


class FunctionModel(Model):
    """A function from the premises and the hypotheses to a label, or probabilities, for each pair."""

    def __init__(self, function: AnswerFunction, label_names: str = "") -> None:
        self.function, self.label_names = function, label_names
        self.name = getattr(function, "__name__", type(function).__name__)

    def answer(self, probe: Probe) -> Answers:
        """Calls the function once, with all the pairs."""
        reader, pairs = LabelReader(self.label_names), probe.pairs
        given: Any = self.function([pair.premise for pair in pairs], [pair.hypothesis for pair in pairs])
        if isinstance(given, PandasFrame):
            given = given.to_dict("records")  # type: ignore[attr-defined]
        if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
            raise InputError(
                f"{self.name} must give a list with an answer for each pair, not {type(given).__name__}"
            )
        said = [each.tolist() if hasattr(each, "tolist") else each for each in given]
        if len(said) != len(pairs):
            raise InputError(f"{self.name} gave {len(said):,} answers for {len(pairs):,} pairs")
        replies, prose = [], is_prose(said)
        for pair, each in zip(pairs, said, strict=True):
            try:
                replies.append(reader.reply(_as_said(each, reader), prose))
            except (TypeError, ValueError) as error:  # An `InputError` is one too.
                raise InputError(
                    f"{self.name}, on {pair.premise!r} and {pair.hypothesis!r}: {error}"
                ) from None
        if not reader.names and _is_row_of_numbers(said[0]):
            message = (
                f"{self.name}: took its columns for {', '.join(THREE_WAY)}; label_names= gives their order"
            )
            warnings.warn(message, DataWarning, stacklevel=5)
        return outside_answers(self.name, replies)


def _as_said(said: Any, reader: LabelReader) -> Said:
    """Takes a label, a row of probabilities, a dict of them, or what a transformers pipeline gives."""
    if isinstance(said, Mapping) and {"labels", "scores"} <= said.keys():
        said = dict(zip(said["labels"], said["scores"], strict=True))
    if isinstance(said, Mapping):
        return str(said["label"]) if "label" in said else {str(x): float(y) for x, y in said.items()}
    if _is_row_of_numbers(said):
        names = reader.names or THREE_WAY
        if len(said) != len(names):
            raise InputError(
                f"{len(said)} numbers are not one for each of {', '.join(names)}; see label_names="
            )
        return {str(n) if reader.names else names[n]: float(score) for n, score in enumerate(said)}
    if isinstance(said, list | tuple) and len(said) == 1:
        return _as_said(said[0], reader)
    if isinstance(said, list | tuple):
        return {str(each.get("label")): float(each.get("score")) for each in said}
    return "" if said is None else str(said)


def _is_row_of_numbers(said: object) -> bool:
    return isinstance(said, list | tuple) and not any(isinstance(each, Mapping) for each in said)
