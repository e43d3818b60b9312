"""Files of trees, each on one line or over several: the Stanford Sentiment Treebank's, and Penn's."""

from collections.abc import Iterable, Sequence

from tensornli.data.formats.file_format import FileFormat, FileRows, Row, TextFile, most_lines_match
from tensornli.data.formats.sentences import is_bracketed

_SST_PHRASE = r"\s*\(\s*[\d-]\s+\([^\t]*$"
_SST_WORD = r"\s*\(\d\s[^\t()]+\)\s*$"


def read_sentiment_trees(file: TextFile) -> FileRows:
    """Makes a row of each tree, such as `(3 (2 a) (4 gem))`. Its labels stay in its text for now."""
    return FileRows(file.path, "SST trees", _rows_of_trees(file.lines), labelled_nodes=True)


def read_treebank(file: TextFile) -> FileRows:
    """Makes a row without a label of each tree."""
    return FileRows(file.path, "trees", _rows_of_trees(file.lines))


def _rows_of_trees(lines: Iterable[str]) -> list[Row]:
    """Joins the lines of each tree.

    If the first tree is on one line, only an indented line can continue another. So where a bracket is
    missing, the error names that tree's line, and the trees after it are not swallowed.
    """
    trees: list[tuple[int, list[str]]] = []
    depth = 0
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        may_continue = line[0].isspace() or len(trees) == 1 or (trees and len(trees[0][1]) > 1)
        if depth <= 0 or not may_continue:
            trees.append((number, []))
            depth = 0
        trees[-1][1].append(line.strip())
        depth += line.count("(") - line.count(")")
    return [Row(number, "", (" ".join(parts),)) for number, parts in trees]


def _looks_like_sst(top: Sequence[str]) -> bool:
    return most_lines_match(f"{_SST_PHRASE}|{_SST_WORD}")([row.texts[0] for row in _rows_of_trees(top)])


def _looks_like_treebank(top: Sequence[str]) -> bool:
    """Says whether the file is trees, some over several lines. With one a line, it is a table's column."""
    texts = [row.texts[0] for row in _rows_of_trees(top)]
    return len(texts) < len(top) and all(
        x.startswith("(") and ")\t" not in x and is_bracketed(x) for x in texts
    )


SST = FileFormat(read_sentiment_trees, recognises=_looks_like_sst)
TREEBANK = FileFormat(read_treebank, recognises=_looks_like_treebank)
