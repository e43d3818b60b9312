"""A fragment of English with an open vocabulary, and its meaning in the logic. docs/logic.md describes it.

The way of a sentence:

- `tagging` cuts text into sentences and tokens, and says which categories each token may have. It knows the
  `function_words` and the `determiners`, and asks `morphology` about all other words.
- `literal` refuses the idioms, measures and rough numbers of an inference.
- `parsing` finds the trees that `grammar.lark` allows, and keeps the likeliest.
- `semantics`, `noun_rules` and `word_rules` give each tree its formula, by way of `meanings` and `tense`.
  `vocabulary` names its words, and `word_classes` lists those that behave unusually.
- `discourse` says which assumptions are made, and collects what the sentences share.
- `readings` combines the trees of several sentences, and `inference` decides each combination.
- `telling` describes a countermodel.

A new construction takes a rule in `grammar.lark`, and a method of the same name in `semantics` or
`noun_rules`. Where it could say more than its words do, it asks `Discourse.assumes`.
"""
