"""Answers and dates as a teacher reads them."""

import pandas as pd

from sikt.logs.log import NO_SKILL
from sikt.schema import SKILL_JOINER
from sikt.wording.numbers import duration


def day(moment: pd.Timestamp) -> str:
    """`7 Sep 2026`."""
    return f"{moment.day} {moment:%b %Y}"


def skill_name(skill: str) -> str:
    """A skill as a sentence can use it, even if the log only numbers its skills or has none."""
    if skill == NO_SKILL:
        return "untagged questions"
    return f"skill {skill}" if skill.isdecimal() else skill


def skill_names(k_id: str) -> str:
    """A question's skills as `Fractions + Percentages`."""
    return k_id.replace(SKILL_JOINER, " + ")


def as_text(column: pd.Series) -> pd.Series:
    """A categorical's values without its categories, which would all be sent to the browser."""
    return pd.Series(column.to_numpy(object), column.index, dtype="str")


def readable_answers(answers: pd.DataFrame) -> pd.DataFrame:
    """An `answer_table` under plain headings, without the columns that the log lacks."""
    table = pd.DataFrame(
        {
            "When": answers["ts"],
            "Question": as_text(answers["q_id"]),
            "Skill": as_text(answers["k_id"]).map(skill_names, na_action="ignore"),
            "Result": answers["is_right"].map({1: "✓ Right", 0: "✗ Wrong"}),
            "Time taken": answers["use_time"].map(duration, na_action="ignore"),
            "Chance given": answers["p_correct"].round(2),
        }
    )
    return table.dropna(axis="columns", how="all") if len(table) else table
