"""What the model loses without some of its inputs."""

import streamlit as st

from sikt.ui.research import ablation
from sikt.ui.research.notebook import lazy_tabs
from sikt.ui.shell import require_scored

TABS = {"Switch inputs off": ablation.live_tab, "The paper's rows, and retraining": ablation.table_tab}

st.title("Ablation", anchor=False)
st.caption("How much worse the predictions get when the model is told less.")
lazy_tabs("ablation_tab", TABS, require_scored())
