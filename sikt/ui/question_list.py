"""The Questions page's table."""

from typing import Any

import pandas as pd
import streamlit as st

from sikt.classroom.questions import FEWEST_STUDENTS
from sikt.ui.answers import chance_column
from sikt.wording.answers import as_text, skill_names

MOST_ROWS = 2000


def show_questions(questions: pd.DataFrame) -> None:
    label = "Find a question or a skill"
    wanted = st.text_input(
        label, placeholder=label, icon=":material/search:", label_visibility="collapsed", width=320
    )
    if wanted := wanted.strip():
        hits = [
            questions[name].str.contains(wanted, case=False, regex=False, na=False)
            for name in ("q_id", "k_id")
        ]
        questions = questions[hits[0] | hits[1]]
    shown = questions.sort_values("check_key", ascending=False, kind="stable").head(MOST_ROWS)
    table = shown.round({"rate": 2, "strong_rate": 2, "weak_rate": 2}).assign(
        k_id=as_text(shown["k_id"]).map(skill_names, na_action="ignore"),
        check_key=shown["check_key"].map({True: "Key?", False: None}),
    )
    share: dict[str, Any] = {"format": "percent", "step": 0.01}
    columns = {
        "q_id": "Question",
        "k_id": "Skill",
        "n_students": "Students",
        "rate": chance_column("The share of students who were right at their first try.", "Right first time"),
        "discrimination": st.column_config.NumberColumn(
            "Separation",
            format="%.2f",
            help="Discrimination: how well it tells strong students from weak ones. 0.3 is good.",
        ),
        "strong_rate": st.column_config.NumberColumn(
            "Strong", help="Right among the strongest third.", **share
        ),
        "weak_rate": st.column_config.NumberColumn("Weak", help="Right among the weakest third.", **share),
        "median_time": st.column_config.NumberColumn("Usual time", format="%.0f s"),
        "check_key": st.column_config.TextColumn("Check", help="Strong students miss it: check its key."),
    }
    st.dataframe(
        table.dropna(axis="columns", how="all"), hide_index=True, column_config=columns, placeholder=""
    )
    cut = (
        f" Showing {MOST_ROWS:,} of {len(questions):,}: search for the others."
        if len(questions) > MOST_ROWS
        else ""
    )
    st.caption(
        f"The hardest come first. Separation is blank where fewer than {FEWEST_STUDENTS} students tried a "
        f"question, or all did alike.{cut}"
    )
