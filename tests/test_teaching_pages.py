"""The Class, Student and Questions pages, run without a browser."""

import re

import pytest

from sample_data.make_class import NAMES, WRONG_KEY
from sikt.classroom.pseudonyms import pseudonyms
from sikt.classroom.room import Classroom
from sikt.forecasts import forecast, what_if
from sikt.logs import read_log
from sikt.model import load_model
from sikt.paths import SAMPLES
from sikt.ui.widgets import literal
from sikt.wording.numbers import percent
from tests.awkward import AWKWARD, answers
from tests.dashboard import everything_sent, open_page, press, problems, switch

PAGES = ("class", "student", "questions")
TABS = ("Skills", "Progress", "Answers")


@pytest.fixture(scope="module")
def log():
    return read_log(SAMPLES / "class.csv")


def walk(app):
    """Visit every teaching page and tab, yielding after each."""
    for page in ("class", "questions", "student"):
        yield switch(app, page)
    for tab in TABS[1:]:
        app.session_state["student_tab"] = tab
        yield app.run()


@pytest.mark.parametrize("page", PAGES)
def test_without_data_one_click_opens_the_sample(page):
    app = open_page(page)
    assert "No answers loaded yet" in everything_sent(app)
    press(app, "Open the sample class")
    assert not problems(app)
    assert "No answers loaded yet" not in everything_sent(app)
    assert "percent-correct" in everything_sent(app)


def test_one_click_from_the_class_page_gives_a_reason_without_jargon(log):
    app = open_page("class", log)
    reasons = [item.value for item in app.markdown if item.value.startswith("Needs help with")]
    assert len(reasons) == 3
    press(app, "See why")
    assert app.title[0].value == "Student" and not problems(app)
    words = " ".join([*reasons, *(item.value for item in [*app.markdown, *app.caption])])
    assert "the estimate by" in words
    assert not re.search(r"SHAP|AUC|sk\\?_|logit|feature", words)


def test_what_if_shows_the_librarys_number(log):
    scored = load_model().score(log)
    app = open_page("student", log, student="Priya Nair", skill="Fractions")
    assert app.metric[0].value == percent(what_if(scored, "Priya Nair", "Fractions"))
    for label in ("✓ Right", "✓ Right", "✗ Wrong"):
        press(app, label)
    app.segmented_control(key="difficulty").set_value("harder").run()
    assert app.metric[0].value == percent(what_if(scored, "Priya Nair", "Fractions", (1, 1, 0), "harder"))


def test_the_cuts_apply_at_once_and_survive_a_page_switch(log):
    app = open_page("class", log)
    app.slider(key="cuts").set_value((5, 10)).run()
    assert "Nobody with enough answers is under 5%" in app.info[0].value
    switch(switch(app, "questions"), "class")
    assert app.slider(key="cuts").value == (5, 10)


def test_a_later_day_and_another_model_give_their_own_forecasts(log):
    app = open_page("class", log, student="Leo Rossi", skill="Ratio")
    app.date_input(key="forecast_day").set_value("2027-03-01").run()
    assert "on 1 Mar 2027" in everything_sent(app)
    app.selectbox(key="model").set_value("paper").run()
    cells = forecast(load_model("paper").score(log), "2027-03-01", students=["Leo Rossi"]).set_index("k_id")
    assert switch(app, "student").metric[0].value == percent(cells.loc["Ratio", "p_correct"])


def test_the_wrong_key_is_pointed_out(log):
    (warning,) = open_page("questions", log).warning
    assert literal(WRONG_KEY) in warning.value


def test_hide_names_covers_every_page_and_keeps_the_student(log):
    app = open_page("student", log, student="Maya Cohen", title="Maya and friends.csv")
    assert "Maya" in everything_sent(app)
    app.toggle(key="hide_names").set_value(True).run()
    assert app.selectbox(key="student").value == pseudonyms(log)["Maya Cohen"]
    for page in walk(app):
        assert not problems(page)
        assert not [
            name for name in NAMES.split(", ") if re.search(rf"\b{name.split()[0]}\b", everything_sent(page))
        ]
    app.toggle(key="hide_names").set_value(False).run()
    assert app.selectbox(key="student").value == "Maya Cohen"


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_logs(name):
    for page in walk(open_page("questions", read_log(AWKWARD[name]))):
        assert not problems(page)
        words = " ".join(item.value for item in [*page.markdown, *page.caption, *page.info, *page.warning])
        assert not re.search(r"\b(nan|NaN|NaT|unknown)\b|<b>|!\[a\]|2\*x", words)


def test_a_large_class_is_sent_a_page_at_a_time_and_can_be_searched():
    app = open_page("class", read_log(answers(students=300, questions=200, skills=100, size=6000)))
    assert everything_sent(app).count("<td") == 40 * 12
    app.text_input[0].set_value("PUPIL299").run()
    assert everything_sent(app).count("<td") == 12 and "pupil299" in everything_sent(app)


def test_everyone_in_need_is_listed_on_request(log):
    app = open_page("class", log)
    assert not app.dataframe
    table = app.button(key="all in need").click().run().dataframe[0].value
    assert list(table["Student"]) == list(Classroom(load_model().score(log)).needing_help.index)
