"""The recipes of the shipped models."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import numpy as np
import torch

from sikt import __version__
from sikt.logs import Log
from sikt.loop import OnEpoch, Schedule, device
from sikt.model import Model
from sikt.model.network import SETTINGS, Network
from sikt.splits import sample_students, split_students
from sikt.training.examples import Examples
from sikt.training.fitting import Pool, fit_network
from sikt.training.mixture import mixture
from sikt.training.simulation import simulated_course, simulated_tutor
from sikt.training.tuning import validation
from sikt.training.twins import Twins, all_twins, nonsense_loss, twins
from sikt.training.variants import random_classroom


class Recipe(NamedTuple):
    steps: int
    batch_size: int
    simulated_tutors: int = 0
    simulated_courses: int = 0
    twin_classes: int = 0
    muon: tuple[str, ...] = ()


RECIPES = {
    "default": Recipe(
        12_000,
        2048,
        simulated_tutors=12,
        simulated_courses=24,
        twin_classes=120,
        muon=("first.weight", "rest.0.weight"),
    ),
    "paper": Recipe(10_000, 512),
}
_RATE, _WEIGHT_DECAY = 5e-3, 0.05
_EPOCHS = 4
_SMALL_LOG = 20_000
_TWINS_FROM, _TWINS_LONGEST = 150_000, 400
_SIMULATED_WEIGHT = 0.4


class Source(NamedTuple):
    """What one log gives to pretraining. A simulated one is not used for validation."""

    pools: list[Pool]
    check: Examples | None
    twins: list[Twins]
    answers: int


def _source(log: Log, name: str, seed: int, simulated: bool) -> Source:
    rng, settings = np.random.default_rng(seed), SETTINGS[name]
    split = np.full(len(log), "train") if simulated else split_students(log, seed)
    answers = int((split == "train").sum())
    # A small log is soon learned by heart, so it is drawn even less than by the square root of its size.
    factor = min(answers / _SMALL_LOG, 1) * (_SIMULATED_WEIGHT if simulated else 1)
    pools = mixture(log, split == "train", settings, rng, draws=12 if simulated else 60)
    check = None if simulated else validation(log, split, settings, rng)
    few = log.take(split == "train")
    few = few.take(sample_students(few, _TWINS_FROM, seed))
    classes = RECIPES[name].twin_classes // (5 if simulated else 1)
    pairs = [twins(random_classroom(few, _TWINS_LONGEST, rng), settings, rng) for _ in range(classes)]
    return Source([Pool(examples, weight * factor) for examples, weight in pools], check, pairs, answers)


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
    pairs = [each for source in material.values() for each in source.twins]
    fit_network(
        network,
        [pool for source in material.values() for pool in source.pools],
        [source.check for source in material.values() if source.check],
        Schedule(_EPOCHS, _RATE, weight_decay=_WEIGHT_DECAY, cycle_steps=recipe.steps, muon=recipe.muon),
        batch_size=recipe.batch_size,
        steps=recipe.steps // _EPOCHS,
        penalty=partial(nonsense_loss, network, all_twins(pairs), device()) if pairs else None,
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
