"""Testing whether a model, ours or anyone's, follows a logical law. Nothing here loads JAX.

The laws themselves, with their English, are in `tensornli.tasks`. In the order of the work:

- The pairs: `probe` has their type, `lookup` finds those that a name or a file stands for, and `drawing`
  samples them in English, as `ladder` does for longer proofs.
- The answers: `answers` has their type, and reads a function's. `pretrained` asks a Hugging Face classifier.
  `offline` exports the pairs, and reads a file of answers to them.
- The result: `scores` has the metrics, the baselines, the verdict and the comparison of models.

`problems` gives the ladder's problems without end, and rewards a written answer.
"""
