"""The experiments, with the figures that the thesis prints for them (Repplinger 2017)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """A model to train, and its published shares: a mean of three runs on fold f1."""

    name: str
    model: str
    word_dim: int
    compare_dim: int
    accuracy: float
    de_morgan: float


@dataclass(frozen=True)
class Experiment:
    source: str
    compquant: bool
    rows: tuple[Row, ...]


EXPERIMENTS = {
    "main": Experiment(
        source="Tables 5.2 and 6.4",
        compquant=False,
        rows=(
            Row("30/90 tRNN", "trnn", 30, 90, accuracy=0.996, de_morgan=0.28),
            Row("25/75 tRNTN", "trntn", 25, 75, accuracy=1.0, de_morgan=1.0),
        ),
    ),
    "compquant": Experiment(
        source="Tables 6.2 and 6.5",
        compquant=True,
        rows=(
            Row("30/90 tRNN", "trnn", 30, 90, accuracy=0.977, de_morgan=0.0),
            Row("25/75 tRNTN", "trntn", 25, 75, accuracy=0.999, de_morgan=0.96),
        ),
    ),
}
