"""The types of words: from a file, or from spaCy's parse. docs/distributional.md gives the format."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import Any

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, excerpt
from tensornli.base.files import PathLike, read_lines
from tensornli.data.spacy_model import spacy_model
from tensornli.distributional.grammar.chart import MOST_WORDS, Reductions
from tensornli.distributional.grammar.pregroup import Entry, parse_type


class TypeLexicon(dict[str, list[Entry]]):
    """A lexicon as it was read: each word's entries."""


NOUN, SENTENCE, MODIFIER = map(parse_type, ("n", "s", "n n^l"))
INTRANSITIVE, TRANSITIVE, WITH_OBJECT = map(parse_type, ("n^r s", "n^r s n^l", "s n^l"))
WITHOUT_TYPES = "without --types=FILE, finding the words' types"

_PUNCTUATION = '.,;:!?"“”()'
_LOGICAL = ("no", "not", "never", "neither", "nor", "or", "without", "nobody", "nothing", "none")
BEFORE_VERB = parse_type("n^r s s^l n")
_ADVERB = (parse_type("s^r s"), BEFORE_VERB, parse_type("s s^l"), MODIFIER)
PREPOSITION = tuple(map(parse_type, ("n^r n n^l", "s^r s n^l")))


def read_types(path: PathLike) -> TypeLexicon:
    """A lexicon file's entries, and those of the English function words that it does not name."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"types must be the path of a lexicon file, not a {type(path).__name__}")
    return TypeLexicon(function_words() | _read(read_lines(path), str(path)))


@cache
def function_words() -> TypeLexicon:
    return _read(resources.files(__package__).joinpath("english.types").read_text("utf-8").splitlines(), "")


@explains_wrong_arguments
def reductions(
    text: str, types: TypeLexicon | PathLike | None = None, target: str | None = None
) -> Reductions:
    """Every reduction of a phrase to `target`, by default to `s` or `n`.

    `types` is a lexicon file. Without one, spaCy gives each word's part of speech.
    """
    if not isinstance(text, str):
        raise InputError(f"a phrase is one string, not a {type(text).__name__}")
    targets = [SENTENCE, NOUN] if target is None else [parse_type(target)]
    text = " ".join(unicodedata.normalize("NFC", text).split())
    if not text.isprintable() or text.count(" ") > 2 * MOST_WORDS:
        raise InputError(f"{excerpt(text)} is not a phrase of up to {MOST_WORDS} printable words")
    if types is None:
        tokens = spacy_model(WITHOUT_TYPES)(text)
        return Reductions([_from_parse(token) for token in tokens if not token.is_punct], targets)
    known = types if isinstance(types, TypeLexicon) else read_types(types)
    words = [word if word.lower() in known else word.strip(_PUNCTUATION) for word in text.split()]
    if strange := [excerpt(word) for word in words if word and word.lower() not in known]:
        raise InputError(f"the lexicon has no type for {', '.join(dict.fromkeys(strange))}")
    return Reductions(
        [[x._replace(word=word) for x in known[word.lower()]] for word in words if word], targets
    )


def _read(lines: Iterable[str], name: str) -> TypeLexicon:
    found = TypeLexicon()
    for number, line in enumerate(lines, 1):
        if not (line := unicodedata.normalize("NFC", line.partition("%")[0].strip())) or line[0] == "#":
            continue
        words, _, rest = line.rpartition(":")
        text, wired, letters = rest.partition("=")
        try:
            if not (names := words.lower().replace(",", " ").split()):
                raise InputError(
                    f"expected words, a colon and a type, as in 'cells: n'; found {excerpt(line)}"
                )
            type_, wiring = parse_type(text), tuple("".join(letters.split()))
            if wired and not re.fullmatch(f"[A-Z]{{{len(type_)}}}", "".join(wiring)):
                raise InputError(f"after =, give a capital for each of the {len(type_)} simple types")
        except InputError as error:
            raise InputError(f"{name}:{number}: {error}") from None
        for word, _, lemma in (each.partition("/") for each in names):
            found.setdefault(word, []).append(Entry(word, type_, lemma, wiring))
    if not found:
        raise InputError(f"{name}: gives no types; begin with a line such as 'cells proteins: n'")
    return found


def _from_parse(token: Any) -> list[Entry]:
    """The types that a part of speech allows, with the one that the parse suggests first."""
    word, lemma, tag = token.text, token.lemma_.lower(), token.pos_
    if token.dep_ == "neg" or token.lower_ in _LOGICAL:
        raise InputError(
            f"{excerpt(word)} has no tensor: a word space cannot express negation or disjunction"
        )
    if token.lower_ in function_words() and tag not in ("NOUN", "PROPN", "VERB"):
        return [each._replace(word=word) for each in function_words()[token.lower_]]
    if tag == "ADP":
        order = PREPOSITION[::-1] if token.head.pos_ in ("VERB", "AUX") else PREPOSITION
        return [Entry(word, each, lemma) for each in order]
    if token.dep_ in ("aux", "auxpass"):
        return [each._replace(word=word) for each in function_words()["does"]]
    if token.dep_ in ("amod", "compound", "nummod", "nmod", "det"):
        types = [MODIFIER] + [NOUN] * (tag in ("NOUN", "PROPN"))
    elif tag in ("NOUN", "PROPN", "PRON", "NUM"):
        types = [NOUN]
    elif tag == "ADJ":
        types = [MODIFIER] + [NOUN] * (token.dep_ in ("acomp", "conj"))
    elif tag in ("VERB", "AUX"):
        has_object = any(child.dep_ in ("dobj", "obj", "attr", "acomp") for child in token.children)
        types = [TRANSITIVE, INTRANSITIVE] if has_object else [INTRANSITIVE, TRANSITIVE]
        types += [WITH_OBJECT] * (has_object and token.i == 0)
    elif tag == "ADV":
        types = list(_ADVERB)
    else:
        raise InputError(
            f"no type for {excerpt(word)}, which spaCy tags {tag}; give a lexicon with --types=FILE"
        )
    return [Entry(word, each, lemma) for each in types]
