"""Six-field tables to a log."""

import io
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sikt.errors import SiktError
from sikt.logs.log import Log
from sikt.schema import COLUMNS, FIELDS, REQUIRED


def read_log(sources: Any, **options: Any) -> Log:
    """Read a path, a `(name, bytes)` upload, a frame or a list of them."""
    if isinstance(sources, list) and len(sources) == 1:
        sources = sources[0]
    if isinstance(sources, Log):
        return sources
    frame = pd.concat([_table(s) for s in (sources if isinstance(sources, list) else [sources])])
    if frame["ts"].notna().all():
        frame = frame.sort_values("ts", kind="stable")
    frame = frame.reset_index(drop=True)
    for name in ("source", "stu_id", "q_id", "k_id"):
        frame[name] = frame[name].astype("str").astype("category")
    return Log(frame[list(COLUMNS)], frame.drop(columns=list(COLUMNS)))


def _table(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame):
        name, frame = "frame", source.copy()
    else:
        name, data = source if isinstance(source, tuple) else (Path(source).name, Path(source).read_bytes())
        if name.endswith(".parquet"):
            frame = pd.read_parquet(io.BytesIO(data))
        else:
            sep = "\t" if name.endswith(".tsv") else ","
            frame = pd.read_csv(io.BytesIO(data), sep=sep, dtype="str", keep_default_na=False, na_values=[""])
    for field in FIELDS:
        if field not in frame:
            if field in REQUIRED:
                raise SiktError(f"{name}: no column {field}. Add it.")
            frame[field] = None
    stamps = pd.to_datetime(frame["ts"], utc=True, format="ISO8601").dt.tz_localize(None)
    return frame.assign(
        source=name,
        row=np.arange(2, len(frame) + 2),
        use_time=frame["use_time"].astype(float),
        is_right=frame["is_right"].astype("int8"),
        ts=stamps.astype("datetime64[us]"),
    )
