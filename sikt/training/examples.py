"""Logs as training examples: next answers, and answers further ahead."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sikt.features import Tracker
from sikt.features.rows import ASKED, seconds
from sikt.logs.log import Log
from sikt.model.feed import Batch, Feed
from sikt.model.network import Settings
from sikt.splits import cut

_DAYS_ON = (0, 0, 1, 1, 1, 7, 30)


class Examples(NamedTuple):
    """A batch, held in half precision to save memory, and its results."""

    batch: Batch
    y: Tensor

    @classmethod
    def of(cls, batch: Batch, y: NDArray[Any]) -> "Examples":
        return cls(
            Batch(batch.inputs.half(), batch.steps.half(), batch.present),
            torch.tensor(y, dtype=torch.float32),
        )

    def take(self, rows: Tensor | slice, device: torch.device) -> "Examples":
        pick = (
            (lambda part: part[rows])
            if isinstance(rows, slice)
            else (lambda part: part.index_select(0, rows))
        )
        inputs, steps, present, y = (pick(part).to(device) for part in (*self.batch, self.y))
        return Examples(Batch(inputs.float(), steps.float(), present), y)


def joined(parts: Sequence[Examples]) -> Examples:
    batch = Batch(*(torch.cat(each) for each in zip(*(part.batch for part in parts), strict=True)))
    return Examples(batch, torch.cat([part.y for part in parts]))


def _track(log: Log, settings: Settings, wanted: NDArray[np.bool_]) -> tuple[Tracker, Feed, list[Examples]]:
    tracker, feed, parts = Tracker(log), Feed(settings, len(log)), []
    results = log.frame["is_right"].to_numpy()
    for rows, chunk in tracker.chunks():
        feed.remember(rows.start, chunk)
        at = np.flatnonzero(wanted[rows])
        parts.append(Examples.of(feed.batch(feed.inputs(chunk)[at], chunk.windows[at]), results[rows][at]))
    return tracker, feed, parts


def next_answers(log: Log, settings: Settings, wanted: NDArray[np.bool_]) -> Examples:
    """The wanted answers, each described from all of the log's answers before it."""
    return joined(_track(log, settings, wanted)[2])


def _stand_ins(log: Log, skill: NDArray[Any], rng: np.random.Generator) -> NDArray[Any]:
    """For each of these skill codes, the question of a random answer on it."""
    skills = log.codes("k_id")
    order = skills.argsort(kind="stable")
    first, last = (np.searchsorted(skills[order], skill, side) for side in ("left", "right"))
    return log.codes("q_id")[order[rng.integers(first, last)]]


def answers_ahead(log: Log, settings: Settings, rng: np.random.Generator) -> Examples | None:
    """Each student's next answer on each skill after a random cut, described as of then or days later."""
    past, moment, later = cut(log, rng.uniform(0.2, 0.9))
    known, future = log.take(past), log.frame.iloc[later["position"].unique()]
    future = future[future["k_id"].isin(known.frame["k_id"].unique())]
    if future.empty:
        return None
    student, question, skill = (
        known.frame[name].cat.categories.get_indexer(future[name]) for name in ("stu_id", "q_id", "k_id")
    )
    # A forecast asks only questions that the log has seen, so one of those stands in for a new one.
    question = np.where(question < 0, _stand_ins(known, skill, rng), question)
    tracker, feed, _ = _track(known, settings, np.zeros(len(known), bool))
    when = seconds(moment.to_datetime64()) + rng.choice(_DAYS_ON) * 86_400
    numbered = tracker.numbered
    slots = numbered.s.slots(student), numbered.q.slots(question), numbered.k.slots(skill) * (skill >= 0)
    chunk = tracker.feed(numbered.later(*slots, when, np.full(len(future), ASKED)))
    return Examples.of(feed.describe(chunk), future["is_right"].to_numpy())
