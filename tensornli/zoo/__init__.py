"""The encoders beyond the thesis's own, with a file for each family. A family is imported on first use.

- `lookup.py` finds a model by name, registers a user's own, and assembles a `Classifier`.
- `readers.py` runs the two other kinds of encoder: over trees whose nodes hold more than a vector,
  and over the words in order. `senses.py` goes in front of any encoder.
- `categories.py` has the syntactic categories that `untied` and `discocat` read.

To add a model, define a `Composition` (see `recursive.py`) or an `Encoder` (see `transformer.py`) under its
name in capitals, and add its line to `tensornli/settings/models.py`. `check_model` tests it.
"""
