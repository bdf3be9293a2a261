"""Who needs help with what, and what to do in the next lesson."""

import streamlit as st

from sikt.ui import class_cards
from sikt.ui.grid import show_grid
from sikt.ui.room import forecast_button, forecast_room, report_button, settings
from sikt.ui.shell import require_scored

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("Class", anchor=False)
scored = require_scored()
room = forecast_room(scored)
with heading:
    settings(scored)
    report_button(room)
    forecast_button(room)

if scored.log.frame["k_id"].isna().all():
    st.info("These questions have no skills yet. Tag them on the Data page to see who needs help with what.")

st.subheader("Who needs help", anchor=False)
class_cards.who_needs_help(room)

show_grid(room)

st.subheader("For the next lesson", anchor=False)
with st.grid(3, min_column_width=220):
    class_cards.skills_to_reteach(room)
    class_cards.suggested_groups(room)
    class_cards.keep_an_eye_on(room)
