"""Packaging for tensornli."""

import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
(VERSION,) = re.findall(r'__version__ = "(.+)"', (HERE / "tensornli/__init__.py").read_text("utf-8"))
PRETRAINED = ["torch>=2.7", "transformers>=4.56", "sentencepiece", "protobuf"]
# Under transformers 5, lm_eval 0.4.13 ties flan-t5's output layer to its embeddings, and so scores noise.
HARNESS = [*PRETRAINED, "transformers<5", "accelerate", "lm_eval[api]>=0.4.13"]
TEST = [
    "beartype>=0.19",
    "datasets>=3",
    "discopy>=1.2",
    "gensim>=4.4",
    "ipykernel>=6.29",
    "nbclient>=0.10",
    "pandas>=2.2.2",
    "pytest>=8",
    "pytest-xdist>=3",
    "spacy>=3.8,<3.9",  # Its models go with one minor version, and .ci/run installs that of 3.8.
]

setup(
    name="tensornli",
    version=VERSION,
    description="A JAX laboratory for compositional models of meaning",
    long_description=(HERE / "README.md").read_text("utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["tensornli", "tensornli.*"]),
    package_data={
        "tensornli": ["py.typed", "__init__.pyi"],
        "tensornli.distributional": ["english.types"],
        "tensornli.io": ["public_sets.toml"],
        "tensornli.logic": ["tasks.lexicon"],
        "tensornli.logic.english": ["grammar.lark"],
        "tensornli.studies": ["catalogue/*.toml", "page.html"],
        "tensornli.tasks": ["modifiers.lexicon", "page.html"],
    },
    install_requires=[
        "absl-py>=2.1",
        "chex>=0.1.90",
        "filelock>=3.29.7",
        "flax>=0.12",
        "jax>=0.10.2",
        "jaxlib>=0.10.2",
        "jaxtyping>=0.3",
        "jinja2>=3.1",
        "joblib>=1.4",
        "lark>=1.2",
        "lazy-loader>=0.4",
        "lemminflect>=0.2.3",
        "matplotlib>=3.9",
        "numpy>=2.0",
        "optax>=0.2.6",
        "pooch>=1.8",
        "pyarrow>=17",
        "pydantic>=2.7",
        "regex>=2024.4.16",
        "scikit-learn>=1.6",
        "scipy>=1.15",
        "tabulate>=0.9",  # reasoning-gym pins 0.9.0.
        "tqdm>=4.66",
        "webencodings>=0.5.1",
        "xopen>=2.1",
        "z3-solver>=4.12.6",
    ],
    extras_require={
        "spacy": ["spacy>=3.7", "click"],
        "pandas": ["pandas>=2.2.2"],
        "pretrained": PRETRAINED,
        "harness": HARNESS,
        "test": TEST,
        "dev": [
            *TEST,
            "mkdocs>=1.6,<2",
            "mkdocstrings-python>=1.16",
            "import-linter>=2",
            "mypy>=1.11",
            "reasoning-gym>=0.1.25",  # It needs a C compiler, so `test` goes without it.
            "ruff>=0.6",
            "types-regex",
            "types-tabulate",
            "types-tqdm",
        ],
        "benchmark": ["dynet38", "gensim>=4.4", "torch==2.13.0"],
        "cuda": ["jax[cuda12]"],
        # PyPI's torch brings CUDA 13, whose files and those of 12 overwrite each other.
        "cuda13": ["jax[cuda13]"],
        "tpu": ["jax[tpu]"],
    },
    entry_points={"console_scripts": ["tensornli = tensornli.cli.main:main"]},
)
