"""Best-LR (Gervet et al. 2020): logistic regression on ids and on log counts of earlier tries and wins."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from sikt.baselines.protocol import Chances, Fitted, checked, numbered
from sikt.logs.log import Log
from sikt.loop import Schedule, device, fit

# A linear model needs far larger steps than a network does, and enough of them to converge.
_RATE, _STEPS_AN_EPOCH, _FEWEST_EPOCHS = 0.05, 50, 20


def _counts(results: NDArray[Any], *keys: NDArray[Any]) -> NDArray[np.float64]:
    """The logs of 1 + earlier tries and of 1 + earlier wins, among rows with the same keys."""
    groups = pd.Series(results, dtype=np.int64).groupby(list(keys))
    return np.log1p(np.column_stack([groups.cumcount(), groups.cumsum() - results]))


def _indicators(rows: Any, ids: NDArray[Any], values: Any, shape: tuple[int, int]) -> sparse.coo_array:
    known = ids > 0
    return sparse.coo_array((values[known], (rows[known], ids[known] - 1)), shape)


def _design(log: Log, questions: pd.Index, skills: pd.Index) -> sparse.csr_array:
    """A constant; counts overall and on the question; the question; each single skill, and counts on it."""
    total, y, student = len(log), log.frame["is_right"].to_numpy(), log.codes("stu_id")
    ones, at, skill = np.ones(total), log.by_skill["position"].to_numpy(), log.by_skill["skill"]
    shared = np.column_stack([ones, _counts(y, student), _counts(y, student, log.codes("q_id"))])
    question_ids, skill_ids = numbered(questions, log.frame["q_id"]), numbered(skills, skill)
    on_skill = ones[at], *_counts(y[at], student[at], skill.cat.codes.to_numpy()).T
    blocks = [
        sparse.coo_array(shared),
        _indicators(np.arange(total), question_ids, ones, (total, len(questions))),
        *(_indicators(at, skill_ids, values, (total, len(skills))) for values in on_skill),
    ]
    return sparse.hstack(blocks, format="csr", dtype=np.float32)


def fit_best_lr(train: Log, valid: Log, schedule: Schedule) -> Fitted:
    """Every weight has a standard normal prior, which is scikit-learn's default penalty."""
    questions, skills = train.frame["q_id"].cat.categories, train.by_skill["skill"].cat.categories
    design, check = (_design(log, questions, skills) for log in (train, valid))
    y = torch.tensor(train.frame["is_right"].to_numpy(), dtype=torch.float32)
    weights = nn.EmbeddingBag(design.shape[1], 1, mode="sum", include_last_offset=True).to(device())
    nn.init.zeros_(weights.weight)

    def logits(rows: sparse.csr_array) -> Tensor:
        parts = rows.indices.astype(np.int64), rows.indptr.astype(np.int64), rows.data
        sums: Tensor = weights(*(torch.from_numpy(part).to(device()) for part in parts))[:, 0]
        return sums

    def losses() -> Iterator[Tensor]:
        for rows in torch.randperm(len(y)).split(math.ceil(len(y) / _STEPS_AN_EPOCH)):
            loss = binary_cross_entropy_with_logits(logits(design[rows.numpy()]), y[rows].to(device()))
            yield loss + weights.weight.square().sum() / (2 * len(y))

    @torch.no_grad()
    def chances(rows: sparse.csr_array) -> Chances:
        return logits(rows).sigmoid().double().cpu().numpy()

    epochs = max(schedule.epochs, _FEWEST_EPOCHS)
    schedule = replace(
        schedule, epochs=epochs, rate=_RATE, patience=None, cycle_steps=epochs * _STEPS_AN_EPOCH
    )
    curve = fit(weights, losses, lambda: checked(valid, chances(check)), schedule)
    return Fitted(lambda log: chances(_design(log, questions, skills)), design.shape[1], curve)
