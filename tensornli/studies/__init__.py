"""Whole studies: from a study file to trained runs, their metrics, the verdicts and a report.

- Reading: `schema` has a study's keys, `study_file` finds and parses it, and `plan` checks it and lists its
  rows. `catalogue/` holds our own studies; to add one, put its file there.
- Running: `reproduce` is the entry. `training` takes each row through `data` and `runner`, measures it,
  and has `claims` judge the rows. `composition` scores word spaces instead. `compare` trains nothing.
- `results` says what all of those return, and reads and writes `experiment.json`.
- Reporting: `report` turns a result into sections of `plots` and tables, and writes the page. `tables` has
  `Table`, which `result_tables`, `law_tables` and `space_tables` fill.
"""
