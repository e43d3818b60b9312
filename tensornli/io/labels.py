"""The labels of natural language inference: their spellings, and how three of them become two.

From a label as it is written to the label that it means, and checks that labels are classes.
"""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection, Mapping

from tensornli.errors import DataWarning, InputError, excerpt
from tensornli.io.formats import FileRows, Reading
from tensornli.io.table import MISSING_VALUES, LayoutError
from tensornli.trees.examples import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NO_LABEL,
    NON_ENTAILMENT,
    RELATIONS,
    Dataset,
)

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


def inference_label(spelling: str) -> str | None:
    """Finds the inference label that a label in lower case spells, if any.

    Examples:
        >>> inference_label("contradictory"), inference_label("not_entailment"), inference_label("good")
        ('contradiction', 'non-entailment', None)
    """
    return _MEANINGS.get(re.sub("[-_ ]", "", spelling))


def meanings_of(labels: Collection[str]) -> dict[str, str]:
    """Finds what the labels of one file mean, for those that are labels of inference.

    Where there are only two, the second is any non-entailment, unless it is called contradiction.

    Examples:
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
    """Spells the inference labels of some pairs as the `known` labels, such as a run's, spell them.

    If those are two, neutral and contradiction become non-entailment, with a warning.
    """
    spellings = {inference_label(label): label for label in known if inference_label(label)}
    is_three_way = not {NEUTRAL, CONTRADICTION}.isdisjoint(map(inference_label, data.labels))
    if is_three_way and set(spellings) == {ENTAILMENT, NON_ENTAILMENT}:
        spellings |= dict.fromkeys((NEUTRAL, CONTRADICTION), spellings[NON_ENTAILMENT])
        message = f"{data.name}: neutral and contradiction are merged into {spellings[NON_ENTAILMENT]}"
        warnings.warn(message, DataWarning, stacklevel=2)
    return _renamed(data, {x: spellings.get(inference_label(x), x) for x in data.labels if x not in known})


def labels_to_score(data: Dataset, known: tuple[str, ...]) -> dict[str, str]:
    """Maps each of the `known` labels to the label that it counts as, when `data` is scored.

    That is the label itself, except that `data` may merge neutral and contradiction into non-entailment.
    """
    merged = next((label for label in data.labels if inference_label(label) == NON_ENTAILMENT), None)
    if merged is None or set(map(inference_label, known)) != set(THREE_WAY):
        return {label: label for label in known}
    return {label: label if inference_label(label) == ENTAILMENT else merged for label in known}


def scored_as(train: Dataset, test: Dataset) -> Dataset:
    """Gives a training set the labels that they count as when `test` is scored."""
    return _renamed(train, labels_to_score(test, train.labels))


def _renamed(data: Dataset, names: dict[str, str]) -> Dataset:
    if data.arity != 2 or all(old == new for old, new in names.items()):
        return data
    return data.relabel(names.get(example.label, example.label) for example in data)


MOST_LABELS = 1000

_RENAMING = re.compile(r"(?P<old>.+?)=(?P<new>.+)")
_NUMBER = re.compile(r"[+-]?([0-9]{1,15}[.,]?[0-9]*|[.,][0-9]+)(e[+-]?[0-9]{1,2})?")
_DAMAGED = re.compile(r'["\x00-\x1f]|^#[a-z/0]{3,}[!?]$|^-?inf$')  # Such as a spreadsheet's #div/0!


def interpret_labels(
    file: FileRows, first_lines: Mapping[str, int], reading: Reading, strict: bool
) -> dict[str, str]:
    """Works out what each spelling of a label means, and adds any assumption to the file's notes.

    Args:
        file: The file that has the labels.
        first_lines: For each spelling, the line where it first occurs.
        reading: The user's options, which may name numbered labels, or rename any.
        strict: Whether to refuse what cannot be a class. The labels of a file to predict are only passed on.

    Returns:
        The label for each spelling. It is `NO_LABEL` for those that mean none.
    """
    labels = {spelling: normalise_label(spelling) for spelling in first_lines}
    names, renamings = parse_label_names(reading.label_names)
    found = set(labels.values()) - {NO_LABEL}
    names = names or list(map(normalise_label, file.class_names))
    by_number = {str(number): name for number, name in enumerate(names)}
    if names or found == {"-1"} or file.nli_columns:
        by_number["-1"] = NO_LABEL
    elif "-1" in found and "-1" not in renamings:
        file.notes.append("took -1 as a class; if it means no label, give the others their --label_names")

    named = {spelling: by_number.get(label, label) for spelling, label in labels.items()}
    is_pairs = any(len(row.texts) == 2 for row in file.rows[:1])
    usual = _usual_spellings({*named.values(), *names}) if is_pairs and not reading.spelling.legacy else {}
    if renamings and renamings.keys().isdisjoint({*found, *named.values(), *usual.values()}):
        file.notes.append(f"has none of the labels that --label_names renames: {', '.join(renamings)}")
    meanings = {}
    for spelling, label in named.items():
        forms = (labels[spelling], label, usual.get(label, label))
        new_names = [renamings[form] for form in forms if form in renamings]
        if strict and not new_names:
            _check_label(spelling, label, names, f"{file.path}:{first_lines[spelling]}")
        meanings[spelling] = new_names[0] if new_names else forms[-1]
    return meanings


def parse_label_names(text: str) -> tuple[list[str], dict[str, str]]:
    """Reads `--label_names` as the names of the numbers from 0, or else as pairs of an old and a new name.

    Examples:
        >>> parse_label_names("<,=,>"), parse_label_names("E=yes,==same")
        ((['<', '=', '>'], {}), ([], {'e': 'yes', '=': 'same'}))
    """
    entries = text.split(",") if text else []
    pairs = [found for entry in entries if (found := _RENAMING.fullmatch(entry.strip()))]
    if len(pairs) < len(entries):
        return list(map(normalise_label, entries)), {}
    return [], {normalise_label(pair["old"]): normalise_label(pair["new"]) for pair in pairs}


def _usual_spellings(labels: set[str]) -> dict[str, str]:
    """Maps spellings of the three inference labels to their names. `c` among `a` and `b` is not one."""
    meanings = {label: inference_label(label) for label in labels - {NO_LABEL}}
    letters_count = all(meanings.values())
    return {x: name for x, name in meanings.items() if name in THREE_WAY and (letters_count or len(x) > 1)}


def check_classes(file: FileRows, labels: Mapping[str, str]) -> None:
    """Raises if the labels look like row numbers or sentences, and notes those that look like typos.

    Args:
        file: The file that has the labels.
        labels: What `interpret_labels` gave.
    """
    counts = Counter(labels[row.label] for row in file.rows if row.label in labels)
    classes, rows = len(counts), counts.total()
    is_inference = len(counts.keys() & set(THREE_WAY)) > 1
    if is_inference or rows > 50 * classes:  # Only then is it odd for a label to occur once.
        odd = {label for label, count in counts.items() if count == 1} - {*THREE_WAY, *RELATIONS, NO_LABEL}
        for row in [row for row in file.rows if labels.get(row.label) in odd][:3]:
            file.notes.append(f"the label {excerpt(row.label)} stands only in line {row.line}")
    if classes > MOST_LABELS or (rows >= 20 and classes > 0.9 * rows):
        raise LayoutError(
            f"{file.path}: has {classes:,} different labels in {rows:,} rows, such as "
            f"{excerpt(next(iter(counts)))}, which are no classes; name another --label_column"
        )


def _check_label(spelling: str, label: str, names: Collection[str], place: str) -> None:
    if names and label not in (*names, NO_LABEL):
        raise InputError(f"{place}: the label {excerpt(spelling)} has no name among {', '.join(names)}")
    if _DAMAGED.search(label):
        raise InputError(f"{place}: {excerpt(spelling)} cannot be a label; is the row damaged?")
    if _NUMBER.fullmatch(label) and not label.lstrip("-").isdigit():
        raise LayoutError(f"{place}: the label {excerpt(spelling)} is a score; see --label_column")


def normalise_label(spelling: str) -> str:
    """Undoes the ways in which typists and spreadsheets vary a label.

    Examples:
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
