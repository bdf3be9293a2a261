"""The results that ship with SIKT."""

from functools import cache

from sikt.reproduce.results import DATA, Results

FOLDER = DATA / "ours"


@cache
def published() -> Results:
    """Our run on five public logs, with the paper's tables and which of its findings held."""
    return Results.load(FOLDER)
