"""The nouns that adjectives and verbs take in a parsed corpus, and the observed vectors of those phrases.

A phrase's observed vector is the one that it would have if the corpus wrote it as one word.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float
from scipy import linalg
from scipy.sparse import csr_array

from tensornli.distributional.corpus import Corpus, ParsedSentence, holds_conllu, read_corpus
from tensornli.distributional.counting import cooccurrences, weigh
from tensornli.distributional.methods import Usage
from tensornli.distributional.pregroup import LexicalEntry, Type
from tensornli.distributional.space import Space, unit
from tensornli.distributional.word_types import INTRANSITIVE, MODIFIER, TRANSITIVE, WITHOUT_SUBJECT
from tensornli.errors import InputError
from tensornli.io.text import PathLike, as_paths

Nouns = tuple[str, ...]  # One noun, or a subject and an object.

_WINDOW = 5  # A phrase's contexts reach this far from each of its words.
_MOST_ARGUMENTS = 1024  # Only this many of a word's distinct arguments are used, commonest first.

# The settings of `ObservedPhrases`.
_CONTEXTS = 2000
_WORDS_TO_FIT = 10_000
_SMOOTHING = 0.75
_RIDGE = 3.0

_NOUN_TAGS = ("NOUN", "PROPN")
_RELATIVE_PRONOUNS = ("which", "who", "whom", "that")
_ROLE_OF_LABEL = {
    "nsubj": "subject",
    "obl:agent": "subject",
    "obj": "object",
    "dobj": "object",
    "nsubjpass": "object",
    "nsubj:pass": "object",
}
# A verb with one of these dependents is passive. spaCy's labels come first, then UD's.
_PASSIVE_LABELS = ("nsubjpass", "auxpass", "agent", "nsubj:pass", "aux:pass", "obl:agent")


class Arguments:
    """Reads files of CoNLL-U, and records every phrase that one of the lemmas `words` forms with nouns."""

    def __init__(
        self, parsed: PathLike | Iterable[PathLike], words: Collection[str], encoding: str | None = None
    ) -> None:
        paths = as_paths(parsed)
        for path in paths:
            if not holds_conllu(path, encoding):
                raise InputError(f"{path}: is not CoNLL-U; `tensornli parse` makes that from text")
        self.words = frozenset(word.lower() for word in words)
        # How often each word, under each type, took each noun; and the words near each such phrase.
        self.counts: dict[tuple[str, Type], Counter[Nouns]] = defaultdict(Counter)
        self.contexts: dict[tuple[str, Type, Nouns], list[str]] = defaultdict(list)
        self.corpus = read_corpus(paths, encoding, self._record)

    def _record(self, sentence: ParsedSentence) -> None:
        lemmas = sentence.lemmas
        if self.words.isdisjoint(lemmas):
            return
        for position, type_, noun_positions in find_phrases(sentence):
            word = lemmas[position]
            if word not in self.words:
                continue
            nouns = tuple(sys.intern(lemmas[n]) for n in noun_positions)
            self.counts[word, type_][nouns] += 1
            inside = {position, *noun_positions}
            near = {n for at in inside for n in range(at - _WINDOW, at + _WINDOW + 1)} - inside
            self.contexts[word, type_, nouns] += [lemmas[n] for n in near if 0 <= n < len(lemmas)]


def find_phrases(sentence: ParsedSentence) -> Iterator[tuple[int, Type, tuple[int, ...]]]:
    """Yields the position of each modifier or verb, a type that it has there, and its nouns' positions.

    A passive counts as its active, and a relative pronoun as its noun.
    """
    lemmas, tags, heads, labels, _ = sentence
    roles_of_verb: dict[int, dict[str, int]] = defaultdict(dict)
    surface_subjects: dict[int, int] = {}
    for position, (head, label) in enumerate(zip(heads, labels, strict=True)):
        if head < 0:
            continue
        if label in ("amod", "compound") and tags[head] in _NOUN_TAGS:
            yield position, MODIFIER, (head,)
        elif label == "pobj" and labels[head] == "agent" and heads[head] >= 0:  # spaCy's "by the cell".
            roles_of_verb[heads[head]]["subject"] = position
        elif label in _ROLE_OF_LABEL:
            is_relative = labels[head].endswith("relcl") and lemmas[position] in _RELATIVE_PRONOUNS
            noun = heads[head] if is_relative else position
            roles_of_verb[head][_ROLE_OF_LABEL[label]] = noun
            if label.startswith("nsubj"):
                surface_subjects[head] = noun
    for verb, role, noun in _shared_subjects(sentence, surface_subjects):
        roles_of_verb[verb].setdefault(role, noun)
    for verb, roles in roles_of_verb.items():
        if tags[verb] != "VERB":
            continue
        nouns = {role: position for role, position in roles.items() if tags[position] in _NOUN_TAGS}
        if "subject" in nouns:
            yield verb, INTRANSITIVE, (nouns["subject"],)
        if "object" in nouns:
            yield verb, WITHOUT_SUBJECT, (nouns["object"],)
        if "subject" in nouns and "object" in nouns:
            yield verb, TRANSITIVE, (nouns["subject"], nouns["object"])


def _shared_subjects(
    sentence: ParsedSentence, surface_subjects: dict[int, int]
) -> Iterator[tuple[int, str, int]]:
    """Yields each joined verb without a subject of its own, with the role and position of the shared one.

    The role follows from the verb's own voice. In "the dog was chased and bitten, and fled", the dog is the
    object of *bitten*, a bare participle after a passive, and the subject of *fled*.
    """
    links = list(zip(sentence.heads, sentence.labels, strict=True))
    passive = {head for head, label in links if label in _PASSIVE_LABELS}
    with_auxiliary = {head for head, label in links if label == "aux"}
    # spaCy joins each verb to the one before it, and UD joins all to the first, which has the subject.
    first_verbs = {verb: verb for verb in surface_subjects}
    latest_verbs = dict(first_verbs)
    for verb, (head, label) in enumerate(links):
        if label != "conj" or head not in first_verbs or verb in surface_subjects:
            continue
        first = first_verbs[verb] = first_verbs[head]
        if verb in sentence.participles and verb not in with_auxiliary and latest_verbs[first] in passive:
            passive.add(verb)
        latest_verbs[first] = verb
        yield verb, "object" if verb in passive else "subject", surface_subjects[first]


class ObservedPhrases:
    """Maps the contexts of a phrase into a word space, however that space was made.

    The contexts are counted and weighted by PPMI. They then go through the linear map that best takes
    the corpus's commonest words from such counts to their vectors.
    """

    def __init__(self, corpus: Corpus, space: Space) -> None:
        words = corpus.words[:_WORDS_TO_FIT]
        self._columns = {word: column for column, word in enumerate(words[:_CONTEXTS])}
        counts = cooccurrences(corpus, len(words), len(self._columns), _WINDOW)
        self._context_totals = csr_array(counts.sum(axis=0)[None])
        shared = [row for row, word in enumerate(words) if word in space.rows]
        if not shared:
            raise InputError(f"{space.name} and {corpus.name} have no word in common")
        x = unit(self._ppmi(counts[shared]).toarray())
        y = unit(space.table[[space.rows[words[row]] for row in shared]]).astype(np.float32)
        gram = x.T @ x + _RIDGE * np.eye(x.shape[1], dtype=x.dtype)
        self._into_space = linalg.solve(gram, x.T @ y, assume_a="pos")

    def vectors(self, contexts: Sequence[Sequence[str]]) -> Float[np.ndarray, "phrases d"]:
        """Returns a unit vector for each phrase's context words, or zero if none of them has any weight."""
        cells = [
            (row, self._columns[word])
            for row, words in enumerate(contexts)
            for word in words
            if word in self._columns
        ]
        rows, columns = np.array(cells, int).reshape(-1, 2).T
        counts = csr_array((np.ones(len(cells)), (rows, columns)), (len(contexts), len(self._columns)))
        return unit(self._ppmi(counts) @ self._into_space)

    def _ppmi(self, counts: csr_array) -> csr_array:
        return weigh(counts, "ppmi", _SMOOTHING, self._context_totals)


@dataclass
class WordData:
    """A word space and, if there is a parsed corpus, its arguments. Composers of any method can share one."""

    space: Space
    arguments: Arguments | None = None

    def vector(self, entry: LexicalEntry) -> Float[np.ndarray, "d"]:
        """Looks a word up as it is written, or else by its lemma."""
        return self.space.table[self.space.row(entry.word, entry.lemma or entry.word)]

    def argument_counts(self, word: str, type_: Type) -> dict[Nouns, int]:
        """Counts those of a word's arguments that have vectors, commonest first."""
        assert self.arguments
        counts = self.arguments.counts.get((word, type_), Counter()).most_common()
        known = [(nouns, count) for nouns, count in counts if all(noun in self.space.rows for noun in nouns)]
        return dict(known[:_MOST_ARGUMENTS])

    def usage(self, word: str, type_: Type, counts: Mapping[Nouns, int]) -> Usage:
        """Gathers the vectors of the phrases that a word forms with the nouns in `counts`."""
        assert self.arguments
        table, rows = self.space.table, self.space.rows
        vectors = [table[[rows[noun] for noun in column]] for column in zip(*counts, strict=True)]
        contexts = [self.arguments.contexts[word, type_, nouns] for nouns in counts]
        weights = np.array(list(counts.values()), np.float32)
        return Usage(type_, weights, vectors, observed=lambda: self._observed.vectors(contexts))

    @cached_property
    def _observed(self) -> ObservedPhrases:
        assert self.arguments
        return ObservedPhrases(self.arguments.corpus, self.space)
