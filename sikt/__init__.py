"""Explainable knowledge tracing from id-free side information.

Names load on first use, so `import sikt` is instant.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sikt.errors import SiktError

if TYPE_CHECKING:
    from sikt.ablation import ablate
    from sikt.evaluation import evaluate
    from sikt.explanations import explain
    from sikt.features import side_information
    from sikt.forecasts import forecast, what_if
    from sikt.logs import read_log
    from sikt.model import load_model
    from sikt.reports import report
    from sikt.training import train

__version__ = "0.1.0"
__all__ = [
    "SiktError",
    "ablate",
    "evaluate",
    "explain",
    "forecast",
    "load_model",
    "read_log",
    "report",
    "side_information",
    "train",
    "what_if",
]

_HOMES = {
    "ablate": "ablation",
    "evaluate": "evaluation",
    "explain": "explanations",
    "forecast": "forecasts",
    "load_model": "model",
    "read_log": "logs",
    "report": "reports",
    "side_information": "features",
    "train": "training",
    "what_if": "forecasts",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sikt' has no attribute {name!r}")
    return getattr(import_module(f"sikt.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
