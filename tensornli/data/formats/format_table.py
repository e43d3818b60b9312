"""The table of the formats of files of examples."""

# Each name for `--format`, and where its `FileFormat` is defined. Detection tries them in this order.
FORMATS = {
    "table": "tensornli.data.formats.delimited:TABLE",
    "json": "tensornli.data.formats.json_records:JSON",
    "sst": "tensornli.data.formats.sst:SST",
    "trec": "tensornli.data.formats.trec:TREC",
    "trec_fine": "tensornli.data.formats.trec:TREC_FINE",
    "text": "tensornli.data.formats.text_lines:TEXT",
    "documents": "tensornli.data.formats.text_lines:DOCUMENTS",
}

DEFAULT_FORMAT = "table"  # For a file that no format recognises.
