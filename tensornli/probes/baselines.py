"""How well law pairs can be told from controls without logic. In a good probe, only by chance."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TypedDict

import numpy as np

from tensornli.io.sentences import tokens
from tensornli.probes.probe import LAW, SANITY, ProbePair

_FOLDS = 5
_NEGATIONS = {"not", "n't", "no", "never", "none", "nobody", "nothing", "fail", "fails", "false"}

Features = dict[str, float]


class ProbeBaselines(TypedDict):
    """The balanced accuracy of a cross-validated logistic regression, where chance is 0.5.

    Each is `None` for a probe with fewer than five sets, or five pairs of a kind.

    Attributes:
        hypothesis_only: On the words and the pairs of neighbouring words in the hypothesis.
        word_overlap: On the share of the hypothesis's words that the premise has too, and on each side's
            length and negations.
        phrase_overlap: On that share of its pairs of neighbouring words.
    """

    hypothesis_only: float | None
    word_overlap: float | None
    phrase_overlap: float | None


@lru_cache(maxsize=32)
def probe_baselines(pairs: tuple[ProbePair, ...]) -> ProbeBaselines:
    """Scores the baselines. A law pair and its control are always in the same fold."""
    pairs = tuple(sorted((pair for pair in pairs if pair.kind != SANITY), key=lambda pair: pair.id))
    return ProbeBaselines(
        hypothesis_only=_cross_validate(pairs, _hypothesis_features),
        word_overlap=_cross_validate(pairs, _overlap_features),
        phrase_overlap=_cross_validate(pairs, _phrase_features),
    )


def look_alike(first: ProbePair, second: ProbePair) -> bool:
    """Says whether two pairs match in length, in the share of words in common, and in negations."""
    return _overlap_features(first) == _overlap_features(second)


def _hypothesis_features(pair: ProbePair) -> Features:
    words = tokens(pair.hypothesis.lower())
    return dict.fromkeys([*words, *map(" ".join, pairwise(words))], 1.0)


def _overlap_features(pair: ProbePair) -> Features:
    premise, hypothesis = tokens(pair.premise.lower()), tokens(pair.hypothesis.lower())
    return {
        "words": len(set(hypothesis) & set(premise)) / max(len(set(hypothesis)), 1),
        "premise length": len(premise),
        "hypothesis length": len(hypothesis),
        "premise negations": sum(word in _NEGATIONS for word in premise),
        "hypothesis negations": sum(word in _NEGATIONS for word in hypothesis),
    }


def _phrase_features(pair: ProbePair) -> Features:
    premise, hypothesis = (set(pairwise(tokens(each.lower()))) for each in (pair.premise, pair.hypothesis))
    return {"phrases": len(hypothesis & premise) / max(len(hypothesis), 1)}


def _cross_validate(pairs: Sequence[ProbePair], features: Callable[[ProbePair], Features]) -> float | None:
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
