"""A MkDocs hook that lists the public names and the types of their results on the API page."""

import sys
from typing import Any, is_typeddict

import tensornli


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Adds an entry for each of them to api.md, which mkdocstrings then fills from the docstrings."""
    if page.file.src_uri != "api.md":
        return markdown
    public = [getattr(tensornli, name) for name in vars(tensornli)["__all__"]]  # This imports their modules.
    parts = [markdown, "## Functions and classes", *map(_entry, public)]
    return "\n\n".join([*parts, "## Results", *map(_entry, _result_types())])


def _result_types() -> list[type]:
    modules = [module for name, module in sys.modules.items() if name.startswith("tensornli.")]
    found = {value for module in modules for value in vars(module).values() if is_typeddict(value)}
    return sorted((each for each in found if not each.__name__.startswith("_")), key=lambda x: x.__name__)


def _entry(value: Any) -> str:
    return f"::: {value.__module__}.{value.__name__}"
