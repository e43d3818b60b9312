"""Reading and writing files. Nothing here imports JAX.

- Text: `text` decompresses and decodes, `tokeniser` splits words, and `sentences` builds their trees.
- Tables: `table` is the type, `delimited` reads CSV and TSV, and `records` opens any other container.
- Examples: `formats` splits a file into rows, `example_columns` finds a table's columns, `labels` spells
  labels, and `example_files` makes the data set (`read_pairs`). To add a format, see `formats`.
- Word vectors: `word_vectors` is the type (`read_vectors`), and `vector_formats` parses the files.
- Output: `writing` writes safely, and `interrupts` holds Ctrl-C back until work is saved.
- `download` fetches the public data sets that `public_sets.toml` lists.
"""
