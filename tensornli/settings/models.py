"""The models by name, with the settings that each reads. A model's code is imported when first used.

Which settings apply to which model, comparison and optimizer, as their tables declare it.
"""

from collections.abc import Iterable
from typing import NamedTuple, TypedDict

from tensornli.settings.config import OPTIMIZERS, Config


class Kind(NamedTuple):
    """The settings that every function of a kind reads when it encodes a sentence, and when it compares."""

    encoding: tuple[str, ...]
    comparing: tuple[str, ...] = ()


# A `Composition` with no activation, or with activations of its own.
TREE = Kind(("share_subtrees",))
# A `Composition` that gives W[x; y] + b or the like, for the chosen activation to follow.
LAYER = Kind(("activation", "identity_scale", "share_subtrees"), ("compare_activation",))
# The same with a product term beside it, which can be activated apart.
PRODUCT_LAYER = Kind((*LAYER.encoding, "split_activation"), (*LAYER.comparing, "split_activation"))
# A `LAYER` that also takes its children's categories, and so cannot compare.
TAGGED_LAYER = Kind(LAYER.encoding)
# An `Encoder` of words in order, and one of documents.
SEQUENCE = Kind(("bracket_tokens",))
DOCUMENT = Kind(("bracket_tokens", "max_sentences"))


class Model(NamedTuple):
    """One line of the table.

    Attributes:
        name: What `--model` takes.
        summary: What `tensornli models` prints.
        kind: One of the kinds above.
        file: The module of `models/zoo` that defines the function, under the model's name in capitals.
            Without one, the function is in `core/composition.py`, or was registered.
        settings: The fields of `Config` that the function reads, besides those of its kind.
        function: The name of the function that encodes a sentence, if it is not the model's.
        comparison: The name of the function that compares two sentences.
    """

    name: str
    summary: str
    kind: Kind
    file: str = ""
    settings: tuple[str, ...] = ()
    function: str = ""
    comparison: str = "matrix"

    @property
    def composition(self) -> str:
        """The name of the function that encodes a sentence."""
        return self.function or self.name


_RECONSTRUCTION = ("identity_scale", "own_cost")

_BUILT_IN = (
    Model("trnn", "f(W[x; y] + b), thesis eq. 4.3", LAYER, function="matrix"),
    Model(
        "trntn",
        "f(x'Vy + W[x; y] + b), thesis eq. 4.4",
        PRODUCT_LAYER,
        function="tensor",
        comparison="tensor",
    ),
    Model("pml", "f(V(x * y) + W[x; y] + b), thesis section 6.5.2", PRODUCT_LAYER, comparison="pml"),
    Model(
        "factored",
        "f(U(Px * Qy) + W[x; y] + b), thesis eq. 3.5",
        PRODUCT_LAYER,
        settings=("rank",),
        comparison="factored",
    ),
    Model("sum", "x + y, the baseline", TREE),
    Model("rntn", "Socher's tensor, over both children joined", PRODUCT_LAYER, "tensors"),
    Model("tucker", "a small tensor between projections", PRODUCT_LAYER, "tensors", ("rank",)),
    Model("untied", "a matrix for each pair of syntactic categories", TAGGED_LAYER, "untied"),
    Model("mvrnn", "each phrase is a vector and a matrix", TREE, "mvrnn", ("identity_scale",)),
    Model("treelstm", "an LSTM cell with two children", TREE, "treelstm"),
    Model("rae", "a tRNN that must also reconstruct its children", TREE, "autoencoder", _RECONSTRUCTION),
    Model(
        "rae_greedy", "the same, over trees that it builds itself", SEQUENCE, "autoencoder", _RECONSTRUCTION
    ),
    Model("rnn", "Elman's network, over the words in order", SEQUENCE, "recurrent"),
    Model("lstm", "long short-term memory", SEQUENCE, "recurrent"),
    Model("gru", "gated recurrent units", SEQUENCE, "recurrent"),
    Model("mirnn", "an RNN with multiplicative integration, thesis eq. 3.3", SEQUENCE, "recurrent"),
    Model("milstm", "an LSTM with multiplicative integration", SEQUENCE, "recurrent"),
    Model("tensor_rnn", "each word picks a transition matrix, thesis eq. 3.4", SEQUENCE, "recurrent"),
    Model("mrnn", "the same, factorised, thesis eq. 3.5", SEQUENCE, "recurrent", ("rank",)),
    Model("mlstm", "an LSTM with that factorised transition", SEQUENCE, "recurrent", ("rank",)),
    Model(
        "dcnn", "wide convolutions, folding and dynamic k-max pooling", SEQUENCE, "convolutional", ("maps",)
    ),
    Model("document_cnn", "convolutions from words to sentences to a document", DOCUMENT, "convolutional"),
    Model("transformer", "self-attention, then the mean over words", SEQUENCE, "transformer"),
    Model("additive", "another name for sum", TREE, function="sum"),
    Model("weighted", "ax + by", TREE, "mixtures"),
    Model("multiplicative", "x * y", TREE, "mixtures"),
    Model("combined", "ax + by + c(x * y)", TREE, "mixtures"),
    Model("circular_convolution", "the tensor product, summed along its diagonals", TREE, "mixtures"),
    Model("dilation", "y, stretched along x", TREE, "mixtures"),
    Model("discocat", "typed word tensors, contracted as the grammar says", TREE, "mixtures"),
)

MODELS = {model.name: model for model in _BUILT_IN}  # `register_model` adds to it.

# A function for `--comparison` that is no model's own.
_DISTANCE = Model("distance", "f(V[x * y; |x - y|] + W[x; y] + b)", PRODUCT_LAYER)


def models_by_function() -> dict[str, Model]:
    """Gives each name that `composition` and `comparison` can hold, with the line that describes it."""
    return {model.composition: model for model in (*MODELS.values(), _DISTANCE)}


# These apply only where a table says so. Every other field of `Config` applies to every run.
PARTICULAR_SETTINGS = (
    "rank",
    "maps",
    "activation",
    "compare_activation",
    "split_activation",
    "identity_scale",
    "bracket_tokens",
    "max_sentences",
    "own_cost",
    "decay",
    "share_subtrees",
)
_READ_BY_SENSES = ("own_cost",)


class DeclaredSettings(TypedDict):
    """The settings that each part of a run reads, besides those that apply to every run."""

    models: dict[str, list[str]]
    comparisons: dict[str, list[str]]
    optimizers: dict[str, list[str]]


def declared_settings() -> DeclaredSettings:
    """Lists what each model and optimizer reads, and each comparison that has an activation.

    Examples:
        >>> declared = declared_settings()
        >>> declared["models"]["dcnn"], declared["optimizers"]["rmsprop"]
        (['maps', 'bracket_tokens'], ['decay'])
    """
    layers = {name: model for name, model in models_by_function().items() if model.kind.comparing}
    return {
        "models": {name: _when_encoding(model) for name, model in MODELS.items()},
        "comparisons": {name: _when_comparing(model) for name, model in layers.items()},
        "optimizers": {name: list(optimizer.settings) for name, optimizer in OPTIMIZERS.items()},
    }


def unread_settings(config: Config) -> list[str]:
    """Lists the settings that no part of this run reads.

    Examples:
        >>> "rank" in unread_settings(Config(composition="matrix", comparison="matrix"))
        True
        >>> "rank" in unread_settings(Config(composition="matrix", comparison="factored"))
        False
    """
    functions = models_by_function()
    read = {
        *_when_encoding(functions[config.composition]),
        *_when_comparing(functions[config.comparison]),
        *OPTIMIZERS[config.optimizer].settings,
        *(_READ_BY_SENSES if config.senses > 1 else ()),
    }
    return [name for name in PARTICULAR_SETTINGS if name not in read]


def part_that_ignores(name: str, config: Config) -> str:
    """Names the part of a run that a user would expect to read this setting, for a warning."""
    if any(name in optimizer.settings for optimizer in OPTIMIZERS.values()):
        return config.optimizer
    if name == "compare_activation":
        return f"the comparison {config.comparison}"
    if config.composition != MODELS[config.model].composition:
        return f"the composition {config.composition}"
    return config.model


def describe_readers(name: str) -> str:
    """Says what reads one of the `PARTICULAR_SETTINGS`, for its flag's help.

    Examples:
        >>> describe_readers("decay")
        'Applies to --optimizer: adadelta, rmsprop.'
    """
    declared = declared_settings()
    by_flag = {
        "--model": declared["models"],
        "--comparison": declared["comparisons"],
        "--optimizer": declared["optimizers"],
    }
    phrases = []
    for flag, parts in by_flag.items():
        if readers := [part for part, settings in parts.items() if name in settings]:
            phrases.append(f"{flag}: {', '.join(readers)}")
    if name in _READ_BY_SENSES:
        phrases.append("--senses")
    return f"Applies to {'; and to '.join(phrases)}."


def _when_encoding(model: Model) -> list[str]:
    return _without_repeats((*model.settings, *model.kind.encoding))


def _when_comparing(model: Model) -> list[str]:
    return _without_repeats((*model.settings, *model.kind.comparing))


def _without_repeats(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))
