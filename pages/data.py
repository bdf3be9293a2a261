"""Bring in answers, check how they were read, and tag their skills."""

import streamlit as st

from sikt.ui import state
from sikt.ui.data.intake import GUESSED, show_files, show_intake, show_refusal, show_what_a_file_needs
from sikt.ui.data.mapping import show_mapping
from sikt.ui.data.preview import show_preview, show_sizes
from sikt.ui.data.reading import desk
from sikt.ui.data.summary import show_guess, show_look_alikes, show_students, show_summary
from sikt.ui.data.tagger import show_tagger
from sikt.ui.shell import go_to, require_scored
from sikt.ui.widgets import literal

st.title("Data", anchor=False)
mine, visit = desk(), state.visit()
if mine.log is None:
    st.markdown(
        "Bring your students' answers, and see who needs help with what, and why. "
        "Files are read by the computer that runs SIKT, and are not stored or sent on."
    )
show_intake()
show_refusal()
log, request = mine.log, mine.request
if log is None or request is None:
    show_what_a_file_needs()
    st.stop()

with st.container(horizontal=True, vertical_alignment="bottom"):
    st.subheader(
        "Loaded answers" if visit.hide_names else literal(visit.title or "Loaded answers"), anchor=False
    )
    if st.button(
        "See the class", type="primary", icon=":material/arrow_forward:", icon_position="right", key="see"
    ):
        go_to("class")
show_sizes(log)
if visit.hide_names:
    show_preview(require_scored())
    st.caption("The import summary, the columns, the students and the skill tagger need names shown.")
    st.stop()

if log.summary:
    show_guess(log.summary, GUESSED)
    show_look_alikes(request, log.summary)
names = ["Import summary", "Columns", "Students", "Skills", "Preview"]
summary, columns, students, skills, preview = st.tabs(names, key="data tab", on_change="rerun")
if summary.open:
    with summary:
        if log.summary:
            show_summary(log.summary)
        show_files(request)
if columns.open:
    with columns:
        show_mapping(request, log.summary.files if log.summary else [])
if students.open:
    with students:
        show_students(request, log)
if skills.open:
    with skills:
        show_tagger(log)
if preview.open:
    with preview:
        show_preview(require_scored())
