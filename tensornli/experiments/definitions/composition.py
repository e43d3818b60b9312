"""Every word space and every way to compose, on the standard sets."""

from __future__ import annotations

from tensornli.experiments.spec import CompositionExperiment

# All of these are second-hand, and were not checked against the papers. `spearman_single` is from
# Grefenstette and Sadrzadeh's two papers of 2011, and `spearman` from the source of Milajevs's thesis.
_PUBLISHED = {
    "ml2008": {
        "additive": {"spearman_single": 0.04},
        "multiplicative": {"spearman_single": 0.17},
        "relational": {"spearman_single": 0.17},
    },
    "gs2011": {
        "verb_alone": {"spearman_single": 0.16},
        "additive": {"spearman_single": 0.05, "spearman": 0.34},
        "multiplicative": {"spearman_single": 0.17, "spearman": 0.51},
        "relational": {"spearman_single": 0.21, "spearman": 0.39},
        "kronecker": {"spearman_single": 0.28, "spearman": 0.52},
    },
    "ks2014": {
        "additive": {"spearman": 0.79},
        "multiplicative": {"spearman": 0.77},
        "relational": {"spearman": 0.77},
        "kronecker": {"spearman": 0.8},
    },
}


def _weights(*alphas: float) -> list[dict[str, float]]:
    """Weights for the left and the right word that add up to 1."""
    return [{"alpha": alpha, "beta": round(1 - alpha, 1)} for alpha in alphas]


EXPERIMENTS = {
    "composition": CompositionExperiment(
        title="Word spaces and composition",
        source=(
            "over single ratings, Grefenstette and Sadrzadeh (2011), from the British National Corpus; "
            "over means, Milajevs's thesis, the best of many spaces from ukWaC and Wikipedia. "
            "None was checked against a paper"
        ),
        word_sets={
            "MEN": "EN-MEN-TR-3k.txt",
            "SimLex": "EN-SIMLEX-999.txt",
            "WordSim": "EN-WS-353-ALL.txt",
            "entailment": "baroni2012_entailment.txt",
        },
        phrase_sets={
            "ml2008": "ml2008.txt",
            "ml2010": "ml2010.txt",
            "gs2011": "gs2011.txt",
            "ks2014": "ks2014.txt",
            "relpron.dev": "relpron.dev",
            "relpron.test": "relpron.test",
        },
        count_trials=[
            {"method": method, "window": window, "smoothing": smoothing}
            for window in (2, 5, 10, 20)
            for method, smoothing in (("ppmi", 0.75), ("ppmi", 1.0), ("ratio", 1.0))
        ],
        method_trials={
            "weighted": _weights(0.2, 0.3, 0.4, 0.5, 0.6, 0.8),
            "combined": [
                weights | {"gamma": gamma}
                for weights in _weights(0.3, 0.4, 0.5)
                for gamma in (0.03, 0.3, 3.0)
            ],
            "dilation": [{"stretch": stretch} for stretch in (1.5, 3.0, 8.0, 20.0)],
            "regression": [{"ridge": ridge} for ridge in (0.3, 3.0, 30.0)],
        },
        composed_spaces=("ppmi", "products", "skipgram", "given"),
        published=_PUBLISHED,
    ),
}
