"""The forms of the 24 valid syllogisms, each against invalid ones with the same words."""

from collections.abc import Iterator
from itertools import product

from tensornli.tasks.english.forms import Form, Inference

SUBJECT, MIDDLE, PREDICATE = "N1", "N2", "N3"

_SENTENCES = {
    "a": "((all {}) (be {}))",
    "e": "((no {}) (be {}))",
    "i": "((some {}) (be {}))",
    "o": "((some {}) (not (be {})))",
}
# The terms of the major and of the minor premise.
_FIGURES = {
    1: ((MIDDLE, PREDICATE), (SUBJECT, MIDDLE)),
    2: ((PREDICATE, MIDDLE), (SUBJECT, MIDDLE)),
    3: ((MIDDLE, PREDICATE), (MIDDLE, SUBJECT)),
    4: ((PREDICATE, MIDDLE), (MIDDLE, SUBJECT)),
}
# The three vowels of a mood's traditional name are its two premises and its conclusion.
_MOODS = {
    1: "Barbara Celarent Darii Ferio Barbari Celaront",
    2: "Cesare Camestres Festino Baroco Cesaro Camestros",
    3: "Datisi Disamis Ferison Bocardo Darapti Felapton",
    4: "Calemes Dimatis Fresison Calemos Fesapo Bamalip",
}
# These moods are valid only if a term has a member, so a premise says that it has.
_INHABITED = {
    **dict.fromkeys(("Barbari", "Celaront", "Cesaro", "Camestros", "Calemos"), SUBJECT),
    **dict.fromkeys(("Darapti", "Felapton", "Fesapo"), MIDDLE),
    "Bamalip": PREDICATE,
}


def syllogisms() -> Iterator[Form]:
    """Yields each mood with each invalid syllogism that has its sentences' kinds, in any figure."""
    moods = {(_vowels(name), figure): name for figure, names in _MOODS.items() for name in names.split()}
    for (vowels, figure), name in moods.items():
        major, minor, conclusion = tuple(vowels)
        existence = [f"(there {_INHABITED[name]})"] if name in _INHABITED else []
        law = _syllogism(vowels, figure, existence)
        rule = f"It is the valid syllogism {name}: {vowels.upper()} in figure {figure}."
        for other_vowels, other_figure in product(
            dict.fromkeys([vowels, minor + major + conclusion]), _FIGURES
        ):
            if (other_vowels, other_figure) not in moods:
                yield Form(name, law, _syllogism(other_vowels, other_figure, existence), rule)


def _vowels(name: str) -> str:
    return "".join(letter for letter in name if letter in _SENTENCES)


def _syllogism(vowels: str, figure: int, existence: list[str]) -> Inference:
    terms = (*_FIGURES[figure], (SUBJECT, PREDICATE))
    *premises, conclusion = (_SENTENCES[kind].format(*pair) for kind, pair in zip(vowels, terms, strict=True))
    return Inference.of([*premises, *existence], conclusion)
