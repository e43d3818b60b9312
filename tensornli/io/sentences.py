"""Plain sentences: splitting them into words, telling them from trees, and building their trees by a rule.

The one tokeniser serves examples, corpora and benchmarks. It follows the Penn Treebank, as GloVe does.
"""

import hashlib
import os
import random
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import regex

from tensornli.errors import InputError
from tensornli.trees.tree import MOST_WORDS, Tree, require_depth

TREE_RULES = ("balanced", "left", "right", "random", "spacy")
DEFAULT_RULE = "balanced"

Rank = tuple[int, int, int]  # Of a gap in a parse: its depth, its side of the head, its place on that side.

# Wide brackets and curly quotes become ASCII. Zero-width spaces and soft hyphens go.
_REPLACEMENTS = str.maketrans("（）’‘“”", "()''\"\"", "\u200b\ufeff\xad")
_PATTERN = r"""-[LR][RSC]B-                                  # -LRB-
    | (?:[^\W\d_]\.){{2,}}                                   # U.S.
    | \d+(?:[.,:/]\d+)+                                      # 3.5 and 1,000
    | {letter}+?(?=n't\b) | n't\b | '(?:s|re|ve|ll|d|m)\b    # is, n't and 's
    | {letter}+(?:(?:{joiner}|'(?!(?:s|re|ve|ll|d|m)\b)){letter}+)*   # well-fed and O'Neil
    | `` | '' | \.\.\. | -- | {other}"""

# In `regex`, `\w` is Unicode's word character, which includes combining marks and joiners. The middle dot
# and the gershayim stand inside Catalan and Hebrew words. `\X` keeps an emoji with its modifiers.
_TOKEN = regex.compile(
    _PATTERN.format(letter=r"[\w\p{N}]", joiner="[-·״]", other=r"(?=\S)\X"), regex.VERBOSE | regex.IGNORECASE
)
# Stored runs with a legacy `Spelling` use this pattern, which also splits words at most vowel marks.
_LEGACY_TOKEN = re.compile(
    _PATTERN.format(letter=r"[\w\u0300-\u036f\u0900-\u0dff]", joiner="-", other=r"\S"),
    re.VERBOSE | re.IGNORECASE,
)
_FORMATTING = regex.compile(r"\p{Word_Break=Format}")  # Such as the marks of right-to-left text.
_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}\p{Quotation_Mark}\p{Dash}\p{Ps}\p{Pe}`¿¡…]+")
_UNSPACED = regex.compile(r"[\p{Line_Break=Complex_Context}\p{Han}\p{Hiragana}\p{Katakana}]")
_LONGEST_UNSPACED_WORD = 4
_BRACKET_WORDS = {"(": "-LRB-", ")": "-RRB-"}
_INNERMOST_BRACKET = re.compile(r"\(([^()]*)\)")


def normalise_text(text: str) -> str:
    """Composes accents, straightens quotes, and removes characters that cannot be seen."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_REPLACEMENTS)


def tokens(text: str) -> list[str]:
    """Splits normalised text into words and punctuation marks.

    >>> tokens("The U.S. dog's well-fed, isn't it?")
    ['The', 'U.S.', 'dog', "'s", 'well-fed', ',', 'is', "n't", 'it', '?']
    """
    found: list[str] = []
    for run in (text if text.isascii() else _FORMATTING.sub("", text)).split():
        found += [run] if run.isalpha() else _TOKEN.findall(run)  # Most need no pattern, which is slow.
    return found


def joined(words: Sequence[str]) -> str:
    """Writes tokens out as they are typed.

    >>> joined(tokens("Ann's dog, Rex, doesn't bark."))
    "Ann's dog, Rex, doesn't bark."
    """
    return re.sub(r" (?=(?:[,.;:!?]|n't|'(?:s|re|ve|ll|d|m)?)(?: |$))", "", " ".join(words))


def tokenise(text: str, legacy: bool = False) -> list[str]:
    """Splits a sentence into the leaves of its tree, where a bracket is spelt `-LRB-` or `-RRB-`."""
    found = _LEGACY_TOKEN.findall(text) if legacy else tokens(text)
    if not found:
        raise InputError("it is empty")
    if len(found) > MOST_WORDS:
        raise InputError(f"the sentence has more than {MOST_WORDS:,} words")
    return [sys.intern(_BRACKET_WORDS.get(word, word)) for word in found]


def words_without_punctuation(text: str) -> list[str]:
    """Tokenises text, and drops its stops, commas, quotes, dashes and brackets. Symbols such as `#` stay."""
    return [token for token in tokens(normalise_text(text)) if not _PUNCTUATION.fullmatch(token)]


def lacks_spaces(text: str) -> bool:
    """Whether a text seems to be a whole sentence in a script without spaces, such as 鳥が飛んでいる."""
    return " " not in text and len(_UNSPACED.findall(text)) > _LONGEST_UNSPACED_WORD


def is_bracketed(text: str) -> bool:
    """Whether a text's brackets are those of a tree, even a broken one, and not those of a remark.

    A binary tree of n words opens n - 1 brackets. The more its ends look like a tree's, the fewer will do.

    >>> [is_bracketed(text) for text in ("( ( a b ) c", "( a b c d e f )", "(a) is one (b) is two")]
    [True, True, False]
    """
    starts_like_a_tree = text.startswith(("( ", "(("))
    if starts_like_a_tree and text.endswith(")"):
        return True
    opened, words = text.count("("), len(text.replace("(", " ").replace(")", " ").split())
    if text.startswith("(") and text.endswith(")") and opened >= words / 4:
        return True
    return (starts_like_a_tree and opened >= (words - 1) / 2) or opened >= max(words - 1, 2)


def is_tree(text: str) -> bool:
    """Whether a text `is_bracketed`, and its brackets are not only remarks that stand side by side.

    >>> [is_tree(text) for text in ("(Laughs) Yes (pause)", "( all pets ) walk", "((all) (pets))")]
    [False, True, True]
    """
    if not is_bracketed(text):
        return False
    outside = _INNERMOST_BRACKET.sub(" * ", text)
    if "(" in outside or ")" in outside:
        return True
    return len(outside.split()) <= 2 and all(len(x.split()) > 1 for x in _INNERMOST_BRACKET.findall(text))


def hold_trees(texts: Sequence[str], formal: bool) -> bool:
    """Whether a file's texts are trees: at least half of those that are more than a bare word must be.

    Unless the language is `formal`, bare words and a few texts such as `(long pause)` are no sign of trees.
    """
    phrases = [text for text in texts if " " in text or "(" in text]
    trees = list(filter(is_bracketed if formal else is_tree, phrases))
    if len(trees) < len(phrases) / 2:
        return False
    return formal or len(trees) > len(texts) / 2 or any(x.count("(") > 1 or "( " in x for x in trees)


def build_trees(sentences: Sequence[Sequence[str]], rule: str) -> list[Tree]:
    """Builds a binary tree over each sentence's words. A tree depends on its own sentence alone."""
    ranks = _parsed_gaps(sentences) if rule == "spacy" else (_gap_ranks(words, rule) for words in sentences)
    return [require_depth(Tree.over(words, each)) for words, each in zip(sentences, ranks, strict=True)]


def _gap_ranks(words: Sequence[str], rule: str) -> Sequence[int]:
    """Ranks the gaps between words for `Tree.over`, which splits first at the lowest rank."""
    gaps = len(words) - 1
    if rule == "balanced":
        return _balanced_ranks(len(words))
    if rule == "random":
        seed = hashlib.sha256(" ".join(words).encode()).digest()
        return random.Random(seed).sample(range(gaps), gaps)
    return range(gaps) if rule == "right" else range(gaps, 0, -1)


def _balanced_ranks(length: int, depth: int = 0) -> list[int]:
    if length < 2:
        return []
    left = (length + 1) // 2
    return [*_balanced_ranks(left, depth + 1), depth, *_balanced_ranks(length - left, depth + 1)]


def _parsed_gaps(sentences: Sequence[Sequence[str]]) -> Iterator[list[Rank]]:
    """Ranks the gaps by spaCy's parses. It is given our tokens, so that every rule has the same words."""
    parser = spacy_model("--trees=spacy", lemmas=False)
    from spacy.tokens import Doc
    from tqdm import tqdm

    brackets = {word: bracket for bracket, word in _BRACKET_WORDS.items()}
    documents = (Doc(parser.vocab, [brackets.get(word, word) for word in words]) for words in sentences)
    for document in tqdm(parser.pipe(documents), "parsing", len(sentences), delay=2, disable=None):
        yield gaps_of([token.head.i for token in document])


def gaps_of(heads: Sequence[int]) -> list[Rank]:
    """Ranks the gaps so that a word joins its right dependents, nearest first, and then its left ones.

    `heads` has the position of each word's head; a root is its own. A gap ranks by the depth of the lowest
    word that dominates both of its neighbours, so crossing arcs still give a tree.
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


def spacy_model(user: str, lemmas: bool = True) -> Any:
    """Loads the parser that `$TENSORNLI_SPACY` names, or else the small English one, for the flag `user`."""
    name = os.environ.get("TENSORNLI_SPACY") or "en_core_web_sm"
    try:
        parser = _load_spacy(name, lemmas)
    except ImportError:
        raise InputError(f'{user} needs spaCy: in a clone, pip install ".[spacy]"') from None
    except OSError:
        raise InputError(f"{user} needs a model: python -m spacy download {name}") from None
    if "parser" not in parser.pipe_names:
        raise InputError(f"spaCy's {name} has no parser")
    return parser


@cache
def _load_spacy(name: str, lemmas: bool) -> Any:
    import spacy

    return spacy.load(name, exclude=["ner"] if lemmas else ["ner", "lemmatizer"])
