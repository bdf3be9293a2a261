"""The same log with nothing in it that names a student."""

import hashlib
import re

import numpy as np
import pandas as pd

from sikt.logs.log import Log

SMALLEST_GROUP = 3


def pseudonyms(log: Log) -> dict[str, str]:
    """Each student's pseudonym: the same for the same class, in an order that says nothing of the names."""
    names = sorted(log.frame["stu_id"].cat.categories)
    seed = int.from_bytes(hashlib.sha256("\n".join(names).encode()).digest())
    numbers = np.random.default_rng(seed).permutation(len(names)) + 1
    width = len(str(len(names)))
    return {name: f"Student {number:0{width}}" for name, number in zip(names, numbers, strict=True)}


def without_names(log: Log) -> Log:
    """The log with pseudonyms, numbered files, no import summary and only the harmless extra columns."""
    alias = pseudonyms(log)
    students = log.frame["stu_id"].cat.rename_categories(alias)
    files = log.frame["source"].cat
    frame = log.frame.assign(
        # Lists follow the order of the categories, which would give the alphabet away.
        stu_id=students.cat.reorder_categories(sorted(alias.values())),
        source=files.rename_categories([f"File {i + 1}" for i in range(len(files.categories))]),
    )
    harmless = [name for name in log.extra if _names_nobody(log.extra[name], log)]
    return Log(frame, log.extra[harmless])


def _names_nobody(column: pd.Series, log: Log) -> bool:
    """Whether every value is shared by several students, and none holds a word of a student's name."""
    codes, values = pd.factorize(column)
    students = log.frame["stu_id"].cat.categories
    pairs = pd.unique((codes * len(students) + log.codes("stu_id"))[codes >= 0])
    if (np.bincount(pairs // len(students)) < SMALLEST_GROUP).any():
        return False
    return not _words(values) & _words(students)


def _words(texts: pd.Index) -> set[str]:
    return set(re.findall(r"\w{2,}", " ".join(map(str, texts)).casefold()))
