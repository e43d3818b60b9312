"""Tables with typed columns: Parquet files, pandas frames, Arrow tables and Hugging Face data sets.

pandas and `datasets` are never imported. pyarrow is slow to load, so only a Parquet file imports it.
"""

from __future__ import annotations

import json
from functools import cache
from typing import Any, Protocol, runtime_checkable

from tensornli.base.errors import InputError
from tensornli.data.tables.table import Table

FRAME_NAME = "the data frame"


@runtime_checkable
class PandasFrame(Protocol):
    """A `pandas.DataFrame`."""

    columns: Any
    iloc: Any


@runtime_checkable
class ArrowFrame(Protocol):
    """A `datasets.Dataset` or a `pyarrow.Table`."""

    column_names: Any
    num_rows: Any


Frame = PandasFrame | ArrowFrame


def read_frame(frame: Any) -> Table:
    """Makes a table of a `Frame`. Its rows are numbered from 1."""
    if isinstance(frame, PandasFrame):
        return _from_pandas(frame)
    if isinstance(frame, dict):
        raise InputError(f"the data set has the splits {', '.join(map(str, frame))}; give one of them")
    if hasattr(frame, "with_format"):  # This applies any shuffle or filter, which `frame.data` would not.
        arrow = frame.with_format("arrow")[:].replace_schema_metadata(frame.features.arrow_schema.metadata)
        return _from_arrow(arrow, FRAME_NAME, "Hugging Face data set")
    return _from_arrow(frame, FRAME_NAME, "Arrow table")


def read_parquet(content: bytes, path: str) -> Table:
    """Makes a table of the bytes of a Parquet file. Its rows are numbered from 1."""
    import pyarrow
    from pyarrow import parquet

    try:
        arrow = parquet.ParquetFile(pyarrow.BufferReader(content)).read()
        arrow.validate(full=True)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{path}: damaged Parquet file: {' '.join(str(error).split())}") from None
    return _from_arrow(arrow, path, "Parquet")


def _from_pandas(frame: Any) -> Table:
    if any(frame.index.names):  # Such as labels that were made the index.
        frame = frame.reset_index(allow_duplicates=True)

    @cache
    def cells(column: int) -> list[object]:
        values = frame.iloc[:, column]
        return values.astype(object).where(values.notna(), None).tolist()

    return Table(FRAME_NAME, "pandas frame", list(map(str, frame.columns)), range(1, len(frame) + 1), cells)


def _from_arrow(arrow: Any, name: str, container: str) -> Table:
    cells = cache(lambda column: arrow.column(column).to_pylist())
    rows = range(1, arrow.num_rows + 1)
    return Table(name, container, arrow.column_names, rows, cells, class_names=_class_names(arrow, name))


def _class_names(arrow: Any, name: str) -> dict[str, list[str]]:
    """Reads the names of numbered labels from where Hugging Face keeps them, in the schema's metadata."""
    try:
        metadata = json.loads((arrow.schema.metadata or {}).get(b"huggingface", "{}"))
        features = metadata.get("info", {}).get("features", {})
        classes = {key: each for key, each in features.items() if isinstance(each, dict)}
        return {
            heading: list(map(str, feature["names"]))
            for heading, feature in classes.items()
            if feature.get("_type") == "ClassLabel"
        }
    except (ValueError, AttributeError, KeyError, TypeError):
        raise InputError(f"{name}: its Hugging Face metadata, which names the labels, is damaged") from None
