"""The Predictions page's views of single answers."""

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from sikt.charts.accuracy import timeline_chart
from sikt.classroom.progress import answer_table
from sikt.classroom.tallies import positions_of
from sikt.cohorts import confident_mistakes
from sikt.model import Scored
from sikt.ui.downloads import download_table
from sikt.ui.research.cases import show_cases, show_dots
from sikt.ui.research.filters import pick_cohort
from sikt.ui.research.notebook import kept
from sikt.ui.students import pick_student
from sikt.wording.numbers import count, percent

ROWS_A_PAGE, DOTS_A_PAGE = 200, 1000
NO_MATCH = "No answers match these filters."
ORDERS = ("Oldest first", "Newest first", "Lowest chance first", "Highest chance first")


def answers_tab(scored: Scored) -> None:
    cohort = pick_cohort(scored.log, "answers")
    positions = cohort.positions(scored.log)
    if not len(positions):
        st.info(NO_MATCH)
        return
    table = st.container()
    with st.container(horizontal=True, vertical_alignment="center"):
        order = st.selectbox("Order", ORDERS, label_visibility="collapsed", width=200, **kept("order"))
        ranked = positions[np.argsort(scored.p[positions])] if order in ORDERS[2:] else positions
        ranked = ranked[::-1] if order in ORDERS[1::2] else ranked
        rows = _page(len(ranked), ROWS_A_PAGE, f"answers {hash((cohort, order))}")
    with table:
        show_cases(scored, ranked[rows], "open answer")
        if len(ranked) > ROWS_A_PAGE:
            st.caption("A column's heading sorts this page only. The list below orders all the answers.")
    with st.container(horizontal=True):
        record = cohort.conditions()
        label = f"Download {count(len(positions), 'prediction')}"
        download_table(lambda: answer_table(scored, positions), "predictions", label, **record)
        download_table(
            lambda: _with_features(scored, positions), "features", "With the paper's 14 features", **record
        )


def _with_features(scored: Scored, positions: NDArray[np.intp]) -> pd.DataFrame:
    return pd.concat([answer_table(scored, positions), scored.side.iloc[positions]], axis=1)


def _page(total: int, size: int, key: str) -> slice:
    start = 0
    if total > size:
        start = size * (st.pagination(-(-total // size), max_visible_pages=5, key=f"{key} {total}") - 1)
        st.caption(f"Answers {start + 1:,} to {min(start + size, total):,} of {total:,}", width="content")
    return slice(start, start + size)


def student_tab(scored: Scored) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        student = pick_student(scored.log, width=260)
        positions = positions_of(scored.log, student)
        timed = scored.log.frame["ts"].iloc[positions].notna().all()
        dated = timed and st.toggle("Space by date", **kept("dated"))
        rows = _page(len(positions), DOTS_A_PAGE, "timeline")
    st.markdown(
        f"Right on **{percent(scored.y[positions].mean())}** of {count(len(positions), 'answer')}; "
        f"the model expected **{percent(scored.p[positions].mean())}**."
    )
    show_dots(
        scored, timeline_chart(answer_table(scored, positions[rows]), rows.start + 1, dated), "timeline"
    )
    st.caption(
        "A high cross or a low dot surprised the model. Click one to see why it was given that chance."
    )
    download_table(lambda: answer_table(scored, positions), "student_predictions", students=[student])


def mistakes_tab(scored: Scored) -> None:
    cohort = pick_cohort(scored.log, "answers")
    mistakes = confident_mistakes(scored, cohort)
    if mistakes.empty:
        st.info(
            "The model made no mistakes on these answers." if len(cohort.positions(scored.log)) else NO_MATCH
        )
        return
    show_cases(scored, mistakes.index.to_numpy(), "open mistake")
    st.caption(
        f"The model's {count(len(mistakes), 'most confident mistake')}, the surest first. "
        "Filter by result to list only the slips, or only the unlikely successes."
    )
    download_table(mistakes, "confident_mistakes", **cohort.conditions())
