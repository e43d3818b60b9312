"""The questions that the thesis leaves open. Each row has five seeds on fold f1."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from tensornli.experiments.definitions.thesis import (
    CONTROL,
    DE_MORGAN_NOTES,
    EQUAL,
    MAIN_COLUMNS,
    SMALL_TRNN,
    SUCCESS,
    TRNN,
    TRNTN,
    sound,
    tensor_leads,
    varied,
)
from tensornli.experiments.spec import Claim, Comparison, Row, TrainingExperiment

_MAIN_TABLE = {"Accuracy and the De Morgan test": MAIN_COLUMNS}
_NETWORKS = {"tRNN": TRNN, "tRNTN": TRNTN}

# Each was the best of three on the `dev` fold, by accuracy, with the rest of the `fast` recipe.
_LEARNING_RATES = {
    "adagrad": {"tRNN": 0.3, "tRNTN": 0.1},
    "adadelta": {"tRNN": 10.0, "tRNTN": 3.0},
    "rmsprop": {"tRNN": 0.03, "tRNTN": 0.01},
    "sgd": {"tRNN": 3.0, "tRNTN": 1.0},
}


def _both_labellings(rows: Sequence[Row]) -> list[Row]:
    return [*rows, *map(sound, rows)]


def _against(base: Row, rows: Sequence[Row], measure: str = SUCCESS) -> list[Comparison]:
    """Compares each row with `base`, under both labellings."""
    pairs = [(row, base) for row in rows] + [(sound(row), sound(base)) for row in rows]
    return [Comparison(measure, first.name, second.name) for first, second in pairs]


def _placement() -> TrainingExperiment:
    neither = varied(SMALL_TRNN, "no tensor")
    wide = varied(SMALL_TRNN, "no tensor, 90/270", word_dim=90, compare_dim=270)
    both = varied(TRNTN, "in both")
    others = [
        wide,
        varied(SMALL_TRNN, "in comparison", comparison="tensor"),
        varied(TRNTN, "in composition", comparison="matrix"),
        both,
    ]
    return TrainingExperiment(
        title="Where the tensor matters",
        source="section 5.3 and Appendix B",
        rows=_both_labellings([neither, *others]),
        tables=_MAIN_TABLE,
        claims=tensor_leads("The tensor helps, not the number of parameters (5.3, 6.5.1)", [wide, both]),
        comparisons=_against(neither, others),
        notes=(*DE_MORGAN_NOTES, "Sizes are 25/75, but for the tRNN with as many parameters as the tRNTN."),
    )


def _pml() -> TrainingExperiment:
    # The rate decays over the whole run, so curves compare only at equal length.
    matrix, pml, tensor = (
        varied(SMALL_TRNN, name, model=name.lower(), max_epochs=40) for name in ("tRNN", "PML", "tRNTN")
    )
    sooner = "PML converges sooner (6.5.2)"
    no_better = "PML is no better than the tRNN on De Morgan (6.5.2)"
    return TrainingExperiment(
        title="The pointwise multiplicative layer",
        source="section 6.5.2",
        rows=_both_labellings([matrix, pml, tensor]),
        tables={"Accuracy, speed and the De Morgan test": ("accuracy", "learning/learnt", SUCCESS, CONTROL)},
        claims=[
            Claim(sooner, "learning/learnt", matrix.name, versus=pml.name, least=1),
            Claim(sooner, "learning/learnt", tensor.name, versus=pml.name, least=1),
            Claim(no_better, SUCCESS, pml.name, versus=matrix.name, most=0.1),
        ],
        comparisons=[*_against(pml, [tensor]), Comparison(SUCCESS, sound(pml).name, sound(matrix).name)],
        notes=(*DE_MORGAN_NOTES, "All are 25/75, and train for 40 epochs."),
    )


def _rank() -> TrainingExperiment:
    factored = {
        rank: replace(varied(TRNTN, f"rank {rank}", model="factored", rank=rank), series="factored", x=rank)
        for rank in (1, 2, 4, 8, 16, 32, 64)
    }
    full = replace(varied(TRNTN, "full tensor"), series="full tensor")
    return TrainingExperiment(
        title="A factorised tensor, from rank 1 up",
        source="eq. 3.5 and section 6.5.2",
        rows=_both_labellings([*factored.values(), full]),
        tables=_MAIN_TABLE,
        comparisons=_against(full, [factored[rank] for rank in (1, 4, 16, 64)]),
        axis="rank",
        notes=(*DE_MORGAN_NOTES, "All are 25/75, with the same rank in composition and comparison."),
    )


def _multilabel() -> TrainingExperiment:
    matrix, tensor = varied(TRNN, "tRNN, softmax"), varied(TRNTN, "tRNTN, softmax")
    matrix_four = varied(TRNN, "tRNN, four outputs", head="multilabel")
    tensor_four = varied(TRNTN, "tRNTN, four outputs", head="multilabel")
    text = "With four outputs, both entailments are answered (6.3.3)"
    return TrainingExperiment(
        title="A head with four yes-or-no outputs",
        source="section 6.3.3",
        rows=_both_labellings([matrix, matrix_four, tensor, tensor_four]),
        tables=_MAIN_TABLE,
        claims=[Claim(text, EQUAL, row.name, least=0.5) for row in _both_labellings([tensor_four])],
        comparisons=[*_against(matrix, [matrix_four], EQUAL), *_against(tensor, [tensor_four], EQUAL)],
        plotted=MAIN_COLUMNS,
        notes=(*DE_MORGAN_NOTES, "Under four outputs, = is forward and reverse entailment at once."),
    )


def _sensitivity(title: str, rows: Sequence[Row], axis: str = "") -> TrainingExperiment:
    """Asks whether the tRNTN keeps its lead, in rows that alternate tRNN and tRNTN."""
    return TrainingExperiment(
        title=title,
        source="section 6.3.2",
        rows=rows,
        tables={"Accuracy and the De Morgan test": ("accuracy", SUCCESS, CONTROL)},
        claims=tensor_leads("The tensor network is far better", rows),
        axis=axis,
        notes=DE_MORGAN_NOTES,
    )


def _l2() -> TrainingExperiment:
    rows = [
        replace(varied(row, f"{name}, L2 {l2:g}", l2=l2), series=name, x=l2)
        for l2 in (1e-6, 1e-5, 1e-4, 2e-4, 1e-3)
        for name, row in _NETWORKS.items()
    ]
    return _sensitivity("De Morgan against the L2 penalty", rows, axis="L2")


def _optimizer() -> TrainingExperiment:
    adam = [varied(row, f"{name}, adam") for name, row in _NETWORKS.items()]
    others = [
        varied(row, f"{name}, {optimizer}", optimizer=optimizer, learning_rate=rates[name])
        for optimizer, rates in _LEARNING_RATES.items()
        for name, row in _NETWORKS.items()
    ]
    return _sensitivity("De Morgan under each optimizer", adam + others)


def _activation() -> TrainingExperiment:
    # The tRNN has one term, so the two activations are the same for it.
    split, joint = varied(TRNTN, "tRNTN, split"), varied(TRNTN, "tRNTN, joint", split_activation=False)
    return TrainingExperiment(
        title="Joint and split activation",
        source="eq. 4.4",
        rows=_both_labellings([split, joint]),
        tables=_MAIN_TABLE,
        comparisons=[*_against(split, [joint], "accuracy"), *_against(split, [joint], SUCCESS)],
        notes=DE_MORGAN_NOTES,
    )


def _onset() -> TrainingExperiment:
    return TrainingExperiment(
        title="When De Morgan appears in training",
        source="section 6.3",
        rows=_both_labellings([varied(row, name) for name, row in _NETWORKS.items()]),
        tables={"Milestones": ("learning/learnt", "learning/onset", "learning/accuracy_at_onset")},
        plotted=("learning/learnt", "learning/onset"),
        notes=("A run passes when De Morgan is at least 90% and its control at most 50%.",),
    )


EXPERIMENTS = {
    "placement": _placement(),
    "pml": _pml(),
    "rank": _rank(),
    "multilabel": _multilabel(),
    "l2": _l2(),
    "optimizer": _optimizer(),
    "activation": _activation(),
    "onset": _onset(),
}
