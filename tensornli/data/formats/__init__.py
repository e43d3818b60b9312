"""The formats of files of examples, and the two steps from a file to its examples.

1. `file_to_rows` decodes a file, picks its format from `format_table`, and has that format cut the
   lines into rows of text. The formats are `table_formats` (with `example_columns` and `headerless`),
   `treebanks`, `trec`, `fasttext` and `text_lines`.
2. `rows_to_examples` picks the rows of a split, and gives them `labels` and trees (`sentences`).
   It is the same for every format.

`options` holds what a user may say to override either step, and `rules` what differs between the
versions of the reading rules.

To add a format, write a module that defines a `file_format.FileFormat`, as `trec.py` does, and give it
one line in `format_table.FORMATS`. Detection, `--format` and the help follow from that line.
docs/how-to/your-format.md has a whole example.
"""
