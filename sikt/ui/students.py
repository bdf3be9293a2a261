"""The chosen student, who stays chosen from page to page."""

from typing import Any, NoReturn

import streamlit as st

from sikt.logs import Log
from sikt.ui import state
from sikt.ui.shell import go_to


def pick_student(log: Log, label: str = "Student", **options: Any) -> str:
    """A searchable list of the log's students. Options go to `st.selectbox`."""
    visit = state.visit()
    names = state.memo("roster", lambda: sorted(log.frame["stu_id"].cat.categories, key=str.casefold))
    st.session_state["student"] = visit.student if visit.student in names else names[0]

    def remember() -> None:
        visit.student, visit.skill = st.session_state["student"], None

    visit.student = st.selectbox(label, names, key="student", on_change=remember, **options)
    return visit.student


def open_student(student: str, skill: str | None = None) -> NoReturn:
    """Go to the Student page, at one of the student's skills if given."""
    visit = state.visit()
    visit.student, visit.skill = student, skill
    go_to("student")
