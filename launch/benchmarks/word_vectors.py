"""The time and memory of PPMI vectors as the text grows, and our word2vec beside gensim's, on one core.

taskset -c 0 python launch/benchmarks/word_vectors.py --data_dir=DIR
"""

from __future__ import annotations

import json
import tempfile
import time
import warnings
from pathlib import Path

import gensim
from absl import app, flags, logging
from measure import DATA_DIR, pinned, run, table

import tensornli
from tensornli.distributional.corpus import read_corpus, words_of
from tensornli.io.text import read_lines
from tensornli.studies.data import corpus_files

PARTS = flags.DEFINE_list("parts", ["ppmi", "skipgram", "cbow"], "What to measure.")

_LONGEST = 10_000  # gensim ignores the rest of a longer sentence.


def counting(paths: list[Path]) -> None:
    """Whole commands. The larger text is the corpus ten times over, with the same words kept."""
    rows = []
    for times, name in ((1, "v.bin"), (1, "v.txt"), (10, "v.bin")):
        with tempfile.TemporaryDirectory() as folder:
            given = [f"--corpus={','.join(map(str, paths * times))}", f"--min_count={5 * times}"]
            command = [*pinned(1), "-m", "tensornli", "vectors", *given, f"--out={folder}/{name}", "--json"]
            seconds, megabytes, output = run(command)
        made = json.loads(output)
        rows.append([f"{made['tokens']:,}", f"{made['words']:,}", name, f"{seconds:.1f}", f"{megabytes:.0f}"])
    table(["Running words", "Vectors", "File", "Seconds", "Peak MB"], rows)


def predicting(paths: list[Path], method: str) -> None:
    """Both get the same words and their default settings, which agree. Our time includes compiling."""
    corpus, lines = read_corpus(paths), [words_of(line) for path in paths for line in read_lines(path)]

    sentences = [line[at : at + _LONGEST] for line in lines for at in range(0, len(line), _LONGEST)]

    def theirs() -> tensornli.WordVectors:
        found = gensim.models.Word2Vec(sentences, sg=method == "skipgram", workers=1, seed=0).wv
        return tensornli.WordVectors(tuple(found.index_to_key), found.vectors)

    rivals = {"gensim": theirs, "tensornli": lambda: tensornli.build_vectors(corpus, method)}
    rows, times = [], []
    for name, train in rivals.items():
        started = time.perf_counter()
        vectors = train()
        times.append(time.perf_counter() - started)
        men = tensornli.similarity(vectors, Path(DATA_DIR.value) / "words" / "EN-MEN-TR-3k.txt")
        figures = (f"{men['spearman']:.3f}", men["scored"], f"{times[-1]:.0f}", f"{times[0] / times[-1]:.2f}")
        rows.append([method, name, *figures])
    table(["Method", "Library", "MEN", "Pairs", "Seconds", "Speed against gensim"], rows)


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    warnings.simplefilter("ignore", tensornli.DataWarning)
    paths = corpus_files(DATA_DIR.value)
    for part in PARTS.value:
        counting(paths) if part == "ppmi" else predicting(paths, part)


if __name__ == "__main__":
    app.run(main)
