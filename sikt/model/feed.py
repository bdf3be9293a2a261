"""Picks a network's own columns out of the feature passes."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sikt.features import COLUMN_AT, Chunk
from sikt.model.network import Settings


class Batch(NamedTuple):
    """Per row: the inputs, the steps of both histories, and which steps exist."""

    inputs: Tensor
    steps: Tensor
    present: Tensor


class Feed:
    """Remembers each answer as a history step, so that later rows can look it up."""

    def __init__(self, settings: Settings, answers: int) -> None:
        self.settings = settings
        self._inputs = torch.tensor([COLUMN_AT[name] for name in settings.inputs])
        self._step_inputs = torch.tensor([COLUMN_AT[name] for name in settings.step_inputs])
        self._leading = bool((self._inputs == torch.arange(len(self._inputs))).all())
        # Row 0 is the absent step.
        self._steps = torch.zeros(answers + 1, len(settings.step_inputs))

    def remember(self, start: int, chunk: Chunk) -> None:
        steps = torch.from_numpy(chunk.values)[:, self._step_inputs]
        self._steps[start + 1 : start + 1 + len(steps)] = steps

    def inputs(self, chunk: Chunk) -> Tensor:
        values = torch.from_numpy(chunk.values)
        return values[:, : len(self._inputs)] if self._leading else values[:, self._inputs]

    def batch(self, inputs: Tensor, windows: np.ndarray) -> Batch:
        at = torch.from_numpy(windows)
        steps = self._steps.index_select(0, at.flatten()).unflatten(0, at.shape)
        return Batch(inputs, steps, at > 0)

    def describe(self, chunk: Chunk) -> Batch:
        return self.batch(self.inputs(chunk), chunk.windows)

    def extended(self, chunk: Chunk) -> "Feed":
        """A copy that also remembers these rows, as if they followed the log."""
        known = len(self._steps) - 1
        other = Feed(self.settings, known + len(chunk.values))
        other._steps[: known + 1] = self._steps
        other.remember(known, chunk)
        return other
