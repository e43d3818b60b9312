"""Reads lexicons of pregroup types. docs/distributional.md gives the format."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib import resources

from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike, as_utf_8_if_valid, read_lines
from tensornli.distributional.grammar.pregroup import Entry, Type, parse_type

_LOGICAL_WORDS = ("no", "not", "never", "neither", "nor", "or", "without", "nobody", "nothing", "none")


class TypeLexicon(dict[str, list[Entry]]):
    """The entries of each word, which is in lower case."""


def read_types(path: PathLike, encoding: str | None = None) -> TypeLexicon:
    """Reads a lexicon file, and adds the English function words that it does not name.

    Args:
        path: The file.
        encoding: Its encoding, if it is not valid UTF-8.
    """
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"types must be the path of a lexicon file, not a {type(path).__name__}")
    lines = as_utf_8_if_valid(lambda tried: read_lines(path, tried), path, encoding)
    return TypeLexicon(function_words() | _parse_lexicon(lines, str(path)))


@cache
def function_words() -> TypeLexicon:
    """Reads the built-in lexicon of English determiners, auxiliaries, relative pronouns and *and*."""
    text = resources.files(__package__).joinpath("english.types").read_text("utf-8")
    return _parse_lexicon(text.splitlines(), "english.types")


def refuse_logical_word(word: str, is_negation: bool) -> None:
    """Raises if a word is one of negation or disjunction, whose meaning no corpus gives."""
    if is_negation or word.lower() in _LOGICAL_WORDS:
        raise InputError(
            f"{excerpt(word)} has no tensor: a word space cannot express negation or disjunction"
        )


def relative_pronoun_wirings() -> dict[Type, tuple[str, ...]]:
    """Gives the wiring of the subject and the object relative pronoun, under their types."""
    return {entry.type: entry.wiring for entry in function_words()["which"]}


def _parse_lexicon(lines: Iterable[str], name: str) -> TypeLexicon:
    lexicon = TypeLexicon()
    for number, line in enumerate(lines, 1):
        content = unicodedata.normalize("NFC", line.partition("%")[0].strip())
        if not content or content.startswith("#"):
            continue
        try:
            entries = _parse_line(content)
        except InputError as error:
            raise InputError(f"{name}:{number}: {error}") from None
        for entry in entries:
            lexicon.setdefault(entry.word, []).append(entry)
    if not lexicon:
        raise InputError(f"{name}: gives no types; begin with a line such as 'cells proteins: n'")
    return lexicon


def _parse_line(line: str) -> list[Entry]:
    """Reads `WORD[/LEMMA]...: TYPE [= WIRING]`."""
    before, _, after = line.rpartition(":")
    names = before.lower().replace(",", " ").split()
    if not names:
        raise InputError(f"expected words, a colon and a type, as in 'cells: n'; found {excerpt(line)}")
    type_text, equals_sign, wiring_text = after.partition("=")
    type_, wiring = parse_type(type_text), "".join(wiring_text.split())
    if equals_sign and not (len(wiring) == len(type_) and re.fullmatch("[A-Z]+", wiring)):
        raise InputError(f"after =, give a capital for each of the {len(type_)} simple types")
    forms = (name.partition("/") for name in names)
    return [Entry(word, type_, lemma, tuple(wiring)) for word, _, lemma in forms]
