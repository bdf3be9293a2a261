"""The recipes of the shipped models."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch

from sikt import __version__
from sikt.logs import Log
from sikt.model import Model
from sikt.model.network import SETTINGS, Network
from sikt.splits import split_students
from sikt.training.examples import Examples
from sikt.training.fitting import Pool, fit_network
from sikt.training.loop import OnEpoch, Schedule
from sikt.training.mixture import mixture
from sikt.training.simulation import simulated_course, simulated_tutor
from sikt.training.tuning import validation


class Recipe(NamedTuple):
    steps: int
    batch_size: int
    rate: float
    weight_decay: float
    simulated_tutors: int
    simulated_courses: int


RECIPES = {"default": Recipe(24_000, 512, 4e-3, 0.2, 8, 24), "paper": Recipe(10_000, 512, 4e-3, 0.05, 0, 0)}
_EPOCHS = 4
_SMALL_LOG = 20_000
_SIMULATED_WEIGHT = 0.5


class Source(NamedTuple):
    """What one log gives to pretraining. A simulated one is not used for validation."""

    pools: list[Pool]
    check: Examples | None
    answers: int


def _source(log: Log, name: str, seed: int, simulated: bool) -> Source:
    rng, settings = np.random.default_rng(seed), SETTINGS[name]
    split = np.full(len(log), "train") if simulated else split_students(log, seed)
    answers = int((split == "train").sum())
    # A small log is soon learned by heart, so it is drawn even less than by the square root of its size.
    factor = min(answers / _SMALL_LOG, 1) ** 0.5 * (_SIMULATED_WEIGHT if simulated else 1)
    pools = mixture(log, split == "train", settings, rng, draws=12 if simulated else 60)
    check = None if simulated else validation(log, split, settings, rng)
    return Source([Pool(examples, weight * factor) for examples, weight in pools], check, answers)


def sources(logs: Mapping[str, Log], name: str, seed: int = 0) -> dict[str, Source]:
    """Training examples from each log's train students, and from the recipe's simulated logs."""
    found = {title: _source(log, name, seed, simulated=False) for title, log in logs.items()}
    recipe = RECIPES[name]
    for simulate, count in (
        (simulated_tutor, recipe.simulated_tutors),
        (simulated_course, recipe.simulated_courses),
    ):
        for number in range(count):
            found[f"{simulate.__name__}_{number}"] = _source(simulate(number), name, seed, simulated=True)
    return found


def follow_recipe(
    material: Mapping[str, Source], name: str, seed: int = 0, on_epoch: OnEpoch = None
) -> Model:
    recipe = RECIPES[name]
    torch.manual_seed(seed)
    network = Network(SETTINGS[name])
    fit_network(
        network,
        [pool for source in material.values() for pool in source.pools],
        [source.check for source in material.values() if source.check],
        Schedule(_EPOCHS, recipe.rate, weight_decay=recipe.weight_decay, cycle_steps=recipe.steps),
        batch_size=recipe.batch_size,
        steps=recipe.steps // _EPOCHS,
        on_epoch=on_epoch,
    )
    answers = {title: source.answers for title, source in material.items()}
    info = {
        "sikt": __version__,
        "method": "pretrained",
        "seed": seed,
        "recipe": recipe._asdict(),
        "logs": answers,
    }
    return Model(network, name, info)


def pretrain(
    logs: Mapping[str, Log], name: str = "default", *, seed: int = 0, on_epoch: OnEpoch = None
) -> Model:
    """Train `default` or `paper` from nothing, on the train students of many separate logs."""
    return follow_recipe(sources(logs, name, seed), name, seed, on_epoch)
