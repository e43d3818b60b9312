"""The one tokeniser, for examples, corpora and benchmarks. It follows the Penn Treebank, as GloVe does.

The versions of the reading rules. A run records its own, and goes on reading files by them.

Each attribute is a way in which the same file gives other examples under another version. Whatever an
earlier version refused is read alike by all.
"""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import regex

_REPLACEMENTS = str.maketrans(
    {
        "（": "(",
        "）": ")",
        "’": "'",
        "‘": "'",
        "“": '"',
        "”": '"',
        "\u200b": None,
        "\ufeff": None,
        "\xad": None,
    }
)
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
_TOKEN_OF_VERSION_1 = re.compile(
    _PATTERN.format(letter=r"[\w\u0300-\u036f\u0900-\u0dff]", joiner="-", other=r"\S"),
    re.VERBOSE | re.IGNORECASE,
)
_FORMATTING = regex.compile(r"\p{Word_Break=Format}")  # Such as the marks of right-to-left text.
_PUNCTUATION = regex.compile(r"[\p{Terminal_Punctuation}\p{Quotation_Mark}\p{Dash}\p{Ps}\p{Pe}`¿¡…]+")
_UNSPACED = regex.compile(r"[\p{Line_Break=Complex_Context}\p{Han}\p{Hiragana}\p{Katakana}]")
_LONGEST_UNSPACED_WORD = 4


def normalise_text(text: str) -> str:
    """Composes accents, straightens quotes, and removes characters that cannot be seen."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).translate(_REPLACEMENTS)


def tokens(text: str) -> list[str]:
    """Cuts normalised text into words and punctuation marks.

    Examples:
        >>> tokens("The U.S. dog's well-fed, isn't it?")
        ['The', 'U.S.', 'dog', "'s", 'well-fed', ',', 'is', "n't", 'it', '?']
    """
    found: list[str] = []
    for run in (text if text.isascii() else _FORMATTING.sub("", text)).split():
        found += [run] if run.isalpha() else _TOKEN.findall(run)  # Most need no pattern, which is slow.
    return found


def words_without_punctuation(text: str) -> list[str]:
    """Cuts text into words, and drops its stops, commas, quotes, dashes and brackets. Symbols stay.

    Examples:
        >>> words_without_punctuation('"Yes," (he said) -- C#.')
        ['Yes', 'he', 'said', 'C', '#']
    """
    return [token for token in tokens(normalise_text(text)) if not _PUNCTUATION.fullmatch(token)]


def tokens_of_version_1(text: str) -> list[str]:
    """Cuts text as the first reading rules did, which also cut at most vowel marks and joiners."""
    return _TOKEN_OF_VERSION_1.findall(text)


def lacks_spaces(text: str) -> bool:
    """Says whether a text seems to be a whole sentence in a script that puts no spaces between words.

    Examples:
        >>> lacks_spaces("鳥が飛んでいる"), lacks_spaces("鳥 が 飛んでいる"), lacks_spaces("unbelievably")
        (True, False, False)
    """
    return " " not in text and len(_UNSPACED.findall(text)) > _LONGEST_UNSPACED_WORD


@dataclass(frozen=True)
class ReadingRules:
    """One version of the rules.

    Attributes:
        tokens: Cuts a plain sentence into words.
        respells_labels: Whether `e`, `entails` and the like become `entailment`.
        drops_function_tags: Whether the category `NP-SBJ-1` becomes `NP`.
        doubts_layout: Whether the cells can overrule what a table seems to be at first sight: a parse column
            with gaps, a label in the first column, or a tree in any bracket or single word.
        guesses: Whether labels 0, 1 and 2 under `premise` and `hypothesis` are taken to be in Hugging Face's
            order, a column such as `premise2` is passed over, and English data takes a `task.lexicon` that
            has any one of its words.
    """

    tokens: Callable[[str], list[str]]
    respells_labels: bool
    drops_function_tags: bool
    doubts_layout: bool
    guesses: bool = True


RULES = {
    1: ReadingRules(
        tokens_of_version_1, respells_labels=False, drops_function_tags=False, doubts_layout=False
    ),
    2: ReadingRules(tokens, respells_labels=True, drops_function_tags=True, doubts_layout=True),
    3: ReadingRules(
        tokens, respells_labels=True, drops_function_tags=True, doubts_layout=True, guesses=False
    ),
}
LATEST_RULES = max(RULES)
