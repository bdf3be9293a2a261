"""The folder of real logs that the benchmarks read."""

import os
from functools import cache
from pathlib import Path

from sikt.logs import Log, read_log

_SHARED_PLATFORMS = ("assist", "ednet", "slimstampen")


def folder() -> Path:
    if "SIKT_CORPUS" not in os.environ:
        raise SystemExit("Set SIKT_CORPUS to the folder of logs that docs/model-card.md lists.")
    return Path(os.environ["SIKT_CORPUS"])


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.parquet"))


@cache
def load(name: str) -> Log:
    return read_log(folder() / f"{name}.parquet")


def platform(name: str) -> str:
    return next((prefix for prefix in _SHARED_PLATFORMS if name.startswith(prefix)), name)
