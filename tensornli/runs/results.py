"""The dicts that a run stores and gives back. This loads no JAX.

`RunResults` spells out the format of `results.json`. Its test scores come from `tensornli.evaluate`, which
lies in a higher layer and takes the types of their parts from here.
"""

from typing import Literal, NotRequired, TypedDict

from tensornli.io.word_vectors import Coverage
from tensornli.stats import Summary
from tensornli.tasks.baselines import Baselines

Status = Literal["running", "finished", "diverged"]


class DataInfo(TypedDict):
    """One of a run's data sets.

    Attributes:
        name: Its file or files, or the name that it was given.
        pairs: The number of examples.
        sha256: A checksum of the examples, which does not depend on the file's format.
    """

    name: str
    pairs: int
    sha256: str


class PretrainedInfo(TypedDict):
    """A run's pretrained word vectors.

    Attributes:
        name: Their file.
        sha256: A checksum of the vectors that the run uses.
        words: How many words have one. They are the last of the vocabulary.
        dimensions: The size of each.
        coverage: For `train`, `valid` and `test`, how much of the text has a vector.
    """

    name: str
    sha256: str
    words: int
    dimensions: int
    coverage: dict[str, Coverage]


class SeedTraining(TypedDict):
    """How one seed's training went.

    Attributes:
        seed: Its number.
        status: `finished` or `diverged`.
        epochs: How many it completed.
        best_epoch: The epoch whose weights are kept, counted from 1.
        valid_accuracy: That of the best epoch, or `None` if the seed diverged in its first.
        seconds: Its share of the time on the device.
    """

    seed: int
    status: Status
    epochs: int
    best_epoch: int
    valid_accuracy: float | None
    seconds: float


class SizeAccuracy(TypedDict):
    """The accuracy on the examples whose larger tree has this size, or lies in the band that ends at it."""

    size: int
    examples: int
    accuracy: Summary


class FileAccuracy(TypedDict):
    """The accuracy on the examples of one file."""

    file: str
    examples: int
    accuracy: Summary


class Confusions(TypedDict):
    """Each seed's confusion matrix, or `None` if it diverged. Rows are gold labels, and columns predicted."""

    labels: list[str]
    per_seed: list[list[list[int]] | None]


class WorstError(TypedDict):
    """An example that at least one seed gets wrong.

    Attributes:
        premise: The premise, or the single sentence, in brackets.
        hypothesis: The hypothesis. It is empty for a single sentence.
        label: The gold label.
        probability: The gold label's probability, averaged over seeds.
        rival: The other label with the most probability.
        seeds_wrong: How many seeds get it wrong.
    """

    premise: str
    hypothesis: str
    label: str
    probability: float
    rival: str
    seeds_wrong: int


class RunResults(TypedDict):
    """What `train` stores: the keys of `evaluate` on the test set, and an account of the training.

    The test scores are missing if there was no test set, or at a point of a sweep where every seed diverged.
    A folder from an early release may lack other keys too, until its command is repeated.

    Attributes:
        valid_accuracy: At each seed's best epoch, or `None` if every seed diverged.
        parameters: The number of trained values in one seed.
        training: How each seed's training went.
        format: The version of the run folder's format.
        recipe: The recipe's name.
        vectors: The pretrained word vectors, if there were any.
        baselines: The test accuracy of models that do not compare the sentences.
        command: A shell command, or else a Python call, that makes this run again.
    """

    accuracy: NotRequired[Summary]
    macro_f1: NotRequired[Summary]
    examples: NotRequired[int]
    skipped: NotRequired[int]
    commonest_label: NotRequired[float]
    size_unit: NotRequired[str]
    by_size: NotRequired[list[SizeAccuracy]]
    size_band: NotRequired[int]
    by_file: NotRequired[list[FileAccuracy]]
    confusion: NotRequired[Confusions]
    worst_errors: NotRequired[list[WorstError]]
    trained_on: NotRequired[int]
    unknown_words: NotRequired[int]
    data_labelling: NotRequired[str | None]
    data_format: NotRequired[str]
    merged_labels: NotRequired[list[str]]

    model: str
    labelling: str | None
    trees: str | None
    seeds: list[int]
    diverged: list[int]

    valid_accuracy: Summary | None
    parameters: int
    training: list[SeedTraining]
    format: int
    recipe: str
    vectors: PretrainedInfo | None
    baselines: Baselines
    command: str
