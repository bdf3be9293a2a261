"""Can I trust this here? The model against two simple baselines, on the same answers."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt import metrics
from sikt.baselines.running import RUNNING
from sikt.model import Scored

FEWEST_ANSWERS, FEWEST_STUDENTS, FEWEST_OF_EACH_RESULT = 200, 5, 20

Level = Literal["better", "level", "no_better", "too_little"]


class Verdict(NamedTuple):
    """`better` than both baselines, only `level` with Rasch, `no_better`, or `too_little` data."""

    level: Level
    brief: str
    sentence: str


class Evaluation(NamedTuple):
    table: pd.DataFrame
    verdict: Verdict


def compare(
    students: NDArray[Any], y: NDArray[Any], predictions: dict[str, NDArray[Any]], seed: int = 0
) -> pd.DataFrame:
    """A row of scores per model, with 95% intervals from resampling students.

    `auc_gain` and `log_loss_gain` are the first model's lead over the row's, with paired intervals.
    """
    resamples = metrics.Resamples(students, y, seed)
    rows: list[dict[str, Any]] = []
    for name, p in predictions.items():
        draws = {"auc": resamples.auc(p)[1], "log_loss": resamples.mean(metrics.log_losses(y, p))}
        row: dict[str, Any] = {"model": name, **metrics.scores(y, p)}
        if not rows:
            first, first_draws = row, draws
        for metric, sign in (("auc", 1), ("log_loss", -1)):
            gain = f"{metric}_gain"
            row[f"{metric}_low"], row[f"{metric}_high"] = resamples.interval(draws[metric])
            row[gain] = sign * (first[metric] - row[metric]) + 0.0
            row[f"{gain}_low"], row[f"{gain}_high"] = resamples.interval(
                sign * (first_draws[metric] - draws[metric]) + 0.0
            )
        rows.append(row)
    return pd.DataFrame(rows).assign(n_answers=len(y), n_students=resamples.students)


def _shortage(y: NDArray[Any], students: int) -> str | None:
    right = int(y.sum())
    for count, least, what in (
        (len(y), FEWEST_ANSWERS, "answers"),
        (students, FEWEST_STUDENTS, "students"),
        (right, FEWEST_OF_EACH_RESULT, "right answers"),
        (len(y) - right, FEWEST_OF_EACH_RESULT, "wrong answers"),
    ):
        if count < least:
            return f"it takes at least {least} {what}, and this log has {count}"
    return None


def _verdict(table: pd.DataFrame, y: NDArray[Any]) -> Verdict:
    model, percent, rasch = (row for _, row in table.iterrows())
    if shortage := _shortage(y, model["n_students"]):
        sentence = f"There is too little data to tell whether the model can be trusted here: {shortage}."
        return Verdict("too_little", "Too little data to check the predictions", sentence)
    ranks = (
        f"it ranks a right answer above a wrong one {model['auc']:.1%} of the time, "
        f"against {percent['auc']:.1%} for percent-correct"
    )
    if not percent["log_loss_gain_low"] > 0:
        sentence = f"On these answers the model is no better than percent-correct, within error: {ranks}."
        return Verdict("no_better", "No better than percent-correct here", sentence)
    level: Level = "better" if rasch["log_loss_gain_low"] > 0 else "level"
    behind = "but worse than" if rasch["log_loss_gain_high"] < 0 else "but not clearly better than"
    sentence = (
        "On these answers the model predicts better than each student's percent-correct "
        f"{'and than' if level == 'better' else behind} a simple running rating (online Rasch): "
        f"{ranks} and {rasch['auc']:.1%} for the rating."
    )
    return Verdict(level, "Predicts better than percent-correct here", sentence)


def evaluate(scored: Scored, seed: int = 0) -> Evaluation:
    """The table of scores, the chosen model first, and a verdict that rests on log loss."""
    name = scored.model.name + " (SIKT)" * (scored.model.name in RUNNING)
    predictions = {name: scored.p} | {baseline: predict(scored.log) for baseline, predict in RUNNING.items()}
    table = compare(scored.log.codes("stu_id"), scored.y, predictions, seed)
    return Evaluation(table, _verdict(table, np.asarray(scored.y)))
