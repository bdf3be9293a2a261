"""How each question behaves, and how a skill is learned with practice."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sikt.classroom.tallies import mean_by, pair_codes, positions_of
from sikt.logs.log import Log

if TYPE_CHECKING:
    from sikt.model import Scored

FEWEST_STUDENTS = 10
NEARLY_NONE = 0.2
LONGEST_CURVE = 60


def question_table(log: Log) -> pd.DataFrame:
    """One row per question, from each student's first try at it, the hardest first.

    A student's strength is how far they beat the class on their other questions. `discrimination` is the
    correlation between that and a right answer. `strong_rate` and `weak_rate` are the shares right among
    the strongest and weakest third of those who tried the question. All three are unknown with fewer than
    `FEWEST_STUDENTS`. `check_key` marks questions on which the strong, who are usually right, do no better
    than the weak: nearly all of them miss it, or most do and the discrimination is clearly negative.
    """
    first = log.frame[~pd.Series(pair_codes(log)).duplicated().to_numpy()]
    student, question = (first[name].cat.codes.to_numpy() for name in ("stu_id", "q_id"))
    right = first["is_right"].to_numpy(float)
    names = first["q_id"].cat.categories
    size = len(names)
    n_students = np.bincount(question, minlength=size)
    rate = mean_by(question, right, size)

    edge = right - rate[question]
    others = np.bincount(student)[student] - 1
    strength = (np.bincount(student, edge)[student] - edge) / np.maximum(others, 1)
    strength -= mean_by(question, strength, size)[question]
    spread = np.sqrt(rate * (1 - rate) * mean_by(question, strength**2, size))
    enough = (n_students >= FEWEST_STUDENTS) & (spread > 1e-9)
    discrimination = mean_by(question, edge * strength, size) / np.where(enough, spread, np.nan)

    rank = (pd.Series(strength).groupby(question).rank().to_numpy() - 0.5) / n_students[question]
    top, bottom = rank > 2 / 3, rank < 1 / 3
    usual = (np.bincount(student, right)[student] - right) / np.maximum(others, 1)
    strong, weak, strong_elsewhere = (
        np.where(n_students >= FEWEST_STUDENTS, mean_by(question[third], values[third], size), np.nan)
        for third, values in ((top, right), (bottom, right), (top, usual))
    )
    missed = (strong <= NEARLY_NONE) | ((strong < 0.5) & (discrimination * np.sqrt(n_students) <= -2))
    by_question = first.groupby(question)
    table = pd.DataFrame(
        {
            "q_id": names,
            "k_id": by_question["k_id"].first(),
            "n_students": n_students,
            "rate": rate,
            "discrimination": discrimination,
            "strong_rate": strong,
            "weak_rate": weak,
            "median_time": by_question["use_time"].median(),
            "check_key": missed & (strong <= weak) & (strong_elsewhere > 0.5),
        }
    )
    # A question that two students missed is not yet known to be the hardest.
    order = np.lexsort((-n_students, rate, n_students < FEWEST_STUDENTS))
    return table.iloc[order].reset_index(drop=True)


def learning_curve(scored: Scored, skill: str) -> pd.DataFrame:
    """The observed and predicted share right on students' first, second, ... answer on a skill.

    It stops where fewer than a quarter of the skill's students, or than 10 in a large log, are left.
    """
    positions = positions_of(scored.log, skill=skill)
    answers = pd.DataFrame(
        {"observed": scored.log.frame["is_right"].to_numpy()[positions], "predicted": scored.p[positions]}
    )
    attempt = answers.groupby(scored.log.codes("stu_id")[positions]).cumcount().rename("attempt") + 1
    curve = answers.groupby(attempt).mean().assign(n_students=attempt.value_counts()).head(LONGEST_CURVE)
    enough = min(curve["n_students"].max() / 4, FEWEST_STUDENTS)
    return curve[curve["n_students"] >= enough].reset_index()
