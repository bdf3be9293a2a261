"""Canvas's classic Student Analysis: each question's answers, then a column headed by its maximum."""

import re
from collections import Counter

from sikt.logs.cells.results import judge, mark, marks
from sikt.logs.formats.attempts import Question, quiz_part, respondents
from sikt.logs.part import Part
from sikt.logs.table import Table

_QUESTION = re.compile(r"(\d+):\s*(.*)", re.DOTALL)
# pandas turns a repeated header 1.0 into 1.0.1.
_MAXIMUM = re.compile(r"(\d+(?:[.,]\d+)?)(?:\.\d+)?")


def _pairs(table: Table) -> list[tuple[int, re.Match[str], re.Match[str]]]:
    headers = table.headers
    pairs = [
        (i, _QUESTION.fullmatch(headers[i - 1]), _MAXIMUM.fullmatch(headers[i]))
        for i in range(1, len(headers))
    ]
    return [(i, question, maximum) for i, question, maximum in pairs if question and maximum]


def is_canvas(table: Table) -> bool:
    return bool(_pairs(table))


def read(table: Table) -> Part:
    pairs = _pairs(table)
    texts = [" ".join(question[2].split()) for _, question, _ in pairs]
    repeats = Counter(texts)
    questions = []
    for (i, question, maximum), text in zip(pairs, texts, strict=True):
        label = text if text and repeats[text] == 1 else f"{text} (question {question[1]})".strip()
        points = marks(table, table[table.columns[i]])[0]
        questions.append(Question(label, judge(table, points, mark(maximum[1])[0])))
    before = table.columns[: pairs[0][0] - 1]
    name, key, when = table.find("name"), table.find("id", "sis_id"), table.find("submitted")
    if not table.find("name", "submitted", "section") and len(before) >= 4:
        # In other languages the columns keep their places.
        name, key, when = before[0], before[1], before[-2]
    students = respondents(table, key, [name] if name else [], when, kind="Canvas")
    return quiz_part(
        table, students, questions, when, [column for column in [table.find("section")] if column]
    )
