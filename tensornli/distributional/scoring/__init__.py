"""Scoring a word space, and a way to compose, against human judgements.

`similarity.similarity` is the entry point. `benchmarks` reads a file of judgements, whose columns
`benchmark_columns` finds. `phrase_reader` gives its phrases their reductions,
`scorers` computes the figures of each kind of benchmark, and `rank_statistics` their intervals.
`phrase_ranks` needs no judgements: it tests against the corpus.

To read another file with a heading, add a line to `benchmark_columns._PHRASE_SETS`. A new kind of benchmark
also needs two functions in `scorers.py`, and its line in `scorers.SCORERS`.
"""
