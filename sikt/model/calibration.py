"""Running calibration: the network's last layer, refitted to the log in hand from earlier answers."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from sikt.model.masking import Masks
from sikt.model.network import Network

Floats = NDArray[np.floating]

_SLOPE_VARIANCE = 0.01
_MEMORY = 20_000
# Refitting the whole layer is held back until about this many answers are in.
_CAUTION = 1000
_LONGEST_BLOCK = 512


def _block(start: int) -> int:
    """How many answers share the weights fitted at `start`: 4 at first, then about a 16th of those seen."""
    return min(max(1 << start.bit_length() >> 5, 4), _LONGEST_BLOCK)


def sigmoid(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


class Calibration:
    """A Gaussian belief about the last layer, updated by one Newton step after each block of answers.

    The prior is wide along the trained weights (a slope) and the bias (an intercept), and narrow
    elsewhere. Old evidence fades, so that the fit follows a log that changes.
    """

    def __init__(self, network: Network, masks: Masks) -> None:
        self._network, self._masks = network, masks
        last, settings = network.last, network.settings
        self._trained = np.append(last.weight.detach().numpy()[0], last.bias.item()).astype(np.float64)
        size = len(self._trained)
        prior = _SLOPE_VARIANCE * np.outer(self._trained, self._trained) + (settings.adapt + 1e-9) * np.eye(
            size
        )
        prior[-1, -1] += settings.intercept
        self._prior = np.linalg.inv(prior)
        self._evidence = np.zeros((size, size))
        self._starts = [0]
        self._weights = [self._trained]

    def _last_layer_inputs(self, encoded: Tensor) -> Floats:
        rows = np.ones((len(encoded), len(self._trained)))
        rows[:, :-1] = self._network.hidden(encoded).numpy()
        return rows

    def run(self, encoded: Tensor, results: NDArray[np.integer]) -> Floats:
        """Chances for the next answers. Every call but the last must hold whole blocks."""
        rows = self._last_layer_inputs(encoded)
        if not self._network.settings.calibrate:
            return sigmoid(rows @ self._trained)
        seen, edges = self._starts[-1], [0]
        while edges[-1] < len(rows):
            edges.append(min(edges[-1] + _block(seen + edges[-1]), len(rows)))
        blanks = self._last_layer_inputs(encoded[edges[:-1]] * self._masks.context)
        p = np.empty(len(rows))
        for blank, (start, stop) in zip(blanks, pairwise(edges), strict=True):
            p[start:stop] = self._learn(rows[start:stop], results[start:stop], blank)
            self._starts.append(seen + stop)
        return p

    def _learn(self, x: Floats, y: NDArray[np.integer], blank: Floats) -> Floats:
        """Predict a block, then learn from it."""
        weights, fading = self.latest, len(x) / _MEMORY
        chance = sigmoid(x @ weights)
        self._evidence *= 1 - fading
        self._evidence += (x.T * (chance * (1 - chance))) @ x
        pull = (y - chance) @ x + fading * self._prior @ (self._trained - weights)
        caution = 1.0
        if self._network.settings.adapt:
            caution += _CAUTION / (self._starts[-1] + len(x))
            # The block also counts with every player hidden, to hold SHAP's base at the log's own rate.
            base = sigmoid(blank @ weights)
            self._evidence += len(x) * base * (1 - base) * np.outer(blank, blank)
            pull += (y.sum() - len(x) * base) * blank
        self._weights.append(weights + np.linalg.solve(caution * self._prior + self._evidence, pull))
        return chance

    @property
    def latest(self) -> Floats:
        """The last layer, bias last, after every answer so far."""
        return self._weights[-1]

    def weights_at(self, positions: NDArray[np.integer]) -> Floats:
        """The last layer, bias last, that scored each of these answers."""
        return np.array(self._weights)[np.searchsorted(self._starts, positions, side="right") - 1]
