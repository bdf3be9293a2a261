"""DataShop's student-step and transaction exports, and the KDD Cup's cut of the first."""

import re

import numpy as np
import pandas as pd

from sikt.logs.cells.numbers import Floats, durations, numbers
from sikt.logs.cells.results import results
from sikt.logs.cells.text import combined, ids, is_blank, matches, skill_set
from sikt.logs.cells.times import Stamps, timestamps
from sikt.logs.part import Part, fingerprint, make_part, row_keys
from sikt.logs.table import Table, squash

_MODEL = re.compile(r"KC\s*[(（](.*)[)）]", re.IGNORECASE)
_AUTOMATIC = ("singlekc", "uniquestep")


def is_steps(table: Table) -> bool:
    return table.has("Anon Student Id", "Problem Name") and bool(
        table.find("First Attempt", "Correct First Attempt")
    )


def is_transactions(table: Table) -> bool:
    return table.has("Anon Student Id", "Problem Name", "Attempt At Step", "Outcome")


def read_steps(table: Table) -> Part:
    moments = ("First Transaction Time", "Step End Time", "Step Start Time")
    when = table.role("ts", table.find(*moments))
    stamps = timestamps(table, table[when]) if when else None
    seconds = None
    if chosen := table.role("use_time", None):
        seconds = durations(table, table[chosen])
    elif stamps and when == table.find(moments[0]) and (start := table.find("Step Start Time")):
        seconds = _time_to_first_try(table, timestamps(table, table[start]), stamps)
    return _part(table, table.find("First Attempt") or table.need("Correct First Attempt"), seconds, stamps)


def _time_to_first_try(table: Table, start: Stamps, first: Stamps) -> Floats | None:
    if not first.precise.any():
        table.assume("Times are to the minute only, so the time to the first try is unknown.")
        return None
    seconds = (first.at - start.at) / np.timedelta64(1, "s")
    return np.where(seconds >= 0, seconds, np.nan)


def read_transactions(table: Table) -> Part:
    outcome = table.need("Outcome")
    attempt = numbers(table, table[table.need("Attempt At Step")])
    table.leave_out(attempt > 1, "not the first try at its step")
    table.leave_out(np.isnan(attempt[~(attempt > 1)]), "not a try at a step")
    table.leave_out(matches(table[outcome], lambda text: text in ("", ".", "study", "unknown")), "not graded")
    when, took = table.role("ts", table.find("Time")), table.role("use_time", table.find("Duration (sec)"))
    zone = table.find("Time Zone")
    stamps = timestamps(table, table[when], zones=table[zone] if zone else None) if when else None
    seconds = durations(table, table[took]) if took else None
    hinted = matches(table[outcome], lambda text: "hint" in text)
    table.cells = table.cells.assign(**{outcome: table[outcome].astype("str").mask(hinted, "hint")})
    return _part(table, outcome, seconds, stamps)


def _part(table: Table, result: str, seconds: Floats | None, stamps: Stamps | None) -> Part:
    students = ids(table[table.need("Anon Student Id")], lambda text: None if text == "." else text)
    names = [table[name] for name in map(table.find, ("Problem Name", "Step Name")) if name]
    questions = combined(names, lambda *cells: ": ".join(cell for cell in cells if cell not in ("", ".")))
    # A row that is in several samples has the same view of the same problem each time.
    view = [name for name in table.columns if re.match(r"(?i)problem (hierarchy|view)|level ?\(", name)]
    answer_id = row_keys(*(fingerprint(table[name]) for name in view)) if table.has("Problem View") else None
    extra = [
        name for name in table.columns if re.match(r"(?i)condition|school|class|problem hier|level", name)
    ]
    is_right = results(table, table[result])
    return make_part(
        table, students, questions, is_right, _skills(table), seconds, stamps, extra, answer_id=answer_id
    )


def _skills(table: Table) -> pd.Categorical | None:
    models: dict[str, list[str]] = {}
    for column, header in zip(table.columns, table.headers, strict=True):
        if (found := _MODEL.fullmatch(header)) and squash(found[1]) not in _AUTOMATIC:
            models.setdefault(header, []).append(column)
    filled = {model: int((~is_blank(table[model]) & (table[model] != ".")).sum()) for model in models}
    best = max(
        filled,
        key=lambda model: (filled[model] > 0, squash(model) == "kcdefault", filled[model]),
        default=None,
    )
    chosen = table.role("k_id", best)
    if chosen is None:
        return None
    if len(models) > 1:
        table.assume(f"Skills come from {chosen!r}, one of {len(models)} skill models.")
    columns = [table[column] for column in models.get(chosen, [chosen])]
    return combined(columns, lambda *cells: skill_set(cell for cell in cells if cell != "."))
