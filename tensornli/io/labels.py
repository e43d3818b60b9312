"""Labels: how they are spelt, renamed and checked, and how three labels of inference become two."""

import re
import unicodedata
import warnings
from collections.abc import Collection

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.table import MISSING_VALUES, LayoutError
from tensornli.trees.examples import CONTRADICTION, ENTAILMENT, NEUTRAL, NO_LABEL, NON_ENTAILMENT, Dataset

THREE_WAY = (ENTAILMENT, NEUTRAL, CONTRADICTION)

_SPELLINGS = {
    ENTAILMENT: ("e", "entailment", "entails", "entail", "entailed"),
    NEUTRAL: ("n", "neutral"),
    CONTRADICTION: ("c", "contradiction", "contradictory", "contradicts", "contradict", "contradicted"),
    NON_ENTAILMENT: ("nonentailment", "notentailment", "noentailment", "notentailed", "notentails"),
}
_MEANINGS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings}
# Answers to "does it follow?". They are ordinary classes too, so the reader leaves them as they are.
_ANSWERS = {
    **dict.fromkeys(("true", "t", "yes", "y", "valid"), ENTAILMENT),
    **dict.fromkeys(("unknown", "u", "uncertain", "undetermined", "maybe"), NEUTRAL),
    **dict.fromkeys(("false", "f", "no"), CONTRADICTION),
    "invalid": NON_ENTAILMENT,
}
_RENAMING = re.compile(r"(?P<old>.+?)=(?P<new>.+)")
_NUMBER = re.compile(r"[+-]?([0-9]{1,15}[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_DAMAGED = re.compile(r'["\x00-\x1f]|^#[a-z/0]{3,}[!?]$|^-?inf$')  # Such as a spreadsheet's #div/0!


def normalise_label(spelling: str) -> str:
    """Undoes the ways in which typists and spreadsheets vary a label.

    >>> [normalise_label(each) for each in ("Not  Entailment.", "2.0", "−1", "N/A", "'=")]
    ['not entailment', '2', '-1', '-', '=']
    """
    visible = "".join(each for each in spelling if unicodedata.category(each) != "Cf")
    label = " ".join(unicodedata.normalize("NFKC", visible).lower().replace("−", "-").split())
    if len(label) > 1:
        label = label.removeprefix("'").removesuffix(".")
    if _NUMBER.fullmatch(label) and (number := float(label.replace(",", "."))).is_integer():
        return str(int(number))
    return NO_LABEL if label in MISSING_VALUES else label


def parse_label_names(text: str) -> tuple[list[str], dict[str, str]]:
    """Reads `--label_names` as the names of the numbers from 0, or else as pairs of an old and a new name.

    >>> parse_label_names("<,=,>"), parse_label_names("E=yes,==same")
    ((['<', '=', '>'], {}), ([], {'e': 'yes', '=': 'same'}))
    """
    entries = text.split(",") if text else []
    pairs = [found for entry in entries if (found := _RENAMING.fullmatch(entry.strip()))]
    if len(pairs) < len(entries):
        return list(map(normalise_label, entries)), {}
    return [], {normalise_label(pair["old"]): normalise_label(pair["new"]) for pair in pairs}


def require_class(spelling: str, label: str, names: Collection[str], place: str) -> None:
    """Raises if a label is damaged, is a score, or is not among the `names` that were given to numbers."""
    if names and label not in (*names, NO_LABEL):
        raise InputError(f"{place}: the label {excerpt(spelling)} has no name among {', '.join(names)}")
    if _DAMAGED.search(label):
        raise InputError(f"{place}: {excerpt(spelling)} cannot be a label; is the row damaged?")
    if _NUMBER.fullmatch(label) and not label.lstrip("-").isdigit():
        raise LayoutError(f"{place}: the label {excerpt(spelling)} is a score; see --label_column")


def inference_label(spelling: str) -> str | None:
    """The label of inference, if any, that a label in lower case spells, such as `e` or `not_entailment`."""
    return _MEANINGS.get(re.sub("[-_ ]", "", spelling))


def standard_spellings(labels: set[str]) -> dict[str, str]:
    """Maps spellings of the three inference labels to their names. `c` among `a` and `b` is not one."""
    meanings = {label: inference_label(label) for label in labels - {NO_LABEL}}
    letters_count = all(meanings.values())
    return {x: name for x, name in meanings.items() if name in THREE_WAY and (letters_count or len(x) > 1)}


def meanings_of(labels: Collection[str]) -> dict[str, str]:
    """What one file's labels mean. Of only two, the second is non-entailment, unless it is contradiction.

    >>> meanings_of(["true", "false", "unknown"]), meanings_of(["yes", "no"])["no"]
    ({'true': 'entailment', 'false': 'contradiction', 'unknown': 'neutral'}, 'non-entailment')
    """
    found = {x: meaning for x in labels if (meaning := inference_label(x.lower()) or _ANSWERS.get(x.lower()))}
    is_two_way = set(found.values()) == {ENTAILMENT, NEUTRAL}
    for label, meaning in list(found.items()):
        is_a_no = meaning == CONTRADICTION and label.lower() in _ANSWERS and NEUTRAL not in found.values()
        if is_a_no or (is_two_way and meaning == NEUTRAL):
            found[label] = NON_ENTAILMENT
    return found


def respelt_as(data: Dataset, known: Collection[str]) -> Dataset:
    """Spells inference labels as the `known` ones, such as a run's. If those are two, three are merged."""
    spellings = {inference_label(label): label for label in known if inference_label(label)}
    is_three_way = not {NEUTRAL, CONTRADICTION}.isdisjoint(map(inference_label, data.labels))
    if is_three_way and set(spellings) == {ENTAILMENT, NON_ENTAILMENT}:
        spellings |= dict.fromkeys((NEUTRAL, CONTRADICTION), spellings[NON_ENTAILMENT])
        message = f"{data.name}: neutral and contradiction are merged into {spellings[NON_ENTAILMENT]}"
        warnings.warn(message, DataWarning, stacklevel=2)
    return _renamed(data, {x: spellings.get(inference_label(x), x) for x in data.labels if x not in known})


def labels_to_score(data: Dataset, known: tuple[str, ...]) -> dict[str, str]:
    """What each `known` label counts as on `data`: itself or, if `data` has two labels, non-entailment."""
    merged = next((label for label in data.labels if inference_label(label) == NON_ENTAILMENT), None)
    if merged is None or set(map(inference_label, known)) != set(THREE_WAY):
        return {label: label for label in known}
    return {label: label if inference_label(label) == ENTAILMENT else merged for label in known}


def scored_as(train: Dataset, test: Dataset) -> Dataset:
    """A training set with the labels that its own count as when `test` is scored."""
    return _renamed(train, labels_to_score(test, train.labels))


def _renamed(data: Dataset, names: dict[str, str]) -> Dataset:
    if data.arity != 2 or all(old == new for old, new in names.items()):
        return data
    return data.relabel(names.get(example.label, example.label) for example in data)
