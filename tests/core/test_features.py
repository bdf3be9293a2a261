import numpy as np
import pandas as pd
from hypothesis import given

import sikt
from sikt.features import INPUT_COLUMNS, Tracker, tracker
from tests.core.literal import literal_features
from tests.core.logs import frames, quick


def everything(log, part):
    return np.concatenate([getattr(chunk, part) for _, chunk in Tracker(log).chunks()])


def test_features_of_a_worked_example():
    frame = pd.DataFrame(
        [
            ("ann", "q1", "add", 10, 1, "2026-01-01 09:00:00"),
            ("bob", "q1", "add", 30, 0, "2026-01-01 09:00:20"),
            ("ann", "q2", "sub", 40, 0, "2026-01-01 09:01:00"),
            ("ann", "q1", "add", 99, 0, "2026-01-01 10:00:00"),
        ],
        columns=["stu_id", "q_id", "k_id", "use_time", "is_right", "ts"],
    )
    side = sikt.side_information(sikt.read_log(frame))
    assert side.iloc[3].tolist() == [1, 10, 1, 3600, 0.5, 25, 2, 3540, 0.5, 20, 2, 0.5, 20, 2]
    assert side.iloc[0].dropna().to_dict() == {"sk_n": 0, "sq_n": 0, "k_n": 0, "q_n": 0}


@quick
@given(frames())
def test_features_match_a_literal_reading_of_the_paper(frame):
    log = sikt.read_log(frame)
    pd.testing.assert_frame_equal(sikt.side_information(log), literal_features(log.frame))


@quick
@given(frames())
def test_histories_are_the_last_five_answers(frame):
    log = sikt.read_log(frame)
    scored = sikt.load_model().score(log)
    students, skills = log.codes("stu_id"), log.codes("k_id")
    for at in range(len(log)):
        own = [i for i in range(at) if students[i] == students[at]]
        history = scored.history(at)
        assert history["sq_history"].tolist() == own[-5:]
        assert history["sk_history"].tolist() == [i for i in own if skills[i] == skills[at] >= 0][-5:]


def test_chunk_size_changes_nothing(sample, monkeypatch):
    whole = everything(sample, "values")
    monkeypatch.setattr(tracker, "CHUNK", 97)
    np.testing.assert_array_equal(everything(sample, "values"), whole)


def test_missing_columns_are_unknown_and_not_zero_seconds(sample):
    log = sikt.read_log(sample.frame[["stu_id", "q_id", "is_right"]])
    known = sikt.side_information(log).dropna(axis=1, how="all")
    assert list(known) == ["sq_acc", "sq_n", "q_acc", "q_n"]
    fed = everything(log, "values")
    used = {column.player for at, column in enumerate(INPUT_COLUMNS) if fed[:, at].any()}
    assert used == {*known, "sq_history", "tries", None}
