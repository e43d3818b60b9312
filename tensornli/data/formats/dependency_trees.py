"""Binary trees from spaCy's dependency parses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tensornli.data.spacy_model import spacy_model

Rank = tuple[int, int, int]  # Depth, then the side of the head, then the place on that side.

_BRACKETS = {"-LRB-": "(", "-RRB-": ")"}


def parsed_gaps(sentences: Sequence[Sequence[str]]) -> Iterator[list[Rank]]:
    """Parses each sentence and ranks its gaps. spaCy is given the words, so all rules have the same."""
    from tqdm import tqdm

    parser = spacy_model("--trees=spacy", lemmas=False)
    from spacy.tokens import Doc

    documents = (Doc(parser.vocab, [_BRACKETS.get(word, word) for word in words]) for words in sentences)
    for document in tqdm(parser.pipe(documents), "parsing", len(sentences), delay=2, disable=None):
        yield gaps_of([token.head.i for token in document])


def gaps_of(heads: Sequence[int]) -> list[Rank]:
    """Ranks the gaps so that a word joins its right dependents, nearest first, and then its left ones.

    A gap ranks by the depth of the lowest word that dominates both of its neighbours, so crossing arcs
    still give a tree.

    Args:
        heads: The position of each word's head. A root is its own head.

    Returns:
        A rank for each gap between two words, for `Tree.over`.
    """

    def ancestors(word: int) -> list[int]:
        chain = [word]
        while heads[chain[-1]] != chain[-1]:
            chain.append(heads[chain[-1]])
        return chain[::-1]

    ranks = []
    for gap in range(len(heads) - 1):
        common = [a for a, b in zip(ancestors(gap), ancestors(gap + 1), strict=False) if a == b]
        right_of_head = bool(common) and gap >= common[-1]
        ranks.append((len(common), 1, -gap) if right_of_head else (len(common), 0, gap))
    return ranks
