"""The logical laws that the probes test: `equivalences`, `monotonicity` and `inference_rules`.

To add one, write a function from a `Language` to a `Probe` in a file here, and name it in
`law_table.LAWS`. `building` has the parts that they share, and `monotonicity` is a short one to copy.
"""
