"""A fragment of English with an open vocabulary, and its meaning in the logic. A sentence passes through:

- `parsing`: text to tokens, with categories from `words` and `morphology`, and then to the likeliest trees.
- `semantics`: a formula for each tree, in a `discourse` that has each word's sense and what is assumed.
- `readings`: one tree for each sentence, and the verdict on which all such choices agree.

A new construction takes a rule in `grammar.lark`, and a method of the same name in `semantics`. Where it
could say more than its words do, it asks `Discourse.assumes`.
"""
