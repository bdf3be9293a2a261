"""The class and student reports."""

import html
import re

import pytest

from sample_data.make_class import NAMES, WRONG_KEY
from sikt.classroom.pseudonyms import pseudonyms
from sikt.classroom.room import Classroom
from sikt.errors import SiktError
from sikt.logs import read_log
from sikt.model import load_model
from sikt.paths import SAMPLES
from sikt.reports import report
from tests.awkward import AWKWARD, ODD_NAMES, answers

PUPILS = NAMES.split(", ")


@pytest.fixture(scope="module")
def scored():
    return load_model().score(read_log(SAMPLES / "class.csv"))


def named_in(page):
    return [name for name in PUPILS if name in html.unescape(page)]


def test_the_class_report_has_every_forecast_and_needs_nothing_else(scored):
    page = report(scored)
    shown = sorted(float(number) for number in re.findall(r'so far\.">([\d.]+)%</td>', page))
    assert shown == pytest.approx(sorted(100 * Classroom(scored).cells()["p_correct"]), abs=0.5)
    assert named_in(page) == PUPILS and WRONG_KEY in page
    assert not re.search(r"<script|<link|<img|https?:|url\(", page)


def test_a_students_report_names_no_other_student(scored):
    page = report(scored, "Maya Cohen")
    assert named_in(page) == ["Maya Cohen"]
    assert "Slipping" in page and "the estimate by" in page and "<polyline" in page


def test_hidden_names_are_nowhere_in_a_report(scored):
    assert named_in(report(scored, hide_names=True)) == []
    page = report(scored, "Maya Cohen", hide_names=True)
    assert named_in(page) == []
    assert pseudonyms(scored.log)["Maya Cohen"] in page and "Slipping" in page


@pytest.mark.parametrize("hide_names", [False, True])
def test_an_unknown_student_is_refused(scored, hide_names):
    with pytest.raises(SiktError, match="no student"):
        report(scored, "Student 01", hide_names)


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_logs_give_reports(name):
    scored = load_model().score(read_log(AWKWARD[name]))
    for page in (report(scored), report(scored, scored.log.frame["stu_id"][0])):
        assert "</footer>" in page
        assert not re.search(r"\b(nan|NaN|NaT|unknown)\b", page.split("<footer>")[0])


def test_names_like_markup_stay_text():
    scored = load_model().score(read_log(AWKWARD["names like markup"]))
    for page in (report(scored), report(scored, "<b>bold</b>")):
        assert "<b>bold" not in page
        assert all(name in html.unescape(page) for name in ODD_NAMES)


def test_a_classmate_named_in_a_question_is_blanked_in_a_students_report():
    frame = answers(["Iris Valdane", "Zed Abel"], ["How tall is Iris?", "How old is Zed?"], ["Valdane quiz"])
    page = report(load_model().score(read_log(frame.assign(is_right=0))), "Zed Abel")
    assert "How old is Zed?" in page and not re.search("Iris|Valdane", page)


def test_a_report_as_of_an_earlier_day_uses_only_the_answers_until_then(scored):
    page = report(scored, at="2026-10-01")
    assert f"{(scored.log.frame['ts'] < '2026-10-01').sum():,} answers" in page and "on 1 Oct 2026" in page
    assert "Equations" not in page
