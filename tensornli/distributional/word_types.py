"""Finds the pregroup types of a phrase's words, where `n` is a noun phrase and `s` a sentence.

The types come from a lexicon file (docs/distributional.md has the format), or else from spaCy's parse, or
else from the logic's grammar of English, which needs no download.
"""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from tensornli.distributional import pregroup
from tensornli.distributional.pregroup import LexicalEntry, Reduction, Reductions, Type, parse_type
from tensornli.errors import InputError, excerpt
from tensornli.io.sentences import spacy_model, words_without_punctuation
from tensornli.io.text import PathLike, read_lines
from tensornli.logic.english.morphology import lemmas
from tensornli.logic.english.parsing import parse
from tensornli.logic.english.tagging import Vocabulary, tag
from tensornli.logic.lexicon import no_lexicon

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Token


NOUN = parse_type("n")
SENTENCE = parse_type("s")
MODIFIER = parse_type("n n^l")  # An adjective, or the first noun of a compound.
INTRANSITIVE = parse_type("n^r s")
TRANSITIVE = parse_type("n^r s n^l")
WITHOUT_SUBJECT = parse_type("s n^l")  # The verb of a phrase such as "use knowledge".
BEFORE_VERB = parse_type("n^r s s^l n")  # An adverb between a subject and its verb.

VERBS = (INTRANSITIVE, WITHOUT_SUBJECT, TRANSITIVE)
WITH_ARGUMENTS = (MODIFIER, *VERBS)  # The types whose nouns are collected from a parsed corpus.
ADVERBS = (parse_type("s^r s"), BEFORE_VERB, parse_type("s s^l"), MODIFIER)
PREPOSITIONS = (parse_type("n^r n n^l"), parse_type("s^r s n^l"))  # After a noun, and after a sentence.

_LOGICAL_WORDS = ("no", "not", "never", "neither", "nor", "or", "without", "nobody", "nothing", "none")
_PUNCTUATION = '.,;:!?"“”()'


class TypeLexicon(dict[str, list[LexicalEntry]]):
    """The entries of each word, which is in lower case."""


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
        encoding: The encoding of `types`, if it is not UTF-8.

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
    if not text.isprintable() or text.count(" ") > 2 * pregroup.MOST_WORDS:
        raise InputError(f"{excerpt(text)} is not a phrase of up to {pregroup.MOST_WORDS} printable words")
    if types is not None:
        choices = _look_up(text, types if isinstance(types, TypeLexicon) else read_types(types, encoding))
    elif parser := load_parser():
        choices = [_entries_from_spacy(token) for token in parser(text) if not token.is_punct]
    else:
        choices = entries_from_grammar(text)
    return Reductions(choices, targets)


def reduce_typed(words: Sequence[str], types: Sequence[str]) -> Reduction:
    """Reduces words that have one type each. A word with a relative pronoun's type gets its wiring."""
    wirings = relative_pronoun_wirings()
    typed = zip(words, map(parse_type, types), strict=True)
    choices = [[LexicalEntry(word, type_, wiring=wirings.get(type_, ()))] for word, type_ in typed]
    return Reductions(choices, (SENTENCE, NOUN))[0]


def read_types(path: PathLike, encoding: str | None = None) -> TypeLexicon:
    """Reads a lexicon file, and adds the English function words that it does not name."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"types must be the path of a lexicon file, not a {type(path).__name__}")
    return TypeLexicon(function_words() | _parse_lexicon(read_lines(path, encoding), str(path)))


@cache
def function_words() -> TypeLexicon:
    """Reads the built-in lexicon of English determiners, auxiliaries, relative pronouns and *and*."""
    return _parse_lexicon(read_lines(Path(__file__).with_name("english.types")), "english.types")


def relative_pronoun_wirings() -> dict[Type, tuple[str, ...]]:
    """Returns the wirings of the subject and the object relative pronoun, under their types."""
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


def _parse_line(line: str) -> list[LexicalEntry]:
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
    return [LexicalEntry(word, type_, lemma, tuple(wiring)) for word, _, lemma in forms]


def _look_up(text: str, lexicon: TypeLexicon) -> list[list[LexicalEntry]]:
    """Lists each word's entries. Punctuation is dropped, unless the lexicon has the word with it."""
    words = [word if word.lower() in lexicon else word.strip(_PUNCTUATION) for word in text.split()]
    words = [word for word in words if word]
    if unknown := [excerpt(word) for word in words if word.lower() not in lexicon]:
        raise InputError(f"the lexicon has no type for {', '.join(dict.fromkeys(unknown))}")
    return [_spelt(word, lexicon[word.lower()]) for word in words]


def _spelt(word: str, entries: Iterable[LexicalEntry]) -> list[LexicalEntry]:
    """Copies a lexicon's entries, with the word as the phrase spells it."""
    return [entry._replace(word=word) for entry in entries]


def _refuse_logical_word(word: str, is_negation: bool) -> None:
    if is_negation or word.lower() in _LOGICAL_WORDS:
        reason = "a word space cannot express negation or disjunction"
        raise InputError(f"{excerpt(word)} has no tensor: {reason}")


# For each rule of grammar.lark that begins with a content word: the word's part of speech, and its types.
_FIRST_WORDS: dict[str, tuple[str, tuple[Type, ...]]] = {
    "singular": ("NOUN", (NOUN,)),
    "plural": ("NOUN", (NOUN,)),
    "name": ("", (NOUN,)),
    "compound_noun": ("", (MODIFIER,)),
    "superlative": ("", (MODIFIER,)),
    "quantified": ("", (MODIFIER,)),
    "plain_adjective": ("", (MODIFIER, NOUN)),
    "past_participle": ("VERB", (MODIFIER, NOUN)),
    "present_participle": ("VERB", (MODIFIER,)),
    "intransitive": ("VERB", (INTRANSITIVE,)),
    "transitive_verb": ("VERB", (TRANSITIVE, INTRANSITIVE, WITHOUT_SUBJECT)),
    "copular": ("VERB", (TRANSITIVE,)),
}
_WITHOUT_TYPES = frozenset("BUT COMPARISON DUMMY ONLY PRONOUN PROVISO REFLEXIVE WHOEVER".split())
_ADVICE = "give the words' types with --types=FILE, or install spaCy"


def entries_from_grammar(text: str) -> list[list[LexicalEntry]]:
    """Lists the entries of each word of a sentence, a noun phrase or a verb phrase.

    Examples:
        >>> [each[0].lemma for each in entries_from_grammar("dogs chase cats")]
        ['dog', 'chase', 'cat']
    """
    words = words_without_punctuation(text)
    for word in words:
        _refuse_logical_word(word, is_negation=word.lower() == "n't")
    try:
        tokens = tag(words, Vocabulary(no_lexicon()))
        trees = parse(tokens, start="any_phrase") if tokens else ()
    except InputError as error:
        raise InputError(f"{str(error).partition(': ')[0]}; {_ADVICE}") from None
    found: list[list[LexicalEntry]] = [[] for _ in tokens]
    for phrase in (each for tree in trees for each in tree.phrases() if each.rule in _FIRST_WORDS):
        position, (part_of_speech, types) = phrase.parts[0], _FIRST_WORDS[phrase.rule]
        word = tokens[position].text
        lemma = lemmas(word.lower(), part_of_speech)[0] if part_of_speech else word.lower()
        found[position] += [LexicalEntry(word, type_, lemma) for type_ in types]
    for position, token in enumerate(tokens):
        word = token.text
        if word.lower() in function_words():
            found[position] = _spelt(word, function_words()[word.lower()])
        elif token.usual & _WITHOUT_TYPES:
            raise InputError(f"reading stopped at {excerpt(word)}; {_ADVICE}")
        elif not found[position]:  # A word that begins no rule of its own is a preposition.
            found[position] = [LexicalEntry(word, type_, word.lower()) for type_ in PREPOSITIONS]
    return found


def load_parser() -> Language | None:
    """Loads spaCy's pipeline if it is installed. A missing one that TENSORNLI_SPACY names is an error."""
    try:
        return spacy_model("finding the words' types")
    except InputError:
        if os.environ.get("TENSORNLI_SPACY"):
            raise
        return None


def _entries_from_spacy(token: Token) -> list[LexicalEntry]:
    """Lists the entries that a token's part of speech allows, with the one that the parse suggests first."""
    word = token.text
    _refuse_logical_word(word, is_negation=token.dep_ == "neg")
    if token.lower_ in function_words() and token.pos_ not in ("NOUN", "PROPN", "VERB"):
        return _spelt(word, function_words()[token.lower_])
    if token.dep_ in ("aux", "auxpass") and token.pos_ != "ADP":
        return _spelt(word, function_words()["does"])
    return [LexicalEntry(word, type_, token.lemma_.lower()) for type_ in _types_of_content_word(token)]


def _types_of_content_word(token: Token) -> Sequence[Type]:
    tag, label = token.pos_, token.dep_
    if tag == "ADP":
        return PREPOSITIONS[::-1] if token.head.pos_ in ("VERB", "AUX") else PREPOSITIONS
    if label in ("amod", "compound", "nummod", "nmod", "det"):
        return [MODIFIER, NOUN] if tag in ("NOUN", "PROPN") else [MODIFIER]
    if tag in ("NOUN", "PROPN", "PRON", "NUM"):
        return [NOUN]
    if tag == "ADJ":
        return [MODIFIER, NOUN] if label in ("acomp", "conj") else [MODIFIER]
    if tag in ("VERB", "AUX"):
        if not any(child.dep_ in ("dobj", "obj", "attr", "acomp") for child in token.children):
            return [INTRANSITIVE, TRANSITIVE]
        return [TRANSITIVE, INTRANSITIVE, WITHOUT_SUBJECT] if token.i == 0 else [TRANSITIVE, INTRANSITIVE]
    if tag == "ADV":
        return ADVERBS
    raise InputError(
        f"no type for {excerpt(token.text)}, which spaCy tags {tag}; give a lexicon with --types=FILE"
    )
