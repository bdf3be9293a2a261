"""What this log has shown so far that ratings miss: learning curves, order and linked questions.

One sparse logistic regression on top of the ratings, learned answer by answer with a Kalman step
per weight. Its weights live in a table of fixed size, addressed by order of first appearance, so
neither ids nor later rows can change them. The network is fed the sum of each family of terms.
"""

import math

import numpy as np

from sikt.features.compiled import Records, columns, compiled, record
from sikt.features.rows import Numbered

COLUMNS = [
    *columns("sk_n", "curve", needs="k_acc"),
    *columns("sk_acc", "skill_slope", needs="k_acc"),
    *columns("sq_acc", "discrimination", needs="q_acc"),
    *columns("sq_n", "warm_up"),
    *columns("tries", "retry"),
    *columns("q_acc", "order"),
    *columns("sq_history", "carry"),
    *columns("sq_history", "step_carry question_links", needs="q_acc"),
    *columns("sq_history", "skill_links", needs="k_acc"),
]
OUTCOMES = columns(None, "")

_CURVE, _SKILL_SLOPE, _DISCRIMINATION, _WARM_UP, _RETRY, _ORDER, _CARRY, _STEP, _QUESTIONS, _SKILLS = range(
    10
)
_MEMORY = 20
_TABLE = 1 << 22
_TERMS = 2 * _MEMORY + 24
_RECENT = np.dtype([("q", "i4"), ("k", "i4"), ("surprise", "f4")])
_TERM = np.dtype([("at", "i4"), ("family", "i4"), ("value", "f4"), ("prior", "f4")])


def start(numbered: Numbered) -> tuple[Records, ...]:
    return np.zeros(_TABLE, record("mean sure")), np.zeros((numbered.s.size, _MEMORY), _RECENT)


@compiled
def _term(
    family: int, kind: int, owner: int, other: int, value: float, prior: float
) -> tuple[int, int, float, float]:
    """Weights of one kind and owner lie side by side, which keeps them in the processor's cache."""
    mixed = np.uint64(owner * 32 + kind + 1) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return (int(np.int64(mixed >> np.uint64(40))) + other) & (_TABLE - 1), family, value, prior


@compiled
def _bucket(count: float) -> int:
    """0, 1, 2, 3 to 4, 5 to 8 and so on."""
    n = int(count)
    bucket = min(n, 1)
    while n > 1:
        n, bucket = (n + 1) // 2, bucket + 1
    return bucket


@compiled
def run(
    rows: Records, parts: Records, side: Records, inputs: Records, weights: Records, memories: Records
) -> None:
    terms = np.empty(_TERMS, _TERM)
    sums = np.empty(_SKILLS + 1)
    for i in range(len(rows)):
        row, raw, x = rows[i], side[i], inputs[i]
        q, k, last = row.q, row.k, memories[row.s, 0]
        skilled = 1.0 if k else 0.0
        # The row before a question about the future is not known yet.
        follows = 1.0 if row.y >= 0 else 0.0
        practice = _bucket(raw.sk_n) if k else 0
        tried = int(x.tried + max(x.try_1, 0))
        spacing = _bucket(x.answers_ago) * 3 + tried if tried else 0
        pause = 2 * (x.sitting_length > 0) + (last.k == k)
        fixed = (
            _term(_CURVE, 0, 0, practice, skilled, 0.05),
            _term(_CURVE, 1, k, practice, skilled, 0.04),
            _term(_SKILL_SLOPE, 2, 0, 0, x.mastery + x.part_mastery + 0.0, 0.02),
            _term(_SKILL_SLOPE, 3, k, 0, x.skill_form + 0.0, 0.03),
            _term(_DISCRIMINATION, 4, q, 0, x.ability + 0.0, 0.06),
            _term(_DISCRIMINATION, 3, k, 1, x.ability * skilled, 0.03),
            _term(_WARM_UP, 5, 0, _bucket(raw.sq_n), 1.0, 0.03),
            _term(_RETRY, 6, 0, spacing, follows, 0.3),
            _term(_RETRY, 2, 0, 1, x.try_surprise + 0.0, 0.1),
            _term(_RETRY, 4, q, 3 + tried, follows, 0.06),
            _term(_ORDER, 7, q, last.q, follows, 0.08),
            _term(_ORDER, 8, k, last.k, follows * skilled, 0.05),
            _term(_CARRY, 2, 0, 2 + pause, last.surprise * follows, 0.05),
            _term(_CARRY, 2, 0, 6 + pause, x.form_short * follows, 0.03),
            _term(_STEP, 9, q, last.q, last.surprise * follows, 0.06),
            _term(_STEP, 10, k, last.k, last.surprise * follows * skilled, 0.04),
            _term(_STEP, 4, q, 1, last.surprise * follows, 0.02),
            _term(_STEP, 4, q, 2, x.form_short * follows, 0.03),
        )
        n = 0
        for each in fixed:
            terms[n].at, terms[n].family, terms[n].value, terms[n].prior = each
            n += 1
        for lag in range(min(int(raw.sq_n), _MEMORY)):
            past = memories[row.s, lag]
            if past.q != q:
                each = _term(_QUESTIONS, 11, max(q, past.q), min(q, past.q), past.surprise + 0.0, 0.012)
                terms[n].at, terms[n].family, terms[n].value, terms[n].prior = each
                n += 1
            if k and past.k:
                each = _term(_SKILLS, 12, k, past.k, past.surprise / (1 + 0.1 * lag), 0.003)
                terms[n].at, terms[n].family, terms[n].value, terms[n].prior = each
                n += 1

        sums[:] = 0
        variance = 0.0
        for j in range(n):
            term = terms[j]
            weight = weights[term.at]
            sums[term.family] += weight.mean * term.value
            variance += term.prior * (1 - weight.sure) * term.value * term.value
        x.curve, x.skill_slope = 2 * sums[_CURVE], 2 * sums[_SKILL_SLOPE]
        x.discrimination, x.warm_up = 2 * sums[_DISCRIMINATION], 2 * sums[_WARM_UP]
        x.retry, x.order = 2 * sums[_RETRY], 2 * sums[_ORDER]
        x.carry, x.step_carry = 2 * sums[_CARRY], 2 * sums[_STEP]
        x.question_links, x.skill_links = 2 * sums[_QUESTIONS], 2 * sums[_SKILLS]
        if row.y < 0:
            continue

        p = 1 / (1 + math.exp(-x.rasch - sums.sum()))
        damping = 1 / (1 + variance * p * (1 - p))
        step, gain = (row.y - p) * damping, p * (1 - p) * damping
        for j in range(n):
            term = terms[j]
            weight = weights[term.at]
            pull = term.prior * (1 - weight.sure) * term.value
            weight.mean += pull * step
            weight.sure += (1 - weight.sure) * pull * term.value * gain
        for lag in range(_MEMORY - 1, 0, -1):
            memories[row.s, lag] = memories[row.s, lag - 1]
        last.q, last.k, last.surprise = q, k, x.surprise
