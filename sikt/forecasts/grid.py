"""Forecasts for the grid of students by skills."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sikt.errors import SiktError
from sikt.features import Chunk
from sikt.features.rows import pair_keys
from sikt.features.tracker import CHUNK
from sikt.forecasts import asking
from sikt.forecasts.asking import QUESTIONS, Codes
from sikt.forecasts.bands import Bands
from sikt.model import Progress, Scored
from sikt.model.threads import one_thread, read_ahead

MOST_FORECASTS = 50_000_000


@one_thread()
def _chances(scored: Scored, students: Codes, skills: Codes, when: float, progress: Progress) -> NDArray[Any]:
    like, numbered = asking.reference_answers(scored), scored.tracker.numbered
    # A skill with few questions repeats some: each is asked once and weighted.
    keys = pair_keys(numbered.q.codes[like], numbered.k.codes[like])
    same = keys[:, :, None] == keys[:, None, :]
    weights = same.mean(2) * (same.argmax(2) == np.arange(QUESTIONS))
    p, step = np.empty(len(students)), CHUNK // QUESTIONS

    def asked() -> Iterator[tuple[slice, Codes, NDArray[Any], Chunk]]:
        for start in range(0, len(p), step):
            cells = slice(start, start + step)
            cell, question = weights[skills[cells]].nonzero()
            which = skills[cells][cell], question
            rows = asking.later_rows(scored, students[cells][cell], like[which], when)
            yield cells, cell, weights[which], scored.tracker.feed(rows)

    for cells, cell, weight, chunk in read_ahead(asked()):
        p[cells] = np.bincount(cell, weight * asking.chances(scored, scored.feed.describe(chunk)))
        if progress:
            progress(min(cells.stop / len(p), 1))
    return p


def _practice(scored: Scored, students: Codes, skills: Codes, least_answers: int) -> pd.DataFrame:
    """Answers and right answers in the chosen cells, which are numbered row by row."""
    width = len(asking.skill_names(scored))
    if "practice" not in scored.memo:
        position, skill = asking.by_skill(scored)
        cells = scored.log.codes("stu_id")[position].astype(np.int64) * width + skill
        results = pd.Series(scored.y[position], dtype=np.int64).groupby(cells)
        scored.memo["practice"] = results.agg(n_answers="size", n_right="sum")
    practice = scored.memo["practice"]
    if least_answers > 0:
        student, skill = np.divmod(practice.index.to_numpy(), width)
        chosen = np.isin(student, students) & np.isin(skill, skills)
        return practice[chosen & (practice["n_answers"] >= least_answers)]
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
    bands: Bands | None = None,
    progress: Progress = None,
) -> pd.DataFrame:
    """A row per student and skill: `stu_id`, `k_id`, `p_correct`, `n_answers`, `band` and `n_right`.

    It is made as of `at`, from the answers given by then; by default the day after the log ends.
    `students`, `skills` and `least_answers` (on the skill, by the student) choose fewer rows.
    """
    scored, when = asking.as_of(scored, at)
    names, topics = asking.student_names(scored), asking.skill_names(scored)
    chosen = asking.find(names, students, "student"), asking.find(topics, skills, "skill")
    practice = _practice(scored, *chosen, least_answers)
    student, skill = np.divmod(practice.index.to_numpy(), len(topics))
    p = _chances(scored, student, skill, when, progress)
    return pd.DataFrame(
        {
            "stu_id": pd.Categorical.from_codes(student, names),
            "k_id": pd.Categorical.from_codes(skill, topics),
            "p_correct": p,
            "n_answers": practice["n_answers"].to_numpy(),
            "band": (bands or Bands()).of(p, practice["n_answers"]),
            "n_right": practice["n_right"].to_numpy(),
        }
    )
