"""The layouts that SIKT knows. To add one, write its module and give it a row in `FORMATS`."""

from collections.abc import Callable
from typing import NamedTuple

from sikt.logs.formats import (
    answers,
    canvas,
    datashop,
    google_forms,
    gradebook,
    kahoot,
    microsoft_forms,
    moodle,
    xapi,
)
from sikt.logs.formats.datasets import DATASETS
from sikt.logs.part import Part
from sikt.logs.table import Table


class Format(NamedTuple):
    name: str
    matches: Callable[[Table], bool]
    read: Callable[[Table], Part]


ANSWERS = Format("one row per answer", answers.is_answers, answers.read)
GRADEBOOK = Format("gradebook", gradebook.is_gradebook, gradebook.read)
# The first that matches wins, so the general ones come last.
FORMATS = (
    Format("six-field log", lambda table: {"stu_id", "q_id", "is_right"} <= set(table.columns), answers.read),
    Format("xAPI", xapi.is_xapi, xapi.read),
    Format("Kahoot", kahoot.is_kahoot, kahoot.read),
    Format("DataShop transactions", datashop.is_transactions, datashop.read_transactions),
    Format("DataShop student-step", datashop.is_steps, datashop.read_steps),
    *(Format(dataset.name, dataset.matches, dataset.read) for dataset in DATASETS),
    Format("Moodle Grades", moodle.is_grades, moodle.read),
    Format("Moodle Responses", moodle.is_without_marks, moodle.refuse_without_marks),
    Format("Canvas Student Analysis", canvas.is_canvas, canvas.read),
    Format("Google Forms", google_forms.is_quiz, google_forms.read),
    Format("Microsoft Forms", microsoft_forms.is_quiz, microsoft_forms.read),
    Format("Google Forms linked Sheet", google_forms.is_linked_sheet, google_forms.refuse_linked_sheet),
    ANSWERS,
    GRADEBOOK,
)


def recognise(table: Table) -> Format | None:
    if table.options.layout or table.options.questions:
        return ANSWERS if table.options.layout == "answers" else GRADEBOOK
    return next((known for known in FORMATS if known.matches(table)), None)
