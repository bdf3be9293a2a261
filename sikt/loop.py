"""The one training loop, for SIKT and for every fitted baseline."""

import copy
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import OneCycleLR

_MUON_DECAY = 0.3


@dataclass(frozen=True)
class Schedule:
    """Adam for at most `epochs`, stopping after `patience` epochs without a better validation loss."""

    epochs: int
    rate: float = 1e-3
    patience: int | None = None
    weight_decay: float = 0.0
    cycle_steps: int | None = None
    """If set, the rate warms up and then falls to nothing over this many steps in all."""
    muon: tuple[str, ...] = ()
    """Weight matrices to train with Muon, whose orthogonal steps suit many correlated inputs."""


class Epoch(NamedTuple):
    """One point of a learning curve. Epoch 0 is before any training."""

    epoch: int
    train_loss: float
    valid_loss: float
    valid_auc: float


OnEpoch = Callable[[Epoch], object] | None


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def _optimizers(module: nn.Module, schedule: Schedule) -> list[torch.optim.Optimizer]:
    rest = dict(module.named_parameters())
    matrices = [rest.pop(name) for name in schedule.muon]
    adam = torch.optim.AdamW(rest.values(), schedule.rate, weight_decay=schedule.weight_decay, fused=True)
    if not matrices:
        return [adam]
    return [adam, torch.optim.Muon(matrices, schedule.rate, _MUON_DECAY, adjust_lr_fn="match_rms_adamw")]


def fit(
    module: nn.Module,
    losses: Callable[[], Iterable[Tensor]],
    validate: Callable[[], tuple[float, float]],
    schedule: Schedule,
    on_epoch: OnEpoch = None,
) -> pd.DataFrame:
    """Train `module`, leave it with its best validation weights, and return the learning curve.

    `losses()` yields one epoch's batch losses; `validate()` gives log loss and AUC on validation students.
    """
    optimizers = _optimizers(module, schedule)
    cycles = [
        OneCycleLR(optimizer, schedule.rate, schedule.cycle_steps, pct_start=0.1, cycle_momentum=False)
        for optimizer in optimizers
        if schedule.cycle_steps
    ]

    def train_epoch() -> float:
        module.train()
        seen = []
        for loss in losses():
            module.zero_grad()
            loss.backward()
            for optimizer in optimizers:
                optimizer.step()
            for cycle in cycles:
                cycle.step()
            seen.append(loss.detach())
        return float(torch.stack(seen).mean())

    curve: list[Epoch] = []
    best, best_weights = 0, {}
    for epoch in range(schedule.epochs + 1):
        train_loss = train_epoch() if epoch else np.nan
        module.eval()
        with torch.no_grad():
            curve.append(Epoch(epoch, train_loss, *validate()))
        if on_epoch:
            on_epoch(curve[-1])
        if not epoch or curve[-1].valid_loss < curve[best].valid_loss:
            best, best_weights = epoch, copy.deepcopy(module.state_dict())
        elif schedule.patience and epoch - best >= schedule.patience:
            break
    module.load_state_dict(best_weights)
    return pd.DataFrame(curve)
