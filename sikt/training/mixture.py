"""What one log contributes to training: its own answers, classes drawn from it, and answers further ahead."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sikt.logs import Log
from sikt.model.network import Settings
from sikt.splits import sample_students
from sikt.training.examples import Examples, answers_ahead, joined, next_answers
from sikt.training.fitting import Pool
from sikt.training.variants import random_classroom

_MOST_EXAMPLES = 300_000
_MOST_PER_DRAW = 3000
_WHOLE, _CLASSES, _AHEAD = 0.55, 0.33, 0.12


def thinned(wanted: NDArray[np.bool_], most: int, rng: np.random.Generator) -> NDArray[np.bool_]:
    """About `most` of the wanted answers, at random."""
    return np.asarray(wanted & (rng.random(len(wanted)) * wanted.sum() < most))


def _collect(draw: Callable[[], Examples | None], enough: float, draws: int) -> Examples | None:
    parts, count = [], 0
    for _ in range(draws):
        if (part := draw()) is not None:
            parts.append(part)
            count += len(part.y)
        if count >= enough:
            break
    return joined(parts) if count else None


def mixture(
    log: Log, train: NDArray[np.bool_], settings: Settings, rng: np.random.Generator, draws: int = 60
) -> list[Pool]:
    """Pools whose results all come from the `train` answers, weighted by the square root of their number."""
    size = min(int(train.sum()), _MOST_EXAMPLES)
    # Drawing from a part of a very large log is as good, and quicker.
    within = sample_students(log, _MOST_EXAMPLES, int(rng.integers(2**31))) & train
    source = log.take(within if within.any() else train)
    everyone = np.ones(len(source), bool)

    def wanted(room: Log, most: int) -> NDArray[np.bool_]:
        return thinned(np.ones(len(room), bool), most, rng)

    def a_class() -> Examples:
        room = random_classroom(source, everyone, rng)
        return next_answers(room, settings, wanted(room, _MOST_PER_DRAW))

    def ahead() -> Any:
        room = source if rng.random() < 0.2 else random_classroom(source, everyone, rng)
        days = rng.choice([0, 0, 1, 1, 1, 7, 30])
        return answers_ahead(room, settings, np.ones(len(room), bool), rng.uniform(0.2, 0.9), days)

    parts = [
        (next_answers(log, settings, thinned(train, _MOST_EXAMPLES, rng)), _WHOLE),
        (_collect(a_class, max(size / 2, 30_000), draws), _CLASSES),
        (_collect(ahead, max(size / 4, 10_000), draws), _AHEAD),
    ]
    return [Pool(examples, share * size**0.5) for examples, share in parts if examples is not None]
