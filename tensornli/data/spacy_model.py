"""Loading spaCy's parser, which is an optional dependency."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from tensornli.base.errors import InputError


def spacy_model(user: str, lemmas: bool = True) -> Any:
    """Loads the pipeline that `$TENSORNLI_SPACY` names, or else the small English one, once per process.

    Args:
        user: The command or flag that needs it, for the message that says what to install.
        lemmas: Whether the lemmatiser is needed too.

    Returns:
        A `spacy.Language` with a dependency parser.
    """
    try:
        import spacy  # noqa: F401
    except ImportError:
        raise InputError(f'{user} needs spaCy: in a clone, pip install ".[spacy]"') from None
    name = os.environ.get("TENSORNLI_SPACY") or "en_core_web_sm"
    try:
        parser = _load(name, lemmas)
    except OSError:
        raise InputError(f"{user} needs a model: python -m spacy download {name}") from None
    if "parser" not in parser.pipe_names:
        raise InputError(f"spaCy's {name} has no parser")
    return parser


@cache
def _load(name: str, lemmas: bool) -> Any:
    import spacy

    return spacy.load(name, exclude=["ner"] if lemmas else ["ner", "lemmatizer"])
