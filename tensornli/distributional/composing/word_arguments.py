"""The arguments that adjectives and verbs take in a parsed corpus."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator

from tensornli.base.errors import InputError
from tensornli.base.files import PathLike, as_paths
from tensornli.distributional.grammar.pregroup import Type
from tensornli.distributional.grammar.word_types import INTRANSITIVE, MODIFIER, TRANSITIVE, WITH_OBJECT
from tensornli.distributional.spaces.conllu import Sentence, holds_conllu
from tensornli.distributional.spaces.corpus import read_corpus

WINDOW = 5

Nouns = tuple[str, ...]

_NOUNS = ("NOUN", "PROPN")
_ROLES = {
    "nsubj": "subject",
    "obl:agent": "subject",
    "obj": "object",
    "dobj": "object",
    "nsubjpass": "object",
    "nsubj:pass": "object",
}


class Arguments:
    """What some words were seen with, in CoNLL-U files.

    Attributes:
        counts: For a word and its type, how often it took each noun, or each subject and object.
        contexts: For a word, its type and its nouns, the words within `WINDOW` of that phrase's own.
        corpus: The same files, as lemmas.
    """

    def __init__(
        self, parsed: PathLike | Iterable[PathLike], words: Collection[str], encoding: str | None = None
    ) -> None:
        paths = as_paths(parsed)
        for path in paths:
            if not holds_conllu(path, encoding):
                raise InputError(f"{path}: is not CoNLL-U; `tensornli parse` makes that from text")
        self.words = frozenset(word.lower() for word in words)
        self.counts: dict[tuple[str, Type], Counter[Nouns]] = defaultdict(Counter)
        self.contexts: dict[tuple[str, Type, Nouns], list[str]] = defaultdict(list)
        self.corpus = read_corpus(paths, encoding, self._visit)

    def _visit(self, sentence: Sentence) -> None:
        lemmas = sentence.lemmas
        for word, type_, places in find_phrases(sentence) if not self.words.isdisjoint(lemmas) else ():
            if lemmas[word] in self.words:
                nouns = tuple(sys.intern(lemmas[place]) for place in places)
                self.counts[lemmas[word], type_][nouns] += 1
                own = {word, *places}
                near = {
                    n for at in own for n in range(max(at - WINDOW, 0), min(at + WINDOW + 1, len(lemmas)))
                }
                self.contexts[lemmas[word], type_, nouns] += [lemmas[n] for n in near - own if lemmas[n]]


def find_phrases(sentence: Sentence) -> Iterator[tuple[int, Type, tuple[int, ...]]]:
    """The place of each modifier or verb, a type that it has there, and the places of its nouns.

    A passive counts as its active, a relative pronoun as its noun, and a second verb shares the
    first one's subject.
    """
    lemmas, tags, heads, labels = sentence
    roles: dict[int, dict[str, int]] = defaultdict(dict)
    for place, (head, label) in enumerate(zip(heads, labels, strict=True)):
        if head < 0:
            continue
        if label in ("amod", "compound") and tags[head] in _NOUNS:
            yield place, MODIFIER, (head,)
        elif label == "pobj" and labels[head] == "agent" and heads[head] >= 0:
            roles[heads[head]]["subject"] = place
        elif label in _ROLES:
            relative = labels[head].endswith("relcl") and lemmas[place] in ("which", "who", "whom", "that")
            roles[head][_ROLES[label]] = heads[head] if relative else place
        elif label == "conj" and "subject" in roles.get(head, ()):
            roles[place].setdefault("subject", roles[head]["subject"])
    for verb, own in roles.items():
        nouns = {role: place for role, place in own.items() if tags[place] in _NOUNS and tags[verb] == "VERB"}
        if "subject" in nouns:
            yield verb, INTRANSITIVE, (nouns["subject"],)
        if "object" in nouns:
            yield verb, WITH_OBJECT, (nouns["object"],)
        if len(nouns) == 2:
            yield verb, TRANSITIVE, (nouns["subject"], nouns["object"])
