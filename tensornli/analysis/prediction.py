"""A trained run's answer to one typed example or to each row of a file, with any explanation of it."""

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
from tensornli.io.sentences import DEFAULT_RULE, build_trees, is_tree, normalise_text, tokenise
from tensornli.logic.english.readings import bracket_english
from tensornli.logic.lexicon import task_lexicon
from tensornli.logic.syntax import read_sentence
from tensornli.runs.evaluation import unknown_words
from tensornli.runs.patching import Site, apply_patches, encode_sites, locate
from tensornli.runs.run import Run, describe_run
from tensornli.stats import RunDescription
from tensornli.tasks.languages import is_compquant
from tensornli.trees.batch import Batch
from tensornli.trees.examples import GIVEN, NO_LABEL, RELATIONS, Dataset, Example
from tensornli.trees.tree import Tree, parse_tree
from tensornli.trees.word_batches import PaddedText
from tensornli.zoo.readers import Encoder, SequenceReader

_SALIENT_SENTENCES = 3
_INTEGRATION_STEPS = 16

Logits = dict[int, Float[np.ndarray, "examples classes"]]  # By seed.


class SalientSentence(TypedDict):
    """A sentence of a document, with its `number` from 1 and its `salience`, averaged over seeds."""

    number: int
    salience: float
    sentence: str


class Answer(TypedDict):
    """A run's answer to one example.

    Attributes:
        label: The most probable label.
        probabilities: Each label's probability, averaged over seeds.
        premise: For a pair: the premise as it was read, in brackets.
        hypothesis: For a pair: the hypothesis, likewise.
        sentence: For a single sentence: that sentence, likewise.
        salient: From an encoder of documents: the three sentences that most support the answer.
        built: From an encoder that builds its own trees: the first seed's tree of each sentence.
    """

    label: str
    probabilities: dict[str, float]
    premise: NotRequired[str]
    hypothesis: NotRequired[str]
    sentence: NotRequired[str]
    salient: NotRequired[list[SalientSentence]]
    built: NotRequired[list[str]]


@final
class Prediction(Answer, RunDescription):
    """The result of `predict`, with each seed's own label (`None` if it diverged) and any unknown words."""

    per_seed: list[str | None]
    unknown_words: list[str]


class RowPrediction(Answer):
    """A result of `predict_file`, with the row's file (empty if none), its line and any label of its own."""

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
        premise: The premise, or the single sentence: a tree, a bracketed string or a plain one.
        hypothesis: The hypothesis, likewise. A run on single sentences takes none.
        patch: For each of some nodes, a function from its vector to the one that takes its place. A node is
            named by its bracketed phrase or, if that occurs twice, as in `("premise", (0, 1))`.
        **options: `trees` and `brackets`, as for `read_pairs`.

    Returns:
        The most probable label, every label's probability averaged over seeds, and each seed's own label.
    """
    if run.arity != (1 if hypothesis is None else 2):
        wanted = "one sentence" if run.arity == 1 else "a premise and a hypothesis"
        raise InputError(f"{run.name}: takes {wanted}; put quotes around a sentence of several words")
    reading = Reading.of(**options)
    typed = {"sentence": premise} if hypothesis is None else {"premise": premise, "hypothesis": hypothesis}
    trees: list[Any] = [read_typed(run, sentence, name, reading) for name, sentence in typed.items()]
    name = "the sentence" if hypothesis is None else "the pair"
    data = run.network.respell(Dataset((Example(run.labels[0], *trees),), name))

    logits = _patched_logits(run, data, patch) if patch else run.logits(data)
    (answer,) = _answers(run, data, logits)
    if not patch:  # An explanation would be that of the network without its patches.
        _explain(run, data, [answer])
    return {
        **answer,
        "per_seed": [run.labels[logits[seed].argmax()] if seed in logits else None for seed in run.seeds],
        "unknown_words": unknown_words(run, data),
        **describe_run(run),
    }


def predict_file(run: Run, data: Source, **options: Any) -> list[RowPrediction]:
    """Asks a run about every row of a file, whether or not the rows have labels.

    Args:
        data: A file, a list of files or a data set.
        **options: How to read the files, as for `read_pairs`.

    Returns:
        An answer for each row, in order, with the row's `file`, `line` and `gold` label.
    """
    data = run.network.read(data, Reading.of(**options), labelled=False)
    unknown_words(run, data)  # For its warning.
    # Encoding needs labels that the run knows, though the logits do not depend on them.
    answers = _answers(run, data, run.logits(data.relabel(run.labels[0] for _ in data)))
    _explain(run, data, answers)
    return [
        {"file": row.file, "line": row.line, "gold": None if row.label == NO_LABEL else row.label, **answer}
        for row, answer in zip(data, answers, strict=True)
    ]


def _answers(run: Run, data: Dataset, logits: Logits) -> list[Answer]:
    by_seed = special.softmax(np.array(list(logits.values()), np.float64), axis=2)
    answers = []
    for example, probabilities in zip(data, by_seed.mean(axis=0), strict=True):
        by_label = dict(zip(run.labels, probabilities.tolist(), strict=True))
        answer = Answer(label=run.labels[probabilities.argmax()], probabilities=by_label)
        if run.arity == 2:
            answer["premise"], answer["hypothesis"] = map(str, example.sentences)
        else:
            answer["sentence"] = str(example.premise)
        answers.append(answer)
    return answers


def _patched_logits(run: Run, data: Dataset, patch: Mapping[Site, Callable[..., Any]]) -> Logits:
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
    sited = encode_sites(network.input_form, data, [[x] for x in places])
    in_order = [functions[place] for place in places]
    logits = {
        seed: np.asarray(apply_patches(network.classifier, run.params(seed), sited, in_order))
        for seed in run.undiverged()
    }
    if not np.isfinite(list(logits.values())).all():
        raise InputError("under this patch the network's output is not finite, so there is no answer")
    return logits


def read_typed(run: Run, sentence: Tree | str, name: str, reading: Reading) -> Tree:
    """Makes a tree of a typed sentence, as suits the run's training data. Messages call it `name`."""
    try:
        tree = sentence if isinstance(sentence, Tree) else _tree_of_text(run, sentence, name, reading)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return tree if run.network.spelling.legacy else tree.without_function_tags()


def _tree_of_text(run: Run, sentence: str, name: str, reading: Reading) -> Tree:
    text, words = normalise_text(sentence.strip()), run.vocabulary.words
    if run.trees == GIVEN and not reading.given():  # A run on generated data has a known grammar.
        if run.lexicon and "(" not in text:
            if run.labels == RELATIONS:
                return read_sentence(text, run.lexicon.words, run.lexicon)
            return bracket_english(text, run.lexicon)
        if len(set(task_lexicon().words).intersection(words)) > len(words) / 2:
            return read_sentence(text, words)
    # A formal language's trees are part of its meaning, so no rule makes them up unless it is asked to.
    needs_brackets = run.trees == GIVEN and run.labels == RELATIONS and not reading.trees
    if reading.brackets != "text" and (reading.brackets or needs_brackets or is_tree(text)):
        return parse_tree(text, reading.tagged)
    rule = reading.trees or (DEFAULT_RULE if run.trees == GIVEN else run.trees)
    (tree,) = build_trees([tokenise(text, run.network.spelling.legacy)], rule)
    run.network.warn_of_other_trees(Dataset((Example(NO_LABEL, tree),), f"the {name}", trees=rule))
    return tree


def _explain(run: Run, data: Dataset, answers: Sequence[Answer]) -> None:
    """Adds `salient` or `built` to the answers, if the run's encoder has either to show."""
    encoder = run.network.classifier.reader.function
    if isinstance(encoder, Encoder) and encoder.documents and run.arity == 1:
        _add_salient_sentences(run, data.relabel(answer["label"] for answer in answers), answers)
    elif isinstance(encoder, Encoder) and encoder.joins:
        _add_built_trees(run, data.relabel(answer["label"] for answer in answers), answers)


def _add_salient_sentences(run: Run, data: Dataset, answers: Sequence[Answer]) -> None:
    classifier, weights = run.network.classifier, [run.params(seed) for seed in run.undiverged()]
    rows: list[Float[np.ndarray, "sentences"]] = []
    for batch in run.network.batches(data).each():
        rows.extend(np.mean([salience(classifier, params, batch) for params in weights], axis=0))
    for answer, example, row in zip(answers, data, rows, strict=False):  # The last batch is padded.
        sentences = run.network.input_form.sentences(example.premise)
        best = np.argsort(-row[: len(sentences)], kind="stable")[:_SALIENT_SENTENCES].tolist()
        answer["salient"] = [
            {"number": n + 1, "salience": float(row[n]), "sentence": " ".join(sentences[n])} for n in best
        ]


@partial(jax.jit, static_argnums=0)
def salience(classifier: Classifier, params: Params, batch: Batch) -> Float[Array, "examples sentences"]:
    """Each sentence's part in the margin of the label's logit over the mean logit.

    It is the gradient times the word vectors, summed over the sentence. Denil et al. (2014) take the
    gradient at the document itself, where a confident tanh is flat. Here it is averaged along the line
    from zero to the document. Pooling makes the gradient jump, so the parts need not add up to the margin.
    """
    reader, text = classifier.reader, batch.forest
    assert isinstance(reader, SequenceReader) and isinstance(text, PaddedText)
    leaves = classifier.leaves(params, batch)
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


def _add_built_trees(run: Run, data: Dataset, answers: Sequence[Answer]) -> None:
    classifier, params = run.network.classifier, run.params(run.undiverged()[0])
    rows: list[Int[np.ndarray, "sentences steps"]] = []
    for batch in run.network.batches(data).each():
        # A batch has all of its premises first, and then all of its hypotheses.
        by_side = np.split(np.asarray(_join_positions(classifier, params, batch)), run.arity)
        rows.extend(np.stack(by_side, axis=1))

    def bracketed(sentence: Tree, positions: Int[np.ndarray, "steps"]) -> str:
        parts = [Tree.leaf(word) for word in run.network.input_form.sentences(sentence)[0]]
        for at in positions[: len(parts) - 1]:
            parts[at : at + 2] = [Tree.pair(parts[at], parts[at + 1])]
        return str(parts[0])

    for answer, example, row in zip(answers, data, rows, strict=False):  # The last batch is padded.
        answer["built"] = list(map(bracketed, example.sentences, row))


@partial(jax.jit, static_argnums=0)
def _join_positions(classifier: Classifier, params: Params, batch: Batch) -> Int[Array, "sentences steps"]:
    """Step by step, the position of the part that the encoder joined to its right neighbour."""
    reader, text = classifier.reader, batch.forest
    assert isinstance(reader, SequenceReader) and isinstance(text, PaddedText)
    encoder, longest = reader.function, max(mask.shape[1] for mask in text.masks)

    def padded_positions(words: Array, mask: Array) -> Array:
        assert encoder.joins
        positions = encoder.joins(encoder.apply(params["compose"], words, mask))
        return jnp.pad(positions, (0, longest - len(positions)))

    return reader.map_texts(padded_positions, classifier.leaves(params, batch), text)
