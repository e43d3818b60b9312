"""What sentences mean, and which relation holds between two of them. Nothing here loads JAX.

- `formulas`, `worlds`: the logic, and its finite models.
- `lexicon`, `conventions`: what it takes as given. The file tasks.lexicon has the built-in tasks' words.
- `syntax`, `english/`: from a tree of the tasks, or from English, to a formula.
- `relations`: the seven relations, and the verdict on a pair.
- `oracle`: decides a pair, within the `limits`. The methods of `venn` (counting and witnesses) and `solver`
  are exact. `nested` takes any sentences, and may find neither a world nor a proof. It tries the worlds of
  `sampling`, and then asks z3 through `smt`.
- `natural_logic`: proofs by edits.
- `relate`: reads and explains one pair.
- `calculus`: the unsound rules behind the published quantifier labels.
"""
