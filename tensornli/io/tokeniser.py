"""The one tokeniser, for examples, corpora and benchmarks. It follows the Penn Treebank, as GloVe does."""

import re
import unicodedata

import regex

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
_LEGACY_TOKEN = re.compile(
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
    """Splits normalised text into words and punctuation marks.

    >>> tokens("The U.S. dog's well-fed, isn't it?")
    ['The', 'U.S.', 'dog', "'s", 'well-fed', ',', 'is', "n't", 'it', '?']
    """
    found: list[str] = []
    for run in (text if text.isascii() else _FORMATTING.sub("", text)).split():
        found += [run] if run.isalpha() else _TOKEN.findall(run)  # Most need no pattern, which is slow.
    return found


def words_without_punctuation(text: str) -> list[str]:
    """Tokenises text, and drops its stops, commas, quotes, dashes and brackets. Symbols such as `#` stay."""
    return [token for token in tokens(normalise_text(text)) if not _PUNCTUATION.fullmatch(token)]


def legacy_tokens(text: str) -> list[str]:
    """The tokeniser of runs with a legacy `Spelling`, which also splits words at most vowel marks."""
    return _LEGACY_TOKEN.findall(text)


def lacks_spaces(text: str) -> bool:
    """Whether a text seems to be a whole sentence in a script without spaces, such as 鳥が飛んでいる."""
    return " " not in text and len(_UNSPACED.findall(text)) > _LONGEST_UNSPACED_WORD
