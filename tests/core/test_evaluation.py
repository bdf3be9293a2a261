from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as theirs

import sikt
from sikt import metrics
from sikt.baselines.running import RUNNING
from tests.awkward import AWKWARD


@pytest.fixture
def guesses():
    rng = np.random.default_rng(0)
    students = rng.integers(0, 30, 3000)
    p = (0.1 + 0.5 * rng.random(3000) + students / 100).round(2)
    return students, (rng.random(3000) < p ** (0.5 + students % 3)).astype(np.int8), p


def test_scores_match_scikit_learn(guesses):
    _, y, p = guesses
    ours, roc = metrics.scores(y, p), metrics.roc_points(y, p)
    assert ours["auc"] == pytest.approx(theirs.roc_auc_score(y, p))
    assert ours["log_loss"] == pytest.approx(theirs.log_loss(y, p))
    assert ours["brier"] == pytest.approx(theirs.brier_score_loss(y, p))
    assert np.trapezoid(roc.tpr, roc.fpr) == pytest.approx(ours["auc"])


def test_calibration_error_of_a_known_bias():
    p = np.repeat(np.linspace(0.05, 0.5, 10), 100)
    y = np.tile(np.arange(100), 10) < (100 * p + 20).round()
    assert metrics.scores(y, p)["ece"] == pytest.approx(0.2)


def test_intervals_match_a_plain_bootstrap_of_students(guesses):
    students, y, p = guesses
    rng, rows = np.random.default_rng(1), [np.flatnonzero(students == each) for each in range(30)]
    draws = [np.concatenate([rows[each] for each in rng.integers(0, 30, 30)]) for _ in range(1000)]
    plain = np.quantile([metrics.auc(y[at], p[at]) for at in draws], [0.025, 0.975])
    resamples = metrics.Resamples(students, y)
    np.testing.assert_allclose(resamples.interval(resamples.auc(p)[1]), plain, atol=0.008)


@pytest.mark.parametrize("name", RUNNING)
def test_running_baselines_do_not_peek(sample, name):
    changed = sample.frame.copy()
    changed.loc[2000:, "is_right"] = 1 - changed.loc[2000:, "is_right"]
    before, after = RUNNING[name](sample), RUNNING[name](replace(sample, frame=changed))
    np.testing.assert_array_equal(before[:2001], after[:2001])
    assert (before[2001:] != after[2001:]).any()


def test_the_verdict_follows_the_numbers(scored):
    table, verdict = sikt.evaluate(scored)
    assert table.model.tolist() == ["default", "percent_correct", "online_rasch"]
    assert verdict.level == "better"
    assert sikt.evaluate(replace(scored, p=RUNNING["online_rasch"](scored.log))).verdict.level == "level"
    useless = sikt.evaluate(replace(scored, p=scored.p[::-1].copy())).verdict
    assert useless.level == "no_better"
    assert "no better than" in useless.sentence


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("one answer", "200 answers"),
        ("one student", "5 students"),
        ("all right", "wrong answers"),
        ("all wrong", "right answers"),
    ],
)
def test_too_little_data_is_said_with_its_reason(name, reason):
    verdict = sikt.evaluate(sikt.load_model().score(sikt.read_log(AWKWARD[name]))).verdict
    assert verdict.level == "too_little"
    assert reason in verdict.sentence
