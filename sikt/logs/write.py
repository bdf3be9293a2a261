"""Tables to CSV or Parquet, as files or as downloads."""

import io
from pathlib import Path
from typing import IO

import pandas as pd
import polars as pl

from sikt.errors import SiktError
from sikt.paths import replacing

# Text that already starts with apostrophes gets one more, so that taking one off restores it.
_FORMULA = r"^('*[=+\-@\t\r])"


def table_format(path: str | Path) -> str:
    """`csv` or `parquet`, by the path's ending. Call it before long work to fail early."""
    ending = Path(path).suffix.lower().lstrip(".")
    if ending not in ("csv", "parquet"):
        raise SiktError(f"{path}: the ending does not say what to write. End the name in .csv or .parquet.")
    return ending


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write CSV or Parquet by the path's ending, whole or not at all."""
    kind = table_format(path)
    with replacing(path) as scratch, scratch.open("wb") as file:
        _write(frame, file, kind, bom=False)


def table_bytes(frame: pd.DataFrame, format: str = "csv") -> bytes:
    """The table as a download. CSV gets a byte-order mark, which Excel needs to show accents."""
    buffer = io.BytesIO()
    _write(frame, buffer, table_format(f"download.{format}"), bom=True)
    return buffer.getvalue()


def _write(frame: pd.DataFrame, file: IO[bytes], kind: str, bom: bool) -> None:
    if kind == "parquet":
        frame.to_parquet(file, index=False)
        return
    names = _inert(pl.Series([str(name) for name in frame.columns], dtype=pl.String))
    # In slices, so that the text of a large table is never all in memory.
    step = max(1, 4_000_000 // max(1, frame.shape[1]))
    labels = {i: _labels(frame.iloc[:, i]) for i in range(frame.shape[1])}
    for start in range(0, max(len(frame), 1), step):
        part = frame.iloc[start : start + step]
        columns = [_cells(part.iloc[:, i], labels[i]).alias(name) for i, name in enumerate(names)]
        pl.DataFrame(columns).write_csv(
            file,
            include_header=start == 0,
            include_bom=bom and start == 0,
            datetime_format="%Y-%m-%d %H:%M:%S%.f",
        )


def _inert(text: pl.Series) -> pl.Series:
    return text.str.replace(_FORMULA, "'${1}")


def _labels(column: pd.Series) -> pl.Series | None:
    """A categorical's labels as cells, with an empty one last for the code -1."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return None
    return _cells(pd.Series(column.cat.categories), None).extend_constant(None, 1)


def _cells(column: pd.Series, labels: pl.Series | None) -> pl.Series:
    if labels is not None:
        return labels.gather(column.cat.codes.to_numpy())
    if column.dtype == object:
        column = column.infer_objects()
    cells = pl.Series(column.astype("str") if column.dtype == object else column, nan_to_null=True)
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z")
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    return _inert(cells) if cells.dtype == pl.String else cells
