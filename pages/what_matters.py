"""What moves the predictions: SHAP values over many answers."""

import streamlit as st

from sikt.ui.research import what_matters
from sikt.ui.research.notebook import lazy_tabs
from sikt.ui.shell import require_scored

TABS = {
    "Beeswarm": what_matters.beeswarm_tab,
    "Importance": what_matters.importance_tab,
    "Dependence": what_matters.dependence_tab,
}

heading = st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute")
heading.title("What matters", anchor=False, width="content")
toolbar = heading.container(horizontal=True, vertical_alignment="center", width="content")
if study := what_matters.choose_study(require_scored(), toolbar):
    lazy_tabs("what_matters_tab", TABS, study)
