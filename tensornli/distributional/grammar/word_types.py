"""Finds the types of a phrase's words, from a lexicon, spaCy or our own grammar, and their reductions."""

from __future__ import annotations

import unicodedata

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike
from tensornli.distributional.grammar.chart import MOST_WORDS, Reductions
from tensornli.distributional.grammar.english_types import entries_from_grammar
from tensornli.distributional.grammar.pregroup import Entry, parse_type
from tensornli.distributional.grammar.spacy_types import entries_of_token, load_parser
from tensornli.distributional.grammar.type_lexicon import TypeLexicon, read_types
from tensornli.distributional.grammar.word_classes import NOUN, SENTENCE

_PUNCTUATION = '.,;:!?"“”()'


@explains_wrong_arguments
def reductions(
    text: str,
    types: TypeLexicon | PathLike | None = None,
    target: str | None = None,
    *,
    encoding: str | None = None,
) -> Reductions:
    r"""Finds every way in which the pregroup types of a phrase's words cancel.

    Args:
        text: The phrase.
        types: A lexicon file, with lines such as `express: n^r s n^l`. English function words are
            built in. Without a lexicon, the types come from spaCy's parts of speech or, if spaCy's
            model is not installed, from the logic's grammar of English.
        target: The type that must be left. By default, either `s` or `n`.
        encoding: The encoding of `types`, if it is not valid UTF-8.

    Returns:
        The reductions, to index or to iterate over. `.count` is their number, and `.require()` raises
            an `InputError` with the best partial diagram if there are none.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     types = pathlib.Path(folder, "words.types")
        ...     _ = types.write_text("cells proteins: n\nexpress: n^r s n^l\n")
        ...     found = reductions("cells express proteins", types)
        >>> found.count
        1
        >>> print(found[0])
        cells   express     proteins
        n       n^r s n^l   n
        ╰───────╯   │ ╰─────╯
                    │
    """
    if not isinstance(text, str):
        raise InputError(f"a phrase is one string, not a {type(text).__name__}")
    targets = [SENTENCE, NOUN] if target is None else [parse_type(target)]
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if not text.isprintable() or text.count(" ") > 2 * MOST_WORDS:
        raise InputError(f"{excerpt(text)} is not a phrase of up to {MOST_WORDS} printable words")
    if types is not None:
        choices = _look_up(text, types if isinstance(types, TypeLexicon) else read_types(types, encoding))
    elif parser := load_parser():
        choices = [entries_of_token(token) for token in parser(text) if not token.is_punct]
    else:
        choices = entries_from_grammar(text)
    return Reductions(choices, targets)


def _look_up(text: str, lexicon: TypeLexicon) -> list[list[Entry]]:
    """Lists each word's entries. Punctuation is dropped, unless the lexicon has the word with it."""
    words = [word if word.lower() in lexicon else word.strip(_PUNCTUATION) for word in text.split()]
    words = [word for word in words if word]
    if unknown := [excerpt(word) for word in words if word.lower() not in lexicon]:
        raise InputError(f"the lexicon has no type for {', '.join(dict.fromkeys(unknown))}")
    return [[entry._replace(word=word) for entry in lexicon[word.lower()]] for word in words]
