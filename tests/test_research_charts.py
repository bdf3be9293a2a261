import numpy as np
import pandas as pd
import pytest

from sikt import load_model, read_log
from sikt.charts.accuracy import cohort_chart, timeline_chart
from sikt.charts.swarms import beeswarm, by_importance, dependence
from sikt.cohorts import scores_by
from sikt.explanations import attribute
from sikt.schema import GROUPS, PLAYERS
from sikt.wording.research import removal_name, training_verdict
from tests.awkward import AWKWARD, answers


@pytest.fixture(scope="module")
def found():
    return attribute(load_model().score(read_log(answers(size=600))), np.arange(0, 600, 2))


def test_every_dot_of_the_beeswarm_is_its_own_answers_value(found):
    names = by_importance({"all": found})
    unknown, known = beeswarm({"all": found}).data
    values = pd.DataFrame(found.values, found.positions, found.players)
    for trace in (unknown, known):
        assert len(trace.x)
        for x, y, position in zip(trace.x, trace.y, trace.customdata, strict=True):
            name = names[round(y)]
            assert x == pytest.approx(100 * values.at[position, name], abs=1e-4)
            assert np.isnan(found.data.at[position, name]) == (trace is unknown)
    assert len(known.x) + len(unknown.x) < values.size
    assert max(abs(np.concatenate([known.x, unknown.x]))) == pytest.approx(
        100 * abs(found.values).max(), rel=0.02
    )


def test_dependence_is_coloured_by_the_second_input(found):
    unknown, known = dependence({"all": found}, "q_acc", "sq_n").data
    data = found.data.loc[known.customdata]
    assert len(unknown.x) == 0
    assert known.x[data["q_acc"].notna()] == pytest.approx(data["q_acc"].dropna(), abs=1e-6)
    assert known.x[data["q_acc"].isna()].max() < data["q_acc"].min()
    assert pd.Series(known.marker.color, data["sq_n"]).sort_index().is_monotonic_increasing


@pytest.mark.parametrize("name", ["one answer", "no times"])
def test_dependence_draws_every_answer_even_when_nothing_is_known(name):
    scored = load_model().score(read_log(AWKWARD[name].head(30)))
    found = attribute(scored, np.arange(len(scored.log)), exact=False)
    for player in ("sk_acc", "sk_lt", "q_n"):
        x = np.concatenate([trace.x for trace in dependence({"": found}, player, "sq_mt").data])
        assert np.isfinite(x).sum() == len(scored.log)


def test_names_are_not_markup_in_charts(found):
    scored = load_model().score(read_log(AWKWARD["names like markup"]))
    for chart in (
        beeswarm({"<b>bold</b>": found}),
        timeline_chart(scored.frame),
        cohort_chart(scores_by(scored, "stu_id"), {"auc": "AUC"}, ""),
    ):
        with np.printoptions(threshold=10**6):
            text = str(chart.to_dict())
        assert "&lt;b&gt;bold" in text
        assert "<b>bold" not in text


def test_a_removal_is_named_by_whole_groups_first():
    assert removal_name([]) == "none"
    assert removal_name([*GROUPS["question"], "sk_n"]) == "question+sk_n"
    assert removal_name(PLAYERS) == "student+knowledge+question"


@pytest.mark.parametrize(
    ("low", "high", "word"),
    [
        (0.01, 0.02, "predicts better"),
        (-0.02, -0.01, "worse"),
        (-0.01, 0.01, "level"),
        (np.nan, np.nan, "too little"),
    ],
)
def test_the_training_verdict_follows_the_interval(low, high, word):
    row = {"n_students": 6, "n_answers": 90, "log_loss_gain_low": low, "log_loss_gain_high": high}
    assert word in training_verdict(pd.DataFrame([{}, row]))
