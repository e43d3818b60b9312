"""The lexicon: words, their categories and relations, and the determiners. The logic takes it as given."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from importlib import resources
from pathlib import Path
from typing import Any

from tensornli.errors import InputError, excerpt
from tensornli.io.text import PathLike, read_lines
from tensornli.logic.formulas import Determiner, comparison
from tensornli.logic.relations import EXCLUDES
from tensornli.trees.examples import RELATIONS, Dataset

NOUN, ADJECTIVE, VERB, TRANSITIVE, SENTENCE = "noun", "adjective", "verb", "transitive verb", "sentence"
SETS = frozenset({NOUN, ADJECTIVE, VERB})  # These can be related to each other.
RESERVED = ("not", "and", "or", "lt")
THAT = "that"  # It opens a relative clause, unless the lexicon gives it another meaning.

_Literal = tuple[str, bool]  # A word with `True`, or with `False` for its complement.

HEADINGS = {
    NOUN: "nouns",
    ADJECTIVE: "adjectives",
    VERB: "verbs",
    TRANSITIVE: "transitive",
    SENTENCE: "propositions",
}
_CATEGORIES = {heading.removesuffix("s"): category for category, heading in HEADINGS.items()}
_DEFINITION = re.compile(r"(all but )?(at least|more than|at most|less than|fewer than|exactly) (\S+)")
_NAMED_DETERMINERS = {
    "all": "all but at most 0",
    "some": "at least 1",
    "no": "at most 0",
    "most": "more than 1/2",
}
_BUILT_IN = "the built-in lexicon"
LEXICON_FILE = "task.lexicon"  # `generate` writes it beside the pairs.


class Lexicon:
    """The words that sentences may use, the relations among them, and the determiners.

    Args:
        lines: Declarations, in the format that docs/logic.md gives. `read_lexicon` takes them from a file.
        name: What messages and results call this lexicon.

    Attributes:
        lines: The declarations.
        categories: The category of each noun, adjective, verb and proposition.
        determiners: The meaning of each determiner, and whether it is negated.

    Examples:
        >>> lexicon = Lexicon(["nouns: pugs dogs cats", "pugs < dogs", "dogs | cats"])
        >>> lexicon.implies(("pugs", True), ("cats", False))
        True
    """

    def __init__(self, lines: Iterable[str], name: str = "lexicon") -> None:
        self.name, self.lines = name, tuple(lines)
        self.categories: dict[str, str] = {}
        self.determiners: dict[str, tuple[Determiner, bool]] = {}
        self._implied: dict[_Literal, set[_Literal]] = {}  # Kept transitively closed.
        for number, line in enumerate(self.lines, 1):
            try:
                without_comment = line.partition("%")[0]
                self._read_line(" ".join(without_comment.split()))
            except InputError as error:
                raise InputError(f"{name}:{number}: {error}") from None
        if not self.categories:
            raise InputError(f"{name}: declares no words; begin with a line such as 'nouns: dogs cats'")

    def __reduce__(self) -> tuple[Callable[..., Lexicon], tuple[object, ...]]:
        """Another process gets one object for equal lexicons, since caches know them by identity."""
        if self is task_lexicon() or self is no_lexicon():
            return task_lexicon if self.lines else no_lexicon, ()
        return _restored, self.content

    @property
    def words(self) -> tuple[str, ...]:
        """Every word that a sentence may use."""
        return (*self.categories, *self.determiners, *RESERVED)

    @property
    def content(self) -> tuple[object, ...]:
        """Its name and what it declares. Lexicons with equal content give equal answers."""
        return self.name, self.lines, tuple(self.determiners.items())

    @property
    def is_built_in(self) -> bool:
        """Whether it is that of the built-in tasks, with or without further declarations."""
        return self.name == _BUILT_IN

    def implies(self, first: _Literal, second: _Literal) -> bool:
        """Whether the stated relations make `second` hold of whatever `first` holds of.

        Each is a word with `True`, or with `False` for its complement. An unknown word implies only itself.
        """
        return second in self._implied.get(first, (first,))

    def related_to(self, word: str) -> set[tuple[str, bool, bool]]:
        """Lists `(other, x, y)` for each other word that has the value y wherever this one has x."""
        implied = ((x, each) for x in (True, False) for each in self._implied.get((word, x), ()))
        return {(other, x, y) for x, (other, y) in implied if other != word}

    def extended(self, lines: Iterable[str]) -> Lexicon:
        """Returns a copy with further declarations, which have no comments."""
        larger = object.__new__(Lexicon)
        larger.name, larger.lines = self.name, self.lines
        larger.categories, larger.determiners = dict(self.categories), dict(self.determiners)
        larger._implied = {literal: set(implied) for literal, implied in self._implied.items()}
        for line in lines:
            larger._read_line(line)
            larger.lines += (line,)
        return larger

    def _read_line(self, line: str) -> None:
        if not line:
            return
        heading, colon, rest = line.partition(":")
        words = heading.split()
        singular_heading = re.sub(r"s$| verbs?$", "", heading.strip().lower())
        if colon and len(words) == 2 and words[0].lower() == "determiner":
            self._check_new(words[1])
            self.determiners[words[1]] = self._read_determiner(rest.strip())
        elif colon and singular_heading in _CATEGORIES:
            for word in rest.replace(",", " ").split():
                self._check_new(word)
                self.categories[word] = _CATEGORIES[singular_heading]
                self._implied |= {(word, value): {(word, value)} for value in (True, False)}
        elif not colon and len(words) == 3 and words[1] in RELATIONS:
            self._relate(*words)
        else:
            raise InputError(
                f"cannot read {excerpt(line)}; expected 'nouns: ...', 'verbs: ...', 'transitive: ...', "
                "'adjectives: ...', 'propositions: ...', 'determiner WORD: ...' "
                "or a relation such as 'dogs < animals'"
            )

    def _check_new(self, word: str) -> None:
        if word in RESERVED or re.search(r"[():;]", word):
            raise InputError(f"{word!r} cannot be a word of a lexicon")
        if word in self.categories or word in self.determiners:
            raise InputError(f"{word!r} is declared twice")

    def _read_determiner(self, definition: str) -> tuple[Determiner, bool]:
        negated = definition.lower().startswith("not ")
        if negated:
            definition = definition[len("not ") :]
        if definition in self.determiners:
            determiner, already_negated = self.determiners[definition]
            return determiner, already_negated != negated
        match = _DEFINITION.fullmatch(_NAMED_DETERMINERS.get(definition.lower(), definition.lower()))
        if not match:
            raise InputError(
                f"cannot read the determiner {excerpt(definition)}; write all, some, no, most, or "
                "'at least', 'more than', 'at most', 'less than' or 'exactly' with a number or a fraction"
            )
        return comparison(match[2], match[3], exceptions=bool(match[1])), negated

    def _relate(self, first: str, relation: str, second: str) -> None:
        for word in (first, second):
            if word not in self.categories:
                raise InputError(
                    f"{word!r} must be declared, as a noun, verb or proposition, before it is related"
                )
        kinds = {self.categories[first], self.categories[second]}
        if len(kinds) > 1 and not kinds <= SETS:
            raise InputError(f"cannot relate a {self.categories[first]} to a {self.categories[second]}")
        for x, y in EXCLUDES[relation]:
            self._add_implication((first, x), (second, not y))
            self._add_implication((second, y), (first, not x))
        for (word, value), implied in self._implied.items():
            if (word, not value) in implied:
                extent = "nothing" if value else "everything"
                raise InputError(f"with '{first} {relation} {second}', {word!r} would hold of {extent}")

    def _add_implication(self, cause: _Literal, effect: _Literal) -> None:
        consequences = self._implied[effect].copy()
        for implied in self._implied.values():
            if cause in implied:
                implied |= consequences


@lru_cache(maxsize=64)
def _restored(name: str, lines: tuple[str, ...], determiners: tuple[tuple[str, Any], ...]) -> Lexicon:
    lexicon = Lexicon(lines, name)
    lexicon.determiners = dict(determiners)
    return lexicon


def read_lexicon(path: PathLike, encoding: str | None = None) -> Lexicon:
    """Reads a lexicon file, in the format that docs/logic.md gives.

    Args:
        encoding: That of the file, if it has no byte-order mark and is not UTF-8.

    Returns:
        Its lexicon, which also has the quantifier task's ten determiners, unless it takes their names.

    Examples:
        >>> import pathlib, tempfile
        >>> from tensornli import Oracle
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "dogs.lexicon")
        ...     _ = path.write_text("nouns: pugs dogs\\nverbs: bark\\npugs < dogs")
        ...     lexicon = read_lexicon(path)
        >>> Oracle(lexicon).relation("all dogs bark", "most pugs bark")
        '<'
    """
    return own_lexicon(read_lines(path, encoding), str(path))


def own_lexicon(lines: Iterable[str], name: str) -> Lexicon:
    """Makes the lexicon that `read_lexicon` makes of a file with these lines."""
    lexicon = Lexicon(lines, name)
    for word, meaning in task_lexicon().determiners.items():
        if word not in lexicon.categories:
            lexicon.determiners.setdefault(word, meaning)
    return lexicon


@cache
def task_lexicon() -> Lexicon:
    """Loads the words of the built-in tasks."""
    text = resources.files(__package__).joinpath("tasks.lexicon").read_text("utf-8")
    return Lexicon(text.splitlines(), _BUILT_IN)


@cache
def no_lexicon() -> Lexicon:
    """The lexicon of English where the user has given none. It has no word, and so no relation."""
    empty = Lexicon(["nouns: none"], "no lexicon")  # The constructor refuses one without words.
    empty.lines, empty.categories, empty._implied = (), {}, {}
    return empty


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
    else:
        fits = not any(_lacks(lexicon, word) for word in data.words)
    return stored_lexicon(lexicon.lines) if fits else None


def _lacks(lexicon: Lexicon, word: str) -> bool:
    """Whether an English word is no name, no function word, and no form of a word of the lexicon."""
    from tensornli.logic.english.morphology import lemmas, lemmas_of
    from tensornli.logic.english.tagging import is_function_word

    if word[0].isupper() or word in lexicon.words or is_function_word(word):
        return False
    plain = word.removeprefix("non-")
    forms = {plain, *lemmas(plain, "NOUN"), *lemmas(plain, "VERB")}
    return not any(forms.intersection(lemma.split()) for lemma in lemmas_of(lexicon))


@lru_cache(maxsize=8)
def stored_lexicon(lines: tuple[str, ...]) -> Lexicon | None:
    """Makes a lexicon of its lines, if there are any. Equal lines give one object, with one cache."""
    return own_lexicon(lines, "the data's own lexicon") if lines else None
