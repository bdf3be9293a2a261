"""Who each row is about, from a key that tells students apart and a name to show."""

from collections.abc import Sequence

import pandas as pd

from sikt.logs.cells.text import combined, ids
from sikt.logs.headers import LAST_NAMES, RANKS, rank
from sikt.logs.part import Person
from sikt.logs.table import Table

Students = tuple[pd.Categorical, dict[str, Person]]


def name_columns(table: Table, name: str | None) -> list[str]:
    """The column of names; or, where that is half a name, those of first and last names."""
    if name is None or rank("name", name) in (None, 0):
        return [name] if name else []
    first = next((column for column in table.columns if is_first_name(column)), name)
    last = table.find(*LAST_NAMES, *(("nom", "name") if is_first_name(first) else ()))
    return [first, last] if last and last != first else [name]


def is_first_name(header: str) -> bool:
    return rank("name", header) == RANKS["name"]["firstname"]


def identify(table: Table, key: pd.Series | None, names: Sequence[str], kind: str = "id") -> Students:
    """Each row's key, or its name where it has none, and the name that goes with each key."""
    if key is not None and not names:
        return ids(key, _key), {}
    people: dict[str, Person] = {}

    def person(given: str, *words: str) -> str:
        given, name = _key(given), " ".join(" ".join(words).split())
        if given and not (given in people and people[given].name):
            people[given] = Person("email" if "@" in given else kind, name)
        return given or name

    columns = [table[name] for name in names]
    if key is None:
        return combined(columns, lambda *words: person("", *words)), people
    return combined([key, *columns], person), people


def _key(text: str) -> str:
    return text.lower().removeprefix("mailto:") if "@" in text[1:] and " " not in text else text
