"""Data whose labels can be proved: the tasks, the probes, and the audit of any labelled pairs. No JAX.

- Tasks: `task_table` names them, `generators/` has a file for each, and `generate` runs one.
  `sampling` draws balanced pairs; `languages` and `quantifier_sentences` hold the quantified sentences.
  `fragments` makes sentences from a user's lexicon, and `wording` puts them into English.
- Probes: `probes` has their type, `law_table` names them, and `probe_lookup` finds one for a model.
  `laws/` builds them as trees, `own_language` in a run's own words, and `english/` for any model.
  `probe_files` reads a user's own.
- `auditing/` checks labels and leaks, and `baselines` scores what needs no comparison of the sentences.

To add a task, write a file in `generators/` that defines a `task.Task`, and name it in
`task_table.TASKS`. To add a probe, write its functions, and name them in `law_table.LAWS`.
docs/tasks.md and docs/probes.md each have a whole example.
"""
