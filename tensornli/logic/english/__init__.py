"""A fragment of English with an open vocabulary, and its meaning in the logic. A sentence passes through:

- `tagging`: text to tokens, with their categories, from the lists of `words` and from `morphology`.
- `parsing`: the likeliest of the trees that `grammar.lark` allows.
- `semantics`: a formula for each tree. Its `interpreter` finds each word's tense and sense, and the
  `discourse` holds what the sentences of an inference share and assume.
- `readings`: one tree for each sentence, and the verdict on which all such choices agree.

A new construction takes a rule in `grammar.lark`, and a method of the same name in `semantics`. Where it
could say more than its words do, it asks `Discourse.assumes`.
"""
