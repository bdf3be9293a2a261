"""What every baseline offers, and what the fitted ones share."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.logs.log import Log
from sikt.loop import Schedule
from sikt.metrics import validation_scores

Chances = NDArray[np.float64]


class Fitted(NamedTuple):
    """`predict` gives each answer of any log its chance, from the answers before it."""

    predict: Callable[[Log], Chances]
    parameters: int = 0
    curve: pd.DataFrame | None = None


class Baseline(Protocol):
    def __call__(self, train: Log, valid: Log, schedule: Schedule) -> Fitted:
        """Learn from `train`, and keep the epoch that does best on `valid`."""


def numbered(known: pd.Index, ids: pd.Series) -> NDArray[np.int64]:
    """A categorical's ids as 1, 2... by their place in `known`; 0 for one that is missing or not there."""
    places = np.append(known.get_indexer(ids.cat.categories) + 1, 0)
    return np.asarray(places[ids.cat.codes], dtype=np.int64)


def checked(valid: Log, p: NDArray[Any]) -> tuple[float, float]:
    """Log loss and AUC, as the training loop wants them."""
    return validation_scores(valid.frame["is_right"].to_numpy(), p)
