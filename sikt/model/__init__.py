"""The network, masking, calibration, checkpoints and prediction."""

from sikt.model.model import Model, Progress, load_model
from sikt.model.scored import Scored

__all__ = ["Model", "Progress", "Scored", "load_model"]
