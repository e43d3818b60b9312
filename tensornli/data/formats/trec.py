"""TREC's questions: a coarse class, a fine class and a question, as in `NUM:dist How far is it ?`."""

import re
from functools import partial

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile, most_lines_match

_LINE = re.compile(r"(?P<both>(?P<coarse>[A-Za-z]{2,6}):[A-Za-z]+)\s+(?P<question>\S.*)")


def read_questions(file: TextFile, fine: bool = False) -> FileRows:
    """Labels each question with its coarse class, such as `NUM`, or if `fine` with both, as in `NUM:dist`."""
    rows = []
    for number, line in file.numbered_lines():
        if not (parts := _LINE.fullmatch(line)):
            raise InputError(
                f"{file.path}:{number}: expected a TREC line, as in NUM:dist How far...; "
                f"found {excerpt(line)}"
            )
        rows.append(Row(number, parts["both" if fine else "coarse"], (parts["question"],)))
    return FileRows(file.path, "TREC questions", rows)


TREC = FileFormat(
    read_questions,
    recognises=most_lines_match(r"\s*(?i:ABBR|DESC|ENTY|HUM|LOC|NUM):[A-Za-z]+\s"),
    has_latin_1_bytes=True,  # In line 66 of the training file.
)
TREC_FINE = FileFormat(partial(read_questions, fine=True))
