"""The research pages show the library's numbers, for the choices on screen and for no others."""

import gc
import io
import json
import subprocess
import sys
import weakref
from datetime import date

import numpy as np
import pandas as pd
import pytest

import sikt
from sikt.cohorts import confident_mistakes, scores_by
from sikt.model import checkpoint
from sikt.paths import ROOT
from sikt.reproduce.published import published
from sikt.schema import PAPER_ABLATIONS
from sikt.ui import downloads
from sikt.ui.research import ablation, cases
from sikt.wording.reproduction import sections
from tests.awkward import AWKWARD, answers
from tests.dashboard import everything_sent, open_page, press, problems, switch

TABS = {
    "predictions": "predictions_tab",
    "what_matters": "what_matters_tab",
    "one_answer": "case_tab",
    "ablation": "ablation_tab",
    "train": "train_tab",
}
PAPER_ROWS = "The paper's rows, and retraining"


@pytest.fixture(scope="module")
def log():
    frame = answers(students=[f"Secret{i}" for i in range(8)], size=320)
    extra = {"email": frame["stu_id"] + "@example.org", "group": np.where(frame.index % 3, "red", "blue")}
    return sikt.read_log(
        ("Secret.csv", frame.assign(**extra, score=frame.index / 2).to_csv(index=False).encode())
    )


@pytest.fixture(scope="module")
def scored(log):
    return sikt.load_model().score(log)


@pytest.fixture(autouse=True)
def offered(monkeypatch):
    """The builder behind each download button drawn so far, by file name."""
    builders = {}
    monkeypatch.setattr(
        downloads.st, "download_button", lambda _, build, name, **__: builders.update({name: build})
    )
    return builders


def saved(offered, name):
    return pd.read_csv(io.BytesIO(offered[f"{name}.csv"]()))


def open_tab(app, page, label):
    app.session_state[TABS[page]] = label
    return app.run()


def widget(widgets, label, number=0):
    return [item for item in widgets if item.label == label][number]


def every_view(app, pages=TABS):
    for page in pages:
        first, *others = [tab.label for tab in switch(app, page).tabs]
        yield first
        for label in others:
            open_tab(app, page, label)
            yield label
        for toggle in app.toggle:
            if toggle.label.startswith("Compare"):
                toggle.set_value(True).run()
                yield toggle.label


def test_without_a_log_every_page_offers_the_sample():
    app = open_page("predictions")
    for page in TABS:
        assert "Open the sample class" in everything_sent(switch(app, page))


@pytest.mark.parametrize("name", AWKWARD)
def test_every_view_works_on_an_awkward_log(name, offered):
    app = open_page("predictions", sikt.read_log(AWKWARD[name]))
    for view in every_view(app):
        assert not problems(app), view
        texts = [item.value for item in (*app.markdown, *app.caption, *app.metric)]
        assert not [text for text in texts if "nan" in text.split() or "![a](b)" in text or "<b>" in text], (
            view
        )
        if "undefined" in texts:
            assert any("it takes both" in text for text in texts), view
    assert all(build() for build in offered.values())


def test_hide_names_covers_every_view_and_download(log, offered):
    app = open_tab(open_page("predictions", log), "predictions", "Answers")
    widget(app.multiselect, "Students").select("Secret3").run()
    widget(app.selectbox, "Another column").select("email").run()
    widget(app.multiselect, "Its values").select("Secret3@example.org").run()
    assert set(app.dataframe[0].value["Student"]) == {"Secret3"}
    offered.clear()
    app.toggle(key="hide_names").set_value(True).run()
    assert "Secret" not in everything_sent(app)
    open_tab(app, "predictions", "Can I trust this here?")
    for view in every_view(app):
        assert not problems(app), view
        assert "Secret" not in everything_sent(app), view
    assert len(offered) > 12
    assert not [name for name, build in offered.items() if b"Secret" in build()]


def test_predictions_give_the_verdict_and_the_scores(log, scored):
    app, (table, verdict) = open_page("predictions", log), sikt.evaluate(scored)
    assert [item.value for item in (*app.success, *app.info, *app.warning)] == [verdict.sentence]
    assert app.dataframe[0].value["AUC"].tolist() == [f"{auc:.1%}" for auc in table["auc"]]
    assert widget(app.metric, "Accuracy").value == f"{table['acc'][0]:.1%}"


def test_filtered_predictions_download_with_their_rows_and_record(log, scored, offered):
    app = open_tab(open_page("predictions", log), "predictions", "Answers")
    widget(app.multiselect, "Skills").select("skill1")
    widget(app.selectbox, "Result").select("Wrong")
    widget(app.date_input, "Dates").set_value((date(2026, 1, 6), date(2026, 1, 20)))
    widget(app.selectbox, "Order").select("Highest chance first")
    widget(app.selectbox, "Another column").select("score").run()
    widget(app.number_input, "From").set_value(20).run()
    expected = scored.frame[40:].query("k_id == 'skill1' and is_right == 0 and ts < '2026-01-21'")
    shown = app.dataframe[0].value["Row"].tolist()
    assert shown == expected.sort_values("p_correct", ascending=False)["row"].tolist()
    table = saved(offered, "features")
    assert table["row"].tolist() == expected["row"].tolist()
    assert table["p_correct"].tolist() == pytest.approx(expected["p_correct"].tolist())
    assert table["sq_n"].tolist() == scored.side["sq_n"][expected.index].tolist()
    assert (table["sikt_model"][0], table["sikt_version"][0]) == ("default", sikt.__version__)
    assert json.loads(table["sikt_options"][0])["skills"] == ["skill1"]
    widget(app.number_input, "To").set_value(5).run()
    assert "No answers match" in everything_sent(app)


def test_cohort_scores_and_mistakes(log, scored):
    app = open_tab(open_page("predictions", log), "predictions", "By cohort")
    widget(app.selectbox, "Divide the answers by").select("group").run()
    pd.testing.assert_frame_equal(app.dataframe[0].value, scores_by(scored, "group").round(3))
    app.session_state["curves"] = True
    assert widget(open_tab(app, "predictions", "By cohort").multiselect, "Up to three").value == [
        "blue",
        "red",
    ]
    open_tab(app, "predictions", "Confident mistakes")
    assert app.dataframe[0].value["Row"].tolist() == confident_mistakes(scored)["row"].tolist()


def test_two_cohorts_are_explained_and_a_sample_says_so(log, offered):
    app = open_page("what_matters", log)
    widget(app.toggle, "Compare two cohorts").set_value(True).run()
    widget(app.multiselect, "Students", 1).select("Secret2")
    widget(app.selectbox, "Answers to explain").select(200)
    widget(app.number_input, "Seed").set_value(7).run()
    assert "A random sample of 200 of 320 answers" in everything_sent(app)
    table = saved(offered, "shap_values")
    assert table["cohort"].value_counts().to_dict() == {"A: All answers": 200, "B: Secret2": 40}
    assert set(table["stu_id"][200:]) == {"Secret2"}
    assert np.allclose(table.filter(regex="^shap_|base_value").sum(axis=1), table["p_correct"], atol=1e-5)
    assert json.loads(table["sikt_options"][0])["seed"] == 7


def test_a_click_on_a_dot_opens_that_answer_which_then_stays_open(log, scored, offered, monkeypatch):
    monkeypatch.setattr(
        cases, "show_chart", lambda *_, **__: {"selection": {"points": [{"customdata": 123}]}}
    )
    app = open_page("what_matters", log)
    assert app.title[0].value == "One answer"
    assert saved(offered, "shap_answer")["p_correct"][0] == pytest.approx(scored.p[123])
    switch(app, "one_answer").toggle(key="hide_names").set_value(True).run()
    app.selectbox(key="model").select("paper").run()
    table = saved(offered, "shap_answer")
    assert table["row"][0] == log.frame["row"][123]
    assert table["p_correct"][0] == pytest.approx(sikt.load_model("paper").score(log).p[123])


def test_choosing_answers_one_and_two_at_a_time(log, scored, offered):
    own = scored.frame[scored.frame["stu_id"] == "Secret4"]
    app = open_page("one_answer", log)
    app.selectbox(key="student").select("Secret4").run()
    widget(app.number_input, "Number (of 40)").set_value(9).run()
    assert widget(app.selectbox, "Answer").value == 9
    assert f"**{own['p_correct'].iloc[8]:.1%}**" in everything_sent(app)
    open_tab(app, "one_answer", "Earlier answers")
    assert saved(offered, "earlier_answers")["row"].tolist() == own["row"][:8].tolist()
    widget(app.toggle, "Compare two answers").set_value(True).run()
    app.selectbox(key="second student").select("Secret1").run()
    widget(app.selectbox, "Answer", 1).select(1).run()
    first = scored.frame[scored.frame["stu_id"] == "Secret1"]["row"].iloc[0]
    assert saved(offered, "shap_answer")["row"].tolist() == [own["row"].iloc[8], first]


def test_switches_remove_what_they_say(log, scored, offered):
    app = open_page("ablation", log)
    app.toggle(key="use_ability").set_value(False).run()
    assert not app.toggle(key="use_sq_history").value
    app.toggle(key="use_sq_history").set_value(True).run()
    app.checkbox(key="use_q_acc").uncheck().run()
    assert (app.toggle(key="use_ability").value, app.toggle(key="use_question").value) == (False, True)
    expected = sikt.ablate(scored, ["none", "q_acc+sq_acc+sq_lt+sq_mt+sq_n"])
    pd.testing.assert_frame_equal(saved(offered, "ablation_switches")[expected.columns], expected)
    assert widget(app.metric, "AUC").value == f"{expected['auc'][1]:.1%}"
    assert widget(press(app, "Switch all on").metric, "AUC").value == f"{expected['auc'][0]:.1%}"


def test_a_large_log_is_ablated_on_a_labelled_sample_until_asked(log, scored, offered, monkeypatch):
    monkeypatch.setattr(ablation, "LIVE_ANSWERS", 170)
    app = open_tab(open_page("ablation", log), "ablation", PAPER_ROWS)
    assert "sample of whole students: 160 of 320 answers" in everything_sent(app)
    app.button(key="whole_log").click()
    open_tab(app, "ablation", PAPER_ROWS)
    expected = sikt.ablate(scored)
    pd.testing.assert_frame_equal(saved(offered, "ablation")[expected.columns], expected)


def test_retraining_stands_beside_masking_for_its_own_model_only(log, offered):
    app = open_tab(open_page("ablation", log), "ablation", PAPER_ROWS)
    app.button(key="retrain").click()
    open_tab(app, "ablation", PAPER_ROWS)
    table, shown = saved(offered, "ablation_retrained"), app.dataframe[1].value
    assert tuple(table["removed"]) == PAPER_ABLATIONS
    assert shown["Retrained AUC"].tolist() == [f"{auc:.1%}" for auc in table["auc"]]
    assert shown["Masked AUC"].tolist() == [f"{auc:.1%}" for auc in table["masked_auc"]]
    app.selectbox(key="model").select("paper")
    assert len(open_tab(app, "ablation", PAPER_ROWS).dataframe) == 1


def test_a_trained_model_downloads_uploads_and_serves_every_page(log, offered):
    app = open_page("train", log)
    widget(app.selectbox, "Method").select("From scratch")
    widget(app.number_input, "Epochs at most").set_value(2)
    press(app, "Train")
    assert saved(offered, "learning_curve")["epoch"].tolist() == [0, 1, 2]
    assert app.dataframe[0].value["Model"].tolist()[:2] == ["SIKT, trained", "SIKT, default (before)"]
    assert press(app, "Use it on every page").selectbox(key="model").value == "own"
    data = offered[checkpoint.FILE_NAME]()

    other = open_tab(open_page("train", log), "train", "Upload a model")
    other.file_uploader[0].upload("mine.safetensors", data).run()
    for view in every_view(other, ["predictions", "one_answer", "ablation"]):
        assert not problems(other), view
    expected = sikt.load_model(data).score(log).p
    assert saved(offered, "predictions")["p_correct"].tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("fault", ["damaged", "newer SIKT"])
def test_a_bad_model_file_is_refused_and_changes_nothing(fault, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", checkpoint.FORMAT_VERSION + (fault != "damaged"))
        data = sikt.load_model().to_bytes()
    app = open_tab(open_page("train"), "train", "Upload a model")
    app.file_uploader[0].upload("model.safetensors", data[:-100] if fault == "damaged" else data)
    open_tab(app, "train", "Upload a model")
    assert fault in app.error[0].value
    assert app.selectbox(key="model").value == "default"


def test_training_on_one_student_says_what_it_needs():
    app = press(open_page("train", sikt.read_log(AWKWARD["one student"])), "Train")
    assert "needs at least 3" in app.error[0].value


def test_another_log_starts_afresh_and_frees_the_old_one():
    app = open_page("what_matters", sikt.read_log(answers(seed=1)))
    visit = app.session_state["visit"]
    old = weakref.ref(visit.log)
    widget(app.multiselect, "Skills").select("skill1").run()
    switch(app, "ablation").toggle(key="use_question").set_value(False).run()
    visit.log = sikt.read_log(answers(size=100))
    visit.forget_results()
    assert app.run().toggle(key="use_question").value
    assert "**All answers.** 100 answers" in everything_sent(switch(app, "what_matters"))
    gc.collect()
    assert old() is None


def test_the_paper_page_needs_no_log_and_sets_our_tables_beside_the_papers(offered):
    app, results = open_page("paper"), published()
    assert "data differ" in app.info[0].value
    for cell, verdict in zip(app.table[0].value["Here"], results.findings["verdict"], strict=True):
        assert verdict in cell
    for section in sections(results):
        app.session_state["paper_tab"] = section.title.partition(":")[0]
        ours, theirs = (table.value.replace("\u00a0", " ", regex=True) for table in app.run().table)
        assert (ours.to_dict(), theirs.to_dict()) == (section.ours.to_dict(), section.paper.to_dict())
        assert len(saved(offered, section.key)) == len(results.ours[section.key])
    app.session_state["paper_tab"] = "Figure 4"
    assert list(app.run().table[0].value) == results.logs


def test_no_page_imports_shap():
    modules = ", ".join(
        f"sikt.ui.research.{path.stem}" for path in (ROOT / "sikt/ui/research").glob("[a-z]*.py")
    )
    code = f"import sys; sys.modules['shap'] = None; import {modules}"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0
