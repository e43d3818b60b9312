"""Experiments: what to train or score, the published figures to set beside it, and the code that runs it.

- `workflow.py` has `train` and `sweep`, which go from files to a run folder with its results.
- `reproduce.py` runs experiments by name, stores their results and writes their reports.
- `catalogue.py` has the table of experiments, and the interface that each one offers.
- `spec.py` has the classes in which an experiment is declared, and `definitions/` the declarations.
- `runner.py` trains and measures the rows of an experiment, on data from `sources.py`, into the folders
  that `run_folders.py` names. `verdicts.py` then judges its claims.
- `composition_runner.py` builds word spaces and scores them, and trains no network.

To add an experiment, put a `TrainingExperiment` into the `EXPERIMENTS` of a file in `definitions/`.
A new file there also needs one line in the table of `catalogue.py`.
"""
