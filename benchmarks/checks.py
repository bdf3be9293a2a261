"""One model on one log: classes uploaded alone, common sense, and the forecast."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sikt import metrics
from sikt.baselines.running import RUNNING
from sikt.forecasts import forecast
from sikt.logs import Log
from sikt.model import Model
from sikt.splits import cut, split_students
from sikt.training.twins import following, with_result
from sikt.training.variants import classroom, first_answers, one_stamp_per_sitting, without

CLASS_SIZE = 25
CLASSROOMS: dict[str, Callable[[Log], Log]] = {
    "25 students": lambda room: room,
    "first 10 answers": lambda room: room.take(first_answers(room, 10)),
    "no skills": lambda room: without(room, "k_id"),
    "no durations": lambda room: without(room, "use_time"),
    "one timestamp per sitting": one_stamp_per_sitting,
}


def classrooms(model: Model, log: Log, split: str, draws: int = 4) -> pd.DataFrame:
    """Log loss and AUC of the model and the running baselines on classes that are scored alone."""
    among, rng, rows = split_students(log) == split, np.random.default_rng(0), []
    for _ in range(draws):
        drawn = classroom(log, CLASS_SIZE, among, rng)
        for condition, change in CLASSROOMS.items():
            room = change(drawn)
            y = room.frame["is_right"].to_numpy()
            predictions = {"model": model.score(room, keep=False).p} | {
                n: f(room) for n, f in RUNNING.items()
            }
            losses = {name: metrics.log_losses(y, p).mean() for name, p in predictions.items()}
            rows.append({"condition": condition, **losses, "auc": metrics.auc(y, predictions["model"])})
    return pd.DataFrame(rows).groupby("condition", sort=False).mean()


def nonsense(model: Model, log: Log, split: str, flips: int = 100) -> float:
    """How often a right answer lowers the student's next prediction on that skill by over a point.

    Each trial scores one class afresh twice, with one answer made right and made wrong.
    """
    rng = np.random.default_rng(0)
    room = classroom(log, CLASS_SIZE, split_students(log) == split, rng)
    room = room.take(first_answers(room, 200))
    pairs, lowered = following(room), []
    for at, then in pairs.sample(min(flips, len(pairs)), random_state=0).items():
        so_far = room.take(np.arange(then + 1))
        right, wrong = (model.score(with_result(so_far, at, result), keep=False).p[then] for result in (1, 0))
        lowered.append(right < wrong - 0.01)
    return float(np.mean(lowered))


def forecast_briers(model: Model, log: Log, split: str | None) -> dict[str, float]:
    """Brier scores of the forecast and of a gradebook, on next answers per skill after 60% of the log.

    Without a split, every student is scored.
    """
    past, moment, later = cut(log, 0.6)
    if split:
        later = later[(split_students(log) == split)[later["position"]]]
    if later.empty:
        return {"cases": 0, "forecast": np.nan, "gradebook": np.nan}
    asked = log.frame.iloc[later["position"]][["stu_id", "is_right"]].assign(k_id=later["skill"].array)
    scored = model.score(log.take(past), keep=False)
    table = forecast(scored, None if pd.isna(moment) else moment, students=asked["stu_id"].unique())
    pairs = scored.log.by_skill
    rates = pd.Series(scored.y[pairs["position"]]).groupby(pairs["skill"].astype(str)).mean()
    text = {"stu_id": str, "k_id": str}
    both = asked.astype(text).merge(table.astype(text), on=list(text), validate="one_to_one")
    gradebook = (both["n_right"] + 3 * both["k_id"].map(rates)) / (both["n_answers"] + 3)
    y = both["is_right"]
    return {
        "cases": len(both),
        "forecast": ((both["p_correct"] - y) ** 2).mean(),
        "gradebook": ((gradebook - y) ** 2).mean(),
    }
