"""Who each row is about, from a key that tells students apart and a name to show."""

from collections.abc import Sequence

import pandas as pd

from sikt.logs.cells.text import combined, ids
from sikt.logs.headers import LAST_NAMES, RANKS, rank
from sikt.logs.part import Person
from sikt.logs.table import Table

Students = tuple[pd.Categorical, dict[str, Person]]


def name_columns(table: Table, name: str | None) -> list[str]:
    """The column of names, followed by that of last names if it holds first names only."""
    last = table.find(*LAST_NAMES, "nom")
    is_first = name is not None and rank("name", name) == RANKS["name"]["firstname"]
    return [name, last] if name and last and is_first else [name] if name else []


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
