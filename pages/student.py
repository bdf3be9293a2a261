import streamlit as st

from sikt.ui.shell import require_scored

st.title("student")
scored = require_scored()
