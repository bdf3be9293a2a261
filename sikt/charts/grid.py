"""The student-by-skill grid as an HTML table, for the Class page and for print."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from sikt.charts.theme import BLUE, ORANGE
from sikt.classroom.room import Classroom
from sikt.forecasts import BANDS, Bands
from sikt.wording.numbers import percent, percent_among


class BandStyle(NamedTuple):
    label: str
    css: str
    colour: str


BAND_STYLES = dict(
    zip(
        BANDS,
        (
            BandStyle("Needs help", "help", ORANGE),
            BandStyle("Developing", "developing", "#e6c35c"),
            BandStyle("Secure", "secure", BLUE),
            BandStyle("Too few answers", "unsure", "#aab0b9"),
        ),
        strict=True,
    )
)

# Bands differ in weight and slant too, for black-and-white print and for every kind of colour vision.
GRID_CSS = """
.help { background: #f2954a; color: #1d1303; font-weight: 700; }
.developing { background: rgba(230, 195, 92, .27); }
.secure { background: rgba(47, 131, 201, .27); }
.unsure { background: rgba(138, 145, 156, .13); color: #7d8591; font-style: italic; }
.legend { display: flex; flex-wrap: wrap; gap: .3rem .5rem; margin: 0 0 .5rem; font-size: .85em; }
.legend span { padding: .1rem .6rem; border-radius: .3rem; }
.grid { width: 100%; border-spacing: 2px; font-size: .92em; font-variant-numeric: tabular-nums; }
.grid td { text-align: center; border-radius: .3rem; padding: .15rem .3rem; min-width: 3em; }
.grid th { font-weight: 600; padding: .15rem .3rem; }
.grid thead th { vertical-align: bottom; line-height: 1.2; width: var(--column); }
.grid thead th span { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3;
    overflow: hidden; overflow-wrap: break-word; max-width: 11em; margin: auto; }
.grid thead th:first-child { width: 1%; }
.grid tbody th { text-align: left; font-weight: 400; }
.grid tbody th span { display: block; width: max-content; max-width: 12em; padding-right: .6rem;
    overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
"""


def legend_html(bands: Bands) -> str:
    """What each colour means under these cuts."""
    low, high = percent(bands.low), percent(bands.high)
    ranges = (f"under {low}", f"{low} to {high}", f"{high} or more", f"under {bands.evidence}")
    keys = (
        f'<span class="{style.css}">{style.label}: {meaning}</span>'
        for style, meaning in zip(BAND_STYLES.values(), ranges, strict=True)
    )
    return f'<div class="legend">{"".join(keys)}</div>'


def grid_html(room: Classroom, students: Sequence[str], skills: Sequence[str]) -> str:
    """The forecast of these students (rows) on these skills (columns)."""
    cells = room.cells(students, skills).itertuples()
    drawn = {(cell.stu_id, cell.k_id): _cell(cell, room.bands) for cell in cells}
    head = "".join(_heading(skill, "col") for skill in skills)
    rows = "".join(
        f"<tr>{_heading(student, 'row')}{''.join(drawn[student, k] for k in skills)}</tr>"
        for student in students
    )
    return (
        f'<table class="grid" style="--column: {100 / max(len(skills), 1):.1f}%">'
        f"<thead><tr><th></th>{head}</tr></thead><tbody>{rows}</tbody></table>"
    )


def _heading(name: str, scope: str) -> str:
    return f'<th scope="{scope}" title="{escape(name)}"><span>{escape(name)}</span></th>'


def _cell(cell: Any, bands: Bands) -> str:
    style = BAND_STYLES[cell.band]
    title = f"{style.label}. Right on {cell.n_right} of {cell.n_answers} so far."
    return (
        f'<td class="{style.css}" title="{title}">{percent_among(cell.p_correct, bands.low, bands.high)}</td>'
    )
