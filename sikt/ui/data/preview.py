"""The size of the loaded log, and a look at its answers and their side information."""

import numpy as np
import pandas as pd
import streamlit as st

from sikt.logs import Log
from sikt.model import Scored
from sikt.schema import BY_NAME, FEATURES
from sikt.ui import state
from sikt.ui.downloads import download_table
from sikt.wording.numbers import duration, input_label, input_value

_ROWS = 200
_HEADINGS = {
    "stu_id": "Student",
    "q_id": "Question",
    "k_id": "Skill",
    "is_right": "Right",
    "use_time": "Took",
    "ts": "When",
    "source": "File",
    "row": "Row",
}


def show_sizes(log: Log) -> None:
    sizes = state.memo("log sizes", log.sizes)
    times = state.memo("log span", lambda: log.frame["ts"].agg(["min", "max"]))
    with st.container(horizontal=True, gap="medium"):
        for thing, size in sizes.items():
            st.metric(f"{thing.capitalize()}s", f"{size:,}", width="content")
        span = " to ".join(dict.fromkeys(f"{time.day} {time:%b %Y}" for time in times.dropna()))
        st.metric("Dates", span or "None given", width="content")


def show_preview(scored: Scored) -> None:
    log = scored.log
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with_side = (
            st.segmented_control(
                "Show",
                ["Answers", "Side information"],
                default="Answers",
                required=True,
                key="preview",
                label_visibility="collapsed",
            )
            != "Answers"
        )
        first = 1
        if len(log) > _ROWS:
            first = st.number_input(
                "From answer", 1, len(log), step=_ROWS, key=f"preview from {len(log)}", width=170
            )
        st.space("stretch")
        download_table(lambda: pd.concat([log.frame, scored.side], axis=1), "log", "Log and side information")
    at = np.arange(first - 1, min(first - 1 + _ROWS, len(log)))
    rows = log.frame.iloc[at]
    table = rows[list(_HEADINGS)].astype(dict.fromkeys(("stu_id", "q_id", "k_id", "source"), "str"))
    table = table.assign(
        is_right=rows["is_right"] == 1, use_time=rows["use_time"].map(duration, na_action="ignore")
    )
    columns = {name: st.column_config.Column(label, help=name) for name, label in _HEADINGS.items()}
    if with_side:
        st.caption(
            "What the model is told about each answer: the paper's 14 figures, from earlier answers only."
        )
        side = scored.side.iloc[at]
        table = table[["stu_id", "q_id"]].assign(
            **{name: [input_value(name, v) for v in side[name]] for name in FEATURES}
        )
        columns |= {
            name: st.column_config.Column(input_label(name), help=BY_NAME[name].label) for name in FEATURES
        }
    elif log.extra.shape[1]:
        table = pd.concat([table, log.extra.iloc[at].astype("str").add_suffix(" ")], axis=1)
    st.dataframe(table, hide_index=True, column_config=columns, placeholder="")
