"""Sentences with quantifiers at any depth, for which no method is both quick and complete.

`search.find_world` says whether some sentences can be true together. It asks `prover` to show that they
cannot, and `finder` for a world in which they are; both write their question to z3 with `smt`.
`assumptions` states a lexicon's relations as such sentences.
"""
