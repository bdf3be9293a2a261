import streamlit as st

from sikt.ui.shell import require_scored

st.title("questions")
scored = require_scored()
