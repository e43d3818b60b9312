"""Tables, figures and the HTML page, for a run or an experiment.

- `report.py` writes the page, from `page.html`, and the files beside it.
- `results.py` has the types of an experiment's result, and `experiment_file.py` stores one.
- `chapter.py` is the interface through which the page, the terminal and `to_frame` see a result.
  `training_chapter.py`, `run_chapter.py` and `composition_chapter.py` implement it, and `loading.py`
  picks the one that fits.
- `result_tables.py`, `result_plots.py` and `geometry_plots.py` make the tables and the figures, in the
  forms of `table_formats.py` and the look of `style.py`. For probes in English, `law_tables.py` and
  `law_grid_items.py` do.

To add a table or a figure, write a function for it and yield it from a section of `TrainingChapter`.
To report a new form of result, subclass `Chapter` and name it in `loading.chapter_of`.
"""
