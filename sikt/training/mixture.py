"""What one log contributes to training: its own answers, classes drawn from it, and answers further ahead."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sikt.logs import Log
from sikt.model.network import Settings
from sikt.model.threads import one_thread
from sikt.splits import sample_students
from sikt.training.examples import Examples, answers_ahead, joined, next_answers
from sikt.training.fitting import Pool
from sikt.training.variants import first_answers, random_classroom, shuffled

_MOST_EXAMPLES = 300_000
_MOST_PER_DRAW = 3000
# The most answers per student in a class, and in a class that has only just begun.
_LONGEST, _START = 2000, 25
_WHOLE, _CLASSES, _STARTS, _AHEAD = 0.55, 0.27, 0.07, 0.11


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


@one_thread()
def mixture(
    log: Log, train: NDArray[np.bool_], settings: Settings, rng: np.random.Generator, draws: int = 60
) -> list[Pool]:
    """Pools whose results all come from the `train` answers, weighted by the square root of their number."""
    size = min(int(train.sum()), _MOST_EXAMPLES)
    # Drawing from a part of a very large log is as good, and quicker.
    within = sample_students(log, _MOST_EXAMPLES, int(rng.integers(2**31))) & train
    source = log.take(within if within.any() else train)
    starts = source.take(first_answers(source, _START))

    def own_answers(room: Log, most: int) -> Examples:
        return next_answers(room, settings, thinned(np.ones(len(room), bool), most, rng))

    def ahead() -> Examples | None:
        room = source if rng.random() < 0.15 else random_classroom(source, _LONGEST, rng)
        return answers_ahead(room, settings, rng)

    whole = [next_answers(log, settings, thinned(train, _MOST_EXAMPLES, rng))]
    if log.frame["ts"].isna().all():
        # Students come one after another here, so how much the log knows would tell which student it is.
        whole += [own_answers(shuffled(log.take(train), rng), _MOST_EXAMPLES // 2) for _ in range(2)]
    parts = [
        (joined(whole), _WHOLE),
        (
            _collect(
                lambda: own_answers(random_classroom(source, _LONGEST, rng), _MOST_PER_DRAW),
                max(size / 2, 30_000),
                draws,
            ),
            _CLASSES,
        ),
        (
            _collect(
                lambda: own_answers(random_classroom(starts, _START, rng), _MOST_PER_DRAW), 20_000, draws
            ),
            _STARTS,
        ),
        (_collect(ahead, max(size / 4, 10_000), draws), _AHEAD),
    ]
    return [Pool(examples, share * size**0.5) for examples, share in parts if examples is not None]
