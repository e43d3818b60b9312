"""The probes in English, which any model can take. docs/any-model.md describes them.

The way of a probe:

- `forms` has what a law is made of, and `laws`, `monotonicity` and `syllogisms` list each law's forms.
- `drawing` fills a form with the words of one of the `vocabularies`, in one of the `wordings`, and keeps it
  if `proving` finds that its labels hang on nothing unstated.
- `probe` holds the pairs. `files` writes and reads them, and `harness` hands them to lm-evaluation-harness.
  `lookup` goes from a name or a file to a probe, and `export` from there to the disk.
- `baselines` scores what needs no logic, and `proving` also explains a label.

To add a law, write a function in `laws` that yields its forms, and add its line to `law_table.LAWS`.
"""
