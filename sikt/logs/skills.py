"""Skill maps: the table of questions and their skills that the tagger edits and `--skills` reads."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sikt.logs.cells.text import clean, ids, labelled, skill_set
from sikt.logs.files import open_tables
from sikt.logs.files.sources import gather
from sikt.logs.headers import candidates
from sikt.logs.log import Log
from sikt.logs.options import Options
from sikt.logs.summary import counted, listed
from sikt.logs.table import Table

SKILL_MAP = "skill map"
VERSION = 1
_VERSION_COLUMN = "skill_map_version"


def skill_map(log: Log) -> pd.DataFrame:
    """Each question with its skills, in the order first asked: a table to edit and pass as `skills`."""
    pairs = log.frame[["q_id", "k_id"]].drop_duplicates()
    skills: dict[str, list[str]] = defaultdict(list)
    for question, skill in zip(pairs["q_id"].tolist(), pairs["k_id"].tolist(), strict=True):
        skills[question].append(clean(skill))
    columns = {"q_id": list(skills), "k_id": [skill_set(names) or None for names in skills.values()]}
    return pd.DataFrame(columns, dtype="str").assign(**{_VERSION_COLUMN: VERSION})


def is_skill_map(table: Table) -> bool:
    """Whether a table has questions and skills, and nothing about students."""
    has = {
        role: bool(candidates(role, table.columns)) for role in ("q_id", "k_id", "stu_id", "name", "is_right")
    }
    plain = has["q_id"] and has["k_id"] and not (has["stu_id"] or has["name"] or has["is_right"])
    return table.has(_VERSION_COLUMN) or (plain and len(table.columns) <= 5 and not table.options.columns)


def read_skill_map(source: Any) -> dict[str, str]:
    """Skills by question, from a mapping or from anything that `read_log` can open."""
    if isinstance(source, Mapping):
        sets = {clean(q): skill_set([k] if isinstance(k, str) else map(clean, k)) for q, k in source.items()}
        return {question: skills for question, skills in sets.items() if skills}
    tags: dict[str, str] = {}
    for file in gather(source, []):
        tables = open_tables(file, Options())
        tags |= tags_in(next(filter(is_skill_map, tables), tables[0]))
    return tags


def tags_in(table: Table) -> dict[str, str]:
    """A question on several rows gets all their skills; one with no skill is not listed."""
    if version := table.find(_VERSION_COLUMN):
        found = set(ids(table[version]).categories) - {str(VERSION), f"{VERSION}.0"}
        if found:
            cause = f"it is a skill map of version {found.pop()[:20]}, and this SIKT reads version {VERSION}"
            raise table.refuse(cause, "Update SIKT, or make the map again.")
    columns = [candidates(role, table.columns) for role in ("q_id", "k_id")]
    if not all(columns):
        cause = (
            f"a skill map needs a column of questions and one of skills; this has {listed(table.columns, 10)}"
        )
        raise table.refuse(cause, "Name them q_id and k_id.")
    tags: dict[str, str] = {}
    for question, skill in zip(*(ids(table[names[0]]).tolist() for names in columns), strict=True):
        if isinstance(question, str) and isinstance(skill, str):
            tags[question] = skill_set([tags.get(question, ""), skill])
    return tags


def with_skills(log: Log, tags: Mapping[str, str]) -> Log:
    """The log with these questions' skills replaced. The others keep theirs."""
    questions, skills = log.frame["q_id"].array, log.frame["k_id"].array
    labels = questions.categories.tolist()
    # A map typed by hand may leave out the quiz's name, where that leaves no doubt.
    short = [label if label in tags else re.sub(r"^.*?: ", "", label) for label in labels]
    taken = Counter(short)
    names = [name if name in labels[i : i + 1] or taken[name] == 1 else "" for i, name in enumerate(short)]
    new = [tags.get(name) for name in names]
    tagged = np.array([bool(name) for name in new])
    notes = [f"The skill map tags {int(tagged.sum()):,} of {counted(len(labels), 'question')}."]
    if unused := sorted(set(tags) - set(names)):
        notes.append(f"In the skill map but not in the log: {listed(unused)}.")
    codes = np.where(
        tagged[questions.codes], questions.codes.astype(np.int32) + len(skills.categories), skills.codes
    )
    relabelled = labelled(codes, [*skills.categories, *new, None]).remove_unused_categories()
    summary = log.summary and replace(log.summary, assumptions=log.summary.assumptions + notes)
    return replace(log, frame=log.frame.assign(k_id=relabelled), summary=summary)
