"""The table of the formats of files of examples."""

# Each name for `--format`, and where its `FileFormat` is defined. Detection tries them in this order.
FORMATS = {
    "table": "tensornli.data.formats.table_formats:TABLE",
    "json": "tensornli.data.formats.table_formats:JSON",
    "fracas": "tensornli.data.formats.fracas:FRACAS",
    "sst": "tensornli.data.formats.treebanks:SST",
    "treebank": "tensornli.data.formats.treebanks:TREEBANK",
    "fasttext": "tensornli.data.formats.fasttext:FASTTEXT",
    "trec": "tensornli.data.formats.trec:TREC",
    "trec_fine": "tensornli.data.formats.trec:TREC_FINE",
    "text": "tensornli.data.formats.text_lines:TEXT",
    "documents": "tensornli.data.formats.text_lines:DOCUMENTS",
}

DEFAULT_FORMAT = "table"  # For a file that no format recognises.
