"""The questions that the thesis leaves open. Each point has five seeds on fold f1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tensornli.experiments.definitions.thesis import (
    CONTROL,
    EQUAL,
    MAIN_COLUMNS,
    NOTES,
    SMALL_TRNN,
    SUCCESS,
    TRNN,
    TRNTN,
    sound,
    varied,
)
from tensornli.experiments.spec import Claim, Comparison, Experiment, Row

_TABLE = {"Accuracy and the De Morgan test": MAIN_COLUMNS}
_TWO = {"tRNN": TRNN, "tRNTN": TRNTN}

# Each was the best of three on the `dev` fold, by accuracy, with the rest of the `fast` recipe.
_RATES = {
    "adagrad": {"tRNN": 0.3, "tRNTN": 0.1},
    "adadelta": {"tRNN": 10.0, "tRNTN": 3.0},
    "rmsprop": {"tRNN": 0.03, "tRNTN": 0.01},
    "sgd": {"tRNN": 3.0, "tRNTN": 1.0},
}


def _both_labellings(rows: Sequence[Row]) -> list[Row]:
    return [*rows, *map(sound, rows)]


def _against(base: Row, rows: Sequence[Row], path: str = SUCCESS) -> list[Comparison]:
    """Each row against `base`, under both labellings."""
    pairs = [(row, base) for row in rows] + [(sound(row), sound(base)) for row in rows]
    return [Comparison(path, first.name, second.name) for first, second in pairs]


def _placement() -> Experiment:
    neither, *others = rows = [
        varied(SMALL_TRNN, "no tensor"),
        varied(SMALL_TRNN, "no tensor, 90/270", word_dim=90, compare_dim=270),
        varied(SMALL_TRNN, "in comparison", comparison="tensor"),
        varied(TRNTN, "in composition", comparison="matrix"),
        varied(TRNTN, "in both"),
    ]
    text = "The tensor helps, not the number of parameters (5.3, 6.5.1)"
    return Experiment(
        "Where the tensor matters",
        "section 5.3 and Appendix B",
        _both_labellings(rows),
        _TABLE,
        [Claim(text, SUCCESS, rows[-1].name, rows[1].name, least=0.5)],
        _against(neither, others),
        notes=(*NOTES[:2], "Sizes are 25/75, but for the tRNN with as many parameters as the tRNTN."),
    )


def _pml() -> Experiment:
    # The rate decays over the whole run, so curves compare only at equal length.
    rows = [varied(SMALL_TRNN, name, model=name.lower(), max_epochs=40) for name in ("tRNN", "PML", "tRNTN")]
    faster = "PML converges sooner (6.5.2)"
    return Experiment(
        "The pointwise multiplicative layer",
        "section 6.5.2",
        _both_labellings(rows),
        {"Accuracy, speed and the De Morgan test": ("accuracy", "learning/learnt", SUCCESS, CONTROL)},
        [
            Claim(faster, "learning/learnt", "tRNN", "PML", least=1),
            Claim(faster, "learning/learnt", "tRNTN", "PML", least=1),
            Claim("PML is no better than the tRNN on De Morgan (6.5.2)", SUCCESS, "PML", "tRNN", most=0.1),
        ],
        [*_against(rows[1], rows[2:]), Comparison(SUCCESS, "PML, sound", "tRNN, sound")],
        notes=(*NOTES[:2], "All are 25/75, and train for 40 epochs."),
    )


def _rank() -> Experiment:
    rows = [
        replace(varied(TRNTN, f"rank {rank}", model="factored", rank=rank), series="factored", x=rank)
        for rank in (1, 2, 4, 8, 16, 32, 64)
    ]
    whole = replace(varied(TRNTN, "full tensor"), series="full tensor")
    return Experiment(
        "A factorised tensor, from rank 1 up",
        "eq. 3.5 and section 6.5.2",
        _both_labellings([*rows, whole]),
        _TABLE,
        comparisons=_against(whole, rows[::2]),
        axis="rank",
        notes=(*NOTES[:2], "All are 25/75, with the same rank in composition and comparison."),
    )


def _multilabel() -> Experiment:
    plain = [varied(row, f"{name}, softmax") for name, row in _TWO.items()]
    four = [varied(row, f"{name}, four outputs", head="multilabel") for name, row in _TWO.items()]
    text = "With four outputs, both entailments are answered (6.3.3)"
    return Experiment(
        "A head with four yes-or-no outputs",
        "section 6.3.3",
        _both_labellings([plain[0], four[0], plain[1], four[1]]),
        _TABLE,
        [Claim(text, EQUAL, row.name, least=0.5) for row in (four[1], sound(four[1]))],
        [each for base, row in zip(plain, four, strict=True) for each in _against(base, [row], EQUAL)],
        plotted=MAIN_COLUMNS,
        notes=(*NOTES[:2], "Under four outputs, = is forward and reverse entailment at once."),
    )


def _sensitivity(title: str, rows: Sequence[Row], axis: str = "") -> Experiment:
    """For rows that alternate between the tRNN and the tRNTN."""
    pairs = zip(rows[::2], rows[1::2], strict=True)
    return Experiment(
        title,
        "section 6.3.2",
        rows,
        {"Accuracy and the De Morgan test": ("accuracy", SUCCESS, CONTROL)},
        [Claim("The tensor network is far better", SUCCESS, b.name, a.name, least=0.5) for a, b in pairs],
        axis=axis,
        notes=NOTES[:2],
    )


_L2 = [
    replace(varied(row, f"{name}, L2 {l2:g}", l2=l2), series=name, x=l2)
    for l2 in (1e-6, 1e-5, 1e-4, 2e-4, 1e-3)
    for name, row in _TWO.items()
]
_OPTIMIZERS = [varied(row, f"{name}, adam") for name, row in _TWO.items()] + [
    varied(row, f"{name}, {optimizer}", optimizer=optimizer, learning_rate=rates[name])
    for optimizer, rates in _RATES.items()
    for name, row in _TWO.items()
]
# The tRNN has one term, so the two activations are the same for it.
_ACTIVATIONS = [varied(TRNTN, "tRNTN, split"), varied(TRNTN, "tRNTN, joint", split_activation=False)]

EXPERIMENTS = {
    "placement": _placement(),
    "pml": _pml(),
    "rank": _rank(),
    "multilabel": _multilabel(),
    "l2": _sensitivity("De Morgan against the L2 penalty", _L2, "L2"),
    "optimizer": _sensitivity("De Morgan under each optimizer", _OPTIMIZERS),
    "activation": Experiment(
        "Joint and split activation",
        "eq. 4.4",
        _both_labellings(_ACTIVATIONS),
        _TABLE,
        comparisons=[
            c for path in ("accuracy", SUCCESS) for c in _against(_ACTIVATIONS[0], _ACTIVATIONS[1:], path)
        ],
        notes=NOTES[:2],
    ),
    "onset": Experiment(
        "When De Morgan appears in training",
        "section 6.3",
        _both_labellings([varied(row, name) for name, row in _TWO.items()]),
        {"Milestones": ("learning/learnt", "learning/onset", "learning/accuracy_at_onset")},
        plotted=("learning/learnt", "learning/onset"),
        notes=("A run passes when De Morgan is at least 90% and its control at most 50%.",),
    ),
}
