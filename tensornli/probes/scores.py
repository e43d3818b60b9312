"""Scoring any model's answers to a probe. Shares are fractions.

`Scorer` computes the metrics. `probe_result` adds breakdowns, baselines, a verdict and the worst failures,
and `law_grid` compares several models.
"""

from __future__ import annotations

import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, islice, pairwise, product, takewhile
from math import comb
from typing import NotRequired, TypedDict, final

import numpy as np
from jaxtyping import Bool, Float, Shaped
from scipy.stats import binom

from tensornli import stats
from tensornli.errors import DataWarning, InputError, plural
from tensornli.io.sentences import tokens
from tensornli.logic.relate import countermodel
from tensornli.logic.relations import LABEL_CASES, agrees
from tensornli.probes.answers import Answers
from tensornli.probes.probe import CONTROL, EVERY_LAW, GIVEN, LADDER, LAW, SANITY, Probe, ProbePair
from tensornli.stats import Summary, paired_difference
from tensornli.tasks.english import read_english
from tensornli.tasks.languages import ENTAILING
from tensornli.tasks.splits import in_turn
from tensornli.trees.examples import ENTAILMENT, NO_LABEL, NON_ENTAILMENT

MIN_SANITY = 0.9  # A model that gets fewer of the sanity items right has no verdict on the laws.
MIN_BOTH = 0.5  # A model reaches a rung of the ladder with this share of its sets.

_ENTAILING = (*ENTAILING, ENTAILMENT)
_NEARLY_CERTAIN = 0.9999
_MIN_SETS = 6  # For a verdict. With fewer, luck alone gets them all right too often.
_FAILURES = 8
_FOLDS, _SUSPICIOUS_BASELINE = 5, 0.65

Values = Shaped[np.ndarray, "seeds pairs"]
Mask = Bool[np.ndarray, "... pairs"]


class MainScores(TypedDict):
    """The main scores of some pairs. A summary is `None` if it has no pair to score.

    Attributes:
        pairs: How many of the law's pairs were scored.
        sets: How many sets of a law pair and its control were. Probes on trees have none.
        ranked: The share of sets whose law pair has the higher probability of entailment. A tie is a half.
        both: The share of sets whose law pair is called entailment, and whose control gets another label.
        success: The share of the law's pairs predicted `<`, `>` or `=` or, in English, `entailment`.
        control: The share of the control pairs predicted so, or left unanswered. Lower is better.
        chance: What uniform guessing among the model's own labels gets on those four, and on `exact`.
        answered: How many of the answers to the law's pairs and the controls were each label, in all seeds.
        unanswered: How many were no label at all.
    """

    pairs: int
    sets: int
    ranked: Summary | None
    both: Summary | None
    success: Summary | None
    control: Summary | None
    chance: dict[str, float]
    answered: dict[str, int]
    unanswered: int


class ProbeBaselines(TypedDict):
    """How well law pairs can be told from controls without logic. In a good probe it is chance, 0.5.

    Each is the balanced accuracy of a cross-validated logistic regression, or `None` for a probe with fewer
    than five sets, or five pairs of a kind.

    Attributes:
        hypothesis_only: On the words and the pairs of neighbouring words in the hypothesis.
        word_overlap: On the share of the hypothesis's words that the premise has too, and on each side's
            length and negations.
        phrase_overlap: On that share of its pairs of neighbouring words.
    """

    hypothesis_only: float | None
    word_overlap: float | None
    phrase_overlap: float | None


class AnsweredPair(TypedDict):
    """A pair with a model's answer.

    Attributes:
        prediction: The commonest answer among the seeds, or `-` if it is no label.
        per_seed: The answer of each seed that did not diverge.
        probabilities: Each label's mean probability, if the model gave any.
        trained_on: Whether the run was trained or validated on it.
        reason: For a failure: the proof of the entailment, or the countermodel of the control.
    """

    id: str
    law: str
    kind: str
    pattern: str
    premise: str
    hypothesis: str
    label: str
    prediction: str
    per_seed: list[str]
    probabilities: dict[str, float] | None
    trained_on: bool
    reason: NotRequired[str]


@final
class ProbeResult(MainScores, stats.RunDescription):
    """A model's answers to a probe, beside the keys of `MainScores` and `RunDescription`.

    With the seven relations an interval is over the seeds. In English it is over the templates too.

    Attributes:
        probe: The probe's name, or its file.
        control_exact: The share of the control pairs given their very label, which is `#` or `neutral`.
        sanity: The share of the whole probe's sanity items that are rightly called entailment or not.
        entailment: The share of the law's pairs predicted `<`, `>` or `entailment`.
        equivalence: The share predicted `=`, if the model has that answer.
        exact: The share given the sound label.
        consistency: For a rule of inference: `exact`, among the pairs whose premises the seed got right.
        predicted: The share of the law's pairs given each label. `control_predicted` is that of the controls.
        mass: Each label's mean probability on the law's pairs, if the model gave any.
        patterns: `success`, for each pattern of the law. With several laws, each is a pattern.
            `exact_patterns` and `control_patterns` have `exact` and `control` likewise.
        trained_on: How many law pairs the run was trained or validated on. See also `control_trained_on`.
        trained_left_out: Whether those pairs were left out of the scores.
        revision: For a pretrained model: its commit on the hub, or else a checksum of its weights.
        verdict: In English: `told apart`, `not shown when matched`, `not shown` or `reversed`.
            It is `None` with under six sets, or if the model fails the sanity items.
        by: In English: the main scores for each `pattern`, `form`, `depth` and `vocabulary`, and under
            `words` for the sets whose pairs are `matched` in length, shared words and negations.
        reach: On the ladder, where `by` has `steps` too: the most steps up to which `both` stays at a half or
            more, or `None` if it is less at the first rung. It stands in place of a verdict.
        reach_ci95: The reach by the lower ends of the intervals of `both`, and by their upper ends.
        baselines: In English: how well the law's pairs can be told from the controls without logic.
        failures: In English: the worst wrong answers.
        probes: If it has several laws, the result for each.
        answers: If they were asked for, all the pairs.
    """

    probe: str
    control_pairs: int
    control_exact: Summary | None
    sanity: Summary | None
    entailment: Summary
    equivalence: Summary | None
    exact: Summary
    consistency: Summary | None
    predicted: dict[str, Summary]
    control_predicted: dict[str, Summary | None]
    mass: dict[str, Summary]
    patterns: dict[str, Summary]
    exact_patterns: dict[str, Summary]
    control_patterns: dict[str, Summary]
    trained_on: int
    control_trained_on: int
    trained_left_out: bool
    revision: str | None
    verdict: NotRequired[str | None]
    by: NotRequired[dict[str, dict[str, MainScores]]]
    reach: NotRequired[int | None]
    reach_ci95: NotRequired[list[int | None]]
    baselines: NotRequired[ProbeBaselines]
    failures: NotRequired[list[AnsweredPair]]
    probes: NotRequired[list[ProbeResult]]
    answers: NotRequired[list[AnsweredPair]]


class Scorer:
    """A probe with a model's answers. Its methods score the pairs that a mask chooses."""

    def __init__(self, probe: Probe, answers: Answers) -> None:
        self.probe, self.pairs, self.answers = probe, probe.pairs, answers
        self.kinds, self.laws, labels = map(self.column, ("kind", "law", "label"))
        # A pair that the model was trained on does not count, unless it belongs to a published test.
        self.scored = ~answers.seen | np.isin(self.laws, list(probe.published))

        entails, unanswered = self._answered(*_ENTAILING), self._answered(NO_LABEL)
        self.passes = ~unanswered & (entails == np.isin(labels, _ENTAILING))  # Right about entailment.
        is_two_way = self._answered(NON_ENTAILMENT) | (labels == NON_ENTAILMENT)
        self._exact = (answers.predicted == labels) | (is_two_way & self.passes)

        # Intervals resample templates. These are sorted before numbering, so the pairs' order has no effect.
        keys = [(pair.law, pair.template or pair.set or pair.id) for pair in self.pairs]
        numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
        self.templates = np.array([numbers[key] for key in keys])

        # A set is the positions of its law pairs and its controls. Its score stands at its first law pair.
        self.sets = [(x, y) for x, y in self._law_pairs_beside(CONTROL) if self.scored[x + y].all()]
        both, ranked = np.zeros((2, *answers.predicted.shape))
        leads_a_set, strength = np.zeros(len(self.pairs), bool), _entailment_strength(answers)
        for law, control in self.sets:
            leads_a_set[law[0]] = True
            both[:, law[0]] = self.passes[:, law + control].all(axis=1)
            if strength is not None:
                ranked[:, law[0]] = _ranked(strength[:, law], strength[:, control])

        # The main metrics: each one's values, and the pairs that it is a mean over.
        self.metrics: dict[str, tuple[Values, Mask]] = {
            "ranked": (ranked, leads_a_set & (strength is not None)),
            "both": (both, leads_a_set),
            "success": (entails, self._of_kind(LAW)),
            "control": (entails | unanswered, self._of_kind(CONTROL)),
        }

    def column(self, field: str) -> Shaped[np.ndarray, "pairs"]:
        """Returns one field of every pair, as text. It is empty where a pair has none."""
        values = (getattr(pair, field) for pair in self.pairs)
        return np.array(["" if value is None else str(value) for value in values])

    def result(self, name: str, chosen: Mask, pattern_field: str) -> ProbeResult:
        """Scores the chosen pairs as a probe of this name."""
        answers, patterns = self.answers, self.column(pattern_field)
        law, control = self._of_kind(LAW) & chosen, self._of_kind(CONTROL) & chosen
        if not law.any():
            model = answers.description["model"]
            raise InputError(f"{model} was trained on every pair of {name}, so that probes nothing")

        def of_law(values: Values) -> Summary:
            summary = self.mean(values, law)
            assert summary is not None
            return summary

        def by_pattern(values: Values, where: Mask) -> dict[str, Summary]:
            found = {x: self.mean(values, where & (patterns == x)) for x in sorted(set(patterns[where]))}
            return {str(pattern): summary for pattern, summary in found.items() if summary and pattern}

        probabilities = answers.probabilities
        masses = {} if probabilities is None else dict(zip(answers.labels, probabilities.T, strict=True))
        return {
            "probe": name,
            **self.main_scores(chosen),
            "control_pairs": int(control.sum()),
            "control_exact": self.mean(self._exact, control),
            "sanity": self.mean(self.passes, self._of_kind(SANITY)),
            "entailment": of_law(self._answered("<", ">", ENTAILMENT)),
            "equivalence": of_law(self._answered("=")) if "=" in answers.labels else None,
            "exact": of_law(self._exact),
            "consistency": self.mean(self._exact, law & self._has_premises_right()),
            "predicted": {label: of_law(self._answered(label)) for label in answers.labels},
            "control_predicted": {x: self.mean(self._answered(x), control) for x in answers.labels},
            "mass": {label: of_law(mass.T) for label, mass in masses.items()},
            "patterns": by_pattern(self.metrics["success"][0], law),
            "exact_patterns": by_pattern(self._exact, law),
            "control_patterns": by_pattern(self.metrics["control"][0], control),
            "trained_on": int(np.sum(answers.seen & chosen & (self.kinds == LAW))),
            "control_trained_on": int(np.sum(answers.seen & chosen & (self.kinds == CONTROL))),
            "trained_left_out": self.probe.published.isdisjoint(self.laws[chosen]),
            "revision": answers.revision,
            **answers.description,
        }

    def main_scores(self, chosen: Mask) -> MainScores:
        ranked, both, success, control = (self.mean(x, where & chosen) for x, where in self.metrics.values())
        said = self.answers.predicted[:, (self._of_kind(LAW) | self._of_kind(CONTROL)) & chosen]
        own, sizes = self.answers.own_labels, self.set_sizes(chosen)
        guess = sum(label in _ENTAILING for label in own) / len(own)
        chance = {"success": guess, "control": guess, "exact": 1 / len(own)}
        if sizes:
            chance["both"] = float(np.mean([guess**x * (1 - guess) ** y for x, y in sizes]))
            chance["ranked"] = float(np.mean([1 / comb(x + y, x) for x, y in sizes]))
        return MainScores(
            pairs=int(np.sum(self._of_kind(LAW) & chosen)),
            sets=len(sizes),
            ranked=ranked,
            both=both,
            success=success,
            control=control,
            chance=chance,
            answered={label: int(np.sum(said == label)) for label in self.answers.labels},
            unanswered=int(np.sum(said == NO_LABEL)),
        )

    def set_sizes(self, chosen: Mask) -> list[tuple[int, int]]:
        """Lists the numbers of law pairs and of controls in each chosen set."""
        return [(len(law), len(control)) for law, control in self.sets if chosen[law[0]]]

    def mean(self, values: Values, where: Mask) -> Summary | None:
        """Summarises each seed's mean over the pairs that `where` picks, for the seeds that have any."""
        rows = zip(self.answers.seeds, values, np.broadcast_to(where, values.shape), strict=True)
        means = {seed: row[mask].mean() for seed, row, mask in rows if mask.any()}
        if not means:
            return None
        summary = stats.summarise(means, self.answers.description["seeds"])
        if not self.probe.trees:
            summary["ci95"] = stats.share_interval(values[:, where], self.templates[where])
        return summary

    def answered_pair(self, position: int) -> AnsweredPair:
        pair, answers, probabilities = self.pairs[position], self.answers, None
        per_seed = answers.predicted[:, position].tolist()
        if answers.probabilities is not None:
            means = answers.probabilities[:, position].mean(axis=0).tolist()
            probabilities = dict(zip(answers.labels, means, strict=True))
        return AnsweredPair(
            id=pair.id,
            law=pair.law,
            kind=pair.kind,
            pattern=pair.pattern,
            premise=pair.premise,
            hypothesis=pair.hypothesis,
            label=pair.label,
            prediction=Counter(per_seed).most_common(1)[0][0],
            per_seed=per_seed,
            probabilities=probabilities,
            trained_on=bool(answers.seen[position]),
        )

    def _answered(self, *labels: str) -> Bool[np.ndarray, "seeds pairs"]:
        return np.isin(self.answers.predicted, labels)

    def _of_kind(self, kind: str) -> Bool[np.ndarray, "pairs"]:
        return self.scored & (self.kinds == kind)

    def _law_pairs_beside(self, kind: str) -> list[tuple[list[int], list[int]]]:
        """Lists the positions of each set's law pairs and of its pairs of another kind, if it has both."""
        members: dict[str, dict[tuple[str, str], list[int]]] = defaultdict(dict)
        for position, pair in enumerate(self.pairs):
            if pair.set:
                members[pair.kind].setdefault((pair.law, pair.set), []).append(position)
        return [(law, members[kind][key]) for key, law in members[LAW].items() if key in members[kind]]

    def _has_premises_right(self) -> Bool[np.ndarray, "seeds pairs"]:
        """Picks the conclusions of a rule of inference whose premises a seed got right."""
        right = np.zeros(self.answers.predicted.shape, bool)
        for law, given in self._law_pairs_beside(GIVEN):
            right[:, law] = self._exact[:, given].all(axis=1, keepdims=True)
        return right


def _entailment_strength(answers: Answers) -> Float[np.ndarray, "seeds pairs"] | None:
    """Returns a number that rises with the probability of entailment, if the model has one."""
    if answers.probabilities is None or ENTAILMENT not in answers.labels:
        return None
    column = answers.labels.index(ENTAILMENT)
    entailment, rest = answers.probabilities[..., column], np.delete(answers.probabilities, column, axis=2)
    # Close to 1 a probability is rounded to it, while those of the other labels keep their digits.
    with np.errstate(divide="ignore"):
        return np.where(entailment > _NEARLY_CERTAIN, -np.log(rest.sum(axis=2)), entailment)


def _ranked(
    law: Float[np.ndarray, "seeds laws"], control: Float[np.ndarray, "seeds controls"]
) -> Float[np.ndarray, "seeds"]:
    """A set scores a point if its law pairs are stronger than its controls. A tie shares the point."""
    weakest = law.min(axis=1, keepdims=True)
    return (weakest >= control).all(axis=1) / (1 + (weakest == control).sum(axis=1))


def probe_result(name: str, scorer: Scorer, every_pair: bool = False) -> ProbeResult:
    """Scores all the pairs and, if they are of several laws, each law's."""
    laws, is_english = scorer.probe.laws, not scorer.probe.trees

    def result_of(name: str, chosen: Mask, pattern_field: str) -> ProbeResult:
        result = scorer.result(name, chosen, pattern_field)
        if is_english:
            tested = chosen & (scorer.kinds != SANITY)
            result["by"] = _breakdowns(scorer, tested, pattern_field)
            result["baselines"] = probe_baselines(tuple(scorer.pairs[n] for n in np.flatnonzero(tested)))
            result["verdict"] = _verdict(result, scorer.set_sizes(tested))
            if set(scorer.laws[tested]) == {LADDER} and (rungs := _rungs(scorer, tested)):
                del result["by"]["words"]  # It would only set the lowest rung apart.
                result["by"]["steps"], result["verdict"] = rungs, None
                result["reach"], *result["reach_ci95"] = _reach(rungs)
        if every_pair:
            listed = np.flatnonzero(chosen & (scorer.kinds != GIVEN)).tolist()
            result["answers"] = list(map(scorer.answered_pair, listed))
        return result

    result = result_of(name, np.ones(len(scorer.pairs), bool), "law" if laws[1:] else "pattern")
    if laws[1:]:
        result["probes"] = [result_of(law, scorer.laws == law, "pattern") for law in laws]
    if is_english:
        result["failures"] = _worst_failures(scorer)
    for message in _warnings(result, scorer):
        warnings.warn(message, DataWarning, stacklevel=3)
    return result


def _breakdowns(scorer: Scorer, chosen: Mask, pattern_field: str) -> dict[str, dict[str, MainScores]]:
    def by(values: Shaped[np.ndarray, "pairs"]) -> dict[str, MainScores]:
        return {str(x): scorer.main_scores(chosen & (values == x)) for x in sorted(set(values[chosen])) if x}

    pairs, match = scorer.pairs, np.full(len(chosen), "", object)
    for law, control in scorer.sets:
        if chosen[law[0]]:
            first, *others = (pairs[each].surface_features() for each in law + control)
            match[law + control] = "matched" if all(each == first for each in others) else "unmatched"
    fields = {"pattern": pattern_field, "form": "form", "depth": "depth", "vocabulary": "vocabulary"}
    return {name: by(scorer.column(field)) for name, field in fields.items()} | {"words": by(match)}


def _rungs(scorer: Scorer, chosen: Mask) -> dict[str, MainScores]:
    steps = scorer.column("steps")
    return {
        x: scorer.main_scores(chosen & (steps == x))
        for x in sorted(set(steps[chosen].tolist()) - {""}, key=int)
    }


def _reach(rungs: Mapping[str, MainScores]) -> list[int | None]:
    """Climbs by the mean of `both`, and then by each end of its interval.

    A rung counts only if those below it were passed, so the lower end needs no correction for their number.
    """
    scored = {int(steps): (x["mean"], *x["ci95"]) for steps, each in rungs.items() if (x := each["both"])}

    def climb(which: int) -> int | None:
        return max(takewhile(lambda steps: scored[steps][which] >= MIN_BOTH, scored), default=None)

    return [climb(which) for which in range(3)]


def _verdict(result: ProbeResult, set_sizes: list[tuple[int, int]]) -> str | None:
    """Judges by `ranked` or, without it, by whether `both` beats guessing with the best bias in labels."""
    if len(set_sizes) < _MIN_SETS or (result["sanity"] and result["sanity"]["mean"] < MIN_SANITY):
        return None
    best_guessing = float(np.mean([(x / (x + y)) ** x * (y / (x + y)) ** y for x, y in set_sizes]))

    def is_above_chance(scores: MainScores | None) -> bool:
        if not scores or scores["sets"] < _MIN_SETS:
            return False
        if scores["ranked"]:
            return scores["ranked"]["ci95"][0] > scores["chance"]["ranked"]
        return bool(scores["both"] and scores["both"]["ci95"][0] > best_guessing)

    if is_above_chance(result):
        matched = result["by"]["words"].get("matched")
        return "told apart" if is_above_chance(matched) else "not shown when matched"
    is_reversed = result["ranked"] and result["ranked"]["ci95"][1] < result["chance"]["ranked"]
    return "reversed" if is_reversed else "not shown"


def _warnings(result: ProbeResult, scorer: Scorer) -> Iterator[str]:
    if result["unanswered"]:
        is_unanswered = (scorer.answers.predicted == NO_LABEL).any(axis=0) & (scorer.kinds != SANITY)
        yield (
            f"{result['model']}: no label in {plural(result['unanswered'], 'answer')}; that counts as wrong, "
            f"and the first has the id {scorer.pairs[np.argmax(is_unanswered)].id!r}"
        )
    is_users_own = not any(pair.template for pair in scorer.pairs)
    for each in result.get("probes", [result]):
        if each["trained_on"] and not each["trained_left_out"]:
            yield f"{result['model']}: was trained on {each['trained_on']} pairs of {each['probe']}"
        if is_users_own and "baselines" in each:
            pairs, found = 2 * min(each["pairs"], each["control_pairs"]), each["baselines"]
            shortcuts = {"hypothesis alone": found["hypothesis_only"], "word overlap": found["word_overlap"]}
            for name, score in shortcuts.items():
                if score and score > max(_SUSPICIOUS_BASELINE, binom.ppf(0.999, pairs, 0.5) / pairs):
                    yield f"{each['probe']}: a model may pass it without logic; the {name} scores {score:.0%}"


def _worst_failures(scorer: Scorer) -> list[AnsweredPair]:
    """Lets the laws take turns. Within one, the most seeds wrong come first, and then the most confident."""

    def rank(position: int) -> tuple[float, float, int]:
        failure = scorer.answered_pair(position)
        confidence = (failure["probabilities"] or {}).get(failure["prediction"], 1)
        return scorer.passes[:, position].mean(), -confidence, len(failure["premise"])

    wrong = np.flatnonzero(scorer.scored & (scorer.passes.mean(axis=0) < 0.5)).tolist()
    by_law: dict[str, list[int]] = {}
    for position in sorted(wrong, key=rank):
        by_law.setdefault(scorer.pairs[position].law, []).append(position)
    worst = islice(in_turn(by_law.values()), _FAILURES)
    return [{**scorer.answered_pair(n), "reason": explain(scorer.pairs[n])} for n in worst]


def explain(pair: ProbePair) -> str:
    """Names the premises that an entailment needs, or else describes a world that shows that it is none."""
    read = read_english(pair.premise, pair.hypothesis, None)
    verdict = read.decide(LABEL_CASES)
    if not verdict.label or not agrees(pair.label, verdict.label):
        return f"{pair.rule} The logic does not confirm this label without knowing the words.".lstrip()
    if found := countermodel(verdict, ENTAILMENT, read):
        return f"Here the premises are true and the hypothesis is false. {' '.join(found['world'])}"
    argument = read.argument(verdict, read.rests_on(verdict), with_steps=False)
    used = [argument["premises"][number - 1] for number in argument["premises_used"] or ()]
    return " ".join(filter(None, ["It follows from:", *used, pair.rule, "The prover finds no countermodel."]))


@lru_cache(maxsize=32)
def probe_baselines(pairs: tuple[ProbePair, ...]) -> ProbeBaselines:
    """Scores the baselines. A law pair and its control are always in the same fold."""
    pairs = tuple(sorted((pair for pair in pairs if pair.kind != SANITY), key=lambda pair: pair.id))
    return ProbeBaselines(
        hypothesis_only=_cross_validate(pairs, _hypothesis_features),
        word_overlap=_cross_validate(pairs, ProbePair.surface_features),
        phrase_overlap=_cross_validate(pairs, _phrase_features),
    )


def _hypothesis_features(pair: ProbePair) -> dict[str, float]:
    words = tokens(pair.hypothesis.lower())
    return dict.fromkeys([*words, *map(" ".join, pairwise(words))], 1.0)


def _phrase_features(pair: ProbePair) -> dict[str, float]:
    premise, hypothesis = (set(pairwise(tokens(each.lower()))) for each in (pair.premise, pair.hypothesis))
    return {"phrases": len(hypothesis & premise) / max(len(hypothesis), 1)}


def _cross_validate(pairs: Sequence[ProbePair], features: Callable[[ProbePair], object]) -> float | None:
    # scikit-learn is slow to load.
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import balanced_accuracy_score
    from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict
    from sklearn.preprocessing import scale

    is_law = np.array([pair.kind == LAW for pair in pairs])
    sets = np.array([pair.set or pair.id for pair in pairs])
    if min(len(set(sets[is_law])), len(set(sets[~is_law]))) < _FOLDS:
        return None
    table = scale(DictVectorizer().fit_transform(map(features, pairs)), with_mean=False)
    regression = LogisticRegression(class_weight="balanced", max_iter=1000)
    guesses = cross_val_predict(regression, table, is_law, groups=sets, cv=StratifiedGroupKFold(_FOLDS))
    return float(balanced_accuracy_score(is_law, guesses))


class NamedDifference(stats.Difference):
    """The metric `measure` of the model called `row`, less that of `versus`."""

    measure: str
    row: str
    versus: str


class GridModel(TypedDict):
    """A model's result under its name.

    Attributes:
        trained_here: Whether it is one of our runs.
        trained_steps: If a study trained it on the ladder, the longest proof that it saw.
        learnt: `False` if it missed a study's `learnt_at`. It then has no verdict, and no paired difference.
    """

    name: str
    trained_here: bool
    trained_steps: NotRequired[int]
    learnt: NotRequired[bool]
    result: ProbeResult


class LawGrid(TypedDict):
    """Each model's result on one probe, and the differences between every two.

    Those are in the main scores of the whole probe, such as `probes/all/success`, and in `ranked` and `both`
    for each law.
    """

    probe: str
    models: list[GridModel]
    comparisons: list[NamedDifference]


def law_grid(
    probe: Probe, answers: Mapping[str, Answers], runs: Collection[str], unlearnt: Collection[str] = ()
) -> LawGrid:
    """Scores the answers of each named model. `runs` are the names of those that we trained."""
    scorers = {name: Scorer(probe, each) for name, each in answers.items()}
    compared = [name for name in scorers if name not in unlearnt]
    comparisons = [each for names in combinations(compared, 2) for each in _differences(scorers, *names)]
    stats.correct_together(comparisons)
    title = probe.name if probe.laws[1:] else probe.laws[0]
    models = [
        GridModel(name=name, trained_here=name in runs, result=probe_result(title, scorer))
        for name, scorer in scorers.items()
    ]
    for model in (each for each in models if each["name"] in unlearnt):
        model["learnt"] = False
        for result in (model["result"], *model["result"].get("probes", ())):
            result["verdict"] = None
    return LawGrid(probe=probe.name, models=models, comparisons=comparisons)


def _differences(scorers: Mapping[str, Scorer], row: str, versus: str) -> Iterator[NamedDifference]:
    """Compares two models on the pairs that neither was trained on."""
    first, second, laws = scorers[row], scorers[versus], scorers[row].probe.laws
    questions = [(EVERY_LAW if laws[1:] else laws[0], metric) for metric in first.metrics]
    if laws[1:]:
        questions += product(laws, ("ranked", "both") if first.sets else ("success",))
    for law, metric in questions:
        (values, scored), (other_values, other_scored) = first.metrics[metric], second.metrics[metric]
        common = scored & other_scored & ((first.laws == law) | (law == EVERY_LAW))
        if common.any():
            found = paired_difference(values[:, common], other_values[:, common], first.templates[common])
            yield {"measure": f"probes/{law}/{metric}", "row": row, "versus": versus, **found}
