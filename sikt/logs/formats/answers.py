"""Any table with a row for each answer: the columns are guessed from their headers and cells."""

import re

import numpy as np
import pandas as pd

from sikt.logs.cells.numbers import durations, is_number, numbers, plain_numbers
from sikt.logs.cells.results import results
from sikt.logs.cells.text import combined, ids, sample, skill_sets
from sikt.logs.cells.times import Stamps, timestamps
from sikt.logs.formats.people import identify, name_columns
from sikt.logs.headers import RANKS, candidates, rank
from sikt.logs.options import ROLES
from sikt.logs.part import EXTRA, Part, fingerprint, make_part
from sikt.logs.table import Table, squash
from sikt.schema import COLUMNS, REQUIRED

_SAMPLE = 20_000


def is_answers(table: Table) -> bool:
    return all(
        role in table.options.columns or candidates(role, table.columns) for role in ("q_id", "is_right")
    )


def read(table: Table) -> Part:
    column = _map_columns(table)
    result = [table.required(role) for role in REQUIRED][-1]
    _leave_out_repeated_headers(table, column["stu_id"], column["q_id"])
    names = name_columns(table, column.get("name"))
    key = None if column["stu_id"] in (*names, column.get("name")) else table[column["stu_id"]]
    students, people = (
        (ids(key), {}) if column["stu_id"] == "stu_id" and not names else identify(table, key, names)
    )
    questions, skills = _questions_and_skills(table, column)
    maximum = numbers(table, table[column["max_points"]]) if "max_points" in column else None
    is_right = results(table, table[result], maximum, questions if _holds_points(result) else None)
    seconds = durations(table, table[column["use_time"]]) if "use_time" in column else None
    stamps, clock = _stamps(table, column.get("ts"))
    order = numbers(table, table[column["order"]]) if "order" in column else None
    answer_id = fingerprint(table[column["answer_id"]]) if "answer_id" in column else None
    tries = table.find("attempt", "attempt number", "attempt no", "try")
    origin = _origin(table)
    read_here = {
        *(column.get(role) for role in (*COLUMNS, "max_points")),
        *names,
        clock,
        *(COLUMNS if origin else ()),
    }
    extra = [name for name in table.columns if name not in read_here]
    more = {
        "order": order,
        "answer_id": answer_id,
        "try": fingerprint(table[tries]) if tries else None,
        **origin,
    }
    part = make_part(table, students, questions, is_right, skills, seconds, stamps, extra, **more)
    part.people, part.repeats = people, not origin
    if people:
        part.answers[EXTRA + column["stu_id"].replace("stu_id", "student key")] = part.answers["stu_id"]
    return part


def _holds_points(result: str) -> bool:
    return rank("is_right", result) in (None, RANKS["is_right"]["score"])


def _origin(table: Table) -> dict[str, object]:
    """Where each answer first came from, if this is a log that SIKT wrote."""
    if not set(COLUMNS) <= set(table.columns):
        return {}
    rows, sources = plain_numbers(table["row"]), ids(table["source"])
    if rows is None or not ((rows >= 0) & (rows < 2**53)).all() or (sources.codes < 0).any():
        return {}
    table.account.format = "SIKT log"
    return {"source": sources, "source_row": rows.astype(np.int64)}


def _map_columns(table: Table) -> dict[str, str]:
    chosen = {table.need(name) for name in table.options.columns.values() if name}
    free = [name for name in table.columns if name not in chosen]
    doubts: list[tuple[str, str, str]] = []
    for role in ROLES:
        found = [] if role in table.options.columns else _fitting(table, role, free)
        if table.role(role, found[0] if found else None) and found and role != "order":
            free.remove(found[0])
            rivals = [name for name in found[1:] if rank(role, name) == rank(role, found[0])]
            doubts += [(role, found[0], rival) for rival in rivals if role in REQUIRED]
    mapping = table.account.mapping
    if "stu_id" not in table.options.columns:
        _prefer_plain_id(table, free)
    mapping["stu_id"] = mapping["stu_id"] or mapping["name"]
    for role, first, second in doubts:
        _ask_unless_alike(table, role, first, second)
    return {role: name for role, name in mapping.items() if name}


def _prefer_plain_id(table: Table, free: list[str]) -> None:
    """A column called just `ID` is the student's, if it repeats and goes with their names."""
    mapping, key, top = table.account.mapping, table.find("id"), table.cells.head(_SAMPLE)
    name = mapping["stu_id"] or mapping["name"]
    if key is None or key not in free or top[key].is_unique:
        return
    if name is None or (rank("name", name) is not None and _names_ids(top, name, key)):
        mapping["stu_id"], mapping["name"] = key, name


def _fitting(table: Table, role: str, free: list[str]) -> list[str]:
    """The free columns whose header and cells suit the role, surest first."""
    mapping = table.account.mapping
    if role == "use_time" and (time := table.find("time")) in free and _holds_durations(table, str(time)):
        return [*candidates(role, free), str(time)]
    found = candidates(role, free)
    if not found or (rank(role, found[0]) == 0 and role in COLUMNS):
        return found + [name for name in free if found and name.startswith(f"{found[0]} (")]
    if role == "name" and mapping["stu_id"] is not None:
        top = table.cells.head(_SAMPLE)
        return [
            name
            for name in found
            if mapping["stu_id"] != "stu_id" and _names_ids(top, name, mapping["stu_id"])
        ]
    if role == "max_points" and (result := mapping["is_right"]) and not _holds_points(result):
        # `correct` beside a maximum is 1 or 0 all the same, unless it counts higher.
        return found if any(is_number(cell) and cell[0] not in "01" for cell in sample(table[result])) else []
    if role in ("order", "answer_id"):
        return [name for name in found if _marks_answers(table, role, name)]
    if role == "ts":
        return [name for name in found if squash(name) not in ("day", "data") or _holds_dates(table, name)]
    return sorted(found, key=lambda name: not sample(table[name]))


def _holds_dates(table: Table, name: str) -> bool:
    return all(len(cell) >= 6 and re.search(r"\d", cell) for cell in sample(table[name]))


def _holds_durations(table: Table, name: str) -> bool:
    """Whether a column called just `time` holds how long, not when."""
    cells = sample(table[name])
    if table[name].dtype.kind in "mM" or not cells:
        return table[name].dtype.kind == "m"
    if all(is_number(cell) and cell.count(".") < 2 for cell in cells):
        wholes = {re.split(r"[.,]", cell)[0] for cell in cells}
        are_day_numbers = all(re.fullmatch(r"4\d{4}", whole) for whole in wholes)
        return max(map(len, wholes)) < 8 and not are_day_numbers
    is_clock = bool(table.find("date", "day", "datum")) and not all(
        cell.startswith(("0:", "00:")) for cell in cells
    )
    return not is_clock and all(
        re.fullmatch(r"\d\d?:[\d:.]+|[\d.]+ ?(ms|s|secs?|mins?)\b.*", cell) for cell in cells
    )


def _names_ids(top: pd.DataFrame, name: str, key: str) -> bool:
    """Whether a column holds the students' names, and not those of, say, questions."""
    return bool(
        top.groupby(key, observed=True)[name].nunique().mean() < 1.2
        and 2 * top[name].nunique() >= top[key].nunique()
    )


def _marks_answers(table: Table, role: str, name: str) -> bool:
    """Whether equal values could be one answer: a student's order number, or anyone's answer id."""
    student, question = (
        table.account.mapping["stu_id"] or table.account.mapping["name"],
        table.account.mapping["q_id"],
    )
    if student is None or question is None or not sample(table[name]):
        return False
    top = table.cells.head(_SAMPLE).dropna(subset=[name])
    if role == "order":
        one_each = len(top.drop_duplicates([student, name])) == len(
            top.drop_duplicates([student, name, question])
        )
        return one_each and all(map(is_number, sample(table[name])))
    return bool(top[name].nunique() == len(top.drop_duplicates([name, student])))


def _ask_unless_alike(table: Table, role: str, first: str, second: str) -> None:
    """Two columns with an equal claim need a choice, unless they group the rows in the same way."""
    pair = table.cells.head(_SAMPLE)[[first, second]].dropna()
    if role == "is_right" and not all(
        re.fullmatch(r"[01](\.0)?|true|false|yes|no", c) for c in sample(pair[second])
    ):
        return
    if len(pair.drop_duplicates()) > min(pair[first].nunique(), pair[second].nunique()):
        raise table.refuse(
            f"both {first!r} and {second!r} could be the {ROLES[role]}",
            "Say which it is.",
            flags=f"--column {role}=NAME",
            choices={name: {"columns": {**table.options.columns, role: name}} for name in (first, second)},
        )


def _leave_out_repeated_headers(table: Table, student: str, question: str) -> None:
    """Files that were joined end to end have the header again."""
    if isinstance(table[student].dtype, pd.StringDtype) and (again := table[student] == student).any():
        table.leave_out(again & (table[question].astype("str") == question), "the header again")


def _questions_and_skills(
    table: Table, column: dict[str, str]
) -> tuple[pd.Categorical, pd.Categorical | None]:
    question = table[column["q_id"]]
    questions, skills = ids(question), skill_sets(table[column["k_id"]]) if "k_id" in column else None
    if "quiz" not in column or (question.name == "q_id" and "quiz" not in table.options.columns):
        return questions, skills
    quiz = table[column["quiz"]]
    within = combined([quiz, question], lambda quiz, label: f"{quiz}: {label}" if quiz and label else label)
    are_numbered = all(
        re.fullmatch(r"(?i)(q|question|item|no)?\W*\d{1,3}\w?", label) for label in questions.categories
    )
    if len(within.categories) > len(questions.categories) and are_numbered:
        table.assume(f"Questions are numbered within each {quiz.name!r}.")
        questions = within
    if skills is None:
        table.assume(f"There are no skills, so each {quiz.name!r} is a skill.")
        skills = skill_sets(quiz)
    return questions, skills


def _stamps(table: Table, name: str | None) -> tuple[Stamps | None, str | None]:
    """The times, and the column of the time of day if it is apart from the date."""
    if name is None:
        return None, None
    clock = table.find("time", "time of day", "zeit", "uhrzeit", "heure", "hora")
    if clock in (None, name, table.account.mapping["use_time"]) or rank("ts", name) != RANKS["ts"]["date"]:
        return timestamps(table, table[name]), None
    if not all(re.match(r"(1899-12-3\d )?\d\d?:\d\d", cell) for cell in sample(table[str(clock)])):
        return timestamps(table, table[name]), None
    table.assume(f"The time of day is in {clock!r}.")
    day = table[name].astype("str").str.replace(r"[ T]00:00(:00)?$", "", regex=True)
    hour = table[str(clock)].astype("str").str.replace(r"^1899-12-3\d ", "", regex=True)
    return timestamps(table, (day + " " + hour).fillna(day).rename(name)), clock
