"""`intervene`: which variables of the logic a run's vectors hold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict, final

import jax
import numpy as np
from tqdm.auto import tqdm

from tensornli.analysis.evaluation import describe_run
from tensornli.analysis.interventions.encoded_trials import encode_trials
from tensornli.analysis.interventions.search import Alignment, align, sizes_for
from tensornli.analysis.interventions.trials import draw_trials
from tensornli.analysis.interventions.variables import KNOWN_DETERMINERS, VARIABLES, Variable
from tensornli.analysis.metrics import summarise
from tensornli.base.arguments import explains_wrong_arguments
from tensornli.base.errors import InputError, unknown
from tensornli.logic.relations import RELATIONS
from tensornli.tasks.languages import Language
from tensornli.tasks.probe_lookup import language_for
from tensornli.training.results import RunDescription, Summary
from tensornli.training.run import Run

_NEARLY_AS_GOOD = 0.02  # The smallest subspace is taken whose validation accuracy is this near the best.


class VariableResult(TypedDict):
    """How well a subspace of a node's vector carries one variable.

    Each accuracy is the share of held-out swaps after which the network gives the oracle's answer for the
    changed sentence. Only swaps that change that answer are scored.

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


@explains_wrong_arguments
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
    language = _language_of(run)
    chosen = variables if isinstance(variables, Mapping) else _built_in(variables, run, language)
    seeds, network = run.undiverged(), run.network
    sentences, results = list(language.sentences.values()), {}
    with tqdm(desc="Searching", total=len(chosen) * len(seeds), unit="search", disable=not progress) as bar:
        for name, variable in chosen.items():
            try:
                drawn = draw_trials(language, variable)
                trials = {
                    part: encode_trials(network, each, variable.path, sentences)
                    for part, each in drawn.items()
                }
            except InputError as error:
                raise InputError(f"the variable {name}: {error}") from None
            trained, untrained = {}, {}
            for seed in seeds:
                first_weights = network.classifier.first_weights(jax.random.key(seed), None)
                found = [
                    align(network.classifier, each, trials) for each in (run.params(seed), first_weights)
                ]
                trained[seed], untrained[seed] = jax.device_get(found)
                bar.update()
            results[name] = _summarise(trained, untrained, run.seeds)
    return {"variables": results, **describe_run(run)}


def _language_of(run: Run) -> Language:
    language = language_for(run.vocabulary.words, run.lexicon, None)
    words = [word for each in language.words.values() for word in each]
    if run.arity != 2 or run.labels != RELATIONS or run.vocabulary.missing(words):
        raise InputError(
            f"{run.folder}: intervene needs a run on the seven relations between quantified sentences"
        )
    return language


def _built_in(names: str | Sequence[str] | None, run: Run, language: Language) -> dict[str, Variable]:
    listed = names.replace(",", " ").split() if isinstance(names, str) else names or VARIABLES
    for name in listed:
        if name not in VARIABLES:
            raise unknown("variable", name, VARIABLES)
    if "OBJECT" in language.slots or not KNOWN_DETERMINERS.issuperset(language.slots["DETERMINER"]):
        raise InputError(
            f"{run.folder}: the built-in variables are for the quantifier task's determiners, and verbs "
            "without an object; from Python, pass a tensornli.Variable of your own"
        )
    return {name: VARIABLES[name] for name in listed}


def _summarise(
    trained: Mapping[int, Alignment], untrained: Mapping[int, Alignment], seeds: Sequence[int]
) -> VariableResult:
    def best(found: Alignment) -> int:
        return int(np.argmax(found.valid >= found.valid.max() - _NEARLY_AS_GOOD))

    dimensions = next(iter(trained.values())).bases.shape[1]
    sizes, items = sizes_for(dimensions), trained.items()
    bases = {seed: x.bases[best(x)].T[: sizes[best(x)]].tolist() for seed, x in items}
    return VariableResult(
        accuracy=summarise({seed: float(x.test[best(x)]) for seed, x in items}, seeds),
        control=summarise({seed: float(x.test[best(x)]) for seed, x in untrained.items()}, seeds),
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
