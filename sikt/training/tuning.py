"""Training or fine-tuning on a user's logs, checked on held-out students."""

import copy
import math
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from sikt import __version__
from sikt.baselines.running import RUNNING
from sikt.evaluation import compare
from sikt.logs import Log
from sikt.loop import OnEpoch, Schedule
from sikt.model import Model, load_model
from sikt.model.network import Network, Settings
from sikt.splits import split_students
from sikt.training.examples import Examples, next_answers
from sikt.training.fitting import Pool, fit_network
from sikt.training.mixture import mixture, thinned

EPOCHS = 20
_BATCH = 256
_MOST_CHECKED = 50_000


class Trained(NamedTuple):
    """The model, its learning curve, and its scores on test students beside the model it started from."""

    model: Model
    curve: pd.DataFrame
    comparison: pd.DataFrame


def validation(log: Log, split: NDArray[Any], settings: Settings, rng: np.random.Generator) -> Examples:
    return next_answers(log, settings, thinned(split == "valid", _MOST_CHECKED, rng))


def fit_briefly(
    network: Network,
    pools: Sequence[Pool],
    checks: Sequence[Examples],
    answers: int,
    rate: float,
    epochs: int = EPOCHS,
    *,
    removed: Collection[str] | None = None,
    on_epoch: OnEpoch = None,
) -> pd.DataFrame:
    """Early-stopped training sized to the number of training answers; with `removed`, without masking."""
    return fit_network(
        network,
        pools,
        checks,
        Schedule(epochs, rate, patience=4, weight_decay=0.05),
        batch_size=_BATCH,
        steps=min(max(math.ceil(answers / _BATCH), 20), 600),
        masked=removed is None,
        removed=removed or (),
        on_epoch=on_epoch,
    )


def train(
    logs: Log | Sequence[Log],
    start: str | Model = "default",
    *,
    fine_tune: bool = True,
    epochs: int = EPOCHS,
    seed: int = 0,
    on_epoch: OnEpoch = None,
) -> Trained:
    """Fine-tune `start`, or train its architecture from scratch. Several logs are kept apart.

    Students are split by `splits.split_students`. The result holds weights and counts, and no ids.
    """
    logs = [logs] if isinstance(logs, Log) else logs
    before = start if isinstance(start, Model) else load_model(start)
    splits = [split_students(log, seed) for log in logs]
    rng = np.random.default_rng(seed)
    torch.manual_seed(seed)
    network = copy.deepcopy(before.network) if fine_tune else Network(before.network.settings)
    pools, checks = [], []
    for log, split in zip(logs, splits, strict=True):
        pools += mixture(log, split == "train", network.settings, rng, draws=15)
        checks.append(validation(log, split, network.settings, rng))
    answers = sum(int((split == "train").sum()) for split in splits)
    curve = fit_briefly(
        network, pools, checks, answers, 3e-4 if fine_tune else 2e-3, epochs, on_epoch=on_epoch
    )
    info = {
        "sikt": __version__,
        "method": "fine-tuned" if fine_tune else "trained from scratch",
        "start": before.name,
        "seed": seed,
        "train_answers": answers,
        "best_epoch": int(curve["valid_loss"].argmin()),
    }
    model = Model(network, "trained", info)
    return Trained(model, curve, _held_out(logs, splits, model, before, seed))


def _held_out(
    logs: Sequence[Log], splits: Sequence[NDArray[Any]], model: Model, before: Model, seed: int
) -> pd.DataFrame:
    parts = []
    for number, (log, split) in enumerate(zip(logs, splits, strict=True)):
        columns = {
            "student": log.codes("stu_id").astype(np.int64) * len(logs) + number,
            "y": log.frame["is_right"],
            model.name: model.score(log, keep=False).p,
            f"{before.name} (before)": before.score(log, keep=False).p,
        }
        parts.append(
            pd.DataFrame(columns | {name: predict(log) for name, predict in RUNNING.items()})[split == "test"]
        )
    test = {name: column.to_numpy() for name, column in pd.concat(parts).items()}
    return compare(test.pop("student"), test.pop("y"), test, seed)
