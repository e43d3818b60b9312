"""A joined verb shares the surface subject of the verb before it, and has its own voice."""

import pytest

from tensornli.distributional.arguments import find_phrases
from tensornli.distributional.corpus import read_sentences
from tensornli.distributional.word_types import INTRANSITIVE, WITHOUT_SUBJECT

UNIVERSAL_TAGS = {"NN": "NOUN", "VBD": "VERB", "VBN": "VERB"}

# Each sentence is in spaCy's labels and then in UD's, with tokens written as `lemma/tag/head/label`.
SENTENCES = {
    "the dog was chased by cats and fled": (
        "dog/NN/3/nsubjpass be/X/3/auxpass chase/VBN/0/ROOT by/X/3/agent cat/NN/4/pobj flee/VBD/3/conj",
        "dog/NN/3/nsubj:pass be/X/3/aux:pass chase/VBN/0/root cat/NN/3/obl:agent flee/VBD/3/conj",
        {"chase dog", "cat chase", "dog flee"},
    ),
    "the dog fled and was caught": (
        "dog/NN/2/nsubj flee/VBD/0/ROOT be/X/4/auxpass catch/VBN/2/conj",
        "dog/NN/2/nsubj flee/VBD/0/root be/X/4/aux:pass catch/VBN/2/conj",
        {"dog flee", "catch dog"},
    ),
    "the dog barked, was chased by cats and fled": (
        "dog/NN/2/nsubj bark/VBD/0/ROOT chase/VBN/2/conj by/X/3/agent cat/NN/4/pobj flee/VBD/3/conj",
        "dog/NN/2/nsubj bark/VBD/0/root chase/VBN/2/conj cat/NN/3/obl:agent flee/VBD/2/conj",
        {"dog bark", "chase dog", "cat chase", "dog flee"},
    ),
    "the dog fled, was caught and washed": (
        "dog/NN/2/nsubj flee/VBD/0/ROOT be/X/4/auxpass catch/VBN/2/conj wash/VBN/4/conj",
        "dog/NN/2/nsubj flee/VBD/0/root be/X/4/aux:pass catch/VBN/2/conj wash/VBN/2/conj",
        {"dog flee", "catch dog", "wash dog"},
    ),
    "the dog was washed and has eaten and slept": (
        "dog/NN/2/nsubjpass wash/VBN/0/ROOT have/X/4/aux eat/VBN/2/conj sleep/VBN/4/conj",
        "dog/NN/2/nsubj:pass wash/VBN/0/root have/X/4/aux eat/VBN/2/conj sleep/VBN/2/conj",
        {"wash dog", "dog eat", "dog sleep"},
    ),
    "the dog fled and the cat was caught": (
        "dog/NN/2/nsubj flee/VBD/0/ROOT cat/NN/4/nsubjpass catch/VBN/2/conj",
        "dog/NN/2/nsubj flee/VBD/0/root cat/NN/4/nsubj:pass catch/VBN/2/conj",
        {"dog flee", "catch cat"},
    ),
    "the dog that was chased and fled": (
        "dog/NN/0/ROOT that/X/3/nsubjpass chase/VBN/1/relcl flee/VBD/3/conj",
        "dog/NN/0/root that/X/3/nsubj:pass chase/VBN/1/acl:relcl flee/VBD/3/conj",
        {"chase dog", "dog flee"},
    ),
}


def phrases(tokens, as_features):
    lines = []
    for number, token in enumerate(tokens.split(), 1):
        lemma, tag, head, label = token.split("/")
        features = "Tense=Past|VerbForm=Part" if tag == "VBN" else "_"
        marks = ["_", features] if as_features else [tag, "_"]
        cells = [str(number), lemma, lemma, UNIVERSAL_TAGS.get(tag, tag), *marks, head, label, "_", "_"]
        lines.append("\t".join(cells))
    (sentence,) = read_sentences(lines, "text")
    for verb, type_, (noun, *_) in find_phrases(sentence):
        if type_ == INTRANSITIVE:
            yield f"{sentence.lemmas[noun]} {sentence.lemmas[verb]}"
        elif type_ == WITHOUT_SUBJECT:
            yield f"{sentence.lemmas[verb]} {sentence.lemmas[noun]}"


@pytest.mark.parametrize("text", SENTENCES)
def test_who_does_what(text):
    in_spacy, in_ud, wanted = SENTENCES[text]
    assert set(phrases(in_spacy, as_features=False)) == wanted
    assert set(phrases(in_ud, as_features=True)) == wanted
