"""Why a run follows a law: changing its vectors or its weights. docs/interventions.md has the methods.

- Interchange interventions: `variables` says what may be swapped, `trials` draws the sentences,
  `encoded_trials` makes arrays of them, `search` learns the subspace, and `intervene` gives the result.
- `twins` measures how near equivalent sentences lie, and `editing` moves them apart.

To add a built-in variable, write its swap in `variables`, and add its line to `VARIABLES`.
"""
