"""The dicts that a run stores and returns. `RunResults` is the format of `results.json`."""

from typing import Literal, TypedDict

from tensornli.io.word_vectors import Coverage
from tensornli.stats import RunDescription, Summary
from tensornli.tasks.baselines import Baselines

Status = Literal["running", "finished", "diverged"]
Problem = Literal["collapsed", "stuck", "overfitted", "improving"]


class DataInfo(TypedDict):
    """One of a run's data sets. Its `sha256` is of the examples, whatever the file's format."""

    name: str
    pairs: int
    sha256: str


class PretrainedInfo(TypedDict):
    """The pretrained vectors that a run uses, which belong to the last `words` of its vocabulary.

    `coverage` says for `train`, `valid` and `test` how much of the text has a vector.
    """

    name: str
    sha256: str
    words: int
    dimensions: int
    coverage: dict[str, Coverage]


class SeedTraining(TypedDict):
    """How one seed's training went.

    Attributes:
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


class EpochRecord(TypedDict):
    """One epoch of a seed's history, counted from 1. The losses are means without the penalties.

    Each data set that `train` watches adds `NAME_loss`, `NAME_accuracy` and `NAME_predicted`, which lists the
    share of each answer.
    """

    epoch: int
    train_loss: float
    valid_loss: float
    valid_accuracy: float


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


class Evaluation(RunDescription, total=False):
    """A run's scores on a data set, beside the keys of `RunDescription`.

    Attributes:
        accuracy: The share of the examples that get their gold label.
        macro_f1: The mean F1 over the labels that are gold or predicted at least once.
        examples: How many examples were scored.
        skipped: How many rows the reader left out.
        commonest_label: The accuracy of always answering with this data's commonest label.
        size_unit: What a tree's size counts: `operators` in propositional logic, and otherwise `words`.
        by_size: The accuracy at each size of tree.
        size_band: How many sizes each entry of `by_size` covers.
        by_file: The accuracy on each file.
        confusion: Each seed's confusion matrix.
        worst_errors: The errors whose gold label is least probable, twelve at most.
        trained_on: How many of the examples the run was trained or validated on.
        unknown_words: How many distinct words of the data the run lacks.
        data_labelling: `published` or `sound`, if this data's labels are one of those.
        data_format: The layout of the data's files, with the columns that were used.
        merged_labels: The run's labels that count as one, as neutral and contradiction do on a two-way set.
    """

    accuracy: Summary
    macro_f1: Summary
    examples: int
    skipped: int
    commonest_label: float
    size_unit: str
    by_size: list[SizeAccuracy]
    size_band: int
    by_file: list[FileAccuracy]
    confusion: Confusions
    worst_errors: list[WorstError]
    trained_on: int
    unknown_words: int
    data_labelling: str | None
    data_format: str
    merged_labels: list[str]


class Advice(TypedDict):
    """A `problem` in the training of some `seeds`, and in `text` what shows it and what to try."""

    problem: Problem
    seeds: list[int]
    text: str


class RunResults(Evaluation):
    """What `train` stores: the keys of `evaluate` on the test set, and an account of the training.

    The test scores are missing if there was no test set, or at a point of a sweep where every seed diverged.
    A stored file may lack newer keys too, until its command is repeated.

    Attributes:
        valid_accuracy: At each seed's best epoch, or `None` if every seed diverged.
        train_accuracy: The same, on a fixed sample of up to 5,000 of the examples that were trained on.
        advice: What went wrong in training, if anything.
        recipe_for: The shape of the data, if the recipe is the default for that shape.
        parameters: The number of trained values in one seed.
        format: The version of the run folder's format.
        baselines: The test accuracy of models that do not compare the sentences.
        command: A shell command, or else a Python call, that makes this run again.
    """

    valid_accuracy: Summary | None
    train_accuracy: Summary | None
    advice: list[Advice]
    parameters: int
    training: list[SeedTraining]
    format: int
    recipe: str
    recipe_for: str | None
    vectors: PretrainedInfo | None
    baselines: Baselines
    command: str
