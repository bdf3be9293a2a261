"""Fits a network that reads each student's answers in order, and predicts with it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sikt.baselines.networks import CONTEXT, Runs, Tracer
from sikt.baselines.protocol import Chances, Fitted, checked, numbered
from sikt.logs.log import Log
from sikt.loop import Schedule, device, fit

_BATCH_ANSWERS = 1000


class Windows:
    """Each student's answers cut into windows of at most `CONTEXT`, a new one every `stride` answers.

    Where windows overlap, an answer counts in the one that shows it the most history.
    """

    def __init__(self, log: Log, questions: pd.Index, skills: pd.Index, stride: int) -> None:
        students, frame = log.codes("stu_id"), log.frame
        self.order = np.argsort(students, kind="stable")
        columns = numbered(questions, frame["q_id"]), numbered(skills, frame["k_id"]), frame["is_right"]
        self._answers = torch.from_numpy(np.stack(columns)[:, self.order])
        sizes = np.bincount(students)
        step = np.arange(len(log)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        left = np.repeat(sizes, sizes) - step
        self._starts = np.flatnonzero((step == 0) | ((step % stride == 0) & (left > CONTEXT - stride)))
        self._lengths = np.minimum(left[self._starts], CONTEXT)
        self._skipped = np.where(step[self._starts] == 0, 0, CONTEXT - stride)

    def batches(self) -> Iterator[tuple[Runs, Tensor, NDArray[Any]]]:
        """In random order: runs, which of their steps count, and those answers' positions in the log."""
        # Windows of like length share a batch, so that little of it is padding.
        ranked = np.argsort(self._lengths * (1 + 0.3 * torch.rand(len(self._lengths)).numpy()))
        batch = np.cumsum(self._lengths[ranked]) // _BATCH_ANSWERS
        groups = np.split(ranked, np.flatnonzero(np.diff(batch)) + 1)
        for number in torch.randperm(len(groups)).tolist():
            rows = groups[number][:, None]
            steps = np.arange(self._lengths[rows].max())
            at = self._starts[rows] + np.minimum(steps, self._lengths[rows] - 1)
            counts = (steps >= self._skipped[rows]) & (steps < self._lengths[rows])
            runs = Runs(*self._answers[:, torch.from_numpy(at)].to(device()))
            yield runs, torch.from_numpy(counts).to(device()), self.order[at[counts]]


def fit_sequences(kind: type[Tracer], train: Log, valid: Log, schedule: Schedule) -> Fitted:
    questions, skills = (train.frame[name].cat.categories for name in ("q_id", "k_id"))
    network = kind(len(questions), len(skills)).to(device())
    windows = Windows(train, questions, skills, CONTEXT)

    def losses() -> Iterator[Tensor]:
        for runs, counts, _ in windows.batches():
            yield binary_cross_entropy_with_logits(network(runs)[counts], runs.result[counts].float())

    @torch.no_grad()
    def predict(log: Log) -> Chances:
        p = np.empty(len(log))
        for runs, counts, positions in Windows(log, questions, skills, CONTEXT // 2).batches():
            p[positions] = network(runs)[counts].sigmoid().cpu().numpy()
        return p

    curve = fit(network, losses, lambda: checked(valid, predict(valid)), schedule)
    return Fitted(predict, sum(each.numel() for each in network.parameters()), curve)
