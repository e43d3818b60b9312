"""The Stanford Sentiment Treebank: one tree a line, with a label at every node, as in `(3 (2 a) (4 gem))`."""

from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile, most_lines_match

_PHRASE = r"\s*\(\s*[\d-]\s+\([^\t]*$"
_SINGLE_WORD = r"\s*\(\d\s[^\t()]+\)\s*$"


def read_sentiment_trees(file: TextFile) -> FileRows:
    """Makes a row of each line. Its labels stay in its text until the tree is parsed."""
    rows = [Row(number, "", (line,)) for number, line in file.numbered_lines()]
    return FileRows(file.path, "SST trees", rows, labelled_nodes=True)


SST = FileFormat(read_sentiment_trees, recognises=most_lines_match(f"{_PHRASE}|{_SINGLE_WORD}"))
