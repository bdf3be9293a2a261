"""Train or fine-tune a model on the log, or bring a saved one."""

import streamlit as st

from sikt.ui.research import training
from sikt.ui.research.notebook import lazy_tabs

TABS = {"Train on this log": training.train_tab, "Upload a model": training.upload_tab}

st.title("Train", anchor=False)
st.caption("The default model needs no training. Try it here to see whether your own log can improve on it.")
lazy_tabs("train_tab", TABS)
