"""What sentences mean, and which relation holds between two of them. Nothing here loads JAX.

- `formulas`, `worlds`: the logic, and its finite models.
- `lexicon`, `conventions`: what it takes as given. `tasks.lexicon` has the words of the built-in tasks.
- `syntax`, `english/`: from a tree of the tasks, or from English, to a formula.
- `relations`: the seven relations, and the verdict on a pair.
- `oracle`: decides a pair, within the `limits`. `counting`, `witnesses` and `solver` are exact methods over
  `venn` diagrams. `nested` takes any sentences, and may find neither a world nor a proof.
- `natural_logic`: proofs by edits.
- `relate`: reads and explains one pair, with `countermodels`.
- `calculus`: the unsound rules behind the published quantifier labels.
"""
