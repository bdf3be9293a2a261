"""The One answer page: choosing an answer, and showing why it was given its chance."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st
from numpy.typing import NDArray

from sikt.charts.attribution import force_plot, waterfall
from sikt.charts.importance import cases_chart
from sikt.classroom.progress import answer_table
from sikt.classroom.tallies import positions_of
from sikt.cohorts import levels
from sikt.explanations import Attribution, attribute, shap_table
from sikt.model import Scored
from sikt.schema import HISTORIES, HISTORY_LENGTH
from sikt.ui import state
from sikt.ui.answers import show_answers
from sikt.ui.downloads import download_table
from sikt.ui.research.cases import FIRST, SECOND
from sikt.ui.research.notebook import bound, lazy_tabs, notebook
from sikt.ui.students import pick_student
from sikt.ui.widgets import literal, show_chart
from sikt.wording.answers import day, skill_names
from sikt.wording.numbers import duration, input_label, input_value, percent, points

MOST_LISTED = 500


def pick_case(scored: Scored, slot: str) -> int:
    """A student and one of their answers; at first, their latest."""
    cases, students = notebook().cases, scored.log.frame["stu_id"]
    with st.container(horizontal=True):
        if slot == FIRST:
            student = pick_student(scored.log, width=200)
        else:
            student = students.iloc[cases.setdefault(slot, _neighbour(scored, cases[FIRST]))]
            roster = state.memo("second roster", lambda: list(levels(students).categories))
            latest = bound("second student", student, partial(_choose_latest, scored, slot))
            st.selectbox("Student", roster, width=200, **latest)
        own = positions_of(scored.log, student)
        if cases.get(slot, -1) not in own:
            cases[slot] = int(own[-1])
        _pick_answer(scored, own, slot)
    return cases[slot]


def _neighbour(scored: Scored, position: int) -> int:
    earlier = scored.history(position)["sq_history"]
    return int(earlier[-1]) if len(earlier) else min(position + 1, len(scored.log) - 1)


def _choose_latest(scored: Scored, slot: str, student: str) -> None:
    notebook().cases[slot] = int(positions_of(scored.log, student)[-1])


def _pick_answer(scored: Scored, own: NDArray[np.int64], slot: str) -> None:
    """A number to step through all of a student's answers, and a searchable list of those near it."""
    cases = notebook().cases
    number = int(np.searchsorted(own, cases[slot])) + 1
    start = (number - 1) // MOST_LISTED * MOST_LISTED
    near = answer_table(scored, own[start : start + MOST_LISTED])
    labels = {
        n: f"{n}. {'✓' if right else '✗'} {question}"
        for n, (question, right) in enumerate(zip(near["q_id"], near["is_right"], strict=True), start + 1)
    }

    def store(chosen: int) -> None:
        cases[slot] = int(own[chosen - 1])

    key = f"{slot} {notebook().token} {own[start]}"
    st.number_input(
        f"Number (of {len(own):,})", 1, len(own), width=140, **bound(f"number {key}", number, store)
    )
    st.selectbox("Answer", labels, format_func=labels.__getitem__, **bound(f"answer {key}", number, store))


def _explained(scored: Scored, position: int) -> Attribution:
    return state.memo(("why", position), lambda: attribute(scored, [position], exact=True))


def _heading(scored: Scored, position: int, why: Attribution) -> None:
    answer = scored.log.frame.iloc[position]
    result = ":blue-badge[✓ Right]" if answer["is_right"] else ":orange-badge[✗ Wrong]"
    st.markdown(
        f"{result} **{literal(answer['q_id'])}**  \n"
        f"The chance given beforehand was **{percent(why.p[0], 1)}**, "
        f"against {percent(why.base[0], 1)} for a typical answer (the base value)."
    )
    shows: dict[str, Callable[[Any], str]] = {
        "k_id": lambda skills: f"Skill: {skill_names(skills)}",
        "ts": day,
        "use_time": lambda seconds: f"took {duration(seconds)}",
    }
    facts = [show(answer[name]) for name, show in shows.items() if pd.notna(answer[name])]
    st.caption(literal(" · ".join([*facts, f"{answer['source']}, row {answer['row']}"])))


def show_case(scored: Scored, position: int) -> None:
    why = _explained(scored, position)
    with st.container(border=True):
        _heading(scored, position, why)
        show_chart(force_plot(why), "force_plot")
        st.caption(
            "As in the paper's Figures 5 and 6: blue raises the chance and orange lowers it. The values are "
            "exact and add up. They say what moved the prediction, not what would help the student."
        )
    views = {
        "Step by step": lambda: show_chart(waterfall(why), "waterfall"),
        "Every input": lambda: _show_inputs({"": why}),
        "Earlier answers": lambda: _show_earlier(scored, position),
    }
    lazy_tabs("case_tab", views)
    _download(scored, [why])


def show_pair(scored: Scored) -> None:
    cases = {}
    with st.grid(2, min_column_width=440):
        for slot in (FIRST, SECOND):
            with st.card(f"Answer {slot}"):
                position = pick_case(scored, slot)
                why = cases[slot] = _explained(scored, position)
                _heading(scored, position, why)
                show_chart(waterfall(why, top=6), f"waterfall_{slot}")
    views = {
        "Where they differ": lambda: show_chart(cases_chart(cases), "two_answers"),
        "Force plots": lambda: _show_forces(cases),
        "Every input": lambda: _show_inputs(cases),
    }
    lazy_tabs("pair_tab", views)
    _download(scored, list(cases.values()))


def _show_forces(cases: dict[str, Attribution]) -> None:
    for slot, why in cases.items():
        with st.card(f"Answer {slot}"):
            show_chart(force_plot(why), f"force_plot_{slot}")


def _show_inputs(cases: dict[str, Attribution]) -> None:
    players = next(iter(cases.values())).players
    table = {"Input": [input_label(name) for name in players]}
    for slot, why in cases.items():
        table[f"Value {slot}".strip()] = [input_value(name, why.data[name].iloc[0]) for name in players]
        table[f"SHAP value {slot}".strip()] = [points(push, 2) for push in why.values[0]]
    st.dataframe(pd.DataFrame(table), hide_index=True, height="content")


def _show_earlier(scored: Scored, position: int) -> None:
    own = positions_of(scored.log, scored.log.frame["stu_id"].iloc[position])
    earlier = own[own < position]
    if not len(earlier):
        st.caption("This is the student's first answer, so the model knew nothing about them.")
        return
    questions = scored.log.codes("q_id")
    lists = {input_label(name): scored.history(position)[name] for name in HISTORIES}
    lists[input_label("tries")] = earlier[questions[earlier] == questions[position]]
    for label, positions in lists.items():
        st.markdown(f"**{label}**{'' if len(positions) else ': none'}")
        if len(positions):
            show_answers(scored, positions[::-1], key=label)
    if len(earlier) > HISTORY_LENGTH:
        with st.expander(f"All {len(earlier):,} earlier answers"):
            show_answers(scored, earlier[::-1], key="all earlier")
    download_table(
        lambda: answer_table(scored, earlier),
        "earlier_answers",
        "Download the earlier answers",
        before_row=int(scored.log.frame["row"].iloc[position]),
    )


def _download(scored: Scored, cases: list[Attribution]) -> None:
    download_table(
        lambda: pd.concat(shap_table(scored, why).join(why.data.reset_index(drop=True)) for why in cases),
        "shap_answer",
        "Download the SHAP values",
        exact=True,
    )
