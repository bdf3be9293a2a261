"""Every baseline by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from numpy.typing import NDArray

from sikt.baselines.best_lr import fit_best_lr
from sikt.baselines.networks import DKT, DKVMN, SAINT, SAKT
from sikt.baselines.protocol import Baseline, Chances, Fitted
from sikt.baselines.running import RUNNING
from sikt.baselines.sequences import fit_sequences
from sikt.errors import SiktError
from sikt.logs.log import Log
from sikt.loop import Schedule

SCHEDULE = Schedule(epochs=50, rate=1e-3, patience=3)


def _running(predict: Callable[[Log], Chances]) -> Baseline:
    return lambda train, valid, schedule: Fitted(predict)


BASELINES: dict[str, Baseline] = {
    "dkvmn": partial(fit_sequences, DKVMN),
    "dkt": partial(fit_sequences, DKT),
    "sakt": partial(fit_sequences, SAKT),
    "saint": partial(fit_sequences, SAINT),
    "best_lr": fit_best_lr,
    **{name: _running(predict) for name, predict in RUNNING.items()},
}


def fit_baseline(
    name: str, log: Log, split: NDArray[Any], schedule: Schedule = SCHEDULE, seed: int = 0
) -> Fitted:
    """Fit a baseline to a log that `splits.split_students` has split. It never sees the test students."""
    if name not in BASELINES:
        raise SiktError(f"{name!r} is not a baseline. Choose from: {', '.join(BASELINES)}.")
    torch.manual_seed(seed)
    return BASELINES[name](log.take(split == "train"), log.take(split == "valid"), schedule)
