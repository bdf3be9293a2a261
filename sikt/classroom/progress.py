"""One student's answers: how they went over time, and which ones stand out."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

if TYPE_CHECKING:
    from sikt.model import Scored

WINDOW = (5, 30)
MOST_POINTS = 300
FEWEST_DAYS = 5
UNEXPECTED = 0.25


def answer_table(scored: Scored, positions: NDArray[Any]) -> pd.DataFrame:
    """Those answers with `p_correct`, the chance that each was given beforehand, indexed by position."""
    return scored.log.frame.iloc[positions].assign(p_correct=scored.p[positions])


def surprises(answers: pd.DataFrame) -> pd.DataFrame:
    """The rows of an `answer_table` whose result had a chance of at most `UNEXPECTED`, least likely first."""
    chance = (1 - answers["is_right"] - answers["p_correct"]).abs()
    return answers.loc[chance[chance <= UNEXPECTED].sort_values(kind="stable").index]


def progress(answers: pd.DataFrame, class_rate: NDArray[np.float64]) -> pd.DataFrame:
    """The running share right of a student's latest answers, and the class's on the same questions.

    `when` is a day if the answers cover enough days, or else the answer's number.
    """
    window = int(np.clip(len(answers) // 6, *WINDOW))
    both = pd.DataFrame({"student": answers["is_right"], "others": class_rate[answers.index]})
    curve = both.rolling(window, min_periods=min(len(both), WINDOW[0] + window // 4, window)).mean()
    curve["n_answers"] = np.minimum(np.arange(len(both)) + 1, window)
    days = answers["ts"].dt.normalize()
    dated = days.notna().all() and days.nunique() >= FEWEST_DAYS
    curve["when"] = days if dated else np.arange(len(both)) + 1
    curve = curve.dropna().drop_duplicates("when", keep="last")
    keep = np.linspace(0, len(curve) - 1, min(len(curve), MOST_POINTS)).round().astype(int)
    return curve.iloc[keep].reset_index(drop=True)
