"""A running Rasch model: ratings of students, skills and questions, each with its uncertainty.

Every rating is a Gaussian belief that one answer updates by a Kalman step, so a rating moves less
the more is known about it. Students' ratings slowly lose certainty, because students learn.
"""

import math

import numpy as np

from sikt.features.compiled import Record, Records, columns, compiled, record
from sikt.features.rows import Numbered

COLUMNS = [
    *columns("sk_acc", "mastery part_mastery"),
    *columns("sk_n", "mastery_sure part_sure"),
    *columns("sq_acc", "ability"),
    *columns("k_acc", "skill_ease"),
    *columns("q_acc", "question_ease"),
    *columns("q_n", "question_sure"),
    *columns(None, "log_ease"),
]
OUTCOMES = [*columns("q_acc", "surprise ease"), *columns(None, "rasch")]

# `sure` is the share of the prior variance that answers have removed.
_RATING = record("mean sure")
_LOG, _STUDENT, _MASTERY, _PART, _SKILL, _SINGLE, _QUESTION = 0.5, 0.6, 0.25, 0.25, 0.25, 0.15, 0.7
_STUDENT_DRIFT, _MASTERY_DRIFT, _QUESTION_DRIFT = 0.002, 0.02, 0.0002


def start(numbered: Numbered) -> tuple[Records, ...]:
    sizes = numbered.s.size, numbered.sk.size, numbered.part.size, numbered.k.size, numbered.skill_count
    return tuple(np.zeros(size, _RATING) for size in (1, *sizes, numbered.q.size))


@compiled
def _learn(rating: Record, prior: float, weight: float, step: float, gain: float, drift: float) -> None:
    pull = prior * (1 - rating.sure) * weight
    rating.mean += pull * step
    rating.sure = (rating.sure + (1 - rating.sure) * pull * weight * gain) * (1 - drift)


@compiled
def run(
    rows: Records,
    parts: Records,
    side: Records,
    inputs: Records,
    logs: Records,
    students: Records,
    masteries: Records,
    part_masteries: Records,
    skills: Records,
    singles: Records,
    questions: Records,
) -> None:
    whole = logs[0]
    for i in range(len(rows)):
        row, x = rows[i], inputs[i]
        student, mastery, skill, question = (
            students[row.s],
            masteries[row.sk],
            skills[row.k],
            questions[row.q],
        )
        variance = _LOG * (1 - whole.sure) + _STUDENT * (1 - student.sure) + _QUESTION * (1 - question.sure)
        share = 1 / max(row.last_part - row.first_part, 1)
        weight = math.sqrt(share)
        part_mastery = part_sure = single_ease = 0.0
        for j in range(row.first_part, row.last_part):
            part, single = part_masteries[parts[j].slot], singles[parts[j].skill]
            part_mastery += weight * part.mean
            part_sure += share * part.sure
            single_ease += weight * single.mean
            variance += share * (_PART * (1 - part.sure) + _SINGLE * (1 - single.sure))
        if row.k:
            variance += _MASTERY * (1 - mastery.sure) + _SKILL * (1 - skill.sure)
        x.log_ease, x.ability = whole.mean, student.mean
        x.mastery, x.part_mastery = 2 * mastery.mean, 2 * part_mastery
        x.mastery_sure, x.part_sure = 3 * mastery.sure, 3 * part_sure
        x.skill_ease = skill.mean + single_ease
        x.question_ease, x.question_sure = question.mean, question.sure
        x.ease = x.skill_ease + question.mean
        x.rasch = whole.mean + student.mean + mastery.mean + part_mastery + x.ease
        if row.y < 0:
            continue
        p = 1 / (1 + math.exp(-x.rasch))
        damping = 1 / (1 + variance * p * (1 - p))
        step, gain = (row.y - p) * damping, p * (1 - p) * damping
        x.surprise = 2 * (row.y - p)
        _learn(whole, _LOG, 1.0, step, gain, 0.0)
        _learn(student, _STUDENT, 1.0, step, gain, _STUDENT_DRIFT)
        _learn(question, _QUESTION, 1.0, step, gain, _QUESTION_DRIFT)
        if row.k:
            _learn(mastery, _MASTERY, 1.0, step, gain, _MASTERY_DRIFT)
            _learn(skill, _SKILL, 1.0, step, gain, 0.0)
        for j in range(row.first_part, row.last_part):
            _learn(part_masteries[parts[j].slot], _PART, weight, step, gain, _MASTERY_DRIFT)
            _learn(singles[parts[j].skill], _SINGLE, weight, step, gain, 0.0)
