"""Which questions are hard, slow or perhaps wrongly marked, and how each skill is learned."""

import streamlit as st

from sikt.charts.teaching import learning_chart, questions_chart
from sikt.classroom.questions import FEWEST_STUDENTS, learning_curve
from sikt.ui import state
from sikt.ui.downloads import download_table
from sikt.ui.question_list import show_questions
from sikt.ui.room import current_room
from sikt.ui.shell import require_scored
from sikt.ui.widgets import literal, show_chart
from sikt.wording.classroom import key_note

MOST_WARNINGS = 3

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Questions", anchor=False)
scored = require_scored()
with st.spinner("Looking at every question"):
    questions = current_room(scored).questions
with heading:
    download_table(questions, "questions", "Spreadsheet")

st.subheader("Questions that strong students miss", anchor=False)
doubtful = questions[questions["check_key"]]
comparable = questions["discrimination"].notna().any()
for row in doubtful.head(MOST_WARNINGS).itertuples():
    st.warning(
        f"**{literal(row.q_id)}**  \n{key_note(row)} Check its answer key and wording.", icon=":material/key:"
    )
if len(doubtful) > MOST_WARNINGS:
    st.caption(f"{len(doubtful) - MOST_WARNINGS:,} more are marked in the table below.")
if doubtful.empty and comparable:
    st.markdown("None: no question looks wrongly marked.")
elif doubtful.empty:
    st.info(
        f"Strong and weak students cannot be compared yet. That takes a question tried by {FEWEST_STUDENTS} "
        "students who answered others too, with both right and wrong answers."
    )

with st.grid(2, min_column_width=400):
    if comparable:
        hint = "Hard ones are on the left. At zero or below, strong students do no better than weak ones."
        with st.card("How the questions behave", caption=hint):
            show_chart(questions_chart(questions), "questions")
    with st.card(
        "Learning with practice", caption="A rising line means that students get better as they go."
    ):
        skills = state.memo("skills by use", lambda: list(scored.log.by_skill["skill"].value_counts().index))
        skill = st.selectbox(
            "Skill", skills, key="curve_skill", persist_state="session", label_visibility="collapsed"
        )
        show_chart(learning_chart(learning_curve(scored, skill)), "learning-curve")

st.subheader("Every question", anchor=False)
show_questions(questions)
