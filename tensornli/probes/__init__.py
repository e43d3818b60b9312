"""The probes in English, which any model can take. docs/any-model.md describes them.

The way of a probe:

- `forms` has what a law is made of, and `laws`, `monotonicity` and `syllogisms` list each law's forms.
- `drawing` fills a form with the words of one of the `vocabularies`, in one of the `wordings`, and keeps it
  if `proving` finds that its labels hang on nothing unstated.
- `sanity` adds the items that any competent model passes.
- `export` writes a probe to the disk, and `harness` hands it to lm-evaluation-harness.
- `baselines` scores what needs no logic, and `proving` also explains a label.

To add a law, write a function in `laws` that yields its forms, and add its line to `law_table.LAWS`.
"""
