from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from sikt import SiktError, load_model, metrics, read_log
from sikt.cohorts import DIMENSIONS, UNKNOWN, Cohort, confident_mistakes, divide, scores_by
from sikt.wording.research import cohort_label
from tests.awkward import AWKWARD, answers

EXTRAS = ("group", "year", "score", "school_id", "due")


@pytest.fixture(scope="module")
def scored():
    frame = answers(skills=["add", "add~~divide", "divide", "addition"], size=600)
    number = np.arange(600)
    extra = {
        "group": np.where(number % 5, np.where(number % 2, "red", "blue"), None),
        "year": np.where(number % 7, 9 + number % 3, np.nan),
        "score": (number / 2).astype(str),
        "school_id": (number % 60).astype(str),
        "due": pd.Timestamp("2026-01-07") + pd.to_timedelta(number // 5, "D"),
    }
    return load_model().score(read_log(frame.assign(**extra)))


@pytest.mark.parametrize(
    ("cohort", "rule"),
    [
        (Cohort(), lambda f: f.row > 0),
        (Cohort(students=("pupil1", "pupil2")), lambda f: (f.stu_id == "pupil1") | (f.stu_id == "pupil2")),
        (Cohort(skills=("add",)), lambda f: f.k_id.isin(["add", "add~~divide"])),
        (Cohort(skills=("add", "divide")), lambda f: f.k_id != "addition"),
        (
            Cohort(questions=("question3",), right=False),
            lambda f: (f.q_id == "question3") & (f.is_right == 0),
        ),
        (Cohort(start=date(2026, 1, 8), end=date(2026, 1, 8)), lambda f: f.ts.dt.date == date(2026, 1, 8)),
        (Cohort(column="group", values=("red",)), lambda f: f.group == "red"),
        (Cohort(column="group", values=(UNKNOWN,)), lambda f: f.group.isna()),
        (Cohort(column="year", values=("10",)), lambda f: f.year == 10),
        (Cohort(column="score", low=0, high=20), lambda f: f.score.astype(float) <= 20),
    ],
)
def test_a_cohort_is_the_answers_that_meet_its_conditions(scored, cohort, rule):
    expected = np.flatnonzero(rule(scored.log.frame.join(scored.log.extra)))
    assert len(expected)
    assert cohort.positions(scored.log).tolist() == expected.tolist()


def test_false_and_zero_are_conditions_too():
    cohort = Cohort(right=False, column="score", low=0)
    assert cohort.conditions() == {"right": False, "column": "score", "low": 0}
    assert cohort_label(cohort) == "wrong answers · score: from 0"


@pytest.mark.parametrize("digits", [1, 15], ids=["tied", "distinct"])
@pytest.mark.parametrize("by", [*DIMENSIONS, *EXTRAS])
def test_scores_by_cohort_equal_each_cohort_scored_alone(scored, by, digits):
    scored = replace(scored, p=scored.p.round(digits))
    positions, cohorts = divide(scored, by)
    table = scores_by(scored, by)
    assert table["n_answers"].sum() == len(positions) >= len(scored.log)
    for row in table.head(6).to_dict("records"):
        at = positions[cohorts == row.pop("cohort")]
        y, p = scored.y[at], scored.p[at]
        expected = {"n_answers": len(at), "observed": y.mean(), "predicted": p.mean(), **metrics.scores(y, p)}
        assert row == pytest.approx(expected, nan_ok=True)


def test_cohorts_are_named_for_what_they_hold(scored):
    history = scores_by(scored, "sq_n").set_index("cohort")["n_answers"]
    assert history.head(4).to_dict() == {"0": 6, "1 to 2": 12, "3 to 4": 12, "5 to 9": 30}
    assert scores_by(scored, "ts")["cohort"][0] == "2026-01-05"
    assert scores_by(scored, "due")["cohort"][0] == "week of 2026-01-05"
    assert scores_by(scored, "year")["cohort"].tolist() == ["9", "10", "11", UNKNOWN]
    assert scores_by(scored, "score")["cohort"][0] == "0 to 29.5"
    assert scores_by(scored, "school_id")["cohort"].tolist() == [str(school) for school in range(60)]


@pytest.mark.parametrize("name", ["one answer", "no skills", "no times", "all wrong"])
def test_awkward_logs_divide_every_way(name):
    scored = load_model().score(read_log(AWKWARD[name]))
    assert {scores_by(scored, by)["n_answers"].sum() for by in DIMENSIONS} == {len(scored.log)}


def test_confident_mistakes_are_the_largest_misses(scored):
    frame = scored.frame
    slips = frame[(frame.is_right == 0) & (frame.p_correct >= 0.5)]
    expected = slips.sort_values("p_correct", ascending=False).head(7)
    assert confident_mistakes(scored, Cohort(right=False), 7).equals(expected)
    every = confident_mistakes(scored, most=len(frame))
    assert len(every) / len(frame) == pytest.approx(1 - metrics.accuracy(scored.y, scored.p))


def test_an_unknown_column_is_refused_by_name(scored):
    with pytest.raises(SiktError, match=r"'colour'.*group"):
        scores_by(scored, "colour")
