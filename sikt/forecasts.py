"""The chance that each student gets a new question on each skill right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.errors import SiktError
from sikt.explanations import Attribution, shapley
from sikt.explanations.attribution import base_values
from sikt.explanations.game import Game
from sikt.features import Chunk
from sikt.features.rows import ASKED, MOST_IMAGINED, Rows, seconds
from sikt.features.tracker import CHUNK
from sikt.model import Progress, Scored
from sikt.model.calibration import sigmoid
from sikt.model.feed import Batch, Feed
from sikt.model.scored import shown_values

QUESTIONS = 5
"""How many of a skill's questions each forecast is averaged over."""
MOST_FORECASTS = 50_000_000
BANDS = ("needs help", "developing", "secure", "too little evidence")

Difficulty = Literal["typical", "easier", "harder"]
Codes = NDArray[Any]

# The part of a skill's questions, from hardest to easiest, that each difficulty draws on.
_SPANS = {"typical": (0, 1), "harder": (0, 1 / 3), "easier": (2 / 3, 1)}


@dataclass(frozen=True)
class Bands:
    """Below `low` needs help, from `high` is secure, and under `evidence` answers is too little to say."""

    low: float = 0.5
    high: float = 0.75
    evidence: int = 3

    def __post_init__(self) -> None:
        if not 0 <= self.low <= self.high <= 1:
            raise SiktError(
                f"The band cuts must rise from 0 to 1, like 0.5 and 0.75, not {self.low} and {self.high}."
            )

    def of(self, p: Any, n_answers: Any) -> pd.Categorical:
        band = np.digitize(p, [self.low, self.high])
        return pd.Categorical.from_codes(
            np.where(np.asarray(n_answers) < self.evidence, len(BANDS) - 1, band), BANDS
        )


def reference_answers(scored: Scored, difficulty: Difficulty = "typical") -> Codes:
    """For each skill, the positions of answers whose questions stand for it.

    They are evenly spaced among all of the skill's answers, ranked by their question's smoothed rate.
    """
    if difficulty not in _SPANS:
        raise SiktError(f"The difficulty must be one of {', '.join(_SPANS)}, not {difficulty!r}.")
    if "ranked" not in scored.memo:
        position, skill = _by_skill(scored)
        question = scored.tracker.numbered.q.codes
        rate = (np.bincount(question, scored.y) + 4 * scored.y.mean()) / (np.bincount(question) + 4)
        rank = rate.argsort(kind="stable").argsort()
        order = np.argsort(skill * len(rank) + rank[question[position]], kind="stable")
        scored.memo["ranked"] = position[order].astype(np.int32), np.bincount(skill)
    ranked, sizes = scored.memo["ranked"]
    low, high = _SPANS[difficulty]
    quantiles = low + (high - low) * (np.arange(QUESTIONS) + 0.5) / QUESTIONS
    return np.asarray(ranked[(sizes.cumsum() - sizes)[:, None] + (sizes[:, None] * quantiles).astype(int)])


def _by_skill(scored: Scored) -> tuple[Codes, Codes]:
    pairs = scored.log.by_skill
    return pairs["position"].to_numpy(), pairs["skill"].cat.codes.to_numpy(np.int64)


def _skills(scored: Scored) -> pd.Index:
    return scored.log.by_skill["skill"].cat.categories


def _students(scored: Scored) -> pd.Index:
    return scored.log.frame["stu_id"].cat.categories


def _find(names: pd.Index, wanted: Iterable[str] | None, what: str) -> Codes:
    if wanted is None:
        return np.arange(len(names))
    labels = [wanted] if isinstance(wanted, str) else list(wanted)
    codes = names.get_indexer(labels)
    if (codes < 0).any():
        raise SiktError(f"There is no {what} {labels[codes.argmin()]!r} in this log. Check the spelling.")
    return np.asarray(codes, dtype=np.int64)


def as_of(scored: Scored, at: Any) -> tuple[Scored, float]:
    """The log as it stood at that time, and the time in seconds."""
    times = scored.log.frame["ts"]
    end = times.max()
    if at is None:
        return scored, float(seconds(pd.Series([end], dtype=times.dtype))[0]) + 86_400
    try:
        moment = pd.to_datetime(at, format="ISO8601")
    except ValueError:
        raise SiktError(f"Write the forecast's date year first, as 2026-10-31, not as {at!r}.") from None
    if moment.tzinfo:
        moment = moment.tz_convert(None)
    if pd.isna(end):
        raise SiktError(
            "This log has no timestamps, so it cannot be forecast as of a date. Leave the date out."
        )
    if moment < end:
        count = int((times > moment).argmax())
        if not count:
            raise SiktError(
                f"No answers had been given by {moment}; the first is from {times.min()}. Choose a later date."
            )
        scored = scored.model.score(scored.log.take(np.arange(count)), keep=False)
    return scored, float(seconds([moment.to_datetime64()])[0])


def _rows(scored: Scored, students: Codes, like: Codes, when: Any, results: Codes) -> Rows:
    """These students meeting the questions of the answers at the positions `like`."""
    numbered = scored.tracker.numbered
    if "numbers" not in scored.memo:
        scored.memo["numbers"] = np.zeros(len(_students(scored)), np.int32)
        scored.memo["numbers"][scored.log.codes("stu_id")] = numbered.s.codes
    return numbered.later(
        scored.memo["numbers"][students], numbered.q.codes[like], numbered.k.codes[like], when, results
    )


class _Asked(NamedTuple):
    chunk: Chunk
    feed: Feed

    @property
    def batch(self) -> Batch:
        return self.feed.batch(self.feed.inputs(self.chunk), self.chunk.windows)


def _ask(scored: Scored, students: Codes, like: Codes, when: float) -> _Asked:
    rows = _rows(scored, students, like, when, np.full(len(like), ASKED))
    return _Asked(scored.tracker.feed(rows), scored.feed)


def _chances(scored: Scored, asked: _Asked) -> NDArray[np.float64]:
    network = scored.model.network
    return sigmoid(network(scored.model.encode(asked.batch)).double().numpy())


def _cell_chances(
    scored: Scored, students: Codes, skills: Codes, when: float, progress: Progress
) -> NDArray[np.float64]:
    like, numbered = reference_answers(scored), scored.tracker.numbered
    # A skill with few questions repeats some: each is asked once and weighted.
    keys = numbered.q.codes[like].astype(np.int64) << 32 | numbered.k.codes[like]
    same = keys[:, :, None] == keys[:, None, :]
    weights = same.mean(2) * (same.argmax(2) == np.arange(QUESTIONS))
    p, step = np.empty(len(students)), CHUNK // QUESTIONS
    for start in range(0, len(p), step):
        cells = slice(start, start + step)
        weight = weights[skills[cells]]
        cell, question = weight.nonzero()
        asked = _ask(scored, students[cells][cell], like[skills[cells][cell], question], when)
        p[cells] = np.bincount(cell, _chances(scored, asked) * weight[cell, question])
        if progress:
            progress(min(cells.stop / len(p), 1))
    return p


def _practice(scored: Scored) -> pd.DataFrame:
    """Answers and right answers for each practised cell of the grid of students by skills."""
    if "practice" not in scored.memo:
        position, skill = _by_skill(scored)
        cells = scored.log.codes("stu_id")[position].astype(np.int64) * len(_skills(scored)) + skill
        results = pd.Series(scored.y[position], dtype=np.int64).groupby(cells)
        scored.memo["practice"] = results.agg(n_answers="size", n_right="sum")
    return scored.memo["practice"]


def _cells(scored: Scored, students: Codes, skills: Codes, least_answers: int) -> pd.DataFrame:
    """The practice in the chosen cells of the grid."""
    practice, width = _practice(scored), len(_skills(scored))
    if least_answers > 0:
        student, skill = np.divmod(practice.index.to_numpy(), width)
        return practice[
            np.isin(student, students) & np.isin(skill, skills) & (practice["n_answers"] >= least_answers)
        ]
    if len(students) * len(skills) > MOST_FORECASTS:
        raise SiktError(
            f"{len(students):,} students by {len(skills):,} skills is over the limit of {MOST_FORECASTS:,} "
            "forecasts. Forecast only the skills that each student has practised (--least-answers 1)."
        )
    return practice.reindex((students[:, None] * width + skills).ravel(), fill_value=0)


def forecast(
    scored: Scored,
    at: Any = None,
    *,
    students: Iterable[str] | None = None,
    skills: Iterable[str] | None = None,
    least_answers: int = 0,
    bands: Bands = Bands(),
    progress: Progress = None,
) -> pd.DataFrame:
    """A row per student and skill: `stu_id`, `k_id`, `p_correct`, `n_answers`, `band` and `n_right`.

    It is made as of `at`, from the answers given by then; by default the day after the log ends.
    `students`, `skills` and `least_answers` (on the skill, by the student) choose fewer rows.
    """
    scored, when = as_of(scored, at)
    names, topics = _students(scored), _skills(scored)
    practice = _cells(
        scored, _find(names, students, "student"), _find(topics, skills, "skill"), least_answers
    )
    student, skill = np.divmod(practice.index.to_numpy(), len(topics))
    p = _cell_chances(scored, student, skill, when, progress)
    return pd.DataFrame(
        {
            "stu_id": pd.Categorical.from_codes(student, names),
            "k_id": pd.Categorical.from_codes(skill, topics),
            "p_correct": p,
            "n_answers": practice["n_answers"].to_numpy(),
            "band": bands.of(p, practice["n_answers"]),
            "n_right": practice["n_right"].to_numpy(),
        }
    )


def _cell(scored: Scored, student: str, skill: str, difficulty: Difficulty) -> tuple[Codes, Codes]:
    like = reference_answers(scored, difficulty)[_find(_skills(scored), skill, "skill")[0]]
    return _find(_students(scored), student, "student").repeat(len(like)), like


def explain_forecast(scored: Scored, student: str, skill: str, at: Any = None) -> Attribution:
    """Exact SHAP values of one forecast. They and the values shown are means over its questions."""
    scored, when = as_of(scored, at)
    asked = _ask(scored, *_cell(scored, student, skill, "typical"), when)
    game = Game.of(scored.model, asked.batch, np.tile(scored.calibration.trained, (QUESTIONS, 1)))
    shown = shown_values(asked.chunk.side, asked.chunk.windows, np.nan, scored.y)[list(scored.model.players)]
    values, base, p = (
        each.mean(0, keepdims=True)
        for each in (shapley.exact(game), base_values(game), _chances(scored, asked))
    )
    return Attribution(np.array([-1]), values, base, p, shown.mean().to_frame().T, exact=True)


def what_if(
    scored: Scored,
    student: str,
    skill: str,
    results: Sequence[int] = (),
    difficulty: Difficulty = "typical",
    at: Any = None,
) -> float:
    """The forecast after the student gives these further answers, for a question of this difficulty.

    The answers are added to the log, at the time of the forecast, on the skill's typical questions.
    """
    if len(results) > MOST_IMAGINED or not set(results) <= {0, 1}:
        raise SiktError(f"Give at most {MOST_IMAGINED} results, each 1 (right) or 0 (wrong).")
    scored, when = as_of(scored, at)
    students, like = _cell(scored, student, skill, difficulty)
    count = len(results)
    if not count:
        return float(_chances(scored, _ask(scored, students, like, when)).mean())
    # From the middle of the difficulty range outwards.
    typical = _cell(scored, student, skill, "typical")[1]
    answered = np.resize(
        typical[np.argsort(np.abs(np.arange(QUESTIONS) - QUESTIONS // 2), kind="stable")], count
    )
    outcomes = np.append(np.array(results, dtype=int), np.full(len(like), ASKED))
    rows = _rows(scored, np.resize(students, len(outcomes)), np.append(answered, like), when, outcomes)
    chunk = scored.tracker.fork().feed(rows)
    return float(_chances(scored, _Asked(chunk, scored.feed.extended(chunk)))[count:].mean())
