"""The models beyond the thesis's own, with a file for each family. A file is imported when first used.

To add one, define a `Composition` (see `tensors.py`) or an `Encoder` (see `transformer.py`) under the
model's name in capitals, and add its line to `tensornli/settings/models.py`.
"""
