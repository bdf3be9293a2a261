"""What the model loses when some inputs are masked."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt import metrics
from sikt.features.tracker import CHUNK
from sikt.model import Model, Progress, Scored
from sikt.model.calibration import Calibration
from sikt.model.masking import inputs_named
from sikt.model.threads import one_thread
from sikt.schema import PAPER_ABLATIONS
from sikt.splits import sample_students

LIVE_ANSWERS = 100_000
"""A sample size at which one ablation is quick enough to follow a click."""
_REMEMBERED = 16

Removal = str | Iterable[str]
"""Group and input names, as a collection or joined by `+`."""


class Result(NamedTuple):
    """Scores, and the change in AUC from the whole model with its paired 95% interval."""

    auc: float
    acc: float
    delta_auc: float
    delta_low: float
    delta_high: float
    p: NDArray[np.float64]


def _names(removal: Removal) -> list[str]:
    return removal.split("+") if isinstance(removal, str) else list(removal)


def labelled(removals: Iterable[Removal]) -> dict[str, frozenset[str]]:
    """Each removal's row label and the inputs that it removes."""
    rows = [_names(removal) for removal in ([removals] if isinstance(removals, str) else removals)]
    return {"+".join(names) or "none": inputs_named(names) for names in rows}


class Comparer:
    """Sets predictions against the whole model's, on the same answers and resampled students."""

    def __init__(
        self, students: NDArray[Any], y: NDArray[Any], whole: NDArray[np.float64], seed: int = 0
    ) -> None:
        self._y, self._resamples = y, metrics.Resamples(students, y, seed)
        self._auc, self._draws = self._resamples.auc(whole)

    def __call__(self, p: NDArray[np.float64]) -> Result:
        auc, draws = self._resamples.auc(p)
        low, high = self._resamples.interval(draws - self._draws)
        return Result(auc, metrics.accuracy(self._y, p), auc - self._auc, low, high, p)


def result_table(results: dict[str, Result], method: str) -> pd.DataFrame:
    rows = [(name, *result[:-1], method, len(result.p)) for name, result in results.items()]
    return pd.DataFrame(rows, columns=["removed", *Result._fields[:-1], "method", "n_answers"])


class Ablator:
    """Ablations of one scored log, remembered so that toggling back is free.

    With `sample`, a larger log is cut to random whole students with at most that many answers. Their
    inputs still come from the whole log; the running calibration sees the sample only.
    """

    def __init__(self, scored: Scored, sample: int | None = None, seed: int = 0) -> None:
        self._scored = scored
        self.sampled = sample is not None and len(scored.log) > sample
        self.positions = np.arange(len(scored.log))
        if sample and self.sampled:
            self.positions = np.flatnonzero(sample_students(scored.log, sample, seed))
        self.y = scored.y[self.positions]
        whole = self.predict(frozenset()) if self.sampled else scored.p
        self._compare = Comparer(scored.log.codes("stu_id")[self.positions], self.y, whole, seed)
        self.whole = self._compare(whole)
        self._results: dict[frozenset[str], Result] = {}

    @one_thread()
    def predict(
        self, removed: frozenset[str], progress: Progress = None, model: Model | None = None
    ) -> NDArray[np.float64]:
        """Chances with these inputs removed and the calibration redone; `model` must take the same inputs."""
        model, p = model or self._scored.model, np.empty(len(self.y))
        calibration = Calibration(model.network, model.masks)
        for start in range(0, len(p), CHUNK):
            rows = slice(start, start + CHUNK)
            batch = self._scored.batch(self.positions[rows] if self.sampled else rows)
            p[rows] = calibration.run(model.encode(batch, removed), self.y[rows])
            if progress:
                progress(min(rows.stop / len(p), 1))
        return p

    def run(self, removal: Removal, progress: Progress = None) -> Result:
        removed = inputs_named(_names(removal)).intersection(self._scored.model.players)
        if not removed:
            return self.whole
        if removed not in self._results:
            if len(self._results) >= _REMEMBERED:
                del self._results[next(iter(self._results))]
            self._results[removed] = self._compare(self.predict(removed, progress))
        return self._results[removed]

    def table(self, removed: Iterable[Removal] = PAPER_ABLATIONS, progress: Progress = None) -> pd.DataFrame:
        rows, results = labelled(removed), {}
        for name, inputs in rows.items():
            results[name] = self.run(inputs)
            if progress:
                progress(len(results) / len(rows))
        return result_table(results, "masked")


def ablate(
    scored: Scored, removed: Iterable[Removal] = PAPER_ABLATIONS, *, seed: int = 0, progress: Progress = None
) -> pd.DataFrame:
    """One row per removal, by masking; by default the rows of the paper's Table 7."""
    return Ablator(scored, seed=seed).table(removed, progress)
