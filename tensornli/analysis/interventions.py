"""Distributed alignment search (Geiger et al. 2024): which subspace of a node's vector holds a variable.

With an orthonormal basis B, the base's vector x becomes x + BBᵀ(s − x), where s is the source's. B is learnt
by gradient descent on the answers that the logic has for the changed sentence. The network stays as it is.

There are two accounts of what a sentence's vector holds. On the surface account it holds the determiner, and
whether the verb is negated. On the logical account it holds what De Morgan twins have in common. "All x y"
is "not some x not y": the quantifier `some`, with a negation inside it and one outside.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any, NamedTuple, Self, TypedDict, final

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float, Int
from tqdm.auto import tqdm

from tensornli.core.composition import Params
from tensornli.core.network import Classifier
from tensornli.errors import InputError, unknown
from tensornli.logic.calculus import published_label
from tensornli.probes.lookup import language_for
from tensornli.runs.network import Network
from tensornli.runs.patching import (
    SitedData,
    apply_patches,
    batch_logits,
    encode_sites,
    locate_in_each,
    site_vectors,
)
from tensornli.runs.run import Run, describe_run
from tensornli.stats import RunDescription, Summary, summarise
from tensornli.tasks import languages
from tensornli.tasks.languages import QUANTIFIERS, Filling, Language
from tensornli.trees.batch import Groups
from tensornli.trees.examples import RELATIONS, Dataset, Example
from tensornli.trees.tree import NOTHING, Tree

# The variables


@dataclass(frozen=True)
class Variable:
    """A property of a sentence, which `intervene` looks for in the vector of one of its nodes.

    Attributes:
        swap: `swap(base, source)` returns the sentence `base`, changed to have the value that `source` has.
        path: The node, with 0 for a left child and 1 for a right one. By default, the whole sentence.

    Examples:
        >>> from tensornli import parse_tree
        >>> subject = Variable(lambda base, source: Tree.pair(source.children[0], base.children[1]))
        >>> print(subject.swap(parse_tree("((all pets) walk)"), parse_tree("((no turtles) swim)")))
        ( ( no turtles ) walk )
    """

    swap: Callable[[Tree, Tree], Tree]
    path: tuple[int, ...] = ()


class LogicalForm(NamedTuple):
    """What a sentence shares with its twin, apart from the noun and the verb."""

    quantifier: str
    inner_parity: bool
    outer_parity: bool


_FORM_OF_DETERMINER = {
    "all": LogicalForm("some", True, True),
    "not_all": LogicalForm("some", True, False),
    **{word: LogicalForm(word, False, False) for word in ("some", "most", "two", "three")},
    "no": LogicalForm("some", False, True),
    "not_most": LogicalForm("most", False, True),
    "lt_two": LogicalForm("two", False, True),
    "lt_three": LogicalForm("three", False, True),
}
_DETERMINER_OF_FORM = {form: word for word, form in _FORM_OF_DETERMINER.items()}


class _Surface(NamedTuple):
    determiner: str
    noun: Tree
    verb_negation: bool
    verb: str

    @classmethod
    def of(cls, sentence: Tree) -> Self:
        subject, predicate = sentence.children
        return cls(subject.words[0], subject.children[1], bool(predicate.children), predicate.words[-1])

    def tree(self) -> Tree:
        predicate = Tree.pair("not", self.verb) if self.verb_negation else self.verb
        return Tree.pair(Tree.pair(self.determiner, self.noun), predicate)


def logical_form(sentence: Tree) -> LogicalForm:
    """The form of a sentence of the quantifier task.

    >>> logical_form(Tree.pair(Tree.pair("all", "pets"), Tree.pair("not", "walk")))
    LogicalForm(quantifier='some', inner_parity=False, outer_parity=True)
    """
    surface = _Surface.of(sentence)
    form = _FORM_OF_DETERMINER[surface.determiner]
    return form._replace(inner_parity=form.inner_parity != surface.verb_negation)


def _with_form(sentence: Tree, form: LogicalForm) -> Tree:
    """Rewrites a sentence to have this form. If it has `all` or `not_all`, it keeps one where it can."""
    surface = _Surface.of(sentence)
    is_universal = _FORM_OF_DETERMINER[surface.determiner].inner_parity and form.quantifier == "some"
    determiner = _DETERMINER_OF_FORM[form._replace(inner_parity=is_universal)]
    return surface._replace(determiner=determiner, verb_negation=form.inner_parity != is_universal).tree()


def _on_the_surface(field: str) -> Variable:
    def swap(base: Tree, source: Tree) -> Tree:
        return _Surface.of(base)._replace(**{field: getattr(_Surface.of(source), field)}).tree()

    return Variable(swap)


def _in_the_logic(field: str) -> Variable:
    def swap(base: Tree, source: Tree) -> Tree:
        return _with_form(base, logical_form(base)._replace(**{field: getattr(logical_form(source), field)}))

    return Variable(swap)


VARIABLES = {
    "determiner": _on_the_surface("determiner"),
    "verb_negation": _on_the_surface("verb_negation"),
    "quantifier": _in_the_logic("quantifier"),
    "inner_parity": _in_the_logic("inner_parity"),
    "outer_parity": _in_the_logic("outer_parity"),
}


# The trials

_FIT_TRIALS, _SCORED_TRIALS = 2048, 512
_HYPOTHESES_TRIED = 12  # For each base and source.
_DRAWS_PER_TRIAL = 40
# The two accounts differ only at these determiners, so they are given half of the sentences.
_UNIVERSALS = (Tree.leaf("all"), Tree.leaf("not_all"))


class Trial(NamedTuple):
    """One intervention: a part of the vector of the premise `base` is taken from that of `source`."""

    base: Tree
    source: Tree
    changed: Tree  # The premise that the network should then act on.
    hypothesis: Tree
    label: str  # The relation between `changed` and the hypothesis.


@lru_cache(maxsize=16)
def draw_trials(language: Language, variable: Variable) -> dict[str, list[Trial]]:
    """Draws the trials to `fit` a subspace on, to choose its size on (`valid`), and to `test` it on.

    The last noun and the last verb are held out: in a test trial, the base and the source each have one of
    them, and in the others neither has. The swap changes the right answer, except in half of `fit`.
    """
    held_out = {words[-1] for words in language.words.values()}
    seen = [filling for filling, tree in language.sentences.items() if held_out.isdisjoint(tree.words)]
    unseen = [filling for filling, tree in language.sentences.items() if held_out.intersection(tree.words)]
    if not seen:
        raise InputError(f"{language.name}: needs two nouns and two verbs, since one of each is held out")
    rng = random.Random(0)

    def draw(pool: list[Filling], count: int, changes: bool = True) -> list[Trial]:
        trials = _trials(language, variable, pool, changes, rng, _DRAWS_PER_TRIAL * count)
        found = list(islice(trials, count))
        if changes and len(found) < count:
            raise InputError("its swap hardly ever changes the right answer, so nothing can be scored")
        return found

    to_fit = draw(seen, _FIT_TRIALS // 2, changes=False)
    to_fit += draw(seen, _FIT_TRIALS - len(to_fit))
    shuffled = rng.sample(to_fit, len(to_fit))
    return {"fit": shuffled, "valid": draw(seen, _SCORED_TRIALS), "test": draw(unseen, _SCORED_TRIALS)}


def _trials(
    language: Language, variable: Variable, pool: list[Filling], changes: bool, rng: random.Random, draws: int
) -> Iterator[Trial]:
    """Draws trials whose swap `changes` the right answer, or trials whose swap does not."""
    universal = [each for each in pool if each[0] in _UNIVERSALS]
    others = [each for each in pool if each[0] not in _UNIVERSALS]
    halves = [half for half in (universal, others) if half]
    filling_of = {tree: filling for filling, tree in language.sentences.items()}
    published = languages.sentence_parts() if language is QUANTIFIERS else {}

    def relation(premise: Tree, hypothesis: Tree) -> str | None:
        if premise in published and not published_label(published[premise], published[hypothesis]):
            return None  # A run on the quantifier task has met no pair of this kind.
        return language.oracle.relation(premise, hypothesis)

    for _ in range(draws):
        first, second = (rng.choice(rng.choice(halves)) for _ in range(2))
        base, source = language.sentences[first], language.sentences[second]
        changed = variable.swap(base, source)
        if not isinstance(changed, Tree):
            raise InputError(f"its swap must give a Tree, not {type(changed).__name__}")
        if changes and changed == base:
            continue
        for _ in range(_HYPOTHESES_TRIED):
            hypothesis = language.sentences[language.neighbour(filling_of.get(changed, first), rng)]
            label = relation(changed, hypothesis)
            if label and (before := relation(base, hypothesis)) and (label != before) == changes:
                yield Trial(base, source, changed, hypothesis, label)
                break


# The search

_BATCH_SIZE, _STEPS, _LEARNING_RATE = 64, 640, 0.1
_SUBSPACE_SIZES = (1, 2, 4, 8)
_TOLERANCE = 0.02  # The smallest subspace is taken whose validation accuracy is this near the best.

Bases = Float[Array, "sizes d largest"]  # A basis for each size, padded with columns of zeros.
Swapped = Float[Array, "size tries d"]  # For each trial of a batch, several vectors to try at the node.
Logits = Float[Array, "size tries classes"]
ByBatch = Int[np.ndarray, "batches size"]


class VariableResult(TypedDict):
    """How well a subspace of a node's vector carries one variable.

    Each accuracy is the share of held-out swaps after which the network answers as the oracle does for
    the changed sentence. Only swaps that change that answer are scored.

    Attributes:
        accuracy: With the subspace that was chosen on validation trials.
        control: The same search in each seed's untrained network.
        size: That subspace's dimensions.
        dimensions: Those of the whole node.
        by_size: The accuracy with each size that was tried.
        whole_node: The accuracy of swapping the whole node.
        ceiling: The accuracy on the changed sentence itself, with no swap.
        subspaces: For each of `seeds`, orthonormal vectors that span it, or `None` if the seed diverged.
    """

    accuracy: Summary
    control: Summary
    size: Summary
    dimensions: int
    by_size: dict[str, Summary]
    whole_node: Summary
    ceiling: Summary
    subspaces: list[list[list[float]] | None]


@final
class InterventionResult(RunDescription):
    """The result for each variable, by name, beside the keys of `RunDescription`."""

    variables: dict[str, VariableResult]


def intervene(
    run: Run, variables: Mapping[str, Variable] | str | Sequence[str] | None = None, *, progress: bool = True
) -> InterventionResult:
    """Looks for variables of the logic in a run's vectors, by interchange interventions (Geiger et al. 2024).

    For each it learns a small subspace of a node's vector, swaps that part in from another sentence, and
    asks whether the network then answers as the oracle does for the changed sentence.

    Args:
        run: A run on the seven relations between quantified sentences.
        variables: Your own by name, or some of `determiner`, `verb_negation`, `quantifier`, `inner_parity`
            and `outer_parity`. By default, those five.
        progress: Show progress on standard error.

    Returns:
        Under `variables`, each one's `accuracy`, its `control` and its subspace's `size`.
    """
    language = language_for(run.vocabulary.words, run.lexicon, None)
    words = [word for each in language.words.values() for word in each]
    if run.arity != 2 or run.labels != RELATIONS or run.vocabulary.missing(words):
        needs = "a run on the seven relations between quantified sentences"
        raise InputError(f"{run.name}: intervene needs {needs}")
    chosen = variables if isinstance(variables, Mapping) else _built_in(variables, run, language)
    seeds, network = run.undiverged(), run.network
    sentences, results = list(language.sentences.values()), {}
    with tqdm(desc="Searching", total=len(chosen) * len(seeds), unit="search", disable=not progress) as bar:
        for name, variable in chosen.items():
            try:
                drawn = draw_trials(language, variable).items()
                trials = {part: encode_trials(network, x, variable.path, sentences) for part, x in drawn}
            except InputError as error:
                raise InputError(f"the variable {name}: {error}") from None
            trained, untrained = {}, {}
            for seed in seeds:
                first_weights = network.classifier.first_weights(jax.random.key(seed), None)
                found = [align(network.classifier, x, trials) for x in (run.params(seed), first_weights)]
                trained[seed], untrained[seed] = jax.device_get(found)
                bar.update()
            results[name] = _summarise(trained, untrained, run.seeds)
    return {"variables": results, **describe_run(run)}


def _built_in(names: str | Sequence[str] | None, run: Run, language: Language) -> dict[str, Variable]:
    listed = names.replace(",", " ").split() if isinstance(names, str) else names or VARIABLES
    for name in listed:
        if name not in VARIABLES:
            raise unknown("variable", name, VARIABLES)
    known = set(map(Tree.leaf, _FORM_OF_DETERMINER))
    if "OBJECT" in language.slots or not known.issuperset(language.slots["DETERMINER"]):
        raise InputError(
            f"{run.name}: the built-in variables are for the quantifier task's determiners, and verbs "
            "without an object; from Python, pass a tensornli.Variable of your own"
        )
    return {name: VARIABLES[name] for name in listed}


class Alignment(NamedTuple):
    """What the search finds in one network. The last four are accuracies, as in `VariableResult`."""

    bases: Bases
    valid: Float[Array, "sizes"]
    test: Float[Array, "sizes"]
    whole_node: Float[Array, ""]
    ceiling: Float[Array, ""]

    @property
    def best(self) -> int:
        return int(np.argmax(self.valid >= self.valid.max() - _TOLERANCE))


def _summarise(
    trained: Mapping[int, Alignment], untrained: Mapping[int, Alignment], seeds: Sequence[int]
) -> VariableResult:
    dimensions = next(iter(trained.values())).bases.shape[1]
    sizes, items = _sizes_for(dimensions), trained.items()
    bases = {seed: x.bases[x.best].T[: sizes[x.best]].tolist() for seed, x in items}
    return VariableResult(
        accuracy=summarise({seed: float(x.test[x.best]) for seed, x in items}, seeds),
        control=summarise({seed: float(x.test[x.best]) for seed, x in untrained.items()}, seeds),
        size=summarise({seed: len(basis) for seed, basis in bases.items()}, seeds, (1, sizes[-1])),
        dimensions=dimensions,
        by_size={
            str(size): summarise({seed: float(x.test[number]) for seed, x in items}, seeds)
            for number, size in enumerate(sizes)
        },
        whole_node=summarise({seed: float(x.whole_node) for seed, x in items}, seeds),
        ceiling=summarise({seed: float(x.ceiling) for seed, x in items}, seeds),
        subspaces=[bases.get(seed) for seed in seeds],
    )


def _sizes_for(dimensions: int) -> list[int]:
    """The sizes of subspace to try. Swapping most of the vector would prove nothing."""
    return [size for size in _SUBSPACE_SIZES if size <= max(dimensions // 2, 1)]


class NetworkAtNode(NamedTuple):
    """A network on some trials, split at the node: the vectors there, and the rest of the forward pass."""

    base: Float[Array, "batches size d"]
    source: Float[Array, "batches size d"]
    changed: Float[Array, "batches size classes"]  # The logits for the changed sentences themselves.
    finish: Callable[[Swapped, Array], Logits]  # Its second argument is the batch's number.


class SentenceTrials(NamedTuple):
    """Trials at the root. Only the comparison comes after it, so each sentence is composed just once."""

    labels: ByBatch
    sentences: SitedData
    base: ByBatch  # These four are indices into `sentences`.
    source: ByBatch
    changed: ByBatch
    hypothesis: ByBatch

    def at_node(self, classifier: Classifier, params: Params) -> NetworkAtNode:
        table = site_vectors(classifier, params, self.sentences)

        def finish(vectors: Swapped, number: Array) -> Logits:
            size, tries, _ = vectors.shape
            roots = jnp.concatenate([jax.lax.collapse(vectors, 0, 2), table[self.hypothesis[number]]])
            premises = np.arange(size * tries).reshape(size, tries)
            groups = Groups(left=premises, right=size * tries + np.arange(size)[:, None])
            return classifier.head(params, roots, groups=groups).reshape(size, tries, -1)

        changed = classifier.head(params, table[jnp.concatenate([self.changed, self.hypothesis]).ravel()])
        return NetworkAtNode(table[self.base], table[self.source], _in_batches(changed), finish)


class PhraseTrials(NamedTuple):
    """Trials at a node under the root, as three data sets with the same hypotheses."""

    labels: ByBatch
    base: SitedData
    source: SitedData
    changed: SitedData

    def at_node(self, classifier: Classifier, params: Params) -> NetworkAtNode:
        base, source = (site_vectors(classifier, params, each) for each in (self.base, self.source))

        def finish(vectors: Swapped, number: Array) -> Logits:
            def one_try(own: Float[Array, "size d"]) -> Float[Array, "size classes"]:
                replacements = base.at[self.base.arrays.examples[number]].set(own)
                return batch_logits(classifier, params, self.base, (replacements,), number)

            return jax.vmap(one_try, 1, 1)(vectors)

        changed = apply_patches(classifier, params, self.changed, [])
        return NetworkAtNode(_in_batches(base), _in_batches(source), _in_batches(changed), finish)


def encode_trials(
    network: Network, trials: Sequence[Trial], path: tuple[int, ...], sentences: Sequence[Tree]
) -> SentenceTrials | PhraseTrials:
    """Encodes whole batches of trials for the node at `path`. `sentences` are those of their language."""

    def in_rows(numbers: Sequence[int]) -> ByBatch:
        return np.array(numbers, np.int32).reshape(-1, _BATCH_SIZE)

    def encode(pairs: Iterable[tuple[Tree, Tree]], site: tuple[int, ...], batch_size: int) -> SitedData:
        examples = tuple(Example(network.labels[0], *pair) for pair in pairs)
        data = network.respell(Dataset(examples, "the trials"))
        places = [locate_in_each(data, ("premise", site), compquant=False)]
        return encode_sites(network.input_form, data, places, batch_size)

    labels = in_rows([network.labels.index(each.label) for each in trials])
    bases, sources, changed, hypotheses, _ = zip(*trials, strict=True)
    if path:
        sites = ((bases, path), (sources, path), (changed, ()))
        encoded = [encode(zip(x, hypotheses, strict=True), site, _BATCH_SIZE) for x, site in sites]
        return PhraseTrials(labels, *encoded)
    # With all the language's sentences, every variable's trials have the same shapes, and share one program.
    numbers = {tree: number for number, tree in enumerate(dict.fromkeys([*sentences, *changed]))}
    columns = (in_rows([numbers[tree] for tree in each]) for each in (bases, sources, changed, hypotheses))
    return SentenceTrials(labels, encode([(tree, NOTHING) for tree in numbers], (), 1024), *columns)


def _in_batches(rows: Float[Array, "trials n"]) -> Float[Array, "batches size n"]:
    return rows.reshape(-1, _BATCH_SIZE, rows.shape[1])


@partial(jax.jit, static_argnums=0)
def align(
    classifier: Classifier, params: Params, trials: Mapping[str, SentenceTrials | PhraseTrials]
) -> Alignment:
    """Learns a subspace of each size on the `fit` trials, and scores it on `valid` and `test`."""
    at_node = {part: each.at_node(classifier, params) for part, each in trials.items()}
    batches, _, dimensions = at_node["fit"].base.shape
    sizes = np.array(_sizes_for(dimensions))

    def orthonormal(free: Bases) -> Bases:
        return jnp.linalg.qr(free)[0] * (np.arange(sizes[-1]) < sizes[:, None])[:, None]

    def swapped_logits(bases: Array, part: str, number: Array) -> Logits:
        base, source = at_node[part].base[number], at_node[part].source[number]
        shifts = jnp.einsum("nd,sdk,sek->nse", source - base, bases, bases)
        return at_node[part].finish(base[:, None] + shifts, number)

    def loss(free: Bases, number: Array) -> Float[Array, ""]:
        logits = swapped_logits(orthonormal(free), "fit", number)
        labels = jnp.broadcast_to(trials["fit"].labels[number][:, None], logits.shape[:2])
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    def accuracies(bases: Array, part: str) -> Array:
        labels = trials[part].labels
        logits = jax.lax.map(partial(swapped_logits, bases, part), jnp.arange(len(labels)))
        return jnp.mean(logits.argmax(axis=-1) == labels[..., None], axis=(0, 1))

    start = np.random.default_rng(0).normal(0, dimensions**-0.5, (len(sizes), dimensions, sizes[-1]))
    bases = orthonormal(minimise(loss, jnp.asarray(start, float), jnp.arange(_STEPS) % batches))
    return Alignment(
        bases=bases,
        valid=accuracies(bases, "valid"),
        test=accuracies(bases, "test"),
        whole_node=accuracies(jnp.eye(dimensions)[None], "test")[0],
        ceiling=jnp.mean(at_node["test"].changed.argmax(axis=-1) == trials["test"].labels),
    )


def minimise(loss: Callable[[Any, Array], Array], start: Any, inputs: Array) -> Any:
    """Takes a step of Adam on `loss(values, input)` for each of `inputs`, on a cosine schedule."""
    optimizer = optax.adam(optax.cosine_decay_schedule(_LEARNING_RATE, len(inputs)))

    def step(carried: tuple[Any, optax.OptState], each: Array) -> tuple[tuple[Any, optax.OptState], None]:
        values, state = carried
        updates, state = optimizer.update(jax.grad(loss)(values, each), state)
        return (optax.apply_updates(values, updates), state), None

    (values, _), _ = jax.lax.scan(step, (start, optimizer.init(start)), inputs)
    return values
