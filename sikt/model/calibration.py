"""Running calibration: the network's last layer, refitted to the log in hand from earlier answers."""

import numpy as np
from numpy.typing import NDArray

from sikt.model.network import Network

Floats = NDArray[np.floating]

_SLOPE_VARIANCE, _INTERCEPT_VARIANCE = 0.01, 0.02
_MEMORY = 50_000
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

    def __init__(self, network: Network) -> None:
        last = network.last
        self.trained = np.append(last.weight.detach().numpy()[0], last.bias.item()).astype(np.float64)
        settings = network.settings
        size = len(self.trained)
        prior = _SLOPE_VARIANCE * np.outer(self.trained, self.trained) + (settings.adapt + 1e-9) * np.eye(
            size
        )
        prior[-1, -1] += _INTERCEPT_VARIANCE
        self._prior = np.linalg.inv(prior)
        self._evidence = np.zeros((size, size))
        self._learns = settings.calibrate
        self._seen = 0
        self._starts = [0]
        self._weights = [self.trained]

    def run(self, hidden: Floats, results: NDArray[np.integer]) -> Floats:
        """Chances for the next answers, given their last hidden layer. All calls but the last hold whole blocks."""
        rows = np.ones((len(hidden), len(self.trained)))
        rows[:, :-1] = hidden
        if not self._learns:
            return sigmoid(rows @ self.trained)
        p = np.empty(len(rows))
        done = 0
        while done < len(rows):
            block = slice(done, done + _block(self._seen))
            x, weights = rows[block], self._weights[-1]
            chance = p[block] = sigmoid(x @ weights)
            self._evidence *= 1 - len(x) / _MEMORY
            self._evidence += (x.T * (chance * (1 - chance))) @ x
            pull = x.T @ (results[block] - chance) + len(x) / _MEMORY * self._prior @ (self.trained - weights)
            self._weights.append(weights + np.linalg.solve(self._prior + self._evidence, pull))
            done += len(x)
            self._seen += len(x)
            self._starts.append(self._seen)
        return p

    def weights_at(self, positions: NDArray[np.integer]) -> Floats:
        """The last layer, bias last, that scored each of these answers."""
        return np.array(self._weights)[np.searchsorted(self._starts, positions, side="right") - 1]
