"""The one reader of tables. Examples, ratings, analogies and files to predict all come through it.

`opening.open_source` opens a file or a data frame. Each container then gives a `table.Table`:

| Module | Container |
|---|---|
| `delimited`, `cells` | CSV, TSV and the like |
| `json_records` | JSON Lines, a list of objects, or pandas' JSON |
| `frames` | Parquet, a pandas frame, a Hugging Face data set |

`columns` finds the columns that the user's `options` name, or else those with known headings. What the
headings are, and what a cell means, is left to the caller. `records` does all that for a table whose
columns have fixed names.

To add a container, write a function that makes a `Table`, and call it from `opening`.
"""
