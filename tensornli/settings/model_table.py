"""The models by name. This loads no JAX: a model's code is imported when it is first used."""

from typing import NamedTuple


class Model(NamedTuple):
    """A name for the function that reads a sentence, and for the one that compares two.

    `file` is the module in `models/zoo` that defines the first, under its name in capitals.
    """

    composition: str
    comparison: str
    summary: str = ""
    file: str = ""


def _in(file: str, name: str, summary: str) -> dict[str, Model]:
    return {name: Model(name, "matrix", summary, file)}


MODELS = {
    "trnn": Model("matrix", "matrix", "f(W[x; y] + b), thesis eq. 4.3"),
    "trntn": Model("tensor", "tensor", "f(x'Vy + W[x; y] + b), thesis eq. 4.4"),
    "pml": Model("pml", "pml", "f(V(x * y) + W[x; y] + b), thesis section 6.5.2"),
    "factored": Model("factored", "factored", "f(U(Px * Qy) + W[x; y] + b), thesis eq. 3.5"),
    "sum": Model("sum", "matrix", "x + y, the baseline"),
    **_in("tensors", "rntn", "Socher's tensor, over both children joined"),
    **_in("tensors", "tucker", "a small tensor between projections"),
    **_in("untied", "untied", "a matrix for each pair of syntactic categories"),
    **_in("mvrnn", "mvrnn", "each phrase is a vector and a matrix"),
    **_in("treelstm", "treelstm", "an LSTM cell with two children"),
    **_in("autoencoder", "rae", "a tRNN that must also reconstruct its children"),
    **_in("autoencoder", "rae_greedy", "the same, over trees that it builds itself"),
    **_in("recurrent", "rnn", "Elman's network, over the words in order"),
    **_in("recurrent", "lstm", "long short-term memory"),
    **_in("recurrent", "gru", "gated recurrent units"),
    **_in("multiplicative", "mirnn", "an RNN with multiplicative integration, thesis eq. 3.3"),
    **_in("multiplicative", "milstm", "an LSTM with multiplicative integration"),
    **_in("multiplicative", "tensor_rnn", "each word picks a transition matrix, thesis eq. 3.4"),
    **_in("multiplicative", "mrnn", "the same, factorised, thesis eq. 3.5"),
    **_in("multiplicative", "mlstm", "an LSTM with that factorised transition"),
    **_in("convolutional", "dcnn", "wide convolutions, folding and dynamic k-max pooling"),
    **_in("convolutional", "document_cnn", "convolutions from words to sentences to a document"),
    **_in("transformer", "transformer", "self-attention, then the mean over words"),
    "additive": Model("sum", "matrix", "another name for sum"),
    **_in("mixtures", "weighted", "ax + by"),
    **_in("mixtures", "multiplicative", "x * y"),
    **_in("mixtures", "combined", "ax + by + c(x * y)"),
    **_in("mixtures", "circular_convolution", "the tensor product, summed along its diagonals"),
    **_in("mixtures", "dilation", "y, stretched along x"),
    **_in("discocat", "discocat", "typed word tensors, contracted as the grammar says"),
}
