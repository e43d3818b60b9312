"""Sentence pairs whose labels are proved, and the audit of any labelled pairs. Nothing here loads JAX.

- Tasks: `generate` has their table, and `splits` makes their training and test sets. The generators are
  in `formal`, `fragments` and `english`. `languages` lists the quantified sentences.
- Laws, which `tensornli.probes` tests: `laws` has their table and their forms, `wordings` puts a form into
  English with the words of `vocabularies`, and `tree_laws` builds their pairs as trees.
- The ladder: `ladder` builds a set of problems around a proof, `ladder_logics` words it, and `ladder_task`
  makes data of it.
- The audit: `audit` reports what `grading` and `baselines` find.
"""
