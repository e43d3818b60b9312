"""The table of models, and from it which settings apply to a run.

To add a model, define its `Composition` or `Encoder` under its name in capitals, and add a line to `MODELS`.
"""

from typing import Any, NamedTuple, TypedDict

from tensornli.settings.config import BUILT_IN_OPTIMIZERS, OPTIMIZERS, Config

# These apply only where a model or an optimizer reads them. Every other field of `Config` always applies.
PARTICULAR_SETTINGS = (
    "rank",
    "maps",
    "activation",
    "compare_activation",
    "split_activation",
    "identity_scale",
    "layer_norm",
    "tensor_rate",
    "tensor_scale",
    "bracket_tokens",
    "max_sentences",
    "own_cost",
    "decay",
    "share_subtrees",
)

_RATE = ("learning_rate", "schedule")

# What the usual kinds of model read.
TREE = ("share_subtrees",)  # A `Composition` with no activation, or with its own.
LAYER = ("activation", "identity_scale", "layer_norm", *TREE)  # One that the chosen activation follows.
PRODUCT_LAYER = (*LAYER, "split_activation")  # The same with two terms.
_TENSOR = ("tensor_rate", "tensor_scale")
TENSOR_LAYER = (*PRODUCT_LAYER, *_TENSOR)  # The same with a full tensor V.
SEQUENCE = ("bracket_tokens",)  # An `Encoder`.
DOCUMENT = (*SEQUENCE, "max_sentences")
# A comparison does not read these.
_AT_NODES_ONLY = ("identity_scale", "layer_norm", *_TENSOR, *TREE)


class Model(NamedTuple):
    """All that is declared of a model.

    Attributes:
        name: What `--model` takes.
        summary: What `tensornli models` prints.
        code: The module that defines its function, which is imported on first use. For a model from
            `register_model`, the function itself.
        reads: The `PARTICULAR_SETTINGS` that the function reads when it encodes a sentence.
        function: The function's name, if it is not the model's.
        comparison: The name of the function that compares two sentences.
        compares: False for a layer that needs more than two vectors, and so cannot be a comparison.
        like: The function whose settings it gets from a recipe, if not its own.
    """

    name: str
    summary: str
    code: Any
    reads: tuple[str, ...]
    function: str = ""
    comparison: str = "matrix"
    compares: bool = True
    like: str = ""

    @property
    def composition(self) -> str:
        """What `Config.composition` holds for this model."""
        return self.function or self.name

    @property
    def tuned_as(self) -> str:
        return self.like or self.composition

    @property
    def reads_as_comparison(self) -> list[str]:
        others = (each for each in self.reads if each not in _AT_NODES_ONLY)
        return ["compare_activation" if each == "activation" else each for each in others]


_CORE, _RECURSIVE, _RECURRENT = "core.composition", "zoo.recursive", "zoo.recurrent"
_AUTOENCODER, _CONVOLUTIONAL, _MIXTURES = "zoo.autoencoder", "zoo.convolutional", "zoo.mixtures"
_FACTORED, _RECONSTRUCTING = ("rank", *PRODUCT_LAYER), ("identity_scale", "own_cost")

_BUILT_IN = (
    Model("trnn", "f(W[x; y] + b), thesis eq. 4.3", _CORE, LAYER, function="matrix"),
    Model(
        "trntn",
        "f(x'Vy + W[x; y] + b), thesis eq. 4.4",
        _CORE,
        TENSOR_LAYER,
        function="tensor",
        comparison="tensor",
    ),
    Model("pml", "f(V(x * y) + W[x; y] + b), thesis section 6.5.2", _CORE, PRODUCT_LAYER, comparison="pml"),
    Model("factored", "f(U(Px * Qy) + W[x; y] + b), thesis eq. 3.5", _CORE, _FACTORED, comparison="factored"),
    Model("sum", "x + y, the baseline", _CORE, TREE),
    Model("rntn", "Socher's tensor, over both children joined", _RECURSIVE, TENSOR_LAYER),
    Model("tucker", "a small tensor between projections", _RECURSIVE, _FACTORED),
    Model("untied", "a matrix for each pair of syntactic categories", _RECURSIVE, LAYER, compares=False),
    Model("mvrnn", "each phrase is a vector and a matrix", _RECURSIVE, ("identity_scale", *TREE)),
    Model("treelstm", "an LSTM cell with two children", _RECURSIVE, TREE),
    Model("rae", "a tRNN that must also reconstruct its children", _AUTOENCODER, _RECONSTRUCTING + TREE),
    Model(
        "rae_greedy", "the same, over trees that it builds itself", _AUTOENCODER, _RECONSTRUCTING + SEQUENCE
    ),
    Model("rnn", "Elman's network, over the words in order", _RECURRENT, SEQUENCE),
    Model("lstm", "long short-term memory", _RECURRENT, SEQUENCE),
    Model("gru", "gated recurrent units", _RECURRENT, SEQUENCE),
    Model("mirnn", "an RNN with multiplicative integration, thesis eq. 3.3", _RECURRENT, SEQUENCE),
    Model("milstm", "an LSTM with multiplicative integration", _RECURRENT, SEQUENCE),
    Model(
        "tensor_rnn", "each word picks a transition matrix, thesis eq. 3.4", _RECURRENT, _TENSOR + SEQUENCE
    ),
    Model("mrnn", "the same, factorised, thesis eq. 3.5", _RECURRENT, ("rank", *SEQUENCE)),
    Model("mlstm", "an LSTM with that factorised transition", _RECURRENT, ("rank", *SEQUENCE)),
    Model(
        "dcnn", "wide convolutions, folding and dynamic k-max pooling", _CONVOLUTIONAL, ("maps", *SEQUENCE)
    ),
    Model("document_cnn", "convolutions from words to sentences to a document", _CONVOLUTIONAL, DOCUMENT),
    Model("transformer", "self-attention, then the mean over words", "zoo.transformer", SEQUENCE),
    Model("additive", "another name for sum", _CORE, TREE, function="sum"),
    Model("weighted", "ax + by", _MIXTURES, TREE),
    Model("multiplicative", "x * y", _MIXTURES, TREE),
    Model("combined", "ax + by + c(x * y)", _MIXTURES, TREE),
    Model("circular_convolution", "the tensor product, summed along its diagonals", _MIXTURES, TREE),
    Model("dilation", "y, stretched along x", _MIXTURES, TREE),
    Model("discocat", "typed word tensors, contracted as the grammar says", _MIXTURES, TREE),
)
MODELS = {model.name: model for model in _BUILT_IN}  # `register_model` adds to it.

# This one serves as `--comparison`, and is not listed as a model.
_DISTANCE = Model("distance", "f(V[x * y; |x - y|] + W[x; y] + b)", _RECURSIVE, PRODUCT_LAYER)


def models_by_function() -> dict[str, Model]:
    """The record for each name that `Config.composition` and `Config.comparison` can hold."""
    return {model.composition: model for model in (*MODELS.values(), _DISTANCE)}


class DeclaredSettings(TypedDict):
    """The settings that each part of a run reads, besides those that apply to every run."""

    models: dict[str, list[str]]
    comparisons: dict[str, list[str]]
    optimizers: dict[str, list[str]]


def declared_settings() -> DeclaredSettings:
    """What each model and optimizer reads, and each comparison that has an activation."""
    layers = {name: x for name, x in models_by_function().items() if x.compares and "activation" in x.reads}
    return {
        "models": {name: list(model.reads) for name, model in MODELS.items()},
        "comparisons": {name: model.reads_as_comparison for name, model in layers.items()},
        "optimizers": {name: list(optimizer.settings) for name, optimizer in OPTIMIZERS.items()},
    }


def unread_settings(config: Config) -> list[str]:
    """The settings that no part of this run reads."""
    functions = models_by_function()
    is_built_in = config.optimizer in BUILT_IN_OPTIMIZERS  # A user's own brings its rate and its schedule.
    read = {
        *functions[config.composition].reads,
        *functions[config.comparison].reads_as_comparison,
        *((*_RATE, *OPTIMIZERS[config.optimizer].settings) if is_built_in else ()),
        *(["own_cost"] if config.senses > 1 else []),
    }
    return [name for name in (*PARTICULAR_SETTINGS, *_RATE) if name not in read]


def part_that_ignores(name: str, config: Config) -> str:
    """The part of a run that a user would expect to read this setting, for a warning."""
    if name in _RATE or any(name in optimizer.settings for optimizer in OPTIMIZERS.values()):
        return config.optimizer if config.optimizer in BUILT_IN_OPTIMIZERS else "an optimizer of your own"
    if name == "compare_activation":
        return f"the comparison {config.comparison}"
    if config.composition != MODELS[config.model].composition:
        return f"the composition {config.composition}"
    return config.model


def describe_readers(name: str) -> str:
    """Says what reads one of the `PARTICULAR_SETTINGS`, for its flag's help.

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
    if name == "own_cost":
        phrases.append("--senses")
    return f"Applies to {'; and to '.join(phrases)}."
