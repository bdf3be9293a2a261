"""One-line notes on students, skills and questions. Each takes a row of a `Classroom` table."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import pandas as pd

from sikt.classroom.habits import SIGNS
from sikt.classroom.room import Classroom
from sikt.forecasts import Bands
from sikt.wording.answers import day, skill_name
from sikt.wording.numbers import count, in_ten, percent, percent_among

SIGN_LABELS = dict(zip(SIGNS, ("Slipping", "Gone quiet", "Rushing", "Improving"), strict=True))


def need_reason(student: Any, bands: Bands) -> str:
    """Why a row of `Classroom.needing_help` is there."""
    record = _record_behind(student, bands)
    chance = f"{percent_among(student.p_correct, bands.low)} chance"
    if student.n_weak == 1:
        return f"Needs help with {skill_name(student.k_id)} ({chance}): {record}."
    skills = f"{student.n_weak:,.0f} of {student.n_rated:,.0f} skills"
    return f"Needs help with {skills}, most with {skill_name(student.k_id)} ({chance}): {record}."


def _record_behind(student: Any, bands: Bands) -> str:
    """The record on the skill or, where that is good and so explains nothing, the latest answers."""
    rate = student.n_right / student.n_answers
    record = f"right on {student.n_right:,.0f} of {student.n_answers:,.0f} so far"
    if rate < student.class_rate:
        return f"{record}, where the class gets {in_ten(student.class_rate)}"
    if rate < bands.low:
        return f"{record}, and the class finds it hard too"
    if student.recent_rate < rate:
        return (
            f"{record}, but on {percent(student.recent_rate)} of the last {student.n_recent} answers overall"
        )
    return f"{record}, which the model does not yet count on"


def nobody_in_need(room: Classroom) -> str:
    """Why the list of students who need help is empty."""
    if room.rated.empty:
        return f"Too early to say: nobody has {count(room.bands.evidence, 'answer')} on one skill yet."
    return f"Nobody with enough answers is under {percent(room.bands.low)} on any skill."


def reteach_reason(skill: pd.Series) -> str:
    """Why a row of `Classroom.to_reteach` is there."""
    verb = "needs" if skill["n_weak"] == 1 else "need"
    return (
        f"{skill['n_weak']:,.0f} of {count(skill['n_rated'], 'student')} {verb} help. "
        f"The average chance is {percent(skill['class_p'])}."
    )


def sign_note(student: Any, sign: str) -> str:
    """The counts behind one of the signs in a row of `Classroom.habits`."""
    if sign == "quiet":
        silence = count(student.days_silent, "day")
        return f"No answers since {day(student.last_answer)}, {silence} before the log ends."
    if sign == "rushing":
        return (
            f"Gave {student.n_fast:,} of {student.n_answers:,} answers far faster than the class, "
            f"and got {percent(student.fast_rate)} of those right."
        )
    return (
        f"{percent(student.recent_rate)} right in the last {student.n_recent} answers, "
        f"{'down' if sign == 'slipping' else 'up'} from {percent(student.earlier_rate)} before."
    )


def signs(habits: pd.DataFrame) -> list[tuple[str, str, str]]:
    """The student, the sign and its note, for every sign in these rows of `Classroom.habits`."""
    # The latest to go quiet come first, as the easiest to win back. The signs take turns, so that a short
    # list has some of each.
    ordered = habits.sort_values(["days_silent", "recent_rate"], kind="stable")
    each = ([(row.Index, s, sign_note(row, s)) for row in ordered[ordered[s]].itertuples()] for s in SIGNS)
    return [entry for turn in zip_longest(*each) for entry in turn if entry]


def skill_standing(skill: Any) -> str:
    """A row of `Classroom.skills_of` against the class."""
    return (
        f"{percent(skill.p_correct)} chance on a new question (class: {percent(skill.class_p)}). "
        f"Right on {skill.n_right:,} of {skill.n_answers:,} so far."
    )


def key_note(question: Any) -> str:
    """Why a row of `Classroom.questions` is marked `check_key`."""
    return (
        f"Of the {question.n_students:,} students who tried it, the strongest third got "
        f"{percent(question.strong_rate)} right and the weakest third {percent(question.weak_rate)}."
    )


def some_of(names: Sequence[str], most: int) -> str:
    """`Ann, Ben and 4 more`."""
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def forecast_day(room: Classroom) -> str:
    """When the forecast is for."""
    last = room.log.frame["ts"].max()
    if room.at is None and pd.isna(last):
        return "after the last answer"
    return f"on {day(last + pd.Timedelta(days=1) if room.at is None else pd.Timestamp(room.at))}"
