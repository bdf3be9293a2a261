"""Simulate the sample class: a term of maths practice by 30 invented pupils.

Run `python sample_data/make_class.py` to write class.csv beside this file.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from sikt.schema import FIELDS, SKILL_JOINER

SEED = 1
FIRST_MONDAY = pd.Timestamp("2026-09-07")
WEEKS, HOLIDAY_WEEK = 14, 7
LESSON_DAYS = (0, 2, 4)
QUESTIONS_PER_SKILL, QUESTIONS_PER_LESSON = 16, 7

# In teaching order: how hard the skill is, in logits, and how to word a question from two numbers.
SKILLS: dict[str, tuple[float, Callable[[int, int], str]]] = {
    "Rounding": (-0.9, lambda a, b: f"Round {a * 731 + b * 47} to the nearest 100"),
    "Negative numbers": (-0.3, lambda a, b: f"Work out {a} - {a + b * 2}"),
    "Fractions": (0.3, lambda a, b: f"Add 1/{a} and {b - 1}/{a + b}"),
    "Decimals": (-0.2, lambda a, b: f"Multiply {a}.{b} by 0.{b}"),
    "Percentages": (0.1, lambda a, b: f"Find {a * 5}% of {b * 40}"),
    "Ratio": (0.9, lambda a, b: f"Share {(a + b) * 6} in the ratio {a} to {b}"),
    "Equations": (0.4, lambda a, b: f"Solve {a}x + {b} = {a * 4 + b}"),
    "Area": (-0.4, lambda a, b: f"Area of a triangle, base {a * 2}, height {b}"),
}
MIXED = {
    "Write 3/8 as a decimal": ("Decimals", "Fractions"),
    "Write 7/20 as a percentage": ("Fractions", "Percentages"),
    "Round 4.678 to one decimal place": ("Decimals", "Rounding"),
    "Solve 2x + 9 = 1": ("Equations", "Negative numbers"),
}
# Its answer key holds the usual mistake, so pupils who know the skill are marked wrong.
WRONG_KEY = "Work out 6 - (-4)"

NAMES = (
    "Amara Okafor, Ben Carter, Chloe Martin, Dev Patel, Elif Yilmaz, Finn O'Brien, Grace Kim, Hugo Silva, "
    "Isla Murray, Jamal Wright, Keira Walsh, Leo Rossi, Maya Cohen, Noah Fischer, Olivia Brown, Priya Nair, "
    "Quinn Taylor, Rosa García, Sam Nguyen, Tariq Hassan, Una Novak, Victor Adeyemi, Wen Zhao, Ximena Ruiz, "
    "Yusuf Demir, Zoë Laurent, Aiden Clarke, Bella Kowalski, Callum Reid, Dina Petrova"
)


@dataclass
class Pupil:
    """A pupil's hidden traits, in logits, and their story if they have one."""

    ability: float
    drift: float = 0.0  # gained or lost over the last weeks of term
    gaps: dict[str, float] = field(default_factory=dict)
    guessing: float = 0.0
    leaves_in_week: int = WEEKS


STORIES = {
    "Ben Carter": Pupil(-1.4),  # finds most things hard
    "Maya Cohen": Pupil(1.0, drift=-2.8),  # slipping
    "Tariq Hassan": Pupil(0.1, leaves_in_week=10),  # gone quiet
    "Finn O'Brien": Pupil(0.0, guessing=0.65),  # fast guesser
    "Priya Nair": Pupil(1.2, gaps={"Fractions": -3.6}),  # one weak topic
    "Leo Rossi": Pupil(-1.3, drift=2.6),  # improving
    "Grace Kim": Pupil(2.0),  # ready for more
}


def make_questions(rng: np.random.Generator) -> dict[str, tuple[tuple[str, ...], float]]:
    """Each question's skills and difficulty."""
    skills_of: dict[str, tuple[str, ...]] = {WRONG_KEY: ("Negative numbers",), **MIXED}
    pairs = [(a, b) for a in range(2, 10) for b in range(2, 10) if a != b]
    for skill, (_, word) in SKILLS.items():
        for a, b in rng.permutation(pairs)[:QUESTIONS_PER_SKILL]:
            skills_of[word(a, b)] = (skill,)
    return {
        text: (skills, max(SKILLS[skill][0] for skill in skills) + rng.normal(0, 0.55))
        for text, skills in skills_of.items()
    }


def plan_lessons(
    rng: np.random.Generator, questions: dict[str, tuple[tuple[str, ...], float]]
) -> list[tuple[int, list[str]]]:
    """Each lesson's day and questions: mostly the current topic, with some revision."""
    days = [week * 7 + day for week in range(WEEKS) if week != HOLIDAY_WEEK for day in LESSON_DAYS]
    times_set = dict.fromkeys(questions, 0)
    lessons = []
    for number, day in enumerate(days):
        taught = list(SKILLS)[: number // 4 + 1]
        topics = [taught[-1]] * 4 if number < 4 * len(SKILLS) else []
        topics += [taught[(number * 3 + i) % len(taught)] for i in range(QUESTIONS_PER_LESSON - len(topics))]
        chosen: list[str] = []
        for topic in topics:
            pool = [q for q, (skills, _) in questions.items() if topic in skills and {*skills} <= {*taught}]
            chosen.append(min(pool, key=lambda q: times_set[q] + rng.random()))
            times_set[chosen[-1]] += 1
        lessons.append((day, chosen))
    return lessons


def simulate(seed: int = SEED) -> pd.DataFrame:
    """The whole term's log, in time order."""
    rng = np.random.default_rng(seed)
    questions = make_questions(rng)
    lessons = plan_lessons(rng, questions)
    rows = []
    for name in NAMES.split(", "):
        pupil = STORIES.get(name) or Pupil(float(np.clip(rng.normal(0.45, 0.65), -0.8, 1.6)))
        flair = {skill: rng.normal(0, 0.7) + pupil.gaps.get(skill, 0) for skill in SKILLS}
        learned, last_day = dict.fromkeys(SKILLS, 0.0), dict.fromkeys(SKILLS, 0)
        pace = rng.normal(3.6, 0.2)
        for day, chosen in lessons:
            if day >= pupil.leaves_in_week * 7 or rng.random() < 0.06:
                continue
            now = FIRST_MONDAY + pd.Timedelta(days=day, hours=9, seconds=int(rng.integers(600)))
            form = pupil.ability + pupil.drift * np.clip((day - 62) / 22, 0, 1)
            for question in rng.permutation(chosen):
                skills, difficulty = questions[question]
                for skill in skills:
                    learned[skill] *= np.exp((last_day[skill] - day) / 70)
                    last_day[skill] = day
                edge = form + min(flair[s] + learned[s] for s in skills) - difficulty - 0.45
                knows = 1 / (1 + np.exp(-edge))
                chance = 0.9 * (1 - knows) ** 1.7 if question == WRONG_KEY else 0.08 + 0.89 * knows
                seconds = rng.lognormal(pace - 0.12 * edge, 0.35)
                if rng.random() < pupil.guessing:
                    chance, seconds = 0.22, rng.uniform(2, 6)
                right = int(rng.random() < chance)
                rows.append((name, str(question), SKILL_JOINER.join(skills), round(seconds), right, now))
                now += pd.Timedelta(seconds=round(seconds) + 5)
                for skill in skills:
                    learned[skill] += 0.11 * (1.7 - learned[skill])
    return pd.DataFrame(rows, columns=FIELDS).sort_values("ts", kind="stable", ignore_index=True)


if __name__ == "__main__":
    simulate().to_csv(Path(__file__).with_name("class.csv"), index=False, lineterminator="\n")
