"""The quantifier task of Bowman, Potts and Manning (2015), and the thesis's CompQuant form of it."""

from functools import cache
from itertools import product

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.data.examples import Dataset, Example
from tensornli.logic.calculus import DETERMINERS, NOUNS, VERBS, Phrase, Sentence, published_label
from tensornli.logic.oracle import sound_label
from tensornli.logic.plain import COMPQUANT
from tensornli.trees.tree import Tree


def phrase_tree(phrase: Phrase) -> Tree:
    return Tree.pair("not", phrase.word) if phrase.negated else Tree.leaf(phrase.word)


@cache
def sentence_tree(sentence: Sentence) -> Tree:
    return Tree.pair(Tree.pair(sentence.determiner, phrase_tree(sentence.noun)), phrase_tree(sentence.verb))


@cache
def sentences() -> tuple[Sentence, ...]:
    """All 800 sentences."""
    nouns, verbs = ([Phrase(*parts) for parts in product(words, (False, True))] for words in (NOUNS, VERBS))
    return tuple(Sentence(*parts) for parts in product(DETERMINERS, nouns, verbs))


@cache
def published_pairs() -> Dataset:
    """The 60,384 pairs that the published calculus labels."""
    examples = tuple(
        Example(label, sentence_tree(premise), sentence_tree(hypothesis))
        for premise, hypothesis in product(sentences(), repeat=2)
        if (label := published_label(premise, hypothesis))
    )
    return Dataset(examples, "generated quantifiers")


@explains_wrong_arguments
def to_compquant(data: Dataset) -> Dataset:
    """Spells negated determiners as two words, `no` as `( not some )` and so on. Labels stay."""
    return data.substitute(COMPQUANT)


def is_compquant(words: tuple[str, ...]) -> bool:
    """Whether a vocabulary spells negated determiners as two words."""
    return {"not", "lt", "some"} <= set(words) and not any(word in COMPQUANT for word in words)


def labelling(data: Dataset) -> str | None:
    """`published` or `sound` if all of the labels are those of the quantifier task's labelling."""
    known = {sentence_tree(sentence): sentence for sentence in sentences()}
    known |= {tree.substitute(COMPQUANT): sentence for tree, sentence in known.items()}
    if data.arity != 2 or not all(tree in known for tree in data.sentences):
        return None
    if all(e.label == published_label(known[e.premise], known[e.hypothesis]) for e in data):
        return "published"
    return "sound" if all(e.label == sound_label(e.premise, e.hypothesis) for e in data) else None
