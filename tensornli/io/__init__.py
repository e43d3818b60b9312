"""Reading and writing files. Nothing here imports JAX.

- Text: `text` decompresses and decodes, and `sentences` splits words and builds their trees.
- Tables: `table` is the type, and `records` reads one from CSV, TSV, JSON, Parquet or a data frame.
- Examples: `formats` splits a file into rows, `example_columns` finds a table's columns, `labels` spells
  labels, and `example_files` makes the data set (`read_pairs`). To add a format, see `formats`.
- Word vectors: `word_vectors` has their type, and reads and writes their files.
- Output: `writing` writes safely, and `interrupts` holds Ctrl-C back until work is saved.
- `download` fetches the public data sets that `public_sets.toml` lists.
"""
