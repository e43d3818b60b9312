"""The tables and figures of Repplinger (2017). Its published figures are means of three runs on fold f1."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tensornli.experiments.definitions.findings import main_findings
from tensornli.experiments.spec import Claim, Comparison, Row, TrainingExperiment

SUCCESS, CONTROL, EQUAL = "de_morgan/success", "de_morgan/control", "de_morgan/equivalence"
MAIN_COLUMNS = ("accuracy", SUCCESS, EQUAL, CONTROL)
_ENTAILMENT = "de_morgan/entailment"  # What the thesis counts: `<` or `>`.
_MASS = tuple(f"de_morgan/mass/{label}" for label in "#<=>^v|")  # In the order of Table 6.4.
_PATTERNS = tuple(f"de_morgan/patterns/6.{number}" for number in range(3, 7))
_LEAKS = ("leaks/probe", "leaks/equivalents", "leaks/control")
_SLOTS = ("determiner", "noun", "verb")
_RECIPES = ("thesis", "bowman")

DE_MORGAN_NOTES = (
    "De Morgan: the share of 160 equivalent pairs answered <, > or =.",
    "Control: that share of 2,544 independent look-alikes. Lower is better.",
)
_SIZES_NOTE = "Sizes such as 30/90 are those of the word vectors and of the comparison layer."
_LABELS_NOTE = "About 40% of the published labels are false: see `tensornli audit`."
_ALL_NOTES = (*DE_MORGAN_NOTES, _SIZES_NOTE, _LABELS_NOTE)

# The thesis gives no spread. These are our choice of "the same figure".
_MARGINS = {"accuracy": 0.005, SUCCESS: 0.1}


def _published_row(
    model: str,
    word_dim: int,
    compare_dim: int,
    *,
    train: float,
    test: float,
    mass: Sequence[int] = (),
    success: int | None = None,
    compquant: bool = False,
) -> Row:
    """Makes a row with the thesis's figures, which are given in percent, as it prints them."""
    percents = {"train_accuracy": train, "accuracy": test}
    if success is not None:
        percents |= dict(zip(_MASS, mass, strict=True))
        percents[SUCCESS] = success
    name = f"{word_dim}/{compare_dim} {model}"
    return Row(
        f"{name}, CompQuant" if compquant else name,
        {"model": model.lower(), "word_dim": word_dim, "compare_dim": compare_dim},
        compquant=compquant,
        published={measure: round(percent / 100, 4) for measure, percent in percents.items()},
    )


SMALL_TRNN = _published_row("tRNN", 25, 75, train=97.8, test=96.4)
TRNN = _published_row("tRNN", 30, 90, train=100, test=99.6, mass=(0, 7, 0, 17, 0, 33, 44), success=28)
_SMALL_TRNTN = _published_row("tRNTN", 16, 45, train=100, test=99.9)
TRNTN = _published_row("tRNTN", 25, 75, train=100, test=100, mass=(0, 21, 0, 76, 0, 1, 2), success=100)
_COMPQUANT_TRNN = _published_row(
    "tRNN", 30, 90, train=98.3, test=97.7, mass=(0, 1, 0, 4, 0, 46, 49), success=0, compquant=True
)
_COMPQUANT_TRNTN = _published_row(
    "tRNTN", 25, 75, train=100, test=99.9, mass=(0, 10, 0, 76, 0, 7, 7), success=96, compquant=True
)
_DE_MORGAN_ROWS = (TRNN, TRNTN, _COMPQUANT_TRNN, _COMPQUANT_TRNTN)
_ALL_ROWS = (SMALL_TRNN, TRNN, _SMALL_TRNTN, TRNTN, _COMPQUANT_TRNN, _COMPQUANT_TRNTN)


def sound(row: Row) -> Row:
    """Gives a row sound labels, for which nothing is published."""
    series = f"{row.series}, sound" if row.series else ""
    return replace(row, name=f"{row.name}, sound", labels="sound", published={}, series=series)


def varied(row: Row, name: str, **settings: Any) -> Row:
    """Gives a row another name and other settings, and so drops its published figures."""
    return replace(row, name=name, settings={**row.settings, **settings}, published={})


def tensor_leads(text: str, rows: Sequence[Row]) -> list[Claim]:
    """Claims a lead of 50 points on De Morgan for each tRNTN, in rows that alternate tRNN and tRNTN."""
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return [Claim(text, SUCCESS, tensor.name, versus=matrix.name, least=0.5) for matrix, tensor in pairs]


def _on_every_fold(rows: Iterable[Row], seeds: int = 4) -> list[Row]:
    return [replace(row, folds=5, seeds=seeds) for row in rows]


def _under_recipe(row: Row, recipe: str) -> Row:
    return replace(row, name=f"{row.name}, {recipe}", settings={**row.settings, "recipe": recipe})


def _under_both_recipes(rows: Sequence[Row]) -> list[Row]:
    return _on_every_fold([_under_recipe(row, recipe) for recipe in _RECIPES for row in rows], seeds=1)


def _contrasts(rows: Sequence[Row]) -> list[Claim]:
    return tensor_leads("The tensor network is far better on De Morgan (6.3.2)", rows)


def _compquant_hurts(original: Row, compquant: Row) -> Claim:
    text = "CompQuant costs the tRNN a point or more (6.2)"
    return Claim(text, "accuracy", original.name, versus=compquant.name, least=0.01)


def _never_equal(rows: Iterable[Row]) -> list[Claim]:
    return [Claim("No learner could answer = here (6.3.1)", EQUAL, row.name, most=0.1) for row in rows]


def _on_one_fold(title: str, source: str, rows: Sequence[Row]) -> TrainingExperiment:
    return TrainingExperiment(
        title=title,
        source=source,
        rows=[replace(row, seeds=4) for row in rows],
        tables={
            "Accuracy and the De Morgan test": MAIN_COLUMNS,
            "De Morgan by pattern": _PATTERNS,
            "Geometry": (*(f"geometry/{slot}/unseen_word" for slot in _SLOTS), "geometry/order/thesis"),
        },
        claims=_contrasts(rows),
        margins=_MARGINS,
        notes=_ALL_NOTES,
    )


def _geometry() -> TrainingExperiment:
    tensor, matrix = _COMPQUANT_TRNTN.name, _COMPQUANT_TRNN.name  # The thesis's figures are of CompQuant.
    margin, order = "de_morgan/logit_margin", "geometry/order/thesis"
    plane = "geometry/determiner/four_components"
    unseen = {slot: f"geometry/{slot}/unseen_word" for slot in _SLOTS}
    alike = [f"negation/alike/{kinds}" for kinds in ("noun_verb", "noun_determiner", "verb_determiner")]
    separators = ("one_word", "all_words", "four_components", "unseen_word")
    hyperplane_tables = {
        f"A hyperplane for {slot} negation": [f"geometry/{slot}/{separator}" for separator in separators]
        for slot in _SLOTS
    }
    variances = [f"geometry/{slot}/variance" for slot in _SLOTS]
    involution = ("negation/involution_distance", "negation/twice", "negation/returns")

    def of_tensor(text: str, measure: str, **rest: Any) -> Claim:
        return Claim(text, measure, tensor, **rest)

    return TrainingExperiment(
        title="The geometry of negation",
        source="Figures 6.1 to 6.7, and section 6.5.1",
        rows=_on_every_fold([*_DE_MORGAN_ROWS, sound(_COMPQUANT_TRNN), sound(_COMPQUANT_TRNTN)]),
        tables={
            **hyperplane_tables,
            "Variance among sentences": [*variances, "geometry/interaction"],
            "Order and logits": (order, "geometry/order/full", margin),
            "Is negation an involution": involution,
            "Does it turn words round": [f"negation/once/{slot}" for slot in _SLOTS],
            "Does it act alike": alike,
        },
        claims=[
            Claim("Both entailments' logits are above that of | (Fig. 6.1)", margin, TRNTN.name, least=0),
            Claim("In the tRNN they are below (Fig. 6.1)", margin, TRNN.name, most=0),
            of_tensor("A plane in four components parts negated determiners (Fig. 6.2)", plane, least=0.95),
            of_tensor("A hyperplane parts them (Fig. 6.2)", "geometry/determiner/all_words", least=0.95),
            of_tensor(
                "The tRNN has no such hyperplane (Fig. 6.3)", unseen["determiner"], versus=matrix, least=0.1
            ),
            of_tensor(
                "The plane is global: it holds for a new determiner (6.5.1)", unseen["determiner"], least=0.9
            ),
            of_tensor("A plane parts negated nouns (Fig. 6.4)", "geometry/noun/all_words", least=0.95),
            of_tensor("That plane holds for a new noun (6.5.1)", unseen["noun"], least=0.9),
            of_tensor(
                "Each verb is parted from its negation (Fig. 6.5)", "geometry/verb/one_word", least=0.95
            ),
            of_tensor("No plane holds for every verb (6.4)", unseen["verb"], most=0.9),
            of_tensor("Determiners are ordered by number (Figs. 6.6, 6.7)", order, least=0.5),
            of_tensor("Negation is like a swap matrix (6.5.1)", "negation/twice", least=0.8),
            *(of_tensor("Negation is one operation (6.5.1)", measure, least=0.5) for measure in alike),
        ],
        comparisons=[
            Comparison(measure, tensor, matrix) for measure in (*unseen.values(), "geometry/interaction")
        ],
        plotted=(plane, unseen["determiner"], order, "negation/twice"),
        notes=("docs/geometry.md defines each figure. Chance is 50% for a hyperplane, and 0 for ρ.",),
    )


_RECIPE_ROWS = _under_both_recipes(_DE_MORGAN_ROWS)
_SOUND_RECIPE_ROWS = _under_both_recipes([sound(TRNN), sound(TRNTN)])
_HEADLINE_ROWS = [TRNN, TRNTN, sound(TRNN), sound(TRNTN)]

EXPERIMENTS = {
    "main": replace(
        _on_one_fold(
            "The main result under both labellings, on one fold",
            "Tables 5.2 and 6.4",
            [replace(row, geometry=row.labels == "published") for row in _HEADLINE_ROWS],
        ),
        findings=main_findings,
    ),
    "compquant": _on_one_fold(
        "The same with two-word determiners", "Tables 6.2 and 6.5", [_COMPQUANT_TRNN, _COMPQUANT_TRNTN]
    ),
    "headline": TrainingExperiment(
        title="Matrix and tensor networks under both labellings",
        source="Tables 5.2 and 6.4",
        rows=_on_every_fold(_HEADLINE_ROWS),
        tables={"Accuracy and the De Morgan test": MAIN_COLUMNS},
        claims=_contrasts(_HEADLINE_ROWS),
        comparisons=[Comparison(CONTROL, TRNTN.name, other.name) for other in (TRNN, sound(TRNTN))],
        plotted=(SUCCESS, CONTROL),
        notes=_ALL_NOTES,
    ),
    "accuracy": TrainingExperiment(
        title="Accuracy on the quantifier task",
        source="Tables 5.2 and 6.2",
        rows=_on_every_fold(_ALL_ROWS),
        tables={"Accuracy": ("train_accuracy", "accuracy", "macro_f1")},
        claims=[_compquant_hurts(TRNN, _COMPQUANT_TRNN)],
        margins={"accuracy": _MARGINS["accuracy"]},
        comparisons=[
            Comparison("accuracy", TRNTN.name, TRNN.name),
            Comparison("accuracy", _COMPQUANT_TRNTN.name, _COMPQUANT_TRNN.name),
            Comparison("accuracy", TRNN.name, SMALL_TRNN.name),
            Comparison("accuracy", TRNTN.name, _COMPQUANT_TRNTN.name),
        ],
        plotted=("train_accuracy", "accuracy"),
        notes=(_SIZES_NOTE, _LABELS_NOTE),
    ),
    "de_morgan": TrainingExperiment(
        title="The De Morgan test",
        source="Tables 6.4 and 6.5, and section 6.3.3",
        rows=_on_every_fold(_DE_MORGAN_ROWS),
        tables={
            "The test and its control": (SUCCESS, _ENTAILMENT, EQUAL, CONTROL),
            "Softmax mass": _MASS,
            "De Morgan by pattern": (*_PATTERNS, "de_morgan/on_6.4"),
        },
        claims=[
            *_contrasts(_DE_MORGAN_ROWS),
            Claim(
                "Most of the tRNN's successes are on eq. 6.4 (6.3.3)",
                "de_morgan/on_6.4",
                TRNN.name,
                least=0.5,
            ),
            Claim("Most of the mass is on > (6.3.2)", "de_morgan/mass/>", TRNTN.name, least=0.5),
            *_never_equal([TRNTN]),
        ],
        margins={SUCCESS: _MARGINS[SUCCESS]},
        comparisons=[
            Comparison(CONTROL, TRNTN.name, TRNN.name),
            Comparison(CONTROL, _COMPQUANT_TRNTN.name, _COMPQUANT_TRNN.name),
        ],
        plotted=(SUCCESS, CONTROL),
        notes=_ALL_NOTES,
    ),
    "recipes": TrainingExperiment(
        title="The same under the thesis's and Bowman's optimizers",
        source="Tables 5.2, 6.2, 6.4 and 6.5",
        rows=_RECIPE_ROWS,
        tables={
            "Accuracy and the De Morgan test": ("train_accuracy", "accuracy", SUCCESS, CONTROL),
            "De Morgan by pattern": _PATTERNS,
        },
        claims=[
            *_contrasts(_RECIPE_ROWS),
            *(
                _compquant_hurts(_under_recipe(TRNN, recipe), _under_recipe(_COMPQUANT_TRNN, recipe))
                for recipe in _RECIPES
            ),
        ],
        margins=_MARGINS,
        notes=_ALL_NOTES,
    ),
    "sound": TrainingExperiment(
        title="The same folds with sound labels",
        source="section 6.3",
        rows=_on_every_fold(map(sound, _ALL_ROWS)),
        tables={
            "Accuracy and the De Morgan test": MAIN_COLUMNS,
            "De Morgan by pattern": _PATTERNS,
            "What training gave away": _LEAKS,
        },
        claims=[
            *_contrasts([sound(row) for row in _DE_MORGAN_ROWS]),
            *_never_equal([sound(TRNTN), sound(_COMPQUANT_TRNTN)]),
        ],
        comparisons=[
            Comparison(measure, sound(TRNTN).name, sound(TRNN).name) for measure in ("accuracy", CONTROL)
        ],
        plotted=MAIN_COLUMNS,
        notes=(*DE_MORGAN_NOTES, _SIZES_NOTE),
    ),
    "sound_recipes": TrainingExperiment(
        title="Sound labels under the thesis's and Bowman's optimizers",
        source="section 6.3",
        rows=_SOUND_RECIPE_ROWS,
        tables={"Accuracy and the De Morgan test": MAIN_COLUMNS, "What training gave away": _LEAKS},
        claims=[
            *_contrasts(_SOUND_RECIPE_ROWS),
            *_never_equal(_under_both_recipes([sound(TRNTN)])),
        ],
        plotted=MAIN_COLUMNS,
        notes=(*DE_MORGAN_NOTES, _SIZES_NOTE),
    ),
    "geometry": _geometry(),
}
