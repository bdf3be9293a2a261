"""The class that the teaching pages show, its settings and its downloads."""

from dataclasses import asdict
from datetime import date, timedelta

import pandas as pd
import streamlit as st

from sikt.classroom.room import Classroom
from sikt.forecasts import Bands, forecast
from sikt.model import Scored
from sikt.reports import classroom_report
from sikt.ui import state
from sikt.ui.downloads import download_file, download_table
from sikt.ui.shell import current_evaluation

# Past this many pairs of a student and a skill, more than a spreadsheet holds, untried ones are left out.
MOST_ROWS = 1_048_575


def current_room(scored: Scored) -> Classroom:
    """The class under this visitor's settings."""
    visit = state.visit()
    room, bands = visit.room, visit.bands or Bands()
    if room is None or room.at != visit.forecast_day:
        room = Classroom(scored, bands, visit.forecast_day)
    if room.scored is not scored:
        room = room.with_names(scored)
    if room.bands != bands:
        room = room.with_bands(bands)
    visit.room = room
    return room


def forecast_room(scored: Scored) -> Classroom:
    """`current_room` with its forecast made."""
    room = current_room(scored)
    with st.spinner("Forecasting every student and skill", show_time=True):
        _ = room.students
    return room


def settings(scored: Scored) -> None:
    """Let the teacher move the cuts between bands and the day of the forecast."""
    visit = state.visit()
    bands = visit.bands or Bands()
    last = scored.log.frame["ts"].max()
    first_day = None if pd.isna(last) else last.date() + timedelta(days=1)
    st.session_state.update(
        cuts=(round(100 * bands.low), round(100 * bands.high)),
        evidence=bands.evidence,
        forecast_day=visit.forecast_day or first_day,
    )

    def apply() -> None:
        low, high = st.session_state["cuts"]
        visit.bands = Bands(low / 100, high / 100, st.session_state["evidence"])
        chosen: date | None = st.session_state.get("forecast_day")
        visit.forecast_day = None if chosen == first_day else chosen

    with st.popover("Adjust", icon=":material/tune:"):
        st.slider(
            "Needs help below, and secure from", 5, 95, step=5, format="%d%%", key="cuts", on_change=apply
        )
        st.number_input(
            "Answers needed on a skill before it gets a colour", 1, 50, key="evidence", on_change=apply
        )
        if first_day:
            st.date_input(
                "Forecast for", min_value=first_day, max_value=date.max, key="forecast_day", on_change=apply
            )


def report_button(room: Classroom, student: str | None = None) -> None:
    verdict = current_evaluation(room.scored).verdict
    kind = "class" if student is None else "student"
    download_file(
        lambda: classroom_report(room, verdict, student), f"{kind}-report.html", f"{kind.capitalize()} report"
    )


def forecast_button(room: Classroom) -> None:
    least = int(len(room.students) * len(room.skills) > MOST_ROWS)
    download_table(
        lambda: forecast(room.scored, room.at, least_answers=least, bands=room.bands),
        "forecasts",
        "Spreadsheet",
        at=room.at,
        bands=asdict(room.bands),
        least_answers=least,
    )
