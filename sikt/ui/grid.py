"""The Class page's grid: paged, searchable, and opening a student on a click."""

from collections.abc import Sequence

import streamlit as st

from sikt.charts.grid import GRID_CSS, grid_html, legend_html
from sikt.classroom.room import Classroom
from sikt.ui import state
from sikt.ui.students import open_student
from sikt.wording.classroom import forecast_day

STUDENTS_A_PAGE, SKILLS_A_PAGE = 40, 12
BY_NEED, BY_NAME = "Most need first", "A to Z"

_CSS = """
.frame { overflow: auto; max-height: 80vh; font-family: var(--st-font); color: var(--st-text-color); }
.grid thead th, .grid tbody th { position: sticky; background: var(--st-background-color); }
.grid thead th { top: 0; z-index: 1; box-shadow: 0 -2px var(--st-background-color); }
.grid tbody th { left: 0; color: var(--st-link-color); }
.grid tbody tr > * { cursor: pointer; }
.grid tbody td:hover { outline: 2px solid var(--st-text-color); outline-offset: -2px; }
.grid tbody tr:hover th { text-decoration: underline; }
"""
# The markup comes from sikt.charts.grid, which escapes every name.
_JS = """
export default function ({ data, parentElement, setTriggerValue }) {
    const root = parentElement.querySelector(".root");
    root.innerHTML = data.markup;
    root.querySelectorAll("tbody th").forEach((name) => { name.tabIndex = 0; });
    const open = (event) => {
        const cell = event.target.closest("tbody td, tbody th");
        if (cell) setTriggerValue("cell", [cell.parentElement.sectionRowIndex, cell.cellIndex]);
    };
    root.onclick = open;
    root.onkeydown = (event) => { if (event.key === "Enter") open(event); };
}
"""


def show_grid(room: Classroom) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Every student and skill", anchor=False)
        order = st.segmented_control(
            "Order",
            [BY_NEED, BY_NAME],
            default=BY_NEED,
            required=True,
            key="grid_order",
            persist_state="session",
            label_visibility="collapsed",
        )
        students = _find(list(room.students.index), "student", STUDENTS_A_PAGE, order)
        skills = _find(list(room.skills.index), "skill", SKILLS_A_PAGE, order)
    st.caption(
        f"The chance of getting a new question right {forecast_day(room)}. Click any square to see why."
    )
    if not students or not skills:
        st.caption("Nothing matches that search.")
        return
    table = st.container()
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        students, skills = (
            _page(students, "Students", STUDENTS_A_PAGE),
            _page(skills, "Skills", SKILLS_A_PAGE),
        )
    squares = grid_html(room, students, skills)
    markup = f'{legend_html(room.bands)}<div class="frame">{squares}</div>'
    with table:
        grid = st.components.v2.component(
            "sikt_grid", html='<div class="root"></div>', css=GRID_CSS + _CSS, js=_JS
        )
        clicked = grid(data={"markup": markup}, key="grid", on_cell_change=lambda: None).cell
    if clicked:
        row, column = clicked
        open_student(students[row], skills[column - 1] if column else None)


def _find(names: list[str], noun: str, page_size: int, order: str | None) -> list[str]:
    """The names in the chosen order, narrowed by a search box when they need more than a page."""
    if order == BY_NAME:
        names = sorted(names, key=str.casefold)
    if len(names) <= page_size:
        return names
    label = f"Find a {noun}"
    # A name typed before names were hidden must not stay on screen.
    key = f"{label} {state.visit().hide_names}"
    wanted = st.text_input(
        label, key=key, placeholder=label, icon=":material/search:", label_visibility="collapsed", width=200
    )
    return [name for name in names if wanted.strip().casefold() in name.casefold()]


def _page(names: Sequence[str], noun: str, size: int) -> list[str]:
    if len(names) <= size:
        return list(names)
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        caption = st.empty()
        pages = -(-len(names) // size)
        start = size * (
            st.pagination(pages, max_visible_pages=5, key=f"{noun} {pages}", persist_state="session") - 1
        )
        shown = list(names[start : start + size])
        caption.caption(f"{noun} {start + 1:,} to {start + len(shown):,} of {len(names):,}", width="content")
    return shown
