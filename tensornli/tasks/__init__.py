"""Data whose labels can be proved: the tasks, the probes, and the audit of any labelled pairs. No JAX.

- Tasks: `task_table` names them, `generators/` has a file for each, and `generate` runs one.
  `sampling` draws balanced pairs; `languages` and `quantifier_sentences` hold the quantified sentences.
  `fragments` makes sentences from a user's lexicon, and `wording` puts them into English.
- Probes: `probes` names them, `laws/` builds them, and `probe_files` reads a user's own.
  `own_language` gives them the words of a run's own lexicon, and `english/` has them for any model.
- `auditing/` checks labels and leaks, and `baselines` scores what needs no comparison of the sentences.

To add a task, write a file in `generators/` that defines a `task.Task`, and name it in
`task_table.TASKS`. To add a probe, write a function in a file in `laws/`, and name it in `probes.PROBES`.
docs/tasks.md and docs/probes.md each have a whole example.
"""
