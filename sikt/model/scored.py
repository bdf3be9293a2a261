"""A log with its predictions, and what it takes to explain, ablate and forecast them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from sikt.features import Tracker
from sikt.features.tracker import side_table
from sikt.logs.log import Log
from sikt.model.calibration import Calibration
from sikt.model.feed import Batch, Feed
from sikt.schema import FEATURES, HISTORIES

if TYPE_CHECKING:
    from sikt.model.model import Model


class Kept(NamedTuple):
    """Per answer: the network's inputs, both histories, and the share of earlier tries that were right."""

    inputs: NDArray[np.float32]
    windows: NDArray[np.int32]
    tries: NDArray[np.float32]


def shown_values(
    side: NDArray[Any], windows: NDArray[Any], tries: Any, results: NDArray[Any]
) -> pd.DataFrame:
    """Every player's value as people see it: a history is the share of its answers that were right."""
    present = windows > 0
    with np.errstate(invalid="ignore"):
        shares = (results[windows - 1] * present).sum(2) / present.sum(2)
    return pd.DataFrame(np.hstack([side, shares]), columns=[*FEATURES, *HISTORIES]).assign(tries=tries)


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """Made by `Model.score`. A position is a row number of `frame`."""

    log: Log
    model: Model
    p: NDArray[np.float64]
    tracker: Tracker
    feed: Feed
    calibration: Calibration
    kept: Kept
    memo: dict[str, Any] = field(default_factory=dict)
    """Derived numbers that are worth keeping."""

    def __repr__(self) -> str:
        return f"<{len(self.log):,} answers scored by {self.model.name!r}>"

    @property
    def frame(self) -> pd.DataFrame:
        """The log's answers with `p_correct`."""
        return self.log.frame.assign(p_correct=self.p)

    @property
    def y(self) -> NDArray[np.int8]:
        return np.asarray(self.log.frame["is_right"])

    @property
    def side(self) -> pd.DataFrame:
        """The paper's 14 features for every answer."""
        if "side" not in self.memo:
            self.memo["side"] = side_table(self.tracker.numbered)
        return self.memo["side"]

    def batch(self, positions: NDArray[np.integer] | slice) -> Batch:
        return self.feed.batch(torch.from_numpy(self.kept.inputs[positions]), self.kept.windows[positions])

    def values(self, positions: Any) -> pd.DataFrame:
        """Each player's value for these answers, in its own unit; NaN where it is unknown."""
        at = np.atleast_1d(positions)
        shown = shown_values(self.side.to_numpy()[at], self.kept.windows[at], self.kept.tries[at], self.y)
        return shown[list(self.model.players)].set_axis(at)

    def history(self, position: int) -> dict[str, NDArray[np.int32]]:
        """The positions of the answers in each of this answer's histories, oldest first."""
        return {name: at[at > 0] - 1 for name, at in zip(HISTORIES, self.kept.windows[position], strict=True)}

    def with_log(self, log: Log) -> Scored:
        """The same numbers under other labels: `log` must differ only by renamed or reordered categories."""
        return replace(self, log=log, memo={})
