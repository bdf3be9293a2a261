"""Fill the report templates from a `Classroom`."""

from __future__ import annotations

from datetime import date
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from markupsafe import Markup

import sikt
from sikt.charts.grid import grid_html, legend_html
from sikt.classroom.progress import progress, surprises
from sikt.classroom.pseudonyms import name_masker, pseudonyms, without_names
from sikt.classroom.room import Classroom
from sikt.errors import SiktError
from sikt.evaluation import Verdict, evaluate
from sikt.forecasts import Bands
from sikt.reports.templating import TEMPLATES
from sikt.wording import classroom as words
from sikt.wording.answers import day
from sikt.wording.reasons import forecast_sentences

if TYPE_CHECKING:
    from sikt.model import Scored

# A report is for reading; the forecast spreadsheet has everything.
MOST_LISTED, MOST_STUDENTS, MOST_SKILLS, SKILLS_A_TABLE = 40, 200, 40, 10

TEMPLATES.globals.update(words=words, most=MOST_LISTED)


def report(
    scored: Scored,
    student: str | None = None,
    hide_names: bool = False,
    bands: Bands | None = None,
    at: date | str | None = None,
) -> str:
    """The class's report as HTML, or one student's, which names no other student.

    `student` is the id in the log, even with `hide_names`.
    """
    if student is not None and student not in scored.log.frame["stu_id"].cat.categories:
        raise SiktError(f"There is no student {student!r} in this log. Use an id exactly as the log has it.")
    if hide_names:
        student = None if student is None else pseudonyms(scored.log)[student]
        scored = scored.with_log(without_names(scored.log))
    return classroom_report(Classroom(scored, bands, at), evaluate(scored).verdict, student)


def classroom_report(room: Classroom, verdict: Verdict, student: str | None = None) -> str:
    """`report`, for a class and a verdict that are already worked out."""
    name, content = ("class", _class(room)) if student is None else ("student", _student(room, student))
    return TEMPLATES.get_template(f"{name}.html").render(
        room=room,
        verdict=verdict,
        version=sikt.__version__,
        legend=Markup(legend_html(room.bands)),
        **content,
    )


def _class(room: Classroom) -> dict[str, Any]:
    students = sorted(room.students.index[:MOST_STUDENTS], key=str.casefold)
    skills = list(room.skills.index[:MOST_SKILLS])
    return {
        "title": "Class report",
        "grids": [
            Markup(grid_html(room, students, skills[start : start + SKILLS_A_TABLE]))
            for start in range(0, len(skills), SKILLS_A_TABLE)
        ],
        "grid_size": (len(students), len(skills)),
        "groups": list(islice(room.groups.items(), MOST_LISTED)),
        "signs": words.signs(room.habits),
        "doubtful": room.questions[room.questions["check_key"]],
    }


def _student(room: Classroom, student: str) -> dict[str, Any]:
    skills = room.skills_of(student)
    answers = room.answers_of(student)
    mask = name_masker(room.log, keep=student)
    practice = [
        (skill, forecast_sentences(room.why(student, skill.k_id), student, mask(skill.k_id)))
        for skill in room.practise_next(student).itertuples()
    ]
    return {
        "title": student,
        "mask": mask,
        "answers": answers,
        "skills": skills,
        "practice": practice,
        "signs": words.signs(room.habits.loc[[student]]),
        "chart": _line_chart(progress(answers, room.class_rate)),
        "surprises": surprises(answers).head(5),
    }


def _line_chart(curve: pd.DataFrame) -> dict[str, Any] | None:
    """The progress curve as SVG points in a 100 by 100 box: Plotly would add megabytes to each report."""
    if len(curve) < 2:
        return None
    when = curve["when"]
    x = 100 * ((when - when.iloc[0]) / (when.iloc[-1] - when.iloc[0])).to_numpy(np.float64)
    dated = pd.api.types.is_datetime64_any_dtype(when)
    return {
        "lines": {
            name: " ".join(f"{a:.1f},{100 - 100 * b:.1f}" for a, b in zip(x, curve[name], strict=True))
            for name in ("others", "student")
        },
        "ends": [day(end) if dated else f"Answer {end:,}" for end in when.iloc[[0, -1]]],
        "window": curve["n_answers"].max(),
    }
