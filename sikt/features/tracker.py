"""Runs every pass over a log, a chunk at a time, and answers questions about what comes after it."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.features import links, ratings, scaled, side, traces
from sikt.features.compiled import Records, record
from sikt.features.rows import Numbered, Rows
from sikt.logs.log import Log
from sikt.schema import FEATURES, HISTORIES, HISTORY_LENGTH

# Each pass may read what the ones before it wrote.
_PASSES = (scaled, ratings, traces, links)
INPUT_COLUMNS = tuple(column for each in _PASSES for column in each.COLUMNS)
"""Columns known before the answer is given. The rest may only be fed as part of a later answer's history."""
COLUMNS = (*INPUT_COLUMNS, *(column for each in _PASSES for column in each.OUTCOMES))
COLUMN_AT = {column.name: at for at, column in enumerate(COLUMNS)}
_VALUES = record(" ".join(COLUMN_AT))
CHUNK = 8192


class Chunk(NamedTuple):
    """Per row: the 14 features, all of `COLUMNS`, and the two histories (positions plus 1, or 0)."""

    side: NDArray[np.float64]
    values: NDArray[np.float32]
    windows: NDArray[np.int32]


def _side(rows: Records, state: tuple[Records, ...]) -> tuple[Records, NDArray[np.int32]]:
    features = np.empty(len(rows), side.SIDE)
    windows = np.empty((len(rows), len(HISTORIES), HISTORY_LENGTH), np.int32)
    side.run(rows, features, windows, *state)
    return features, windows


def _matrix(records: Records) -> Records:
    return records.view(records.dtype[0]).reshape(len(records), len(records.dtype.descr))


def side_table(numbered: Numbered) -> pd.DataFrame:
    """`side_information` for a log that is already numbered."""
    features, _ = _side(numbered.logged(0, len(numbered.log)).rows, side.start(numbered))
    return pd.DataFrame(_matrix(features), columns=list(FEATURES), copy=False)


def side_information(log: Log) -> pd.DataFrame:
    """The paper's 14 features for every answer, from earlier answers only. Unknown is NaN."""
    return side_table(Numbered(log))


class Tracker:
    """The running state of one log."""

    def __init__(self, log: Log) -> None:
        self.numbered = Numbered(log)
        self._states = [each.start(self.numbered) for each in (side, *_PASSES)]

    def feed(self, rows: Rows) -> Chunk:
        """Describe the rows in order. Each one that has a result then becomes part of the state."""
        features, windows = _side(rows.rows, self._states[0])
        values = np.zeros(len(features), _VALUES)
        for each, state in zip(_PASSES, self._states[1:], strict=True):
            each.run(*rows, features, values, *state)
        return Chunk(_matrix(features), _matrix(values), windows)

    def chunks(self) -> Iterator[tuple[slice, Chunk]]:
        """Feed the whole log."""
        total = len(self.numbered.log)
        for start in range(0, total, CHUNK):
            stop = min(start + CHUNK, total)
            yield slice(start, stop), self.feed(self.numbered.logged(start, stop))

    def fork(self) -> Tracker:
        """A tracker that can be fed imagined answers without changing this one."""
        other = copy.copy(self)
        other._states = [
            tuple(table.view(np.uint8).copy().view(table.dtype) for table in state) for state in self._states
        ]
        return other
