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

st.title("What matters", anchor=False)
st.caption("How far each input pushed the predictions up or down: its SHAP values. These are not causes.")
if study := what_matters.choose_study(require_scored()):
    lazy_tabs("what_matters_tab", TABS, study)
