"""Parts of a log: choosing them, scoring them, and finding the worst misses in them."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import polars as pl
from numpy.typing import NDArray

from sikt import metrics
from sikt.errors import SiktError
from sikt.logs.log import Log

if TYPE_CHECKING:
    from sikt.model import Scored

HISTORY_LENGTHS = ("sq_n", "sk_n")
DIMENSIONS = (*HISTORY_LENGTHS, "k_id", "stu_id", "q_id", "ts", "is_right", "source")
"""What `scores_by` can divide a log by, beside its extra columns."""
UNKNOWN = "(unknown)"

_HISTORY_STARTS = (0, 1, 3, 5, 10, 20, 50, 100, 200, 500, 1000)
_MOST_LEVELS = 50
_BINS = 10


@dataclass(frozen=True)
class Cohort:
    """The answers that meet every condition given. Both ends of a range are included.

    `values` (as text) or `low` and `high` choose among the values of the extra column `column`.
    """

    students: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    questions: tuple[str, ...] = ()
    start: date | None = None
    end: date | None = None
    right: bool | None = None
    column: str | None = None
    values: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None

    def positions(self, log: Log) -> NDArray[np.intp]:
        """Where the cohort's answers are in the log, rising."""
        frame, tests = log.frame, []
        for name, wanted in (("stu_id", self.students), ("q_id", self.questions)):
            if wanted:
                tests.append(frame[name].isin(wanted))
        if self.skills:
            tagged = log.by_skill.loc[log.by_skill["skill"].isin(self.skills), "position"]
            tests.append(np.bincount(tagged, minlength=len(log)) > 0)
        if self.start is not None:
            tests.append(frame["ts"] >= pd.Timestamp(self.start))
        if self.end is not None:
            tests.append(frame["ts"] < pd.Timestamp(self.end) + pd.Timedelta(days=1))
        if self.right is not None:
            tests.append(frame["is_right"] == self.right)
        if self.column is not None:
            tests += self._column_tests(_extra(log, self.column))
        return np.flatnonzero(np.all(tests, axis=0)) if tests else np.arange(len(log))

    def _column_tests(self, column: pd.Series) -> list[Any]:
        tests = [levels(column).isin(self.values)] if self.values else []
        if self.low is not None or self.high is not None:
            low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
            tests.append(amounts(column).between(low, high))
        return tests

    def conditions(self) -> dict[str, Any]:
        """The fields that are set."""
        return {name: value for name, value in vars(self).items() if value not in (None, ())}


def _extra(log: Log, name: str) -> pd.Series:
    if name not in log.extra:
        others = ", ".join(map(str, log.extra)) or "none"
        raise SiktError(f"The log has no extra column {name!r}. Its extra columns are: {others}.")
    return log.extra[name]


def is_measure(column: pd.Series) -> bool:
    """Whether a column holds amounts, which go by range, rather than labels."""
    if str(column.name).lower().endswith("id"):
        return False
    numbers = amounts(column)
    return numbers.count() == column.count() and numbers.nunique() > _MOST_LEVELS


def amounts(column: pd.Series) -> pd.Series:
    """A column as numbers, which files often hold as text; NaN for anything else."""
    if pd.api.types.is_numeric_dtype(column):
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan))
    codes, distinct = pd.factorize(column)
    return pd.Series(np.append(_numbers(distinct.astype(str)), np.nan)[codes])


def _numbers(texts: pd.Index) -> NDArray[np.float64]:
    return pl.from_pandas(texts).cast(pl.Float64, strict=False).to_numpy()


def levels(column: pd.Series) -> pd.Categorical:
    """A column's values as text, numbers first and in order, with `UNKNOWN` for the blanks."""
    codes, distinct = pd.factorize(column)
    names = distinct.astype(str)
    if distinct.dtype.kind == "f":
        names = names.str.removesuffix(".0")
    order = (
        pl.DataFrame({"number": _numbers(names), "name": pl.from_pandas(names)})
        .select(pl.arg_sort_by("number", pl.col("name").str.to_lowercase()))[:, 0]
        .to_numpy()
    )
    return _labelled(np.append(np.argsort(order), -1)[codes], names[order])


def _labelled(codes: NDArray[Any], names: Any) -> pd.Categorical:
    coded = pd.Categorical.from_codes(codes, names)
    if (codes >= 0).all():
        return coded
    return (coded if UNKNOWN in coded.categories else coded.add_categories(UNKNOWN)).fillna(UNKNOWN)


def _history_bands(counts: NDArray[np.float64]) -> pd.Categorical:
    names = [f"{a}" if b == a + 1 else f"{a} to {b - 1}" for a, b in pairwise(_HISTORY_STARTS)]
    codes = np.where(np.isnan(counts), -1, np.searchsorted(_HISTORY_STARTS, counts, side="right") - 1)
    return _labelled(codes, [*names, f"{_HISTORY_STARTS[-1]} or more"])


def _periods(times: pd.Series) -> pd.Categorical:
    """Days, weeks, months or years, named by their start: the finest of which there are few enough."""
    days = (times.max() - times.min()) / pd.Timedelta(days=1)
    unit = next((u for u, size in (("D", 1), ("W", 7), ("M", 30)) if days < size * _MOST_LEVELS), "Y")
    stamps = times.dt.tz_localize(None).to_numpy("datetime64[D]")
    # NumPy's weeks start on Thursday.
    shift = np.timedelta64(3, "D")
    starts = (stamps + shift).astype("M8[W]") - shift if unit == "W" else stamps.astype(f"M8[{unit}]")
    codes, distinct = pd.factorize(starts.astype("M8[s]"), sort=True)
    names = np.datetime_as_string(distinct.astype(starts.dtype))
    return _labelled(codes, [f"week of {name}" if unit == "W" else str(name) for name in names])


def _ranges(numbers: pd.Series) -> pd.Categorical:
    codes, distinct = pd.factorize(np.ceil(numbers.rank(method="min", pct=True) * _BINS), sort=True)
    ends = numbers.groupby(codes).agg(["min", "max"]).loc[range(len(distinct))]
    return _labelled(codes, [f"{low:.15g} to {high:.15g}" for low, high in ends.to_numpy()])


def divide(scored: Scored, by: str) -> tuple[NDArray[np.intp], pd.Categorical]:
    """Positions, and the cohort that each is in. An answer counts under each of its skills."""
    log = scored.log
    if by == "k_id":
        return log.by_skill["position"].to_numpy(), levels(log.by_skill["skill"])
    if by in HISTORY_LENGTHS:
        cohorts = _history_bands(scored.side[by].to_numpy())
    elif by == "is_right":
        cohorts = _labelled(scored.y, ["wrong", "right"])
    else:
        column = log.frame[by] if by in DIMENSIONS else _extra(log, by)
        if pd.api.types.is_datetime64_any_dtype(column):
            cohorts = _periods(column)
        else:
            cohorts = (
                _ranges(amounts(column)) if by not in DIMENSIONS and is_measure(column) else levels(column)
            )
    return np.arange(len(log)), cohorts


def scores_by(scored: Scored, by: str) -> pd.DataFrame:
    """A row per cohort: `n_answers`, the mean `observed` and `predicted`, and the scores of `metrics.scores`.

    `by` is one of `DIMENSIONS` or an extra column. `sq_n` and `sk_n` divide by length of history.
    """
    positions, cohorts = divide(scored, by)
    # One sort ranks the predictions within every cohort at once.
    key = 2.0 * cohorts.codes + scored.p[positions]
    order = np.argsort(key)
    key, codes = key[order], cohorts.codes[order].astype(np.intp)
    y, p = scored.y[positions[order]], scored.p[positions[order]]
    size = len(cohorts.categories)
    n, right = np.bincount(codes, minlength=size), np.bincount(codes, y, size)
    start = (np.cumsum(n) - n)[codes]
    below, up_to = (np.searchsorted(key, key, side) - start for side in ("left", "right"))
    wins = np.bincount(codes, y * (below + up_to) / 2, size) - right**2 / 2
    gaps = np.bincount(codes * _BINS + (_BINS * up_to - 1) // n[codes], p - y, size * _BINS)
    with np.errstate(invalid="ignore", divide="ignore"):
        table = pd.DataFrame(
            {
                "cohort": cohorts.categories,
                "n_answers": n,
                "observed": right / n,
                "predicted": np.bincount(codes, p, size) / n,
                "auc": wins / (right * (n - right)),
                "acc": np.bincount(codes, (p >= 0.5) == y, size) / n,
                "log_loss": np.bincount(codes, metrics.log_losses(y, p), size) / n,
                "brier": np.bincount(codes, (p - y) ** 2, size) / n,
                "ece": np.abs(gaps).reshape(size, _BINS).sum(1) / n,
            }
        )
    return table[n > 0].reset_index(drop=True)


def confident_mistakes(scored: Scored, cohort: Cohort | None = None, most: int = 100) -> pd.DataFrame:
    """Answers that went against the prediction, the most confident first, indexed by position."""
    positions = (cohort or Cohort()).positions(scored.log)
    y, p = scored.y[positions], scored.p[positions]
    misses = pd.Series(np.abs(y - p), positions)[(p >= 0.5) != y]
    return scored.frame.iloc[misses.nlargest(most).index]
