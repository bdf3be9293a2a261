"""Who is slipping, improving, rushing or has gone quiet. These are counts, not predictions."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.classroom.tallies import mean_by
from sikt.logs.log import Log

# "Recent" is the last quarter of a student's answers, within these bounds.
RECENT = (10, 50)
CHANGE, CHANGE_ERRORS = 0.15, 2.5
QUIET_DAYS = 10
FAST, RUSHED_SHARE, RUSHED_ANSWERS = 0.25, 0.25, 8
SIGNS = ("slipping", "quiet", "rushing", "improving")


def habits(log: Log, class_rate: NDArray[np.float64]) -> pd.DataFrame:
    """One row per student, with a true or false column for each of `SIGNS` and the counts behind it.

    `class_rate` is `tallies.class_rates(log)`: a hard week for everyone is nobody slipping.
    """
    table = pd.DataFrame(_trend(log, class_rate) | _pace(log, class_rate))
    last = log.frame["ts"].groupby(log.codes("stu_id")).max()
    table["last_answer"] = last
    table["days_silent"] = (last.max() - last).dt.days
    # Against the middle of the class, so that a holiday, or one keen student, makes nobody look quiet.
    table["quiet"] = last.median() - last >= pd.Timedelta(days=QUIET_DAYS) if last.notna().any() else False
    return table.set_axis(log.frame["stu_id"].cat.categories.rename("stu_id"))


def _trend(log: Log, class_rate: NDArray[np.float64]) -> dict[str, NDArray[np.generic]]:
    student, right = log.codes("stu_id"), log.frame["is_right"].to_numpy()
    total = np.bincount(student)
    size = len(total)
    n_recent = np.minimum(np.clip(total // 4, *RECENT), total)
    n_earlier = total - n_recent
    recent = log.frame.groupby(student).cumcount().to_numpy() >= n_earlier[student]

    def before_and_now(values: NDArray[np.generic]) -> NDArray[np.float64]:
        return mean_by(student + size * recent, values, 2 * size).reshape(2, size)

    edge = right - class_rate
    earlier_rate, recent_rate = before_and_now(right)
    change = np.diff(before_and_now(edge), axis=0)[0]
    variance = mean_by(student, edge**2, size) - mean_by(student, edge, size) ** 2
    error = np.sqrt(np.maximum(variance, 0) * (1 / n_recent + 1 / np.maximum(n_earlier, 1)))
    clear = (n_earlier >= RECENT[0]) & (np.abs(change) >= np.maximum(CHANGE, CHANGE_ERRORS * error))
    return {
        "n_answers": total,
        "n_right": np.bincount(student, right).astype(int),
        "n_recent": n_recent,
        "recent_rate": recent_rate,
        "earlier_rate": earlier_rate,
        "slipping": clear & (change < 0) & (recent_rate <= earlier_rate - CHANGE / 2),
        "improving": clear & (change > 0) & (recent_rate >= earlier_rate + CHANGE / 2),
    }


def _pace(log: Log, class_rate: NDArray[np.float64]) -> dict[str, NDArray[np.generic]]:
    student, right = log.codes("stu_id"), log.frame["is_right"].to_numpy()
    seconds = log.frame["use_time"]
    fast = (seconds < FAST * seconds.groupby(log.codes("q_id")).transform("median")).to_numpy()
    n_fast = np.bincount(student, fast).astype(int)
    often = n_fast >= np.maximum(RUSHED_ANSWERS, RUSHED_SHARE * np.bincount(student))
    edge = mean_by(student[fast], (right - class_rate)[fast], len(n_fast))
    return {
        "n_fast": n_fast,
        "fast_rate": mean_by(student[fast], right[fast], len(n_fast)),
        "rushing": often & (edge <= -CHANGE),
    }
