"""What some encoders can say of their answer: a document's salient sentences, or the trees they built.

What a trained run answers: to one typed example, or to each row of a file.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NotRequired, TypedDict, final

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int
from scipy import special

from tensornli.core.composition import Params
from tensornli.core.network import Classifier
from tensornli.errors import InputError
from tensornli.io.example_files import Source
from tensornli.io.formats import Reading
from tensornli.io.sentences import DEFAULT_RULE, build_trees, is_tree, tokenise
from tensornli.io.tokeniser import normalise_text
from tensornli.logic.english.readings import bracket_english
from tensornli.logic.lexicon import task_lexicon
from tensornli.logic.syntax import read_sentence
from tensornli.runs.evaluation import describe_run, unknown_words
from tensornli.runs.patching import apply_patches, encode_sites
from tensornli.runs.run import Run
from tensornli.runs.sites import Site, locate
from tensornli.stats import RunDescription
from tensornli.tasks.languages import is_compquant
from tensornli.trees.batch import Batch
from tensornli.trees.examples import GIVEN, NO_LABEL, RELATIONS, Dataset, Example
from tensornli.trees.tree import Tree, parse_tree
from tensornli.trees.word_batches import PaddedText
from tensornli.zoo.sequence_encoder import Encoder, SequenceReader

_SALIENT_SENTENCES = 3
_INTEGRATION_STEPS = 16


class SalientSentence(TypedDict):
    """A sentence of a document, with its `number` from 1 and its `salience`, averaged over seeds."""

    number: int
    salience: float
    sentence: str


class Explanation(TypedDict):
    """What an encoder can say of one answer. Most models give neither key.

    Attributes:
        salient: From an encoder of documents: the three sentences that speak most for the answer.
        built: From an encoder that builds its own trees: the first seed's tree of each sentence.
    """

    salient: NotRequired[list[SalientSentence]]
    built: NotRequired[list[str]]


def explain(run: Run, data: Dataset) -> list[Explanation]:
    """Says what the run's encoder can of each example.

    Args:
        run: A trained run.
        data: Examples whose labels are the answers to explain.

    Returns:
        An explanation for each example, in order. It is empty if the model has none to give.
    """
    encoder = run.network.classifier.reader.function
    if isinstance(encoder, Encoder) and encoder.documents and run.arity == 1:
        return [{"salient": sentences} for sentences in _salient_sentences(run, data)]
    if isinstance(encoder, Encoder) and encoder.joins:
        return [{"built": trees} for trees in _built_trees(run, data)]
    return [{} for _ in data]


@partial(jax.jit, static_argnums=0)
def salience(classifier: Classifier, params: Params, batch: Batch) -> Float[Array, "examples sentences"]:
    """Gives each sentence's part in the margin of the label's logit over the mean logit.

    It is the gradient times the word vectors, summed over the sentence. Denil et al. (2014) take the
    gradient at the document itself, where a confident tanh is flat. Here it is averaged along the line
    from zero to the document. Pooling makes the gradient jump, so the parts need not add up to the margin.
    """
    reader, text = classifier.reader, batch.forest
    assert isinstance(reader, SequenceReader) and isinstance(text, PaddedText)
    leaves = classifier.leaves(params, batch)[0]
    (mask,) = text.masks
    # Equal documents are read only once, so their gradients would add up.
    copies = jnp.zeros(len(mask)).at[text.roots].add(batch.mask)[text.roots]

    def total_margin(leaves: Array) -> Array:
        vectors, _ = reader.read(params["compose"], leaves, text)
        logits = classifier.head(params, vectors)
        of_label = jnp.sum(logits * jax.nn.one_hot(batch.labels, classifier.classes), axis=1)
        return jnp.sum((of_label - logits.mean(axis=1)) * batch.mask / copies)

    scales = (jnp.arange(_INTEGRATION_STEPS) + 0.5) / _INTEGRATION_STEPS
    gradients = jax.lax.map(lambda scale: jax.grad(total_margin)(scale * leaves), scales)
    parts = (gradients.mean(axis=0) * leaves).reshape(*mask.shape, -1)  # [documents, sentences, words, d]
    return jnp.sum(parts, axis=(2, 3))[text.roots]


def _salient_sentences(run: Run, data: Dataset) -> list[list[SalientSentence]]:
    classifier = run.network.classifier
    weights = [run.params(seed) for seed in run.seeds if seed not in run.diverged]
    saliences = [
        row
        for batch in run.network.cut_in_order(data).each()
        for row in np.mean([salience(classifier, params, batch) for params in weights], axis=0)
    ]
    return [
        _most_salient(classifier.input_form.sentences(example.premise), row)
        for example, row in zip(data, saliences, strict=False)  # The last batch is padded.
    ]


def _most_salient(
    sentences: Sequence[Sequence[str]], saliences: Float[np.ndarray, "padded"]
) -> list[SalientSentence]:
    best = np.argsort(-saliences[: len(sentences)], kind="stable")[:_SALIENT_SENTENCES].tolist()
    return [
        {"number": n + 1, "salience": float(saliences[n]), "sentence": " ".join(sentences[n])} for n in best
    ]


def _built_trees(run: Run, data: Dataset) -> list[list[str]]:
    """Gives the first seed's bracketing of each sentence of each example."""
    classifier = run.network.classifier
    params = run.params(next(seed for seed in run.seeds if seed not in run.diverged))
    by_example: list[Int[np.ndarray, "sentences steps"]] = []
    for batch in run.network.cut_in_order(data).each():
        # A batch has all of its premises first, and then all of its hypotheses.
        by_side = np.split(np.asarray(_join_positions(classifier, params, batch)), run.arity)
        by_example.extend(np.stack(by_side, axis=1))

    def bracketed(sentence: Tree, positions: Int[np.ndarray, "steps"]) -> str:
        parts = [Tree.leaf(word) for word in classifier.input_form.sentences(sentence)[0]]
        for at in positions[: len(parts) - 1]:
            parts[at : at + 2] = [Tree.pair(parts[at], parts[at + 1])]
        return str(parts[0])

    return [
        list(map(bracketed, example.sentences, positions))
        for example, positions in zip(data, by_example, strict=False)  # The last batch is padded.
    ]


@partial(jax.jit, static_argnums=0)
def _join_positions(classifier: Classifier, params: Params, batch: Batch) -> Int[Array, "sentences steps"]:
    """Gives, step by step, the position of the part that the encoder joined to its right neighbour."""
    reader, text = classifier.reader, batch.forest
    assert isinstance(reader, SequenceReader) and isinstance(text, PaddedText)
    encoder, longest = reader.function, max(mask.shape[1] for mask in text.masks)

    def padded_positions(words: Array, mask: Array) -> Array:
        assert encoder.joins
        positions = encoder.joins(encoder.apply(params["compose"], words, mask))
        return jnp.pad(positions, (0, longest - len(positions)))

    return reader.map_texts(padded_positions, classifier.leaves(params, batch)[0], text)


BySeed = dict[int, Float[np.ndarray, "examples classes"]]


class Answer(TypedDict):
    """A run's answer to one example.

    Attributes:
        label: The label with the most probability.
        probabilities: Each label's probability, averaged over seeds.
        premise: For a pair: the premise as it was read, in brackets.
        hypothesis: For a pair: the hypothesis, likewise.
        sentence: For a single sentence: that sentence, likewise.
    """

    label: str
    probabilities: dict[str, float]
    premise: NotRequired[str]
    hypothesis: NotRequired[str]
    sentence: NotRequired[str]


@final
class Prediction(Answer, Explanation, RunDescription):
    """What `predict` gives, beside the keys of `Answer`, `Explanation` and `RunDescription`.

    Attributes:
        per_seed: Each seed's own label, or `None` if it diverged.
        unknown_words: The words that the run lacks.
    """

    per_seed: list[str | None]
    unknown_words: list[str]


class RowPrediction(Answer, Explanation):
    """What `predict_file` gives for one row, beside the keys of `Answer` and `Explanation`.

    Attributes:
        file: The file that the row is in. It is empty if the example came from no file.
        line: The row's line in that file.
        gold: The row's own label, if it has one.
    """

    file: str
    line: int
    gold: str | None


def predict(
    run: Run,
    premise: Tree | str,
    hypothesis: Tree | str | None = None,
    *,
    patch: Mapping[Site, Callable[..., Any]] | None = None,
    **options: Any,
) -> Prediction:
    """Asks a run about one pair of sentences, or about one sentence.

    Args:
        run: A trained run.
        premise: The premise, or the single sentence: a tree, a bracketed string or a plain one.
        hypothesis: The hypothesis, likewise. A run on single sentences takes none.
        patch: For each of some nodes, a function from its vector to the one that takes its place. A node is
            named by its bracketed phrase or, if that occurs twice, as in `("premise", (0, 1))`.
        **options: `trees` and `brackets`, as for `read_pairs`.

    Returns:
        The label with the most probability over seeds, every label's probability, and each seed's
            own label.
    """
    if run.arity != (1 if hypothesis is None else 2):
        wanted = "one sentence" if run.arity == 1 else "a premise and a hypothesis"
        raise InputError(f"{run.folder}: takes {wanted}; put quotes around a sentence of several words")
    reading, any_label = Reading.of(**options), run.labels[0]
    if hypothesis is None:
        sentence = read_typed(run, premise, "sentence", reading)
        data = Dataset((Example(any_label, sentence),), "the sentence")
    else:
        pair = (
            read_typed(run, premise, "premise", reading),
            read_typed(run, hypothesis, "hypothesis", reading),
        )
        data = Dataset((Example(any_label, *pair),), "the pair")
    data = run.network.respell(data)

    logits = _patched_logits(run, data, patch) if patch else run.logits(data)
    by_seed = {seed: rows[0] for seed, rows in _probabilities(logits).items()}
    answer = _answer(run, data.examples[0], np.mean(list(by_seed.values()), axis=0))
    # An explanation would be that of the network without its patches.
    (explanation,) = [Explanation()] if patch else explain(run, data.relabel([answer["label"]]))
    return {
        **answer,
        **explanation,
        "per_seed": [run.labels[by_seed[seed].argmax()] if seed in by_seed else None for seed in run.seeds],
        "unknown_words": unknown_words(run, data),
        **describe_run(run),
    }


def predict_file(run: Run, data: Source, **options: Any) -> list[RowPrediction]:
    """Asks a run about every row of a file, whether or not the rows have labels.

    Args:
        run: A trained run.
        data: A file, a list of files or a data set.
        **options: How to read the files, as for `read_pairs`.

    Returns:
        An answer for each row, in order, with the row's place and its own label.
    """
    data = run.network.read(data, Reading.of(**options), labelled=False)
    unknown_words(run, data)  # For its warning.
    # Encoding needs labels that the run knows, though the logits do not depend on them.
    by_seed = _probabilities(run.logits(data.relabel(run.labels[0] for _ in data)))
    means = np.mean(list(by_seed.values()), axis=0)
    answers = [_answer(run, example, mean) for example, mean in zip(data, means, strict=True)]
    explanations = explain(run, data.relabel(answer["label"] for answer in answers))
    return [
        {
            "file": example.file,
            "line": example.line,
            "gold": None if example.label == NO_LABEL else example.label,
            **answer,
            **explanation,
        }
        for example, answer, explanation in zip(data, answers, explanations, strict=True)
    ]


def read_typed(run: Run, sentence: Tree | str, name: str, reading: Reading) -> Tree:
    """Makes a tree of a sentence as a user typed it, in the way that suits the run's training data.

    Args:
        run: The run that is to read the tree.
        sentence: A tree, which stays as it is, or a bracketed or plain string.
        name: What a message calls the sentence, such as `premise`.
        reading: What the user said about trees and brackets, which comes before any guess.

    Returns:
        The sentence's tree.
    """
    tree = sentence if isinstance(sentence, Tree) else _tree_of_text(run, sentence, name, reading)
    return tree if run.network.spelling.legacy else tree.without_function_tags()


def _tree_of_text(run: Run, sentence: str, name: str, reading: Reading) -> Tree:
    text = normalise_text(sentence.strip())
    try:
        if run.lexicon and run.trees == GIVEN and "(" not in text and not reading.given():
            if run.labels == RELATIONS:
                return read_sentence(text, run.lexicon.words, run.lexicon)
            return bracket_english(text, run.lexicon)
        if _was_trained_on_a_task(run) and not reading.given():
            return read_sentence(text, run.vocabulary.words)
        if _must_parse_brackets(run, text, reading):
            return parse_tree(text, reading.tagged)
        rule = reading.trees or (DEFAULT_RULE if run.trees == GIVEN else run.trees)
        (tree,) = build_trees([tokenise(text, run.network.spelling.legacy)], rule)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    run.network.warn_of_other_trees(Dataset((Example(NO_LABEL, tree),), f"the {name}", trees=rule))
    return tree


def _was_trained_on_a_task(run: Run) -> bool:
    """Says whether most of the run's words are those of the logic tasks, whose grammar is known."""
    words = run.vocabulary.words
    return run.trees == GIVEN and len(set(task_lexicon().words).intersection(words)) > len(words) / 2


def _must_parse_brackets(run: Run, text: str, reading: Reading) -> bool:
    if reading.brackets:
        return reading.brackets != "text"
    # A formal language's trees are part of its meaning, so no rule makes them up unless it is asked to.
    is_formal = run.trees == GIVEN and run.labels == RELATIONS
    return (is_formal and not reading.trees) or is_tree(text)


def _patched_logits(run: Run, data: Dataset, patch: Mapping[Site, Callable[..., Any]]) -> BySeed:
    """Patches one example from its words up, so each function sees what the patches under it have made."""
    if not isinstance(patch, Mapping) or not all(map(callable, patch.values())):
        raise InputError(
            "patch must be a dict from phrases to functions, as in {'( not walk )': lambda x: -x}"
        )
    network, (example,) = run.network, data
    functions = {locate(example, site, is_compquant(network.words)): each for site, each in patch.items()}
    if len(functions) < len(patch):
        raise InputError("patch names one node twice")
    places = sorted(functions, key=lambda place: (place.is_root(example), place.node))
    sited = encode_sites(network.classifier, network.vocabulary, network.labels, data, [[x] for x in places])
    in_order = [functions[place] for place in places]
    logits = {
        seed: np.asarray(apply_patches(network.classifier, run.params(seed), sited, in_order))
        for seed in run.undiverged()
    }
    if not np.isfinite(list(logits.values())).all():
        raise InputError("under this patch the network's output is not finite, so there is no answer")
    return logits


def _probabilities(logits: BySeed) -> BySeed:
    return {seed: special.softmax(each.astype(np.float64), axis=1) for seed, each in logits.items()}


def _answer(run: Run, example: Example, probabilities: Float[np.ndarray, "classes"]) -> Answer:
    answer: Answer = {
        "label": run.labels[probabilities.argmax()],
        "probabilities": dict(zip(run.labels, probabilities.tolist(), strict=True)),
    }
    if run.arity == 2:
        answer["premise"] = str(example.premise)
        answer["hypothesis"] = str(example.hypothesis)
    else:
        answer["sentence"] = str(example.premise)
    return answer
