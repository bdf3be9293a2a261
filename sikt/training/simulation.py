"""Simulated tutor logs for pretraining: problems made of steps, where one slip carries into the next steps.

Every setting is drawn at random per log, so that the network meets many tutors and not one.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.logs import Log, read_log
from sikt.schema import SKILL_JOINER


class _Problem(NamedTuple):
    """Per step: its skills, its ease, and how much it leans on each earlier step."""

    skills: list[NDArray[Any]]
    ease: NDArray[Any]
    leans: NDArray[Any]


def _problem(
    rng: np.random.Generator, skills: NDArray[Any], steps: int, spread: float, carry: float, multi: float
) -> _Problem:
    chosen = [
        rng.choice(skills, min(1 + rng.binomial(2, multi), len(skills)), replace=False) for _ in range(steps)
    ]
    leans = np.zeros((steps, steps))
    for step in range(1, steps):
        if rng.random() < 0.25:
            chosen[step] = chosen[step - 1]
        for _ in range(rng.poisson(1.1)):
            leans[step, max(step - rng.geometric(0.6), 0)] += rng.exponential(carry)
    return _Problem(chosen, rng.normal(0, spread, steps), np.minimum(leans, 5))


def simulated_tutor(seed: int, answers: int = 60_000) -> Log:
    """A log of about this many answers from one simulated tutor."""
    rng = np.random.default_rng(seed)
    students, units, per_unit = int(np.exp(rng.uniform(3.7, 5.9))), rng.integers(3, 12), rng.integers(3, 12)
    spread, carry, multi = rng.uniform(0.4, 1.4), rng.uniform(0.3, 1.8), rng.choice([0, 0, 0.2])
    # A course gives everyone the same problems; an adaptive tutor deals variants of a few templates.
    variants, length = rng.choice([1, 1, 8, 300]), rng.uniform(2, 9)
    per_student = answers / students / units / (1 + length) / 0.7
    mood_size, sheet_size, learning = rng.uniform(0, 0.6), rng.uniform(0.1, 1.0), rng.uniform(0.1, 0.6)
    ability = rng.normal(rng.uniform(0.2, 1.9), rng.uniform(0.4, 1.0), students)
    pace, quits = rng.normal(0, 0.35, students), rng.uniform(0.4, 1.5, students) * units
    skill_ease, growth = (
        rng.normal(0, rng.uniform(0.4, 1.1), units * per_unit),
        rng.gamma(3, learning / 3, units * per_unit),
    )
    talent = rng.normal(0, rng.uniform(0.2, 0.8), (students, len(skill_ease)))
    talent += rng.normal(0, 0.3, (students, units)).repeat(per_unit, 1)
    practice, clock, mood = np.zeros_like(talent), np.zeros(students), np.zeros(students)
    parts = []
    for unit in range(units):
        skills = np.arange(max(unit * per_unit - 2, 0), (unit + 1) * per_unit)
        count = max(round(per_student), 1)
        templates = [
            _problem(rng, skills, 1 + rng.poisson(length), spread, carry, multi)
            for _ in range(count if variants == 1 else rng.integers(1, 6))
        ]
        for turn in range(count):
            rests = rng.random(students) < (0.15 if turn else 1)
            clock += rests * rng.exponential(2 * 86_400, students)
            mood = np.where(rests, rng.normal(0, mood_size, students), mood)
            active = (quits > unit) & (rng.random(students) < 0.85)
            dealt = np.full(students, turn) if variants == 1 else rng.integers(len(templates), size=students)
            for number in np.unique(dealt[active]):
                who, problem = np.flatnonzero(active & (dealt == number)), templates[number]
                variant = rng.integers(variants, size=len(who))
                grasp = rng.normal(0, sheet_size, len(who)) + rng.normal(0, 0.3, variants)[variant]
                slips = np.zeros((len(who), len(problem.ease)))
                for step, used in enumerate(problem.skills):
                    at = np.ix_(who, used)
                    known = (skill_ease[used] + talent[at] + growth[used] * np.log1p(practice[at])).mean(1)
                    logit = (
                        ability[who]
                        + mood[who]
                        + grasp
                        + known
                        + problem.ease[step]
                        - (slips - 0.15) @ problem.leans[step]
                    )
                    right = rng.logistic(size=len(who)) < logit
                    slips[:, step] = ~right
                    practice[at] += 1
                    duration = np.exp(2.8 + pace[who] - 0.15 * logit + rng.normal(0, 0.7, len(who)))
                    clock[who] += duration + 5
                    names = [f"{unit}.{number}.{each}.{step}" for each in variant]
                    skill = np.full(len(who), SKILL_JOINER.join(map(str, used)))
                    parts.append((who.astype(str), names, skill, duration, right.astype(int), clock[who]))
    columns = ("stu_id", "q_id", "k_id", "use_time", "is_right", "ts")
    frame = pd.DataFrame(
        {name: np.concatenate(each) for name, each in zip(columns, zip(*parts, strict=True), strict=True)}
    )
    frame["ts"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(frame["ts"].round(), unit="s")
    if rng.random() < 0.5:
        frame = frame.drop(columns="use_time")
    if rng.random() < 0.4:
        frame = frame.sort_values("stu_id", kind="stable").drop(columns="ts")
    return read_log(frame)
