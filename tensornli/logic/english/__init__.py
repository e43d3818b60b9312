"""A fragment of English with an open vocabulary, and its meaning in the logic. docs/english.md describes it.

The way of a sentence:

- `tagging` cuts text into sentences and tokens, and says which categories each token may have. It knows the
  `function_words` and the `determiners`, and asks `morphology` about all other words.
- `parsing` finds the trees that `grammar.lark` allows, and keeps the likeliest.
- `semantics` gives each tree its formula, by way of `meanings`. `vocabulary` names its words.
- `readings` combines the trees of several sentences, and `inference` decides each combination.
- `telling` describes a countermodel.

A new construction takes a rule in `grammar.lark`, and a method of the same name in `semantics`.
"""
