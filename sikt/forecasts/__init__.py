"""The chance that each student gets a new question on each skill right."""

from sikt.forecasts.asking import Difficulty, as_of
from sikt.forecasts.bands import BANDS, Bands
from sikt.forecasts.cell import explain_forecast, what_if
from sikt.forecasts.grid import forecast

__all__ = ["BANDS", "Bands", "Difficulty", "as_of", "explain_forecast", "forecast", "what_if"]
