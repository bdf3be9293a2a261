import pytest

from sikt.logs import skill_map
from sikt.logs.write import table_bytes
from tests.awkward import AWKWARD
from tests.dashboard import everything_sent, open_page, press, problems, switch
from tests.logs.helpers import column, export, read, upload

TABS = ["Import summary", "Columns", "Students", "Skills", "Preview"]
MOODLE = export("moodle_grades_current.csv", as_name="quiz.csv")
GUESSED = upload("Pupil,Item,Score,Other,Date\nAda,q,2,1,2026-01-05\nBen,q,1,2,2026-01-05\n", "mine.csv")


def loaded(app):
    return app.session_state["visit"].log


def give(app, *files, label="Your own files"):
    uploader = next(widget for widget in app.file_uploader if label in widget.label)
    values = [(*file, "text/csv") for file in files]
    return uploader.set_value(values if uploader.accept_multiple_files else values[0]).run()


def on(app, tab):
    """Open a tab. AppTest forgets it after each run, so call this before every step inside one."""
    app.session_state["data tab"] = tab
    return app


def by_label(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def test_a_clean_upload_and_the_sample_go_straight_to_the_class():
    app = give(open_page("data"), MOODLE)
    assert (len(loaded(app)), app.title[0].value, problems(app)) == (9, "Class", [])
    app = press(switch(app, "data"), "Open the sample class")
    assert (loaded(app).sizes()["student"], app.title[0].value) == (30, "Class")


def test_a_refusal_leaves_the_loaded_log_and_does_not_block_the_next_file():
    log = read(MOODLE)
    app = give(open_page("data", log), export("moodle_responses.csv"), GUESSED)
    assert loaded(app) is log
    assert "Grades" in app.error[0].value
    press(app, "Go on without this file")
    assert (len(loaded(app)), problems(app)) == (2, [])


def test_an_ambiguous_date_is_a_question():
    app = give(open_page("data"), upload("stu_id,q_id,is_right,ts\na,q,1,03/04/2026\n"))
    assert loaded(app) is None
    assert column(loaded(press(app, "4 March 2026")), "ts") == ["2026-03-04 00:00:00"]


def test_unknown_columns_can_be_named():
    app = give(open_page("data"), upload("who,what,correct\nAda,q,1\nAda,r,0\n"))
    by_label(app.selectbox, "Student").select("who")
    by_label(app.selectbox, "Question").select("what")
    assert column(loaded(press(app, "Read again")), "q_id") == ["q", "r"]


def test_a_guess_is_shown_and_changing_it_changes_the_predictions():
    app = give(open_page("data"), GUESSED)
    assert "result: **Score**" in app.info[0].value
    by_label(on(app, "Columns").run().selectbox, "Result").select("Other")
    press(on(app, "Columns"), "Read again")
    assert column(app.session_state["visit"].scored.log, "is_right") == [0, 1]


def test_the_term_offers_merges_that_can_be_undone():
    app = press(open_page("data"), "Open a term of quiz exports")
    assert loaded(press(app, "Yes, merge them")).sizes()["student"] == 25
    on(app, "Students").run()
    assert loaded(press(on(app, "Students"), "Undo")).sizes()["student"] == 26


def test_tags_apply_in_bulk_and_outlive_adding_a_file():
    app = switch(give(open_page("data"), MOODLE), "data")
    by_label(on(app, "Skills").run().text_input, "Find").input("q. 1")
    by_label(on(app, "Skills").run().multiselect, "Tag many at once").set_value(["Sums"])
    press(on(on(app, "Skills").run(), "Skills"), "Tag the 1 question listed")
    assert column(app.session_state["visit"].scored.log, "k_id")[:2] == ["Sums", "quiz"]
    give(on(app, "Import summary").run(), GUESSED, label="Add files")
    assert (len(loaded(app)), column(loaded(app), "k_id").count("Sums")) == (11, 3)


def test_a_skill_map_by_itself_tags_the_loaded_log():
    log = read(MOODLE)
    app = give(
        open_page("data", log), ("skills.csv", table_bytes(skill_map(log).assign(k_id=["A", "B", "C"])))
    )
    assert (column(loaded(app), "k_id")[:3], problems(app)) == (["A", "B", "C"], [])


def test_hidden_names_cover_files_refusals_and_extra_columns():
    named = upload("Pupil,Item,Correct,Parent\nAdelheid,q,1,Mr Quux\nadelheid,q,0,Ms Quux\n", "Adelheid.csv")
    app = give(
        give(open_page("data"), named), upload("student,item,correct\na,q,Adelheid\n", "Adelheid 2.csv")
    )
    assert "Adelheid" in everything_sent(app)
    app.toggle(key="hide_names").set_value(True).run()
    sent = everything_sent(app).lower()
    assert "student 1" in sent
    assert "adelheid" not in sent
    assert "quux" not in sent


@pytest.mark.parametrize("name", ["one answer", "no skills", "no times", "5,000 skills", "names like markup"])
def test_every_tab_on_awkward_logs(name):
    app = open_page("data", read(AWKWARD[name]))
    for tab in TABS:
        assert problems(on(app, tab).run()) == []
    app.session_state["preview"] = "Side information"
    assert "sk_acc" in on(app, "Preview").run().dataframe[0].value
