"""The lexicon that a data set was generated from. A run keeps it, for its probes and for typed sentences."""

from functools import lru_cache
from pathlib import Path

from tensornli.data.examples import Dataset
from tensornli.data.formats.rules import RULES
from tensornli.logic.lexicon import THAT, Lexicon, own_lexicon, read_lexicon
from tensornli.logic.relations import RELATIONS

LEXICON_FILE = "task.lexicon"  # `generate` writes it beside the pairs.


def lexicon_of(data: Dataset) -> Lexicon | None:
    """Finds a data set's own lexicon, or else the one beside its file, if that has all the data's words."""
    if data.lexicon or not data.files:
        return stored_lexicon(data.lexicon)
    path = Path(data.files[0]).with_name(LEXICON_FILE)
    if not path.is_file():
        return None
    lexicon = read_lexicon(path)
    if data.labels == RELATIONS:
        fits = {*lexicon.words, THAT}.issuperset(data.words)
    elif RULES[data.reading_rules].guesses:
        fits = not lexicon.categories.keys().isdisjoint(data.words)
    else:
        fits = not any(_lacks(lexicon, word) for word in data.words)
    return stored_lexicon(lexicon.lines) if fits else None


def _lacks(lexicon: Lexicon, word: str) -> bool:
    """English inflects a lexicon's words, and adds names and function words."""
    from tensornli.logic.english.morphology import lemmas
    from tensornli.logic.english.tagging import is_function_word  # Slow to load.
    from tensornli.logic.english.vocabulary import lemmas_of

    if word[0].isupper() or word in lexicon.words or is_function_word(word):
        return False
    plain = word.removeprefix("non-")
    forms = {plain, *lemmas(plain, "NOUN"), *lemmas(plain, "VERB")}
    return not any(forms.intersection(lemma.split()) for lemma in lemmas_of(lexicon))


@lru_cache(maxsize=8)
def stored_lexicon(lines: tuple[str, ...]) -> Lexicon | None:
    """Makes a lexicon of its lines, if there are any. Equal lines give one object, with one cache."""
    return own_lexicon(lines, "the data's own lexicon") if lines else None
