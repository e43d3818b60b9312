"""Relations, lexicons and exact reasoning about sentences. Nothing here loads JAX.

What a sentence means:

- `relations`: the seven relations, and their joins.
- `lexicon`: words, the relations among them, and determiners.
- `plain`, `bracketing`, `syntax`, `formulas`: from text to a tree, and from a tree to a formula.
- `english/`: from English to a formula. `vague` has what is known of `many` and `few`.
- `conventions`: the choices that a sentence's words leave open.
- `worlds`: finite models, and the value of a formula in one. `drawing` makes a picture of one.

Which relation holds between two sentences:

- `oracle`: decides it over all finite worlds. `deciding` states a `problem` in Venn `regions`, and passes
  it to one of three exact methods: `counting`, `witnesses` or `solver`. The answer is a `verdict`.
- `nested/`: looks for a proof or a world where those do not apply, and may find neither.
- `pairs`: reads a pair as trees or as English.
- `natural_logic`: proves it by edits, where it can.
- `relate`: gives both answers for one pair, with countermodels.
- `calculus`: the unsound rules behind the published quantifier labels.

A new word or determiner is a line in a lexicon file; `tasks.lexicon` has the built-in ones. A new
method of deciding is a module whose `search` returns a `problem.SearchResult`, and a call to it in
`Decider._search`.
"""
