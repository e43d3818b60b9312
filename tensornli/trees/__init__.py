"""Binary trees, data sets of them, and the arrays that a network reads. Nothing here loads JAX.

- `tree`: `Tree` and `parse_tree`. A new computation on trees is usually one call of `Tree.fold`.
- `examples`: `Example`, `Dataset` and `Vocabulary`.
- `batch`: `Batch`, and the plan of which examples it holds. `shuffles` makes those of training.
- `forest`: the trees of a batch as padded arrays.
- `tree_batches` and `word_batches`: from a data set to batches, for models with trees and without.
"""
