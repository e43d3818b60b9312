"""Testing whether a model, ours or anyone's, follows a logical law. Nothing here loads JAX.

The laws themselves, with their English, are in `tensornli.tasks`. In the order of the work:

- The pairs: `probe` has their type. `lookup` finds those that a name or a file stands for, `drawing` samples
  them in English, and `export` writes them out.
- The answers: `answers` has their type, and reads a function's. `predictions` reads those in a file, and
  `pretrained` asks a Hugging Face classifier.
- The result: `scores` computes the metrics, and `findings` adds verdicts, failures and comparisons.
  `baselines` says what can be scored without logic.
"""
