"""Whole studies: from a study file to trained runs, their figures, the verdicts and a report.

- `workflow.py` has `train` and `sweep`, which go from files to a run folder with its results.
- `reproduce.py` runs studies. `catalogue.py` finds them, and `studies/` holds our own.
- Reading a study: `schema.py` has its keys, and `study_file.py` says where a mistake stands. `rows.py` makes
  its rows, `references.py` checks the names in its claims, and `user_code.py` runs its imports.
- Its data: `study_data.py`, and `public_folds.py` for the public sets.
- Running it: `training_experiment.py` takes each row through `runner.py`, which tunes it (`tuning.py`) and
  trains it into the folders that `run_folders.py` names, and through `row_figures.py`. `verdicts.py` and
  `findings.py` then say what was found.
  `english_grid.py` puts rows and outside models to the probes in English.
- `composition_experiment.py` builds word spaces and scores them, and trains no network.
- `compare.py` compares what is already there: runs (`compare_runs.py`), figures, or scores on a benchmark.

To add an experiment, put a study file into `studies/`. docs/studies.md describes the keys.
"""
