"""The teacher's computations, on the sample class and on logs small enough to work out by hand."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from sample_data.make_class import WRONG_KEY, simulate
from sikt.classroom.habits import SIGNS, habits
from sikt.classroom.progress import progress, surprises
from sikt.classroom.pseudonyms import pseudonyms, without_names
from sikt.classroom.questions import learning_curve, question_table
from sikt.classroom.room import NEEDS_HELP, UNSURE, Classroom
from sikt.classroom.tallies import class_rates
from sikt.forecasts import Bands
from sikt.logs import read_log
from sikt.model import load_model
from sikt.paths import SAMPLES
from tests.awkward import answers


@pytest.fixture(scope="module")
def room():
    return Classroom(load_model().score(read_log(SAMPLES / "class.csv")))


def flagged(log):
    table = habits(log, class_rates(log))
    return {sign: list(table.index[table[sign]]) for sign in SIGNS}


def test_the_sample_is_what_its_generator_writes():
    assert simulate().to_csv(index=False, lineterminator="\n") == (SAMPLES / "class.csv").read_text("utf-8")


def test_the_template_reads():
    assert len(read_log(SAMPLES / "template.csv")) == 6


def test_the_samples_stories_are_found(room):
    assert flagged(room.log) == {
        "slipping": ["Maya Cohen"],
        "quiet": ["Tariq Hassan"],
        "rushing": ["Finn O'Brien"],
        "improving": ["Leo Rossi"],
    }
    assert {"Ben Carter", "Finn O'Brien"} <= set(room.needing_help.index[:3])
    priya = room.skills_of("Priya Nair").set_index("k_id")
    assert (priya["p_correct"] - priya["class_p"]).idxmin() == "Fractions"
    assert "Grace Kim" not in room.needing_help.index
    assert list(room.questions.loc[room.questions["check_key"], "q_id"]) == [WRONG_KEY]


def test_a_hard_week_for_everyone_is_nobody_slipping():
    frame = answers(students=12, size=1200)
    late = frame.index >= 900
    frame["q_id"] += np.where(late, " hard", "")
    frame["is_right"] = (~late).astype(int)
    assert flagged(read_log(frame))["slipping"] == []


def test_one_keen_student_in_the_holidays_makes_nobody_quiet():
    frame = answers()
    frame.loc[frame.index[-1], "ts"] += pd.Timedelta(days=40)
    assert flagged(read_log(frame))["quiet"] == []


def test_class_rates_leave_the_student_out():
    frame = pd.DataFrame({"stu_id": list("aabcc"), "q_id": list("xxxxy"), "is_right": [1, 1, 0, 1, 0]})
    assert class_rates(read_log(frame)) == pytest.approx([0.5, 0.5, 1, 2 / 3, 0.6])


def test_question_figures_match_a_literal_reading(room):
    first = room.log.frame.drop_duplicates(["stu_id", "q_id"])
    first = first.assign(edge=first["is_right"] - first.groupby("q_id")["is_right"].transform("mean"))
    for row in room.questions.iloc[::20].itertuples():
        own = first[first["q_id"] == row.q_id]
        strength = first[first["q_id"] != row.q_id].groupby("stu_id")["edge"].mean()[own["stu_id"]]
        assert row.rate == pytest.approx(own["is_right"].mean())
        assert row.median_time == own["use_time"].median()
        assert row.discrimination == pytest.approx(np.corrcoef(strength, own["is_right"])[0, 1])


def test_a_log_that_is_all_wrong_has_no_doubtful_keys():
    table = question_table(read_log(answers(students=20, size=600).assign(is_right=0)))
    assert table["discrimination"].isna().all()
    assert not table["check_key"].any()


def test_an_answer_counts_under_each_of_its_skills(room):
    frame = room.log.frame
    own = frame[frame["k_id"].str.contains("Fractions")]
    first = own.drop_duplicates("stu_id")
    curve = learning_curve(room.scored, "Fractions")
    assert curve.loc[0, "observed"] == pytest.approx(first["is_right"].mean())
    assert curve.loc[0, "predicted"] == pytest.approx(room.scored.p[first.index].mean())
    assert list(room.answers_of("Grace Kim", "Fractions").index) == list(
        own.index[own["stu_id"] == "Grace Kim"]
    )
    assert room.skills.loc["Fractions", "class_rate"] == pytest.approx(own["is_right"].mean())


def test_everyone_in_need_is_in_one_group_for_a_skill_they_are_weak_on(room):
    weak = room.rated[room.rated["band"] == NEEDS_HELP]
    placed = [(student, skill) for skill, members in room.groups.items() for student in members]
    assert sorted(student for student, _ in placed) == sorted(room.needing_help.index)
    assert set(placed) <= set(zip(weak["stu_id"], weak["k_id"], strict=True))


def test_moving_the_cuts_changes_bands_but_not_chances(room):
    before = len(room.needing_help)
    lenient = room.with_bands(Bands(0.01, 0.02, evidence=0))
    assert set(lenient.rated["band"]) == {"secure"}
    assert lenient.needing_help.empty and lenient.to_reteach.empty and not lenient.groups
    assert np.allclose(lenient.rated["p_correct"], room.cells()["p_correct"], atol=1e-6)
    assert set(room.with_bands(Bands(evidence=1000)).cells()["band"]) == {UNSURE}
    assert len(room.needing_help) == before > 0


def test_practice_is_missed_questions_of_weak_skills_with_sound_keys(room):
    practice = room.practise_next("Ben Carter", most=8)
    latest = room.answers_of("Ben Carter").groupby("q_id")["is_right"].last()
    questions = [question for retry in practice["retry"] for question in retry]
    assert practice["p_correct"].is_monotonic_increasing
    assert questions and not latest[questions].any() and WRONG_KEY not in questions


def test_surprises_are_the_least_likely_results():
    table = pd.DataFrame({"is_right": [1, 0, 1, 0], "p_correct": [0.2, 0.9, 0.9, 0.3]})
    assert list(surprises(table).index) == [1, 0]


def test_progress_ends_at_the_latest_answers(room):
    own = room.answers_of("Leo Rossi")
    curve = progress(own, room.class_rate)
    assert curve["student"].iloc[-1] == pytest.approx(own["is_right"].tail(30).mean())
    assert curve["when"].is_unique and curve["when"].iloc[-1] == own["ts"].max().normalize()


def test_an_explanation_shows_the_grids_own_numbers(room):
    cell = room.skills_of("Priya Nair").iloc[0]
    why = room.why("Priya Nair", cell["k_id"])
    assert why.base[0] + why.values.sum() == pytest.approx(cell["p_correct"], abs=1e-5)
    assert why.data.loc[0, ["sk_n", "sk_acc"]].tolist() == [
        cell["n_answers"],
        cell["n_right"] / cell["n_answers"],
    ]


def test_pseudonyms_are_stable_and_not_in_the_order_of_the_names(room):
    alias = pseudonyms(room.log)
    in_name_order = [alias[name] for name in sorted(alias)]
    assert len(set(in_name_order)) == 30
    assert abs(np.corrcoef(np.argsort(in_name_order), np.arange(30))[0, 1]) < 0.5
    hidden = without_names(room.log).frame["stu_id"]
    assert list(hidden) == [alias[name] for name in room.log.frame["stu_id"]]
    assert list(hidden.cat.categories) == sorted(in_name_order)


def test_hiding_names_keeps_groupings_and_drops_whatever_could_name_someone():
    frame = answers(students=[f"Name{letter} Family{letter}" for letter in "ABCDEF"])
    number = pd.factorize(frame["stu_id"])[0]
    frame = frame.assign(house=np.where(number < 3, "red", "blue"), locker=number + 100, buddy="with NameA")
    hidden = without_names(read_log(("NameA marks.csv", frame.to_csv(index=False).encode())))
    assert list(hidden.extra) == ["house"]
    assert "Name" not in hidden.frame.to_csv() and hidden.summary is None


def test_hiding_names_blanks_them_in_questions_and_skills_and_changes_no_forecast():
    frame = answers(
        students=["Iris Valdane", "Will Ng", "Zed Abel"],
        questions=["Is Iris tall?", "Is Will tall?", "What will happen?", "iris_valdane: Q. 1"],
        skills=["Valdane's quiz", "Sums~~iris_valdane"],
    )
    scored = load_model().score(read_log(("iris_valdane.csv", frame.to_csv(index=False).encode())))
    hidden = scored.with_log(without_names(scored.log))
    text = hidden.log.frame.to_csv()
    assert not re.search("[Ii]ris|[Vv]aldane|Will", text) and "What will happen?" in text
    room = Classroom(scored)
    assert len(room.rated) == 9
    pd.testing.assert_frame_equal(room.with_names(hidden).rated, Classroom(hidden).rated, atol=1e-6)


def test_ten_classes_at_once_get_the_forecasts_they_get_alone():
    def cells(seed):
        return Classroom(load_model().score(read_log(answers(size=2000, seed=seed)))).rated["p_correct"]

    with ThreadPoolExecutor(10) as pool:
        together = list(pool.map(cells, range(10)))
    assert np.allclose(together, [cells(seed) for seed in range(10)], atol=1e-6)
