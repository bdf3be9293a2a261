"""Dividing a log: by student, into samples of students, and into a past and a future."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.errors import SiktError
from sikt.logs.log import Log

SPLITS = ("train", "valid", "test")


def _students(log: Log) -> NDArray[np.intp]:
    """Numbered by first appearance, so that a seed picks the same students under any names."""
    return np.asarray(pd.factorize(log.codes("stu_id"))[0])


def split_students(log: Log, seed: int = 0) -> NDArray[np.str_]:
    """Each answer's split: the log's own `split` column, or else 70, 10 and 20% of students at random."""
    students = _students(log)
    if "split" in log.extra:
        given = log.extra["split"].astype("category")
        names = np.array([str(name).strip().lower() for name in given.cat.categories] + [""])
        split = names[given.cat.codes]
        if set(names[np.unique(given.cat.codes)]) == set(SPLITS):
            if (pd.Series(split == "test").groupby(students).nunique() > 1).any():
                raise SiktError("The column `split` has a student both in and out of test. Split by student.")
            return np.asarray(split)
    count = students.max() + 1
    if count < len(SPLITS):
        raise SiktError(
            f"Training holds students out to check itself, so it needs at least 3; this log has {count}."
        )
    valid, test = max(round(0.1 * count), 1), max(round(0.2 * count), 1)
    split = np.repeat(SPLITS, [count - valid - test, valid, test])
    return np.asarray(np.random.default_rng(seed).permutation(split)[students])


def sample_students(log: Log, most_answers: int, seed: int = 0) -> NDArray[np.bool_]:
    """A mask of random whole students who hold at most this many answers (always at least one student)."""
    students = _students(log)
    sizes = np.bincount(students)
    order = np.random.default_rng(seed).permutation(len(sizes))
    chosen = np.zeros(len(sizes), bool)
    chosen[order[: max(int(np.searchsorted(np.cumsum(sizes[order]), most_answers, side="right")), 1)]] = True
    return chosen[students]


class Cut(NamedTuple):
    """`past` masks the answers that are in at `moment` (NaT without timestamps).

    `next` has each student's first later answer on each skill, as `position` and `skill`, for the
    students and skills that the past knows.
    """

    past: NDArray[np.bool_]
    moment: Any
    next: pd.DataFrame


def cut(log: Log, share: float) -> Cut:
    """Stop the log when this share of its answers are in; without timestamps, this share of each history."""
    times, students = log.frame["ts"], log.codes("stu_id")
    if times.notna().all():
        moment = times.iloc[max(int(share * len(log)) - 1, 0)]
        past = (times <= moment).to_numpy()
    else:
        moment = pd.NaT
        done = pd.Series(students).groupby(students).cumcount().to_numpy()
        past = done < np.floor(share * np.bincount(students))[students]
    pairs = log.by_skill.assign(student=students[log.by_skill["position"]])
    before = past[pairs["position"]]
    known, later = pairs[before], pairs[~before].drop_duplicates(["student", "skill"])
    later = later[
        later["student"].isin(known["student"].unique()) & later["skill"].isin(known["skill"].unique())
    ]
    return Cut(past, moment, later[["position", "skill"]].reset_index(drop=True))
