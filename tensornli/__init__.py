"""A JAX laboratory for compositional models of meaning.

The names in `__all__` are the public interface; docs/python.md describes them. Each is imported
on first use, so that work on trees, data and logic never waits for JAX.
"""

import importlib
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "base.errors": ("DataWarning", "DivergenceError", "InputError"),
    "trees.tree": ("Tree", "parse_tree"),
    "settings.config": ("Config", "configure"),
    "data.examples": ("Dataset", "Example"),
    "data.example_files": ("read_pairs", "write_pairs"),
    "data.splits": ("hold_out",),
    "data.word_vectors": ("WordVectors", "read_vectors", "write_vectors"),
    "distributional.spaces.parsing": ("parse_corpus",),
    "data.download": ("download",),
    "tasks.quantifier_sentences": ("to_compquant",),
    "tasks.generate": ("generate",),
    "logic.lexicon": ("Lexicon", "read_lexicon"),
    "logic.worlds": ("World",),
    "logic.oracle": ("Oracle",),
    "logic.relate": ("relate",),
    "tasks.audit": ("audit", "relabel"),
    "distributional.spaces.building": ("build_vectors",),
    "distributional.spaces.nearness": ("cosine", "neighbours"),
    "distributional.grammar.word_types": ("reductions",),
    "distributional.composing.functor": ("WordTensor", "contract"),
    "distributional.spaces.inclusion": ("inclusion",),
    "distributional.composing.truth": ("truth_vector",),
    "distributional.composing.meaning": ("compose",),
    "distributional.scoring.similarity": ("similarity",),
    "models.composition": ("Composition",),
    "models.sequence_encoder": ("Encoder",),
    "models.lookup": ("get_composition", "register_model"),
    "checks.model_contract": ("check_model",),
    "training.network": ("Network",),
    "training.building": ("build_network",),
    "training.run": ("Run", "load_run"),
    "analysis.evaluation": ("evaluate",),
    "analysis.prediction": ("predict", "predict_file"),
    "checks.gradcheck": ("gradcheck",),
    "analysis.probing": ("probe",),
    "analysis.comparison": ("compare",),
    "analysis.geometry": ("node_vectors",),
    "analysis.negation": ("negation_map",),
    "reporting.geometry_plots": ("picture",),
    "reporting.report": ("report",),
    "reporting.subject": ("to_frame",),
    "checks.device_check": ("check_device",),
    "training.hosts": ("connect",),
    "experiments.workflow": ("train", "sweep"),
    "experiments.reproduce": ("reproduce",),
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
