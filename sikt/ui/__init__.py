"""The dashboard: the only part of SIKT that imports Streamlit."""
