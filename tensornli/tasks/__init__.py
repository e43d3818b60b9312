"""Sentence pairs whose labels are proved, and the audit of any labelled pairs. Nothing here loads JAX.

- Tasks: `generate` has their table, and `splits` makes their training and test sets. The generators are
  in `formal`, `fragments` and `english`. `languages` lists the quantified sentences.
- Laws, which `tensornli.probes` tests: `laws` has their table and their forms, `wordings` puts a form into
  English with the words of `vocabularies`, and `tree_laws` builds their pairs as trees.
- The ladder: `ladder` has its options, `ladder_sets` builds three problems around a proof, `ladder_logics`
  words them, and `ladder_task` makes data of them.
- The audit: `audit` reports what `grading` and `baselines` find.
"""
