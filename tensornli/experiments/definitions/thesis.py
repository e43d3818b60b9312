"""The tables and pictures of Repplinger (2017), with its figures: means of three runs on f1."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tensornli.experiments.definitions.findings import main_findings
from tensornli.experiments.spec import Claim, Comparison, Experiment, Row

SUCCESS, CONTROL, EQUAL = "de_morgan/success", "de_morgan/control", "de_morgan/equivalence"
ENTAILMENT = "de_morgan/entailment"  # What the thesis counts: `<` or `>`.
MAIN_COLUMNS = ("accuracy", SUCCESS, EQUAL, CONTROL)
NOTES = (
    "De Morgan: the share of 160 equivalent pairs answered <, > or =.",
    "Control: that share of 2,544 independent look-alikes. Lower is better.",
    "Sizes such as 30/90 are those of the word vectors and of the comparison layer.",
    "About 40% of the published labels are false: see `tensornli audit`.",
)

# The thesis gives no spread. These are our choice of "the same figure".
_MARGINS = {"accuracy": 0.005, SUCCESS: 0.1}
_MASS = tuple(f"de_morgan/mass/{label}" for label in "#<=>^v|")  # In the order of Table 6.4.
_PATTERNS = tuple(f"de_morgan/patterns/6.{number}" for number in range(3, 7))
_LEAKS = ("leaks/probe", "leaks/equivalents", "leaks/control")
_SLOTS = ("determiner", "noun", "verb")


def _row(model: str, sizes: str, train: float, test: float, *de_morgan: int, compquant: bool = False) -> Row:
    word_dim, compare_dim = map(int, sizes.split("/"))
    printed = zip(("train_accuracy", "accuracy", *_MASS, SUCCESS), (train, test, *de_morgan), strict=False)
    return Row(
        f"{sizes} {model}" + ", CompQuant" * compquant,
        {"model": model.lower(), "word_dim": word_dim, "compare_dim": compare_dim},
        compquant=compquant,
        published={path: round(figure / 100, 4) for path, figure in printed},
    )


SMALL_TRNN = _row("tRNN", "25/75", 97.8, 96.4)
TRNN = _row("tRNN", "30/90", 100, 99.6, 0, 7, 0, 17, 0, 33, 44, 28)
_SMALL_TRNTN = _row("tRNTN", "16/45", 100, 99.9)
TRNTN = _row("tRNTN", "25/75", 100, 100, 0, 21, 0, 76, 0, 1, 2, 100)
_CQ_TRNN = _row("tRNN", "30/90", 98.3, 97.7, 0, 1, 0, 4, 0, 46, 49, 0, compquant=True)
_CQ_TRNTN = _row("tRNTN", "25/75", 100, 99.9, 0, 10, 0, 76, 0, 7, 7, 96, compquant=True)
_FOUR = (TRNN, TRNTN, _CQ_TRNN, _CQ_TRNTN)
_SIX = (SMALL_TRNN, TRNN, _SMALL_TRNTN, TRNTN, _CQ_TRNN, _CQ_TRNTN)


def sound(row: Row) -> Row:
    """The same pairs with sound labels, for which nothing is published."""
    series = row.series and f"{row.series}, sound"
    return replace(row, name=f"{row.name}, sound", labels="sound", published={}, series=series)


def varied(row: Row, name: str, **settings: Any) -> Row:
    """A row with other settings, and so without its published figures."""
    return replace(row, name=name, settings={**row.settings, **settings}, published={})


def _on_every_fold(rows: Iterable[Row], seeds: int = 4) -> list[Row]:
    return [replace(row, folds=5, seeds=seeds) for row in rows]


def _under_both_recipes(rows: Sequence[Row]) -> list[Row]:
    named = [
        replace(varied(row, f"{row.name}, {recipe}", recipe=recipe), published=row.published)
        for recipe in ("thesis", "bowman")
        for row in rows
    ]
    return _on_every_fold(named, seeds=1)


def _contrasts(rows: Sequence[Row]) -> list[Claim]:
    """For rows that alternate between the tRNN and the tRNTN."""
    text = "The tensor network is far better on De Morgan (6.3.2)"
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return [Claim(text, SUCCESS, tensor.name, matrix.name, least=0.5) for matrix, tensor in pairs]


def _compquant_hurts(original: Row, compquant: Row) -> Claim:
    return Claim(
        "CompQuant costs the tRNN a point or more (6.2)", "accuracy", original.name, compquant.name, 0.01
    )


def _never_equal(rows: Iterable[Row]) -> list[Claim]:
    return [Claim("No learner could answer = here (6.3.1)", EQUAL, row.name, most=0.1) for row in rows]


def _quick(title: str, source: str, rows: Sequence[Row]) -> Experiment:
    return Experiment(
        title,
        source,
        [replace(row, seeds=4) for row in rows],
        {
            "Accuracy and the De Morgan test": MAIN_COLUMNS,
            "De Morgan by pattern": _PATTERNS,
            "Geometry": (*(f"geometry/{slot}/unseen_word" for slot in _SLOTS), "geometry/order/thesis"),
        },
        _contrasts(rows),
        margins=_MARGINS,
        notes=NOTES,
    )


def _geometry() -> Experiment:
    rows = _on_every_fold([*_FOUR, sound(_CQ_TRNN), sound(_CQ_TRNTN)])
    tensor, matrix = _CQ_TRNTN.name, _CQ_TRNN.name  # The thesis draws its pictures on CompQuant.
    separators = ("one_word", "all_words", "four_components", "unseen_word")
    kinds = ("noun_verb", "noun_determiner", "verb_determiner")
    plane, unseen = "geometry/determiner/four_components", "geometry/{}/unseen_word".format
    margin = "de_morgan/logit_margin"
    return Experiment(
        "The geometry of negation",
        "Figures 6.1 to 6.7, and section 6.5.1",
        rows,
        {f"A hyperplane for {slot} negation": [f"geometry/{slot}/{x}" for x in separators] for slot in _SLOTS}
        | {
            "Variance among sentences": [
                *(f"geometry/{slot}/variance" for slot in _SLOTS),
                "geometry/interaction",
            ],
            "Order and logits": ("geometry/order/thesis", "geometry/order/full", margin),
            "Is negation an involution": (
                "negation/involution_distance",
                "negation/twice",
                "negation/returns",
            ),
            "Does it turn words round": [f"negation/once/{slot}" for slot in _SLOTS],
            "Does it act alike": [f"negation/alike/{kind}" for kind in kinds],
        },
        [
            Claim("Both entailments' logits are above that of | (Fig. 6.1)", margin, TRNTN.name, least=0),
            Claim("In the tRNN they are below (Fig. 6.1)", margin, TRNN.name, most=0),
            Claim(
                "A plane in four components parts negated determiners (Fig. 6.2)", plane, tensor, least=0.95
            ),
            Claim("A hyperplane parts them (Fig. 6.2)", "geometry/determiner/all_words", tensor, least=0.95),
            Claim(
                "The tRNN has no such hyperplane (Fig. 6.3)", unseen("determiner"), tensor, matrix, least=0.1
            ),
            Claim(
                "The plane is global: it holds for a new determiner (6.5.1)",
                unseen("determiner"),
                tensor,
                least=0.9,
            ),
            Claim("A plane parts negated nouns (Fig. 6.4)", "geometry/noun/all_words", tensor, least=0.95),
            Claim("That plane holds for a new noun (6.5.1)", unseen("noun"), tensor, least=0.9),
            Claim(
                "Each verb is parted from its negation (Fig. 6.5)",
                "geometry/verb/one_word",
                tensor,
                least=0.95,
            ),
            Claim("No plane holds for every verb (6.4)", unseen("verb"), tensor, most=0.9),
            Claim(
                "Determiners are ordered by number (Figs. 6.6, 6.7)",
                "geometry/order/thesis",
                tensor,
                least=0.5,
            ),
            Claim("Negation is like a swap matrix (6.5.1)", "negation/twice", tensor, least=0.8),
            *(
                Claim("Negation is one operation (6.5.1)", f"negation/alike/{k}", tensor, least=0.5)
                for k in kinds
            ),
        ],
        [Comparison(path, tensor, matrix) for path in (*map(unseen, _SLOTS), "geometry/interaction")],
        plotted=(plane, unseen("determiner"), "geometry/order/thesis", "negation/twice"),
        notes=("docs/geometry.md defines each figure. Chance is 50% for a hyperplane, and 0 for ρ.",),
    )


_SLOW, _SLOW_SOUND = _under_both_recipes(_FOUR), _under_both_recipes([sound(TRNN), sound(TRNTN)])
_SOUND = [sound(row) for row in _SIX]
_HEADLINE = [TRNN, TRNTN, sound(TRNN), sound(TRNTN)]

EXPERIMENTS = {
    "main": replace(
        _quick("The main result under both labellings, on one fold", "Tables 5.2 and 6.4", _HEADLINE),
        pictured=(TRNN.name, TRNTN.name),
        findings=main_findings,
    ),
    "compquant": _quick("The same with two-word determiners", "Tables 6.2 and 6.5", (_CQ_TRNN, _CQ_TRNTN)),
    "headline": Experiment(
        "Matrix and tensor networks under both labellings",
        "Tables 5.2 and 6.4",
        _on_every_fold(_HEADLINE),
        {"Accuracy and the De Morgan test": MAIN_COLUMNS},
        _contrasts(_HEADLINE),
        [Comparison(CONTROL, TRNTN.name, each.name) for each in (TRNN, sound(TRNTN))],
        plotted=(SUCCESS, CONTROL),
        notes=NOTES,
    ),
    "accuracy": Experiment(
        "Accuracy on the quantifier task",
        "Tables 5.2 and 6.2",
        _on_every_fold(_SIX),
        {"Accuracy": ("train_accuracy", "accuracy", "macro_f1")},
        [_compquant_hurts(TRNN, _CQ_TRNN)],
        [
            Comparison("accuracy", first.name, second.name)
            for first, second in (
                (TRNTN, TRNN),
                (_CQ_TRNTN, _CQ_TRNN),
                (TRNN, SMALL_TRNN),
                (TRNTN, _CQ_TRNTN),
            )
        ],
        {"accuracy": _MARGINS["accuracy"]},
        ("train_accuracy", "accuracy"),
        notes=NOTES[2:],
    ),
    "de_morgan": Experiment(
        "The De Morgan test",
        "Tables 6.4 and 6.5, and section 6.3.3",
        _on_every_fold(_FOUR),
        {
            "The test and its control": (SUCCESS, ENTAILMENT, EQUAL, CONTROL),
            "Softmax mass": _MASS,
            "De Morgan by pattern": (*_PATTERNS, "de_morgan/on_6.4"),
        },
        [
            *_contrasts(_FOUR),
            Claim(
                "Most of the tRNN's successes are on eq. 6.4 (6.3.3)",
                "de_morgan/on_6.4",
                TRNN.name,
                least=0.5,
            ),
            Claim("Most of the mass is on > (6.3.2)", "de_morgan/mass/>", TRNTN.name, least=0.5),
            *_never_equal([TRNTN]),
        ],
        [Comparison(CONTROL, TRNTN.name, TRNN.name), Comparison(CONTROL, _CQ_TRNTN.name, _CQ_TRNN.name)],
        {SUCCESS: _MARGINS[SUCCESS]},
        (SUCCESS, CONTROL),
        notes=NOTES,
    ),
    "recipes": Experiment(
        "The same under the thesis's and Bowman's optimizers",
        "Tables 5.2, 6.2, 6.4 and 6.5",
        _SLOW,
        {
            "Accuracy and the De Morgan test": ("train_accuracy", "accuracy", SUCCESS, CONTROL),
            "De Morgan by pattern": _PATTERNS,
        },
        [*_contrasts(_SLOW), _compquant_hurts(_SLOW[0], _SLOW[2]), _compquant_hurts(_SLOW[4], _SLOW[6])],
        margins=_MARGINS,
        notes=NOTES,
    ),
    "sound": Experiment(
        "The same folds with sound labels",
        "section 6.3",
        _on_every_fold(_SOUND),
        {
            "Accuracy and the De Morgan test": MAIN_COLUMNS,
            "De Morgan by pattern": _PATTERNS,
            "What training gave away": _LEAKS,
        },
        [*_contrasts([sound(row) for row in _FOUR]), *_never_equal([_SOUND[3], _SOUND[5]])],
        [Comparison(path, _SOUND[3].name, _SOUND[1].name) for path in ("accuracy", CONTROL)],
        plotted=MAIN_COLUMNS,
        notes=NOTES[:3],
    ),
    "sound_recipes": Experiment(
        "Sound labels under the thesis's and Bowman's optimizers",
        "section 6.3",
        _SLOW_SOUND,
        {"Accuracy and the De Morgan test": MAIN_COLUMNS, "What training gave away": _LEAKS},
        [*_contrasts(_SLOW_SOUND), *_never_equal(_SLOW_SOUND[1::2])],
        plotted=MAIN_COLUMNS,
        notes=NOTES[:3],
    ),
    "geometry": _geometry(),
}
