"""Whole studies: from a study file to trained runs, their metrics, the verdicts and a report.

- Reading: `study_file` has a study's keys and parses it, and `plan` checks it and lists its rows.
  `catalogue/` holds our own studies; to add one, put its file there.
- Running: `reproduce` is the entry. `training` trains each row on its `data`, measures it, and has `claims`
  judge the rows. `composition` scores word spaces instead. `compare` trains nothing.
- `results` says what all of those return, and reads and writes `experiment.json`.
- Reporting: `report` turns a result into sections of `plots` and tables, and writes the page. `tables` has
  `Table`, which `result_tables` and `law_tables` fill.

The names below are here so that `--help` can list them without loading pydantic.
"""

from pathlib import Path

CATALOGUE = Path(__file__).parent / "catalogue"

SETTING_FLAGS = ("recipe", "max_epochs", "vmap_width")
"""The fields of `Config` that the command `reproduce` takes. From Python, it takes any."""


def experiment_names() -> list[str]:
    """Lists the experiments that come with tensornli."""
    return sorted(path.stem for path in CATALOGUE.glob("*.toml"))
