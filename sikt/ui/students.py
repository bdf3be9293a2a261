"""The chosen student, who stays chosen from page to page."""

from typing import NoReturn

import streamlit as st

from sikt.logs import Log
from sikt.ui import state
from sikt.ui.shell import go_to


def pick_student(log: Log, label: str = "Student") -> str:
    """A searchable list of the log's students."""
    visit = state.visit()
    names = state.memo("roster", lambda: sorted(log.frame["stu_id"].cat.categories, key=str.casefold))
    st.session_state["student"] = visit.student if visit.student in names else names[0]

    def remember() -> None:
        visit.student = st.session_state["student"]

    visit.student = st.selectbox(label, names, key="student", on_change=remember)
    return visit.student


def open_student(student: str, skill: str | None = None) -> NoReturn:
    """Go to the Student page, at one of the student's skills if given."""
    state.visit().student = student
    st.session_state["wanted_skill"] = skill
    go_to("student")
