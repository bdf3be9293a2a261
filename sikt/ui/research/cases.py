"""Ways into the One answer page: a click on a dot, or on a row of a table."""

from typing import NoReturn

import numpy as np
import streamlit as st
from numpy.typing import NDArray
from plotly.graph_objects import Figure

from sikt.classroom.progress import answer_table
from sikt.model import Scored
from sikt.ui import state
from sikt.ui.answers import chance_column
from sikt.ui.research.notebook import notebook
from sikt.ui.shell import go_to
from sikt.ui.widgets import show_chart
from sikt.wording.answers import as_text, readable_answers

FIRST, SECOND = "A", "B"


def open_case(scored: Scored, position: int) -> NoReturn:
    notebook().cases[FIRST] = position
    state.visit().student = scored.log.frame["stu_id"].iloc[position]
    go_to("one_answer")


def show_dots(scored: Scored, figure: Figure, name: str) -> None:
    """Draw a chart whose dots open the answer whose position is their `customdata`."""
    event = show_chart(figure, name, on_select="rerun", selection_mode="points")
    for point in event["selection"]["points"]:
        if "customdata" in point:
            open_case(scored, int(point["customdata"]))


def show_cases(scored: Scored, positions: NDArray[np.intp], key: str) -> None:
    """List answers of any students, each with a button that opens it."""
    answers = answer_table(scored, positions)
    table = readable_answers(answers).assign(Row=answers["row"])
    table.insert(0, "Student", as_text(answers["stu_id"]))
    table.insert(0, "Open", "Why?")
    columns = {
        "Open": st.column_config.ButtonColumn("", width=70, key=key),
        "When": st.column_config.DatetimeColumn(format="D MMM YYYY, HH:mm"),
        "Chance given": chance_column("The chance of a right answer, worked out before it was given."),
        "Row": st.column_config.NumberColumn(help="The answer's row in your file."),
    }
    order = ["Open", "Student", "Question", "Result", "Chance given", "Skill", "When", "Time taken", "Row"]
    shown = table[[name for name in order if name in table]]
    st.dataframe(shown, hide_index=True, column_config=columns, placeholder="")
    if click := st.session_state.get(key):
        open_case(scored, int(positions[click["row"]]))
