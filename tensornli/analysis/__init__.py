"""What a trained run does: its scores, its answers, the laws that it follows and the vectors inside it.

Nothing here trains a network, draws or prints. Each function takes a `Run`, or what one gave.

- `evaluation`, `prediction` and `explain`: scores on labelled data, and answers to single examples.
- `probing`: whether a model follows a logical law. The probes themselves are in `tensornli.tasks`.
  `answering/` gets the answers of any model, and `probe_scores` scores them into `probe_results`.
  `probe_findings` adds breakdowns and verdicts, `resampling` intervals, and `law_grid` compares models.
- `interventions/`: why it follows a law, by swapping parts of its vectors and by editing its weights.
- `node_vectors`, `geometry` and `negation`: the vectors of phrases, and how they are arranged.
- `metrics` and `comparison`: a figure's summary over seeds, and the difference between two.
- `learning_curves`, `seed_records` and `measure_names`: every figure of each seed, under the path by
  which experiments and reports know it.

To add an analysis, write a module with a function that takes a run and gives a `TypedDict`, with a
`metrics.summarise` for each figure. To make it public, add its line to `tensornli/__init__.pyi`. To
have experiments record its figures, call it from `seed_records`.

`evaluation` and `prediction` must start quickly, so they import neither scipy.stats nor scikit-learn.
"""
