"""The language in which a run that was trained on a user's lexicon is probed."""

from __future__ import annotations

import random
from functools import lru_cache

from tensornli.logic.lexicon import ADJECTIVE, NOUN, THAT, TRANSITIVE, VERB, Lexicon
from tensornli.logic.oracle import Oracle
from tensornli.tasks.fragments import Fragment, nesting
from tensornli.tasks.languages import Language, with_and_without_not
from tensornli.trees.tree import Tree, parse_tree

_MOST_WORDS = 8  # Of one category. Every sentence of a language is listed.
_MOST_PAIRS = 600  # Of one probe. A pair with relative clauses takes the oracle a hundred times longer.
_NOUNS_OF_A_SHAPE, _DEEPEST = 4, 2


@lru_cache(maxsize=8)
def language_of(lexicon: Lexicon, known: tuple[str, ...]) -> Language | None:
    """Makes a language of those words of a lexicon that a network knows, if they make any sentence."""
    words = {
        category: tuple(x for x, its in lexicon.categories.items() if its == category and x in known)[
            :_MOST_WORDS
        ]
        for category in (NOUN, ADJECTIVE, VERB, TRANSITIVE)
    }
    meanings = {word: meaning for word, meaning in lexicon.determiners.items() if word in known}
    by_meaning = {meaning: word for word, meaning in meanings.items()}
    opposites = {
        Tree.leaf(word): Tree.leaf(by_meaning[determiner, not is_negated])
        for word, (determiner, is_negated) in meanings.items()
        if (determiner, not is_negated) in by_meaning
    }
    if not (opposites and words[NOUN] and (words[VERB] or words[TRANSITIVE])):
        return None
    slots = {"DETERMINER": tuple(opposites), "NOUN": tuple(map(Tree.leaf, words[NOUN]))}
    if words[VERB]:
        predicate, plain = "VERB", {"VERB": words[VERB]}
        slots["VERB"] = with_and_without_not(words[VERB])
    else:
        predicate, plain = "( VERB ( SECOND OBJECT ) )", {"VERB": words[TRANSITIVE], "OBJECT": words[NOUN]}
        slots |= {
            "VERB": tuple(map(Tree.leaf, plain["VERB"])),
            "SECOND": tuple(opposites),
            "OBJECT": slots["NOUN"],
        }
    predicates = dict.fromkeys(predicate.replace("SECOND", str(each)) for each in opposites)
    return Language(
        name=lexicon.name,
        template=parse_tree(f"( ( DETERMINER NOUN ) {predicate} )"),
        slots=slots,
        words={"NOUN": words[NOUN], **plain},
        opposites=opposites,
        predicates=tuple((each, f"( not {each} )") for each in predicates),
        spelling={},
        oracle=Oracle(lexicon),
        most_pairs=_MOST_PAIRS,
        modified_nouns=_modified_nouns(lexicon, known, list(meanings), words[ADJECTIVE]),
    )


def _modified_nouns(
    lexicon: Lexicon, known: tuple[str, ...], determiners: list[str], adjectives: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    found = [("adjective", f"( {word} NOUN )") for word in adjectives[:_NOUNS_OF_A_SHAPE]]
    if THAT not in known or THAT in lexicon.words:
        return tuple(found)
    fragment, rng = Fragment(lexicon, determiners=determiners), random.Random(0)
    for depth in range(1, _DEEPEST + 1):
        drawn = (fragment.noun_phrase(rng, depth).nominal() for _ in range(100))
        clauses = [x.children[1] for x in drawn if nesting(x) == depth and set(x.words) <= set(known)]
        found += [(f"nesting {depth}", f"( NOUN {clause} )") for clause in clauses[:_NOUNS_OF_A_SHAPE]]
    return tuple(found)
