"""Files with one text a line and no column of labels. Any file could be one, so neither is detected."""

import re
from pathlib import Path

from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile

_SUFFIXES = re.compile(r"(\.txt)?(\.gz|\.bz2|\.xz|\.zst)?$")


def read_sentences(file: TextFile) -> FileRows:
    """Makes a row without a label of each line."""
    return FileRows(file.path, "text", [Row(number, "", (line,)) for number, line in file.numbered_lines()])


def read_documents(file: TextFile) -> FileRows:
    """Makes a row of each line, labelled with the file's name: `news` for `news.txt.gz`."""
    label = _SUFFIXES.sub("", Path(file.path).name)
    rows = [Row(number, label, (line,)) for number, line in file.numbered_lines()]
    return FileRows(file.path, "documents, labelled by file", rows, plain_text=True)


TEXT = FileFormat(read_sentences)
DOCUMENTS = FileFormat(read_documents)
