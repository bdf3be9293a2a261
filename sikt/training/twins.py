"""Teaching common sense: a right answer should not lower the next prediction on its skill."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from sikt.features import side_information
from sikt.logs import Log
from sikt.model.network import Network, Settings
from sikt.training.examples import Examples, joined, next_answers

_PAIRS_PER_STEP = 128
_MARGIN, _WEIGHT = 0.02, 0.5


class Twins(NamedTuple):
    """The same answers, described as if the one before on their skill had been right, and wrong."""

    right: Examples
    wrong: Examples


def following(log: Log) -> pd.Series:
    """By position, the position of the same student's next answer on the same skill, where there is one."""
    positions = pd.Series(np.arange(len(log)))
    return positions.groupby([log.codes("stu_id"), log.codes("k_id")]).shift(-1).dropna().astype(int)


def with_result(log: Log, positions: object, result: int) -> Log:
    results = log.frame["is_right"].to_numpy(copy=True)
    results[positions] = result
    return replace(log, frame=log.frame.assign(is_right=results))


def twins(log: Log, settings: Settings, rng: np.random.Generator) -> Twins:
    """One pair for most students of a class."""
    pairs = following(log).sample(frac=1, random_state=rng)
    pairs = pairs[~pd.Index(log.codes("stu_id")[pairs.index]).duplicated()]
    logs = [with_result(log, pairs.index, result) for result in (1, 0)]
    # All students' answers are changed at once, so drop the pairs whose question another student changed.
    rates = [side_information(each)["q_acc"].fillna(0).to_numpy()[pairs] for each in logs]
    questions = log.codes("q_id")
    wanted = np.zeros(len(log), bool)
    wanted[pairs[(rates[0] == rates[1]) | (questions[pairs] == questions[pairs.index])]] = True
    return Twins(*(next_answers(each, settings, wanted) for each in logs))


def all_twins(parts: Sequence[Twins]) -> Twins:
    return Twins(*map(joined, zip(*parts, strict=True)))


def nonsense_loss(network: Network, pairs: Twins, device: torch.device) -> Tensor:
    """How far, on a random batch, the logit after a wrong answer is above the one after a right answer."""
    rows = torch.randint(len(pairs.right.y), (_PAIRS_PER_STEP,))
    batch = joined([each.take(rows, device) for each in pairs]).batch
    right, wrong = network(network.encode(*batch)).chunk(2)
    loss: Tensor = _WEIGHT * (wrong - right + _MARGIN).relu().mean()
    return loss
