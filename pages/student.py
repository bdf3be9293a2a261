"""One student: their skills and the reasons, their progress, and their answers."""

import streamlit as st

from sikt.ui import student_views
from sikt.ui.class_cards import sign_badge
from sikt.ui.room import forecast_room, report_button
from sikt.ui.shell import require_scored
from sikt.ui.students import pick_student
from sikt.wording.classroom import signs
from sikt.wording.numbers import count

TABS = {
    "Skills": student_views.skills_tab,
    "Progress": student_views.progress_tab,
    "Answers": student_views.answers_tab,
}

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Student", anchor=False)
room = forecast_room(require_scored())
with heading:
    student = pick_student(room.log, label_visibility="collapsed", width=260)
    report_button(room, student)

habits = room.habits.loc[[student]]
total = f"Right on {habits['n_right'].iloc[0]:,} of {count(habits['n_answers'].iloc[0], 'answer')}."
st.markdown(" ".join([total, *(f"{sign_badge(sign)} {note}" for _, sign, note in signs(habits))]))

for tab, draw in zip(st.tabs(list(TABS), key="student_tab", on_change="rerun"), TABS.values(), strict=True):
    if tab.open:
        with tab:
            draw(room, student)
