"""Putting questions to students after the end of a log."""

from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.errors import SiktError
from sikt.features.rows import ASKED, Rows, seconds
from sikt.model import Scored
from sikt.model.calibration import sigmoid
from sikt.model.feed import Batch

QUESTIONS = 5
"""How many of a skill's questions each forecast is averaged over."""

Difficulty = Literal["typical", "easier", "harder"]
Codes = NDArray[Any]

# The part of a skill's questions, from hardest to easiest, that each difficulty draws on.
_SPANS = {"typical": (0, 1), "harder": (0, 1 / 3), "easier": (2 / 3, 1)}


def student_names(scored: Scored) -> pd.Index:
    return scored.log.frame["stu_id"].cat.categories


def skill_names(scored: Scored) -> pd.Index:
    return scored.log.by_skill["skill"].cat.categories


def find(names: pd.Index, wanted: Iterable[str] | None, what: str) -> Codes:
    """Where the wanted names are; all of them for None."""
    if wanted is None:
        return np.arange(len(names))
    labels = [wanted] if isinstance(wanted, str) else list(wanted)
    codes = names.get_indexer(labels)
    if (codes < 0).any():
        raise SiktError(f"There is no {what} {labels[codes.argmin()]!r} in this log. Check the spelling.")
    return np.asarray(codes, dtype=np.int64)


def by_skill(scored: Scored) -> tuple[Codes, Codes]:
    """Each answer's position and skill code, once per single skill."""
    pairs = scored.log.by_skill
    return pairs["position"].to_numpy(), pairs["skill"].cat.codes.to_numpy(np.int64)


def as_of(scored: Scored, at: Any) -> tuple[Scored, float]:
    """The log as it stood at that time, by default the day after it ends, and the time in seconds."""
    times = scored.log.frame["ts"]
    end = times.max()
    if at is None:
        return scored, seconds(end.to_datetime64()) + 86_400
    try:
        moment = pd.to_datetime(at, format="ISO8601")
    except ValueError:
        raise SiktError(f"Write the forecast's date year first, as 2026-10-31, not as {at!r}.") from None
    if moment.tzinfo:
        moment = moment.tz_convert(None)
    if pd.isna(end):
        raise SiktError("This log has no timestamps, so it cannot be forecast as of a date. Leave it out.")
    if moment < times.min():
        raise SiktError(f"The first answer is from {times.min()}, after {moment}. Choose a later date.")
    if moment < end:
        scored = scored.model.score(scored.log.take(np.arange((times > moment).argmax())), keep=False)
    return scored, seconds(moment.to_datetime64())


def reference_answers(scored: Scored, difficulty: Difficulty = "typical") -> Codes:
    """For each skill, the positions of answers whose questions stand for it.

    They are evenly spaced among all of the skill's answers, ranked by their question's smoothed rate.
    """
    if difficulty not in _SPANS:
        raise SiktError(f"The difficulty must be one of {', '.join(_SPANS)}, not {difficulty!r}.")
    if "ranked" not in scored.memo:
        position, skill = by_skill(scored)
        question = scored.tracker.numbered.q.codes
        rate = (np.bincount(question, scored.y) + 4 * scored.y.mean()) / (np.bincount(question) + 4)
        rank = rate.argsort(kind="stable").argsort()
        order = np.argsort(skill * len(rank) + rank[question[position]], kind="stable")
        scored.memo["ranked"] = position[order].astype(np.int32), np.bincount(skill)
    ranked, sizes = scored.memo["ranked"]
    low, high = _SPANS[difficulty]
    quantiles = low + (high - low) * (np.arange(QUESTIONS) + 0.5) / QUESTIONS
    return np.asarray(ranked[(sizes.cumsum() - sizes)[:, None] + (sizes[:, None] * quantiles).astype(int)])


def later_rows(scored: Scored, students: Codes, like: Codes, when: float, results: Any = ASKED) -> Rows:
    """These students meeting the questions of the answers at the positions `like`."""
    numbered = scored.tracker.numbered
    if "numbers" not in scored.memo:
        numbers = np.zeros(len(student_names(scored)), np.int32)
        numbers[scored.log.codes("stu_id")] = numbered.s.codes
        scored.memo["numbers"] = numbers
    slots = scored.memo["numbers"][students], numbered.q.codes[like], numbered.k.codes[like]
    return numbered.later(*slots, when, np.broadcast_to(results, like.shape))


def chances(scored: Scored, batch: Batch) -> NDArray[np.floating]:
    """Chances under the running calibration as it stood at the end of the log."""
    last, hidden = scored.calibration.latest, scored.model.network.hidden(scored.model.encode(batch))
    return sigmoid(hidden.numpy() @ last[:-1] + last[-1])
