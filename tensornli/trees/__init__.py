"""Binary trees over words. Nothing here loads JAX, and nothing recurses, so trees may be very deep.

- `tree`: the `Tree` itself, and `parse_tree`.
- `brackets`: the reader of the bracket notations.
- `forest`: many trees as arrays, with equal subtrees shared, and the padded batches cut from them.
- `drawing`: a tree as SVG.

A new computation on trees is usually one call of `Tree.fold`. A new notation is a function that
gives the words in postfix order, as `brackets.read_brackets` does. File formats live in `data.formats`.
"""
