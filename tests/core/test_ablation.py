from dataclasses import replace

import numpy as np
import pytest

import sikt
from sikt.ablation import Ablator
from sikt.schema import HISTORIES, PAPER_ABLATIONS, PLAYERS
from tests.core.logs import real_log


def test_the_preset_is_the_papers_table(scored):
    table = sikt.ablate(scored).set_index("removed")
    assert tuple(table.index) == PAPER_ABLATIONS
    assert table.auc["none"] == sikt.evaluate(scored).table.auc[0]
    np.testing.assert_allclose(table.delta_auc, table.auc - table.auc["none"])
    assert ((table.delta_low <= table.delta_auc) & (table.delta_auc <= table.delta_high)).all()
    assert table.delta_high["student"] < 0


def test_removing_nothing_reruns_to_the_same_predictions(model, sample):
    scored = model.score(sample)
    np.testing.assert_allclose(Ablator(scored).predict(frozenset()), scored.p, atol=1e-6)


def test_removed_inputs_are_gone_from_the_histories_too(sample):
    model = sikt.load_model("paper")
    other = replace(sample, frame=sample.frame.assign(q_id=sample.frame.q_id.array[::-1]))
    whole, gone = (
        [Ablator(model.score(log)).run(removal).p for log in (sample, other)]
        for removal in ("none", "question")
    )
    assert np.abs(whole[0] - whole[1]).max() > 0.05
    np.testing.assert_allclose(*gone, atol=1e-6)


def test_groups_inputs_and_histories_combine(scored):
    ablator = Ablator(scored)
    assert ablator.run("mastery+ability") is ablator.run(["student"])
    assert (
        ablator.run(set(PLAYERS[:8]) | {"tries"}).auc > ablator.run([*PLAYERS[:8], "tries", *HISTORIES]).auc
    )
    assert ablator.run(PLAYERS).auc < 0.58
    with pytest.raises(sikt.SiktError, match="Choose from"):
        ablator.run("students")


def test_a_sample_holds_whole_students(scored):
    ablator, students = Ablator(scored, sample=1500), scored.log.codes("stu_id")
    assert ablator.sampled
    assert 1000 < len(ablator.positions) == np.isin(students, students[ablator.positions]).sum() <= 1500


def test_assist2009_shows_what_the_paper_found():
    change = sikt.ablate(sikt.load_model().score(real_log("assist2009"))).set_index("removed").delta_auc
    assert change["student"] < change["question"] < change["knowledge"] < 0
