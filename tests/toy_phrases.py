"""A tiny word space, parsed corpora and benchmarks, for the tests of distributional models."""

import numpy as np
from conftest import ROOT

TYPES = ROOT / "launch" / "tutorial.types"
WORDS = ("cell", "protein", "gene", "patient", "drug", "express", "improve", "survive", "young")
TABLE = np.random.default_rng(0).random((len(WORDS), 3)).astype(np.float32)
GS2011 = "participant verb subject object landmark input hilo\n"
RATED = [
    ("express cell gene improve", (7, 6, 6)),
    ("express patient gene survive", (1, 2)),
    ("improve gene cell survive", (3, 6, 4)),
    ("survive protein cell young", (2, 2, 5)),
    ("improve patient protein young", (5,)),
]
RELPRON = """SBJ cell_N: protein_N that express_V gene_N
OBJ cell_N: gene_N that patient_N improve_V
SBJ patient_N: cell_N that survive_V protein_N
OBJ gene_N: protein_N that cell_N express_V
"""


def rows(rated):
    return GS2011 + "".join(f"p{n} {words} {x} LOW\n" for words, own in rated for n, x in enumerate(own))


def conllu(*sentences):
    """From tokens written as `lemma/tag/head/label`."""
    rows = [[each.split("/") for each in sentence.split()] for sentence in sentences]
    lines = [
        [f"{n}\t{w}s\t{w}\t{t}\t_\t_\t{h}\t{x}\t_\t_\n" for n, (w, t, h, x) in enumerate(r, 1)] for r in rows
    ]
    return "".join("# A comment.\n" + "".join(each) + "\n" for each in lines)


def clause(subject, verb, thing=""):
    start = f"{subject}/NOUN/2/nsubj {verb}/VERB/0/root"
    return f"{start} {thing}/NOUN/2/obj" if thing else start
