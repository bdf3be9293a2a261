"""A table of answers, as every page shows them."""

from typing import Any

import numpy as np
import streamlit as st
from numpy.typing import ArrayLike

from sikt.classroom.progress import answer_table
from sikt.model import Scored
from sikt.wording.answers import readable_answers

MOST_ROWS = 500


def show_answers(scored: Scored, positions: ArrayLike, **options: Any) -> Any:
    """List the answers at `positions`, in that order. Options go to `st.dataframe`."""
    rows = np.asarray(positions, dtype=np.int64)
    if len(rows) > MOST_ROWS:
        st.caption(f"Showing {MOST_ROWS} of {len(rows):,} answers.")
    table = readable_answers(answer_table(scored, rows[:MOST_ROWS]))
    columns = {
        "When": st.column_config.DatetimeColumn(format="D MMM YYYY, HH:mm"),
        "Chance given": chance_column("The chance of a right answer, worked out before it was given."),
    }
    return st.dataframe(table, hide_index=True, column_config=columns, placeholder="", **options)


def chance_column(help: str | None = None, label: str | None = None) -> Any:
    """A column of fractions, drawn as bars with whole percentages. Round them first: it cuts digits off."""
    return st.column_config.ProgressColumn(
        label, help=help, format="percent", step=0.01, min_value=0, max_value=1
    )
