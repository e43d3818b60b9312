"""The lexicon that a data set was generated from. A run keeps it, for its probes and for typed sentences."""

from functools import lru_cache
from pathlib import Path

from tensornli.data.examples import Dataset
from tensornli.logic.lexicon import THAT, Lexicon, own_lexicon, read_lexicon
from tensornli.logic.relations import RELATIONS

LEXICON_FILE = "task.lexicon"  # `generate` writes it beside the pairs.


def lexicon_of(data: Dataset) -> Lexicon | None:
    """Finds a data set's own lexicon, or else the one beside its file, if the data uses its words."""
    if data.lexicon or not data.files:
        return stored_lexicon(data.lexicon)
    path = Path(data.files[0]).with_name(LEXICON_FILE)
    if not path.is_file():
        return None
    lexicon = read_lexicon(path)
    if data.labels == RELATIONS:
        fits = {*lexicon.words, THAT}.issuperset(data.words)
    else:  # English inflects them, and adds others.
        fits = not lexicon.categories.keys().isdisjoint(data.words)
    return stored_lexicon(lexicon.lines) if fits else None


@lru_cache(maxsize=8)
def stored_lexicon(lines: tuple[str, ...]) -> Lexicon | None:
    """Makes a lexicon of its lines, if there are any. Equal lines give one object, with one cache."""
    return own_lexicon(lines, "the data's own lexicon") if lines else None
