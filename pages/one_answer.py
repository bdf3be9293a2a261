"""Why one answer was given its chance, or two answers side by side."""

import streamlit as st

from sikt.ui.research.cases import FIRST
from sikt.ui.research.notebook import kept
from sikt.ui.research.one_answer import pick_case, show_case, show_pair
from sikt.ui.shell import require_scored

heading = st.container(horizontal=True, vertical_alignment="center")
heading.title("One answer", anchor=False)
scored = require_scored()
if heading.toggle("Compare two answers", **kept("two answers")):
    show_pair(scored)
else:
    show_case(scored, pick_case(scored, FIRST))
