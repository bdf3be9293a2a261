"""The same log with nothing in it that names a student."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePath

import numpy as np
import pandas as pd

from sikt.logs.log import Log
from sikt.schema import SKILL_JOINER

SMALLEST_GROUP = 3
_WORD = re.compile(r"[^\W\d_]{2,}")


def pseudonyms(log: Log) -> dict[str, str]:
    """Each student's pseudonym: the same for the same class, in an order that says nothing of the names."""
    names = sorted(log.frame["stu_id"].cat.categories)
    seed = int.from_bytes(hashlib.sha256("\n".join(names).encode()).digest())
    numbers = np.random.default_rng(seed).permutation(len(names)) + 1
    width = len(str(len(names)))
    return {name: f"Student {number:0{width}}" for name, number in zip(names, numbers, strict=True)}


def name_masker(log: Log, keep: str = "") -> Callable[[str], str]:
    """A function that blanks students' names, other than `keep`, in a question's or a skill's label.

    A label that starts with a file's name is searched in any case; elsewhere "will" is not taken for Will.
    """
    students = log.frame["stu_id"].cat.categories
    counts = Counter(word for name in students for word in set(_WORD.findall(name.casefold())))
    # A word that most ids share, like "pupil", names nobody.
    names = {word for word, n in counts.items() if n <= max(2, len(students) / 2)}
    names -= set(_WORD.findall(keep.casefold()))
    files = tuple(PurePath(source).name.split(".")[0] for source in log.frame["source"].cat.categories)
    # Numbered, so that labels which differ only in a name stay different.
    blanks: dict[str, str] = {}

    def mask(label: str) -> str:
        any_case = label.startswith(files)

        def blank(match: re.Match[str]) -> str:
            word = match[0]
            if word.casefold() in names and (any_case or not word.islower()):
                return blanks.setdefault(word, f"[name {len(blanks) + 1}]")
            return word

        return _WORD.sub(blank, label) if names else label

    return mask


def without_names(log: Log) -> Log:
    """The log with pseudonyms, numbered files, no import summary and only the harmless extra columns."""
    alias = pseudonyms(log)
    students = log.frame["stu_id"].cat.rename_categories(alias)
    files = log.frame["source"].cat
    mask = name_masker(log)
    frame = log.frame.assign(
        q_id=log.frame["q_id"].cat.rename_categories(mask),
        k_id=log.frame["k_id"].cat.rename_categories(
            lambda k: SKILL_JOINER.join(map(mask, k.split(SKILL_JOINER)))
        ),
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
