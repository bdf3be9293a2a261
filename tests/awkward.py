"""Logs that are valid but extreme. Every page and verb must cope with each."""

import numpy as np
import pandas as pd

ODD_NAMES = [
    "2*x + 3*x",
    "<b>bold</b>",
    "![a](b)",
    "=1+2",
    "$5 and $6 :smile: :red[x] %{y} a -> b",
    "{{ 7 * 7 }} `code` _under_ www.example.org",
]
LONG_NAMES = [
    "Wolfeschlegelsteinhausen" * 12,
    "山田 太郎",
    "محمد الأحمد",
    "Ελένη Παπαδοπούλου",
    "Zoë 🙂",
    "Наталья",
]


def answers(students=6, questions=8, skills=3, size=240, seed=0):
    """A random six-field frame. Students, questions and skills are each a number or a list of names."""
    rng = np.random.default_rng(seed)
    students, questions, skills = (
        np.array([f"{prefix}{i}" for i in range(names)] if isinstance(names, int) else names)
        for prefix, names in (("pupil", students), ("question", questions), ("skill", skills))
    )
    question = rng.permutation(size) % len(questions)
    return pd.DataFrame(
        {
            "stu_id": students[rng.permutation(size) % len(students)],
            "q_id": questions[question],
            "k_id": skills[question % len(skills)],
            "use_time": rng.integers(5, 90, size),
            "is_right": (rng.random(size) < 0.55).astype(int),
            "ts": pd.Timestamp("2026-01-05") + pd.to_timedelta(np.arange(size) * 30 * 86400 // size, "s"),
        }
    )


AWKWARD = {
    "one answer": answers(size=1),
    "one student": answers(students=1),
    "one question": answers(questions=1),
    "all right": answers().assign(is_right=1),
    "all wrong": answers().assign(is_right=0),
    "no skills": answers().drop(columns="k_id"),
    "no times": answers().drop(columns=["use_time", "ts"]),
    "every question unique": answers(questions=240),
    "5,000 skills": answers(questions=5000, skills=5000, size=5000),
    "long and non-Latin names": answers(LONG_NAMES, LONG_NAMES, LONG_NAMES),
    "names like markup": answers(ODD_NAMES, ODD_NAMES, ODD_NAMES),
}
