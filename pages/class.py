import streamlit as st

from sikt.ui.shell import require_scored

st.title("class")
scored = require_scored()
