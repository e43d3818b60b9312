"""The quantifier task of Bowman, Potts and Manning (2015), and the thesis's CompQuant form of it."""

from functools import cache
from itertools import product

from tensornli.base.arguments import explains_wrong_arguments
from tensornli.data.example_files import read_pairs
from tensornli.data.examples import Dataset, Example
from tensornli.data.tables.frames import Frame
from tensornli.logic.calculus import DETERMINERS, NOUNS, VERBS, Phrase, Sentence, published_label
from tensornli.logic.oracle import sound_label
from tensornli.logic.plain import COMPQUANT
from tensornli.trees.tree import Tree


@cache
def sentences() -> tuple[Sentence, ...]:
    """Lists all 800 sentences."""
    nouns, verbs = ([Phrase(*parts) for parts in product(words, (False, True))] for words in (NOUNS, VERBS))
    return tuple(Sentence(*parts) for parts in product(DETERMINERS, nouns, verbs))


@cache
def sentence_tree(sentence: Sentence) -> Tree:
    """Brackets a sentence as `( ( DETERMINER NOUN ) VERB )`."""
    return Tree.pair(Tree.pair(sentence.determiner, phrase_tree(sentence.noun)), phrase_tree(sentence.verb))


def phrase_tree(phrase: Phrase) -> Tree:
    """Brackets a noun or verb with its `not`, if it has one."""
    return Tree.pair("not", phrase.word) if phrase.negated else Tree.leaf(phrase.word)


@cache
def published_pairs() -> Dataset:
    """Lists the 60,384 pairs that the published calculus labels."""
    examples = tuple(
        Example(label, sentence_tree(premise), sentence_tree(hypothesis))
        for premise, hypothesis in product(sentences(), repeat=2)
        if (label := published_label(premise, hypothesis))
    )
    return Dataset(examples, "generated quantifiers")


@explains_wrong_arguments
def to_compquant(data: Dataset | Frame) -> Dataset:
    """Spells negated determiners as two words, `no` as `( not some )` and so on (thesis Table 6.1).

    Args:
        data: Examples in the words of the quantifier task.

    Returns:
        The same examples, with the same labels, in the new spelling.

    Examples:
        >>> from tensornli import parse_tree
        >>> data = Dataset((Example("^", parse_tree("((no pets) walk)"), parse_tree("((some pets) walk)")),))
        >>> print(to_compquant(data).examples[0].premise)
        ( ( ( not some ) pets ) walk )
    """
    return (data if isinstance(data, Dataset) else read_pairs(data)).substitute(COMPQUANT)


def is_compquant(words: tuple[str, ...]) -> bool:
    """Says whether a vocabulary spells negated determiners as two words."""
    return {"not", "lt", "some"} <= set(words) and not any(word in COMPQUANT for word in words)


def labelling(data: Dataset) -> str | None:
    """Recognises data from the quantifier task, in either spelling, by its labels.

    Returns:
        `published` or `sound` if every label agrees with that labelling, and otherwise `None`.
    """
    known = {sentence_tree(sentence): sentence for sentence in sentences()}
    known |= {tree.substitute(COMPQUANT): sentence for tree, sentence in known.items()}
    if data.arity != 2 or not all(tree in known for tree in data.sentences):
        return None
    if all(e.label == published_label(known[e.premise], known[e.hypothesis]) for e in data):
        return "published"
    return "sound" if all(e.label == sound_label(e.premise, e.hypothesis) for e in data) else None
