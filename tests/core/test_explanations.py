import numpy as np
import pytest
import shap
import torch

import sikt
from sikt.explanations import attribute, sample_cases
from sikt.explanations.attribution import game_of
from sikt.training.variants import without


def test_exact_values_match_shaps_own_explainer(model, sample):
    scored, at = model.score(sample), len(sample) - 7
    game, players = game_of(scored, np.array([at])), len(model.players)
    theirs = shap.ExactExplainer(lambda shown: game(shown)[0], np.zeros((1, players)))(
        np.ones((1, players)), max_evals=2**18
    )
    ours = sikt.explain(scored, [at])
    np.testing.assert_allclose(ours.values, theirs.values, atol=1e-6)
    np.testing.assert_allclose(ours.base_values, theirs.base_values, atol=1e-6)


def test_the_game_is_the_network_with_inputs_hidden(scored):
    at, model = np.array([3000]), scored.model
    hidden = model.masks.flags(["q_acc", "sk_history", "sq_mt"])
    keep, _ = model.masks.keep(hidden, torch.zeros_like(hidden))
    last = scored.calibration.weights_at(at)[0]
    logit = model.network.hidden(model.encode(scored.batch(at)) * keep).numpy() @ last[:-1] + last[-1]
    assert game_of(scored, at)((1 - hidden)[None])[0, 0] == pytest.approx(
        1 / (1 + np.exp(-logit[0])), abs=1e-6
    )


def test_values_add_up_and_sampling_is_close_to_exact(model, sample):
    scored = model.score(sample)
    at = np.append(0, sample_cases(len(sample), 24))
    exact, sampled = attribute(scored, at, exact=True), attribute(scored, at, exact=False)
    for found in (exact, sampled):
        np.testing.assert_allclose(found.base + found.values.sum(1), scored.p[at], atol=1e-5)
    assert np.abs(exact.values - sampled.values).mean() < 0.002


@pytest.mark.parametrize("exact", [True, False])
def test_a_missing_column_is_unknown_and_moves_nothing(sample, exact):
    found = attribute(sikt.load_model().score(without(sample, "use_time")), [900, 2500], exact)
    times = [name.endswith("_mt") for name in found.players]
    assert found.data.loc[:, times].isna().all(axis=None)
    assert not found.values[:, times].any()


def test_the_base_value_is_a_typical_answer_of_the_log(scored):
    base = attribute(scored, np.arange(2000, len(scored.log), 40)).base
    assert base.mean() == pytest.approx(scored.y.mean(), abs=0.06)


def test_explanations_carry_real_values_and_repeat_by_seed(scored):
    first, again, other = (sikt.explain(scored, 50, seed=seed) for seed in (1, 1, 2))
    assert isinstance(first, shap.Explanation)
    np.testing.assert_array_equal(first.values, again.values)
    assert list(first.instance_names) != list(other.instance_names)
    np.testing.assert_array_equal(
        first.data[:, :14], scored.side.to_numpy()[list(map(int, first.instance_names))]
    )


def test_positions_outside_the_log_are_refused(scored):
    with pytest.raises(sikt.SiktError, match="positions from 0"):
        attribute(scored, [len(scored.log)])
