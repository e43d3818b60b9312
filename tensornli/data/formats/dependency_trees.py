"""Binary trees from spaCy's dependency parses."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tensornli.data.spacy_model import spacy_model

Rank = tuple[int, int, int]

_BRACKETS = {"-LRB-": "(", "-RRB-": ")"}


def parsed_gaps(sentences: Sequence[Sequence[str]]) -> Iterator[list[Rank]]:
    """`gaps_of` each sentence's parse. The parser gets our words, so every rule has the same ones."""
    from tqdm import tqdm

    parser = spacy_model("--trees=spacy", lemmas=False)
    from spacy.tokens import Doc

    documents = (Doc(parser.vocab, [_BRACKETS.get(word, word) for word in words]) for words in sentences)
    for document in tqdm(parser.pipe(documents), "parsing", len(sentences), delay=2, disable=None):
        yield gaps_of([token.head.i for token in document])


def gaps_of(heads: Sequence[int]) -> list[Rank]:
    """Ranks for `Tree.over`, by which a word joins its right dependents, nearest first, and then its left.

    A gap ranks by the depth of the lowest word over both of its neighbours. So crossing arcs still
    give a tree. A root is its own head.
    """

    def ancestors(word: int) -> list[int]:
        chain = [word]
        while heads[chain[-1]] != chain[-1]:
            chain.append(heads[chain[-1]])
        return chain[::-1]

    ranks = []
    for gap in range(len(heads) - 1):
        common = [a for a, b in zip(ancestors(gap), ancestors(gap + 1), strict=False) if a == b]
        ranks.append((len(common), 1, -gap) if common and gap >= common[-1] else (len(common), 0, gap))
    return ranks
