"""The controls that choose a cohort."""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from sikt.cohorts import Cohort, amounts, is_measure, levels
from sikt.logs import Log
from sikt.ui import state
from sikt.ui.research.notebook import kept
from sikt.wording.answers import day

MOST_CHOICES = 2000
RESULTS = {"Right": True, "Wrong": False}


def pick_cohort(log: Log, name: str) -> Cohort:
    """Filters for students, skills, questions, result, dates and any extra column. `name` keys them."""
    with st.grid(3, min_column_width=190, gap=(6, 15)):
        students = pick_some("Students", log.frame["stu_id"], kept(f"{name} students", private=True))
        skills = pick_some("Skills", log.by_skill["skill"], kept(f"{name} skills"))
        questions = pick_some("Questions", log.frame["q_id"], kept(f"{name} questions"))
        result = st.selectbox("Result", RESULTS, None, placeholder="Right or wrong", **kept(f"{name} result"))
        start, end = _pick_dates(log, name)
        extra = _pick_extra(log, name)
    return Cohort(students, skills, questions, start, end, RESULTS.get(result or ""), **extra)


def pick_some(label: str, column: pd.Series, options: dict[str, Any]) -> tuple[str, ...]:
    """Some of a column's values. Of very many, the commonest are listed and the others can be typed."""

    def listed() -> tuple[list[str], bool]:
        coded = levels(column)
        commonest = np.argsort(-np.bincount(coded.codes), kind="stable")[:MOST_CHOICES]
        return list(coded.categories[np.sort(commonest)]), len(coded.categories) > MOST_CHOICES

    choices, cut = state.memo(("choices", label, column.name), listed)
    hint = f"The {MOST_CHOICES:,} with most answers are listed. Type any other in full." if cut else None
    return tuple(
        st.multiselect(
            label, choices, placeholder="All", help=hint, accept_new_options=cut, select_all=False, **options
        )
    )


def _pick_dates(log: Log, name: str) -> tuple[Any, Any]:
    first, last = state.memo("dates", lambda: (log.frame["ts"].min(), log.frame["ts"].max()))
    if pd.isna(first) or first.date() == last.date():
        return None, None
    hint = f"The log runs from {day(first)} to {day(last)}."
    chosen = st.date_input("Dates", [], first, last, format="YYYY-MM-DD", help=hint, **kept(f"{name} dates"))
    # Between the two clicks on the calendar there is only a start.
    return chosen[0] if chosen else None, chosen[1] if len(chosen) > 1 else None


def _pick_extra(log: Log, name: str) -> dict[str, Any]:
    if log.extra.columns.empty:
        return {}
    options = kept(f"{name} column", private=True)
    column = st.selectbox("Another column", list(log.extra), None, placeholder="None", **options)
    if column is None:
        return {}
    values, key = log.extra[column], f"{name} column {list(log.extra).index(column)}"
    if not state.memo(("measure", column), lambda: is_measure(values)):
        return {"column": column, "values": pick_some("Its values", values, kept(key, private=True))}
    ends = state.memo(("ends", column), lambda: amounts(values).agg(["min", "max"]))
    low, high = (
        st.number_input(
            word, value=None, format="%g", placeholder=f"{end:g}", **kept(f"{key} {word}", private=True)
        )
        for word, end in zip(("From", "To"), ends, strict=True)
    )
    return {"column": column, "low": low, "high": high}
