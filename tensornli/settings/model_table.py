"""The models by name, with the settings that each reads. A model's code is imported when first used."""

from typing import NamedTuple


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
            Without one, the function is in `models/composition.py`, or was registered.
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
    Model("mirnn", "an RNN with multiplicative integration, thesis eq. 3.3", SEQUENCE, "multiplicative"),
    Model("milstm", "an LSTM with multiplicative integration", SEQUENCE, "multiplicative"),
    Model("tensor_rnn", "each word picks a transition matrix, thesis eq. 3.4", SEQUENCE, "multiplicative"),
    Model("mrnn", "the same, factorised, thesis eq. 3.5", SEQUENCE, "multiplicative", ("rank",)),
    Model("mlstm", "an LSTM with that factorised transition", SEQUENCE, "multiplicative", ("rank",)),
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
    Model("discocat", "typed word tensors, contracted as the grammar says", TREE, "discocat"),
)

MODELS = {model.name: model for model in _BUILT_IN}  # `register_model` adds to it.

# A function for `--comparison` that is no model's own.
_DISTANCE = Model("distance", "f(V[x * y; |x - y|] + W[x; y] + b)", PRODUCT_LAYER)


def models_by_function() -> dict[str, Model]:
    """Gives each name that `composition` and `comparison` can hold, with the line that describes it."""
    return {model.composition: model for model in (*MODELS.values(), _DISTANCE)}
