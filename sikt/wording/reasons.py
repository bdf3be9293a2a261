"""A prediction's SHAP values in two or three plain sentences.

They say what moved the estimate, never what caused the result.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from sikt.schema import BY_NAME, HISTORY_LENGTH, SHORTEST_GAP
from sikt.wording.answers import skill_name
from sikt.wording.numbers import count, duration, in_ten, percent

if TYPE_CHECKING:
    from sikt.explanations import Attribution

SMALLEST_PUSH = 0.01
# What a rate is compared with in its sentence, and what counts the answers behind it.
_BESIDE = {"sk_acc": "k_acc"}
_COUNTED_BY = {"sk_acc": "sk_n", "sq_acc": "sq_n", "sk_history": "sk_n", "sq_history": "sq_n"}


def forecast_sentences(attribution: Attribution, student: str, skill: str) -> list[str]:
    """Why a student has this chance on a new question of a skill."""
    chance, base = percent(attribution.p[0]), percent(attribution.base[0])
    opening = (
        f"{student}'s chance on {skill_name(skill)} is {chance} for a new question, "
        f"against {base} for a typical answer."
    )
    return [opening, *_reasons(attribution, 0, "this skill's questions")]


def answer_sentences(attribution: Attribution, student: str, right: bool, row: int = 0) -> list[str]:
    """Why an answer was given its chance beforehand."""
    chance, base = percent(attribution.p[row]), percent(attribution.base[row])
    opening = (
        f"{student} got this {'right' if right else 'wrong'}. "
        f"The chance beforehand was {chance}, against {base} for a typical answer."
    )
    return [opening, *_reasons(attribution, row, "this question")]


def _reasons(attribution: Attribution, row: int, question: str) -> list[str]:
    """The largest push in the direction of the whole, then the record on the skill or the next largest."""
    shown = attribution.data.iloc[row].to_dict()
    base = float(attribution.base[row])
    net = attribution.p[row] - base
    pushes = sorted(zip(attribution.players, attribution.values[row], strict=True), key=lambda p: -abs(p[1]))
    told = [(name, push) for name, push in pushes if _worth_telling(name, push, shown, base)]
    if not told:
        small = abs(pushes[0][1]) < SMALLEST_PUSH
        return ["Nothing on record moves the estimate by a point." if small else "No one thing stands out."]
    first = next((entry for entry in told if entry[1] * net > 0), told[0])
    rest = sorted((entry for entry in told if entry is not first), key=lambda entry: entry[0] != "sk_acc")
    return [
        f"{_evidence(name, shown, question)}: that {'raises' if push > 0 else 'lowers'} "
        f"the estimate by {count(abs(100 * push), 'point')}."
        for name, push in [first, *rest[:1]]
    ]


def _worth_telling(name: str, push: float, shown: Mapping[str, float], base: float) -> bool:
    """Not too small, and not a good record that lowers the estimate or a poor one that raises it.

    The model also weighs how hard the questions were, so those happen; the force plot shows them.
    """
    if abs(push) < SMALLEST_PUSH:
        return False
    if BY_NAME[name].unit != "rate" or math.isnan(shown[name]):
        return True
    references = [shown[_BESIDE[name]], round(shown[_BESIDE[name]], 1)] if name in _BESIDE else [base]
    return all((shown[name] - reference) * push > 0 for reference in references)


def _evidence(name: str, shown: Mapping[str, float], question: str) -> str:
    """One input's value as a statement of fact."""
    value = shown[name]
    scope = {"mastery": "on this skill", "ability": "overall", "knowledge": "on this skill"}.get(
        BY_NAME[name].group, f"on {question}"
    )
    if math.isnan(value):
        return f"Nothing is on record for “{BY_NAME[name].label}”"
    if name == "tries":
        return f"Right on {percent(value)} of earlier tries at {question}"
    if name in _COUNTED_BY:
        return _record(name, shown, scope)
    who = "The class" if name.startswith(("k_", "q_")) else "The student"
    if name.endswith("_acc"):
        return f"The class gets {percent(value)} right {scope}"
    if name.endswith("_mt"):
        return f"{who} usually takes {duration(value)} {scope}"
    if name.endswith("_n"):
        return f"{who} has {count(value, 'earlier answer')} {scope}"
    gap = f"under {duration(SHORTEST_GAP)}" if value < SHORTEST_GAP else duration(value)
    return f"The last answer {scope} was {gap} earlier"


def _record(name: str, shown: Mapping[str, float], scope: str) -> str:
    total = shown[_COUNTED_BY[name]]
    if name.endswith("_history"):
        total = min(total, HISTORY_LENGTH)
        if total == 1:
            return f"{'Right' if shown[name] else 'Wrong'} on the only earlier answer {scope}"
        return f"Right on {shown[name] * total:.0f} of the last {total:.0f} answers {scope}"
    record = f"Right on {shown[name] * total:,.0f} of {count(total, 'answer')} {scope}"
    return f"{record}, where the class gets {in_ten(shown[_BESIDE[name]])}" if name in _BESIDE else record
