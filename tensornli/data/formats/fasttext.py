"""fastText's training files: a label and then a sentence, as in `__label__pos a fine film`."""

import re

from tensornli.base.errors import InputError, excerpt
from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile, most_lines_match

# The scripts that make fastText's own data sets put a comma after the label.
_LINE = re.compile(r"__label__(?P<label>\S+)\s+(,\s+)?(?P<sentence>\S.*)")


def read_labelled_lines(file: TextFile) -> FileRows:
    """Makes a row of each line, which must have exactly one label."""
    rows = []
    for number, line in file.numbered_lines():
        parts = _LINE.fullmatch(line)
        if not parts or "__label__" in parts["sentence"]:
            raise InputError(
                f"{file.path}:{number}: expected one __label__ and then a sentence; found {excerpt(line)}"
            )
        rows.append(Row(number, parts["label"], (parts["sentence"],)))
    return FileRows(file.path, "fastText lines", rows)


# With a tab after the label, a file is a table.
FASTTEXT = FileFormat(read_labelled_lines, recognises=most_lines_match(r"\s*__label__[^\s,;|]+ "))
