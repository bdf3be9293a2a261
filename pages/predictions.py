"""Every answer's predicted chance, and how good those predictions are."""

import streamlit as st

from sikt.ui.research import accuracy, predictions
from sikt.ui.research.notebook import lazy_tabs
from sikt.ui.shell import require_scored

TABS = {
    "Can I trust this here?": accuracy.trust_tab,
    "Answers": predictions.answers_tab,
    "One student": predictions.student_tab,
    "By cohort": accuracy.cohorts_tab,
    "Confident mistakes": predictions.mistakes_tab,
}

st.title("Predictions", anchor=False)
st.caption("Each answer's chance of being right, worked out from earlier answers only.")
lazy_tabs("predictions_tab", TABS, require_scored())
