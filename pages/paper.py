"""Our reproduction of the paper, beside its own tables. It needs no log."""

from functools import partial

import streamlit as st

from sikt.reproduce.published import published
from sikt.ui.research import paper
from sikt.ui.research.notebook import lazy_tabs
from sikt.wording.reproduction import sections

st.title("The paper", anchor=False)
st.caption(
    "We reran the experiments of *Bridging the Vocabulary Gap: Using Side Information for Deep Knowledge "
    "Tracing* on public logs. None of it uses your data."
)
results = published()
tables = {part.title.partition(":")[0]: partial(paper.table_tab, part) for part in sections(results)}
lazy_tabs("paper_tab", {"What held": paper.findings_tab, **tables, "Figure 4": paper.importance_tab}, results)
