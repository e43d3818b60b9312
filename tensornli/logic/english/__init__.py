"""A fragment of English with an open vocabulary, and its meaning in the logic. A sentence passes through:

- `tagging`: text to tokens, with categories from `words` and `morphology`.
- `parsing`: tokens to the likeliest trees, or else `advice` on another wording.
- `semantics`, `noun_phrases`: a formula for each tree. The `interpreter` walks it, `binding` finds what each
  pronoun stands for, and a `discourse` has what is assumed. A `memo` saves doing so twice.
- `readings`: one tree for each sentence of a pair. `verdicts` finds what all such choices agree on.
- `proofs`: a chain of steps in English, through `waypoints`.

A new construction takes a rule in `grammar.lark`, and a method of the same name in `semantics`. Where it
could say more than its words do, it asks `Discourse.assumes`.
"""
